"""The similarities' values and refusals. Their constants are proved sharp in tests/claims."""

import math

import numpy as np
import pytest
from sklearn.base import clone

import goodsim as gs

RNG = np.random.default_rng(0)
X, LANDMARKS, ASYMMETRIC = RNG.normal(size=(7, 3)), RNG.normal(size=(5, 3)), RNG.normal(size=(3, 3))
DEFINITIONS = {
    gs.Mahalanobis: lambda x, u, A: 1 - (x - u) @ A @ (x - u),
    gs.Bilinear: lambda x, u, A: x @ A @ u,
    gs.Gaussian: lambda x, u, A: math.exp(-(x - u) @ A @ (x - u) / (2 * 0.5**2)),
}


@pytest.mark.parametrize("kind", DEFINITIONS)
@pytest.mark.parametrize("A", [0.7, -0.2, ASYMMETRIC, ASYMMETRIC @ ASYMMETRIC.T])
def test_values_follow_the_definition(kind, A):
    matrix = A if np.ndim(A) else A * np.eye(3)
    expected = [[DEFINITIONS[kind](x, u, matrix) for u in LANDMARKS] for x in X]
    np.testing.assert_allclose(kind(A=A)(X, LANDMARKS), expected, rtol=1e-9)


def test_points_far_from_the_origin_lose_no_accuracy():
    K = gs.Gaussian(sigma=2.0)
    np.testing.assert_allclose(K(X + 1e8, LANDMARKS + 1e8), K(X, LANDMARKS), atol=1e-7)


def test_each_column_may_lie_far_from_the_origin_in_its_own_direction():
    K, shift = gs.Mahalanobis(), [1e8, 0, -1e8]
    np.testing.assert_allclose(K(X + shift, LANDMARKS + shift), K(X, LANDMARKS), atol=1e-6)


def test_rounding_never_lifts_a_gaussian_kernel_above_one():
    points = np.random.default_rng(2).normal(size=(50, 3))
    assert [gs.Gaussian(sigma)(points, points).max() for sigma in (1e-3, 0.1)] == [1, 1]


@pytest.mark.filterwarnings("error")
def test_a_gaussian_that_is_no_kernel_overflows_quietly():
    assert gs.Gaussian(sigma=0.01, A=-1)([[1.0]], [[-1.0]]).item() == math.inf


@pytest.mark.parametrize("sigma", [0.5, 1.3, 2, 6])
@pytest.mark.parametrize(("a", "b"), [(3, 0), (3, 0.1), (3, 0.6), (3, 2), (2, 2), (0.5, 1.5)])
def test_the_gaussian_constant_is_the_steepest_slope_on_a_grid(a, b, sigma):
    radius, angle = np.meshgrid(np.linspace(0, 2, 201), np.linspace(0, np.pi / 2, 201))
    u, v = radius * np.cos(angle), radius * np.sin(angle)
    slopes = np.hypot(a * u, b * v) * np.exp((b * v**2 - a * u**2) / (2 * sigma**2)) / sigma**2
    assert gs.Gaussian(sigma, np.diag([a, -b])).lipschitz == pytest.approx(slopes.max(), rel=1e-3)


@pytest.mark.parametrize("kind", [gs.Bilinear, gs.Gaussian])
def test_a_kernel_is_forgiven_rounding_errors_and_no_more(kind):
    assert kind(A=np.diag([8, -8e-14])).is_kernel
    assert not kind(A=np.diag([8, -9e-14])).is_kernel


@pytest.mark.parametrize(
    ("K", "lipschitz", "value_range"),
    [
        (gs.Mahalanobis(), 2, (-1, 1)),
        (gs.Mahalanobis(A=np.diag([1.0, -2.0])), 8, (-3, 9)),
        (gs.Bilinear(), 1, (-1, 1)),
        (gs.Bilinear(A=[[0, 3], [0, 0]]), 3, (-3, 3)),
        (gs.Bilinear(A=np.diag([3, -4])), 4, (-4, 4)),
        (gs.Gaussian(), 2 * math.exp(-0.5), (math.exp(-8), 1)),
        (gs.Gaussian(sigma=4), math.exp(-1 / 8) / 8, (math.exp(-1 / 8), 1)),
        (gs.Gaussian(sigma=1, A=-1), 2 * math.exp(2), (1, math.exp(2))),
        (gs.Gaussian(sigma=0.01, A=-1), math.inf, (1, math.inf)),
        (gs.Gaussian(A=0), 0, (1, 1)),
    ],
)
def test_constants_worked_by_hand(K, lipschitz, value_range):
    assert K.lipschitz == pytest.approx(lipschitz)
    assert K.value_range == pytest.approx(value_range)


@pytest.mark.parametrize("kind", DEFINITIONS)
@pytest.mark.parametrize(
    "A", [0.0, 0.3, -0.3, np.diag([1.0, -0.5]), [[1, 1], [-1, 1]], [[1, 1], [1, 1]]]
)
def test_is_kernel_agrees_with_a_gram_matrix(kind, A):
    points = np.random.default_rng(1).uniform(-0.7, 0.7, (40, 2))
    gram = kind(A=A)(points, points)
    semidefinite = np.allclose(gram, gram.T) and np.linalg.eigvalsh(gram)[0] > -1e-9
    assert kind(A=A).is_kernel == semidefinite


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gs.Gaussian(sigma=0), "sigma must be greater than 0"),
        (lambda: gs.Gaussian().set_params(sigma=np.nan)(X, X), "sigma must be a finite"),
        (lambda: gs.Bilinear(A=[1, 2]), r"square \(d, d\) matrix, got shape \(2,\)"),
        (lambda: gs.Bilinear(A=np.ones((2, 3))), r"got shape \(2, 3\)"),
        (lambda: gs.Bilinear(A="wide"), "A must be a number or"),
        (lambda: gs.Mahalanobis(A=np.inf), "A contains NaN or infinity"),
        (lambda: gs.Bilinear(A=np.eye(2))(X, X), r"need shape \(3, 3\)"),
        (lambda: gs.Bilinear()(X, X[:, :2]), "X has 3 columns, but the landmarks have 2"),
        (lambda: gs.Bilinear().set_params(A=np.nan)(X, X), "^A contains NaN"),
        (lambda: gs.Bilinear().set_params(A=np.nan).lipschitz, "^A contains NaN"),
        (lambda: gs.Bilinear()(X, X * np.nan), "of landmarks, row 0"),
        (lambda: gs.DeclaredSimilarity(np.inner)(X, X * np.nan), "of landmarks, row 0"),
        (lambda: gs.DeclaredSimilarity(np.inner, value_range=(0, np.nan)), "^value_range must"),
        (
            lambda: gs.DeclaredSimilarity(lambda *_: [[0, np.inf]])(X[:1], X[:2]),
            "returned infinity for the point",
        ),
        (lambda: gs.DeclaredSimilarity(np.inner, lipschitz=-1), "lipschitz must be at least 0"),
        (lambda: gs.DeclaredSimilarity(np.inner, value_range=(1, 0)), "value_range must be a pair"),
        (lambda: gs.DeclaredSimilarity(np.inner, value_range=1), "value_range must be a pair"),
        (lambda: gs.DeclaredSimilarity(lambda a, b: b @ a.T)(X, LANDMARKS), r"shape \(5, 7\)"),
        (
            lambda: gs.DeclaredSimilarity(lambda a, b: a @ b.T * np.nan)(X, X),
            "returned NaN for the point",
        ),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("similarity", ["rbf", gs.Gaussian])
def test_a_name_or_a_class_is_not_a_similarity(similarity):
    with pytest.raises(TypeError, match=r"^A similarity must be .* goodsim\.Gaussian\(\)"):
        gs.goodness(similarity, X, np.ones(len(X)), gamma=1)


def test_a_declared_similarity_survives_cloning():
    K = clone(gs.DeclaredSimilarity(np.inner, lipschitz=1, value_range=(-1, 1), is_kernel=True))
    np.testing.assert_allclose(K(X, LANDMARKS), X @ LANDMARKS.T)
    assert (K.lipschitz, K.value_range, K.is_kernel) == (1, (-1, 1), True)
    assert not gs.DeclaredSimilarity(np.inner).is_kernel


def test_a_declared_range_may_be_a_single_value():
    assert gs.DeclaredSimilarity(np.inner, value_range=(0, 0)).value_range == (0, 0)


@pytest.mark.parametrize("outlier", [1e3, 9_999_999_999, 1.7e12, 1e99])
@pytest.mark.parametrize("A", [0.7, np.array([[1, 0.5, 0], [0, 2, 0], [0, 0, 0.1]])])
@pytest.mark.parametrize("shifted", [1, 20])
def test_each_value_is_accurate_whatever_the_other_rows_hold(outlier, A, shifted):
    rows = np.random.default_rng(0).normal(size=(40, 3))
    rows[:shifted, 0] += outlier
    differences = rows[:, None] - rows
    form = np.einsum("ijk,ijk->ij", np.dot(differences, A), differences)
    assert gs.Gaussian(1.0, A)(rows, rows) == pytest.approx(np.exp(-form / 2), abs=1e-11)
    assert gs.Mahalanobis(A)(rows, rows) == pytest.approx(1 - form, rel=1e-11, abs=1e-11)


@pytest.mark.parametrize("sigma", [1e200, 1e-200])
def test_a_width_whose_square_is_no_float_is_refused(sigma):
    with pytest.raises(ValueError, match=r"sigma must lie between 1e-150 and 1e\+150, .*data\.$"):
        gs.Gaussian(sigma)


@pytest.mark.parametrize("sigma", [1e-150, 1e100])
def test_the_extreme_widths_are_allowed(sigma):
    assert gs.Gaussian(sigma)([[0.0]], [[sigma]]).item() == pytest.approx(math.exp(-0.5))


def test_one_far_row_or_one_steep_axis_costs_the_other_values_no_accuracy():
    landmarks = np.array([[0, 0], [1e7, 0], [-1e7, 0]])
    near = gs.Mahalanobis(1)([[0, 0], [1e7 + 0.125, 0.1]], landmarks)[1, 1]
    assert near == pytest.approx(1 - 0.125**2 - 0.01, abs=1e-11)
    K = gs.Mahalanobis(np.diag([1e12, 1]))
    assert K([[0.7, 0.1]], [[0.7, 0], [-0.6, 0]])[0, 0] == pytest.approx(0.99, abs=1e-11)


def test_a_subclass_or_a_gaussian_that_is_no_kernel_loses_what_is_proved():
    class Own(gs.Gaussian):
        pass

    kinds = gs.Gaussian(), gs.Gaussian(A=-1), Own()
    assert [(K.is_proved, K.pair_by_pair, K.range_holds_everywhere) for K in kinds] == [
        (True, True, True),
        (True, True, False),
        (False, False, False),
    ]
    assert (gs.Bilinear().is_linear, gs.Gaussian().is_linear) == (True, False)


def test_a_gaussians_features_move_at_most_as_fast_as_at_short_range():
    K, step = gs.Gaussian(3, np.diag([4.0, 1.0])), 1e-3
    distance = math.sqrt(2 - 2 * K([[0, 0]], [[step, 0]]).item())
    assert K.feature_lipschitz == pytest.approx(distance / step, rel=1e-6)
