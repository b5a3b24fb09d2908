"""Whole certificates on a few rows, with learners so simple that every number can be worked out."""

import math

import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator

import goodsim as gs
from goodsim._certify import landmarks as training

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

X, Y = np.random.default_rng(0).uniform(1, 2, size=(60, 1)), np.arange(60) % 4 == 0
# Fifteen groups of 2 rows and five of 6, whose shares of True are 1/2 and 1/6.
GROUPS = np.repeat(np.arange(20), [2] * 15 + [6] * 5)
GROUP_Y = np.diff(GROUPS, prepend=-1) > 0


class Never(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.zeros(len(X), dtype=bool)


@pytest.fixture(autouse=True)
def searched(monkeypatch):
    """Put the first landmark in place of each search, and record the labels that it was given."""
    given = []

    def first_landmark(matrices, labels):
        given.append(labels)
        return 0, np.eye(matrices[0].shape[1])[0]

    monkeypatch.setattr(training, "search", lambda Ks, y, _: first_landmark(list(Ks), y))
    monkeypatch.setattr(training, "train", lambda K, J, y: first_landmark([*map(K, range(J))], y))
    monkeypatch.setattr(training, "bounds_on_error", lambda *given: {"Level": 4 * given[-1]})
    return given


def upper(errors, n, delta):
    return pytest.approx(stats.beta.isf(delta, errors + 1, n - errors))


def test_under_sparsity_the_training_rows_are_counted_and_no_class_is_bounded():
    c, order = (
        gs.certify(X, Y, method="sparsity", random_state=3),
        np.random.default_rng(3).permutation(60),
    )
    errors = (~Y[order[9:]]).sum()
    assert [*c.set_aside_rows, *c.training_rows] == order.tolist() and len(c.test_rows) == 0
    assert (c.method, c.errors, c.test_groups, c.baseline_error) == ("sparsity", errors, None, 0.25)
    assert c.error_bound == upper(errors, 51, 0.05 / (4 * 8 * 2 * 9 * 2))
    assert c.other_bounds == {"Test set, Hoeffding": "no rows were kept for testing", "Level": 0.05}
    assert (c.class_error_bounds, c.duplicates, c.assumed, c.warnings) == ({}, 0, (), ())
    assert c.model.predict(X).all() and "False: no bound" in str(c)


@pytest.mark.parametrize(
    ("options", "sizes", "guess", "others"),
    [
        (
            {},
            (9, 31, 20),
            True,
            {"Sparsity certificate": "it needs whole-number coefficients", "Level": 0.2},
        ),
        ({"estimator": Never()}, (0, 40, 20), False, {}),
        (
            {"estimator": FrozenEstimator(Never().fit(X, Y)), "assume": "unseen_rows"},
            (0, 0, 60),
            False,
            {},
        ),
    ],
)
def test_test_rows_bound_the_error_and_each_class(options, sizes, guess, others):
    c = gs.certify(X, Y, delta=0.2, random_state=0, **options)
    n, errors = sizes[2], (Y[c.test_rows] != guess).sum()
    assert tuple(map(len, (c.set_aside_rows, c.training_rows, c.test_rows))) == sizes
    assert (c.method, c.errors, c.error_bound) == ("holdout", errors, upper(errors, n, 0.2))
    assert c.class_error_bounds == pytest.approx(
        {guess: 1 - 0.1 ** (1 / (n - errors)), not guess: 1}
    )
    hoeffding = pytest.approx(errors / n + math.sqrt(math.log(5) / (2 * n)))
    assert c.other_bounds["Test set, Hoeffding"] == hoeffding
    assert {name: c.other_bounds[name] for name in others} == others


def test_each_group_counts_once():
    c = gs.certify(
        X,
        GROUP_Y,
        estimator=FrozenEstimator(Never().fit(X, Y)),
        assume="unseen_rows",
        groups=GROUPS,
    )
    mean = (15 / 2 + 5 / 6) / 20
    assert (c.errors, c.test_groups) == (20, 20) and "Every class occurs" in c.assumed[-1]
    assert (c.bound.terms["test error"], c.baseline_error) == pytest.approx((mean, mean))
    assert c.other_bounds == pytest.approx(
        {"Test set, Hoeffding": mean + math.sqrt(math.log(20) / 40)}
    )
    assert c.class_error_bounds[False] == pytest.approx(1 - 0.025 ** (1 / 20))
    with pytest.raises(ValueError, match="at least 5 groups"):
        gs.certify(
            X,
            Y,
            estimator=FrozenEstimator(Never().fit(X, Y)),
            assume="unseen_rows",
            groups=GROUPS % 4,
        )


@pytest.mark.parametrize(("most", "subsampled"), [(52, False), (20, True)])
def test_the_test_groups_have_no_say_in_the_subsample(most, subsampled, searched, monkeypatch):
    monkeypatch.setattr(training, "_MAX_ROWS_SEARCHED", most)
    c = gs.certify(X, Y, groups=np.arange(60) // 3, random_state=0)
    assert (c.method, c.test_groups, len(c.training_rows)) == ("holdout", 6, 36)
    places = np.arange(20) * 35 // 19 if subsampled else np.arange(36)
    assert (searched[0] > 0).tolist() == Y[c.training_rows[places]].tolist()


def test_copies_count_as_duplicates_only_across_groups_and_with_the_same_label():
    twice, pairs = np.arange(60) // 2, {"estimator": Never(), "random_state": 0}
    assert gs.certify(X[twice], Y[twice], groups=twice, **pairs).duplicates == 0
    assert gs.certify(X[twice], np.arange(60) % 2 == 0, **pairs).duplicates == 0
    assert gs.certify(X[twice], Y[twice], assume="separate_cases", **pairs).duplicates == 30


def test_a_similarity_of_ones_own_is_assumed_fixed_and_is_not_evaluated_again(monkeypatch):
    given = []
    monkeypatch.setattr(
        training, "bounds_on_error", lambda *arguments: given.append(arguments[3]) or {}
    )
    c = gs.certify(X, Y, similarity=np.inner, random_state=0)
    assert given[0] == pytest.approx(X[c.training_rows] @ c.model.landmarks_.T)
    assert c.assumed == ("The similarity was chosen without these rows.",)
    monkeypatch.setattr(training, "_MAX_ROWS_SEARCHED", 59)
    monkeypatch.setattr(training, "_SPARSE_SUBSAMPLE", 30)
    gs.certify(X, Y, similarity=np.inner, method="sparsity", random_state=0)
    assert given[1] is None  # the search saw only some of the training rows


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delta": 0}, "^delta must lie in"),
        ({"method": "best"}, "^method must be one of 'holdout', 'sparsity'"),
        ({"groups": [0]}, "60 rows, and 1 in groups"),
        (
            {"estimator": Never(), "similarity": np.inner},
            "^Give an estimator or",
        ),
        (
            {"estimator": Never(), "method": "sparsity"},
            "^The sparsity",
        ),
        (
            {"groups": GROUPS, "method": "sparsity"},
            "^The sparsity",
        ),
    ],
)
def test_bad_or_contradictory_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gs.certify(X, Y, **options)
