"""Formulas exactly as the book's two sources print them, for comparison.

Some are false or unproven: each docstring says when it is true. No default uses them.
"""

import dataclasses
import math
from fractions import Fraction
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from goodsim import _validation as check
from goodsim import bounds
from goodsim.bounds import Bound
from goodsim.bounds._stability import sure_constant

__all__ = [
    "landmark_count",
    "robustness",
    "gaussian_lipschitz",
    "tikhonov_beta",
    "stability",
    "tikhonov_gap",
]


def landmark_count(*, epsilon1: float, gamma: float, tau: float, delta: float) -> int:
    """Return (2/τ)(ln(2/δ) + 16 ln(2/δ)/(ε₁γ)²), rounded up: the count printed in Theorem 1.

    It suffices for any similarity with values in [−1, 1], and is never below
    `goodsim.bounds.landmark_count`, whose arguments it shares. The paper also asks for δ < γε₁/4,
    which is not needed and is not checked.

    Examples
    --------
    >>> landmark_count(epsilon1=0.1, gamma=0.25, tau=0.5, delta=0.005)
    613550
    """
    epsilon1, gamma = check.positive("epsilon1", epsilon1), check.positive("gamma", gamma)
    tau, delta = check.probability("tau", tau, allow_one=True), check.probability("delta", delta)
    # Fractions, because the count can outgrow a float.
    accuracy = Fraction(epsilon1) * Fraction(gamma)
    log_term = Fraction(math.log(2) - math.log(delta))
    return math.ceil(2 / Fraction(tau) * (log_term + 16 * log_term / accuracy**2))


def robustness(
    *, n: int, n_cells: int, rho: float, lipschitz: float, gamma: float, delta: float
) -> Bound:
    """Return the printed landmark robustness bound, Lρ/γ + (1 + 1/γ) √((2M ln 2 + 2 ln(1/δ)) / n).

    This is the paper's Theorem 3. It is true if the similarity stays in [−1, 1], and can fail
    otherwise. Its second term is twice that of `goodsim.bounds.robustness`, which describes the
    arguments and the other hypotheses.

    Examples
    --------
    >>> f"{robustness(n=5000, n_cells=50, rho=0.08, lipschitz=1, gamma=0.5, delta=0.05):.4f}"
    '0.5282'
    """
    bound = bounds.robustness(
        n=n,
        n_cells=n_cells,
        rho=rho,
        lipschitz=lipschitz,
        gamma=gamma,
        loss_bound=2 * bounds.landmark_loss_bound(gamma=gamma).value,
        delta=delta,
    )
    return dataclasses.replace(bound, name="Landmark robustness bound, as published")


def gaussian_lipschitz(*, A: ArrayLike = 1.0, sigma: float) -> float:
    """Return the printed constant of the Gaussian similarity, (4‖A‖₂/σ²) sinh(1/(2σ²)).

    It is a Lipschitz constant on the unit ball for every positive semi-definite A if σ ≤ 1.019,
    and for A = I if σ ≤ 1.492. For wider σ it is too small, and for narrow σ far too large.
    ``goodsim.Gaussian(sigma, A).lipschitz`` is the sharp constant.

    Parameters
    ----------
    A : float or (d, d) array
        A number means that multiple of the identity.
    sigma : float
        The width σ.

    Examples
    --------
    >>> round(gaussian_lipschitz(A=1, sigma=2), 4)
    0.1253
    """
    norm = float(np.linalg.norm(np.atleast_2d(check.square_matrix(A)), 2))
    sigma = check.positive("sigma", sigma)
    if norm == 0:
        return 0.0
    precision = 1 / sigma / sigma
    try:
        return 4 * norm * precision * math.sinh(precision / 2)
    except OverflowError:
        return math.inf


def tikhonov_beta(*, n: int, lam: float, loss_lipschitz: float, kappa: float) -> Bound:
    """Return the slides' stability of Tikhonov regularisation, β = 2L²κ² / (nλ).

    It is true if the loss is convex in the score, and can fail otherwise. It is twice
    `goodsim.bounds.tikhonov_beta`, whose parameters it shares.

    Examples
    --------
    >>> float(tikhonov_beta(n=100, lam=0.1, loss_lipschitz=1, kappa=1))
    0.2
    """
    half = bounds.tikhonov_beta(n=n, lam=lam, loss_lipschitz=loss_lipschitz, kappa=kappa)
    terms = {name: 2 * value for name, value in half.terms.items()}
    return dataclasses.replace(half, name="Tikhonov stability, as published", terms=terms)


def stability(*, n: int, beta: SupportsFloat, loss_bound: SupportsFloat, delta: float) -> Bound:
    """Return the slides' bound on the absolute gap, β + (nβ + B) √(2 ln(2/δ) / n).

    It is true, even for a loss that takes values in [−B, B]. For a non-negative loss,
    `goodsim.bounds.stability` has the same parameters and half the term in B.

    Examples
    --------
    >>> f"{stability(n=10_000, beta=0.001, loss_bound=2, delta=0.05):.3f}"
    '0.327'
    """
    n, delta = check.count("n", n), check.probability("delta", delta)
    beta, loss_bound = sure_constant("beta", beta), sure_constant("loss_bound", loss_bound)
    root = math.sqrt(2 * (math.log(2) - math.log(delta)) / n)
    terms = {"mean gap": beta, "instability": n * beta * root, "sampling": loss_bound * root}
    name = "Stability, as published"
    return Bound(name, "gap", terms, delta, two_sided=True, vacuous_from=loss_bound)


def tikhonov_gap(
    *, n: int, lam: float, loss_lipschitz: float, kappa: float, c0: float, delta: float
) -> Bound:
    """Return the slides' last bound: `stability` with `tikhonov_beta` and B = κL√(C₀/(λn)) + C₀.

    That B does not bound the loss: the n under its root is a slip. The result is true all the
    same for a convex, L-Lipschitz, non-negative loss that is at most C₀ = ``c0`` for the score 0,
    because it is never below `goodsim.bounds.stability` with the sharp constants.

    Examples
    --------
    >>> f"{tikhonov_gap(n=1000, lam=0.1, loss_lipschitz=1, kappa=1, c0=1, delta=0.05):.2f}"
    '1.84'
    """
    beta = tikhonov_beta(n=n, lam=lam, loss_lipschitz=loss_lipschitz, kappa=kappa)
    c0 = check.non_negative("c0", c0)
    printed = float(kappa) * float(loss_lipschitz) * math.sqrt(c0 / (float(lam) * n)) + c0
    bound = stability(n=n, beta=beta, loss_bound=printed, delta=delta)
    return dataclasses.replace(bound, name="Tikhonov gap, as published")
