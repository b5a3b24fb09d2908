"""Points of any kind, and precomputed matrices, against the same problem posed in vectors."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import goodsim as gs

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:When `set_output`")

rng = np.random.default_rng(0)
X = rng.integers(1000, size=(90, 2)) / 1500
Y = np.where(X[:, 0] - X[:, 1] + 0.05 * rng.normal(size=90) > 0, 1, -1)
WORDS = [f"{round(1500 * a):03}{round(1500 * b):03}" for a, b in X]
SKEW = np.array([[0.5, -0.6], [-0.2, 0.4]])


def vector(word):
    return np.array([int(word[:3]), int(word[3:])]) / 1500


def skew(a, b):
    return vector(a) @ SKEW @ vector(b)


def skew_at_once(points, landmarks):
    assert type(points) is type(landmarks) is list
    return np.array([*map(vector, points)]) @ SKEW @ np.array([*map(vector, landmarks)]).T


def bump(a, b):
    return np.exp(-2 * np.sum((vector(a) - vector(b)) ** 2))


K = gs.ObjectSimilarity(skew_at_once, value_range=(-1, 1), vectorized=True)
TWIN = gs.DeclaredSimilarity(gs.Bilinear(SKEW), value_range=(-1, 1))


def classifier(similarity, landmarks=10):
    return gs.LandmarkClassifier(similarity, landmarks=landmarks, random_state=0)


@pytest.mark.parametrize("similarity", [K, gs.ObjectSimilarity(skew)])
@pytest.mark.parametrize(
    "container",
    [list, tuple, np.array, lambda w: np.array(w, dtype=object), pd.Series, pd.DataFrame],
)
def test_a_fit_on_words_is_the_fit_on_their_vectors(container, similarity):
    model = pickle.loads(pickle.dumps(classifier(similarity).fit(container(WORDS), Y)))
    expected = classifier(TWIN).fit(X, Y).decision_function(X)
    assert model.decision_function(container(WORDS)) == pytest.approx(expected)
    assert {type(word) for word in model.landmarks_} == {str}


@pytest.mark.parametrize(
    "points",
    [
        [[1, 2], [3, 4], [1, 5]],
        [(1,), (2, 3), ()],
        [{"a"}, {"b"}, frozenset("c")],
        [np.ones((2, 2)), np.ones((2, 3)), np.zeros((2, 2))],
        [1, 1.0, True],
        [{"a": 1}, lambda: 0, None],
    ],
)
def test_points_reach_the_function_as_the_very_objects(points):
    seen = set()

    def same(a, b):
        seen.update([id(a), id(b)])
        return a is b

    model = classifier(gs.ObjectSimilarity(same)).fit(points, [1, -1, 1])
    assert model.predict(points).tolist() == [1, -1, 1] and seen == set(map(id, points))


def test_no_pair_is_evaluated_twice_and_a_prediction_needs_only_the_landmarks_in_use():
    calls = Counter()

    def counting(a, b):
        calls[a, b] += 1
        return skew(a, b)

    words, labels = WORDS + WORDS[:60], np.r_[Y, Y[:60]]
    model = classifier(gs.ObjectSimilarity(counting), 40)
    path = gs.landmark_path(model, words, labels, gammas=[0.02, 0.1])
    assert set(calls.values()) == {1} and len(calls) == 90 * len(set(path[0].landmarks_)) < 3600
    expected = classifier(TWIN, 40).fit(np.r_[X, X[:60]], labels).decision_function(X[:5])
    calls.clear()
    assert path[0].decision_function(WORDS[:5]) == pytest.approx(expected)
    assert {b for _, b in calls} == set(path[0].landmarks_[path[0].alpha_ != 0])


def test_scikit_learns_tools_work():
    def scores(similarity, rows, step):
        model = make_pipeline(FunctionTransformer(step), classifier(similarity))
        search = GridSearchCV(clone(model), {"landmarkclassifier__gamma": [1, 0.01]}, cv=2)
        return cross_val_score(search, rows, Y, cv=3)

    stripped = scores(K, [f" {word}" for word in WORDS], lambda words: [w[1:] for w in words])
    assert stripped.tolist() == scores(TWIN, X, None).tolist() and stripped.min() > 0.8


def test_the_goodness_functions_agree_with_those_on_vectors():
    for function, options in [
        (gs.goodness, {"reasonable": Y > 0}),
        (gs.best_goodness, {"tau": 0.3}),
        (gs.estimate_goodness, {"random_state": 0}),
    ]:
        on_words, expected = (
            function(*d, Y, gamma=0.01, **options) for d in ((K, WORDS), (TWIN, X))
        )
        assert on_words.epsilon == pytest.approx(expected.epsilon)


@pytest.mark.parametrize("landmarks", [10, ["100900", "900100", "500500"]])
def test_bounds_that_need_only_a_range_are_given_and_robustness_is_not(landmarks):
    vectors = landmarks if landmarks == 10 else [*map(vector, landmarks)]
    report = gs.bounds_for(classifier(K, landmarks).fit(WORDS, Y), WORDS, Y)
    expected = gs.bounds_for(classifier(TWIN, vectors).fit(X, Y), X, Y)
    name = "rademacher_training_landmarks" if landmarks == 10 else "rademacher_landmarks"
    assert (report.core.value, report[name].value) == (expected.core.value, expected[name].value)
    assert "vectors" in report["robustness"].reason
    assert not any("unit ball" in line for line in report.assumed)


@pytest.mark.parametrize(
    "learner", [gs.TikhonovClassifier, gs.EarlyStoppingClassifier, gs.TikhonovRegressor]
)
def test_the_kernel_learners_take_a_declared_kernel(learner):
    words, rows, labels = WORDS[:30], X[:30], Y[:30]
    model = learner(gs.ObjectSimilarity(bump, (0, 1), is_kernel=True)).fit(words, labels)
    twin = learner(gs.Gaussian()).fit(rows, labels)
    assert model.predict(WORDS[30:40]) == pytest.approx(twin.predict(X[30:40]))
    stability = gs.bounds_for(twin, rows, labels)["stability"]
    assert gs.bounds_for(model, words, labels)["stability"] == stability
    with pytest.raises(ValueError, match="is_kernel=False"):
        learner(gs.ObjectSimilarity(bump)).fit(words, labels)


def test_replace_one_finds_what_it_finds_on_vectors():
    found, expected = (
        gs.replace_one(classifier(similarity, 4), rows[:6], Y[:6], max_fits=72)
        for similarity, rows in ((K, WORDS), (TWIN, X))
    )
    assert found.changes == pytest.approx(expected.changes) and found.replacement[0] in WORDS


def test_replace_one_sees_through_a_search_what_a_point_is():
    model = classifier(K, 4)
    search = GridSearchCV(model, {}, cv=[(np.arange(12), np.arange(12))])
    found, expected = (gs.replace_one(m, WORDS[:12], Y[:12], max_fits=3) for m in (search, model))
    assert found.lower_bound == pytest.approx(expected.lower_bound)


def tiny(points, landmarks):
    return 1e-9 * skew_at_once(points, landmarks)


@pytest.mark.parametrize("method", ["sparsity", "holdout"])
@pytest.mark.parametrize(
    ("similarity", "rows"),
    [
        (K, WORDS),
        (gs.ObjectSimilarity(tiny, vectorized=True), WORDS),
        (gs.Bilinear(SKEW), 50 * X),
        ("precomputed", X @ SKEW @ X.T),
    ],
)
def test_either_certificate_covers_a_classifier_on_the_points_as_they_are(similarity, rows, method):
    c = gs.certify(rows, Y, similarity=similarity, method=method, random_state=0)
    counted = c.test_rows if method == "holdout" else c.training_rows
    errors = (c.model.predict(rows) != Y)[counted].sum()
    assert c.errors == errors < 0.15 * len(counted) and len(c.model.landmarks_) == 13
    if method == "sparsity":
        alpha = c.model.alpha_
        bits = next(b for b in range(1, 9) if np.abs(alpha).max() <= 2 ** (b - 1))
        sizes = {"n": 77, "landmarks": 13, "support": np.count_nonzero(alpha), "bits": bits}
        assert c.bound == gs.bounds.sparsity(errors=errors, delta=0.05, similarities=1, **sizes)
    assert "set aside for the landmarks" in " ".join(str(c).split())
    assert isinstance(c.other_bounds.get("Rademacher, Massart"), float) == (similarity is K)


def faulty(result):
    def function(a, b):
        return result() if (a, b) == (WORDS[70], "123456") else 0.5

    return function


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda: np.nan, "returned NaN"),
        (lambda: -np.inf, "returned infinity"),
        (lambda: 1.001, r"returned 1.001, outside its value_range \[0, 1\]"),
    ],
)
def test_a_fault_names_the_two_points(result, message, vectorized):
    pair = faulty(result)
    function = (lambda A, B: [[pair(a, b) for b in B] for a in A]) if vectorized else pair
    model = classifier(gs.ObjectSimilarity(function, (0, 1), vectorized), ["000000", "123456"])
    with pytest.raises(ValueError, match=message) as caught:
        model.fit(WORDS, Y)
    assert f"the point '{WORDS[70]}' and the landmark '123456'" in str(caught.value)


def test_an_error_of_the_function_names_the_pair_or_else_is_passed_on():
    fails = faulty(lambda: 1 / 0)
    with pytest.raises(ValueError, match=f"'{WORDS[70]}' .* '123456': ZeroDivisionError"):
        gs.ObjectSimilarity(fails)(WORDS, ["000000", "123456"])
    with pytest.raises(ZeroDivisionError):
        gs.ObjectSimilarity(lambda A, B: 1 / 0, vectorized=True)(WORDS, WORDS)


@pytest.mark.parametrize(
    ("similarity", "rows", "message"),
    [
        (K, pd.DataFrame({"word": WORDS, "y": Y}), "is a table. Pass one column"),
        (K, "one word", "must be a list, a tuple, an array or a Series of points; got str"),
        (K, set(WORDS), "got set"),
        (K, [], "holds no points"),
        (
            gs.ObjectSimilarity(lambda A, B: 0.5, vectorized=True),
            WORDS,
            r"must return shape \(90, 10\)",
        ),
        (None, [f"w{word}" for word in WORDS], "goodsim.ObjectSimilarity"),
        (skew, [[1.0] * (1 + i % 3) for i in range(90)], "goodsim.ObjectSimilarity"),
        (
            lambda a, b: np.exp(-np.sum((a - b) ** 2)),
            X,
            r"\(n, m\) array. Wrap a function of one pair",
        ),
        (lambda a, b: np.linalg.norm(a) * np.linalg.norm(b), X, "Wrap a function of one pair"),
        ("precomputed", X, r"must be square; got shape \(90, 2\)"),
        ("rbf", X, "A similarity must be"),
    ],
)
def test_the_wrong_kind_of_input_is_told_what_is_wanted(similarity, rows, message):
    with pytest.raises((TypeError, ValueError), match=message):
        classifier(similarity).fit(rows, Y)


GRAM = X @ SKEW @ X.T


def test_a_precomputed_matrix_is_the_function_that_made_it():
    def nested(similarity, rows):
        search = GridSearchCV(classifier(similarity), {"gamma": [1, 0.01]}, cv=2)
        return cross_val_score(search, rows, Y, cv=3).tolist()

    assert nested("precomputed", GRAM) == nested(TWIN, X)
    model, twin = (
        classifier("precomputed").fit(GRAM[:60, :60], Y[:60]),
        classifier(TWIN).fit(X[:60], Y[:60]),
    )
    assert model.decision_function(GRAM[60:, :60]) == pytest.approx(twin.decision_function(X[60:]))
    assert (
        gs.bounds_for(model, GRAM[:60, :60], Y[:60]).core
        == gs.bounds_for(twin, X[:60], Y[:60]).core
    )
    with pytest.raises(ValueError, match=r"of shape \(30, 60\); got shape \(30, 30\)"):
        model.predict(GRAM[60:, 60:])


def test_precomputed_landmarks_are_given_by_position():
    model = classifier("precomputed", [3, 80]).fit(GRAM, Y)
    assert model.alpha_ == pytest.approx(classifier(TWIN, X[[3, 80]]).fit(X, Y).alpha_)
    for wrong in ([90], [-1], [0.5], X[:2]):
        with pytest.raises(ValueError, match="positions of training points, from 0 to 89"):
            classifier("precomputed", wrong).fit(GRAM, Y)


def test_a_certificate_evaluates_again_only_the_landmarks_in_use():
    calls = Counter()

    def counting(a, b):
        calls[a, b] += 1
        return skew(a, b)

    similarity = gs.ObjectSimilarity(counting, (-1, 1))
    model = gs.certify(WORDS, Y, similarity=similarity, method="sparsity", random_state=0).model
    repeated = {b for (_, b), count in calls.items() if count > 1}
    assert repeated == set(model.landmarks_[model.alpha_ != 0]) and max(calls.values()) == 2


def test_named_precomputed_columns_must_keep_their_order():
    table = pd.DataFrame(GRAM, columns=WORDS)
    with pytest.raises(ValueError, match="same order"):
        classifier("precomputed").fit(table, Y).predict(table.iloc[:, ::-1])
