"""What the book proves about each of its learners, and the checks that a fit is theirs."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone

from goodsim import _identity as identity
from goodsim import _validation as check
from goodsim._bounds_for.compression import landmark_compression_set, tikhonov_compression_set
from goodsim._bounds_for.constants import (
    Ball,
    L1BallConstants,
    LandmarkClass,
    LearnerConstants,
    SimilarityConstants,
    require_rows_in_ball,
)
from goodsim._estimators.early_stopping import EarlyStoppingClassifier
from goodsim._estimators.landmarks import LandmarkClassifier
from goodsim._estimators.similarity_learner import SimilarityLearner
from goodsim._estimators.tikhonov import TikhonovClassifier, TikhonovRegressor
from goodsim._hypotheses import (
    Assumptions,
    HypothesisError,
    frozen_parts,
    require,
    require_pair_by_pair,
    require_unit_ball,
)
from goodsim._solvers import MAX_GAP
from goodsim._solvers.l1_hinge import solve
from goodsim._solvers.tikhonov import dual_range, duality_gap
from goodsim._validation import Array, Points
from goodsim.bounds import (
    early_stopping_beta,
    landmark_loss_bound,
    similarity_learning_beta,
    squared_loss_beta,
    tikhonov_beta,
    tikhonov_loss_bound,
    tikhonov_radius,
)
from goodsim.losses import hinge, squared

# Computing a norm or a dual variable again may round it to just outside its range.
_ROUNDING = 1e-9
_LOGISTIC_SMOOTHNESS = 0.25
_FIXED_FUNCTION = "The similarity is one function of two points, chosen without these rows."


class LandmarkConstants(L1BallConstants):
    def __init__(
        self, model: LandmarkClassifier, X: Points, y: Array, assumed: Assumptions
    ) -> None:
        self.model, self.gamma = model, check.positive("gamma", model.gamma)
        self.similarity, self.landmarks = model.fitted_similarity(), model.landmarks_
        self.is_training_row = self.similarity.among_rows(X, self.landmarks)
        self.is_copy = self.similarity.among_rows(X, self.landmarks, or_rounded=True)
        require(
            self.is_training_row.all() or not model.landmarks_from_training_,
            "X is not the training data: the landmarks that fit drew are not all among its rows",
        )
        _require_size(X, model.n_samples_fit_)
        self.values = self.similarity.matrix(X, self.landmarks)
        require_pair_by_pair(self.similarity, X, self.landmarks)
        super().__init__(X, y, self.values @ model.alpha_, hinge, assumed)
        self._require_solution(model)

    def _require_solution(self, model: LandmarkClassifier) -> None:
        require(
            np.abs(model.alpha_).sum() * self.gamma <= 1 + _ROUNDING,
            "the weights have an L1 norm above 1/γ; refit after changing gamma",
        )
        require(
            model.duality_gap_ <= MAX_GAP,
            f"the fit is not certified: its duality gap is {model.duality_gap_:.2g}",
        )
        self.Z = self.values * self.y[:, None]
        self.solution = solve(self.Z, self.gamma)
        require(
            self.training_loss <= hinge(self.Z @ self.solution.alpha, 1).mean() + MAX_GAP,
            "the model does not solve the L1 hinge problem on X and y: they are not its training "
            "data, or it was changed after the fit",
        )

    def compression_size(self) -> tuple[int, int]:
        self.assumed.refuse(*frozen_parts(self.similarity))
        counted = np.ones(self.n, dtype=bool)
        if self.model.landmarks_from_training_:
            # The theorem holds the rows drawn as landmarks fixed, and is about the others.
            fitted_on = self.model.fingerprint
            require(
                fitted_on and fitted_on.matches(self.X, self.y, in_order=True),
                "it must know which rows were drawn as landmarks; fit again on X, in this order",
            )
            counted[self.model.landmark_rows] = False
            require(counted.any(), "every row is a landmark, so none is left to count; draw fewer")
        else:
            self._require_other_landmarks("; give their number, and fit will draw them")
        if not self.model.width_from_landmarks_:
            self.assumed.append(_FIXED_FUNCTION)
        self.assumed.append(
            "The fit, which is optimal to nine digits, counts as an exact solution."
        )
        kept = landmark_compression_set(self.Z, self.model.alpha_, self.gamma, self.solution.dual)
        return int(kept[counted].sum()), int(counted.sum())

    def _require_other_landmarks(self, advice: str = "") -> None:
        m, found = len(self.is_copy), self.is_copy.sum()
        require(
            not found,
            f"the landmarks must be fixed in advance, but training rows supply {found} of the {m}"
            + advice,
        )
        self.assumed.append("The landmarks were chosen without these rows.")

    def find_constants(self) -> None:
        require(
            not (self.model.width_from_landmarks_ and self.is_copy.any()),
            "the Gaussian's width was taken from training rows, so the similarity was not fixed in "
            "advance; pass a similarity, or landmarks from other rows",
        )
        super().find_constants()

    def loss_bound(self) -> float:
        return landmark_loss_bound(gamma=self.gamma, similarity_bound=self.constants.bound).value

    def beta(self) -> float:
        raise HypothesisError(
            "the L1 hinge problem is not uniformly stable: one row can change the loss fully"
        )

    def fixed_landmarks(self) -> LandmarkClass:
        landmark_class = super().fixed_landmarks()
        self._require_other_landmarks()
        return landmark_class

    def training_landmarks(self) -> LandmarkClass:
        landmark_class = super().fixed_landmarks()
        require(self.is_training_row.all(), "it needs every landmark to be a training row")
        return landmark_class


class KernelConstants(LearnerConstants):
    """What holds for every learner whose fit stays in a ball of a kernel's Hilbert space."""

    def __init__(self, model: Any, X: Points, y: Array, assumed: Assumptions) -> None:
        require(
            X.shape == model.X_fit_.shape and identity.same(X, model.X_fit_),
            "X is not the training data, in the order in which fit saw it",
        )
        require(model.loss_.convex, f"the {model.loss_.name} loss is not convex")
        self.kernel = model.fitted_similarity()
        assumed.refuse(*frozen_parts(self.kernel))
        require(self.kernel.is_kernel in (None, True), "the kernel is not positive semi-definite")
        self.gram = self.kernel.matrix(X, X)
        require_pair_by_pair(self.kernel, X, X)
        self.scores = self.gram @ model.dual_coef_
        super().__init__(X, y, self.scores, model.loss_, assumed)

    def find_constants(self) -> None:
        self.constants = SimilarityConstants(self.kernel, self.X, self.X, self.gram, self.assumed)
        self.kappa = self.constants.kappa()

    def score_lipschitz(self) -> float:
        return self.ball().radius * self.constants.feature_lipschitz()

    def empirical_complexity(self) -> float:
        return self.ball().radius * math.sqrt(np.trace(self.gram)) / self.n


class TikhonovConstants(KernelConstants):
    def __init__(self, model: Any, X: Points, y: Array, assumed: Assumptions) -> None:
        super().__init__(model, X, y, assumed)
        self.lam = check.positive("lam", model.lam)
        duals = 2 * self.n * self.lam * model.dual_coef_
        self.gap = duality_gap(model.dual_coef_, self.scores, y, self.lam, self.loss)
        require(
            np.abs(duals - np.clip(duals, *dual_range(y, self.loss))).max() <= _ROUNDING
            and self.gap <= MAX_GAP,
            "the model is not the certified minimiser for X and y: the solver stopped early, y is "
            "not the training labels, or lam was changed after the fit",
        )

    def compression_size(self) -> tuple[int, int]:
        require(
            self.loss == hinge,
            f"it needs the hinge loss: with the {self.loss.name} loss every row moves the fit",
        )
        if not self.kernel.is_proved:
            self.assumed.append(_FIXED_FUNCTION)
            self.assumed.append("The similarity is a positive semi-definite kernel at all points.")
        margins = self.y * self.scores
        kept = tikhonov_compression_set(margins, self.gram.diagonal(), lam=self.lam, gap=self.gap)
        return int(kept.sum()), self.n

    def find_constants(self) -> None:
        super().find_constants()
        self.assumed.append(
            "The fit, whose duality gap is at most 1e-6, counts as the exact minimiser."
        )

    def _label_bound(self) -> float:
        """Return 1. The largest label in the sample would not be a constant fixed in advance."""
        if not self.loss.for_classification:
            largest = np.abs(self.y).max()
            require(largest <= 1, f"the labels must lie in [−1, 1], but one has size {largest:.6g}")
            self.assumed.append("Every future label lies in [−1, 1] too.")
        return 1.0

    def _constants(self) -> dict[str, float]:
        lipschitz, c0 = self.loss_lipschitz(), self.loss.c0(self._label_bound())
        return {"lam": self.lam, "loss_lipschitz": lipschitz, "kappa": self.kappa, "c0": c0}

    def loss_bound(self) -> float:
        if self.loss == squared:
            # No fit scores beyond κY/(2√λ), and the label can lie at the other end.
            return (self._label_bound() * (1 + self.kappa / (2 * math.sqrt(self.lam)))) ** 2
        return tikhonov_loss_bound(**self._constants()).value

    def beta(self) -> float:
        n, lam, kappa = self.n, self.lam, self.kappa
        if self.loss == squared:
            Y = self._label_bound()
            return squared_loss_beta(n=n, lam=lam, kappa=kappa, label_bound=Y).value
        return tikhonov_beta(n=n, lam=lam, loss_lipschitz=self.loss_lipschitz(), kappa=kappa).value

    def ball(self) -> Ball:
        return Ball(tikhonov_radius(**self._constants()).value, self.kappa)


class EarlyStoppingConstants(KernelConstants):
    def __init__(
        self, model: EarlyStoppingClassifier, X: Points, y: Array, assumed: Assumptions
    ) -> None:
        super().__init__(model, X, y, assumed)
        _require_same_refit(model, X, y, self.scores)
        self.steps, self.step_size = model.steps, model.step_size

    def ball(self) -> Ball:
        # Every gradient has norm at most Lκ.
        return Ball(self.step_size * self.steps * self.loss_lipschitz() * self.kappa, self.kappa)

    def loss_bound(self) -> float:
        return self.loss.c0() + self.loss_lipschitz() * self.kappa * self.ball().radius

    def beta(self) -> float:
        try:
            return early_stopping_beta(
                n=self.n,
                steps=self.steps,
                step_size=self.step_size,
                loss_lipschitz=self.loss_lipschitz(),
                smoothness=_LOGISTIC_SMOOTHNESS,
                kappa=self.kappa,
            ).value
        except ValueError as too_long:
            raise HypothesisError(str(too_long).removesuffix(".")) from None


class SimilarityLearnerConstants(LearnerConstants):
    def __init__(self, model: SimilarityLearner, X: Array, y: Array, assumed: Assumptions) -> None:
        super().__init__(X, y, X @ model.coef_, hinge, assumed)
        require(model.duality_gap_ <= MAX_GAP, "the fit is not certified")
        if model.fingerprint is None:  # copies of the training rows would give the same fit
            no_copies = len(identity.distinct(X)[0]) == len(X)
            require(no_copies, "this stored model keeps no record of its rows; fit again")
        else:
            _require_size(X, model.fingerprint.n)
        refit = _require_same_refit(model, X, y, X @ model.coef_)
        self.model, self.radius = model, refit.similarity_.norm_bound / model.gamma

    def find_constants(self) -> None:
        require_rows_in_ball(self.X, self.assumed)
        if isinstance(self.model.reasonable, tuple):
            require_unit_ball(check.vectors(self.model.reasonable[0]), "a reasonable point")

    def ball(self) -> Ball:
        return Ball(self.radius, 1.0)

    def loss_bound(self) -> float:
        return 1 + self.radius

    def score_lipschitz(self) -> float:
        return self.radius

    def empirical_complexity(self) -> float:
        return self.radius * float(np.linalg.norm(self.X)) / self.n

    def beta(self) -> float:
        n, lam, gamma, reasonable = self.n, self.model.lam, self.model.gamma, self.model.reasonable
        if not isinstance(reasonable, tuple):
            count = reasonable or n
            return similarity_learning_beta(n=n, lam=lam, gamma=gamma, n_reasonable=count).value
        require(
            not identity.copies_of(self.X, check.vectors(reasonable[0])).any(),
            "some reasonable examples are training rows; put those first and pass their number",
        )
        self.assumed.append("The reasonable examples were chosen without these rows.")
        norm = float(np.linalg.norm(self.model.mu_))
        return similarity_learning_beta(n=n, lam=lam, gamma=gamma, vote_norm=norm).value


def _require_size(X: Points, n: int) -> None:
    require(len(X) == n, f"X is not the training data: it has {len(X):,} rows, and fit saw {n:,}")


def _require_same_refit(model: Any, X: Points, y: Array, scores: Array) -> Any:
    """Fit a deterministic learner again, which must give the same training ``scores``."""
    with warnings.catch_warnings():
        # The points have been read, and no longer have the names of their columns.
        warnings.filterwarnings("ignore", "X has feature names")
        refit = clone(model).fit(X, model.classes_[(y > 0).astype(int)], classes=model.classes_)
    require(
        np.allclose(refit.decision_function(X), scores, rtol=1e-6, atol=1e-9),
        "a new fit to X and y differs from this one: they are not its training data, or a "
        "parameter was changed after the fit",
    )
    return refit


# By exact type: a subclass may fit in some other way.
LEARNERS: dict[type, Callable[..., LearnerConstants]] = {
    LandmarkClassifier: LandmarkConstants,
    TikhonovClassifier: TikhonovConstants,
    TikhonovRegressor: TikhonovConstants,
    EarlyStoppingClassifier: EarlyStoppingConstants,
    SimilarityLearner: SimilarityLearnerConstants,
}
