"""What learners share: scikit-learn's conventions, the sign of a score, and a Gram matrix."""

from contextlib import suppress
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import lapack
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import InputTags, Tags
from sklearn.utils.validation import check_is_fitted

from goodsim import _validation as check
from goodsim._identity import Fingerprint
from goodsim._similarities import Gaussian, Similarity, SimilarityLike, as_similarity, own_copy
from goodsim._validation import Array, Points

_MAX_ROWS = 20_000
# Relative to the trace: rounding alone can make a Gram matrix this asymmetric or indefinite.
_GRAM_TOLERANCE = 1e-10


class Learner(BaseEstimator):
    # The attribute that only a successful fit sets.
    _coefficients: ClassVar[str]
    # The parameter that holds the similarity, which says what a point is.
    _similarity_parameter: ClassVar[str] = "similarity"
    _takes_precomputed: ClassVar[bool] = False
    # Of the training sample. A model stored by release 0.1.0 has none.
    _fingerprint: Fingerprint | None = None

    @property
    def fingerprint(self) -> Fingerprint | None:
        """What recognises the training sample."""
        return self._fingerprint

    def fitted_similarity(self, *, fitted: bool = True) -> Similarity:
        """Return the similarity that was used, or the one that the next fit will read points by."""
        given = getattr(self, self._similarity_parameter + "_" * fitted, None)
        if given is None:
            return Similarity()
        return as_similarity(given, precomputed=self._takes_precomputed)

    def _start_fit(self, X: Any, y: Any) -> Points:
        """Return the points. A fit that fails must not leave half of the old model."""
        self.__dict__.pop(self._coefficients, None)
        check.aligned(X=X, y=y)
        return self.fitted_similarity(fitted=False).read_for(self, X, reset=True)

    def read_points(self, X: Any) -> Points:
        check_is_fitted(self)
        return self.fitted_similarity().read_for(self, X, reset=False)

    def _fit(self, X: Points, y: Array) -> None:
        raise NotImplementedError

    def evaluate(self, X: Points) -> Array:
        raise NotImplementedError

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, self._coefficients)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        with suppress(TypeError, ValueError):  # fit will say what is wrong with the similarity
            tags.input_tags = InputTags(**self.fitted_similarity(fitted=False).input_tags)
        return tags


class BinaryClassifier(ClassifierMixin, Learner):
    classes_: NDArray[Any]

    def fit(self, X: ArrayLike, y: ArrayLike, *, classes: ArrayLike | None = None) -> Self:
        """Learn from the points ``X`` and their labels ``y``.

        If ``y`` might hold only one class, as some samples of an experiment do, name both in
        ``classes``.
        """
        self._fit(*self._read_examples(X, y, classes))
        return self

    def _read_examples(self, X: Any, y: Any, classes: Any = None) -> tuple[Points, Array]:
        """Record the two classes, and return the points and their labels as ±1."""
        X = self._start_fit(X, y)
        if classes is None:
            self.classes_, codes = check.class_labels(y, len(X))
            check.require_two(self.classes_, "use sklearn.multiclass.OneVsRestClassifier")
            return X, 2.0 * codes - 1.0
        if np.shape(classes) != (2,) or len(np.unique(classes)) != 2:
            raise ValueError(f"classes must be two different labels, got {classes!r}.")
        self.classes_, signs = check.signs(y, len(X), np.unique(classes))
        return X, signs

    def decision_function(self, X: ArrayLike) -> Array:
        """Return the score f(x) of each row."""
        return self.evaluate(self.read_points(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return ``classes_[1]`` where the score is above zero, and ``classes_[0]`` elsewhere."""
        positive = self.evaluate(self.read_points(X)) > 0
        return self.classes_[positive.astype(int)]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> float:
        """Return the share of the rows that are predicted correctly."""
        check.aligned(X=X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X)
        # scikit-learn's accuracy refuses labels such as ±0.5, or intervals.
        labels, codes = check.categories(y, len(predicted))
        if isinstance(labels[0], str) != isinstance(predicted[0], str):
            raise ValueError(f"y has labels such as {labels.item(0)!r}, not {self.classes_}.")
        return float(np.average(predicted == labels[codes], weights=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class KernelLearner(Learner):
    _coefficients, _similarity_parameter = "dual_coef_", "kernel"
    kernel: SimilarityLike | None
    dual_coef_: Array

    def _gram(self, X: Points, y: Array) -> Array:
        """Record the kernel and the training sample, and return the kernel's values on it."""
        owner = type(self).__name__
        require_few_rows(len(X), owner)
        self.kernel_ = Gaussian() if self.kernel is None else own_copy(self.kernel)
        kernel = self.fitted_similarity()
        fault = None if kernel.is_kernel in (None, True) else "has is_kernel=False"
        if not fault:
            gram = kernel.matrix(X, X)
            fault = None if kernel.is_proved else kernel_fault(gram, _GRAM_TOLERANCE)
        if fault:
            raise ValueError(
                f"{owner} needs a symmetric, positive semi-definite kernel, but {self.kernel_!r} "
                f"{fault}. LandmarkClassifier takes any similarity."
            )
        self.X_fit_, self._fingerprint = X.copy(), Fingerprint.of(X, y)
        return gram

    def evaluate(self, X: Points) -> Array:
        return self.fitted_similarity().scores(X, self.X_fit_, self.dual_coef_)


def require_few_rows(n: int, owner: str) -> None:
    instead = (
        f"Their kernel matrix would fill {8e-9 * n**2:.1f} GB. Fit a random subset of the rows, or "
        "classify with LandmarkClassifier."
    )
    check.size(n, _MAX_ROWS, "rows", owner=owner, instead=instead)


def kernel_fault(gram: Array, tolerance: float, *, size: float = 0.0) -> str | None:
    """Say how a matrix fails to be symmetric and positive semi-definite, beyond rounding.

    ``tolerance`` is relative to its diagonal, or to the ``size`` of its entries if that is known.
    """
    if not gram.any():
        return None
    slack = check.rounding(gram, tolerance) * (size * len(gram) or np.abs(gram.diagonal()).sum())
    if np.abs(gram - gram.T).max() > slack:
        return "is not symmetric"
    lifted = gram.copy()
    np.fill_diagonal(lifted, gram.diagonal() + slack)
    _, failed = lapack.dpotrf(lifted.T, overwrite_a=True)
    return "has a negative eigenvalue" if failed else None
