"""Tikhonov regularisation in the reproducing kernel Hilbert space (RKHS) of a kernel (chapter 8).

Its β is in bounds/_tikhonov.py, its solver in _solvers/tikhonov.py, and the tests of chapter 8's
theorems in tests/claims/test_tikhonov_stability.py.
"""

import math
import warnings
from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.exceptions import ConvergenceWarning

from goodsim import _validation as check
from goodsim import losses
from goodsim._estimators.base import BinaryClassifier, KernelLearner
from goodsim._similarities import SimilarityLike
from goodsim._solvers import MAX_GAP
from goodsim._solvers.tikhonov import duality_gap, solve, solve_with_cvxpy
from goodsim._validation import Array

_SOLVERS = {"auto": solve, "cvxpy": solve_with_cvxpy}


class _Tikhonov(KernelLearner):
    """What the classifier and the regressor share: everything but the labels."""

    _losses: tuple[str, ...]

    def __init__(self, kernel: SimilarityLike | None, lam: float, loss: str, solver: str) -> None:
        self.kernel = kernel
        self.lam = lam
        self.loss = loss
        self.solver = solver

    def _fit(self, X: Array, y: Array) -> None:
        owner, lam = type(self).__name__, check.positive("lam", self.lam)
        loss: losses.Loss = getattr(losses, check.choice("loss", self.loss, self._losses))
        solver = _SOLVERS[check.choice("solver", self.solver, _SOLVERS)]
        gram = self._gram(X, y)
        coef = solver(gram, y, lam, loss)
        fitted = gram @ coef
        gap = duality_gap(coef, fitted, y, lam, loss)
        # Tiny labels must not pass merely because every loss is tiny.
        allowed = MAX_GAP * (min(float(loss(0.0, y).mean()), 1.0) or 1.0)
        if not gap <= allowed:
            warnings.warn(
                f"{owner} stopped at a duality gap of {gap:.2g}, above {allowed:.2g}, so the fit "
                "may be inexact. Scale the data, for example with UnitBallScaler, or raise lam.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self.loss_, self.dual_coef_ = loss, coef
        self.norm_, self.duality_gap_ = math.sqrt(max(coef @ fitted, 0.0)), gap


class TikhonovClassifier(BinaryClassifier, _Tikhonov):
    """Minimise (1/n) Σ loss(f(xᵢ), yᵢ) + λ‖f‖² over the Hilbert space of a kernel.

    There is no intercept. With the hinge loss this is a support vector machine whose C is
    1/(2nλ).

    ``fit`` holds the n × n kernel matrix and up to two more arrays of that size, so it refuses
    more than 20,000 rows, at which each takes 3.2 GB.

    Parameters
    ----------
    kernel : similarity, optional
        A positive semi-definite similarity, or a function ``(X, X′) -> array`` that is one. None
        means ``Gaussian()``. It is never tuned to the data, as the stability theorem forbids that.
    lam : float
        The weight λ of the penalty.
    loss : {"hinge", "logistic"}
        The loss of a score.
    solver : {"auto", "cvxpy"}
        "auto" is Newton's method; "cvxpy" is a slower reference.

    Attributes
    ----------
    dual_coef_, X_fit_ : (n,) and (n, d) arrays
        The score is ``kernel_(X, X_fit_) @ dual_coef_``. The score is unique, but where the kernel
        matrix is singular other coefficients give it too.
    kernel_, loss_ : similarity and Loss
        The kernel and the loss that were used.
    norm_ : float
        The norm of f in the kernel's Hilbert space.
    duality_gap_ : float
        The most by which the objective can exceed its minimum. ``fit`` warns if it is over 1e-6.
    classes_ : (2,) array
        A score above zero predicts ``classes_[1]``.

    Examples
    --------
    >>> from goodsim import Bilinear
    >>> model = TikhonovClassifier(Bilinear(), lam=1.0).fit([[1.0], [-1.0]], ["yes", "no"])
    >>> model.decision_function([[1.0], [-0.5]])
    array([ 0.5 , -0.25])
    >>> model.predict([[-0.5]]).tolist()
    ['no']
    """

    _losses = ("hinge", "logistic")

    def __init__(
        self,
        kernel: SimilarityLike | None = None,
        *,
        lam: float = 1e-3,
        loss: str = "hinge",
        solver: str = "auto",
    ) -> None:
        super().__init__(kernel, lam, loss, solver)


class TikhonovRegressor(RegressorMixin, _Tikhonov):
    """Minimise (1/n) Σ loss(f(xᵢ), yᵢ) + λ‖f‖² over the Hilbert space of a kernel, for real y.

    There is no intercept. With the squared loss this is scikit-learn's ``KernelRidge`` with
    ``alpha = n * lam``. The size limit and the attributes are those of `TikhonovClassifier`,
    without ``classes_``.

    Parameters
    ----------
    kernel : similarity, optional
        A positive semi-definite similarity, or a function ``(X, X′) -> array`` that is one. None
        means ``Gaussian()``. It is never tuned to the data, as the stability theorem forbids that.
    lam : float
        The weight λ of the penalty.
    loss : {"squared", "absolute"}
        The loss of a prediction.
    solver : {"auto", "cvxpy"}
        "auto" is a Cholesky factorisation or Newton's method; "cvxpy" is a slower reference.

    Examples
    --------
    >>> from goodsim import Bilinear
    >>> TikhonovRegressor(Bilinear(), lam=1.0).fit([[1.0]], [3.0]).predict([[1.0]])
    array([1.5])
    """

    _losses = ("squared", "absolute")

    def __init__(
        self,
        kernel: SimilarityLike | None = None,
        *,
        lam: float = 1e-3,
        loss: str = "squared",
        solver: str = "auto",
    ) -> None:
        super().__init__(kernel, lam, loss, solver)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the minimiser for the points ``X`` and their targets ``y``."""
        X = self._start_fit(X, y)
        self._fit(X, check.targets(y, len(X)))
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return f(x) for each row."""
        return self.evaluate(self.read_points(X))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the coefficient of determination R² of the predictions."""
        check.aligned(X=X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)
