"""The L1 hinge problem, against SciPy's solver on the primal, which shares no code with ours."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from sklearn.exceptions import ConvergenceWarning

import goodsim as gs
from goodsim._solvers import backends
from goodsim._solvers import l1_hinge as solvers
from goodsim._solvers.first_guess import guess_from_nothing, guess_from_solution
from goodsim._solvers.l1_hinge import certified, solve
from goodsim._solvers.simplex import Basis, Program, Vertex, solve_with_simplex

pytestmark = pytest.mark.filterwarnings("error")

SIMILARITIES = {
    "gaussian": gs.Gaussian(),
    "narrow": gs.Gaussian(0.05),
    "rank-deficient": gs.Bilinear(),
    "indefinite": gs.Mahalanobis(),
    "asymmetric": lambda X, L: np.tanh(3 * np.roll(X, 1, axis=1) @ L.T + X[:, :1]),
    "nearly constant": lambda X, L: 1 + 1e-6 * X @ L.T,
    "ties everywhere": lambda X, L: np.sign(X @ L.T),
}
seeds = st.integers(0, 2**32 - 1)


def problem(seed, n=80, m=25, similarity="gaussian", noise=0.15, duplicates=False, d=3):
    rng = np.random.default_rng(seed)
    X, landmarks = rng.uniform(-1, 1, (n, d)) / d**0.5, rng.uniform(-1, 1, (m, d)) / d**0.5
    if duplicates:  # with noise, copies of one point get both labels
        X, landmarks = (
            X[rng.integers(1 + n // 4, size=n)],
            landmarks[rng.integers(1 + m // 3, size=m)],
        )
    y = np.sign(X[:, 0] + X[:, 1] * X[:, 2]) * np.where(rng.random(n) < noise, -1, 1)
    return y[:, None] * SIMILARITIES[similarity](X, landmarks)


def loss(Z, alpha):
    return np.maximum(0, 1 - Z @ alpha).mean()


def primal(Z, gamma, penalty=0.0):
    """Minimise the mean hinge loss plus ``penalty`` times the norm."""
    n, m = Z.shape
    norm = np.append(np.ones(2 * m), np.zeros(n))
    x = linprog(
        np.append(np.full(2 * m, penalty), np.full(n, 1 / n)),
        A_ub=np.vstack([np.hstack([-Z, Z, -np.eye(n)]), norm]),
        b_ub=np.append(-np.ones(n), 1 / gamma),
        options={"dual_feasibility_tolerance": 1e-10, "primal_feasibility_tolerance": 1e-10},
    ).x
    return x[:m] - x[m : 2 * m]


def assert_certified(Z, gamma, solution):
    alpha, u = solution.alpha, solution.dual
    assert np.abs(alpha).sum() <= 1 / gamma
    assert ((u >= 0) & (u <= 1)).all()
    gap = loss(Z, alpha) - (u.sum() - np.abs(u @ Z).max() / gamma) / len(Z)
    assert gap <= 1e-6
    assert solution.gap == pytest.approx(max(gap, 0), abs=1e-12)


def assert_optimal(Z, gamma, solution):
    assert_certified(Z, gamma, solution)
    assert loss(Z, solution.alpha) == pytest.approx(loss(Z, primal(Z, gamma)), abs=1e-6)


@pytest.fixture
def no_fallback(monkeypatch):
    """Otherwise a broken simplex method would pass every test, only slowly."""
    for name in ("solve_with_highs", "solve_with_cvxpy"):
        monkeypatch.setattr(solvers, name, lambda *_: pytest.fail("The fallback was needed."))


@pytest.mark.parametrize("similarity", SIMILARITIES)
@given(
    seed=seeds,
    shape=st.sampled_from([(2, 1), (5, 40), (30, 130), (60, 3), (80, 25)]),
    noise=st.sampled_from([0, 0.15, 0.5]),
    duplicates=st.booleans(),
    gamma=st.sampled_from([1e-4, 0.003, 0.02, 0.3, 1, 1e4]),
)
def test_awkward_problems(similarity, seed, shape, noise, duplicates, gamma):
    Z = problem(seed, *shape, similarity, noise, duplicates)
    assert_optimal(Z, gamma, solve(Z, gamma))


@pytest.mark.parametrize("solver", ["auto", "highs", "cvxpy"])
@pytest.mark.parametrize("scale", [1e-11, 1e-5, 1, 1e4, 1e9])
def test_scaling_the_similarity_and_gamma_together_only_scales_alpha(solver, scale):
    Z = problem(0)
    solution, expected = solve(Z * scale, 0.02 * scale, solver=solver), primal(Z, 0.02)
    assert_certified(Z * scale, 0.02 * scale, solution)
    assert solution.alpha * scale == pytest.approx(expected, abs=1e-4)
    assert np.array_equal(solution.alpha != 0, np.abs(expected) > 1e-9)
    assert 3 < np.count_nonzero(solution.alpha) < 20


@given(seed=seeds, scale=st.sampled_from([1e-11, 1e9]), gamma=st.sampled_from([0.02, 1.0]))
def test_separable_data_at_extreme_scales(seed, scale, gamma):
    Z = problem(seed, n=15, m=40, noise=0) * scale
    solution = solve(Z, gamma)
    assert_certified(Z, gamma, solution)
    if scale > 1:
        assert loss(Z, solution.alpha) < 1e-9
    else:  # no margin can reach 1, so the loss is linear and one landmark takes the whole L1 radius
        best = np.abs(Z.sum(axis=0)).argmax()
        assert np.flatnonzero(solution.alpha).tolist() == [best]
        assert solution.alpha[best] == pytest.approx(np.sign(Z[:, best].sum()) / gamma)


@pytest.mark.parametrize("gamma", [1e-9, 1e-6, 1e9])
def test_extreme_gamma(gamma):
    Z = problem(1, m=8)
    assert_optimal(Z, gamma, solve(Z, gamma))


@pytest.mark.usefixtures("no_fallback")
@pytest.mark.parametrize("similarity", sorted(set(SIMILARITIES) - {"nearly constant"}))
@pytest.mark.parametrize("duplicates", [False, True])
def test_the_simplex_method_needs_no_help(similarity, duplicates):
    Z = problem(2, 1500, 120, similarity, duplicates=duplicates)
    solution = solve(Z, 0.02)
    assert_certified(Z, 0.02, solution)
    assert solution.gap < 1e-7


@pytest.mark.usefixtures("no_fallback")
@pytest.mark.parametrize("seed", range(10))
def test_the_simplex_method_recovers_from_the_bad_steps_that_ties_cause(seed):
    Z = problem(seed, 1500, 120, "ties everywhere")
    assert_certified(Z, 0.02, solve(Z, 0.02))


@pytest.mark.slow
def test_highs_does_not_stall_on_ties(monkeypatch):
    steps = []

    def run(highs, _):
        highs.setOptionValue("simplex_iteration_limit", 20_000)  # a stall must end, and fail
        return backends.run_highs(highs, steps.append)

    monkeypatch.setattr(solvers, "run_highs", run)
    monkeypatch.setattr(solvers, "solve_with_cvxpy", lambda *_: pytest.fail("HiGHS gave up."))
    Z = problem(0, 3000, 250, "ties everywhere")
    assert_certified(Z, 0.02, solve(Z, 0.02, solver="highs"))
    assert 1000 < sum(steps) < 20_000


@pytest.mark.usefixtures("no_fallback")
def test_a_large_problem_starts_from_a_subsample():
    Z = problem(3, 9000, 40)
    assert_certified(Z, 0.02, solve(Z, 0.02))


@pytest.mark.usefixtures("no_fallback")
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("n", "m", "similarity", "noise"),
    [
        (3, 30, "gaussian", 0),
        (40, 60, "gaussian", 0),
        (40, 150, "gaussian", 0),
        (60, 20, "rank-deficient", 0.2),
    ],
)
def test_ties_go_to_the_least_norm(seed, n, m, similarity, noise):
    Z = problem(seed, n, m, similarity, noise)
    alpha, expected = solve(Z, 1e-4).alpha, primal(Z, 1e-4, penalty=1e-6)
    assert np.abs(expected).sum() < 0.1 / 1e-4
    assert loss(Z, alpha) == pytest.approx(loss(Z, expected), abs=1e-9)
    assert np.abs(alpha).sum() == pytest.approx(np.abs(expected).sum(), rel=1e-6)


@given(seed=seeds, similarity=st.sampled_from(["gaussian", "rank-deficient", "indefinite"]))
def test_rounding_errors_do_not_change_the_number_of_landmarks(seed, similarity):
    Z = problem(seed, similarity=similarity, duplicates=True)
    shaken = Z * (1 + 2e-16 * np.random.default_rng(0).standard_normal(Z.shape))
    assert np.count_nonzero(solve(Z, 0.02).alpha) == np.count_nonzero(solve(shaken, 0.02).alpha)


def test_a_degenerate_vertex_has_exact_zeros():
    # α = (2, 0, 0) puts all three points at margin 1.
    Z = np.array([[0.5, 0.6, -0.3], [0.5, -0.3, 0.6], [0.5, 0.1, 0.1]])
    alpha = solve(Z, 0.1).alpha
    assert alpha.tolist() == [pytest.approx(2, rel=1e-12), 0, 0]


@pytest.mark.parametrize("solver", ["auto", "highs", "cvxpy"])
def test_a_zero_matrix_gives_the_zero_classifier(solver):
    solution = solve(np.zeros((4, 2)), 0.1, solver=solver)
    assert (solution.alpha.tolist(), solution.gap) == ([0, 0], 0)


@given(seed=seeds, factor=st.sampled_from([0.1, 0.8, 1.25, 10]), noise=st.sampled_from([0, 0.15]))
def test_a_warm_start_changes_nothing(seed, factor, noise):
    Z = problem(seed, 150, 40, noise=noise, d=6)
    warm, cold = solve(Z, 0.01, start=solve(Z, 0.01 * factor)), solve(Z, 0.01)
    assert_certified(Z, 0.01, warm)
    assert warm.alpha == pytest.approx(cold.alpha, abs=1e-7)


def test_the_guesses_find_the_optimal_landmarks():
    Z = problem(4, 200, 40, d=6)
    expected, earlier = primal(Z, 0.01), solve(Z, 0.012)
    for guess in (
        guess_from_nothing(Z, 0.01),
        guess_from_solution(Z, 0.01, earlier.alpha, earlier.dual),
    ):
        assert Basis(Program.exact(Z, 0.01, 1.0), guess).alpha() == pytest.approx(
            expected, abs=1e-7
        )


def test_an_infeasible_start_is_repaired_and_a_singular_one_is_declined():
    Z, six = problem(5), np.arange(6)
    start = Vertex(six, np.ones(6), six[1:])
    assert Basis(Program.exact(Z, 0.02, 1.0), start).x.min() < 0
    assert_optimal(Z, 0.02, certified(Z, 0.02, *next(solve_with_simplex(Z, 0.02, 1.0, start))))
    Z[1] = 0
    assert list(solve_with_simplex(Z, 0.02, 1.0, start)) == []


def test_the_gap_is_measured_after_making_both_vectors_feasible():
    Z = np.array([[0.5, 0.0], [0.25, 0.1]])
    solution = certified(Z, 1.0, np.array([3.0, -1.0]), np.array([7.0, -1.0]))
    assert solution.alpha == pytest.approx([0.75, -0.25])
    assert solution.dual.tolist() == [1, 0]
    assert solution.gap == pytest.approx((0.625 + 0.8375) / 2 - (1 - 0.5) / 2)
    assert certified(Z, 1.0, np.full(2, np.nan), np.full(2, np.nan)).gap == 1


def wrong(Z, *_, **__):
    yield np.full(Z.shape[1], 0.1), np.full(len(Z), 0.5)


@pytest.mark.parametrize("broken", [["simplex"], ["simplex", "highs"]])
def test_a_wrong_answer_goes_to_the_next_solver(monkeypatch, broken):
    for name in broken:
        monkeypatch.setattr(solvers, f"solve_with_{name}", wrong)
    Z = problem(6)
    assert_optimal(Z, 0.02, solve(Z, 0.02))


def test_if_every_solver_fails_there_is_a_warning_and_a_true_gap(monkeypatch):
    for name in ("simplex", "highs", "cvxpy"):
        monkeypatch.setattr(solvers, f"solve_with_{name}", wrong)
    Z = problem(6)
    with pytest.warns(ConvergenceWarning, match="only to a duality gap of"):
        solution = solve(Z, 0.02)
    assert solution.gap >= loss(Z, solution.alpha) - loss(Z, primal(Z, 0.02)) > 0.1
