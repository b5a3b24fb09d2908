"""From uniform stability to high probability (chapter 10), and the β of later learners (13, 14).

The β of Tikhonov regularisation (chapter 8) is in _tikhonov.py.
"""

import math
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from goodsim import _validation as check
from goodsim.bounds._result import Bound


def mcdiarmid(*, differences: ArrayLike, delta: float, two_sided: bool = False) -> Bound:
    """Bound how far a function of independent variables exceeds its mean, by √(Σcᵢ² ln(1/δ) / 2).

    Parameters
    ----------
    differences : array of shape (n,)
        The numbers cᵢ: changing variable i alone changes the function by at most cᵢ.
    delta : float
        The probability δ that the bound fails.
    two_sided : bool
        Bound the absolute deviation, which costs δ/2 in place of δ.

    Examples
    --------
    The number of heads in 100 tosses:

    >>> f"{mcdiarmid(differences=[1] * 100, delta=0.05, two_sided=True):.2f}"
    '13.59'
    """
    delta, entries = check.probability("delta", delta), np.asarray(differences, dtype=object)
    if entries.ndim != 1 or not entries.size:
        raise ValueError(
            f"differences must list one number for each variable, got shape {entries.shape}."
        )
    c = [sure_constant(f"differences[{i}]", entry) for i, entry in enumerate(entries)]
    terms = {"sampling": math.hypot(*c) * math.sqrt(_confidence_cost(delta, two_sided) / 2)}
    quantity = "deviation from the mean"
    return Bound("McDiarmid's inequality", quantity, terms, delta, two_sided, vacuous_from=sum(c))


def stability(
    *, n: int, beta: SupportsFloat, loss_bound: SupportsFloat, delta: float, two_sided: bool = True
) -> Bound:
    """Bound the absolute gap of a β-stable algorithm by β + (2nβ + B) √(ln(2/δ) / (2n)).

    Parameters
    ----------
    n : int
        The number of independent training points.
    beta : float or Bound
        The uniform stability β, under replacement of one point, of a deterministic algorithm.
    loss_bound : float or Bound
        B: the loss of every function that the algorithm can return lies in [0, B].
    delta : float
        The probability δ that the bound fails.
    two_sided : bool
        If False, bound the gap from above only, with ln(1/δ) in place of ln(2/δ).

    Examples
    --------
    >>> stability(n=10_000, beta=0.001, loss_bound=2, delta=0.05)
    Stability, by McDiarmid: |gap| <= 0.2998
      mean gap     0.001
      instability  0.2717
      sampling     0.02717
      holds        with probability at least 1 - 0.05, two-sided
    """
    n, delta = check.count("n", n), check.probability("delta", delta)
    beta, loss_bound = sure_constant("beta", beta), sure_constant("loss_bound", loss_bound)
    root = math.sqrt(_confidence_cost(delta, two_sided) / (2 * n))
    terms = {"mean gap": beta, "instability": 2 * n * beta * root, "sampling": loss_bound * root}
    return Bound("Stability, by McDiarmid", "gap", terms, delta, two_sided, vacuous_from=loss_bound)


def stability_moments(
    *, n: int, beta: SupportsFloat, loss_bound: SupportsFloat, delta: float
) -> Bound:
    """Bound the absolute gap of a β-stable algorithm by way of its moments.

    The bound is 2β + δ^(−1/p) ((4/e) pβ ⌈log₂ n⌉ + B √(2p/(en))), at the best p ≥ 2. It has
    β log n where `stability` has β√n, and at δ = 0.05 it is the smaller from about n = 3,000 on
    if the instability dominates. The parameters are those of `stability`, and n must be at least 2.

    Examples
    --------
    >>> f"{stability_moments(n=10**5, beta=0.001, loss_bound=1, delta=0.05).value:.4f}"
    '0.2184'
    """
    n, delta = check.count("n", n, minimum=2), check.probability("delta", delta)
    beta, loss_bound = sure_constant("beta", beta), sure_constant("loss_bound", loss_bound)
    cost, halvings = -math.log(delta), (n - 1).bit_length()

    def terms(p: float) -> dict[str, float]:
        markov = math.exp(cost / p)
        return {
            "decoupling": 2 * beta,
            "instability": markov * (4 / math.e) * p * beta * halvings,
            "sampling": markov * loss_bound * math.sqrt(2 * p / (math.e * n)),
        }

    def total(p: float) -> float:
        return sum(terms(p).values())

    # The instability is least at p = ln(1/δ) and the sampling term at twice that.
    low, high = max(2.0, cost), max(2.0, 2 * cost)
    best = low
    if math.isfinite(total(low)):
        found = optimize.minimize_scalar(total, bounds=(low, high), method="bounded").x
        best = min(low, float(found), key=total)
    name = "Stability, by moments"
    return Bound(name, "gap", terms(best), delta, two_sided=True, vacuous_from=loss_bound)


def sure_constant(name: str, value: SupportsFloat) -> float:
    """Return a constant that a theorem needs on every sample, and so not one that can fail."""
    if isinstance(value, Bound) and value.delta is not None:
        raise ValueError(
            f"{name} must hold for every sample, but this bound ({value.name}) "
            f"fails with probability up to {value.delta:g}."
        )
    return check.non_negative(name, value, allow_infinite=True)


def _confidence_cost(delta: float, two_sided: bool) -> float:
    return math.log(2 if two_sided else 1) - math.log(delta)


def early_stopping_beta(
    *, n: int, steps: int, step_size: float, loss_lipschitz: float, smoothness: float, kappa: float
) -> Bound:
    """Bound the uniform stability of T steps of gradient descent by β = 2L²κ²hT / n.

    The loss must be convex in the score, and the kernel, h and T fixed in advance. A step size
    above 2/(νκ²) is refused, because the bound can then fail. A linear loss attains the constant.

    Parameters
    ----------
    n : int
        The number of training points.
    steps : int
        The number T of steps.
    step_size : float
        Their size h.
    loss_lipschitz : float
        The loss's Lipschitz constant L in the score.
    smoothness : float
        The Lipschitz constant ν of the loss's derivative: 1/4 for the logistic loss.
    kappa : float
        κ: the kernel has K(x, x) ≤ κ² at every point.

    Examples
    --------
    >>> logistic = dict(loss_lipschitz=1, smoothness=0.25, kappa=1)
    >>> float(early_stopping_beta(n=1000, steps=10, step_size=4, **logistic))
    0.08
    """
    n, steps = check.count("n", n), check.count("steps", steps, minimum=0)
    step_size, kappa = check.positive("step_size", step_size), check.non_negative("kappa", kappa)
    slope = check.non_negative("loss_lipschitz", loss_lipschitz) * kappa
    curvature = check.non_negative("smoothness", smoothness) * kappa * kappa
    if step_size * curvature > 2:
        raise ValueError(
            f"step_size must be at most 2/(νκ²) = {2 / curvature:.4g} for gradient descent to be "
            f"stable, got {step_size:g}."
        )
    terms = {"one replacement": 2 * slope * slope * step_size * steps / n}
    return Bound("Early-stopping stability", "β", terms)


def similarity_learning_beta(
    *,
    n: int,
    lam: float,
    gamma: float,
    vote_norm: float | None = None,
    n_reasonable: int | None = None,
) -> Bound:
    """Bound the uniform stability of `goodsim.SimilarityLearner` on the unit ball.

    Give exactly one of ``vote_norm`` and ``n_reasonable``.

    Parameters
    ----------
    n : int
        The number of training points.
    lam, gamma : float
        The weight λ of the penalty, and the margin γ.
    vote_norm : float, optional
        ‖μ‖, for reasonable points that are independent of the sample. Then β = ‖μ‖² / (nλγ²).
    n_reasonable : int, optional
        Their number N, for reasonable points at fixed positions in the sample. Then
        β = 1/(nλγ²) + 2√2 / (Nγ√λ).

    Examples
    --------
    >>> float(similarity_learning_beta(n=100, lam=2, gamma=0.5, vote_norm=0.5))
    0.005
    """
    n, lam, gamma = check.count("n", n), check.positive("lam", lam), check.positive("gamma", gamma)
    if (vote_norm is None) == (n_reasonable is None):
        raise ValueError("Give exactly one of vote_norm and n_reasonable.")
    norm = 1.0 if vote_norm is None else check.non_negative("vote_norm", vote_norm)
    terms = {"one replacement": (norm / gamma) * (norm / gamma) / (n * lam)}
    if n_reasonable is not None:
        count = check.count("n_reasonable", n_reasonable, maximum=n)
        terms["moving μ"] = math.sqrt(8 / lam) / (count * gamma)
    return Bound("Similarity-learning stability", "β", terms)
