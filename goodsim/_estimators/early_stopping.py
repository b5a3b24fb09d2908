"""Gradient descent with no penalty, stopped after a fixed number of steps (chapter 13)."""

import numpy as np
from scipy.special import expit

from goodsim import _validation as check
from goodsim import losses
from goodsim._estimators.base import BinaryClassifier, KernelLearner
from goodsim._parallel import progress_bar
from goodsim._similarities import SimilarityLike
from goodsim._validation import Array, Points


class EarlyStoppingClassifier(BinaryClassifier, KernelLearner):
    """Take T steps of gradient descent on the mean logistic loss, from f = 0, in a kernel's space.

    There is no intercept and no penalty: T steps of size h act like λ = 1/(2hT) in
    `TikhonovClassifier`, whose rules for kernels and size apply here too.

    Parameters
    ----------
    kernel : similarity, optional
        A positive semi-definite similarity. None means ``Gaussian()``.
    steps : int
        The number T of steps.
    step_size : float
        Their size h. The stability theorem needs h ≤ 8/κ², and the risk bound h ≤ 4/κ².

    Attributes
    ----------
    dual_coef_, X_fit_ : (n,) and (n, d) arrays
        The score is ``kernel_(X, X_fit_) @ dual_coef_``.
    kernel_, loss_ : similarity and Loss
        The kernel and the loss that were used.
    classes_ : (2,) array
        A score above zero predicts ``classes_[1]``.

    Examples
    --------
    >>> from goodsim import Bilinear
    >>> model = EarlyStoppingClassifier(Bilinear(), steps=1).fit([[1.0], [-1.0]], ["yes", "no"])
    >>> model.decision_function([[1.0]])
    array([2.])
    """

    def __init__(
        self, kernel: SimilarityLike | None = None, *, steps: int = 100, step_size: float = 4.0
    ) -> None:
        self.kernel = kernel
        self.steps = steps
        self.step_size = step_size

    def _fit(self, X: Points, y: Array) -> None:
        steps = check.count("steps", self.steps, minimum=0)
        step_size = check.positive("step_size", self.step_size)
        gram, coef = self._gram(X, y), np.zeros(len(X))
        with progress_bar("Descending", steps) as advance:
            for _ in range(steps):
                coef += step_size / len(X) * y * expit(-y * (gram @ coef))
                advance(1)
        self.loss_, self.dual_coef_ = losses.logistic, coef
