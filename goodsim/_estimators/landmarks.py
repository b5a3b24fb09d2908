"""The sparse classifier of the L1 hinge problem, and its path along γ."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist
from sklearn.base import clone

from goodsim import _validation as check
from goodsim._estimators.base import BinaryClassifier
from goodsim._identity import Fingerprint
from goodsim._parallel import progress_bar
from goodsim._similarities import Gaussian, SimilarityLike, own_copy
from goodsim._solvers.l1_hinge import SOLVERS, solve
from goodsim._validation import Array, Indices, Points, Seed

# The number of pairs grows with the square of the landmarks, and their median has settled by now.
_MAX_LANDMARKS_FOR_WIDTH = 2000


class LandmarkClassifier(BinaryClassifier):
    r"""A sparse linear classifier on the similarities to landmarks, fitted exactly.

    With the labels coded as ±1, ``fit`` solves the L1 hinge problem, the paper's Problem (1):

    .. math::

        \min_\alpha\ \frac1n \sum_{i=1}^n
        \max\Big(0,\ 1 - y_i \sum_{j=1}^m \alpha_j K(x_i, x'_j)\Big)
        \quad\text{subject to}\quad \|\alpha\|_1 \le \frac1\gamma .

    There is no intercept, and the data are never rescaled. Points times landmarks may be at most
    10⁹, which takes 8 GB.

    Parameters
    ----------
    similarity : similarity, function or "precomputed", optional
        One of the book's similarities; an `ObjectSimilarity`, for points of any kind; or any
        function that maps (n, d) points and (m, d) landmarks to an (n, m) array. It need not be
        symmetric or positive semi-definite, but each value must depend on its own pair alone,
        because it is called on blocks. None is a Gaussian whose width is half the median distance
        between the landmarks. With "precomputed", as in ``SVC``, ``X[i, j]`` is the similarity of
        point i to training point j, so ``fit`` takes a square matrix.
    gamma : float
        The margin γ, not the width that ``SVC`` calls gamma. A larger γ tends to use fewer
        landmarks.
    landmarks : int or points
        At most how many training rows to draw as landmarks, or the unlabelled points to use. With
        "precomputed", those are given by their positions among the training points.
    solver : {"auto", "highs", "cvxpy"}
        "auto" is a simplex method made for this problem. Where several α are optimal, it returns
        one of least L1 norm. "highs" is its fallback, and "cvxpy" the readable reference.
    random_state : int, optional
        The seed for drawing the landmarks.

    Attributes
    ----------
    alpha_ : (m,) array
        The coefficients, exactly zero for the landmarks not in use.
    landmarks_ : array
        All the landmarks, in use or not.
    similarity_ : callable
        The similarity used.
    classes_ : (2,) array
        The labels that stand for −1 and +1.
    duality_gap_ : float
        The training hinge loss is at most this far above the optimum. It is recomputed from the
        data, and ``fit`` warns if no solver brings it down to 1e-6.
    n_samples_fit_ : int
        The number of training rows.
    landmarks_from_training_, width_from_landmarks_ : bool
        Whether ``fit`` drew the landmarks from its rows, and whether it took the width from the
        landmarks. `bounds_for` needs to know what was not fixed in advance.

    Examples
    --------
    >>> from goodsim import Bilinear
    >>> X, y = [[0.5, 0.1], [-0.25, 0.0]], ["yes", "no"]
    >>> model = LandmarkClassifier(Bilinear(), gamma=0.25, landmarks=[[1, 0], [0, 1]]).fit(X, y)
    >>> model.alpha_.round(6)
    array([4., 0.])
    >>> model.predict([[0.3, -0.9]]).tolist()
    ['yes']
    """

    _coefficients, _takes_precomputed = "alpha_", True
    _drawn: Indices | None = None

    def __init__(
        self,
        similarity: SimilarityLike | str | None = None,
        *,
        gamma: float = 0.02,
        landmarks: int | ArrayLike = 200,
        solver: str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.similarity = similarity
        self.gamma = gamma
        self.landmarks = landmarks
        self.solver = solver
        self.random_state = random_state

    def _fit(self, X: Points, y: Array) -> None:
        solution = solve(self._set_up(X, y), float(self.gamma), solver=self.solver)
        self.alpha_, self.duality_gap_ = solution.alpha, solution.gap

    @property
    def landmark_rows(self) -> Indices | None:
        """The positions of the training rows that were drawn as landmarks, if that is known."""
        return self._drawn

    def evaluate(self, X: Points) -> Array:
        return self.fitted_similarity().scores(X, self.landmarks_, self.alpha_)

    def _set_up(self, X: Points, signs: Array) -> Array:
        """Fix all that does not depend on γ, and return the signed similarities."""
        reader = self.fitted_similarity(fitted=False)
        check.positive("gamma", self.gamma)
        check.choice("solver", self.solver, SOLVERS)
        self.n_samples_fit_ = len(X)
        self.landmarks_from_training_ = np.isscalar(self.landmarks) or self.landmarks is None
        self.width_from_landmarks_ = self.similarity is None
        if self.landmarks_from_training_:
            m, rng = check.count("landmarks", self.landmarks), check.generator(self.random_state)
            self._drawn = np.sort(rng.choice(len(X), size=min(m, len(X)), replace=False))
            self.landmarks_ = reader.as_landmarks(X, self._drawn)
        else:
            check.same_columns(getattr(self, "_columns", None), self.landmarks, "landmarks")
            self._drawn, self.landmarks_ = None, reader.read_landmarks(self.landmarks, X)
        if self.similarity is None:
            self.similarity_: Any = Gaussian(median_distance(self.landmarks_) / 2)
        else:
            self.similarity_ = own_copy(self.similarity)
        Z = self.fitted_similarity().matrix(X, self.landmarks_, signs)
        self._fingerprint = Fingerprint.of(X, signs)
        return Z


def landmark_path(
    model: LandmarkClassifier, X: ArrayLike, y: ArrayLike, *, gammas: Iterable[float]
) -> list[LandmarkClassifier]:
    """Fit a copy of ``model`` at each γ, several times faster than separate fits.

    All copies share one draw of the landmarks, and each fit starts from the one before.

    Parameters
    ----------
    model : LandmarkClassifier
        Gives every setting but γ. It is left unchanged.
    X, y : arrays
        The training points and their labels.
    gammas : sequence of float
        The margins, in any order.

    Returns
    -------
    list of LandmarkClassifier
        The fitted models, in the order of ``gammas``.

    Examples
    --------
    >>> from goodsim import Bilinear
    >>> model = LandmarkClassifier(Bilinear(), landmarks=[[1.0]])
    >>> path = landmark_path(model, [[0.25], [-0.25]], [1, -1], gammas=[1, 0.5])
    >>> [fit.alpha_.round(6).item() for fit in path]
    [1.0, 2.0]
    """
    if not isinstance(model, LandmarkClassifier):
        raise TypeError(f"model must be a LandmarkClassifier, got {type(model).__name__}.")
    if not np.iterable(gammas) or not (margins := [check.positive("gamma", g) for g in gammas]):
        raise ValueError(f"gammas must be a sequence of one or more margins, got {gammas!r}.")
    shared = clone(model).set_params(gamma=margins[0])
    Z = shared._set_up(*shared._read_examples(X, y))
    path = [copy.copy(shared).set_params(gamma=gamma) for gamma in margins]
    solution = None
    with progress_bar("Margins", len(path)) as advance:
        for fit in sorted(path, key=lambda fit: -fit.gamma):
            solution = solve(Z, fit.gamma, solver=fit.solver, start=solution)
            fit.alpha_, fit.duality_gap_ = solution.alpha, solution.gap
            advance(1)
    return path


def median_distance(landmarks: Array) -> float:
    """Return the median distance between landmarks; if that is 0, between those that differ."""
    some = landmarks[:: 1 + (len(landmarks) - 1) // _MAX_LANDMARKS_FOR_WIDTH]
    # In a unit near the usual size, so that the squares stay in range. A power of 2 is exact.
    unit = 2.0 ** int(np.frexp(np.median(np.abs(some).max(axis=1)))[1] - 1)
    distances = pdist(some / unit) * unit
    if not distances.any():
        return 1.0
    return float(np.median(distances) or np.median(distances[distances > 0]))
