"""A guarantee is given or refused: what the user vouches for, and checks of their functions."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, SupportsFloat

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, indexable

from goodsim import _identity as identity
from goodsim import _validation as check
from goodsim._similarities import Similarity
from goodsim._validation import Indices, Points

Assume = str | Iterable[str] | None
# A sign that a hypothesis fails: the ``assume=`` that overrides it, and its cause and mend.
Sign = tuple[str, str]

_VOUCHES = {
    "separate_cases": "equal rows are separate cases, and not copies of one record",
    "real_features": "every column is a real feature, and none identifies a row or a group",
    "unseen_rows": "no step, similarity or model that was fitted beforehand saw these rows",
    "random_predictions": "the model predicts at random, without reading the other rows",
}
_FEW = 8
_SINGLE_PRECISION = 1e-5


class HypothesisError(ValueError):
    """A hypothesis of a guarantee fails."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise HypothesisError(otherwise)


def check_delta(delta: SupportsFloat) -> float:
    """Refuse a confidence level or a percentage in the place of δ."""
    if 0.5 < (value := check.number("delta", delta)) < 100 and value != 1:
        share = value if value < 1 else value / 100
        meant = min(share, 1 - share)
        raise ValueError(
            f"delta is the probability that the bound is false, and must be at most 0.5; got "
            f"{value:g}. For {100 - 100 * meant:g}% confidence, pass delta={meant:.6g}."
        )
    return check.probability("delta", value)


class Assumptions(list[str]):
    """The sentences that a result prints as assumed, starting with those vouched for."""

    def __init__(self, assume: Assume = None) -> None:
        names: Any = assume if np.iterable(assume) and not isinstance(assume, str) else [assume]
        self.vouched = [check.choice("assume", n, _VOUCHES) for n in names if n is not None]
        super().__init__(f'You vouch that {_VOUCHES[n]} (assume="{n}").' for n in self.vouched)

    def refuse(self, *signs: Sign) -> None:
        """Raise one error for all the signs that the user has not vouched for."""
        if found := [sign for sign in dict.fromkeys(signs) if sign[0] not in self.vouched]:
            new = list(dict.fromkeys(name for name, _ in found))
            names = ", ".join(f'"{name}"' for name in self.vouched + new)
            raise HypothesisError(
                " ".join(text for _, text in found)
                + f" If you are sure that {', and that '.join(map(_VOUCHES.__getitem__, new))}, "
                + f"pass assume={f'({names})' if ',' in names else names}."
            )


def parts(value: Any) -> Iterator[Any]:
    """Yield a model and all that its parameters hold, in the grid of a search too."""
    yield value
    if isinstance(value, BaseEstimator) and not is_frozen(value):
        value = value.get_params(deep=False)
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from parts(part)


def steps(model: Any) -> list[Any]:
    """Return what a row passes through, in order."""
    if isinstance(model, Pipeline):
        used = (step for _, step in model.steps if step is not None and step != "passthrough")
        return [inner for step in used for inner in steps(step)]
    return [model]


def is_frozen(part: Any) -> bool:
    """Say whether what a part has learnt would survive cloning, as in ``fitted.transform``."""
    owner = part.__self__ if inspect.ismethod(part) else part
    if isinstance(owner, Similarity):
        return bool(owner.is_learnt)
    return isinstance(owner, BaseEstimator) and (owner is not part or clone(part) is part)


def frozen_parts(model: Any, mend: str = "Fit it on other rows.") -> Iterator[Sign]:
    """Nobody can see which rows a frozen part was fitted on, so the user must say."""
    for part in filter(is_frozen, parts(model)):
        inner = part.estimator if isinstance(part, FrozenEstimator) else part
        what = f"The {type(getattr(inner, '__self__', inner)).__name__} is frozen: it was fitted"
        what = "The similarity was learnt" if isinstance(part, Similarity) else what
        yield "unseen_rows", f"{what} beforehand, perhaps on these very rows. {mend}"


def subsample(points: Any, most: int) -> Any:
    return points[:: -(-len(points) // most)]


def take(X: Any, rows: Indices | None = None) -> Any:
    """Return a copy of some rows, or of all, since the user's steps may work in place."""
    part = X if rows is None else _safe_indexing(indexable(X)[0], rows)
    return part.copy() if hasattr(part, "copy") else part


def require_unit_ball(points: Points, what: str) -> None:
    require(points.dtype != object, "it needs points that are vectors in the unit ball")
    require(
        check.in_unit_ball(points),
        f"the constants hold on the unit ball, but {what} has norm "
        f"{np.linalg.norm(points, axis=1).max():.13g}; see UnitBallScaler",
    )


def require_pair_by_pair(similarity: Similarity, X: Points, landmarks: Points) -> None:
    few_rows, few_landmarks = subsample(X, _FEW), subsample(landmarks, _FEW)
    require(
        similarity.pair_by_pair
        or (
            row_by_row(lambda rows: similarity.matrix(rows, few_landmarks), X)
            and row_by_row(lambda some: similarity.matrix(few_rows, some).T, landmarks)
        ),
        "The similarity of a pair of points depends on the other points in the call, so it is not "
        "one function fixed in advance. Compute each value from its own pair alone.",
    )


def row_by_row(function: Callable[[Any], Any], X: Any) -> bool:
    """Say whether every row gets the same result in several smaller batches as among all."""
    rows = np.arange(len(whole := _as_numbers(function(take(X)))))
    slack = _SINGLE_PRECISION * np.quantile(np.abs(np.nan_to_num(whole)), 0.9, axis=0) + 1e-12
    # A row alone is given twice, because a step such as squeeze() treats one row specially.
    pairs = np.c_[subsample(rows, _FEW), subsample(rows, _FEW)]
    for batch in filter(len, [*np.array_split(rows, 2), rows[::3], rows[1::3], rows[2::3], *pairs]):
        try:
            with np.errstate(all="ignore"):
                part = _as_numbers(function(take(X, batch)))
            if not np.isclose(part, whole[batch], _SINGLE_PRECISION, slack, equal_nan=True).all():
                return False
        except (ValueError, IndexError):  # it needs the other rows even to give an answer
            return False
    return True


def _as_numbers(result: Any) -> Any:
    """Return a row of numbers for each row of a result of any kind."""
    if sparse.issparse(result):
        return result @ np.random.default_rng(0).random((result.shape[1], 1))
    if len(getattr(result, "shape", ())) < 2:
        return identity.hashes(check.objects(result))[:, None].astype(np.float64)
    cells = np.asarray(result).reshape(len(result), -1)
    if cells.dtype.kind not in "biuf":
        cells = np.vectorize(lambda c: c if isinstance(c, float) else hash(str(c)), "d")(cells)
    return cells.astype(np.float64)
