import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.utils.estimator_checks import parametrize_with_checks

import goodsim as gs

X, Y = gs.distributions.NoisySlabs(noise=0.1).sample(60, seed=0)


@parametrize_with_checks([gs.SimilarityLearner()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_three_ways_to_name_the_reasonable_examples_agree():
    labels = np.where(Y > 0, "yes", "no")
    fits = [gs.SimilarityLearner(reasonable=r).fit(X, labels) for r in (None, 60, (X, labels))]
    for fit in fits:
        np.testing.assert_allclose(fit.mu_, (Y[:, None] * X).mean(axis=0))
        np.testing.assert_allclose(fit.A_, fits[0].A_)


def test_the_score_is_the_vote_of_the_learnt_similarity():
    learner = gs.SimilarityLearner(gamma=0.3).fit(X, Y)
    vote = learner.similarity_(X, X) @ Y / 60
    np.testing.assert_allclose(learner.decision_function(X), vote / 0.3)


def test_a_landmark_classifier_on_it_needs_one_landmark_for_the_same_boundary():
    learner = gs.SimilarityLearner().fit(X, Y)
    model = gs.LandmarkClassifier(learner.similarity_, gamma=0.3).fit(X, Y)
    assert np.count_nonzero(model.alpha_) == 1
    assert (model.predict(X) == learner.predict(X)).all()


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"gamma": 0}, ValueError, "gamma must be greater than 0"),
        ({"lam": -1}, ValueError, "lam must be greater than 0"),
        ({"reasonable": 61}, ValueError, "reasonable must be at most 60"),
        ({"reasonable": Y > 0}, TypeError, "reasonable must be None, a number of rows, or a pair"),
        ({"reasonable": (X, Y + 5)}, ValueError, "y has the label"),
        ({"reasonable": (X[:, :1], Y)}, ValueError, "expecting 2 features"),
    ],
)
def test_bad_settings_are_refused(settings, error, message):
    with pytest.raises(error, match=message):
        gs.SimilarityLearner(**settings).fit(X, Y)


def test_raw_measurements_that_hide_the_minimum_are_refused_and_scaled_ones_are_solved():
    points, labels = load_breast_cancer(return_X_y=True)
    with pytest.raises(ValueError, match="UnitBallScaler"):
        gs.SimilarityLearner().fit(points[::4], labels[::4] ^ (np.arange(143) % 9 == 0))
    assert (
        gs.SimilarityLearner().fit(gs.UnitBallScaler().fit_transform(points), labels).duality_gap_
        < 1e-9
    )
