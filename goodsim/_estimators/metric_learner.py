"""Learning the matrix of a Gaussian similarity (chapter 14)."""

import itertools
from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from goodsim import _validation as check
from goodsim._estimators.landmarks import median_distance
from goodsim._estimators.scaler import UnitBallScaler
from goodsim._parallel import one_thread, progress_bar
from goodsim._similarities import Gaussian
from goodsim._validation import Array, Indices, Mask, Seed

_MAX_COLUMNS, _MAX_CLASSES = 500, 100
# At most a million pairs are compared, whatever the size of the table.
_MAX_ROWS, _MAX_VOTERS = 2000, 500
_MAX_STEPS = 40
_GAMMAS, _LAMS = (0.1, 0.03), (0.003, 0.0003)
# The trace of A at the start of the first descent, and of the second.
_TRACES = (8.0, 20.0)
# A learnt metric must beat the fixed one by this many standard errors on the validation rows.
_STANDARD_ERRORS, _MIN_VALIDATION_ROWS = 2.0, 10
# Ridge scores fall short of ±1. A loss at margin 1 would reward larger scores, not fewer mistakes.
_RIDGE, _MARGIN = 0.3, 0.5
# A holds one over the square of each column's spread, which must fit in a float.
_MIN_SPREAD = 1e-100


class LearntGaussian(Gaussian):
    """A Gaussian that says it was learnt, so that no bound takes A as fixed in advance."""

    is_learnt = is_proved = pair_by_pair = True

    def known_in_advance(self) -> None:
        """Nothing caps A in advance, since it grows as the spread of a column shrinks."""


class MetricLearner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    r"""Learn the matrix A that makes the Gaussian exp(−(x − x′)ᵀA(x − x′)/2) a good similarity.

    Put it before a classifier that uses distances, when some columns may be irrelevant. With
    A = LᵀL on the standardised columns, ``fit`` finds a local minimum of

    .. math::

        \frac1n \sum_{i=1}^n \ell\big(y_i\, g_i / \gamma\big) + \lambda \|L\|_F^2 .

    Here ℓ is the hinge loss with its corner rounded, and yᵢgᵢ is half the mean similarity of row i
    to the rest of its class, less half that to the other class. With more than two classes, the
    loss is averaged over the other classes.

    It takes at most 500 columns and 100 classes. Of a long table it uses 2,000 rows, drawn from the
    classes in turn, and compares each with 500 of them.

    Parameters
    ----------
    gamma, lam : float, optional
        The margin γ, and the weight λ of the penalty. If either is None, it is chosen on a quarter
        of the rows, and the plain standardised distance is kept unless it is clearly worse there.
    random_state : int, optional
        The seed for drawing the rows.

    Attributes
    ----------
    similarity_ : Gaussian
        The result, for the columns of X as they are. It says that it was learnt.
    A_, components_ : (d, d) arrays
        Its matrix, and L. Both are in the units of X, and zero for a constant column.
    mean_ : (d,) array
        The point that ``transform`` maps to zero.
    gamma_, lam_ : float or None
        The settings used, or None if the standardised distance was kept.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 4))
    >>> learner = MetricLearner(random_state=0).fit(X, X[:, 0] * X[:, 1] > 0)
    >>> (learner.A_.diagonal() > 0.1).tolist()
    [True, True, False, False]
    """

    def __init__(
        self, gamma: float | None = None, lam: float | None = None, random_state: Seed = None
    ) -> None:
        self.gamma = gamma
        self.lam = lam
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn A from the points ``X`` and their labels ``y``."""
        self.__dict__.pop("A_", None)  # a fit that fails must not leave half of the old metric
        gammas = _GAMMAS if self.gamma is None else [check.positive("gamma", self.gamma)]
        lams = _LAMS if self.lam is None else [check.positive("lam", self.lam)]
        X, codes = self._read(X, y)
        scaler = UnitBallScaler().fit(X)
        if not (varies := np.isfinite(scaler.scale_)).any():
            raise ValueError("MetricLearner has nothing to learn from: every column is constant.")
        if scaler.scale_.min() < _MIN_SPREAD:
            raise ValueError(
                f"Column {scaler.scale_.argmin()} of X varies by less than {_MIN_SPREAD:g}, "
                "which is too little to square. Change its units."
            )
        rows, rank = _classes_in_turn(codes, check.generator(self.random_state))
        Z = ((X[rows] - scaler.mean_) / scaler.scale_)[:, varies]
        settings = list(itertools.product(gammas, lams))
        with one_thread():
            L, self.gamma_, self.lam_ = _learn(Z, codes[rows], settings, validation=rank % 4 == 3)
        self.mean_, self._n_features_out = scaler.mean_, X.shape[1]
        self.components_ = np.zeros((X.shape[1], X.shape[1]))
        self.components_[np.ix_(varies, varies)] = np.diag(L) if L.ndim == 1 else L
        self.components_ /= scaler.scale_
        self.A_ = self.components_.T @ self.components_
        self.similarity_ = LearntGaussian(1.0, self.A_)
        return self

    def _read(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Indices]:
        owner = "MetricLearner"
        check.aligned(X=X, y=y)
        X = check.features(self, X, reset=True)
        instead = "Its matrix has an entry for each pair. Reduce them first, as by PCA."
        check.size(X.shape[1], _MAX_COLUMNS, "columns", owner=owner, instead=instead)
        classes, codes = check.class_labels(y, len(X))
        if len(classes) == 1:
            raise ValueError(f"{owner} needs two classes, but y has one class: {classes.item()!r}.")
        instead = "If y is a measurement, group its values into classes."
        check.size(len(classes), _MAX_CLASSES, "classes", owner=owner, instead=instead)
        return X, codes

    def transform(self, X: ArrayLike) -> Array:
        """Return coordinates in which the learnt metric is the Euclidean distance."""
        check_is_fitted(self, "A_")
        return (check.features(self, X, reset=False) - self.mean_) @ self.components_.T

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags


def objective(L: Array, X: Array, codes: Indices, gamma: float, lam: float) -> tuple[float, Array]:
    """Return the objective and its gradient in L. A vector L stands for a diagonal matrix."""
    Z = _mapped(X, L)
    n, m = len(X), min(len(X), _MAX_VOTERS)  # the first m rows vote
    K = _gaussian(Z, Z[:m])
    np.fill_diagonal(K, 0)  # no row votes on itself
    member = np.eye(codes.max() + 1)[codes]
    voters = np.maximum(member[:m].sum(axis=0) - member * (np.arange(n) < m)[:, None], 1)
    votes = K @ member[:m] / voters
    margins = ((votes * member).sum(axis=1, keepdims=True) - votes) / (2 * gamma)
    shortfall = np.maximum(1 - margins, 0) * (1 - member)
    slope, terms = np.minimum(shortfall, 1), n * (member.shape[1] - 1)
    loss = (slope * (shortfall - slope / 2)).sum() / terms
    # The chain rule, from the loss back to the votes, to each pair, and to the mapped points.
    by_vote = (slope - member * slope.sum(axis=1, keepdims=True)) / (2 * gamma * terms)
    K *= (by_vote / voters) @ member[:m].T
    by_point = K @ Z[:m] - K.sum(axis=1)[:, None] * Z
    by_point[:m] += K.T @ Z - K.sum(axis=0)[:, None] * Z[:m]
    gradient = (by_point * X).sum(axis=0) if L.ndim == 1 else by_point.T @ X
    return loss + lam * np.vdot(L, L), gradient + 2 * lam * L


def _mapped(X: Array, L: Array) -> Array:
    return X * L if L.ndim == 1 else X @ L.T


def _gaussian(Z: Array, others: Array) -> Array:
    exponent = Z @ others.T
    exponent -= (Z**2).sum(axis=1)[:, None] / 2
    exponent -= (others**2).sum(axis=1) / 2
    return np.exp(exponent.clip(-100, 0, out=exponent), out=exponent)  # underflow is slow


def _descend(L: Array, X: Array, codes: Indices, gamma: float, lam: float) -> Array:
    def flat_objective(entries: Array) -> tuple[float, Array]:
        value, gradient = objective(entries.reshape(L.shape), X, codes, gamma, lam)
        return value, gradient.ravel()

    options = {"maxiter": _MAX_STEPS, "ftol": 1e-4}
    found = minimize(flat_objective, L.ravel(), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(L.shape)


def _local_minima(X: Array, codes: Indices, gamma: float, lam: float) -> Iterator[Array]:
    """Descend over diagonal maps, which overfit less, and over all maps.

    A descent may end at a wide Gaussian, whose vote is nearly linear, though it has found the right
    directions. So a second one starts from its result, made narrow again.
    """
    for L in (np.ones(X.shape[1]), np.eye(X.shape[1])):
        for trace in _TRACES:
            L = _descend(L * np.sqrt(trace / (np.vdot(L, L) or 1)), X, codes, gamma, lam)
            yield L


def _learn(
    X: Array, codes: Indices, settings: list[tuple[float, float]], validation: Mask
) -> tuple[Array, float | None, float | None]:
    """Return L, and the γ and λ that gave it."""
    if len(settings) == 1:
        maps = _local_minima(X, codes, *settings[0])
        return min(maps, key=lambda L: objective(L, X, codes, *settings[0])[0]), *settings[0]
    fixed = np.full(X.shape[1], np.sqrt(2 / X.shape[1]))  # a width of half the usual distance
    if validation.sum() < _MIN_VALIDATION_ROWS:
        return fixed, None, None
    baseline, found = _validation_losses(X, codes, validation), []
    with progress_bar("Metrics", 2 * len(_TRACES) * len(settings)) as advance:
        for setting in settings:
            for L in _local_minima(X[~validation], codes[~validation], *setting):
                gains = baseline - _validation_losses(_mapped(X, L), codes, validation)
                found.append((gains, L, setting))
                advance(1)
    gains, L, setting = max(found, key=lambda entry: entry[0].mean())
    if gains.mean() <= _STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains)):
        return fixed, None, None
    return _descend(L, X, codes, *setting), *setting


def _validation_losses(Z: Array, codes: Indices, validation: Mask) -> Array:
    """Score a metric by kernel ridge regression, at LandmarkClassifier's default width."""
    Z = Z / (median_distance(Z[:200]) / 2)
    signs, fitting = 2 * np.eye(codes.max() + 1)[codes] - 1, Z[~validation]
    gram = _gaussian(fitting, fitting) + _RIDGE * np.eye(len(fitting))
    scores = _gaussian(Z[validation], fitting) @ solve(gram, signs[~validation], assume_a="pos")
    return ((1 - signs[validation] * scores / _MARGIN).clip(0, 2) ** 2).mean(axis=1)


def _classes_in_turn(codes: Indices, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """Draw rows from each class in turn; return them, and each one's rank within its class."""
    rank = np.empty_like(codes)
    for code, count in enumerate(np.bincount(codes)):
        rank[codes == code] = rng.permutation(count)
    rows = np.argsort(rank, kind="stable")[:_MAX_ROWS]
    return rows, rank[rows]
