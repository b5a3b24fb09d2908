import numpy as np
import pytest
from scipy import special, stats
from sklearn.linear_model import LinearRegression, LogisticRegression

import goodsim as gs
from goodsim.distributions import Coin, Finite, NoisySlabs, NoisyXOR, TwoRings
from goodsim.losses import hinge, logistic, ramp, squared, zero_one

LOSSES = [hinge, ramp, zero_one]


def midpoint_risk(w, b, loss, *, noise, inner=0.6, outer=0.9, half_height=0.4):
    steps = (np.arange(500) + 0.5) / 500
    u, v = np.meshgrid(inner + (outer - inner) * steps, half_height * (2 * steps - 1))
    total = 0.0
    for side in (-1, 1):
        scores = w[0] * side * u + w[1] * v + b
        total += (1 - noise) * loss(scores, side).mean() + noise * loss(scores, -side).mean()
    return total / 2


@pytest.mark.parametrize("loss", LOSSES, ids=lambda loss: loss.name)
@pytest.mark.parametrize(
    ("w", "b"), [((1, 2.5), 0), ((-1.3, 4), 0), ((1.4, 0), 0), ((0, 3), 0), ((1.1, -0.7), 0.6)]
)
@pytest.mark.parametrize("shape", [{}, {"inner": 0.0, "outer": 0.6, "half_height": 0.8}])
def test_the_slabs_risk_agrees_with_quadrature(loss, w, b, shape):
    exact = NoisySlabs(noise=0.15, **shape).risk(lambda X: X @ w + b, loss=loss)
    assert exact == pytest.approx(midpoint_risk(w, b, loss, noise=0.15, **shape), abs=2e-4)


@pytest.mark.parametrize("loss", LOSSES, ids=lambda loss: loss.name)
@pytest.mark.parametrize("tiny", [1e-13, -1e-17, 5e-324])
def test_a_weight_near_zero_gives_the_risk_of_a_zero_weight(loss, tiny):
    slabs = NoisySlabs(noise=0.1)
    for near, limit in [([1.4, tiny], [1.4, 0]), ([tiny, 3], [0, 3])]:
        assert slabs.risk(near, loss=loss) == pytest.approx(slabs.risk(limit, loss=loss), abs=1e-12)


def test_the_zero_score_is_always_wrong_and_the_error_ignores_scale():
    slabs = NoisySlabs(noise=0.1)
    assert [slabs.risk([0, 0], loss=loss) for loss in LOSSES] == [1, 1, 1]
    for scale in (1e-300, 1e300):
        assert slabs.risk([scale, 2.5 * scale], loss=zero_one) == pytest.approx(0.2)


@pytest.mark.parametrize("dimension", [1, 2, 5])
def test_samples_of_the_slabs_match_their_exact_risk(dimension):
    slabs, w = NoisySlabs(noise=0.2, dimension=dimension), np.linspace(1.2, 6, dimension)
    X, y = slabs.sample(100_000, seed=0)
    losses = hinge(X @ w, y)
    assert abs(losses.mean() - slabs.risk(w)) < 4 * stats.sem(losses)
    assert np.linalg.norm(X, axis=1).max() <= np.hypot(0.9, 0.4)
    assert stats.kstest(np.abs(X[:, 0]), stats.uniform(0.6, 0.3).cdf).pvalue > 0.001
    assert stats.binomtest(int((X[:, 0] > 0).sum()), len(X)).pvalue > 0.001


@pytest.mark.parametrize(
    "model", [gs.LandmarkClassifier(gs.Bilinear(), gamma=0.5, random_state=0), LogisticRegression()]
)
def test_the_slabs_take_a_fitted_linear_model(model):
    slabs = NoisySlabs(noise=0.1)
    model.fit(*slabs.sample(40, seed=0))
    X, y = slabs.sample(100_000, seed=1)
    losses = hinge(model.decision_function(X), y)
    assert abs(losses.mean() - slabs.risk(model)) < 4 * stats.sem(losses)


def test_the_slabs_refuse_a_score_that_is_not_linear():
    slabs = NoisySlabs()
    X, y = slabs.sample(5, seed=0)
    for predictor in [
        lambda X: np.sign(X[:, 0]),
        lambda X: 1e-20 * X[:, 1] ** 2,
        lambda X: X[:, 0] + 1e-6 * X[:, 0] * X[:, 1],
        gs.LandmarkClassifier(gs.Gaussian(sigma=1e-5)).fit(X, y),
        gs.LandmarkClassifier(gs.Mahalanobis(), landmarks=[[0.7, 0]]).fit(X, y),
    ]:
        with pytest.raises(ValueError, match="not linear"):
            slabs.risk(predictor)


@pytest.mark.parametrize("tau", [1, 0.5, 0.2])
def test_the_slabs_epsilon_agrees_with_the_definition_on_a_fine_grid(tau):
    u = 0.6 + 0.3 * (np.arange(100) + 0.5) / 100
    X, clean = np.concatenate([u, -u] * 2)[:, None], np.repeat([1, -1], 100)
    grid = Finite(X, np.concatenate([clean, -clean]), np.repeat([0.9, 0.1], 200) / 200)
    g = grid.goodness(gs.Bilinear(), gamma=0.5, reasonable=np.abs(X[:, 0]) >= 0.9 - 0.3 * tau)
    assert g.tau == pytest.approx(tau)
    assert NoisySlabs(noise=0.1).epsilon(gamma=0.5, tau=tau) == pytest.approx(g.epsilon, abs=1e-5)


def test_the_noiseless_slabs_are_perfect_up_to_their_least_margin():
    assert NoisySlabs().epsilon(gamma=0.4499) == 0 < NoisySlabs().epsilon(gamma=0.4501)


@pytest.mark.parametrize(("inner", "outer", "sigma"), [(0.2, 1.0, 0.5), (0.3, 0.8, 0.4)])
def test_the_rings_margins_are_bessel_functions(inner, outer, sigma):
    def mean_similarity(r, s):
        return np.exp(-(r**2 + s**2) / (2 * sigma**2)) * special.i0(r * s / sigma**2)

    expected = [(mean_similarity(r, r) - mean_similarity(inner, outer)) / 2 for r in (inner, outer)]
    g = TwoRings(inner=inner, outer=outer).goodness(gs.Gaussian(sigma), gamma=0.1)
    assert g.margins == pytest.approx(np.repeat(expected, 32), abs=1e-12)


def test_the_default_rings():
    rings = TwoRings(points_per_ring=4)
    circle = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    np.testing.assert_allclose(rings.X, np.vstack([0.2 * circle, circle]), atol=1e-15)
    assert rings.y.tolist() == 4 * [1] + 4 * [-1]


@pytest.mark.parametrize(
    ("noise", "sigma", "gamma"), [(0, 1, 0.2), (0.1, 0.5, 0.3), (0.3, 2, 1e-3)]
)
def test_the_goodness_of_xor_has_its_closed_form(noise, sigma, gamma):
    margin = (1 - 2 * noise) * (1 - np.exp(-1 / sigma**2)) ** 2 / 4
    expected = (1 - noise) * max(1 - margin / gamma, 0) + noise * (1 + margin / gamma)
    g = NoisyXOR(noise=noise).goodness(gs.Gaussian(sigma), gamma=gamma)
    assert (g.epsilon, g.tau, g.error) == pytest.approx((expected, 1, noise))


def test_xor_lists_only_the_examples_that_occur():
    assert (len(NoisyXOR().y), len(NoisyXOR(noise=0.1).y)) == (4, 8)
    assert NoisyXOR(noise=1).risk(lambda X: X.prod(axis=1), loss=zero_one) == 1


def test_finite_distributions_take_any_loss_and_any_predictor():
    assert Coin().risk(lambda X: 2 * X[:, 0], loss=logistic) == pytest.approx(
        np.log(2 * np.cosh(1))
    )
    line = LinearRegression().fit([[0], [1]], [0, 2])
    assert Finite([[0], [1]], [0.5, 5], [0.2, 0.8]).risk(line, loss=squared) == pytest.approx(7.25)


def test_a_finite_sample_follows_the_probabilities():
    X, y = Finite([[0], [1], [2]], [5, 6, 7], [0.1, 0.9, 0]).sample(10_000, seed=0)
    assert (y == X[:, 0] + 5).all()
    assert set(y) == {5, 6}
    assert stats.binomtest(int((y == 5).sum()), 10_000, 0.1).pvalue > 0.001


def test_a_finite_distribution_keeps_its_own_copy():
    X, y, p = np.ones((2, 1)), np.array([1.0, -1.0]), np.array([0.25, 0.75])
    P = Finite(X, y, p)
    X[:], y[:], p[:] = 0, 1, 0
    assert P.risk(lambda X: X[:, 0]) == 1.5


@pytest.mark.parametrize("P", [NoisySlabs(noise=0.3), TwoRings(), NoisyXOR(), Coin()], ids=repr)
def test_the_seed_decides_the_sample(P):
    def draw(seed):
        return np.column_stack(P.sample(50, seed=seed)).tolist()

    assert draw(1) == draw(np.random.default_rng(1)) != draw(2)


def test_distributions_describe_themselves():
    assert repr(TwoRings()) == "<TwoRings: 64 examples in dimension 2>"
    shape = "inner=0.6, outer=0.9, half_height=0.4"
    assert repr(NoisySlabs()) == f"NoisySlabs(noise=0.0, dimension=2, {shape})"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NoisySlabs(noise=1.5), "noise must lie"),
        (lambda: NoisySlabs(dimension=0), "dimension must be at least 1"),
        (lambda: NoisySlabs(dimension=13), "dimension must be at most 12"),
        (lambda: NoisySlabs(inner=0.9), "inner must be less than outer"),
        (lambda: NoisySlabs(inner=-0.1), "inner must be at least 0"),
        (lambda: NoisySlabs(half_height=0.5), "unit ball"),
        (lambda: NoisySlabs().risk([1, 0], loss=logistic), "got 'logistic'"),
        (lambda: NoisySlabs().risk([1, 0], loss="hinge"), "only for goodsim.losses.hinge"),
        (lambda: NoisySlabs().risk([1]), "2 finite numbers"),
        (lambda: NoisySlabs().risk([1, np.nan]), "2 finite numbers"),
        (lambda: NoisySlabs().sample(0, seed=0), "n must be at least 1"),
        (lambda: NoisySlabs().epsilon(gamma=0), "gamma must be greater"),
        (lambda: NoisySlabs().epsilon(gamma=1, tau=0), "tau must lie"),
        (lambda: NoisyXOR(noise=-0.1), "noise must lie"),
        (lambda: TwoRings(inner=1), "inner < outer"),
        (lambda: TwoRings(outer=1.1), "outer ≤ 1"),
        (lambda: Finite([[0], [1]], [1, 1], [1]), r"shape \(2,\)"),
        (lambda: Finite([[0], [1]], [1, 1], [0.5, 0.6]), "sum to 1"),
        (lambda: Finite([[0], [1]], [1, 1], [-0.5, 1.5]), "non-negative"),
        (lambda: Coin().sample(2.5, seed=0), "whole number"),
        (lambda: Coin().risk("model"), "fitted model or a function"),
        (lambda: Coin().risk(gs.LandmarkClassifier), "fitted model or a function"),
        (lambda: Coin().risk(gs.LandmarkClassifier()), "not fitted"),
        (lambda: Coin().risk(lambda X: X), "one score a point"),
        (lambda: Coin().risk(lambda X: X[:, 0] * np.nan), "NaN"),
        (lambda: Coin().risk(lambda X: X[:, 0], loss="hinge"), "loss must be a function"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
