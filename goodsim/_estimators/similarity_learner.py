"""Learning the matrix of a bilinear similarity (chapter 14)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from goodsim import _validation as check
from goodsim._estimators.base import BinaryClassifier, require_few_rows
from goodsim._identity import Fingerprint
from goodsim._similarities import LearntBilinear
from goodsim._solvers import MAX_GAP
from goodsim._solvers.tikhonov import duality_gap, solve
from goodsim._validation import Array
from goodsim.losses import hinge

_MAX_COLUMNS = 5000
# Far beyond what can be solved, and far from overflow.
_MAX_COORDINATE = 1e50


class SimilarityLearner(BinaryClassifier):
    r"""Learn the matrix A that makes the similarity xᵀAx′ as good as a norm penalty allows.

    With μ the mean of yx over the reasonable examples, ``fit`` solves

    .. math::

        \min_A\ \frac1n \sum_{i=1}^n \max\Big(0,\ 1 - \frac{y_i\, x_i^\top A \mu}{\gamma}\Big)
        + \lambda \|A\|_F^2 .

    The solution has rank at most one. The learner is also a classifier, with the vote xᵀAμ/γ as its
    score. There may be at most 20,000 rows and 5,000 columns. Scale the data first: ``fit`` refuses
    points so large that rounding errors hide the minimum.

    Parameters
    ----------
    gamma : float
        The margin γ.
    lam : float
        The weight λ of the penalty.
    reasonable : int or (X, y), optional
        How many of the first training rows are reasonable, or separate labelled examples. None
        means all training rows.

    Attributes
    ----------
    similarity_ : Bilinear
        The result, ready for ``LandmarkClassifier(learner.similarity_)``.
    A_ : (d, d) array
        Its matrix.
    mu_, coef_ : (d,) arrays
        μ, and the weights Aμ/γ of the score.
    duality_gap_ : float
        The most by which the objective can exceed its minimum, at most 1e-6.
    classes_ : (2,) array
        A score above zero predicts ``classes_[1]``.

    Examples
    --------
    >>> learner = SimilarityLearner(gamma=0.5).fit([[0.5, 0.0], [-0.5, 0.0]], ["yes", "no"])
    >>> learner.A_.round(6)
    array([[2., 0.],
           [0., 0.]])
    """

    _coefficients = "coef_"

    def __init__(
        self,
        *,
        gamma: float = 0.1,
        lam: float = 1e-3,
        reasonable: int | tuple[ArrayLike, ArrayLike] | None = None,
    ) -> None:
        self.gamma = gamma
        self.lam = lam
        self.reasonable = reasonable

    def _fit(self, X: Array, y: Array) -> None:
        gamma, lam = check.positive("gamma", self.gamma), check.positive("lam", self.lam)
        require_few_rows(len(X), "SimilarityLearner")
        instead = "Its matrix has an entry for each pair. Reduce them first, as by PCA."
        check.size(X.shape[1], _MAX_COLUMNS, "columns", owner="SimilarityLearner", instead=instead)
        points, labels = self._reasonable_examples(X, y)
        mu = labels @ points / len(points)
        length = float(np.linalg.norm(mu))
        # Only Aμ is scored, so A = u μᵀ/‖μ‖, and u is a linear SVM on rescaled points.
        u, gap = _linear_svm(X * (length / gamma), y, lam)
        self.A_ = np.outer(u, mu / (length or 1.0))
        self.similarity_ = LearntBilinear(self.A_, norm_bound=1 / math.sqrt(2 * lam))
        self._fingerprint = Fingerprint.of(X, y)
        self.mu_, self.duality_gap_, self.coef_ = mu, gap, self.A_ @ mu / gamma

    def _reasonable_examples(self, X: Array, signs: Array) -> tuple[Array, Array]:
        if self.reasonable is None:
            return X, signs
        if isinstance(self.reasonable, tuple) and len(self.reasonable) == 2:
            table, y = self.reasonable
            check.aligned(X=table, y=y)
            X = check.features(self, table, reset=False)
            return X, check.signs(y, len(X), self.classes_)[1]
        if not np.isscalar(self.reasonable):
            raise TypeError("reasonable must be None, a number of rows, or a pair (X, y).")
        count = check.count("reasonable", self.reasonable, maximum=len(X))
        return X[:count], signs[:count]

    def evaluate(self, X: Array) -> Array:
        return X @ self.coef_


def _linear_svm(X: Array, y: Array, lam: float) -> tuple[Array, float]:
    """Return the weights that minimise the mean hinge loss plus λ‖u‖², and their duality gap."""
    if np.abs(X).max() <= _MAX_COORDINATE:
        coef = solve(gram := X @ X.T, y, lam, hinge)
        if (gap := duality_gap(coef, gram @ coef, y, lam, hinge)) <= MAX_GAP:
            return coef @ X, gap
    raise ValueError(
        "SimilarityLearner cannot find its minimum, because rounding errors swamp points this "
        "large. Put a UnitBallScaler in front of it, or raise gamma or lam."
    )
