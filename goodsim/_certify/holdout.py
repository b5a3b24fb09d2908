"""Test sets: the one place where predictions become bounds, and how many rows that takes."""

import bisect
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from goodsim import _validation as check
from goodsim._certify.certificate import Certificate, ClassCount
from goodsim._hypotheses import check_delta
from goodsim._validation import Array, Indices, Mask
from goodsim.bounds import Bound, hoeffding, holdout
from goodsim.bounds._concentration import chernoff_limit

# With fewer, even a classifier that makes no mistake is not shown to beat guessing.
MIN_TEST_GROUPS = 5
# With groups, the number of classes that share δ must not depend on the test rows.
NO_MISSING_CLASS = "Every class occurs among these rows."
_MAX_TEST_ROWS = 10**9


def certify_test_set(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    delta: float = 0.05,
    groups: ArrayLike | None = None,
    baseline: ArrayLike | None = None,
) -> Certificate:
    """Bound the true error, recall and precision of any classifier, from its predictions alone.

    The rows, or the groups, must be independent draws from one distribution, and must have played
    no part in training or choosing the classifier. Two columns cannot show whether that is so.

    Parameters
    ----------
    y_true, y_pred : lists, arrays, or pandas or polars columns
        Each row's label and prediction, with any number of classes, written in the same way. A
        prediction that is none of the labels, such as "I cannot tell", counts as a mistake.
    delta : float
        The probability δ that a statement is false, at most 0.5.
    groups : array, optional
        The patient, speaker or other independent unit that each row belongs to. Each counts once,
        and there must be at least 5.
    baseline : array, optional
        Another classifier's predictions for the same rows. Decide which of the two is the baseline
        before you see the rows.

    Returns
    -------
    Certificate
        Its ``model`` is None.

    Examples
    --------
    >>> y_true = ["spam"] * 300 + ["ham"] * 700
    >>> y_pred = ["spam"] * 280 + ["ham"] * 710 + ["I cannot tell"] * 10
    >>> c = certify_test_set(y_true, y_pred, baseline=["ham"] * 1000)
    >>> c.errors, c.invalid_predictions, round(c.bound, 3)
    (30, 10, 0.041)
    >>> c.precision_bounds["spam"] > 0.98, c.difference_bound < -0.2
    (True, True)
    """
    delta = check_delta(delta)
    check.aligned(y_true=y_true, y_pred=y_pred, groups=groups, baseline=baseline)
    found, labels = check.class_labels(y_true, None, "y_true")
    classes, n = found.tolist(), len(labels)
    if blank := [i for i, label in enumerate(classes) if not str(label).strip()]:
        raise ValueError(f"y_true is missing (blank) in row {np.argmax(labels == blank[0])}.")
    assumed = ["These rows played no part in training or choosing the classifier."]
    assumed += ["Nor did they in choosing the baseline."] * (baseline is not None)
    assumed += [NO_MISSING_CLASS] * (groups is not None)
    certificate = bound_predictions(
        classes,
        labels,
        read_predictions(y_pred, "y_pred", classes, n),
        delta=delta,
        groups=None if groups is None else check.factorise(groups, n, "groups")[1],
        baseline=None if baseline is None else read_predictions(baseline, "baseline", classes, n),
    )
    return replace(certificate, assumed=tuple(assumed))


def read_predictions(column: Any, name: str, classes: list[Any], n: int) -> Indices:
    """Return each prediction's position among the ``classes``, or one beyond if it is no label."""
    distinct, codes = check.factorise(column, n, name)
    values = distinct.tolist()
    places = {label: place for place, label in enumerate(classes)}
    found = np.array([places.setdefault(value, len(places)) for value in values])[codes]
    if not (unknown := list(places)[len(classes) :]):
        return found
    numbers: list[Any] = [value for value in unknown if isinstance(value, Real)]
    are_ratings = len(numbers) > len(classes) and (found >= len(classes)).mean() > 0.5
    if are_ratings or any(number % 1 for number in numbers):
        raise ValueError(
            f"{name} holds scores or probabilities ({check.some(unknown)}), and not the labels "
            f"{check.some(classes)}. Turn them into labels first, as in scores > 0.5."
        )
    respelt = set(map(_meaning, unknown)) & set(map(_meaning, classes))
    none_is_a_label = len(unknown) == len(values) and len(classes) > 1
    if respelt or none_is_a_label or _is_shifted(values, classes):
        shown = [value for value in unknown if _meaning(value) in respelt] or values
        raise ValueError(
            f"The labels and {name} code the classes in two ways: the labels are "
            f"{check.some(classes)}, and {name} has {check.some(shown)}. Map one coding to the "
            "other. Text that is no label, such as 'no answer', may stay: it counts as a mistake."
        )
    return found


def _meaning(value: Any) -> Any:
    """Return what a label is whatever its type, its capitals and the spaces around it."""
    text = str(value).strip().casefold()
    try:
        return float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return text


def _is_shifted(values: list[Any], classes: list[Any]) -> bool:
    """Recognise other numbers in the same pattern: ±1 for 0 and 1, or 1 to 10 for 0 to 9."""
    numbers = sorted(value for value in values if isinstance(value, Real))
    if len(numbers) != len(classes) or not isinstance(classes[0], Real) or numbers == classes:
        return False
    return len(set(np.diff(np.array(numbers, float)) / np.diff(np.array(classes, float)))) == 1


def bound_predictions(
    classes: list[Any],
    labels: Indices,
    predictions: Indices,
    *,
    delta: float,
    groups: Indices | None = None,
    baseline: Indices | None = None,
) -> Certificate:
    """Certify columns that have been read. Each is a position in ``classes``, or else beyond it."""
    wrong, rates = predictions != labels, _rates(predictions != labels, groups)
    if groups is not None and len(rates) < MIN_TEST_GROUPS:
        raise ValueError(
            f"A certificate needs at least {MIN_TEST_GROUPS} groups, and got {len(rates)}. Each "
            "group counts once, however many rows it has. Collect more groups."
        )
    difference = disagreements = None
    if baseline is not None:
        only_own, only_baseline = wrong & (baseline == labels), ~wrong & (baseline != labels)
        disagreements = int(only_own.sum()), int(only_baseline.sum())
        lower = 1 - _upper(~only_baseline, groups, delta / 2).value
        difference = _upper(only_own, groups, delta / 2).value - lower
    # For rows, the proof holds the predictions fixed, so they alone may decide the shares of δ.
    n_predicted = np.count_nonzero(np.bincount(predictions)) if groups is None else len(classes)
    return Certificate(
        model=None,
        bound=_upper(wrong, groups, delta),
        method="holdout",
        errors=int(wrong.sum()),
        invalid_predictions=int((predictions >= len(classes)).sum()),
        difference_bound=difference,
        set_aside_rows=np.arange(0),
        training_rows=np.arange(0),
        test_rows=np.arange(len(labels)),
        test_groups=None if groups is None else len(rates),
        baseline_error=guessing_error(labels, groups),
        other_bounds={
            "Test set, Hoeffding": float(rates.mean()) + hoeffding(n=len(rates), delta=delta)
        },
        versions=versions(),
        _classes=tuple(by_class(classes, labels, wrong, groups, delta / len(classes))),
        _predicted=tuple(by_class(classes, predictions, wrong, groups, delta / n_predicted)),
        _disagreements=disagreements,
    )


def by_class(
    classes: list[Any], codes: Indices, wrong: Mask, groups: Indices | None, delta: float | None
) -> Iterator[ClassCount]:
    """Count the mistakes in each class. Given δ, bound each class's share of them at that level."""
    ends = np.bincount(codes, minlength=len(classes))[: len(classes)].cumsum()
    for label, rows in zip(classes, np.split(codes.argsort(), ends), strict=False):
        where = None if groups is None else groups[rows]
        bound = delta and (_upper(wrong[rows], where, delta).value if len(rows) else 1.0)
        units = len(rows if where is None else np.unique(where))
        yield ClassCount(label, int(wrong[rows].sum()), len(rows), units, bound)


def guessing_error(labels: Indices, groups: Indices | None) -> float:
    """Return the error of always guessing the largest class. Each group counts once."""
    shares = np.bincount(labels, None if groups is None else 1 / np.bincount(groups)[groups])
    return float((shares.sum() - shares.max()) / shares.sum())


def versions() -> dict[str, str]:
    names = {"goodsim": "goodsim", "sklearn": "scikit-learn", "numpy": "NumPy", "scipy": "SciPy"}
    return {name: sys.modules[module].__version__ for module, name in names.items()}


def _rates(wrong: Mask, groups: Indices | None) -> Array:
    """Return the error rate of each independent unit: of each group, or else of each row."""
    if groups is None:
        return wrong.astype(np.float64)
    sizes = np.bincount(groups)
    return np.bincount(groups, weights=wrong)[sizes > 0] / sizes[sizes > 0]


def _upper(wrong: Mask, groups: Indices | None, delta: float) -> Bound:
    if groups is None:
        return holdout(errors=int(wrong.sum()), n=len(wrong), delta=delta)
    mean = float((rates := _rates(wrong, groups)).mean())
    limit = chernoff_limit(mean, len(rates), math.log(delta))
    terms = {"test error": mean, "sampling": limit - mean}
    return Bound("Test-set bound for groups", "true error", terms, delta)


def holdout_sample_size(
    *, target: float, error: float, delta: float = 0.05, power: float = 0.9
) -> int:
    """Return the fewest test rows that are likely to certify a classifier at ``target``.

    It is the least n at which `goodsim.bounds.holdout` is at most ``target`` with probability at
    least ``power``. That probability is a saw-tooth in n: it jumps up whenever one more mistake is
    allowed, and sinks in between. So a few more rows than this can fall just short of ``power``.
    The rows must be independent, and `certify` tests on a third of those that it is given.

    Parameters
    ----------
    target : float
        The bound wanted on the true error.
    error : float
        The classifier's true error, as you guess it. It must be below ``target``.
    delta : float
        The probability δ that the bound is false.
    power : float
        The probability of reaching the target.

    Examples
    --------
    >>> holdout_sample_size(target=0.05, error=0.02)
    311
    """
    target = check.probability("target", target)
    error = check.probability("error", error, allow_zero=True)
    delta, power = check_delta(delta), check.probability("power", power)
    if error >= target:
        raise ValueError(
            f"error must be below target, or no test set is likely to certify it; got {error:g} "
            f"and {target:g}."
        )

    def allowed(n: int) -> int:
        """Return the most mistakes, among n, that still certify the target; −1 if none do."""
        return _first(lambda k: stats.binom.cdf(k, n, target) > delta, 0) - 1

    def best_test_suffices(n: int) -> bool:
        """Neyman and Pearson's test may be randomised, and so its power only grows with n."""
        k = allowed(n)
        (false, next_false), (true, next_true) = stats.binom.cdf([k, k + 1], n, [[target], [error]])
        return bool(true + (delta - false) / (next_false - false) * (next_true - true) >= power)

    n = max(_first(best_test_suffices, 1) - 1, 1)
    # The power is greatest at the first n that allows k mistakes, so only those need trying.
    k = max(allowed(n), 0)
    n = _first(lambda n: stats.binom.cdf(k, n, target) <= delta, k)
    while stats.binom.cdf(k, n, error) < power:
        k += 1
        n = _first(lambda n, k=k: stats.binom.cdf(k, n, target) <= delta, n)
    return n


def _first(holds: Callable[..., bool], start: int) -> int:
    """Return the least number from ``start`` on that has a property which all later ones share."""
    end = start + 1
    while not holds(end):
        if end >= _MAX_TEST_ROWS:
            raise ValueError(
                f"That would take more than {_MAX_TEST_ROWS:,} test rows. Leave more room between "
                "error and target."
            )
        end = min(start + 2 * (end - start), _MAX_TEST_ROWS)
    return bisect.bisect_left(range(end), True, lo=start, key=holds)
