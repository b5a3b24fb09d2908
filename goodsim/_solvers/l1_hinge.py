"""The L1 hinge problem on arrays: minimise the mean of max(0, 1 − Zα) subject to ‖α‖₁ ≤ 1/γ.

Row i of Z holds the similarities of point i to the landmarks, times the point's label. No solver
is trusted: `solve` recomputes the duality gap of each answer from Z, and moves on if it is large.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from goodsim._parallel import one_thread, progress_bar
from goodsim._solvers import MAX_GAP
from goodsim._solvers.backends import new_highs, run_highs, solve_with_clarabel
from goodsim._solvers.first_guess import guess_from_nothing, guess_from_solution
from goodsim._solvers.simplex import solve_with_simplex
from goodsim._validation import Array

SOLVERS = ("auto", "highs", "cvxpy")

# Just under 1, so that no way of summing the coefficients rounds their norm to above 1/γ.
_RADIUS_SHARE = 1 - 1e-14
# Up to this cost of an interior-point step, a dozen of them are quicker than the simplex method.
_SMALL_PROBLEM = 2 * 10**6
# cvxpy takes several minutes and gigabytes at this size, too much to spend unasked.
_MAX_ENTRIES_FOR_LAST_RESORT = 10**7
_LANDMARKS_A_ROUND = 30
_HIGHS_TOLERANCE = 1e-9
# An interior-point solver leaves coefficients of about this share of the norm in place of zeros.
_ROUNDED_ZERO = 1e-8


@dataclass(frozen=True)
class Solution:
    """A feasible ``alpha``, a ``dual`` vector in [0, 1]ⁿ, and the gap between their objectives."""

    alpha: Array
    dual: Array
    gap: float
    gamma: float


def solve(
    Z: Array, gamma: float, *, solver: str = "auto", start: Solution | None = None
) -> Solution:
    """Return the optimum. ``start``, the solution for the same Z at another γ, only saves time."""
    failures = []
    with one_thread():
        for alpha, dual in _answers(Z, gamma, solver, start):
            solution = certified(Z, gamma, alpha, dual)
            if solution.gap <= MAX_GAP:
                return solution
            failures.append(solution)
    # One solver's α may be certified by another's dual vector.
    failures.append(certified(Z, gamma, np.zeros(Z.shape[1]), np.ones(len(Z))))
    alpha = min((failure.alpha for failure in failures), key=lambda alpha: _loss(Z, alpha))
    dual = max((failure.dual for failure in failures), key=lambda dual: _bound(Z, gamma, dual))
    solution = certified(Z, gamma, alpha, dual)
    if solution.gap > MAX_GAP:
        warnings.warn(
            f"The L1 hinge problem was solved only to a duality gap of {solution.gap:.2g}. Scores "
            f"can reach {_scale(Z) / gamma:.2g} here, and rounding errors grow with them. Raise "
            "gamma, or scale the data or the similarity.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return solution


def certified(Z: Array, gamma: float, alpha: Array, dual: Array) -> Solution:
    """Make both vectors feasible, and measure their gap on the data."""
    alpha = alpha if np.isfinite(alpha).all() else np.zeros_like(alpha)
    if (norm := np.abs(alpha).sum()) > _RADIUS_SHARE / gamma:
        alpha = alpha * (_RADIUS_SHARE / gamma / norm)
    dual = np.clip(dual, 0, 1)
    if not (bound := _bound(Z, gamma, dual)) > 0:
        dual, bound = np.zeros(len(Z)), 0.0
    return Solution(alpha, dual, max(_loss(Z, alpha) - bound, 0.0), gamma)


def _answers(
    Z: Array, gamma: float, solver: str, start: Solution | None
) -> Iterator[tuple[Array, Array]]:
    """Yield answers for α and the dual vector, each from a slower solver than the last."""
    # Tolerances are absolute: without a scale, HiGHS takes a matrix of tiny similarities for zero.
    if (scale := _scale(Z)) == 0:
        return
    if solver == "auto":
        yield from _simplex_answers(Z, gamma, scale, start)
    if solver != "cvxpy":
        yield from solve_with_highs(Z, gamma, scale)
    if solver == "cvxpy" or Z.size <= _MAX_ENTRIES_FOR_LAST_RESORT:
        yield from solve_with_cvxpy(Z, gamma, scale)


def _simplex_answers(
    Z: Array, gamma: float, scale: float, start: Solution | None
) -> Iterator[tuple[Array, Array]]:
    """Run the simplex method from a guess where that is quicker, and failing that from α = 0."""
    (n, m), guess = Z.shape, None
    if start is not None:
        # An optimum inside the L1 ball stays optimal for as long as it is feasible.
        if np.abs(start.alpha).sum() * max(gamma, start.gamma) < 1 - MAX_GAP:
            yield start.alpha.copy(), start.dual
        guess = guess_from_solution(Z, gamma, start.alpha, start.dual)
    elif (n + m) * m**2 <= _SMALL_PROBLEM:
        yield from solve_with_simplex(Z, gamma, scale, if_sparse=True)
        guess = guess_from_nothing(Z, gamma)
    if guess is not None:
        yield from solve_with_simplex(Z, gamma, scale, guess)
    yield from solve_with_simplex(Z, gamma, scale)


def _scale(Z: Array) -> float:
    return float(max(Z.max(), -Z.min()))


def _loss(Z: Array, alpha: Array) -> float:
    return float(np.maximum(0, 1 - Z @ alpha).mean())


def _bound(Z: Array, gamma: float, dual: Array) -> float:
    """Return the dual objective, which no feasible α's loss is below."""
    return float(dual.sum() - np.abs(dual @ Z).max() / gamma) / len(Z)


def solve_with_highs(Z: Array, gamma: float, scale: float) -> Iterator[tuple[Array, Array]]:
    """Yield α and u from the dual, with only the constraints that turn out to matter.

    The dual maximises Σu − t/γ over u in [0, 1]ⁿ, subject to ±(Zᵀu)_j ≤ t for every landmark j.
    The multiplier of landmark j's constraint is α_j, so a landmark left out has α_j = 0.
    """
    n, m = Z.shape
    highs = new_highs(
        small_matrix_value=1e-12,
        primal_feasibility_tolerance=_HIGHS_TOLERANCE,
        dual_feasibility_tolerance=_HIGHS_TOLERANCE,
    )
    variables = np.arange(n + 1, dtype=np.int32)
    highs.addVars(n + 1, np.zeros(n + 1), np.append(np.ones(n), np.inf))
    highs.changeColsCost(n + 1, variables, np.append(-np.ones(n), scale / gamma))

    # Constraint j is +(Zᵀu)_j ≤ t, and constraint m + j is −(Zᵀu)_j ≤ t.
    working: list[int] = []
    dual, t, weights = np.ones(n), 0.0, np.zeros(2 * m)
    while True:
        correlation = dual @ Z / scale
        violation = np.concatenate([correlation, -correlation]) - t
        violation[working] = 0
        worst = np.argsort(-violation, kind="stable")[:_LANDMARKS_A_ROUND]
        if not (added := worst[violation[worst] > 0].tolist()):
            yield (weights[:m] - weights[m:]) / scale, dual
            return
        for j in added:
            row = Z[:, j % m] / (scale if j < m else -scale)
            highs.addRow(-np.inf, 0.0, n + 1, variables, np.append(row, -1.0))
        working += added
        with progress_bar("Steps of HiGHS") as advance:
            run_highs(highs, advance)
        solution = highs.getSolution()
        if not (solution.value_valid and solution.dual_valid):
            return
        dual, t = np.array(solution.col_value[:n]), solution.col_value[n]
        weights[working] = np.negative(solution.row_dual)


def solve_with_cvxpy(Z: Array, gamma: float, scale: float) -> Iterator[tuple[Array, Array]]:
    """Yield α and the dual vector from the readable reference, unless it gives up."""
    import cvxpy as cp  # takes a second to import, and most programs never need it

    alpha, loss = cp.Variable(Z.shape[1]), cp.Variable(len(Z), nonneg=True)
    hinge = loss >= 1 - (Z / scale) @ alpha
    problem = cp.Problem(cp.Minimize(cp.sum(loss)), [hinge, cp.norm1(alpha) <= scale / gamma])
    if not solve_with_clarabel(problem) or alpha.value is None:
        return
    size = np.abs(alpha.value)
    negligible = size <= _ROUNDED_ZERO * min(size.sum(), 1.0)
    yield np.where(negligible, 0.0, alpha.value / scale), np.asarray(hinge.dual_value)
