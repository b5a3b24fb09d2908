"""The constants that the bounds ask for. Asking for one that is not justified is an error."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from goodsim import _validation as check
from goodsim._estimators.base import kernel_fault
from goodsim._hypotheses import (
    Assumptions,
    HypothesisError,
    frozen_parts,
    require,
    require_unit_ball,
    subsample,
)
from goodsim._similarities import ROUNDING, Similarity
from goodsim._validation import Array, Points
from goodsim.bounds._rademacher import empirical_landmark_complexity
from goodsim.losses import Loss

# Tests on all pairs use at most this many rows, and as many landmarks.
_MAX_PROBES = 250
NO_RANGE = "the similarity has no declared range; see DeclaredSimilarity or ObjectSimilarity"


def require_rows_in_ball(X: Points, assumed: Assumptions) -> None:
    require_unit_ball(X, "a row of X")
    assumed.append("Every future point reaches the learner inside the unit ball.")


class SimilarityConstants:
    """A similarity's constants: proved for the book's three, and otherwise declared, then tested.

    It took the ``values`` on these rows and landmarks. ``bound`` is its largest absolute value.
    """

    def __init__(
        self,
        similarity: Similarity,
        X: Points,
        landmarks: Points,
        values: Array,
        assumed: Assumptions,
    ) -> None:
        # Constants must not depend on the sample, so a learnt matrix has those of the largest.
        if (known := similarity.known_in_advance()) is None:
            assumed.refuse(*frozen_parts(known := similarity))
        self._similarity, self._X, self._landmarks, self._assumed = known, X, landmarks, assumed
        require(np.shape(known.value_range) == (2,), NO_RANGE)
        low, high = known.value_range
        self.bound = float(max(abs(low), abs(high)))
        everywhere = known.range_holds_everywhere
        if not everywhere:
            self._require_unit_ball()
        if known.is_proved:
            return
        self._slack = check.rounding(values, ROUNDING) * self.bound
        # A range that holds everywhere is enforced at each evaluation, and needs no probes.
        for matrix in [values] if everywhere else [values, self._gram]:
            for seen in (matrix.min(), matrix.max()):
                require(
                    low - self._slack <= seen <= high + self._slack,
                    f"the similarity is declared to lie in [{low:g}, {high:g}], but takes the "
                    f"value {seen:.6g} on these data",
                )
        domain = "at all points" if everywhere else "on the whole unit ball"
        assumed.append(f"What is declared about the similarity is true {domain}.")

    def _require_unit_ball(self) -> None:
        require_rows_in_ball(self._X, self._assumed)
        require_unit_ball(self._landmarks, "a landmark")

    @cached_property
    def _probes(self) -> Points:
        return np.concatenate(
            [subsample(self._X, _MAX_PROBES), subsample(self._landmarks, _MAX_PROBES)]
        )

    @cached_property
    def _gram(self) -> Array:
        return self._similarity.matrix(self._probes, self._probes)

    def lipschitz(self) -> float:
        """Return the similarity's Lipschitz constant in its first argument, on the unit ball."""
        self._require_unit_ball()
        if (declared := self._similarity.lipschitz) is None:
            raise HypothesisError(
                "the similarity has no declared Lipschitz constant; see DeclaredSimilarity"
            )
        if not self._similarity.is_proved:
            changes = pdist(self._gram, "chebyshev")
            require(
                (changes <= declared * pdist(self._probes) + self._slack).all(),
                f"the similarity is steeper on these data than its declared constant {declared:g}",
            )
        return float(declared)

    def kappa(self) -> float:
        """Return κ, provided that the similarity is a kernel."""
        require(
            self._similarity.is_kernel,
            "the similarity is not known to be a positive semi-definite kernel",
        )
        require(
            self._similarity.is_proved or not kernel_fault(self._gram, ROUNDING, size=self.bound),
            "the similarity is declared a kernel, but its matrix on these data is not symmetric "
            "and positive semi-definite",
        )
        return math.sqrt(self.bound)

    def feature_lipschitz(self) -> float:
        """Return a Lipschitz constant of the map from x to K(·, x) in the Hilbert space."""
        if not self._similarity.is_proved or (speed := self._similarity.feature_lipschitz) is None:
            raise HypothesisError(
                "how fast K(·, x) moves with x is known only for Gaussian and Bilinear"
            )
        return speed


class Ball(NamedTuple):
    """A ball of a kernel's Hilbert space, fixed in advance, that holds every possible fit."""

    radius: float
    kappa: float


class LandmarkClass(NamedTuple):
    """The scores with ‖α‖₁ ≤ 1/γ over some landmarks."""

    n_landmarks: int
    gamma: float
    similarity_bound: float


class LearnerConstants:
    """One fitted model and its training data.

    A subclass checks in ``__init__`` the hypotheses that all bounds share, and overrides the
    methods for which the book has a theorem about its learner.
    """

    def __init__(
        self, X: Points, y: Array, scores: Array, loss: Loss, assumed: Assumptions
    ) -> None:
        self.X, self.y, self.n, self.loss, self.assumed = X, y, len(X), loss, assumed
        self.training_loss = float(loss(scores, y).mean())

    def compression_size(self) -> tuple[int, int]:
        """Return the size of the compression set, and the number of rows that it is among."""
        raise HypothesisError(
            "it is a bound for LandmarkClassifier, and TikhonovClassifier with the hinge loss"
        )

    def find_constants(self) -> None:
        """Check the hypotheses that all bounds on the gap share. The methods below come after."""
        raise NotImplementedError

    def loss_lipschitz(self) -> float:
        """Return L, the loss's Lipschitz constant in the score."""
        require(np.isfinite(self.loss.lipschitz), f"the {self.loss.name} loss is not Lipschitz")
        return self.loss.lipschitz

    def loss_bound(self) -> float:
        """Return B, the largest loss of any fit that the learner can return."""
        raise HypothesisError("no bound on this learner's loss is known")

    def score_lipschitz(self) -> float:
        """Return a Lipschitz constant in x that is valid for the score of every possible fit."""
        raise HypothesisError("this learner is not known to be robust")

    def beta(self) -> float:
        """Return the learner's uniform stability."""
        raise HypothesisError("this learner is not known to be uniformly stable")

    def ball(self) -> Ball:
        raise HypothesisError("this learner is not known to stay in a fixed Hilbert ball")

    def fixed_landmarks(self) -> LandmarkClass:
        raise HypothesisError("it is a bound for LandmarkClassifier")

    def training_landmarks(self) -> LandmarkClass:
        raise HypothesisError("it is a bound for LandmarkClassifier")

    def empirical_complexity(self) -> float:
        """Bound the complexity, on this sample, of a fixed class that holds every possible fit."""
        raise HypothesisError("this learner is not known to stay in a fixed class")


class L1BallConstants(LearnerConstants):
    """What holds for every α with ‖α‖₁ ≤ 1/γ, however it was found. ``values`` is K on X."""

    similarity: Similarity
    landmarks: Points
    values: Array
    gamma: float

    def find_constants(self) -> None:
        self.constants = SimilarityConstants(
            self.similarity, self.X, self.landmarks, self.values, self.assumed
        )

    def score_lipschitz(self) -> float:
        return self.constants.lipschitz() / self.gamma

    def ball(self) -> Ball:
        if self.similarity.is_proved and self.similarity.is_linear:
            # Whatever A is, the score is linear, and its weight vector is no longer than ‖A‖/γ.
            return Ball(self.constants.bound / self.gamma, 1.0)
        kappa = self.constants.kappa()
        return Ball(kappa / self.gamma, kappa)

    def fixed_landmarks(self) -> LandmarkClass:
        self.assumed.refuse(*frozen_parts(self.similarity))
        return LandmarkClass(len(self.landmarks), self.gamma, self.constants.bound)

    def empirical_complexity(self) -> float:
        return empirical_landmark_complexity(self.values, self.fixed_landmarks().gamma)
