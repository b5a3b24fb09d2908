"""Fitting and testing the user's own scikit-learn classifier, for `certify`."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import PredefinedSplit
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.validation import check_is_fitted

from goodsim._hypotheses import Assumptions, is_frozen, parts, row_by_row, steps, take
from goodsim._validation import FOR_REGRESSION, Indices

_ROWS_TRIED_APART, _ROWS_TRIED_ON_STEPS = 64, 1000
# A tie, say between nearest neighbours, may be broken otherwise in another batch.
_MAX_SHARE_CHANGED = 0.05


def require_classifier(estimator: Any) -> None:
    is_estimator = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    if is_estimator and is_regressor(estimator):
        raise TypeError(
            f"certify bounds how often a classifier is wrong, and {type(estimator).__name__} is a "
            f"regressor. {FOR_REGRESSION} For goodsim's TikhonovRegressor, see also bounds_for."
        )
    if not is_estimator or not is_classifier(estimator):
        raise TypeError(
            "estimator must be a scikit-learn classifier, such as SVC(), or a pipeline or a search "
            f"that ends in one; got {estimator!r}. For any other model, pass its predictions to "
            "certify_test_set(y_true, y_pred)."
        )
    if isinstance(estimator, FrozenEstimator):
        check_is_fitted(estimator.estimator)


def fit(
    estimator: Any, X: Any, y: Any, rows: Indices, groups: Indices | None, rng: np.random.Generator
) -> Any:
    """Return a copy of ``estimator`` that is fitted on these rows."""
    model = clone(estimator)
    if len(set(y.tolist())) < 2:
        raise ValueError("certify needs two classes, but y has one.")
    if get_tags(model).input_tags.pairwise and np.shape(X) != (len(y), len(y)):
        raise ValueError(f"A precomputed X must be square; got shape {np.shape(X)}.")
    for part in parts(model):
        if not is_frozen(part) and getattr(part, "random_state", 0) is None:
            part.random_state = int(rng.integers(2**31))
    tuned = [step for step in steps(model) if hasattr(step, "cv") and not is_frozen(step)]
    if any(_lists_other_rows(step.cv, len(rows)) for step in tuned):
        raise ValueError(
            f"The model's cv lists rows by position, but certify fits it on {len(rows):,} rows "
            "drawn at random. Give cv a splitter, such as KFold(5) or GroupKFold(5)."
        )
    # Many estimators refuse scikit-learn's metadata routing. So a step, which sees all the rows,
    # gets its folds ready made, and only a splitter further in has the groups routed to it.
    splitters = [(step, step.cv) for step in tuned if _splits_by_group(step.cv)]
    routed = {}
    if groups is not None:
        for step, splitter in splitters:
            step.cv = list(splitter.split(rows, y[rows], groups[rows]))
        routed = {"groups": groups[rows]} if any(map(_splits_by_group, parts(model))) else {}
    with config_context(enable_metadata_routing=bool(routed) or None):
        model.fit(_rows(model, X, rows, rows), y[rows], **routed)
    for step, splitter in splitters:
        step.cv = splitter
    return model


def _splits_by_group(part: Any) -> bool:
    is_splitter = hasattr(part, "get_n_splits") and hasattr(part, "get_metadata_routing")
    return is_splitter and bool(part.get_metadata_routing().consumes("split", ["groups"]))


def _lists_other_rows(folds: Any, n: int) -> bool:
    if isinstance(folds, list | tuple):
        return any(np.max(part) >= n for fold in folds for part in fold if np.ndim(part))
    return isinstance(folds, PredefinedSplit) and len(folds.test_fold) != n


def predict(model: Any, X: Any, test: Indices, training: Indices, assumed: Assumptions) -> Any:
    """Return the predictions for the test rows, which must not depend on each other."""
    predicted = np.asarray(model.predict(_rows(model, X, test, training)))
    if "random_predictions" not in assumed.vouched and predicted.shape[:1] == test.shape:
        # Rows that get one prediction are a batch unlike the whole.
        first = predicted[0]
        alike = test[(predicted == first).reshape(len(test), -1).all(axis=1)][:_ROWS_TRIED_APART]
        again = model.predict(_rows(model, X, np.r_[alike, test[0]], training))
        culprit = "the model" if np.mean(again != first) > _MAX_SHARE_CHANGED else None
        some = _rows(model, X, test[:_ROWS_TRIED_ON_STEPS], training)
        if culprit := _step_that_reads_its_batch(model, some) or culprit:
            text = (
                f"A row's prediction depends on the other rows of its batch, through {culprit}, so "
                "the mistakes are not independent. Use a step that learns in fit, such as "
                "StandardScaler or SimpleImputer."
            )
            assumed.refuse(("random_predictions", text))
    return predicted


def _step_that_reads_its_batch(model: Any, X: Any) -> str | None:
    """Such a step may change too few predictions to be noticed by them."""
    *earlier, last = steps(model)
    for step in earlier:
        if hasattr(step, "transform"):  # a resampler acts in training alone
            result = step.transform(take(X))
            if not (hasattr(result, "shape") or isinstance(result, list)):
                return None  # its rows cannot be told apart
            if not row_by_row(step.transform, X):
                return f"its step {type(step).__name__}"
            X = result
    is_wrapped = isinstance(last, FrozenEstimator)
    inner = getattr(last, "estimator" if is_wrapped else "best_estimator_", None)
    return None if inner is None else _step_that_reads_its_batch(inner, X)


def _rows(model: Any, X: Any, rows: Indices, training: Indices) -> Any:
    part = take(X, rows)
    if not len(training) or not get_tags(model).input_tags.pairwise:
        return part
    return _safe_indexing(np.asarray(part) if isinstance(part, list) else part, training, axis=1)


def add_unseen_classes(model: Any, classes: NDArray[Any], labels: Indices) -> tuple[Any, Indices]:
    """A frozen model may know classes that these rows happen to lack."""
    known = np.asarray(getattr(model, "classes_", classes))
    if not set(classes.tolist()) < set(known.tolist()):
        return classes, labels
    return known, np.array([known.tolist().index(label) for label in classes.tolist()])[labels]


def warn_if_fitted(estimator: Any) -> tuple[str, ...]:
    # What a clone keeps is frozen, and is not trained afresh.
    if not _is_fitted(estimator) or _is_fitted(clone(estimator)):
        return ()
    message = (
        "The model was already fitted, and that fit was left alone. The certificate is for a fresh "
        "copy, trained on the training rows: its attribute model. To certify your own fit on rows "
        "that it never saw, call certify_test_set(y, model.predict(X))."
    )
    warnings.warn(message, stacklevel=3)
    return (message,)


def _is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return get_tags(estimator).requires_fit
