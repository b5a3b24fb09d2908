"""Grids of the unit ball, against the points that they hold and against plain search."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import goodsim as gs

SETTING = {"lipschitz": 1.5, "gamma": 0.4, "loss_bound": 3.5, "delta": 0.02}


def grid(d, k):
    return gs.GridPartition(d, rho=2 * math.sqrt(d) / k)


def bound_on(partition, n, setting=SETTING):
    return gs.bounds.robustness(n=n, n_cells=partition.n_cells, rho=partition.rho, **setting).value


@given(d=st.integers(1, 1000), rho=st.floats(1e-6, 1.999))
def test_the_grid_is_the_coarsest_with_that_diameter(d, rho):
    partition = gs.GridPartition(d, rho=rho)
    k = partition.cells_per_axis
    assert partition.rho == pytest.approx(2 * math.sqrt(d) / k, rel=1e-14)
    assert partition.rho <= rho * (1 + 1e-13) and rho < 2 * math.sqrt(d) / (k - 1)
    assert eval(repr(partition), {"GridPartition": gs.GridPartition}).cells_per_axis == k


@pytest.mark.parametrize("rho", [2, 50.0])
def test_the_whole_ball_is_one_cell_for_each_label(rho):
    partition = gs.GridPartition(30, rho=rho)
    assert (partition.cells_per_axis, partition.rho, partition.n_cells) == (1, 2, 2)
    X = np.vstack([np.eye(30)[:2], -np.eye(30)[:1]])
    assert partition.assign(X, [1, -1, 1]).tolist() == [1, 0, 1]


@pytest.mark.parametrize("k", [2, 5, 10, 13])
def test_the_closed_disc_fills_exactly_the_counted_cells(k):
    # The lattice holds faces, corners, and points like (3/5, 4/5) where a cube touches the circle.
    axis = np.arange(-260, 261) / 260
    X = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    X = X[np.linalg.norm(X, axis=1) <= 1 + 1e-15]
    X = np.vstack([X, X[np.linalg.norm(X, axis=1) > 0.9999] * (1 + 9e-13)])
    cells = [grid(2, k).assign(X, np.full(len(X), label)) for label in (1, -1)]
    assert len(np.unique(cells)) == grid(2, k).n_cells


@pytest.mark.parametrize(("d", "k"), [(1, 7), (3, 6), (62, 8), (15, 18), (15, 17), (400, 50)])
def test_examples_share_a_number_exactly_when_they_share_cube_and_label(d, k):
    rng = np.random.default_rng(d)
    X = np.tile(rng.uniform(-1, 1, d) / (2 * math.sqrt(d)), (80, 1))
    X[np.arange(80), rng.choice([0, d - 1], 80)] = rng.uniform(-0.8, 0.8, 80)
    y = rng.choice([-1, 1], 80)
    keys = np.column_stack([np.digitize(X, np.linspace(-1, 1, k + 1)), y])
    cells = grid(d, k).assign(X, y)
    np.testing.assert_array_equal(cells[:, None] == cells, (keys[:, None] == keys).all(axis=2))
    assert cells.min() >= 0 and cells.dtype == (np.int64 if 2 * k**d <= 2**63 else object)
    assert grid(d, k).assign(X[:1], y[:1])[0] == cells[0]


def test_cell_numbers_stay_machine_integers_while_they_fit():
    assert grid(3, 1_600_000).assign([[0.9, 0, 0]], [1]).dtype == np.int64


def test_any_two_labels_will_do():
    X = [[0.1], [0.1], [0.9]]
    assert (grid(1, 4).assign(X, ["b", "a", "b"]) == grid(1, 4).assign(X, [1, -1, 1])).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gs.GridPartition(0, rho=1), "dimension must be at least 1"),
        (lambda: gs.GridPartition(2.5, rho=1), "dimension must be a whole number"),
        (lambda: gs.GridPartition(2, rho=0), "rho must be greater than 0"),
        (lambda: gs.GridPartition(2, rho=math.nan), "rho must be a finite number"),
        (lambda: grid(2, 4).assign([[0.0]], [1]), "1 columns, but the partition has dimension 2"),
        (lambda: grid(1, 4).assign([[0.0], [1.01]], [1, 1]), "row 1 of X has norm 1.01"),
        (lambda: grid(1, 4).assign([[math.nan]], [1]), "NaN"),
        (lambda: grid(1, 4).assign([[0.0]], [1, -1]), "inconsistent sizes"),
        (lambda: grid(1, 10**9 + 1).assign([[0.0]], [1]), "too small to place points"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_finest_grid_that_places_points():
    assert grid(1, 10**9).assign([[-1.0], [1.0]], [-1, -1]).tolist() == [0, 10**9 - 1]


@pytest.mark.parametrize(
    ("d", "n"), [(1, 3), (1, 777), (1, 10**5), (2, 50), (2, 10**4), (2, 10**6), (4, 10**7), (9, 99)]
)
def test_the_best_grid_is_the_one_that_trying_them_all_finds(d, n):
    grids = [grid(d, k) for k in range(1, 200 if d <= 2 else 45)]
    expected = min(grids, key=lambda partition: bound_on(partition, n))
    found = gs.best_grid(n=n, dimension=d, **SETTING)
    assert (found.dimension, found.cells_per_axis) == (d, expected.cells_per_axis)


def test_a_very_fine_best_grid_agrees_with_calculus():
    n, slope = 10**30, 1.5 / 0.4
    rho = (3.5 * math.sqrt(2 * math.log(2) / n) / (2 * slope)) ** (2 / 3)
    assert gs.best_grid(n=n, dimension=1, **SETTING).rho == pytest.approx(rho, rel=2e-3, abs=0)


@pytest.mark.parametrize("n", [2 * 10**16, 10**19, 10**22, 10**25])
def test_a_very_fine_best_grid_is_the_best_with_twenty_binary_digits(n):
    slope = 1.5 / 0.4
    ideal = 2 / (3.5 * math.sqrt(2 * math.log(2) / n) / (2 * slope)) ** (2 / 3)
    step = 2 ** (int(ideal).bit_length() - 20)
    nearby = [(int(ideal) // step + offset) * step for offset in range(-9, 10)]
    expected = min(nearby, key=lambda k: bound_on(grid(1, k), n))
    assert gs.best_grid(n=n, dimension=1, **SETTING).cells_per_axis == expected


@pytest.mark.parametrize(
    "change", [{"lipschitz": 0}, {"lipschitz": math.inf}, {"loss_bound": math.inf}]
)
def test_no_grid_helps_a_flat_similarity_or_an_infinite_constant(change):
    assert gs.best_grid(n=10**6, dimension=3, **SETTING | change).n_cells == 2


def test_constants_just_short_of_overflow_still_get_their_best_grid():
    huge = {"lipschitz": 8e307, "gamma": 1, "loss_bound": 1.8e307, "delta": 0.5}
    expected = min(range(1, 50), key=lambda k: bound_on(grid(1, k), 1, huge))
    assert gs.best_grid(n=1, dimension=1, **huge).cells_per_axis == expected > 1


@pytest.mark.parametrize(
    ("d", "gap"), [(1, 0.1), (1, 1.25), (1, 7.5), (1, 20), (2, 0.7), (3, 1), (5, 2)]
)
def test_the_sample_size_is_the_first_that_reaches_the_target(d, gap):
    n = gs.robustness_sample_size(gap=gap, dimension=d, **SETTING)
    assert type(n) is int and bound_on(gs.best_grid(n=n, dimension=d, **SETTING), n) < gap
    assert n == 1 or bound_on(gs.best_grid(n=n - 1, dimension=d, **SETTING), n - 1) >= gap


def test_a_flat_similarity_needs_only_the_two_labels_counted():
    n = gs.robustness_sample_size(gap=0.1, dimension=50, **SETTING | {"lipschitz": 0})
    assert n == math.ceil(3.5**2 * math.log(4 / 0.02) / (2 * 0.1**2))


def test_a_sample_size_can_be_larger_than_any_float():
    n = gs.robustness_sample_size(gap=1, dimension=784, **SETTING)
    assert n > 10**1000
    assert bound_on(gs.best_grid(n=n, dimension=784, **SETTING), n) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "value"),
    [("dimension", 0), ("lipschitz", -1), ("gamma", 0), ("loss_bound", 0), ("delta", 1)],
)
def test_the_searches_refuse_bad_constants(name, value):
    arguments = SETTING | {"dimension": 2, name: value}
    with pytest.raises(ValueError, match=f"^{name} must"):
        gs.best_grid(n=100, **arguments)
    with pytest.raises(ValueError, match=f"^{name} must"):
        gs.robustness_sample_size(gap=1, **arguments)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gap": 0}, "gap must be greater than 0"),
        ({"lipschitz": math.inf}, "lipschitz must be a finite number"),
        ({"lipschitz": 1e299}, "^The best grid .* too small for a float"),
    ],
)
def test_a_target_out_of_reach_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        gs.robustness_sample_size(**SETTING | {"gap": 1, "dimension": 1} | change)
