"""Each bound of the book as a function of a fit's constants and δ, in the chapters' order."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from goodsim import bounds
from goodsim._bounds_for.constants import (
    NO_RANGE,
    L1BallConstants,
    LearnerConstants,
    require_rows_in_ball,
)
from goodsim._hypotheses import Assumptions, HypothesisError, require
from goodsim._partitions import FINEST_ASSIGNED, GridPartition, best_grid
from goodsim._validation import Array, Points
from goodsim.bounds import Bound
from goodsim.losses import ramp

_Rule = Callable[[LearnerConstants, float], Bound]

BY_TEST_SET = "certify(X, y, estimator=model) bounds any classifier's error by a test set"
# `bounds_on_error` takes the best of these margins, as shares of the largest similarity.
_MARGINS = (0.3, 0.1, 0.03, 0.01)


def _never(reason: str, fit: LearnerConstants, delta: float) -> Bound:
    raise HypothesisError(reason)


def _grid(fit: LearnerConstants, delta: float) -> tuple[GridPartition, dict[str, float]]:
    """Return a partition chosen from n, d and the constants alone, and those constants."""
    require(fit.loss.for_classification, "each cell must hold one label, so y cannot be continuous")
    require_rows_in_ball(fit.X, fit.assumed)
    constants = {
        # The bound sees L and γ only through L/γ, the slope of the loss in x.
        "lipschitz": fit.loss_lipschitz() * fit.score_lipschitz(),
        "gamma": 1.0,
        "loss_bound": fit.loss_bound(),
        "delta": delta,
    }
    return best_grid(n=fit.n, dimension=fit.X.shape[1], **constants), constants


def _robustness(fit: LearnerConstants, delta: float) -> Bound:
    grid, constants = _grid(fit, delta)
    return bounds.robustness(n=fit.n, n_cells=grid.n_cells, rho=grid.rho, **constants)


def _occupied_cells(fit: LearnerConstants, delta: float) -> Bound:
    grid, constants = _grid(fit, delta)
    require(grid.cells_per_axis <= FINEST_ASSIGNED, "the cells are too small to place points in")
    _, counts = np.unique(grid.assign(fit.X, fit.y), return_counts=True)
    return bounds.occupied_cells(counts=counts, rho=grid.rho, **constants)


def _expected_gap(fit: LearnerConstants, delta: float) -> Bound:
    return Bound("Stability, on average", "expected gap", {"β": fit.beta()}, two_sided=True)


def _stability(fit: LearnerConstants, delta: float) -> Bound:
    return bounds.stability(n=fit.n, beta=fit.beta(), loss_bound=fit.loss_bound(), delta=delta)


def _stability_moments(fit: LearnerConstants, delta: float) -> Bound:
    beta = fit.beta()
    require(fit.n >= 2, "it needs at least two rows")
    return bounds.stability_moments(n=fit.n, beta=beta, loss_bound=fit.loss_bound(), delta=delta)


def _two_sided(fit: LearnerConstants, delta: float) -> dict[str, Any]:
    return {"n": fit.n, "loss_bound": fit.loss_bound(), "delta": delta, "two_sided": True}


def _fixed_landmarks(fit: LearnerConstants, delta: float) -> Bound:
    return bounds.rademacher_landmarks(**fit.fixed_landmarks()._asdict(), **_two_sided(fit, delta))


def _training_landmarks(fit: LearnerConstants, delta: float) -> Bound:
    _, gamma, size = fit.training_landmarks()
    common = _two_sided(fit, delta)
    return bounds.rademacher_training_landmarks(gamma=gamma, similarity_bound=size, **common)


def _ball(fit: LearnerConstants, delta: float) -> Bound:
    ball, lipschitz = fit.ball()._asdict(), fit.loss_lipschitz()
    return bounds.rademacher_ball(**ball, loss_lipschitz=lipschitz, **_two_sided(fit, delta))


def _empirical(fit: LearnerConstants, delta: float) -> Bound:
    return bounds.rademacher(
        complexity=fit.empirical_complexity(),
        loss_lipschitz=fit.loss_lipschitz(),
        empirical=True,
        **_two_sided(fit, delta),
    )


# Each is two-sided.
BOUNDS: dict[str, _Rule] = {
    "hoeffding": partial(_never, "it needs a model fixed before these rows were seen"),
    "holdout": partial(_never, f"it needs rows that the model was not trained on; {BY_TEST_SET}"),
    "robustness": _robustness,
    "expected_gap": _expected_gap,
    "stability": _stability,
    "stability_moments": _stability_moments,
    "rademacher_landmarks": _fixed_landmarks,
    "rademacher_training_landmarks": _training_landmarks,
    "rademacher_ball": _ball,
    "rademacher_empirical": _empirical,
    "occupied_cells": _occupied_cells,
    "sparsity": partial(_never, "it covers only the rounded classifier that certify returns"),
}
_ON_CERTIFICATES: dict[str, _Rule] = {
    "Robustness": _robustness,
    "Stability": partial(_never, "one changed row can change the whole classifier"),
    "Rademacher, Massart": _fixed_landmarks,
    "Rademacher, own landmarks": partial(_never, "the landmarks are not training rows"),
    "Rademacher, Hilbert ball": _ball,
    "Rademacher, empirical": _empirical,
    "Occupied cells": _occupied_cells,
}


def bounds_on_error(
    model: Any, X: Points, y: Array, values: Array | None, delta: float
) -> dict[str, float | str]:
    """Bound the true error of the classifier of `certify`: its ramp loss, plus a bound on its gap.

    Only the sign of a score matters, so the coefficients may be rescaled to an L1 norm of 1/γ.
    ``values`` is the similarity on the scaled training rows ``X``, if that is already known.
    """
    similarity = model.fitted_similarity()
    if similarity.value_range is None:
        return {"Bounds on the gap": NO_RANGE}
    values = similarity.matrix(X, model.landmarks_) if values is None else values
    try:
        fits = [_Rescaled(model, X, y, values, margin) for margin in _MARGINS]
    except HypothesisError as failure:
        return {"Bounds on the gap": str(failure)}
    results: dict[str, float | str] = {}
    for title, rule in _ON_CERTIFICATES.items():
        try:
            results[title] = min(fit.training_loss + rule(fit, delta / len(fits)) for fit in fits)
        except HypothesisError as failure:
            results[title] = str(failure)
    return results


class _Rescaled(L1BallConstants):
    def __init__(self, model: Any, X: Points, y: Array, values: Array, margin: float) -> None:
        self.similarity, self.landmarks = model.fitted_similarity(), model.landmarks_
        self.values = values
        self.gamma = margin * (np.abs(self.similarity.value_range).max() or 1.0)
        scores = values @ model.alpha_ / (np.abs(model.alpha_).sum() or 1.0) / self.gamma
        super().__init__(X, y, scores, ramp, Assumptions("unseen_rows"))  # certify has checked
        self.find_constants()

    def loss_bound(self) -> float:
        return 1.0
