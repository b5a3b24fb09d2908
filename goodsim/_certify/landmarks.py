"""The learner of `certify`: landmarks from the rows set aside, and coefficients from the rest."""

import functools
import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

from goodsim import _identity as identity
from goodsim import _validation as check
from goodsim._bounds_for.rules import bounds_on_error
from goodsim._certify.search import Objective, search, size
from goodsim._estimators.base import BinaryClassifier
from goodsim._estimators.landmarks import median_distance
from goodsim._estimators.scaler import UnitBallScaler
from goodsim._hypotheses import require_pair_by_pair
from goodsim._parallel import progress_bar
from goodsim._similarities import Gaussian, Similarity, own_copy
from goodsim._solvers.l1_hinge import solve
from goodsim._validation import Array, Indices, Points
from goodsim.bounds import Bound, sparsity
from goodsim.bounds._compression import description_length
from goodsim.bounds._concentration import error_limit

# The J similarities are Gaussians with these multiples of the landmarks' median distance as width.
WIDTHS = (1.0, 0.5, 0.25, 0.125)
GAMMAS = (0.1, 0.03, 0.01, 0.003)
_ROWS_PER_VALIDATION_ROW = 4
# The bound pays for any search, so a subsample may do the searching. The sparse search gets a
# smaller one, since it slows twice over: more rows also pay for more landmarks.
_MAX_ROWS_SEARCHED, _SPARSE_SUBSAMPLE = 20_000, 13_000
ANY_MODEL = "pass a classifier of your own, as in certify(X, y, estimator=model)"


class CertifiedClassifier(BinaryClassifier):
    """The landmark classifier that a certificate covers. `certify` makes it; it takes raw rows.

    Attributes
    ----------
    scaler_ : UnitBallScaler or None
        Fitted on the rows that were set aside. A similarity of your own gets the points unscaled.
    landmarks_ : array
        The distinct points among those, scaled if there is a scaler.
    similarity_ : similarity
        The Gaussian that was chosen, or your own.
    alpha_ : (m,) array
        The coefficients. Under the sparsity certificate they are whole numbers, mostly zero.
    classes_ : (2,) array
        The labels that stand for −1 and +1.
    """

    _coefficients, _takes_precomputed = "alpha_", True
    scaler_: UnitBallScaler | None
    landmarks_: Points
    similarity_: Any
    alpha_: Array

    def fit(self, X: ArrayLike, y: ArrayLike, *, classes: ArrayLike | None = None) -> NoReturn:
        """Refuse, because the certificate would not cover the result."""
        raise TypeError(
            "A certificate covers one classifier, which cannot be fitted again. Call "
            "goodsim.certify(X, y) for a new classifier with its own certificate, or test this one "
            "on new rows with goodsim.certify_test_set(y, model.predict(X))."
        )

    def fitted_similarity(self, *, fitted: bool = True) -> Similarity:
        return super().fitted_similarity()  # it has no parameters, and so no next fit

    def evaluate(self, X: Points) -> Array:
        used, scores = np.flatnonzero(self.alpha_), np.zeros(len(X))
        if not len(used):
            return scores
        is_own = self.scaler_ is None
        similarity = self.fitted_similarity() if is_own else _ExactGaussian(self.similarity_.sigma)
        for rows, values in similarity.blocks(_scaled(self, X), self.landmarks_[used]):
            # A matrix product rounds differently for different batches, and a score near zero could
            # then change sign. A row must get the same prediction in any batch.
            for coefficient, column in zip(self.alpha_[used], values.T, strict=True):
                scores[rows] += coefficient * column
        return scores


class _ExactGaussian(Gaussian):
    """Computes each value from its own pair alone, and so to the same last bit in any batch."""

    def _evaluate(self, X: Array, landmarks: Array, A: Array) -> Array:
        return np.exp(cdist(X, landmarks, "sqeuclidean") / (-2 * self.sigma**2))


def _scaled(model: CertifiedClassifier, X: Points) -> Points:
    # NumPy adds up a row's squares in an order that depends on the layout in memory.
    return X if model.scaler_ is None else model.scaler_.transform(np.ascontiguousarray(X))


class LandmarkLearner:
    """Reads a table, and learns a `CertifiedClassifier` from the rows that it is then allowed."""

    def __init__(self, similarity: Any, X: Any, classes: NDArray[Any], labels: Indices) -> None:
        self.model = model = CertifiedClassifier()
        model.scaler_, model.similarity_ = None, own_copy(similarity)
        self.n_similarities = len(WIDTHS) if similarity is None else 1
        try:
            self.X = model.fitted_similarity().read_for(model, X, reset=True)
        except ValueError as error:
            if similarity is not None:
                raise
            raise ValueError(f"{error} To keep X as it is, {ANY_MODEL}.") from None
        check.require_two(classes, ANY_MODEL)
        model.classes_, self.y = classes, 2.0 * labels - 1.0

    def fit(
        self, set_aside: Indices, training: Indices, method: str, delta: float, *, has_groups: bool
    ) -> CertifiedClassifier:
        model, rows, self.is_sparse, self.delta = self.model, training, method == "sparsity", delta
        # Every choice that the bound does not pay for is made here, on the rows set aside.
        similarities = self._fix_similarities(set_aside)
        n = len(rows) if has_groups else len(self.X)  # the test groups must have no influence
        if n > _MAX_ROWS_SEARCHED:
            share = (_SPARSE_SUBSAMPLE if self.is_sparse else _MAX_ROWS_SEARCHED) / n
            rows = rows[np.linspace(0, len(rows) - 1, int(share * len(rows))).astype(np.intp)]
        X, y = _scaled(model, self.X[rows]), self.y[rows]

        # The user's similarity may be costly, so its values serve the other bounds too.
        own = similarities[0].matrix(X, model.landmarks_) if model.scaler_ is None else None
        self._values = own if len(rows) == len(training) else None

        with progress_bar("Learning the classifier", len(similarities)) as advance:

            def matrix(index: int) -> Array:
                advance(index > 0)
                if own is None:
                    return similarities[index].matrix(X, model.landmarks_)
                # The search expects values of about 1. Only signs matter; powers of 2 are exact.
                return np.ldexp(own, -math.ceil(math.log2(np.abs(own).max() or 1.0)))

            if self.is_sparse:
                bound = sparsity_objective(len(y), len(model.landmarks_), delta, len(similarities))
                chosen, model.alpha_ = search(map(matrix, range(len(similarities))), y, bound)
            else:
                chosen, model.alpha_ = train(matrix, len(similarities), y)
        if model.scaler_ is not None:
            model.similarity_ = Gaussian(similarities[chosen].sigma)
        return model

    def _fix_similarities(self, rows: Indices) -> list[Any]:
        """Set the scaler and the landmarks from these rows; return the similarities on offer."""
        model = self.model
        if model.similarity_ is None:
            model.scaler_ = UnitBallScaler().set_output(transform="default").fit(self.X[rows])
            model.landmarks_ = np.unique(_scaled(model, self.X[rows]), axis=0)
            return [_ExactGaussian(share * median_distance(model.landmarks_)) for share in WIDTHS]
        own = model.fitted_similarity()
        landmarks = own.as_landmarks(self.X, rows)
        model.landmarks_ = landmarks[identity.distinct(landmarks)[0]]
        require_pair_by_pair(own, self.X, model.landmarks_)
        return [own]

    def predict(self, rows: Indices) -> Indices:
        """Return the number of each row's predicted class, by the rule of the finished model."""
        return (self.model.evaluate(self.X[rows]) > 0).astype(np.intp)

    def sparsity_bound(self, errors: int, n: int) -> Bound:
        support, bits = size(self.model.alpha_)
        return sparsity(
            errors=errors,
            n=n,
            landmarks=len(self.model.landmarks_),
            support=support,
            bits=bits,
            delta=self.delta,
            similarities=self.n_similarities,
        )

    def other_bounds(self, training: Indices) -> dict[str, float | str]:
        X, y = _scaled(self.model, self.X[training]), self.y[training]
        found = bounds_on_error(self.model, X, y, self._values, self.delta / self.n_similarities)
        reason = {"Sparsity certificate": "it needs whole-number coefficients"}
        return found if self.is_sparse else reason | found


def sparsity_objective(
    n: int, landmarks: int, delta: float, similarities: int = len(WIDTHS)
) -> Objective:
    """Return the value of the sparsity certificate as a function that is quick to call."""

    @functools.cache
    def objective(errors: int, support: int, bits: int) -> float:
        length = description_length(
            landmarks=landmarks, support=support, bits=bits, similarities=similarities
        )
        return error_limit(errors, n, math.log(delta) - length)

    return objective


def train(matrix: Callable[[int], Array], choices: int, y: Array) -> tuple[int, Array]:
    """Choose a similarity and γ on a validation set, then solve the L1 hinge problem on all rows.

    ``matrix(j)`` holds the values of the j-th similarity. Its rows are already shuffled.
    """
    first, trials = len(y) // _ROWS_PER_VALIDATION_ROW, []
    for index in range(choices):
        K = matrix(index)
        Z = K[first:] * y[first:, None]
        for gamma in GAMMAS:
            wrong = (K[:first] @ solve(Z, gamma).alpha > 0) != (y[:first] > 0)
            trials.append((int(wrong.sum()), -gamma, index))
    _, negated_gamma, index = min(trials)  # among equals, the larger margin
    return index, solve(matrix(index) * y[:, None], -negated_gamma).alpha
