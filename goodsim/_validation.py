"""Checking what users pass: numbers, points and labels. Each error names what is at fault."""

import datetime
import itertools
import math
import numbers
from collections.abc import Collection, Iterable, Mapping, Set
from typing import Any, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, column_or_1d, validate_data

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
# Vectors as the rows of a matrix of doubles, or points of any other kind in an array of objects.
Points = NDArray[Any]
Seed = int | np.random.Generator | np.random.RandomState | None

# A point scaled to norm 1 can come out a few units in the last place above it.
_BALL_TOLERANCE = 1e-12
_SINGLE_PRECISION_TOLERANCE = 1e-5
# Products of a few such numbers, and sums of many of those, are still within the range of a float.
_MAX_CELL = 1e100
_MAX_DENSE_ENTRIES = 10**8
FOR_REGRESSION = "For a regressor, see the conformal prediction intervals of chapter 15."


def number(name: str, value: SupportsFloat, *, allow_infinite: bool = False) -> float:
    """Return ``value`` as a float. Text, booleans, arrays and NaN are refused."""
    if (
        isinstance(value, bool | np.bool_ | str)
        or not hasattr(value, "__float__")
        or getattr(value, "ndim", 0) != 0
    ):
        raise TypeError(f"{name} must be a number, got {value!r}.")
    result = float(value)
    if math.isnan(result) or (math.isinf(result) and not allow_infinite):
        raise ValueError(f"{name} must be a finite number, got {result}.")
    return result


def positive(name: str, value: SupportsFloat, *, allow_infinite: bool = False) -> float:
    result = number(name, value, allow_infinite=allow_infinite)
    if result <= 0:
        raise ValueError(f"{name} must be greater than 0, got {result:g}.")
    return result


def non_negative(name: str, value: SupportsFloat, *, allow_infinite: bool = False) -> float:
    result = number(name, value, allow_infinite=allow_infinite)
    if result < 0:
        raise ValueError(f"{name} must be at least 0, got {result:g}.")
    return result


def probability(
    name: str, value: SupportsFloat, *, allow_zero: bool = False, allow_one: bool = False
) -> float:
    result = number(name, value)
    if not (0 < result < 1 or (allow_zero and result == 0) or (allow_one and result == 1)):
        interval = f"{'[' if allow_zero else '('}0, 1{']' if allow_one else ')'}"
        raise ValueError(f"{name} must lie in {interval}, got {result:g}.")
    return result


def count(name: str, value: Any, *, minimum: int = 1, maximum: float = math.inf) -> int:
    """Return ``value`` as a Python integer of any size. ``1e6`` is accepted, ``2.5`` is not."""
    is_integer = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not is_integer and not number(name, value).is_integer():
        raise ValueError(f"{name} must be a whole number, got {value}.")
    if value < minimum:
        raise ValueError(f"{name} must be at least {minimum}, got {value}.")
    if value > maximum:
        raise ValueError(f"{name} must be at most {maximum}, got {value}.")
    return int(value)


def choice(name: str, value: str, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")
    return value


def generator(seed: Seed) -> np.random.Generator:
    """Accept NumPy's seeds and scikit-learn's ``random_state`` alike."""
    if isinstance(seed, np.random.RandomState):
        return np.random.default_rng(seed.randint(2**31))
    if seed is None or isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed)
    return np.random.default_rng(count("The random seed", seed, minimum=0))


def square_matrix(value: ArrayLike) -> Array:
    """Return the A of a similarity: a number as an array with no axes, or a square matrix."""
    expected = "A must be a number or a square (d, d) matrix"
    try:
        matrix = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{expected}, got {value!r}.") from None
    if matrix.ndim != 0 and not (matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1] > 0):
        raise ValueError(f"{expected}, got shape {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise ValueError("A contains NaN or infinity.")
    return matrix


def size(amount: int, limit: int, unit: str, *, owner: str, instead: str) -> None:
    """Refuse work that is past a limit, before it starts. The API page lists the limits."""
    if amount > limit:
        raise ValueError(f"{owner} takes at most {limit:,} {unit}, and got {amount:,}. {instead}")


def in_unit_ball(X: Array) -> bool:
    return bool(np.linalg.norm(X, axis=1).max() <= 1 + _BALL_TOLERANCE)


def rounding(values: Array, if_double: float) -> float:
    """Return the relative error to forgive in ``values``: more, if they are in single precision."""
    with np.errstate(over="ignore"):
        # Short numbers such as 0, 1 and ½ fit any precision, and show no sign of rounding.
        fits = [all((row.astype(kind) == row).all() for row in values) for kind in ("f4", "f2")]
    return _SINGLE_PRECISION_TOLERANCE if fits == [True, False] else if_double


def vectors(X: ArrayLike, *, name: str = "X") -> Array:
    """Return ``X`` as a dense, finite matrix of doubles with one row a point."""
    table = _unmasked(X)
    if sparse.issparse(table) or hasattr(table, "sparse"):
        size(
            math.prod(table.shape),
            _MAX_DENSE_ENTRIES,
            "entries, zeros included, in a sparse matrix",
            owner="goodsim",
            instead=f"It would have to make {name} dense. Reduce the columns first, for example "
            "with TruncatedSVD, or give a model of sparse data to certify(X, y, estimator=model).",
        )
        table = table.toarray() if sparse.issparse(table) else table.sparse.to_dense()
    try:
        # scikit-learn's check costs more than a small fit, and Monte Carlo loops make many.
        is_matrix = type(table) is np.ndarray and table.dtype == np.float64 and table.ndim == 2
        matrix = table if is_matrix and table.size else _converted(table, name)
        if not -_MAX_CELL <= matrix.min() <= matrix.max() <= _MAX_CELL:
            raise ValueError(f"{name} must hold finite numbers.")
    except (ValueError, TypeError, OverflowError):
        _refuse_first_bad_cell(table, name)
        raise
    return matrix


def _converted(table: Any, name: str) -> Array:
    """Return a matrix of doubles. Times are refused: NumPy would count them in their own units."""
    dtypes = table.dtypes if hasattr(table, "columns") else [getattr(table, "dtype", None)]
    for dtype in dict.fromkeys(dtypes):
        if str(dtype).lower().startswith(("date", "time", "duration")):
            label = list(getattr(table, "columns", [0]))[list(dtypes).index(dtype)]
            raise ValueError(f"Column {label!r} of {name} holds dates or durations: use numbers.")
    return check_array(table, dtype=np.float64, ensure_all_finite=False)


def objects(X: Any, *, name: str = "X") -> Points:
    """Return a sequence of points of any kind as an array of those very objects."""
    if hasattr(X, "columns") and len(X.columns) == 1:
        X = X[X.columns[0]]
    if hasattr(X, "columns"):
        raise TypeError(
            f"{name} must be a sequence of points, and is a table. Pass one column, as in "
            f"{name}['word'], or its rows, as in list({name}.itertuples(index=False))."
        )
    is_sequence = np.iterable(X) and hasattr(X, "__len__")  # an iterator could be read only once
    if isinstance(X, str | bytes | Mapping | Set) or sparse.issparse(X) or not is_sequence:
        raise TypeError(
            f"{name} must be a list, a tuple, an array or a Series of points; "
            f"got {type(X).__name__}."
        )
    items = _unmasked(X)
    if isinstance(items, np.ndarray):  # its rows would be views, which change when it does
        items = items.tolist() if items.ndim == 1 and items.dtype.kind in "US" else items.copy()
    result = np.fromiter(items, dtype=object)
    if not len(result):
        raise ValueError(f"{name} holds no points.")
    return result


def features(estimator: BaseEstimator, X: Any, *, reset: bool) -> Array:
    """Like `vectors`, and record the columns (``reset``) or compare them with those of ``fit``."""
    columns = list(X.columns) if hasattr(X, "columns") else None
    # A wrong column explains a bad cell, so a table's columns are looked at first.
    table = vectors(X) if columns is None else X
    validate_data(estimator, table, reset=reset, skip_check_array=True)
    if reset:
        estimator._columns = columns
    # scikit-learn compares only text labels, and a file with no header has integer ones.
    same_columns(getattr(estimator, "_columns", None), X, "X")
    return table if columns is None else vectors(X)


def same_columns(expected: Iterable[Any] | None, table: Any, name: str) -> None:
    """Refuse a table whose column labels are not those ``expected``, if both are known."""
    if expected is not None and list(getattr(table, "columns", expected)) != list(expected):
        raise ValueError(
            f"{name} must have the columns {list(expected)}, in the same order; "
            f"got {list(table.columns)}."
        )


def factorise(values: Any, n: int | None, name: str) -> tuple[NDArray[Any], Indices]:
    """Return a column's different values, and each row's place among them. None may be missing."""
    if values is None and name == "y":
        raise ValueError("Learning requires y to be passed, but the target y is None.")
    # NumPy would turn the NaN in ["a", nan], or the 1 in [1, "no answer"], into text.
    cells = np.asarray(_unmasked(values), object if isinstance(values, list | tuple) else None)
    if cells.ndim == 0 or cells.shape[1:] not in ((), (1,)) or not len(cells):
        raise ValueError(
            f"{name} must be a column with one value for each row, and has shape {cells.shape}. "
            "Turn scores or probabilities into labels by classes[scores.argmax(axis=1)], and "
            "several columns into one by table.groupby([...]).ngroup()."
        )
    if n not in (None, len(cells)):
        raise ValueError(f"Got inconsistent sizes: {n:,} rows, and {len(cells):,} in {name}.")
    cells = column_or_1d(cells, warn=True) if cells.ndim > 1 and name == "y" else cells.ravel()
    rows = cells.tolist()
    try:
        places = {value: place for place, value in enumerate(dict.fromkeys(rows))}
    except TypeError as error:
        raise ValueError(f"{name} must hold one number or text for each row ({error}).") from None
    codes = np.fromiter(map(places.__getitem__, rows), np.intp, len(rows))
    for value, place in places.items():
        if _is_missing(value) or value in (math.inf, -math.inf):
            row = np.argmax(codes == place)
            raise ValueError(
                f"{name} is missing (NaN) or infinite in row {row}. Fill it in: dropping such rows "
                "could bias a result. For a missing prediction, write 'no answer'."
            )
    found = np.empty(len(places), cells.dtype)
    found[codes] = cells
    return found, codes


def categories(values: Any, n: int | None, name: str = "y") -> tuple[NDArray[Any], Indices]:
    """Like `factorise`, with the values in sorted order."""
    found, codes = factorise(values, n, name)
    try:
        found, places = np.unique(found, return_inverse=True)
    except TypeError:
        raise ValueError(f"{name} mixes numbers and text ({some(found)}); use one kind.") from None
    if found.dtype == object and not isinstance(found[0], tuple):
        found = np.array(found.tolist())  # scikit-learn's metrics refuse numbers stored as objects
    return found, places[codes]


def class_labels(y: ArrayLike, n: int | None, name: str = "y") -> tuple[NDArray[Any], Indices]:
    """Like `categories`, and refuse labels that are plainly measurements."""
    classes, codes = categories(y, n, name)
    if len(classes) > 2 and classes.dtype.kind == "f" and (classes % 1).any():
        raise ValueError(
            f"Unknown label type: {name} is continuous ({some(classes)}), and must hold classes, "
            f"not scores or measurements. {FOR_REGRESSION}"
        )
    return classes, codes


def require_two(
    classes: NDArray[Any], for_more: str = "set one class against the rest, as in y == label"
) -> None:
    if len(classes) == 1:
        raise ValueError(f"Learning needs two classes, but y has one class: {some(classes)}.")
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported, and y has {len(classes)} classes "
            f"({some(classes)}). For more than two, {for_more}."
        )


def signs(y: ArrayLike, n: int, classes: NDArray[Any] | None = None) -> tuple[NDArray[Any], Array]:
    """Return the two classes, from ``y`` unless they are given, and ``y`` as ±1.

    Labels that are already ±1 may all be equal, as they are in some samples of an experiment.
    """
    found, codes = class_labels(y, n)
    if classes is None:
        are_signs = found.dtype.kind in "if" and (np.abs(found) == 1).all()
        classes = np.array([-1, 1], dtype=found.dtype) if are_signs else found
        require_two(classes)
    if unknown := [label for label in found.tolist() if label not in classes.tolist()]:
        raise ValueError(
            f"y has the label {unknown[0]!r}, but the model was fitted on {classes.tolist()}."
        )
    return classes, np.where([label == classes[1] for label in found], 1.0, -1.0)[codes]


def targets(y: ArrayLike, n: int) -> Array:
    """Return real-valued labels as a finite vector."""
    found, codes = categories(y, n)
    return vectors(found[codes, None], name="y")[:, 0]


def floats(values: Any) -> Array:
    """Return an array of any shape, with NaN for masked cells."""
    dense = values.toarray() if sparse.issparse(values) else _unmasked(values)
    return np.asarray(dense, dtype=np.float64)


def some(values: Any, shown: int = 5) -> str:
    first = (each.item() if isinstance(each, np.generic) else each for each in values[:shown])
    return ", ".join(map(repr, first)) + (", …" if len(values) > shown else "")


def aligned(**arguments: Any) -> None:
    """Refuse pandas objects that have the same index in different orders."""
    indexes = {name: value.index for name, value in arguments.items() if hasattr(value, "iloc")}
    for (first, rows), (name, others) in itertools.combinations(indexes.items(), 2):
        if len(rows) == len(others) and not rows.equals(others) and rows.isin(others).all():
            raise ValueError(
                f"{first} and {name} have the same index in different orders. To pair them by "
                f"index, pass {name}.loc[{first}.index]; by position, pass {name}.to_numpy()."
            )


def _unmasked(table: Any) -> Any:
    """Put None in the masked cells, where NumPy would hand over whatever lies under the mask."""
    if isinstance(table, list | tuple) and any(map(np.ma.isMaskedArray, table[:1])):
        return [_unmasked(row) for row in table]
    if not np.ma.is_masked(table) or not np.ma.isMaskedArray(table):
        return table
    return np.where(np.ma.getmaskarray(table), np.array(None), table.data.astype(object))


def _is_missing(cell: Any) -> bool:
    try:
        return cell is None or cell is np.ma.masked or bool(cell != cell)
    except TypeError:  # pandas.NA has no truth value
        return True


def _cell_problem(cell: Any) -> str | None:
    if _is_missing(cell):
        return "a missing value (NaN). Drop that row or fill it in, for example with SimpleImputer"
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
        return f"the date or duration {cell}. Drop the column, or turn it into a number"
    if isinstance(cell, str):
        try:
            cell = float(cell)
        except ValueError:
            return (
                f"the text {cell!r}. Encode a category as numbers. If it is a number or marks a "
                "gap, tell pandas.read_csv so, with decimal=',', thousands=',' or na_values"
            )
    if isinstance(cell, int | float) and not abs(cell) <= _MAX_CELL:
        return (
            f"{cell}, and NaN, infinity and numbers beyond ±{_MAX_CELL:g} cannot be used. Rescale "
            "the data, or drop the row if this marks a missing value"
        )
    return None


def _refuse_first_bad_cell(table: Any, name: str) -> None:
    cells = np.asarray(table, dtype=object)
    if cells.ndim == 1 and len(cells) and not isinstance(cells[0], numbers.Number):
        raise ValueError(
            f"{name} must hold rows of numbers, all of one length. For points that are not "
            "vectors, pass a goodsim.ObjectSimilarity as the similarity."
        ) from None
    for (j, row), cell in np.ndenumerate(cells.T) if cells.ndim == 2 else ():
        if problem := _cell_problem(cell):
            label = list(table.columns)[j] if hasattr(table, "columns") else j
            raise ValueError(f"Column {label!r} of {name}, row {row}, holds {problem}.") from None
