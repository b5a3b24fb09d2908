"""Similarities: what each must answer for, the three of the book, and the user's own."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, clone

from goodsim import _identity as identity
from goodsim import _validation as check
from goodsim._parallel import progress_bar
from goodsim._validation import Array, Indices, Mask, Points

# What a user may pass: one of the library's objects, or a function (points, landmarks) -> matrix.
SimilarityLike = Callable[[Any, Any], ArrayLike]

# 8 GB of doubles: ten times a problem of 100,000 points and 1,000 landmarks.
_MAX_ENTRIES = 10**9
# Relative to the largest eigenvalue: a matrix built as LᵀL has rounding errors of this size.
_EIGENVALUE_TOLERANCE = 1e-14
# The terms of an expanded square cancel. Up to this size, what is left errs by about 1e-12.
_LARGEST_EXPANDED = 1e4
# Beyond these, σ² is out of the range of a float.
_NARROWEST, _WIDEST = 1e-150, 1e150
# A learnt matrix is the solution of a problem solved to a tolerance.
_LEARNT_NORM_TOLERANCE = 1e-6
# Relative to the size of a declared range: an excess this small is rounding.
ROUNDING = 1e-9
_WANTED_SHAPE = (
    "A similarity takes n points and m landmarks, and returns an (n, m) array. Wrap a function of "
    "one pair of points in goodsim.ObjectSimilarity(function), with vectorized=False."
)


class Similarity(BaseEstimator):
    """The protocol. Its defaults describe a function of vectors about which nothing is known.

    Only calling it and the first three attributes are public. The rest is for the library.
    """

    #: A Lipschitz constant in the first argument, on the unit ball.
    lipschitz: Any = None
    #: The least and the greatest value.
    value_range: Any = None
    #: Whether it is symmetric and positive semi-definite; None if nobody has said.
    is_kernel: Any = None

    # Whether the range holds at every point, and not only on the unit ball.
    range_holds_everywhere: Any = False
    # Whether each value is sure to depend on its own pair alone.
    pair_by_pair: Any = False
    # Whether the constants are theorems, and whether it was fitted to some rows.
    is_proved: Any = False
    is_learnt: Any = False
    # A Lipschitz constant of the map from x to K(·, x), if it is a kernel and one is known.
    feature_lipschitz: Any = None
    # Whether its scores are linear in x; None if only trying can tell.
    is_linear: Any = None
    # What scikit-learn is told about the points.
    input_tags: ClassVar[dict[str, bool]] = {"sparse": True}
    # 2 MB, so that a block stays in the processor's cache while the similarity works on it.
    _block_entries: Any = 2**18
    _min_rows: Any = 256

    def __call__(self, X: Any, landmarks: Any) -> Array:
        raise NotImplementedError

    def known_in_advance(self) -> "Similarity | None":
        """Return a similarity whose constants cover this one's, and owe nothing to the sample."""
        return self

    def read_points(self, X: Any, name: str = "X") -> Points:
        return check.vectors(X, name=name)

    def read_for(self, model: BaseEstimator, X: Any, *, reset: bool) -> Points:
        """Read the rows given to a model, and record their columns or compare them."""
        return check.features(model, X, reset=reset)

    def read_landmarks(self, given: Any, X: Points) -> Points:
        if len(shape := np.shape(given)) != 2:
            raise ValueError(f"landmarks must be a whole number or a matrix; got shape {shape}.")
        landmarks = self.read_points(given, "landmarks").copy()
        _require_same_dimension(X, landmarks)
        return landmarks

    def as_landmarks(self, X: Points, rows: Indices) -> Points:
        return X[rows]

    def among_rows(self, X: Points, landmarks: Points, *, or_rounded: bool = False) -> Mask:
        """Say which landmarks are rows of X, or else rounded copies of them."""
        return (identity.copies_of if or_rounded else identity.among)(X, landmarks)

    def matrix(self, X: Points, landmarks: Points, signs: Array | None = None) -> Array:
        """Return all the values, each row times its sign if those are given."""
        _require_room(len(X), len(landmarks))
        matrix = np.empty((len(X), len(landmarks)))
        for rows, values in self.blocks(X, landmarks):
            np.multiply(values, 1.0 if signs is None else signs[rows, None], out=matrix[rows])
        return matrix

    def scores(self, X: Points, landmarks: Points, alpha: Array) -> Array:
        """Return the values times ``alpha``, evaluating only the landmarks in use."""
        scores, used = np.zeros(len(X)), np.flatnonzero(alpha)
        if len(used):
            for rows, values in self.blocks(X, landmarks[used]):
                scores[rows] = values @ alpha[used]
        return scores

    def blocks(self, X: Points, landmarks: Points) -> Iterator[tuple[slice, Array]]:
        """Yield the values for a few rows at a time."""
        size = max(self._block_entries // len(landmarks), self._min_rows)
        with progress_bar("Similarities", len(X), shown=len(X) > size) as advance:
            for first in range(0, len(X), size):
                rows = slice(first, first + size)
                yield rows, self._block(X[rows], landmarks)
                advance(len(X[rows]))

    def _block(self, X: Points, landmarks: Points) -> Array:
        """Return some of the values, and refuse the wrong shape, NaN and infinity."""
        values, shape = check.floats(self._values(X, landmarks)), (len(X), len(landmarks))
        if values.shape != shape:
            raise ValueError(
                f"The similarity must return shape {shape}; it returned shape {values.shape}. "
                + _WANTED_SHAPE
            )
        if not np.isfinite(values).all():
            i, j = np.argwhere(~np.isfinite(values))[0]
            value = "NaN" if np.isnan(values[i, j]) else "infinity"
            raise ValueError(f"The similarity returned {value} {_pair(X[i], landmarks[j])}.")
        return values

    def _values(self, X: Any, landmarks: Any) -> ArrayLike:
        return self(X, landmarks)


def _pair(point: Any, landmark: Any) -> str:
    point, landmark = (p if isinstance(p, np.ndarray) else repr(p) for p in (point, landmark))
    return f"for the point {point!s:.60} and the landmark {landmark!s:.60}"


def _require_same_dimension(X: Array, landmarks: Array) -> None:
    if landmarks.shape[1] != X.shape[1]:
        raise ValueError(
            f"X has {X.shape[1]} columns, but the landmarks have {landmarks.shape[1]}."
        )


def _require_room(n: int, m: int) -> None:
    if n * m > _MAX_ENTRIES:
        raise ValueError(
            f"{n:,} points and {m:,} landmarks need {8 * n * m / 1e9:,.1f} GB for their "
            f"similarities, and the limit is {8 * _MAX_ENTRIES / 1e9:g} GB. Use at most "
            f"{_MAX_ENTRIES // n:,} landmarks, or at most {_MAX_ENTRIES // m:,} rows."
        )


class _MatrixSimilarity(Similarity):
    """What the three share: a matrix A, checked at each use, as ``set_params`` may change it."""

    def __init__(self, A: ArrayLike) -> None:
        check.square_matrix(A)
        self.A = A

    def __call__(self, X: ArrayLike, landmarks: ArrayLike) -> Array:
        """Return the (n, m) similarities of n points to m landmarks."""
        X, landmarks = self.read_points(X), self.read_points(landmarks, "landmarks")
        A, d = check.square_matrix(self.A), X.shape[1]
        _require_same_dimension(X, landmarks)
        _require_room(len(X), len(landmarks))
        if A.ndim and len(A) != d:
            raise ValueError(f"A has shape {A.shape}, but the points need shape ({d}, {d}).")
        return self._evaluate(X, landmarks, A)

    def _evaluate(self, X: Array, landmarks: Array, A: Array) -> Array:
        raise NotImplementedError

    @property
    def is_proved(self) -> bool:
        """A user's subclass may compute something else."""
        return type(self).__module__ == __name__

    pair_by_pair = is_proved

    def _square(self) -> Array:
        return np.atleast_2d(check.square_matrix(self.A))

    def _spectrum(self) -> tuple[float, float]:
        """Return a and b: the least numbers ≥ 0 with −b‖u‖² ≤ uᵀAu ≤ a‖u‖² for every u."""
        A = self._square()
        eigenvalues = np.linalg.eigvalsh((A + A.T) / 2)
        a, b = max(float(eigenvalues[-1]), 0.0), max(-float(eigenvalues[0]), 0.0)
        return a, (0.0 if b <= _EIGENVALUE_TOLERANCE * a else b)


class Mahalanobis(_MatrixSimilarity):
    """The similarity K(x, x′) = 1 − (x − x′)ᵀA(x − x′).

    Parameters
    ----------
    A : float or (d, d) array
        A number means that multiple of the identity. The default is the largest multiple that
        keeps K in [−1, 1] on the unit ball.

    Examples
    --------
    >>> K = Mahalanobis()
    >>> K([[1.0, 0.0]], [[1.0, 0.0], [-1.0, 0.0]])
    array([[ 1., -1.]])
    >>> K.lipschitz, K.value_range
    (2.0, (-1.0, 1.0))
    """

    def __init__(self, A: ArrayLike = 0.5) -> None:
        super().__init__(A)

    def _evaluate(self, X: Array, landmarks: Array, A: Array) -> Array:
        values = _quadratic_form(X, landmarks, -A)
        values += 1
        return values

    @property
    def lipschitz(self) -> float:
        """The sharp Lipschitz constant in x on the unit ball, four times the norm of (A + Aᵀ)/2."""
        return 4 * max(self._spectrum())

    @property
    def value_range(self) -> tuple[float, float]:
        """The least and the greatest value on the unit ball."""
        a, b = self._spectrum()
        return 1 - 4 * a, 1 + 4 * b

    @property
    def is_kernel(self) -> bool:
        """Whether K is positive semi-definite, which it is only when it is constant."""
        return self._spectrum() == (0, 0)


class Bilinear(_MatrixSimilarity):
    """The similarity K(x, x′) = xᵀAx′.

    Parameters
    ----------
    A : float or (d, d) array
        A number means that multiple of the identity. A need not be symmetric.
    """

    is_linear = True

    def __init__(self, A: ArrayLike = 1.0) -> None:
        super().__init__(A)

    def _evaluate(self, X: Array, landmarks: Array, A: Array) -> Array:
        return X @ np.dot(A, landmarks.T)

    @property
    def lipschitz(self) -> float:
        """The sharp Lipschitz constant in x on the unit ball, the spectral norm of A."""
        return float(np.linalg.norm(self._square(), 2))

    @property
    def value_range(self) -> tuple[float, float]:
        """The least and the greatest value on the unit ball."""
        return -self.lipschitz, self.lipschitz

    @property
    def is_kernel(self) -> bool:
        """Whether K is symmetric and positive semi-definite, that is, whether A is."""
        A, (a, b) = self._square(), self._spectrum()
        return b == 0 and bool(np.abs(A - A.T).max() <= _EIGENVALUE_TOLERANCE * a)

    @property
    def feature_lipschitz(self) -> float:
        return math.sqrt(self.lipschitz)


class LearntBilinear(Bilinear):
    """A bilinear similarity that says it was learnt, so that no bound takes A as fixed in advance.

    ``norm_bound`` is what was known in advance: no sample gives a larger norm of A.
    """

    is_learnt = True

    def __init__(self, A: ArrayLike, norm_bound: float) -> None:
        super().__init__(A)
        self.norm_bound = norm_bound

    def known_in_advance(self) -> Bilinear | None:
        within = self.lipschitz <= self.norm_bound * (1 + _LEARNT_NORM_TOLERANCE)
        return Bilinear(self.norm_bound) if within else None


class Gaussian(_MatrixSimilarity):
    """The similarity K(x, x′) = exp(−(x − x′)ᵀA(x − x′) / (2σ²)).

    Parameters
    ----------
    sigma : float
        The width σ, from 10⁻¹⁵⁰ to 10¹⁵⁰.
    A : float or (d, d) array
        A number means that multiple of the identity.

    Examples
    --------
    >>> round(Gaussian(sigma=2).lipschitz, 4)
    0.3033
    """

    is_linear = False

    def __init__(self, sigma: float = 0.5, A: ArrayLike = 1.0) -> None:
        self.sigma = sigma
        self._variance()
        super().__init__(A)

    def _variance(self) -> float:
        if not _NARROWEST <= (sigma := check.positive("sigma", self.sigma)) <= _WIDEST:
            raise ValueError(
                f"sigma must lie between {_NARROWEST:g} and {_WIDEST:g}, got {sigma:g}. "
                "Rescale the data."
            )
        return sigma**2

    def _evaluate(self, X: Array, landmarks: Array, A: Array) -> Array:
        exponent = _quadratic_form(X, landmarks, A / (-2 * self._variance()))
        if self.is_kernel:
            np.minimum(exponent, 0, out=exponent)  # rounding must not lift K above 1
        with np.errstate(over="ignore"):
            return np.exp(exponent, out=exponent)

    @property
    def lipschitz(self) -> float:
        """The sharp Lipschitz constant in x on the unit ball, for any A."""
        (a, b), variance = self._spectrum(), self._variance()
        # K is steepest where the quadratic form equals q.
        q = -4 * b if a <= b else min(max(variance - 4 * a * b / (a - b), -4 * b), 4 * a)
        return math.sqrt((a - b) * q + 4 * a * b) * _exp(-q / (2 * variance)) / variance

    @property
    def value_range(self) -> tuple[float, float]:
        """The least and the greatest value on the unit ball."""
        (a, b), variance = self._spectrum(), self._variance()
        return _exp(-2 * a / variance), _exp(2 * b / variance)

    @property
    def is_kernel(self) -> bool:
        """Whether K is positive semi-definite, that is, whether (A + Aᵀ)/2 is."""
        return self._spectrum()[1] == 0

    @property
    def range_holds_everywhere(self) -> bool:
        """A kernel lies in [0, 1] at all points, and only the greatest size is ever used."""
        return self.is_proved and self.is_kernel

    @property
    def feature_lipschitz(self) -> float:
        return math.sqrt(max(self._spectrum())) / self.sigma


def _quadratic_form(X: Array, landmarks: Array, A: Array) -> Array:
    """Return (x − x′)ᵀA(x − x′) for all pairs, each value accurate for its own pair."""
    A = (A + A.T) / 2
    with np.errstate(all="ignore"):
        centre = landmarks.mean(axis=0)
        points, others = X - centre, landmarks - centre
        sizes = (np.einsum("ij,ij->i", P, P).max() for P in (points, others))
        if not np.abs(np.atleast_2d(A)).sum(axis=1).max() * sum(sizes) <= _LARGEST_EXPANDED:
            return _from_differences(X, landmarks, A)
    # Expanding the square takes one matrix product, and no (n, m) temporary.
    mapped = np.dot(others, A)
    left = np.column_stack(
        [points, np.einsum("ij,ij->i", np.dot(points, A), points), np.ones(len(X))]
    )
    right = np.column_stack(
        [-2 * mapped, np.ones(len(others)), np.einsum("ij,ij->i", mapped, others)]
    )
    return left @ right.T


def _from_differences(X: Array, landmarks: Array, A: Array) -> Array:
    if A.ndim == 0:
        return cdist(X, landmarks, "sqeuclidean") * A
    differences = (X - landmark for landmark in landmarks)
    return np.column_stack([np.einsum("ij,ij->i", D @ A, D) for D in differences])


@np.errstate(over="ignore")
def _exp(exponent: float) -> float:
    return float(np.exp(exponent))


def as_similarity(given: Any, *, precomputed: bool = False) -> Similarity:
    """Return whatever a user passed as a similarity, as an object of the protocol."""
    if isinstance(given, Similarity):
        return given
    if precomputed and isinstance(given, str) and given == "precomputed":
        return _Precomputed()
    # A bare function, or a foreign object, whose attributes count as declarations.
    names = "lipschitz", "value_range", "is_kernel"
    declared: dict[str, Any] = {name: getattr(given, name, None) for name in names}
    return DeclaredSimilarity(given, **declared)


def own_copy(given: Any) -> Any:
    """Copy a similarity, so that a later ``set_params`` cannot change a fitted model."""
    return clone(given) if isinstance(given, BaseEstimator) else given


class DeclaredSimilarity(Similarity):
    """Your own similarity of vectors, together with what you have proved about it on the unit ball.

    A bare function is enough for fitting. Most bounds need constants, and take them from here. For
    a range that holds outside the unit ball too, use `ObjectSimilarity`.

    Parameters
    ----------
    function : callable
        Maps (n, d) points and (m, d) landmarks to an (n, m) array.
    lipschitz : float, optional
        A Lipschitz constant in the first argument, valid for every landmark.
    value_range : (float, float), optional
        A lower and an upper bound on the values.
    is_kernel : bool
        Whether the function is symmetric and positive semi-definite.

    Examples
    --------
    >>> K = DeclaredSimilarity(lambda X, L: np.tanh(X @ L.T), lipschitz=1, value_range=(-1, 1))
    >>> K([[0.0]], [[1.0]])
    array([[0.]])
    """

    def __init__(
        self,
        function: SimilarityLike,
        *,
        lipschitz: float | None = None,
        value_range: tuple[float, float] | None = None,
        is_kernel: bool = False,
    ) -> None:
        if not callable(function) or isinstance(function, type):
            raise TypeError(
                "A similarity must be an object such as goodsim.Gaussian(), or a function; got "
                f"{function!r}. LandmarkClassifier and certify take 'precomputed' too."
            )
        if value_range is not None:
            ends = [check.number("value_range", end) for end in np.ravel(value_range)]
            if len(ends) != 2 or ends[0] > ends[1]:
                raise ValueError(f"value_range must be a pair (low, high), got {value_range!r}.")
        if lipschitz is not None:
            check.non_negative("lipschitz", lipschitz)
        self.function = function
        self.lipschitz = lipschitz
        self.value_range = value_range
        self.is_kernel = is_kernel

    def __call__(self, X: ArrayLike, landmarks: ArrayLike) -> Array:
        """Return the (n, m) similarities of n points to m landmarks."""
        return self.matrix(self.read_points(X), self.read_points(landmarks, "landmarks"))

    @property
    def is_learnt(self) -> bool:
        return getattr(self.function, "is_learnt", False)

    def _values(self, X: Any, landmarks: Any) -> ArrayLike:
        try:
            return self.function(X, landmarks)
        except Exception as error:
            error.add_note(f"The similarity failed on {len(X)} points at once. {_WANTED_SHAPE}")
            raise


class ObjectSimilarity(DeclaredSimilarity):
    """Your own similarity of points of any kind: strings, series, sets, graphs.

    ``X`` is then a list, a tuple, an array or a Series of points, which reach ``function`` as they
    are. A fit evaluates each pair of different points once, and a prediction only the landmarks in
    use. If ``function`` returns NaN or leaves ``value_range``, the error names the two points.

    Parameters
    ----------
    function : callable
        ``function(a, b)`` is the similarity of the point a to the landmark b. It may have either
        sign and need not be symmetric. To be pickled, it must not be a lambda.
    value_range : (float, float), optional
        A lower and an upper bound on the values, at all points. Most bounds need it.
    vectorized : bool
        If True, ``function(points, landmarks)`` takes two lists and returns an (n, m) array. Each
        value must depend on its own pair alone, because it is called on blocks.
    is_kernel : bool
        Whether the function is symmetric and positive semi-definite.

    Examples
    --------
    >>> K = ObjectSimilarity(lambda a, b: len(set(a) & set(b)) / len(set(a)), value_range=(0, 1))
    >>> K(["cat", "at"], ["act", "ta"]).round(2)
    array([[1.  , 0.67],
           [1.  , 1.  ]])
    """

    range_holds_everywhere = True
    input_tags: ClassVar = {"one_d_array": True, "two_d_array": False, "string": True}
    _min_rows = 1

    def __init__(
        self,
        function: Callable[[Any, Any], Any],
        value_range: tuple[float, float] | None = None,
        vectorized: bool = False,
        is_kernel: bool = False,
    ) -> None:
        super().__init__(function, value_range=value_range, is_kernel=is_kernel)
        self.vectorized = vectorized

    @property
    def pair_by_pair(self) -> bool:
        return not self.vectorized

    @property
    def _block_entries(self) -> int:
        """Small blocks, so that a slow function moves the progress bar."""
        return 2**16 if self.vectorized else 2**8

    def read_points(self, X: Any, name: str = "X") -> Points:
        return check.objects(X, name=name)

    def read_for(self, model: BaseEstimator, X: Any, *, reset: bool) -> Points:
        if reset:  # an earlier fit may have been on vectors
            for name in ("n_features_in_", "feature_names_in_", "_columns"):
                vars(model).pop(name, None)
        return self.read_points(X)

    def read_landmarks(self, given: Any, X: Points) -> Points:
        return self.read_points(given, "landmarks")

    def matrix(self, X: Points, landmarks: Points, signs: Array | None = None) -> Array:
        _require_room(len(X), len(landmarks))
        (rows, row_of), (columns, column_of) = identity.distinct(X), identity.distinct(landmarks)
        matrix = np.empty((len(X), len(landmarks)))
        for block, values in self.blocks(X[rows], landmarks[columns]):
            matrix[rows[block]] = values.take(column_of, axis=1)
        repeats = np.flatnonzero(rows[row_of] != np.arange(len(X)))
        matrix[repeats] = matrix[rows[row_of[repeats]]]
        return matrix if signs is None else np.multiply(matrix, signs[:, None], out=matrix)

    def _block(self, X: Points, landmarks: Points) -> Array:
        values = super()._block(X, landmarks)
        low, high = (-np.inf, np.inf) if self.value_range is None else self.value_range
        if values.min() < low or values.max() > high:
            excess = np.maximum(low - values, values - high)
            if excess.max() > check.rounding(values, ROUNDING) * max(abs(low), abs(high)):
                i, j = np.argwhere(excess == excess.max())[0]
                raise ValueError(
                    f"The similarity returned {values[i, j]:.10g}, outside its value_range "
                    f"[{low:g}, {high:g}], {_pair(X[i], landmarks[j])}."
                )
        return values

    def _values(self, X: Any, landmarks: Any) -> ArrayLike:
        if self.vectorized:
            return super()._values(X.tolist(), landmarks.tolist())
        values = np.empty((len(X), len(landmarks)))
        for (i, a), (j, b) in itertools.product(enumerate(X), enumerate(landmarks)):
            try:
                values[i, j] = float(self.function(a, b))  # type: ignore[arg-type]
            except Exception as error:
                raise ValueError(f"The similarity failed {_pair(a, b)}: {error!r}") from error
        return values


class _Precomputed(Similarity):
    """A point is its row of similarities to the training points, and a landmark is a column."""

    pair_by_pair = True
    input_tags: ClassVar = {"pairwise": True, "sparse": True}

    def read_for(self, model: BaseEstimator, X: Any, *, reset: bool) -> Points:
        rows, columns = check.vectors(X).shape
        if columns != (n := rows if reset else model.n_features_in_):
            raise ValueError(
                f"A precomputed X needs one column for each of the {n} training points, so it must "
                f"be {'square' if reset else f'of shape {rows, n}'}; got shape {rows, columns}."
            )
        return super().read_for(model, X, reset=reset)

    def read_landmarks(self, given: Any, X: Points) -> Points:
        places = np.array(given)
        is_list = places.ndim == 1 and places.size and places.dtype.kind in "iu"
        if not is_list or places.min() < 0 or places.max() >= len(X):
            raise ValueError(
                "With a precomputed X, landmarks must be a whole number, or a list of positions "
                f"of training points, from 0 to {len(X) - 1}."
            )
        return places

    def as_landmarks(self, X: Points, rows: Indices) -> Points:
        return rows

    def among_rows(self, X: Points, landmarks: Points, *, or_rounded: bool = False) -> Mask:
        return np.ones(len(landmarks), dtype=bool)

    def __call__(self, X: Any, landmarks: Any) -> Array:
        return X[:, landmarks]
