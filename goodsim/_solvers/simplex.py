"""The default solver of the L1 hinge problem: a simplex method whose basis is as small as α.

Write α_j = ±x_j with x_j ≥ 0, and add a slack variable, which acts as one more landmark, similar to
nothing, so that Σx_j = 1/γ. A vertex then uses some k landmarks, and has k − 1 *active* points at
margin exactly 1. With the L1 constraint, that makes k equations in k unknowns.

A step follows an edge: it brings in a landmark or releases an active point. It passes as many kinks
of the hinge loss as it profitably can, as in the method of Barrodale and Roberts, and ends when a
point becomes active or a coefficient reaches zero.

Late in the search only the points near the margin can change side. So the steps are taken in rounds
on those points alone. Between rounds all margins are recomputed, which corrects any other point
that has changed side, and clears the rounding errors.

A point is *violated* if its margin is below 1. The sum of those rows of Z is ``descent``, the
negative gradient of the loss in α.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from goodsim._parallel import Advance, progress_bar
from goodsim._validation import Array, Indices

# Far above rounding errors, and far below the duality gap that is promised.
_PERTURBATION = 1e-8
# A coefficient below this share of the norm is a zero, computed with rounding errors.
_NEGLIGIBLE = 1e-11
_STEPS_A_ROUND = 48
_MAX_NEW_LANDMARKS = 12
# Edges are compared on this many points, and for this many of the most promising landmarks.
_PROBES = 48
_CANDIDATES = 16
# A coefficient that moves by less than this share of the fastest one moves only by rounding.
_STILL = 1e-12
# A larger problem starts from the optimum of every seventh point.
_MAX_POINTS_FROM_SCRATCH = 6000
_STRIDE = 7
# Gains below this share of the sum of the dual variables are rounding errors.
_TOLERANCE = 1e-14
_MAX_STALLS = 4
_FEW_LANDMARKS = 10


@dataclass(frozen=True)
class Program:
    """Minimise Σ max(0, targets − Zα) − reward·x_slack, subject to Σ costs·x = scale·radius.

    ``scale`` is the size of Z's entries, so that all the equations of a vertex are of one size.
    """

    Z: Array
    scale: float
    radius: float
    targets: Array
    costs: Array
    reward: float

    @classmethod
    def exact(cls, Z: Array, gamma: float, scale: float) -> Self:
        n, m = Z.shape
        return cls(Z, scale, 1 / gamma, np.ones(n), np.full(m + 1, scale), 0.0)

    def perturbed(self) -> Self:
        """Return a program very near this one, whose optimum rounding errors cannot move.

        Unequal targets keep duplicate points from reaching the margin together, where the simplex
        method could cycle. Unequal costs decide between equally good landmarks. The reward for
        slack picks the least norm among optimal solutions.
        """
        n, m = self.Z.shape
        # Unlike Generator's methods, the raw stream is the same in every version of NumPy.
        factors = 1 + _PERTURBATION * (np.random.PCG64(0).random_raw(m + 1 + n) / 2.0**64)
        return replace(
            self,
            targets=factors[m + 1 :],
            costs=self.scale * factors[: m + 1],
            reward=_PERTURBATION * n * min(1 / self.radius, self.scale),
        )

    def subsampled(self, stride: int) -> Self:
        return replace(
            self, Z=self.Z[::stride], targets=self.targets[::stride], reward=self.reward / stride
        )

    @property
    def slack(self) -> int:
        return self.Z.shape[1]

    def column(self, landmark: int) -> Array:
        return np.zeros(len(self.Z)) if landmark == self.slack else self.Z[:, landmark]


class Vertex(NamedTuple):
    """The ``landmarks`` in use, the ``signs`` of their coefficients, and the points ``active``."""

    landmarks: Indices
    signs: Array
    active: Indices

    @classmethod
    def origin(cls, program: Program) -> Self:
        return cls(np.array([program.slack]), np.ones(1), np.empty(0, dtype=np.intp))


class Basis:
    """The equations of a vertex, the L1 constraint first, and their solution ``x``."""

    def __init__(self, program: Program, vertex: Vertex) -> None:
        # With the slack first, elimination never adds a huge radius to the other equations.
        order = np.argsort(-vertex.landmarks)
        landmarks, signs, active = (
            vertex.landmarks[order],
            vertex.signs[order],
            np.sort(vertex.active),
        )
        self.program, self.vertex = program, Vertex(landmarks, signs, active)
        self.rows = np.zeros((len(landmarks), program.slack + 1))
        self.rows[1:, :-1] = program.Z[active]
        matrix = self.rows[:, landmarks] * signs
        matrix[0] = program.costs[landmarks]
        self._lu, self._pivots, singular = lapack.dgetrf(matrix)
        self.x = self._solve(np.append(program.scale * program.radius, program.targets[active]))
        if singular or not np.isfinite(self.x).all():
            raise np.linalg.LinAlgError("The equations of the vertex are dependent.")

    def _solve(self, right: Array, *, transposed: bool = False) -> Array:
        return lapack.dgetrs(self._lu, self._pivots, right, trans=transposed)[0]

    def inverse(self) -> Array:
        return lapack.dgetri(self._lu, self._pivots)[0]

    def feasible(self) -> "Basis":
        """Return this basis, less a landmark and a point for each negative coefficient."""
        basis = self
        while basis.x[worst := basis.x.argmin()] < 0:
            # Deleting the row of the inverse's largest entry leaves the equations independent.
            point = np.abs(basis.inverse()[worst, 1:]).argmax()
            landmarks, signs, active = basis.vertex
            vertex = Vertex(
                np.delete(landmarks, worst), np.delete(signs, worst), np.delete(active, point)
            )
            basis = Basis(self.program, vertex)
        return basis

    def alpha(self) -> Array:
        x = np.zeros(self.program.slack + 1)
        x[self.vertex.landmarks] = self.x
        x[x <= _NEGLIGIBLE * x[:-1].sum()] = 0
        x[self.vertex.landmarks] *= self.vertex.signs
        return x[:-1] + 0.0  # turns −0.0 into 0.0

    def dual(self, violated: NDArray[np.bool_], descent: Array) -> Array:
        """Return u: 1 for ``violated`` points, 0 beyond the margin, and solved for if active."""
        landmarks, signs, active = self.vertex
        gradient = np.append(descent, self.program.reward)[landmarks] * signs
        dual = violated.astype(np.float64)
        dual[active] = -self._solve(gradient, transposed=True)[1:]
        return dual


class Round:
    """The state of the simplex method, kept up to date between two fresh factorisations.

    The arrays have room for more landmarks and equations than the vertex has. A free *column*
    (for a landmark) or *equation* (for an active point) is all zeros in ``inverse``. Equation 0
    is the L1 constraint. Points are numbered by their place in ``near``.
    """

    def __init__(
        self, basis: Basis, near: Indices, similarities: Array, shortfall: Array, descent: Array
    ) -> None:
        """Take the near points' ``similarities`` to the landmarks in use, and targets − margins."""
        program, (landmarks, signs, active) = basis.program, basis.vertex
        k, size = len(landmarks), len(landmarks) + _MAX_NEW_LANDMARKS
        self.program, self.near, self.shortfall = program, near, shortfall
        self.free_columns, self.free_equations = list(range(k, size)), list(range(k, size))
        self.landmarks, self.signs = _padded(landmarks, size), _padded(signs, size)
        self.x, self.rows = _padded(basis.x, size), _padded(basis.rows, size)
        self.columns = _padded(similarities * signs[:, None], size)
        self.inverse = np.zeros((size, size), order="F")
        self.inverse[:k, :k] = basis.inverse()
        self.active = np.full(size, -1)
        self.active[1:k] = np.searchsorted(near, active)
        # +1 for a point short of the margin, −1 for one beyond it, 0 for one that is active.
        self.side = np.where(shortfall > 0, 1.0, -1.0)
        self.side[self.active[1:k]] = 0
        # How fast the objective falls with each α_j while no point changes side.
        self.descent = np.append(descent, program.reward)
        probes = near[:: 1 + len(near) // _PROBES]
        self.probes = _padded(program.Z[probes].T, program.slack + 1)
        self.probe_columns = self.probes[self.landmarks] * self.signs[:, None]

    def run(self, tolerance: float) -> bool:
        """Take steps while some edge gains more than ``tolerance``; return whether any did."""
        for steps in range(_STEPS_A_ROUND):
            if not self.free_columns or (edge := self._steepest_edge(tolerance)) is None:
                return steps > 0
            self._follow(*edge)
        return True

    def vertex(self) -> Vertex:
        used = self.signs != 0
        return Vertex(
            self.landmarks[used], self.signs[used], self.near[self.active[self.active >= 0]]
        )

    def violated(self) -> NDArray[np.bool_]:
        return self.side > 0

    def _steepest_edge(self, tolerance: float) -> tuple[int, Array, float] | None:
        """Start on the edge that gains most for how far it moves the margins.

        Return the equation that it frees, its direction in x, and its gain per unit of length.
        """
        costs, size = self.program.costs, len(self.x)
        # Each active point's dual variable is −rate, and the L1 constraint's is rate[0].
        rate = (self.descent[self.landmarks] * self.signs) @ self.inverse
        correlation = self.descent - rate @ self.rows
        gains = np.abs(correlation) - (rate[0] + tolerance) * costs
        gains[self.landmarks[self.signs != 0]] = 0
        first = max(len(gains) - _CANDIDATES, 0)
        candidates = gains.argpartition(first)[first:]
        gains = np.concatenate([np.maximum(rate, -1 - rate) - tolerance, gains[candidates]])
        gains[0] = 0

        signs = np.copysign(1.0, correlation[candidates])
        entering = self.rows.take(candidates, axis=1) * signs
        entering[0] = costs[candidates]
        moves = self.inverse.T @ self.probe_columns
        moves = np.concatenate(
            [moves, self.probes[candidates] * signs[:, None] - entering.T @ moves]
        )
        lengths = np.sqrt(np.einsum("ij,ij->i", moves, moves))
        lengths += _STILL * lengths.max() or 1.0
        best = int((gains / lengths).argmax())
        if not gains[best] > 0:
            return None
        if best < size:
            return best, self._release(best, upwards=rate[best] > 0), gains[best]
        new = best - size
        return *self._bring_in(candidates[new], signs[new], entering[:, new]), gains[best]

    def _release(self, equation: int, *, upwards: bool) -> Array:
        point = self.active[equation]
        self.shortfall[point], self.side[point] = 0, (-1 if upwards else 1)
        if upwards:
            return self.inverse[:, equation].copy()
        self.descent += self.rows[equation]
        return -self.inverse[:, equation]

    def _bring_in(self, landmark: int, sign: float, entries: Array) -> tuple[int, Array]:
        """Add the landmark, with the equation x = 0 that the step is about to replace."""
        column, equation = self.free_columns.pop(), self.free_equations.pop()
        direction = -(self.inverse @ entries)
        direction[column] = 1
        self.inverse[:, equation] = direction
        self.landmarks[column], self.signs[column] = landmark, sign
        self.columns[column] = self.program.column(landmark)[self.near] * sign
        self.probe_columns[column] = self.probes[landmark] * sign
        return equation, direction

    def _follow(self, equation: int, direction: Array, gain: float) -> None:
        """Go along the edge for as long as the objective falls."""
        falling = (direction < -_STILL * np.abs(direction).max()).nonzero()[0]
        if not len(falling):
            raise np.linalg.LinAlgError("Rounding errors have lost the L1 constraint.")
        room = self.x[falling] / direction[falling]
        first = room.argmax()
        length = -room[first]

        # Each point that crosses its kink takes its own speed off the gain.
        speed = direction @ self.columns
        crossing = ((self.shortfall - length * speed) * self.side < 0).nonzero()[0]
        crossing = crossing[(self.shortfall[crossing] / speed[crossing]).argsort()]
        passed = np.abs(speed[crossing]).cumsum().searchsorted(gain)
        if passed:
            points = crossing[:passed]
            self.descent[:-1] -= self.side[points] @ self.program.Z[self.near[points]]
            self.side[points] *= -1
        if passed < len(crossing):
            point = crossing[passed]
            length = self.shortfall[point] / speed[point]
            self._activate(equation, point)
        self.shortfall -= length * speed
        self.x += length * direction
        if passed == len(crossing):
            self._drop(equation, falling[first])

    def _activate(self, equation: int, point: int) -> None:
        self._replace(equation, self.columns[:, point] @ self.inverse)
        self.rows[equation, :-1] = self.program.Z[self.near[point]]
        if self.side[point] > 0:
            self.descent -= self.rows[equation]
        self.active[equation], self.side[point] = point, 0

    def _drop(self, equation: int, column: int) -> None:
        """Make the equation say that this coefficient is zero, and then free them both."""
        self._replace(equation, self.inverse[column].copy())
        self.inverse[column] = self.inverse[:, equation] = 0
        self.x[column], self.signs[column], self.active[equation] = 0, 0, -1
        self.free_columns.append(column)
        self.free_equations.append(equation)

    def _replace(self, equation: int, row: Array) -> None:
        """Update the inverse by Sherman and Morrison, given the new equation times the inverse."""
        column = self.inverse[:, equation] / row[equation]
        self.inverse = blas.dger(-1.0, column, row, a=self.inverse, overwrite_a=True)
        self.inverse[:, equation] = column


def _padded(array: NDArray, length: int) -> NDArray:
    result = np.zeros((length, *array.shape[1:]), dtype=array.dtype)
    result[: len(array)] = array
    return result


def solve_with_simplex(
    Z: Array, gamma: float, scale: float, start: Vertex | None = None, *, if_sparse: bool = False
) -> Iterator[tuple[Array, Array]]:
    """Yield α and the dual vector: of the exact program, then of the perturbed one as a reserve.

    Yield nothing if rounding errors wreck the basis, or, with ``if_sparse``, as soon as the first
    round shows that the solution uses more than a few landmarks.
    """
    exact = Program.exact(Z, gamma, scale)
    try:
        with np.errstate(all="ignore"):  # the caller measures the accuracy itself
            search = _Search(exact.perturbed(), start)
            if if_sparse and search.run_round() and len(search.basis.x) > _FEW_LANDMARKS:
                return
            with progress_bar("Rounds of the simplex method") as advance:
                search.optimise(advance)
        for basis in (Basis(exact, search.basis.vertex), search.basis):
            yield basis.alpha(), basis.dual(search.violated, search.descent)
    except np.linalg.LinAlgError:
        return


class _Search:
    """A feasible vertex, with its ``violated`` points and their ``descent``."""

    basis: Basis
    similarities: Array  # one row for each landmark in use
    shortfall: Array  # targets − margins
    violated: NDArray[np.bool_]
    objective: float
    descent: Array
    _tolerance: float

    def __init__(self, program: Program, start: Vertex | None) -> None:
        if start is None and len(program.Z) > _MAX_POINTS_FROM_SCRATCH:
            coarse = _Search(program.subsampled(_STRIDE), None)
            coarse.optimise()
            start = coarse.basis.vertex._replace(active=coarse.basis.vertex.active * _STRIDE)
        self.program = program
        self._columns: dict[int, Array] = {}
        self._move_to(Vertex.origin(program) if start is None else start)
        self._sum_descent()
        # How many points changed side in the last round, and by what factor to overestimate that.
        self._changes = len(program.Z) if start is None else np.count_nonzero(self.violated) // 10
        self._caution = 1.0

    def optimise(self, advance: Advance = lambda rounds: None) -> None:
        """Run rounds until no edge gains, as judged by a gradient that was summed afresh."""
        stalls, best = 0, np.inf
        while stalls < _MAX_STALLS:
            advance(1)
            objective = self.objective
            if not self.run_round():
                if self._descent_is_fresh:
                    return
                self._sum_descent()
            elif self.objective < objective:  # regaining what a bad step lost is no stall
                if self.objective < best:
                    stalls, best = 0, self.objective
            elif self._saw_all_points:  # then only rounding errors can keep the objective up
                stalls += 1
            else:
                self._caution *= 1.5

    def run_round(self) -> bool:
        """Run one round on the points near the margin; return whether it took a step."""
        near, before = self._near(), self.violated
        self._saw_all_points = len(near) == len(before)
        similarities = self.similarities.take(near, axis=1)
        steps = Round(self.basis, near, similarities, self.shortfall[near], self.descent)
        if not steps.run(self._tolerance):
            return False
        counted = before.copy()
        counted[near] = steps.violated()
        self._move_to(steps.vertex())
        missed = np.flatnonzero(counted != self.violated)
        self.descent = (
            steps.descent[:-1] + np.where(counted[missed], -1, 1) @ self.program.Z[missed]
        )
        self._changes, self._descent_is_fresh = np.count_nonzero(before != self.violated), False
        return True

    def _sum_descent(self) -> None:
        self.descent, self._descent_is_fresh = self.violated @ self.program.Z, True
        self._tolerance = _TOLERANCE * (np.count_nonzero(self.violated) + self.objective)

    def _move_to(self, vertex: Vertex) -> None:
        program = self.program
        self.basis = Basis(program, vertex).feasible()
        landmarks, signs, active = self.basis.vertex
        # A column of Z is scattered through memory, so those still in use are kept.
        self._columns = {
            j: self._columns[j] if j in self._columns else program.column(j).copy()
            for j in landmarks.tolist()
        }
        self.similarities = np.array(list(self._columns.values()))
        self.shortfall = program.targets - (self.basis.x * signs) @ self.similarities
        self.shortfall[active] = 0
        self.violated = self.shortfall > 0
        spent = (self.basis.x * program.costs[landmarks]) @ (landmarks != program.slack)
        self.objective = self.shortfall @ self.violated + program.reward * spent / program.scale

    def _near(self) -> Indices:
        """Return the points nearest the margin: several times as many as lately changed side."""
        count = int(self._caution * (5 * self._changes + 3 * len(self.basis.x) + 100))
        if count >= len(self.shortfall):
            return np.arange(len(self.shortfall))
        distance = np.abs(self.shortfall)
        return np.flatnonzero(distance <= np.partition(distance, count)[count])
