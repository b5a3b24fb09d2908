"""Bounds from algorithmic robustness (chapters 4 to 6, and 12)."""

import math
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from goodsim import _validation as check
from goodsim.bounds._result import Bound


def landmark_loss_bound(*, gamma: float, similarity_bound: float = 1.0) -> Bound:
    """Return B = 1 + ‖K‖∞/γ, the largest hinge loss of any weights with ‖α‖₁ ≤ 1/γ.

    Parameters
    ----------
    gamma : float
        The margin γ.
    similarity_bound : float
        ‖K‖∞, the largest absolute value of the similarity: ``max(map(abs, K.value_range))``.

    Examples
    --------
    >>> landmark_loss_bound(gamma=0.25, similarity_bound=3).value
    13.0
    """
    largest = check.non_negative("similarity_bound", similarity_bound, allow_infinite=True)
    terms = {"at score 0": 1.0, "largest score": largest / check.positive("gamma", gamma)}
    return Bound("Largest hinge loss", "loss", terms, vacuous_from=math.inf)


def cell_variation(*, rho: float, lipschitz: float, gamma: float) -> Bound:
    """Return Lρ/γ, the most that the hinge loss can vary within a cell.

    This is the landmark robustness theorem, the paper's Theorem 2. It holds for any landmarks and
    any weights with ‖α‖₁ ≤ 1/γ, if no cell mixes labels.

    Parameters
    ----------
    rho : float
        The largest Euclidean diameter ρ of a cell; a cover of radius r has ρ = 2r.
    lipschitz : float
        A Lipschitz constant L of the similarity in its first argument, valid for every landmark.
    gamma : float
        The margin γ.

    Examples
    --------
    >>> cell_variation(rho=0.125, lipschitz=2, gamma=0.5).value
    0.5
    """
    rho, gamma = check.non_negative("rho", rho), check.positive("gamma", gamma)
    lipschitz = check.non_negative("lipschitz", lipschitz, allow_infinite=True)
    # Nothing varies within a single point, even if the constant has overflowed.
    terms = {"within cells": lipschitz * rho / gamma if rho else 0.0}
    return Bound("Landmark robustness", "change in loss", terms, two_sided=True)


def robustness(
    *,
    n: int,
    n_cells: int,
    rho: float,
    lipschitz: float,
    gamma: float,
    loss_bound: SupportsFloat,
    delta: float,
) -> Bound:
    """Bound the absolute gap of a landmark classifier by Lρ/γ + B √((M ln 2 + ln(1/δ)) / (2n)).

    This is the landmark robustness bound, Theorem 3 of Nicolae et al. (2015), with its second term
    halved. It holds for all landmarks and all weights with ‖α‖₁ ≤ 1/γ at once. The similarity, γ
    and the partition must be fixed before the sample is drawn. A value too large for a float is
    infinite, and vacuous.

    Parameters
    ----------
    n : int
        The number of independent points.
    n_cells : int
        The number M of cells, counting both labels. It may be an integer of any size.
    rho, lipschitz, gamma : float
        ρ, L and γ, as in `cell_variation`.
    loss_bound : float
        B: `landmark_loss_bound` for the hinge loss, and 1 for the ramp loss.
    delta : float
        The probability δ that the bound fails.

    Examples
    --------
    >>> robustness(n=5000, n_cells=50, rho=0.08, lipschitz=1, gamma=0.5, loss_bound=3, delta=0.05)
    Landmark robustness bound: |gap| <= 0.3441
      within cells   0.16
      between cells  0.1841
      holds          with probability at least 1 - 0.05, two-sided
    """
    n, n_cells = check.count("n", n), check.count("n_cells", n_cells)
    loss_bound = check.positive("loss_bound", loss_bound, allow_infinite=True)
    delta = check.probability("delta", delta)
    terms = {
        "within cells": cell_variation(rho=rho, lipschitz=lipschitz, gamma=gamma).value,
        "between cells": _between_cells(n, n_cells, loss_bound, delta),
    }
    name, vacuous_from = "Landmark robustness bound", min(loss_bound, 1.0)
    return Bound(name, "gap", terms, delta, two_sided=True, vacuous_from=vacuous_from)


def _between_cells(n: int, n_cells: int, loss_bound: float, delta: float) -> float:
    """Return B times a bound on the total variation between the cells' two weights."""
    # Logarithms take integers of any size, where a conversion to float would overflow.
    log_events = math.log(n_cells) + math.log(math.log(2) - math.log(delta) * (1 / n_cells))
    try:
        return math.exp(math.log(loss_bound) + (log_events - math.log(2 * n)) / 2)
    except OverflowError:
        return math.inf


def occupied_cells(
    *,
    counts: ArrayLike,
    rho: float,
    lipschitz: float,
    gamma: float,
    loss_bound: float,
    delta: float,
) -> Bound:
    """Bound the absolute gap by Lρ/γ + B (Σ √nᵢ / n + √(2 ln(1/δ) / n)).

    The hypotheses are those of `robustness`. The number of cells does not appear, but the
    partition must still be fixed before the sample is drawn: to take the best of J, use δ/J.

    Parameters
    ----------
    counts : array of whole numbers
        How many of the n examples lie in each cell. Empty cells may be left out.
    rho, lipschitz, gamma, loss_bound, delta : float
        As in `robustness`.

    Examples
    --------
    >>> counts = [6400, 3600]
    >>> occupied_cells(counts=counts, rho=0.1, lipschitz=1, gamma=0.5, loss_bound=3, delta=0.05)
    Robustness, occupied cells: |gap| <= 0.3155
      within cells   0.2
      between cells  0.042
      confidence     0.07344
      holds          with probability at least 1 - 0.05, two-sided
    """
    sizes = _cell_counts(counts)
    n, delta = float(sizes.sum()), check.probability("delta", delta)
    loss_bound = check.positive("loss_bound", loss_bound, allow_infinite=True)
    terms = {
        "within cells": cell_variation(rho=rho, lipschitz=lipschitz, gamma=gamma).value,
        "between cells": loss_bound * float(np.sqrt(sizes).sum()) / n,
        "confidence": loss_bound * math.sqrt(-2 * math.log(delta) / n),
    }
    name, vacuous_from = "Robustness, occupied cells", min(loss_bound, 1.0)
    return Bound(name, "gap", terms, delta, two_sided=True, vacuous_from=vacuous_from)


def _cell_counts(counts: ArrayLike) -> check.Array:
    sizes = np.asarray(counts)
    if sizes.ndim != 1 or sizes.dtype.kind not in "iuf":
        raise ValueError("counts must be a list of numbers, one for each cell.")
    if not (np.isfinite(sizes) & (sizes >= 0) & (sizes == np.floor(sizes))).all():
        raise ValueError("counts must be whole numbers of examples, none of them negative.")
    if not sizes.any():
        raise ValueError("counts must add up to at least 1.")
    return sizes.astype(np.float64)
