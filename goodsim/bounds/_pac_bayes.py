"""The PAC-Bayes bound on a randomised classifier (chapter 20)."""

import math

from goodsim import _validation as check
from goodsim.bounds._concentration import chernoff_limit
from goodsim.bounds._result import Bound


def pac_bayes(*, error: float, kl: float, n: int, delta: float) -> Bound:
    """Bound the true error of a Gibbs classifier, which predicts with a fresh draw from Q.

    The bound is the largest p with

        kl(error ‖ p) ≤ (KL(Q ‖ Q₀) + ln((n + 1)/δ)) / n,

    where kl is the divergence between two Bernoulli distributions. It holds for every posterior Q
    at once, provided that the prior Q₀ does not depend on the n examples. It does not cover the
    classifier at the mean of Q.

    Parameters
    ----------
    error : float
        The Gibbs classifier's mean error on the n examples, or an upper bound on it. An estimate
        by sampling is not enough: bound it with `holdout`, which takes its own share of δ.
    kl : float
        The Kullback–Leibler divergence of the posterior from the prior, in natural logarithms.
    n : int
        The number of independent examples, not counting any that were used to make the prior.
    delta : float
        The probability δ that the bound fails. To choose among J priors, pass δ/J.

    Examples
    --------
    >>> f"{pac_bayes(error=0.1, kl=50, n=1000, delta=0.05):.4f}"
    '0.2338'
    """
    n, delta = check.count("n", n), check.probability("delta", delta)
    error = check.probability("error", error, allow_zero=True, allow_one=True)
    kl = check.non_negative("kl", kl, allow_infinite=True)
    limit = chernoff_limit(error, n, math.log(delta) - math.log(n + 1) - kl)
    terms = {"training error": error, "divergence and sampling": limit - error}
    return Bound("PAC-Bayes bound", "true error of the Gibbs classifier", terms, delta)
