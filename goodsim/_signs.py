"""Plain signs, in a table itself, that its rows are not independent draws (chapter 15)."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from goodsim import _identity as identity
from goodsim import _validation as check
from goodsim._hypotheses import Sign
from goodsim._validation import Array, Indices

_MAX_REPEATS, _NEARLY_ALL = 0.05, 0.95
_MIN_ROWS, _MIN_GROUPS, _MIN_ONE_HOT = 20, 10, 25  # months and hours are fewer
# A pattern that independent rows show less often than this is not put down to chance.
_CHANCE = 1e-6
_IDENTIFIER = re.compile(r"(?i:(^|[\W_])id($|[\W_])|^index$|^unnamed)|[a-z]I[dD]$")


class _Column:
    """A column's ``cells`` as numbers, and its different ``values`` in order.

    ``texts`` is empty unless the cells are positions in it. A column with no ``name`` stands for
    whole rows that have no columns, such as strings.
    """

    def __init__(self, name: Any, cells: Any) -> None:
        self.name, self.is_named_id = name, bool(_IDENTIFIER.search(str(name)))
        self.texts: Any = ()
        try:
            cells = cells.astype(np.float64) + 0.0  # adding 0 turns −0 into 0
        except (TypeError, ValueError):
            self.texts, cells = np.unique(np.fromiter(map(str, cells), object), return_inverse=True)
        self.cells = np.where(np.isfinite(cells), cells, np.nan)
        self.is_whole = not (np.floor(self.cells) < self.cells).any()
        if not self.is_whole:  # copies that went through a computation differ in the last digits
            self.cells = (self.cells.view(np.uint64) >> 12 << 12).view(np.float64)
        self.values = np.unique(self.cells)


def _columns(X: Any) -> list[_Column]:
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64)
        is_full = np.bincount(X.indices, minlength=X.shape[1]) >= _NEARLY_ALL * X.shape[0]
        full, rest = np.flatnonzero(is_full), np.random.default_rng(0).random(X.shape[1]) * ~is_full
        return [*map(_Column, full.tolist(), X[:, full].toarray().T), _Column(None, X @ rest)]
    if hasattr(X, "columns"):
        cells = (np.asarray(_safe_indexing(X, j, axis=1)) for j in range(X.shape[1]))
        return list(map(_Column, X.columns, cells))
    rows = np.asarray(X) if hasattr(X, "shape") else check.objects(X)
    if rows.ndim == 1:
        if all(type(row) is dict and row.keys() == rows[0].keys() for row in rows):  # records
            fields = {key: check.objects([row[key] for row in rows]) for key in rows[0]}
            if fields and all(v is None or np.isscalar(v) for row in rows for v in row.values()):
                return list(map(_Column, fields, fields.values()))
        are_rows = all(isinstance(row, list | tuple | np.ndarray) for row in rows)
        if not are_rows or len({np.shape(np.asarray(row, dtype=object)) for row in rows}) > 1:
            return [_Column(None, identity.distinct(check.objects(X))[1])]
        rows = np.array(rows.tolist(), dtype=object)
    return [_Column(j, cells) for j, cells in enumerate(rows.reshape(len(rows), -1).T)]


def _one_hot(columns: list[_Column]) -> Iterator[_Column]:
    """Yield each long run of one-hot columns as the single column that it encodes."""
    for is_binary, neighbours in groupby(columns, lambda c: np.array_equal(c.values, [0, 1])):
        runs: list[tuple[list[Any], Array]] = []
        for c in neighbours if is_binary else ():
            if not runs or runs[-1][1] @ c.cells:
                runs.append(([], np.zeros(len(c.cells))))
            names, codes = runs[-1]
            names.append(c.name)
            codes += len(names) * c.cells
        for names, codes in runs:
            if len(names) >= _MIN_ONE_HOT:
                yield _Column(f"{names[0]} to {names[-1]}", codes)


def signs_in(
    X: Any, labels: Indices, groups: Indices | None = None, *, may_be_predictions: bool = False
) -> tuple[list[Sign], int]:
    """Return every sign that a table shows, and its number of repeated rows.

    ``labels`` and ``groups`` are numbered from 0.
    """
    repeats = _repeated_rows(columns := _columns(X), labels, groups)
    rows = np.flatnonzero(~repeats)
    # Groups are the independent units, and so the first row of each stands for it.
    rows = rows if groups is None else np.sort(rows[np.unique(groups[rows], return_index=True)[1]])
    signs = list(_column_of_predictions(columns, labels)) if may_be_predictions else []
    signs += _too_many_repeats(repeats, labels)
    columns = [column for column in columns if column.name is not None]
    signs += [sign for column in columns for sign in _identifiers(column, labels, groups, rows)]
    signs += [sign for column in _one_hot(columns) for sign in _group_sign(column, labels, rows)]
    return [*signs, *_centring(columns)], int(repeats.sum())


def _column_of_predictions(columns: list[_Column], labels: Indices) -> Iterator[Sign]:
    if len(columns) == 1 and 1 < len(columns[0].values) <= min(labels.max() + 2, len(labels) / 4):
        text = (
            "X is a single column with about as many values as y has classes. If it holds a "
            "model's predictions, call certify_test_set(y, predictions), which trains nothing."
        )
        yield "real_features", text


def _repeated_rows(columns: list[_Column], labels: Indices, groups: Indices | None) -> Any:
    """Mark the rows that repeat an earlier row and its label, in another group if there are any."""
    rng, n = np.random.default_rng(0), len(labels)

    def repeats(cells: list[Array]) -> Any:
        bits = (each.view(np.uint64) for each in [labels.astype(np.float64), *cells])
        keys = sum((each ^ each >> 32) * rng.integers(2**64, dtype=np.uint64) for each in bits)
        _, first, places = np.unique(keys, return_index=True, return_inverse=True)
        units = np.arange(n) if groups is None else groups
        return units != units[first][places]

    # Record numbers can hide copies. But so can an income hide rows that agree by chance, and
    # chance would make nearly as many agree with each column shuffled within each class.
    rest = [c.cells for c in columns if len(c.values) < 0.99 * n or not c.is_whole]
    if rest and len(rest) < len(columns) and (hidden := repeats(rest)).any():
        back = np.argsort(np.argsort(labels, kind="stable"))
        by_chance = repeats([cells[np.lexsort((rng.random(n), labels))][back] for cells in rest])
        if hidden.sum() > 10 * (by_chance.sum() + 1):
            return hidden
    return repeats([column.cells for column in columns])


def _too_many_repeats(repeats: Any, labels: Indices) -> Iterator[Sign]:
    counts, sizes = np.bincount(labels, repeats).astype(int), np.bincount(labels)
    worst = np.argmax(counts / np.maximum(_MAX_REPEATS * sizes, 1))
    if counts[worst] > max(_MAX_REPEATS * sizes[worst], 1):
        text = (
            f"{counts[worst]:,} of the {sizes[worst]:,} rows of one class repeat another row, "
            "record numbers aside, so the rows may not be independent. If you oversampled, "
            "resample inside the estimator instead. If one record was entered twice, drop the "
            "copies. If one patient has several rows, pass groups= to certify. But if separate "
            "cases happen to agree, as in a table of a few yes/no columns, do not drop them: that "
            'would change the distribution, and assume="separate_cases" is right.'
        )
        yield "separate_cases", text


def _identifiers(c: _Column, labels: Indices, groups: Any, rows: Indices) -> Iterator[Sign]:
    if groups is None:
        is_numbering = _numbers_rows(c, c.cells, c.values, labels)
    else:  # the groups' own numbers may stay in the table, unless they were given out by class
        cells = c.cells[rows]
        is_numbering = _numbers_rows(c, cells, np.unique(cells), labels[rows])
        is_numbering &= _sorted(labels[rows][cells.argsort()])
    if signs := list(_group_sign(c, labels, rows)):
        yield from signs
    elif is_numbering:
        text = (
            f"Column {c.name!r} numbers the rows, so a classifier could learn their order, which "
            "says nothing about a new row. Drop that column."
        )
        yield "real_features", text


def _group_sign(c: _Column, labels: Indices, rows: Indices) -> Iterator[Sign]:
    if len(c.values) < _NEARLY_ALL * len(labels) and _names_groups(c, c.cells[rows], labels[rows]):
        text = (
            f"Column {c.name!r} seems to name groups, such as patients: its values repeat and all "
            "but fix the label. The rows of a group are not independent. Pass that column to "
            "certify as groups=, or keep one row of each group."
        )
        yield "real_features", text


def _numbers_rows(c: _Column, cells: Array, values: Array, labels: Indices) -> bool:
    if (n := len(cells)) < _MIN_ROWS:
        return False
    if len(values) < _NEARLY_ALL * n:  # it may count up again in each class
        return c.is_whole and not len(c.texts) and bool(np.mean(cells[1:] == cells[:-1] + 1) > 0.98)
    if c.is_named_id and c.is_whole:
        return True
    if len(c.texts):  # such as "R0001"
        patterns = {re.sub(r"\d+", "0", text) for text in c.texts}
        return len(patterns) <= _MIN_GROUPS and not any(" " in each for each in patterns)
    values = values[values == values] / np.nanmax(np.abs(values))
    values = (values - values[0]) / (values[-1] - values[0])
    # Among n independent draws from so few evenly spaced values, this many pairs would be equal.
    if n * (n - 1) / 2 * np.diff(values).min() > 4 * (n - len(values)) - np.log(_CHANCE):
        return True
    # Numbers with wide gaps look like a feature that the table was sorted by, but spread evenly.
    is_monotone = c.is_whole and abs(np.mean(cells[1:] > cells[:-1]) - 0.5) > _NEARLY_ALL - 0.5
    evenly = np.linspace(0, 1, len(values))
    return bool(is_monotone and np.abs(values - evenly).max() < 0.15 and _sorted(labels))


def _sorted(labels: Indices) -> bool:
    return 0 < int(np.count_nonzero(np.diff(labels))) < len(np.unique(labels))


def _names_groups(c: _Column, cells: Array, labels: Indices) -> bool:
    """Compare how often two labels differ: at one value, at neighbouring values, and at any two."""
    _, codes, sizes = np.unique(cells, return_inverse=True, return_counts=True)
    sizes = sizes[repeated := np.flatnonzero(sizes > 1)]
    # A measurement that is equal in pairs of rows more likely comes from a symmetric design.
    min_size, min_share = (2, 0.2) if c.is_named_id else (2 if c.is_whole else 2.5, 0.8)
    if len(sizes) < _MIN_GROUPS or sizes.mean() < min_size or sizes.sum() < min_share * len(codes):
        return False
    counts = sparse.csr_array((np.ones(len(codes)), (codes, labels)))[repeated]
    shares = sparse.csr_array(counts / sizes[:, None])
    within = (1 - (shares * shares).sum(axis=1)) * sizes / (sizes - 1)
    between = 1 - (shares[1:] * shares[:-1]).sum(axis=1).mean()
    overall = 1 - ((counts.sum(axis=0) / sizes.sum()) ** 2).sum()
    # The order of names means nothing. Nor do independent draws give every value equally often.
    if len(c.texts) or c.is_named_id or sizes.var() < (sizes.mean() - 3) / 10:
        between = 1 - (shares.mean(axis=0) ** 2).sum()
    most, excess = 0.8 if c.is_named_id else 0.5, between - within.mean()
    fixes_label = np.average(within, weights=sizes) < most * overall
    has_no_order = between > overall / 2 and within.mean() < most * between
    is_beyond_chance = excess * len(sizes) > 3 and (sizes - 1).sum() * excess**2 > 16 * between
    return fixes_label and has_no_order and is_beyond_chance


def _centring(columns: list[_Column]) -> Iterator[Sign]:
    varying = [c for c in columns if len(c.values) > 1]
    chances = np.array([_chance_of_mean(c.cells, c.values) for c in varying])
    # The chance that some k of the columns have means as near to 0 as the k nearest, for each k.
    logs = np.cumsum(np.log(np.sort(chances) * np.arange(len(chances), 0, -1)))
    if (logs < np.log(_CHANCE)).any():
        text = (
            f"The mean of column {varying[chances.argmin()].name!r} is exactly 0, so a scaler or a "
            "projection was fitted on these very rows, and they are no longer independent. Pass "
            "the raw rows, and put that step in certify's estimator or fit it on other rows."
        )
        yield "unseen_rows", text


def _chance_of_mean(cells: Array, values: Array) -> float:
    """Bound the chance that the mean of independent draws is as near to 0 as this one."""
    values = values[values == values]  # a scaler passes over gaps
    if not values[0] < 0 < values[-1]:
        return 1.0
    size = max(-values[0], values[-1])
    cells, values = cells[cells == cells] / size, np.abs(values) / size
    spread = cells.std() * np.sqrt(len(cells))  # of their sum
    if abs(cells.sum()) > spread / 10:
        return 1.0
    if np.allclose(np.sort(cells), np.sort(-cells)):  # symmetric by design, as a grid is
        return 1.0
    # Whole numbers, or multiples of any one step, often add up to exactly 0.
    step = np.diff(np.unique(np.append(values, 0).round(12))).min()
    on_a_grid = step > 1e-6 and np.allclose(values / step, (values / step).round(), 1e-6, 1e-3)
    total = max(abs(cells.sum()), step if on_a_grid else 1e-15)
    return min(total / spread, 1.0)
