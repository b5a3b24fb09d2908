"""The stability β of Tikhonov regularisation, its other constants and its excess risk.

They are proved in chapters 8 to 10. The learner is in _estimators/tikhonov.py, and the tests of
chapter 8's theorems are in tests/claims/test_tikhonov_stability.py.
"""

import math
from typing import SupportsFloat

from goodsim import _validation as check
from goodsim.bounds._result import Bound


def tikhonov_beta(*, n: int, lam: float, loss_lipschitz: float, kappa: float) -> Bound:
    """Bound the uniform stability of Tikhonov regularisation by β = L²κ² / (nλ).

    The loss must be convex in the score, and the kernel and λ fixed in advance. The hinge loss
    attains the constant.

    Parameters
    ----------
    n : int
        The number of training points.
    lam : float
        The weight λ of the squared norm, beside the mean loss.
    loss_lipschitz : float
        The loss's Lipschitz constant L in the score.
    kappa : float
        κ: the kernel has K(x, x) ≤ κ² at every point.

    Examples
    --------
    >>> float(tikhonov_beta(n=100, lam=0.1, loss_lipschitz=1, kappa=1))
    0.1
    """
    n, lam, slope = check.count("n", n), check.positive("lam", lam), _slope(loss_lipschitz, kappa)
    return Bound("Tikhonov stability", "β", {"one replacement": slope * slope / (n * lam)})


def squared_loss_beta(*, n: int, lam: float, kappa: float, label_bound: float) -> Bound:
    """Bound the uniform stability of kernel ridge regression by β = κ²Y²(2 + κ/√λ)² / (nλ).

    The squared loss has no Lipschitz constant. But if labels lie in [−Y, Y], where Y is
    ``label_bound``, no fit scores beyond κY/(2√λ), and up to there its slope is at most
    Y(2 + κ/√λ). The other parameters are those of `tikhonov_beta`.

    Examples
    --------
    >>> float(squared_loss_beta(n=1000, lam=0.25, kappa=1, label_bound=1))
    0.064
    """
    n, lam = check.count("n", n), check.positive("lam", lam)
    kappa = check.non_negative("kappa", kappa)
    label_bound = check.positive("label_bound", label_bound)
    slope = kappa * label_bound * (2 + kappa / math.sqrt(lam))
    terms = {"one replacement": slope * slope / (n * lam)}
    # The score 0 never loses more than Y².
    return Bound("Squared-loss stability", "β", terms, vacuous_from=label_bound * label_bound)


def tikhonov_radius(*, lam: float, loss_lipschitz: float, kappa: float, c0: float) -> Bound:
    """Bound the norm of every Tikhonov fit by r = min(√(C₀/(2λ)), Lκ/(2λ)).

    The loss must be convex and non-negative, and at most C₀ = ``c0`` for the score 0. The hinge
    loss attains both branches. The other parameters are those of `tikhonov_beta`.

    Examples
    --------
    >>> float(tikhonov_radius(lam=0.02, loss_lipschitz=1, kappa=1, c0=1))
    5.0
    """
    lam, c0 = check.positive("lam", lam), check.non_negative("c0", c0)
    radius = min(math.sqrt(c0 / (2 * lam)), _slope(loss_lipschitz, kappa) / (2 * lam))
    return Bound("Tikhonov radius", "norm of the fit", {"radius": radius}, vacuous_from=math.inf)


def tikhonov_loss_bound(*, lam: float, loss_lipschitz: float, kappa: float, c0: float) -> Bound:
    """Bound the loss of every Tikhonov fit, on every example, by B = C₀ + Lκr.

    The radius r, the parameters and the hypotheses are those of `tikhonov_radius`.

    Examples
    --------
    >>> float(tikhonov_loss_bound(lam=0.02, loss_lipschitz=1, kappa=1, c0=1))
    6.0
    """
    radius = tikhonov_radius(lam=lam, loss_lipschitz=loss_lipschitz, kappa=kappa, c0=c0).value
    terms = {"score 0": float(c0), "largest score": _slope(loss_lipschitz, kappa) * radius}
    return Bound("Tikhonov loss bound", "loss", terms, vacuous_from=math.inf)


def tikhonov_excess_risk(
    *, n: int, lam: float, loss_lipschitz: float, kappa: float, c: float, s: float = 1.0
) -> Bound:
    """Bound the mean excess risk of Tikhonov regularisation by L²κ²/(nλ) + cλˢ.

    The approximation error at this λ must be at most cλˢ. If some function of the RKHS minimises
    the risk, that holds with s = 1 and c its squared norm. The other parameters and hypotheses are
    those of `tikhonov_beta`.

    Parameters
    ----------
    c : float
        The scale of the approximation error.
    s : float
        Its exponent, in (0, 1].

    Examples
    --------
    >>> tikhonov_excess_risk(n=400, lam=0.025, loss_lipschitz=1, kappa=1, c=4).terms
    {'stability': 0.1, 'approximation': 0.1}
    """
    beta = tikhonov_beta(n=n, lam=lam, loss_lipschitz=loss_lipschitz, kappa=kappa)
    c, s = check.non_negative("c", c), check.probability("s", s, allow_one=True)
    terms = {"stability": beta.value, "approximation": c * float(lam) ** s}
    return Bound("Tikhonov excess risk", "mean excess risk", terms)


def tikhonov_best_lam(
    *, n: int, loss_lipschitz: float, kappa: float, c: float, s: float = 1.0
) -> float:
    """Return the λ that minimises `tikhonov_excess_risk`: L²κ²/(scn), to the power 1/(s + 1).

    It minimises the bound, which is not the same as minimising the risk.

    Examples
    --------
    >>> tikhonov_best_lam(n=400, loss_lipschitz=1, kappa=1, c=4)
    0.025
    """
    n, c = check.count("n", n), check.positive("c", c)
    s = check.probability("s", s, allow_one=True)
    slope = _slope(check.positive("loss_lipschitz", loss_lipschitz), check.positive("kappa", kappa))
    return math.pow(slope * slope / (s * c * n), 1 / (s + 1))


def _slope(loss_lipschitz: SupportsFloat, kappa: SupportsFloat) -> float:
    """Return Lκ: the most that the loss can change when the function moves by 1 in norm."""
    lipschitz = check.non_negative("loss_lipschitz", loss_lipschitz, allow_infinite=True)
    if math.isinf(lipschitz):
        raise ValueError(
            "loss_lipschitz is infinite, so this bound does not apply. "
            "For the stability of the squared loss, use squared_loss_beta."
        )
    return lipschitz * check.non_negative("kappa", kappa)
