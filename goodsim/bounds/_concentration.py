"""Concentration of a mean: of predictors fixed in advance, and of landmarks (chapters 1 and 3)."""

import bisect
import math

from scipy import optimize, special

from goodsim import _validation as check
from goodsim.bounds._result import Bound

# SciPy's inverse of the binomial tail errs on the unsafe side well before the level underflows.
_LEAST_LOG_LEVEL = -400.0
# Beyond this, doubles no longer tell the binomial tails of neighbouring counts apart.
_LARGEST_COUNT = 1e14


def hoeffding(
    *, n: int, delta: float, loss_bound: float = 1.0, candidates: int = 1, two_sided: bool = False
) -> Bound:
    """Bound the gap of J hypotheses fixed in advance, all at once, by B √(ln(J/δ) / (2n)).

    Parameters
    ----------
    n : int
        The number of independent points.
    delta : float
        The probability δ that the bound fails.
    loss_bound : float
        B: the loss lies in [0, B].
    candidates : int
        The size J of the hypothesis class.
    two_sided : bool
        Bound the absolute gap, which costs δ/2 in place of δ.

    Examples
    --------
    >>> hoeffding(n=1000, delta=0.05)
    Hoeffding's inequality: gap <= 0.03871
      sampling  0.03871
      holds     with probability at least 1 - 0.05, one-sided
    """
    n, delta = check.count("n", n), check.probability("delta", delta)
    loss_bound = check.positive("loss_bound", loss_bound, allow_infinite=True)
    events = check.count("candidates", candidates) * (2 if two_sided else 1)
    terms = {"sampling": loss_bound * math.sqrt((math.log(events) - math.log(delta)) / (2 * n))}
    return Bound("Hoeffding's inequality", "gap", terms, delta, two_sided, vacuous_from=loss_bound)


def holdout(*, errors: int, n: int, delta: float) -> Bound:
    """Bound the true error of a classifier that made ``errors`` mistakes on ``n`` fresh points.

    The bound is the largest p at which Binomial(n, p) is at most ``errors`` with probability at
    least ``delta`` (Clopper and Pearson, 1934). The classifier must not depend on those points.

    Examples
    --------
    >>> f"{holdout(errors=10, n=100, delta=0.05):.4f}"
    '0.1638'
    """
    n, delta = check.count("n", n), check.probability("delta", delta)
    errors = check.count("errors", errors, minimum=0, maximum=n)
    terms = {"test error": errors / n, "sampling": binomial_upper(errors, n, delta) - errors / n}
    return Bound("Test-set bound", "true error", terms, delta)


def error_limit(errors: int, n: int, log_level: float) -> float:
    """Return an upper confidence limit that fails with chance at most exp(``log_level``).

    It inverts the binomial tail, or at tiny levels Chernoff's slightly larger bound on that tail.
    """
    if errors == n:
        return 1.0
    if log_level >= _LEAST_LOG_LEVEL:
        # The complemented inverse, because 1 − δ rounds to 1 for a tiny δ.
        return float(special.betainccinv(errors + 1, n - errors, math.exp(log_level)))
    return chernoff_limit(errors / n, n, log_level)


def chernoff_limit(rate: float, n: int, log_level: float) -> float:
    """Like `error_limit`, for the mean ``rate`` of any n independent variables in [0, 1]."""
    below_one = math.nextafter(1.0, 0.0)

    def excess(p: float) -> float:
        return n * (special.rel_entr(rate, p) + special.rel_entr(1 - rate, 1 - p)) + log_level

    if rate >= below_one or excess(below_one) <= 0:
        return 1.0
    return float(optimize.brentq(excess, rate, below_one, xtol=1e-300))


def binomial_upper(successes: int, n: int, delta: float) -> float:
    return error_limit(successes, n, math.log(delta))


def binomial_lower(successes: int, n: int, delta: float) -> float:
    return 1 - binomial_upper(n - successes, n, delta)


def landmark_count(*, epsilon1: float, gamma: float, tau: float, delta: float) -> int:
    """Return a number of landmarks that suffices in Theorem 1 of Balcan, Blum and Srebro (2008).

    It is the least m at which Binomial(m, τ) falls short of

        k = ⌈(1 + √(2 ln(2/δ)))² / (ε₁γ)²⌉

    with probability at most δ/2. If a similarity with values in [−1, 1] is (ε, γ, τ)-good, then
    with probability at least 1 − δ over m random landmarks some weights α with ‖α‖₁ ≤ 1/γ have a
    true hinge loss of at most ε + ε₁.

    Parameters
    ----------
    epsilon1 : float
        The hinge loss ε₁ allowed on top of ε.
    gamma, tau : float
        The margin γ, and the probability τ that a point is reasonable.
    delta : float
        The probability δ that the landmarks fail.

    Examples
    --------
    >>> landmark_count(epsilon1=0.1, gamma=0.25, tau=0.5, delta=0.005)
    64412
    """
    accuracy = check.positive("epsilon1", epsilon1) * check.positive("gamma", gamma)
    tau, delta = check.probability("tau", tau, allow_one=True), check.probability("delta", delta)
    log_term = math.log(2) - math.log(delta)
    deviation = 1 + math.sqrt(2 * log_term)
    if deviation > min(accuracy, deviation) * math.sqrt(tau * _LARGEST_COUNT):
        raise ValueError(
            f"Theorem 1 asks for more than {_LARGEST_COUNT:g} landmarks here, too many to count "
            "exactly. Use a larger epsilon1, gamma or tau."
        )
    k = max(math.ceil((deviation / accuracy) ** 2), 1)

    def suffices(m: int) -> bool:
        return bool(special.betaincc(k, m - k + 1, tau) <= delta / 2)  # Pr(Binomial(m, τ) < k)

    enough_by_chernoff = math.ceil(2 * (k + log_term) / tau)
    return bisect.bisect_left(range(enough_by_chernoff), True, lo=k, key=suffices)
