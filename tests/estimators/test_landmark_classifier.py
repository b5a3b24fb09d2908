"""The landmark classifier: scikit-learn's conventions, landmarks, blocks and the path."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import goodsim as gs

rng = np.random.default_rng(0)
X = rng.uniform(-0.5, 0.5, (300, 4))
y = np.where(X[:, 0] * X[:, 1] + 0.03 * rng.standard_normal(300) > 0, 1, -1)


def fitted(similarity=None, **settings):
    settings = {"landmarks": 40, "random_state": 0} | settings
    return gs.LandmarkClassifier(similarity, **settings).fit(X, y)


@parametrize_with_checks([gs.LandmarkClassifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_default_accuracy_is_within_two_points_of_svc():
    data = load_breast_cancer(return_X_y=True)
    ours, theirs = (
        cross_val_score(make_pipeline(gs.UnitBallScaler(), model), *data).mean()
        for model in (gs.LandmarkClassifier(random_state=0), SVC())
    )
    assert ours > theirs - 0.02


@pytest.mark.parametrize("solver", ["highs", "cvxpy"])
def test_the_solvers_agree(solver):
    model, other = fitted(), fitted(solver=solver)
    assert 5 < np.count_nonzero(model.alpha_) < 30
    assert np.array_equal(model.alpha_ == 0, other.alpha_ == 0)
    assert other.alpha_ == pytest.approx(model.alpha_, abs=1e-4)
    assert 0 <= model.duality_gap_ < 1e-10


def test_scores_are_similarities_times_alpha_across_blocks():
    model, points = fitted(), np.random.default_rng(1).uniform(-0.5, 0.5, (60_001, 4))
    expected = model.similarity_(points, model.landmarks_) @ model.alpha_
    np.testing.assert_allclose(model.decision_function(points), expected, atol=1e-10)
    assert np.array_equal(model.predict(points), np.where(expected > 0, 1, -1))


def test_a_zero_score_predicts_the_first_class():
    model = gs.LandmarkClassifier(gs.Bilinear()).fit([[1.0], [1.0]], ["b", "a"])
    assert not model.alpha_.any()
    assert model.predict([[1.0], [-1.0]]).tolist() == ["a", "a"]


def test_prediction_evaluates_only_the_landmarks_in_use():
    seen = []

    def similarity(points, landmarks):
        seen.append(landmarks)
        return gs.Gaussian()(points, landmarks)

    model = fitted(similarity)
    model.predict(X)
    assert np.array_equal(seen[-1], model.landmarks_[model.alpha_ != 0])


def test_prediction_never_holds_rows_times_landmarks():
    model, points = fitted(gamma=0.001), np.zeros((400_000, 4))
    tracemalloc.start()
    model.decision_function(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.2 * 8 * len(points) * np.count_nonzero(model.alpha_)


def test_a_nan_in_a_later_block_is_named_by_its_own_row_and_landmark():
    def similarity(points, landmarks):
        return np.where(points[:, :1] > 9, np.nan, points @ landmarks.T)

    model = gs.LandmarkClassifier(similarity, landmarks=[[0], [1]]).fit([[-1], [1]], [0, 1])
    points = np.zeros((300_000, 1))
    points[288_888] = 10
    with pytest.raises(ValueError, match=r"NaN for the point \[10\.\] and the landmark \[1\.\]"):
        model.predict(points)


def test_too_large_a_problem_is_refused_before_any_similarity_is_computed():
    model = gs.LandmarkClassifier(lambda *_: pytest.fail("too late"), landmarks=20_000)
    with pytest.raises(ValueError, match=r"need 16\.0 GB.*at most 10,000 landmarks.*50,000 rows"):
        model.fit(np.zeros((100_000, 1)), np.arange(100_000) % 2)


def test_landmarks_are_distinct_training_rows_chosen_by_the_seed():
    landmarks = fitted().landmarks_
    assert len({*map(tuple, landmarks)} & {*map(tuple, X)}) == 40
    assert np.array_equal(landmarks, fitted().landmarks_)
    assert not np.array_equal(landmarks, fitted(random_state=1).landmarks_)
    assert np.array_equal(fitted(landmarks=1000).landmarks_, X)


@pytest.mark.parametrize(
    ("landmarks", "sigma"),
    [([0, 1, 5], 2.0), ([0, 0, 0, 0, 0, 3], 1.5), ([2, 2], 0.5), ([2], 0.5)],
)
def test_the_default_width_is_half_the_median_distance(landmarks, sigma):
    model = gs.LandmarkClassifier(landmarks=np.c_[landmarks]).fit([[0], [1]], [0, 1])
    assert model.similarity_.sigma == sigma


@pytest.mark.parametrize(
    ("similarity", "landmarks", "expected"),
    [
        (None, 10, (True, True)),
        (gs.Gaussian(), 10, (True, False)),
        (None, np.eye(4), (False, True)),
        (gs.Gaussian(), np.eye(4), (False, False)),
    ],
)
def test_the_model_records_what_it_took_from_its_rows(similarity, landmarks, expected):
    model = fitted(similarity, landmarks=landmarks)
    assert (model.landmarks_from_training_, model.width_from_landmarks_) == expected


def test_a_fitted_model_does_not_change_with_its_arguments():
    similarity, landmarks = gs.Gaussian(), X[:20].copy()
    model = fitted(similarity, landmarks=landmarks)
    before = model.decision_function(X)
    similarity.set_params(sigma=9)
    landmarks[:] = 0
    assert np.array_equal(model.decision_function(X), before)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).decision_function(X), before)


def test_a_failed_refit_leaves_no_model():
    model = fitted()
    with pytest.raises(ValueError, match="one class"):
        model.fit(X, np.ones(len(X)))
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_grid_search_reaches_the_similarity():
    model = gs.LandmarkClassifier(gs.Gaussian(), landmarks=30, random_state=0)
    search = GridSearchCV(model, {"similarity__sigma": [0.005, 0.5, 50]}, cv=3).fit(X, y)
    assert search.best_estimator_.similarity_.sigma == 0.5


def test_one_versus_rest_handles_three_classes():
    model = OneVsRestClassifier(gs.LandmarkClassifier(random_state=0))
    data = load_iris(return_X_y=True)
    assert make_pipeline(gs.UnitBallScaler(), model).fit(*data).score(*data) > 0.95


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"landmarks": 0}, ValueError, "landmarks must be at least 1"),
        ({"landmarks": 0.5}, ValueError, "landmarks must be a whole number"),
        ({"landmarks": None}, TypeError, "landmarks must be a number"),
        ({"landmarks": "all"}, TypeError, "landmarks must be a number"),
        ({"landmarks": [1, 2, 3]}, ValueError, r"a matrix; got shape \(3,\)"),
        ({"landmarks": np.eye(3)}, ValueError, "X has 4 columns, but the landmarks have 3"),
        ({"landmarks": [[0, np.nan, 0, 0]]}, ValueError, "Column 1 of landmarks"),
        ({"solver": "simplex"}, ValueError, "solver must be one of 'auto', 'highs', 'cvxpy'"),
        ({"similarity": "rbf"}, TypeError, "A similarity must be"),
        ({"similarity": gs.Gaussian}, TypeError, "A similarity must be"),
        ({"random_state": -1}, ValueError, "seed must be at least 0"),
    ],
)
def test_bad_settings_are_refused(settings, error, message):
    with pytest.raises(error, match=message):
        fitted(**settings)


def test_landmarks_with_reordered_columns_are_refused():
    frame = pd.DataFrame(X, columns=list("abcd"))
    gs.LandmarkClassifier(landmarks=frame[:9]).fit(frame, y)
    with pytest.raises(ValueError, match="same order"):
        gs.LandmarkClassifier(landmarks=frame[list("bacd")][:9]).fit(frame, y)


def test_a_path_is_the_separate_fits_in_the_order_asked():
    model, gammas = gs.LandmarkClassifier(landmarks=40, random_state=0), [0.01, 1, 0.008, 0.1, 0.01]
    path = gs.landmark_path(model, X, y, gammas=gammas)
    assert [fit.gamma for fit in path] == gammas
    for fit in path:
        alone = clone(model).set_params(gamma=fit.gamma).fit(X, y)
        assert fit.alpha_ == pytest.approx(alone.alpha_, abs=1e-8)
        assert np.array_equal(fit.predict(X), alone.predict(X))
        assert fit.duality_gap_ <= 1e-6
    assert not hasattr(model, "landmarks_")


def test_a_path_draws_its_landmarks_once():
    first, second = gs.landmark_path(gs.LandmarkClassifier(landmarks=9), X, y, gammas=[1, 0.1])
    assert np.array_equal(first.landmarks_, second.landmarks_)


@pytest.mark.parametrize("gammas", [[], 0.1, [0.1, 0]])
def test_a_path_refuses_bad_margins(gammas):
    with pytest.raises(ValueError, match="gamma"):
        gs.landmark_path(gs.LandmarkClassifier(), X, y, gammas=gammas)


def test_a_path_refuses_other_models():
    with pytest.raises(TypeError, match="must be a LandmarkClassifier, got SVC"):
        gs.landmark_path(SVC(), X, y, gammas=[1])
