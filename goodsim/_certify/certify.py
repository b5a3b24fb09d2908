"""`certify`: check the rows, split them, fit a classifier on one part, and bound its error."""

import secrets
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator

from goodsim import _validation as check
from goodsim._certify import estimator as users_model
from goodsim._certify.certificate import Certificate
from goodsim._certify.holdout import (
    MIN_TEST_GROUPS,
    NO_MISSING_CLASS,
    bound_predictions,
    by_class,
    guessing_error,
    read_predictions,
    versions,
)
from goodsim._certify.landmarks import ANY_MODEL, LandmarkLearner
from goodsim._hypotheses import Assume, Assumptions, check_delta, frozen_parts
from goodsim._signs import signs_in
from goodsim._similarities import SimilarityLike
from goodsim._validation import Indices, Seed

# With fewer, even a classifier that makes no mistake is certified little better than guessing.
_MIN_ROWS = 30
_MAX_ROWS_FOR_LANDMARKS = 1_000_000
_PERCENT_SET_ASIDE, _MAX_SET_ASIDE = 15, 200
_ROWS_PER_TEST_ROW = 3


def certify(
    X: ArrayLike,
    y: ArrayLike,
    *,
    delta: float = 0.05,
    method: str = "holdout",
    random_state: Seed = None,
    similarity: SimilarityLike | str | None = None,
    estimator: Any = None,
    groups: ArrayLike | None = None,
    assume: Assume = None,
) -> Certificate:
    """Learn a classifier, and bound its true error with probability at least 1 − δ.

    A third of the rows are kept for testing. Given an ``estimator``, a copy of it is trained on
    the rest. Otherwise the classifier is a landmark classifier: 15% of the rows, at most 200, are
    set aside to fix the scale, the landmarks and four Gaussian widths, and the others train it.

    The rows, or the groups, must be independent draws from one distribution, and a plain sign that
    they are not is an error. The guarantee covers a new row from the same source, prepared in the
    same way. It covers one call: to keep the best of J calls, give each ``delta / J``.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame or sequence
        At least 30 rows. An ``estimator`` gets them as they are, text and gaps included. Otherwise
        they are numbers in any units, or the points of the ``similarity``; there may be a million,
        and beyond 20,000 the search for the classifier uses a subsample. Do not scale, select or
        resample them first by anything learnt from these same rows: put that in the estimator.
    y : array or Series
        A label for each row, in the order of the rows. More than two classes need an ``estimator``.
    delta : float
        The probability δ that the bound is false, at most 0.5.
    method : {"holdout", "sparsity"}
        "holdout" bounds the error on the test rows, as `certify_test_set` does. "sparsity" keeps
        no test rows, and searches for the few whole-number coefficients that make
        `goodsim.bounds.sparsity` smallest; it takes no ``estimator`` and no ``groups``.
    random_state : int, optional
        The seed of the shuffle, and of any part of the estimator that has none. Choose it before
        you see any result; if you give none, one is drawn and kept as the certificate's ``seed``.
        Sorted rows are welcome: δ then covers an unlucky shuffle as well as unlucky data.
    similarity : similarity, function or "precomputed", optional
        As in `LandmarkClassifier`, in place of the Gaussians. It gets the points unscaled, and
        needs no range. It must have been chosen without these rows.
    estimator : scikit-learn classifier, pipeline or search, optional
        It is cloned and left untouched. If it is wrapped in ``sklearn.frozen.FrozenEstimator`` it
        is not fitted again, and every row tests it, so you must vouch that it never saw them. The
        certificate then holds that very object, so do not fit it again.
    groups : array, optional
        The patient, speaker or other independent unit that each row belongs to. Whole groups are
        then kept for testing, and each counts once. The bound is on the error at a random row of a
        new group. There must be at least 15, or 5 for a frozen model. A splitter such as
        ``GroupKFold`` inside the estimator gets them too.
    assume : str or sequence of str, optional
        What you vouch for, where a sign would otherwise be refused: "separate_cases",
        "real_features", "unseen_rows" or "random_predictions". The certificate prints it.

    Returns
    -------
    Certificate
        Its ``model`` predicts on raw rows, and its ``error_bound`` is the guarantee.

    Examples
    --------
    >>> heights = np.random.default_rng(0).uniform(150, 200, size=(400, 1))
    >>> c = certify(heights, np.where(heights[:, 0] > 180, "tall", "short"), random_state=0)
    >>> c.model.predict([[160.0], [195.0]]).tolist()
    ['short', 'tall']
    >>> c.error_bound < 0.06
    True
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> c = certify(*load_iris(return_X_y=True), estimator=SVC(), random_state=0)
    >>> len(c.test_rows), list(c.class_error_bounds)
    (50, [0, 1, 2])
    """
    delta, assumed, seed = check_delta(delta), Assumptions(assume), _seed(random_state)
    _check_options(method, similarity, estimator, groups)
    classes, labels, group_of = _read(X, y, groups, estimator)
    signs, duplicates = signs_in(X, labels, group_of, may_be_predictions=True)
    mend = "Pass it unfitted and unfrozen, inside the estimator, and certify will fit it."
    assumed.refuse(*signs, *frozen_parts([estimator, similarity], mend))

    rng, is_frozen = np.random.default_rng(seed), isinstance(estimator, FrozenEstimator)
    if is_frozen:
        set_aside, training, test = np.split(np.arange(len(labels)), [0, 0])
        # A model that is fitted here predicts only its training classes, and needs no assumption.
        assumed += [NO_MISSING_CLASS] * (group_of is not None)
    else:
        set_aside, training, test = split(len(labels), rng, method, estimator is None, group_of)

    if estimator is None:
        learner = LandmarkLearner(similarity, X, classes, labels)
        model = learner.fit(set_aside, training, method, delta, has_groups=group_of is not None)
        predictions = learner.predict(test if method == "holdout" else training)
        others = learner.other_bounds(training) if group_of is None else {}  # they all count rows
        assumed += ["The similarity was chosen without these rows."] * (similarity is not None)
    else:
        model, others = estimator, {}
        if not is_frozen:
            model = users_model.fit(estimator, X, classes[labels], training, group_of, rng)
        classes, labels = users_model.add_unseen_classes(model, classes, labels)
        output = users_model.predict(model, X, test, training, assumed)
        predictions = read_predictions(output, "the model's output", classes.tolist(), len(test))

    facts: dict[str, Any] = {
        "model": model,
        "set_aside_rows": set_aside,
        "training_rows": training,
        "test_rows": test,
        "baseline_error": guessing_error(labels, group_of),
        "duplicates": duplicates,
        "assumed": tuple(assumed),
        "warnings": () if estimator is None else users_model.warn_if_fitted(estimator),
        "seed": None if is_frozen else seed,
    }
    if method == "holdout":
        where = None if group_of is None else group_of[test]
        tested = bound_predictions(
            classes.tolist(), labels[test], predictions, delta=delta, groups=where
        )
        return replace(tested, other_bounds=tested.other_bounds | others, **facts)
    wrong = predictions != labels[training]
    return Certificate(
        bound=learner.sparsity_bound(int(wrong.sum()), len(wrong)),
        method=method,
        errors=int(wrong.sum()),
        other_bounds={"Test set, Hoeffding": "no rows were kept for testing"} | others,
        versions=versions(),
        _classes=tuple(by_class(classes.tolist(), labels[training], wrong, None, None)),
        **facts,
    )


def split(
    n: int,
    rng: np.random.Generator,
    method: str,
    has_landmarks: bool,
    groups: Indices | None = None,
) -> list[Indices]:
    """Draw the rows to set aside, to train on and to test on. Groups are tested whole.

    This does not see the rows themselves. A split that looked at the labels, as a stratified one
    does, would make the parts depend on each other.
    """

    def n_set_aside(rows: int) -> int:
        return min(rows * _PERCENT_SET_ASIDE // 100, _MAX_SET_ASIDE) if has_landmarks else 0

    if groups is None:
        n_test = n // _ROWS_PER_TEST_ROW if method == "holdout" else 0
        return np.split(rng.permutation(n), [n_set_aside(n), n - n_test])
    if (count := int(groups.max()) + 1) < (needed := _ROWS_PER_TEST_ROW * MIN_TEST_GROUPS):
        raise ValueError(
            f"certify needs at least {needed} groups, and got {count}. It tests on a third of "
            "them, and each counts once, however many rows it has. Collect more groups."
        )
    place = rng.permutation(count)[groups]
    is_test = place < count // _ROWS_PER_TEST_ROW
    # Not even the sizes of the test groups may affect what the learner gets.
    rows = rng.permutation(np.flatnonzero(~is_test))
    set_aside, training = np.split(rows, [n_set_aside(len(rows))])
    # Group by group, so that a learner which validates on its first rows does so on other groups.
    return [set_aside, training[place[training].argsort(kind="stable")], np.flatnonzero(is_test)]


def _seed(random_state: Seed) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if random_state is None:
        return secrets.randbelow(2**31)
    return check.count("random_state", random_state, minimum=0)


def _read(X: Any, y: Any, groups: Any, estimator: Any) -> tuple[Any, Indices, Indices | None]:
    """Return the classes, and for each row the number of its class and of its group."""
    if isinstance(X, str | bytes | dict) or not (
        getattr(X, "shape", None) or hasattr(X, "__len__")
    ):
        raise TypeError(f"X must be a table, or a sequence of rows; got {type(X).__name__}.")
    n = X.shape[0] if hasattr(X, "shape") else len(X)
    if n < (needed := 1 if isinstance(estimator, FrozenEstimator) else _MIN_ROWS):
        raise ValueError(
            f"certify needs at least {needed} rows for a useful guarantee, and got {n}."
        )
    if estimator is None:
        instead = f"Use a random subset, or {ANY_MODEL}."
        check.size(
            n, _MAX_ROWS_FOR_LANDMARKS, "rows", owner="certify's own learner", instead=instead
        )
    check.aligned(X=X, y=y, groups=groups)
    classes, labels = check.class_labels(y, n)
    return classes, labels, None if groups is None else check.categories(groups, n, "groups")[1]


def _check_options(method: str, similarity: Any, estimator: Any, groups: Any) -> None:
    if estimator is not None:
        users_model.require_classifier(estimator)
    if estimator is not None and similarity is not None:
        raise ValueError(
            "Give an estimator or a similarity, and not both. An estimator can hold a similarity, "
            "as in estimator=LandmarkClassifier(similarity)."
        )
    is_sparse = check.choice("method", method, ("holdout", "sparsity")) == "sparsity"
    if is_sparse and (estimator is not None or groups is not None):
        raise ValueError(
            "The sparsity certificate covers only the classifier that certify finds itself, and "
            "needs independent rows. With an estimator or groups, use method='holdout'."
        )
