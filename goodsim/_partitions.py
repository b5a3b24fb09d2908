"""Partitions of the unit ball, and the ones that suit the landmark robustness bound best."""

import heapq
import math
import sys
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goodsim import _validation as check
from goodsim.bounds._robustness import cell_variation, robustness

# So that asking for the ρ of a grid gives that grid back, despite rounding.
_RHO_TOLERANCE = 1e-14
# A point on a face goes to the cube nearer the origin, so a cube that only touches the sphere stays
# empty. The factor also covers the rounding that the check of the unit ball allows.
_INWARDS = 1 - 2e-12
# Finer grids are counted, but that factor would move a point by a visible share of a cube.
FINEST_ASSIGNED = 10**9
# The search tries every k that has at most this many significant binary digits.
_SEARCHED_DIGITS = 20
_FINEST_SEARCHED = 10**300


class GridPartition:
    """A partition of the labelled unit ball: equal cubes, each taken once for either label.

    The cube [−1, 1]ᵈ is cut into k parts along each axis, with k as small as ``rho`` allows. The
    small cubes that reach inside the ball are kept. They are never listed, so any dimension works.

    Parameters
    ----------
    dimension : int
        The number d of coordinates.
    rho : float
        The largest Euclidean diameter allowed for a cell.

    Attributes
    ----------
    cells_per_axis : int
        k.

    Examples
    --------
    >>> grid = GridPartition(dimension=2, rho=0.3)
    >>> grid.cells_per_axis, round(grid.rho, 3), grid.n_cells
    (10, 0.283, 176)
    >>> a, b, c = grid.assign([[0.1, 0.1], [0.15, 0.05], [0.1, 0.1]], [1, 1, -1])
    >>> bool(a == b), bool(a == c)
    (True, False)
    """

    def __init__(self, dimension: int, *, rho: float) -> None:
        self.dimension = check.count("dimension", dimension)
        rho = check.positive("rho", rho)
        parts = Fraction(2 * math.sqrt(self.dimension) * (1 - _RHO_TOLERANCE)) / Fraction(rho)
        self.cells_per_axis = 1 if rho >= 2 else math.ceil(parts)

    @property
    def rho(self) -> float:
        """ρ, which is the diagonal 2√d/k of a cube, or the ball's diameter 2 if that is less."""
        return _diameter(self.dimension, self.cells_per_axis)

    @property
    def n_cells(self) -> int:
        """M, counting both labels, as a Python integer of any size. See `count_is_exact`."""
        return 2 * count_cubes(self.dimension, self.cells_per_axis)

    @property
    def count_is_exact(self) -> bool:
        """Whether `n_cells` is exact. If not, it is an upper bound, which keeps every bound valid.

        It is exact on the line, up to k = 10,000 in the plane, and up to k = 128 in any dimension.
        """
        return count_is_exact(self.dimension, self.cells_per_axis)

    def assign(self, X: ArrayLike, y: ArrayLike) -> NDArray[Any]:
        """Return an integer for each example, the same for two of them if they share a cell.

        The integers are not consecutive, and are Python integers where 64 bits would not do.
        With labels −1 and +1, they can be compared from one call to the next.
        """
        check.aligned(X=X, y=y)
        X, d, k = check.vectors(X), self.dimension, self.cells_per_axis
        positive = check.signs(y, len(X))[1] > 0
        if X.shape[1] != d:
            raise ValueError(f"X has {X.shape[1]} columns, but the partition has dimension {d}.")
        if not check.in_unit_ball(X):
            norms = np.linalg.norm(X, axis=1)
            raise ValueError(
                f"The partition covers the unit ball, but row {norms.argmax()} of X has norm "
                f"{norms.max():.6g}. goodsim.UnitBallScaler brings data into the ball."
            )
        if k > FINEST_ASSIGNED:
            raise ValueError(f"rho = {self.rho:.3g} is too small to place points reliably.")
        dtype = np.int64 if 2 * k**d <= 2**63 else object
        cells = positive.astype(np.int64).astype(dtype)
        for part in np.floor((X.T * _INWARDS + 1) * (k / 2)).astype(np.int64):
            cells = cells * k + part.astype(dtype)
        return cells

    def __repr__(self) -> str:
        return f"GridPartition(dimension={self.dimension}, rho={self.rho!r})"


def best_grid(
    *,
    n: int,
    dimension: int,
    lipschitz: float,
    gamma: float,
    loss_bound: SupportsFloat,
    delta: float,
) -> GridPartition:
    """Return the grid, and so the ρ, that makes `goodsim.bounds.robustness` smallest.

    The choice looks at no data, so the bound holds for it at the same δ. The arguments are those
    of the bound, and the ``dimension`` of the ball. Beyond a million cubes a side, only numbers of
    cubes with 20 significant binary digits are tried.

    Examples
    --------
    >>> grid = best_grid(n=5000, dimension=1, lipschitz=1, gamma=0.5, loss_bound=3, delta=0.05)
    >>> round(grid.rho, 4), grid.n_cells
    (0.0526, 76)
    """
    dimension = check.count("dimension", dimension)
    formula = partial(
        robustness, n=n, lipschitz=lipschitz, gamma=gamma, loss_bound=loss_bound, delta=delta
    )

    def bound(rho: float, n_cells: int) -> float:
        return formula(rho=rho, n_cells=n_cells).value

    if math.isinf(bound(2, 2)):  # a constant has overflowed, and no grid can help
        return GridPartition(dimension, rho=2)
    return GridPartition(dimension, rho=_diameter(dimension, _least_cost(bound, dimension)[1]))


def robustness_sample_size(
    *,
    gap: float,
    dimension: int,
    lipschitz: float,
    gamma: float,
    loss_bound: SupportsFloat,
    delta: float,
) -> int:
    """Return the least n at which `goodsim.bounds.robustness` is below ``gap`` on the best grid.

    The result is a Python integer of any size, and `best_grid` gives the grid. The other arguments
    are as there. For the bound as published, double ``loss_bound``. On a grid whose count of cells
    is an upper bound (see `GridPartition.count_is_exact`), the result is enough but not the least.

    Examples
    --------
    >>> robustness_sample_size(gap=1, dimension=2, lipschitz=1, gamma=0.5, loss_bound=3, delta=0.05)
    2940
    """
    gap, dimension = check.positive("gap", gap), check.count("dimension", dimension)
    lipschitz = check.non_negative("lipschitz", lipschitz)
    # Fractions, because M and n soon outgrow a float.
    largest_loss = Fraction(check.positive("loss_bound", loss_bound))
    confidence = Fraction(-math.log(check.probability("delta", delta)))

    def needed(rho: float, n_cells: int) -> float:
        room = gap - cell_variation(rho=rho, lipschitz=lipschitz, gamma=gamma).value
        if room <= 0:
            return math.inf
        events = n_cells * Fraction(math.log(2)) + confidence
        return math.floor((largest_loss / Fraction(room)) ** 2 * events / 2) + 1

    return int(_least_cost(needed, dimension)[0])


def _diameter(d: int, k: float) -> float:
    return min(2 * math.sqrt(d) * (1 / k), 2.0)


def _least_cost(cost: Callable[[float, int], float], d: int) -> tuple[float, int]:
    """Return the least cost(ρ, M) of any grid, and its k, for a cost that grows with ρ and M.

    The cost is jagged in k, so this is a branch and bound. Among the k of one parity ρ falls and M
    rises, so no k in a range beats the last ρ taken with the first M.
    """

    def entry(first: int, last: float) -> tuple[float, int, float]:
        rho = 0.0 if last == math.inf else _diameter(d, _cells_per_axis(int(last)))
        return cost(rho, 2 * count_cubes(d, _cells_per_axis(first))), first, last

    ranges = sorted([entry(1, math.inf), entry(2, math.inf)])
    while True:
        least, first, last = heapq.heappop(ranges)
        if first == last:
            return least, _cells_per_axis(first)
        if _cells_per_axis(first) > _FINEST_SEARCHED:
            raise ValueError("The best grid for these constants has a rho too small for a float.")
        middle = 3 * first if last == math.inf else first + int(last - first) // 4 * 2
        heapq.heappush(ranges, entry(first, middle))
        heapq.heappush(ranges, entry(middle + 2, last))


def _cells_per_axis(index: int) -> int:
    """Return the k at this place among those searched: 1, 2, 3, …, and later in growing steps."""
    per_doubling = 2 ** (_SEARCHED_DIGITS - 1)
    doublings, offset = divmod(index, per_doubling)
    return (per_doubling + offset) << (doublings - 1) if doublings else index


# How many cubes of a grid meet the open unit ball, found without listing them.
#
# The grid cuts [−1, 1] into k equal parts on each axis. In units of 1/k, the parts lie at
# distances 0, 0, 2, 2, 4, 4, … from the origin if k is even, and 0, 1, 1, 3, 3, … if k is odd.
# A cube meets the open ball when the squares of its d distances add up to less than k².

# The exact count takes about k steps in the plane and k³ beyond it: under a second at these k.
_FINEST_IN_THE_PLANE = 10_000
_FINEST_BEYOND = 128
# Relative, and far above the rounding error of the logarithms that it covers.
_SAFETY_MARGIN = 1e-12


def count_is_exact(d: int, k: int) -> bool:
    return d == 1 or k <= (_FINEST_IN_THE_PLANE if d == 2 else _FINEST_BEYOND)


@lru_cache(maxsize=4096)
def count_cubes(d: int, k: int) -> int:
    """Return the number of cubes if `count_is_exact`, and otherwise an upper bound on it."""
    if d == 1:
        return k
    if k > sys.float_info.max:
        return k**d
    if not count_is_exact(d, k):
        return min(k**d, _by_volume(d, k))
    squares = Counter(max(abs(2 * part + 1 - k) - 1, 0) ** 2 for part in range(k))
    return _by_columns(squares, k) if d == 2 else _by_series(squares, d, k)


def _by_columns(squares: Counter[int], k: int) -> int:
    total = 0
    for square, columns in squares.items():
        reach = math.isqrt(k * k - 1 - square)  # the largest distance left for the other axis
        total += columns * (reach + 2 - (reach + k) % 2)
    return total


def _by_series(squares: Counter[int], d: int, k: int) -> int:
    """Add up the coefficients below degree k² of q^d, where q(t) = Σ over the parts of t^square.

    The coefficients of p = q^d follow one by one from q p′ = d q′ p, at a cost free of d.
    """
    terms = sorted(squares.items())[1:]
    cubes, step = {0: squares[0] ** d}, math.gcd(*squares) or 1
    for degree in range(step, k * k, step):
        total = sum(
            ((d + 1) * square - degree) * parts * cubes[degree - square]
            for square, parts in terms
            if degree - square in cubes
        )
        if total:
            cubes[degree] = total // (degree * squares[0])
    return sum(cubes.values())


def _by_volume(d: int, k: int) -> int:
    """Divide the volume of the ball of radius 1 + 2√d/k, which holds the cubes, by that of one."""
    log_count = d * math.log(math.sqrt(math.pi) * (k / 2 + math.sqrt(d))) - math.lgamma(d / 2 + 1)
    bits = log_count / math.log(2) * (1 + _SAFETY_MARGIN)
    shift = max(int(bits) - 60, 0)  # keeps the power within the range of a float
    return math.ceil(2 ** (bits - shift)) << shift
