"""`certify` for the reader's own classifier, for each class, and for grouped rows."""

import math
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special, stats
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier, StackingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    KFold,
    PredefinedSplit,
)
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.utils import _safe_indexing, get_tags

import goodsim as gs

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

rng = np.random.default_rng(0)
CODES = rng.integers(3, size=150)
X, y = rng.normal(size=(150, 2)) + 2 * np.eye(3, 2)[CODES], np.array(["a", "b", "c"])[CODES]
FRAME = pd.DataFrame({"size": np.where(X[:, 0] > 3, np.nan, X[:, 0]), "other": X[:, 1]})
FRAME = FRAME.assign(colour=pd.Categorical(rng.choice(["red", "blue"], 150))).set_axis(
    range(450, 0, -3)
)
DOCUMENTS = [" ".join(f"w{k}" for k in rng.integers(9, size=12) + 3 * c) for c in CODES]
BY_COLUMN = make_column_transformer((SimpleImputer(), ["size"]), (OneHotEncoder(), ["colour"]))


certify_unseen = partial(gs.certify, assume="unseen_rows")


def words(certificate):
    return " ".join(str(certificate).split())


def upper(wrong, delta):
    return stats.beta.isf(delta, wrong.sum() + 1, (~wrong).sum()) if not wrong.all() else 1


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (LogisticRegression(), X),
        (SVC(), X.tolist()),
        (LogisticRegression(), sparse.coo_matrix(X)),
        (make_pipeline(BY_COLUMN, LogisticRegression()), FRAME),
        (make_pipeline(CountVectorizer(), MultinomialNB()), DOCUMENTS),
        (make_pipeline(CountVectorizer(), MultinomialNB()), pd.Series(DOCUMENTS)),
        (GridSearchCV(SVC(), {"C": [0.1, 10]}, cv=2), X),
    ],
)
def test_a_copy_is_fitted_on_the_training_rows_and_bounded_on_the_rest(model, rows):
    before, c = pickle.dumps(model), gs.certify(rows, y, estimator=model, delta=0.1, random_state=0)
    assert pickle.dumps(model) == before
    assert sorted([*c.training_rows, *c.test_rows]) == list(range(150)) and len(c.test_rows) == 50
    rows = rows.tocsr() if sparse.issparse(rows) else rows
    twin = clone(model).fit(_safe_indexing(rows, c.training_rows), y[c.training_rows])
    assert (twin.predict(rows) == c.model.predict(rows)).all()
    wrong, labels = (twin.predict(rows) != y)[c.test_rows], y[c.test_rows]
    assert (c.method, c.errors) == ("holdout", wrong.sum())
    assert c.error_bound == pytest.approx(upper(wrong, 0.1))
    expected = {label: upper(wrong[labels == label], 0.1 / 3) for label in "abc"}
    assert c.class_error_bounds == pytest.approx(expected)
    assert c.baseline_error == pytest.approx(1 - np.bincount(CODES).max() / 150)
    assert str(pickle.loads(pickle.dumps(c))) == str(c)


def test_a_polars_frame_reaches_the_model_as_it_came():
    frame = pytest.importorskip("polars").DataFrame({"u": X[:, 0], "v": X[:, 1]})
    bounds = (gs.certify(r, y, estimator=SVC(), random_state=0).error_bound for r in (frame, X))
    assert len(set(bounds)) == 1


def test_a_precomputed_kernel_is_cut_both_ways():
    c, plain = (
        gs.certify(rows, y, estimator=SVC(kernel=kernel), random_state=0)
        for rows, kernel in ((X @ X.T, "precomputed"), (X, "linear"))
    )
    assert c.error_bound == plain.error_bound


def test_a_frozen_model_is_not_refitted_and_every_row_tests_it():
    frozen = FrozenEstimator(SVC().fit(X[:130], y[:130]))
    c = certify_unseen(X[130:], y[130:], estimator=frozen)
    assert c.model is frozen and (len(c.training_rows), len(c.test_rows)) == (0, 20)
    assert c.error_bound == pytest.approx(upper(frozen.predict(X[130:]) != y[130:], 0.05))
    assert "saw these rows" in words(c) and "SVC(); as it was" in words(c)


def test_a_frozen_model_may_know_a_class_that_the_rows_lack():
    frozen, rows = FrozenEstimator(SVC().fit(X[:75], y[:75])), np.flatnonzero(y[75:] != "a") + 75
    c = certify_unseen(X[rows], y[rows], estimator=frozen)
    assert c.errors == (frozen.predict(X[rows]) != y[rows]).sum() > 0
    assert c.class_error_bounds["a"] == 1 and "'a': at least 0.0%" in words(c)


def test_a_fitted_model_passed_bare_is_fitted_afresh_and_the_certificate_says_so():
    fitted = KNeighborsClassifier(1).fit(X, y)
    with pytest.warns(UserWarning, match="already fitted.*certify_test_set"):
        c = gs.certify(X, y, estimator=fitted, random_state=0)
    assert (fitted.n_samples_fit_, c.model.n_samples_fit_) == (150, 100) and c.errors > 0
    assert "Warning The model was already fitted" in words(c)


class Halves(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.full(len(X), 0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": LinearRegression()}, "LinearRegression is a regressor.*conformal"),
        ({"estimator": FrozenEstimator(LinearRegression())}, "is a regressor"),
        ({"estimator": make_pipeline(StandardScaler(), gs.TikhonovRegressor())}, "is a regressor"),
        ({"estimator": StandardScaler()}, "must be a scikit-learn classifier"),
        ({"estimator": SVC}, "must be a scikit-learn classifier"),
        ({"estimator": np.sign}, "must be a scikit-learn classifier"),
        ({"estimator": Halves()}, r"scores or probabilities \(0.5\)"),
        ({"estimator": FrozenEstimator(SVC().fit(X, CODES))}, "code the classes in two ways"),
        ({"estimator": FrozenEstimator(SVC())}, "not fitted"),
        ({"estimator": SVC(), "y": X[:, 0]}, "y is continuous"),
        ({"estimator": SVC(), "y": ["a"] * 150}, "needs two classes"),
        ({"estimator": SVC(kernel="precomputed")}, "must be square"),
        ({"estimator": SVC(), "method": "sparsity"}, "covers only the classifier that certify"),
        ({"estimator": SVC(), "similarity": gs.Gaussian()}, "not both"),
        ({"groups": np.arange(150), "method": "sparsity"}, "needs independent rows"),
        (
            {"estimator": SVC(), "groups": np.arange(150) % 14},
            "at least 15 groups, and got 14",
        ),
        ({"estimator": FrozenEstimator(SVC().fit(X, y)), "groups": CODES}, "at least 5 groups"),
        ({"estimator": SVC(), "groups": np.arange(149)}, "150 rows, and 149 in groups"),
        ({"estimator": SVC(), "groups": [None, *range(149)]}, "groups is missing .* row 0"),
        ({}, r"3 classes.*as in certify\(X, y, estimator=model\)\.$"),
        ({"X": FRAME, "y": y == "a"}, r"Column 'size'.*certify\(X, y, estimator=model\)\.$"),
    ],
)
def test_refusals_name_the_cause(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gs.certify(**{"X": X, "y": y, "random_state": 0, "assume": "unseen_rows"} | options)


def test_bounds_for_points_to_the_call_that_works():
    for model in SVC(), make_pipeline(StandardScaler(), SVC()), GridSearchCV(SVC(), {"C": [1]}):
        assert (
            "certify(X, y, estimator=model)"
            in gs.bounds_for(model.fit(X, y), X, y)["holdout"].reason
        )


def test_the_sparsity_certificate_bounds_no_class_and_says_which_it_misses():
    c = gs.certify(X, np.arange(150) % 30 == 0, method="sparsity", random_state=0)
    assert c.class_error_bounds == {} and "True: no bound; missed 5 of its 5" in words(c)


def patients(seed):
    """Return 40 groups of unequal size, whose rows are near copies and whose labels are coins."""
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(40), rng.integers(10, 30, 40)))
    rows = rng.normal(size=(40, 3))[groups] + 0.01 * rng.normal(size=(len(groups), 3))
    return rows, rng.integers(2, size=40)[groups], np.char.add("p", groups.astype(str))


def assert_chernoff(bound, rates, delta):
    m = rates.mean()
    divergence = special.rel_entr(m, bound) + special.rel_entr(1 - m, 1 - bound)
    assert bound > m and divergence == pytest.approx(math.log(1 / delta) / len(rates))


@pytest.mark.parametrize("estimator", [None, KNeighborsClassifier(1)])
def test_whole_groups_are_tested_and_each_counts_once(estimator):
    rows, labels, groups = patients(0)
    c = gs.certify(rows, labels, estimator=estimator, groups=groups, random_state=0)
    seen = np.r_[c.set_aside_rows, c.training_rows]
    assert len(seen) + len(c.test_rows) == len(rows) and not {*groups[seen]} & {
        *groups[c.test_rows]
    }
    test = pd.DataFrame({"wrong": c.model.predict(rows) != labels, "y": labels, "g": groups})
    test = test.iloc[c.test_rows]
    assert c.test_groups == test.g.nunique() == 13
    assert_chernoff(c.error_bound, test.groupby("g").wrong.mean(), 0.05)
    for label, part in test.groupby("y"):
        assert_chernoff(c.class_error_bounds[label], part.groupby("g").wrong.mean(), 0.025)
    hoeffding = c.bound.terms["test error"] + math.sqrt(math.log(20) / 26)
    assert c.other_bounds == {"Test set, Hoeffding": pytest.approx(hoeffding)}
    share = pd.Series(labels).groupby(groups).mean().mean()
    assert c.baseline_error == pytest.approx(min(share, 1 - share))
    assert "The groups are independent draws" in words(c) and "their 13 groups" in words(c)
    # The true error is ½, so ignoring the groups gives a false certificate.
    ignoring = gs.certify(rows, labels, estimator=estimator, method="holdout", random_state=0)
    assert ignoring.error_bound < 0.2 and c.error_bound > 0.5


def test_the_sizes_of_the_test_groups_do_not_reach_the_classifier():
    rows, labels, groups = patients(2)
    first = gs.certify(rows, labels, groups=groups, random_state=0)
    more = np.r_[: len(rows), first.test_rows]
    second = gs.certify(rows[more], labels[more], groups=groups[more], random_state=0)
    assert (second.model.decision_function(rows) == first.model.decision_function(rows)).all()
    assert second.error_bound == pytest.approx(first.error_bound)


def test_a_search_that_splits_by_group_is_given_them():
    rows, labels, groups = patients(1)
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=GroupKFold(3))
    assert (
        gs.certify(rows, labels, estimator=search, groups=groups, random_state=0).model.best_score_
        < 0.8
    )


def test_the_certified_classifier_describes_itself_truly_to_scikit_learn():
    model = gs.certify(X[:60], y[:60] == "a", random_state=0).model
    tags = get_tags(model)
    assert tags.input_tags.sparse and not tags.classifier_tags.multi_class
    for method in ("predict", "decision_function"):
        with pytest.raises(NotFittedError):
            getattr(clone(model), method)(X)
    assert (
        len(certify_unseen(X[60:], y[60:] == "a", estimator=FrozenEstimator(model)).test_rows) == 90
    )


def test_a_step_that_squeezes_a_column_of_text_is_row_by_row():
    squeeze = FunctionTransformer(lambda table: table.squeeze())
    model = make_pipeline(squeeze, CountVectorizer(), MultinomialNB())
    c = gs.certify(pd.DataFrame({"text": DOCUMENTS}), y, estimator=model, random_state=0)
    assert c.warnings == () and c.error_bound < 0.5


def test_groups_may_be_pairs_and_a_column_name_is_explained():
    rows, labels, groups = patients(1)
    codes = np.unique(groups, return_inverse=True)[1]
    pairs = pd.MultiIndex.from_arrays(np.divmod(codes, 7))
    first, second = (
        gs.certify(rows, labels, estimator=SVC(), groups=g, random_state=0) for g in (codes, pairs)
    )
    assert (first.test_rows == second.test_rows).all()
    for wrong in ("patient", pairs.to_frame()):
        with pytest.raises(ValueError, match="groups must be a column with one value"):
            gs.certify(rows, labels, estimator=SVC(), groups=wrong)


@pytest.mark.parametrize("folds", [[(range(75), range(75, 150))], PredefinedSplit(CODES)])
def test_folds_that_were_made_for_all_the_rows_are_explained(folds):
    with pytest.raises(ValueError, match="cv lists rows by position, but certify fits it on 100"):
        gs.certify(X, y, estimator=GridSearchCV(SVC(), {}, cv=folds))


class WatchedFolds(GroupKFold):
    """Fails unless it gets the groups of the very rows that it splits."""

    calls = 0

    def split(self, X, y=None, groups=None):
        WatchedFolds.calls += 1
        assert all(len(set(y[groups == group])) == 1 for group in set(groups))
        return super().split(X, y, groups)


FOLDS, BOOSTED = WatchedFolds(2), AdaBoostClassifier(n_estimators=2)
GRID = {"n_estimators": [1, 2]}


@pytest.mark.parametrize(
    ("model", "splits"),
    [
        (make_pipeline(StandardScaler(), GridSearchCV(BOOSTED, GRID, cv=FOLDS)), 1),
        (HalvingGridSearchCV(BOOSTED, GRID, cv=FOLDS), 1),
        (CalibratedClassifierCV(BOOSTED, cv=FOLDS), 1),
        (StackingClassifier([("boosted", BOOSTED)], cv=FOLDS), 1),
        (make_pipeline(RFECV(BOOSTED, cv=FOLDS), BOOSTED), 1),
        (GridSearchCV(CalibratedClassifierCV(SVC(), cv=FOLDS), {}, cv=FOLDS), 4),
        (GridSearchCV(CalibratedClassifierCV(SVC(), cv=FOLDS), {}, cv=2), 3),
    ],
)
def test_groups_reach_a_splitter_at_any_depth(model, splits):
    (rows, labels, groups), before = patients(1), WatchedFolds.calls
    c = gs.certify(rows, labels, estimator=model, groups=groups, random_state=0)
    assert c.test_groups == 13 and WatchedFolds.calls >= before + splits
    assert "cv=WatchedFolds" in repr(c.model)


def test_the_recorded_seed_gives_the_certificate_again_though_nothing_was_seeded():
    model = GridSearchCV(RandomForestClassifier(3), {}, cv=KFold(2, shuffle=True))
    first, other = (gs.certify(X, y, estimator=model) for _ in range(2))
    again = gs.certify(X, y, estimator=model, random_state=first.seed)
    assert first.seed != other.seed and f"random_state={first.seed}" in str(first)
    assert again.to_dict() == first.to_dict()
    assert (again.model.predict_proba(X) == first.model.predict_proba(X)).all()
    assert model.estimator.random_state is None and model.cv.random_state is None
    assert (
        gs.certify(X, y, estimator=RandomForestClassifier(3, random_state=7)).model.random_state
        == 7
    )


@pytest.mark.parametrize("convert", [np.array, pd.DataFrame])
@pytest.mark.parametrize("frozen", [False, True])
def test_steps_that_work_in_place_leave_the_callers_table_alone(convert, frozen):
    gappy = np.where(X > 3, np.nan, X)
    model = make_pipeline(SimpleImputer(copy=False), StandardScaler(copy=False), SVC())
    model = FrozenEstimator(model.fit(convert(gappy[:50].copy()), y[:50])) if frozen else model
    table = convert(gappy[50:].copy())
    first, second = (certify_unseen(table, y[50:], estimator=model, random_state=0) for _ in "12")
    assert np.array_equal(table, gappy[50:], equal_nan=True) and first.bound == second.bound


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize("estimator", [None, make_pipeline(StandardScaler(), SVC())])
def test_scikit_learns_global_settings_change_nothing(output, estimator):
    pytest.importorskip(output)
    expected = gs.certify(X, y == "a", estimator=estimator, random_state=0)
    predictions = expected.model.predict(X)
    with config_context(transform_output=output, enable_metadata_routing=True):
        c = gs.certify(X, y == "a", estimator=estimator, random_state=0)
        assert c.bound == expected.bound and (c.model.predict(X) == predictions).all()


def test_the_hold_out_is_the_certificate_of_its_test_rows():
    c = gs.certify(X, y, estimator=SVC(), random_state=0)
    same = gs.certify_test_set(y[c.test_rows], c.model.predict(X[c.test_rows]))
    for name in ("bound", "class_error_bounds", "precision_bounds"):
        assert getattr(c, name) == getattr(same, name)


@pytest.mark.parametrize("shape", [lambda p: p[:, None], np.array, list, pd.Series, pd.DataFrame])
@pytest.mark.parametrize("predictions", [np.roll(CODES, 1), y])
def test_a_single_column_of_predictions_is_sent_to_certify_test_set(shape, predictions):
    with pytest.raises(ValueError, match=r"^X is a single column.*certify_test_set\(y, "):
        gs.certify(shape(predictions), y, assume="separate_cases")
