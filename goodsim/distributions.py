"""Distributions whose risk is known exactly, so that a bound can be compared with the truth.

Each has ``sample(n, seed=...)`` and ``risk(predictor, loss=...)``. A predictor is a fitted model,
or a function from an (n, d) array of points to n scores.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from goodsim import _validation as check
from goodsim._goodness import Goodness, Reasonable, weighted_goodness
from goodsim._similarities import SimilarityLike
from goodsim._validation import Array, Seed
from goodsim.losses import Loss, hinge, ramp, zero_one

__all__ = ["NoisySlabs", "TwoRings", "NoisyXOR", "Coin", "Finite"]

_TOTAL_TOLERANCE = 1e-9
_MAX_COORDINATES = 2 * 10**8


class Finite:
    """The distribution that draws the example ``(X[i], y[i])`` with ``probabilities[i]``.

    Parameters
    ----------
    X : (k, d) array
        The points. A point may appear once with each label.
    y : (k,) array
        Their labels: ±1 for classification, any real numbers for regression.
    probabilities : (k,) array, optional
        Non-negative, with sum 1. By default all examples are equally likely.

    Examples
    --------
    >>> P = Finite([[0.5], [1.0]], [1, -1], [0.75, 0.25])
    >>> P.risk(lambda X: X[:, 0])
    0.875
    """

    def __init__(self, X: ArrayLike, y: ArrayLike, probabilities: ArrayLike | None = None) -> None:
        check.aligned(X=X, y=y, probabilities=probabilities)
        self.X = check.vectors(X).copy()
        k = len(self.X)
        self.y = check.targets(y, k).copy()
        p = np.full(k, 1 / k) if probabilities is None else np.asarray(probabilities, dtype=float)
        if p.shape != (k,):
            raise ValueError(f"probabilities must have shape {(k,)}, got shape {p.shape}.")
        if not ((p >= 0).all() and abs(p.sum() - 1) <= _TOTAL_TOLERANCE):
            raise ValueError("probabilities must be non-negative and sum to 1.")
        self.probabilities: Array = p.copy()

    def sample(self, n: int, *, seed: Seed) -> tuple[Array, Array]:
        """Return ``n`` independent examples as ``(X, y)``; ``seed`` may be a NumPy generator."""
        n, rng = _sample_size(n, self.X.shape[1]), check.generator(seed)
        rows = rng.choice(len(self.y), n, p=self.probabilities)
        return self.X[rows], self.y[rows]

    def risk(self, predictor: Any, *, loss: Loss = hinge) -> float:
        """Return the exact mean loss of a fitted model, or of a function from points to scores."""
        if not callable(loss):
            raise TypeError(f"loss must be a function such as goodsim.losses.hinge, got {loss!r}.")
        return float(self.probabilities @ loss(_scores_of(predictor, self.X), self.y))

    def goodness(
        self,
        similarity: SimilarityLike,
        *,
        gamma: float,
        reasonable: Reasonable = None,
        sees_label: bool = False,
    ) -> Goodness:
        """Evaluate Definition 1 exactly. The arguments are those of `goodsim.goodness`."""
        return weighted_goodness(
            similarity, self.X, self.y, gamma, reasonable, sees_label, self.probabilities
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.y)} examples in dimension {self.X.shape[1]}>"


class TwoRings(Finite):
    """Equally likely points, evenly spaced on two circles: label +1 inside and −1 outside.

    Parameters
    ----------
    inner, outer : float
        The two radii, with 0 < inner < outer ≤ 1.
    points_per_ring : int
        How many points each circle has.

    Examples
    --------
    >>> from goodsim import Gaussian
    >>> TwoRings().goodness(Gaussian(sigma=0.5), gamma=0.03).epsilon
    0.0
    """

    def __init__(
        self, *, inner: float = 0.2, outer: float = 1.0, points_per_ring: int = 32
    ) -> None:
        self.inner, self.outer = check.positive("inner", inner), check.number("outer", outer)
        if not self.inner < self.outer <= 1:
            raise ValueError(f"The radii need inner < outer ≤ 1, got {inner:g} and {outer:g}.")
        k = check.count("points_per_ring", points_per_ring)
        angles = 2 * np.pi * np.arange(k) / k
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        super().__init__(np.vstack([inner * circle, outer * circle]), np.repeat([1.0, -1.0], k))


class NoisyXOR(Finite):
    """The four points (±1, ±1)/√2, with the label sign(x₁x₂) flipped with probability ``noise``.

    Examples
    --------
    >>> from goodsim.losses import zero_one
    >>> NoisyXOR(noise=0.25).risk(lambda X: X[:, 0] * X[:, 1], loss=zero_one)
    0.25
    """

    def __init__(self, *, noise: float = 0.0) -> None:
        self.noise = check.probability("noise", noise, allow_zero=True, allow_one=True)
        corners = np.array([[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]])
        clean = corners.prod(axis=1)
        X, y = np.vstack([corners, corners]) / math.sqrt(2), np.concatenate([clean, -clean])
        probabilities = np.repeat([1 - self.noise, self.noise], 4) / 4
        occurs = probabilities > 0
        super().__init__(X[occurs], y[occurs], probabilities[occurs])


class Coin(Finite):
    """The single point x = 1 with the label ±1 at random, so that there is nothing to learn.

    Examples
    --------
    >>> Coin().risk(lambda X: 3 * X[:, 0])
    2.0
    """

    def __init__(self) -> None:
        super().__init__([[1.0], [1.0]], [1.0, -1.0])


# Each loss is a signed sum of (knot − margin)₊ raised to a power: (power, {knot: sign}).
_TRUNCATED_POWERS = {zero_one: (0, {0: 1}), hinge: (1, {1: 1}), ramp: (1, {1: 1, 0: -1})}
# The risk is a sum over the 2^d corners of a slab.
_MAX_DIMENSION = 12
_PROBES = 200
_LINEARITY_TOLERANCE = 1e-9


class NoisySlabs:
    """Two boxes in the unit ball, mirror images of each other, labelled by their side.

    Draw a uniform sign s, U uniform on [inner, outer] and V uniform on [−half_height, half_height].
    The point is x = (sU, V), and its label is s, flipped with probability ``noise``.

    Parameters
    ----------
    noise : float
        The probability η that a label is flipped.
    dimension : int
        From 1 to 12. The d − 1 coordinates after the first are independent copies of V/√(d − 1).
    inner, outer, half_height : float
        The shape of a slab, which must fit in the unit ball.

    Examples
    --------
    >>> from goodsim.losses import zero_one
    >>> slabs = NoisySlabs(noise=0.1)
    >>> round(slabs.risk([1.0, 2.5]), 5), round(slabs.risk([1.0, 2.5], loss=zero_one), 5)
    (0.52825, 0.2)
    """

    def __init__(
        self,
        *,
        noise: float = 0.0,
        dimension: int = 2,
        inner: float = 0.6,
        outer: float = 0.9,
        half_height: float = 0.4,
    ) -> None:
        self.noise = check.probability("noise", noise, allow_zero=True, allow_one=True)
        self.dimension = check.count("dimension", dimension, maximum=_MAX_DIMENSION)
        self.inner, self.outer = check.non_negative("inner", inner), check.number("outer", outer)
        self.half_height = check.non_negative("half_height", half_height)
        if self.inner >= self.outer:
            raise ValueError(f"inner must be less than outer, got {inner:g} and {outer:g}.")
        if not check.in_unit_ball(self._corners()):
            raise ValueError("The slabs must fit in the unit ball: reduce outer or half_height.")

    def sample(self, n: int, *, seed: Seed) -> tuple[Array, Array]:
        """Return ``n`` independent examples as ``(X, y)``; ``seed`` may be a NumPy generator."""
        n, rng = _sample_size(n, self.dimension), check.generator(seed)
        low, high = self._corners()
        X, side = rng.uniform(low, high, (n, self.dimension)), rng.choice([-1.0, 1.0], n)
        X[:, 0] *= side
        return X, np.where(rng.random(n) < self.noise, -side, side)

    def risk(self, predictor: Any, *, loss: Loss = hinge) -> float:
        """Return the exact mean loss of a linear score wᵀx + b.

        Parameters
        ----------
        predictor : fitted model, function from points to scores, or the weights w
            A function is tried at 200 points of the slabs, and refused unless it is linear there.
        loss : goodsim.losses.Loss
            The hinge, ramp or zero-one loss.
        """
        if loss not in _TRUNCATED_POWERS:
            raise ValueError(
                "NoisySlabs has an exact risk only for goodsim.losses.hinge, ramp and zero_one; "
                f"got {getattr(loss, 'name', loss)!r}."
            )
        power, knots = _TRUNCATED_POWERS[loss]
        w, b = self._coefficients(predictor)
        # Rationals, because the sum over corners cancels ruinously when a weight is near 0.
        weights, noise = [Fraction(weight) for weight in w], Fraction(self.noise)
        ends = [map(Fraction, column) for column in self._corners().T]
        spans = [(w_j * low, w_j * high) for w_j, (low, high) in zip(weights, ends, strict=True)]
        flipped = [(-low, -high) for low, high in spans]
        # V is symmetric, so the margin is ±(w₁U + w₂V) ± b, with a uniform second sign.
        offsets = {Fraction(b), Fraction(-b)}
        total = sum(
            chance * sign * _mean_truncated_power(knot - offset, intervals, power)
            for chance, intervals in ((1 - noise, spans), (noise, flipped))
            for knot, sign in knots.items()
            for offset in offsets
        )
        return float(total / len(offsets))

    def epsilon(self, *, gamma: float, tau: float = 1.0) -> float:
        """Return the exact ε of Definition 1 for the similarity xᵀx′.

        The reasonable points are the share ``tau`` of each slab that lies farthest from the other.
        Their vote is g(x) = (1 − 2η) x₁ times their mean distance from the plane x₁ = 0.

        Examples
        --------
        >>> round(NoisySlabs(noise=0.1).epsilon(gamma=0.5, tau=0.5), 5)
        0.24816
        """
        gamma, tau = check.positive("gamma", gamma), check.probability("tau", tau, allow_one=True)
        w = np.zeros(self.dimension)
        w[0] = (1 - 2 * self.noise) * (self.outer - tau * (self.outer - self.inner) / 2) / gamma
        return self.risk(w)

    def _corners(self) -> Array:
        """Return the lowest and the highest corner of the slab on the right."""
        others = self.dimension - 1
        heights = np.full(others, self.half_height / math.sqrt(max(others, 1)))
        return np.array([[self.inner, *-heights], [self.outer, *heights]])

    def _coefficients(self, predictor: Any) -> tuple[Array, float]:
        d = self.dimension
        if isinstance(predictor, list | tuple | np.ndarray):
            w = np.asarray(predictor, dtype=np.float64)
            if w.shape != (d,) or not np.isfinite(w).all():
                raise ValueError(f"The weights must be {d} finite numbers, got {predictor!r}.")
            return w, 0.0
        values = _scores_of(predictor, np.vstack([np.zeros(d), np.eye(d)]))
        w, b = values[1:] - values[0], float(values[0])
        if not self._is_linear(predictor, w, b):
            raise ValueError(
                "NoisySlabs has an exact risk only for a linear score, and this predictor is not "
                "linear. Use goodsim.Bilinear(), a finite distribution, or a large test sample."
            )
        return w, b

    def _is_linear(self, predictor: Any, w: Array, b: float) -> bool:
        # Probes could miss a narrow Gaussian, or take rounding in a bilinear model for curvature.
        similarity = getattr(predictor, "similarity_", getattr(predictor, "kernel_", None))
        if (linear := getattr(similarity, "is_linear", None)) is not None:
            return linear
        probes, _ = self.sample(_PROBES, seed=0)
        misfit = np.abs(_scores_of(predictor, probes) - probes @ w - b).max()
        return bool(misfit <= _LINEARITY_TOLERANCE * (np.abs(w).sum() + abs(b)))

    def __repr__(self) -> str:
        return f"NoisySlabs({', '.join(f'{name}={value}' for name, value in vars(self).items())})"


def _mean_truncated_power(
    t: Fraction, intervals: list[tuple[Fraction, Fraction]], power: int
) -> Fraction:
    """Return the mean of (t − T)₊^power / power!, where T sums one uniform from each interval.

    Averaging over an interval raises the power by one and takes a difference quotient.
    """
    # Whole multiples of one unit, since adding fractions is slow.
    unit = math.lcm(t.denominator, *(end.denominator for pair in intervals for end in pair))
    corners, divisor = [(int(t * unit), 1)], unit**power
    for start, end in ((int(a * unit), int(b * unit)) for a, b in intervals):
        far = [(value - end, -sign) for value, sign in corners if start != end]
        corners = [(value - start, sign) for value, sign in corners] + far
        power, divisor = power + (start != end), divisor * (end - start or 1)
    total = sum(sign * value**power for value, sign in corners if value >= 0)
    return Fraction(total, divisor * math.factorial(power))


def _scores_of(predictor: Any, X: Array) -> Array:
    """Return one finite score for each row of ``X``."""
    score = getattr(predictor, "decision_function", getattr(predictor, "predict", predictor))
    if not callable(score) or isinstance(predictor, type):
        raise TypeError(
            f"A predictor must be a fitted model or a function X -> scores, got {predictor!r}."
        )
    scores = np.asarray(score(X.copy()), dtype=np.float64)  # a predictor may work in place
    if scores.shape != (len(X),):
        raise ValueError(
            f"The predictor must return one score a point, shape {(len(X),)}; "
            f"it returned shape {scores.shape}."
        )
    if not np.isfinite(scores).all():
        raise ValueError("The predictor returned NaN or infinity.")
    return scores


def _sample_size(n: int, dimension: int) -> int:
    n, instead = check.count("n", n), "Draw several smaller samples."
    check.size(n * dimension, _MAX_COORDINATES, "coordinates", owner="sample", instead=instead)
    return n
