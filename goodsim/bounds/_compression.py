"""Bounds from compression: a small compression set (chapter 17), or a short description (15)."""

import math

from scipy import optimize, special, stats

from goodsim import _validation as check
from goodsim.bounds._concentration import error_limit
from goodsim.bounds._result import Bound

# Far above the rounding errors below, and added so that they cannot make the bound too small.
_SAFETY = 1e-10
MAX_BITS = 8


def core(*, size: int, n: int, delta: float) -> Bound:
    """Bound the true error of a learner from the ``size`` of its compression set, or core.

    With k = ``size``, the bound is the v that solves n v P(Bin(n, v) = k) = δ P(Bin(n, v) > k), or
    1 if k = n, after Campi and Garatti. It grows with k, so a count that is too large is safe.

    For Tikhonov regularisation with the hinge loss, the compression set is the support vectors: the
    examples with margin at most 1. The same holds for the L1 hinge problem if its optimum of least
    norm is unique. If not, the set holds every example whose margin is at most 1 under *any* such
    optimum, which `goodsim.bounds_for` counts. A smaller count, such as the mistakes alone, gives
    false bounds.

    Parameters
    ----------
    size : int
        The number k of examples in the compression set.
    n : int
        The number of independent training examples.
    delta : float
        The probability δ that the bound fails.

    Examples
    --------
    >>> f"{core(size=40, n=500, delta=0.05):.4f}"
    '0.1208'
    """
    n, delta = check.count("n", n), check.probability("delta", delta)
    size = check.count("size", size, minimum=0, maximum=n)
    terms = {"compression set": size / n, "sampling": _root(size, n, delta) - size / n}
    return Bound("Compression bound", "true error", terms, delta)


def _root(k: int, n: int, delta: float) -> float:
    share, highest = k / n, 1 - _SAFETY
    if share >= highest:
        return 1.0
    # P(Bin(n, v) = k) can underflow, and log-factorials lose digits when n is large. So it is
    # taken as a ratio to its largest value, which is at v = k/n.
    log_peak = math.log(stats.binom.pmf(float(k), float(n), share))

    def excess(v: float) -> float:
        log_mass = log_peak + (n - k) * math.log1p((share - v) / (1 - share))
        if k:
            log_mass += k * math.log1p((v - share) / share)
        tail = special.betainc(k + 1.0, float(n - k), v)
        return math.log(n * v / tail) + log_mass - math.log(delta) + _SAFETY

    if excess(highest) >= 0:
        return 1.0
    # The root lies above k/n. With k = 0, v = 0 would give 0/0.
    lowest = max(k, _SAFETY) / n
    root = optimize.brentq(excess, lowest, highest, xtol=1e-300, maxiter=2000)
    return min(1.0, root * (1 + _SAFETY))


def sparsity(
    *,
    errors: int,
    n: int,
    landmarks: int,
    support: int,
    bits: int,
    delta: float,
    similarities: int = 1,
    max_bits: int = MAX_BITS,
) -> Bound:
    """Bound the true error of a landmark classifier with few, small, whole-number coefficients.

    The bound is the test-set bound at the level δw, where the classifier's weight w is given by
    1/w = J · b_max · k(k + 1) · C(m, k) · 2^(kb), and by 1/w = m + 1 if k = 0. It holds for all
    such classifiers at once, so the ``n`` points may be those that chose the classifier. They must
    have had no part in the scaling, the landmarks or the list of similarities.

    Where ln(δw) is below −400, the slightly larger Chernoff bound replaces the binomial tail.

    Parameters
    ----------
    errors, n : int
        The classifier made ``errors`` mistakes on ``n`` independent points.
    landmarks : int
        The number m of landmarks on offer.
    support : int
        The number k of coefficients that are not zero.
    bits : int
        b: each of those coefficients is one of ±1, …, ±2^(b − 1).
    delta : float
        The probability δ that the bound fails for some classifier.
    similarities : int
        The number J of similarities on offer.
    max_bits : int
        The largest b on offer, b_max.

    Examples
    --------
    >>> f"{sparsity(errors=15, n=500, landmarks=80, support=4, bits=2, delta=0.05):.3f}"
    '0.119'
    """
    n, delta = check.count("n", n), check.probability("delta", delta)
    landmarks, max_bits = check.count("landmarks", landmarks), check.count("max_bits", max_bits)
    errors = check.count("errors", errors, minimum=0, maximum=n)
    length = description_length(
        landmarks=landmarks,
        support=check.count("support", support, minimum=0, maximum=landmarks),
        bits=check.count("bits", bits, maximum=max_bits),
        similarities=check.count("similarities", similarities),
        max_bits=max_bits,
    )
    if_fixed = error_limit(errors, n, math.log(delta))
    terms = {
        "training error": errors / n,
        "sampling": if_fixed - errors / n,
        "choice": error_limit(errors, n, math.log(delta) - length) - if_fixed,
    }
    return Bound("Sparsity certificate", "true error", terms, delta)


def description_length(
    *, landmarks: int, support: int, bits: int, similarities: int, max_bits: int = MAX_BITS
) -> float:
    """Return ln(1/w), which stays in range when w itself would underflow."""
    if support == 0:
        return math.log(landmarks + 1)
    families = similarities * max_bits * support * (support + 1)
    supports = math.comb(landmarks, support)
    return math.log(families) + math.log(supports) + support * bits * math.log(2)
