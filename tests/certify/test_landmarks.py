"""The steps of `certify` other than its search, each on inputs made by hand."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import goodsim as gs
from goodsim._bounds_for.rules import bounds_on_error
from goodsim._certify import landmarks as training
from goodsim._certify.landmarks import CertifiedClassifier
from goodsim._validation import features


def classifier(alpha, sigma):
    """Return a classifier of lengths from 0 to 20, with a landmark at each end and one between."""
    model, ends = CertifiedClassifier(), pd.DataFrame({"length": [0.0, 20.0]})
    model.scaler_ = gs.UnitBallScaler().fit(features(model, ends, reset=True))
    model.landmarks_, model.similarity_ = np.array([[-1.0], [0], [1]]), gs.Gaussian(sigma)
    model.alpha_, model.classes_ = np.array(alpha, dtype=float), np.array(["no", "yes"])
    return model


def test_the_classifier_scales_scores_and_names_the_class():
    model, rows = classifier([-3, 0, 3], sigma=0.75), pd.DataFrame({"length": [5, 10, 11]})
    expected = [
        3 * (math.exp(-((x - 1) ** 2) / 1.125) - math.exp(-((x + 1) ** 2) / 1.125))
        for x in (-0.5, 0, 0.1)
    ]
    assert model.decision_function(rows) == pytest.approx(expected)
    assert model.predict(rows).tolist() == ["no", "no", "yes"]
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(rows.rename(columns={"length": "mass"}))
    with pytest.raises(TypeError, match="cannot be fitted again"):
        model.fit(rows, ["no", "no", "yes"])


@pytest.mark.parametrize("best_gamma", [0.3, 0.1, 0.03, 0.01])
def test_the_other_bounds_take_the_best_margin_and_pay_for_the_choice(best_gamma):
    n, level, gammas = 60_000, 0.05 / (5 * 4), np.array([0.3, 0.1, 0.03, 0.01])
    model, y = classifier([-3, 0, 3], sigma=1), np.tile([-1.0, 1.0], n // 2)
    X = 1.8 * best_gamma * y[:, None]  # the margins come out a little above best_gamma
    K = model.similarity_(X, model.landmarks_)
    ramp = np.clip(1 - y * (K @ [-0.5, 0, 0.5]) / gammas[:, None], 0, 1).mean(axis=1)
    confidence, massart = math.sqrt(math.log(2 / level) / (2 * n)), math.sqrt(2 * math.log(6))
    gaps = {
        "Rademacher, Hilbert ball": 2 / (gammas * math.sqrt(n)) + confidence,
        "Rademacher, Massart": 2 * massart / (gammas * math.sqrt(n)) + confidence,
        "Rademacher, empirical": 2 * massart * np.linalg.norm(K, axis=0).max() / (gammas * n)
        + 3 * confidence,
        "Robustness": [],
        "Occupied cells": [],
    }
    for gamma in gammas:
        constants = {"lipschitz": math.exp(-0.5), "gamma": gamma, "loss_bound": 1, "delta": level}
        grid = gs.best_grid(n=n, dimension=1, **constants)
        constants["rho"] = grid.rho
        gaps["Robustness"] += [gs.bounds.robustness(n=n, n_cells=grid.n_cells, **constants).value]
        gaps["Occupied cells"] += [gs.bounds.occupied_cells(counts=[n / 2] * 2, **constants).value]
    assert gammas[np.argmin(ramp + gaps["Rademacher, Hilbert ball"])] == best_gamma
    assert bounds_on_error(model, X, y, None, 0.01) == {
        **{name: pytest.approx((ramp + gap).min()) for name, gap in gaps.items()},
        "Stability": "one changed row can change the whole classifier",
        "Rademacher, own landmarks": "the landmarks are not training rows",
    }


def test_the_zero_vector_has_a_ramp_loss_of_one():
    X, y = np.zeros((100, 1)), np.ones(100)
    found = bounds_on_error(classifier([0, 0, 0], sigma=1), X, y, None, 0.08)
    expected = 1 + 2 / 3 + math.sqrt(math.log(100) / 200)
    assert found["Rademacher, Hilbert ball"] == pytest.approx(expected)


def l1_hinge(K, y, gamma):
    """Solve it as a linear programme in α⁺, α⁻ and the slacks."""
    Z, (n, m) = K * y[:, None], K.shape
    cost = np.r_[np.zeros(2 * m), np.ones(n)]
    rows = np.vstack([np.hstack([-Z, Z, -np.eye(n)]), 1 - cost])
    x = linprog(cost, A_ub=rows, b_ub=np.r_[-np.ones(n), 1 / gamma]).x
    return x[:m] - x[m : 2 * m]


@pytest.mark.parametrize("seed", range(6))
def test_hold_out_training_validates_on_the_first_quarter_and_then_uses_every_row(seed):
    rng = np.random.default_rng(seed)
    K = rng.uniform(0, 0.05, size=(60, 5))
    y = np.sign(K @ [3, -1, -1, -0.5, -0.5])
    matrices = [K + rng.uniform(0, 0.02, size=K.shape) for _ in range(2)]
    trials = []
    for index, K in enumerate(matrices):
        errors = {
            gamma: np.sum(np.sign(K[:15] @ l1_hinge(K[15:], y[15:], gamma)) != y[:15])
            for gamma in (0.1, 0.03, 0.01, 0.003)
        }
        trials += [(count, 1 / gamma, index) for gamma, count in errors.items()]
    _, radius, best = min(trials)
    index, alpha = training.train(matrices.__getitem__, 2, y)
    assert index == best
    assert alpha == pytest.approx(l1_hinge(matrices[best], y, 1 / radius), abs=1e-4)


def test_a_similarity_of_ones_own_is_not_scaled_and_its_margins_follow_its_range():
    X, y = np.tile([[0.5], [-0.5]], (5000, 1)), np.tile([1.0, -1], 5000)

    def bounds(similarity):
        model = CertifiedClassifier()
        model.scaler_, model.similarity_ = None, similarity
        model.landmarks_, model.alpha_ = np.array([[1.0]]), np.array([3.0])
        return bounds_on_error(model, X, y, None, 0.08)

    confidence = math.sqrt(math.log(100) / 20_000)
    ball = "Rademacher, Hilbert ball"
    assert bounds(gs.Bilinear(7.0))[ball] == pytest.approx(2 / 30 + confidence)
    assert bounds(gs.Bilinear(0.0))[ball] == pytest.approx(1 + confidence)
    assert "no declared range" in bounds(np.inner)["Bounds on the gap"]


def test_a_similarity_of_ones_own_scores_the_points_as_they_are():
    model = CertifiedClassifier()
    model.scaler_, model.similarity_ = None, np.inner
    model.landmarks_, model.alpha_ = np.array([[1.0, 2], [0, 1]]), np.array([3.0, -2])
    assert model.evaluate(np.array([[10.0, 1]])).tolist() == [3 * 12 - 2]


def test_a_score_is_the_same_to_the_last_bit_whatever_the_other_landmarks():
    model, rows = classifier([1, 0, 0], sigma=0.3), np.linspace(0, 20, 50)[:, None]
    alone = model.evaluate(rows)
    model.alpha_ = np.array([1, 0, 1e-300])
    assert np.array_equal(model.evaluate(rows), alone)


def test_the_classifier_takes_a_precomputed_similarity():
    model = CertifiedClassifier()
    model.similarity_ = "precomputed"
    assert model.fitted_similarity().pair_by_pair


def test_values_that_are_given_are_not_computed_again():
    model, X, y = classifier([-3, 0, 3], sigma=1), np.full((100, 1), 0.5), np.ones(100)
    found = bounds_on_error(model, X, y, np.zeros((100, 3)), 0.08)
    assert found["Rademacher, empirical"] == pytest.approx(1 + 3 * math.sqrt(math.log(100) / 200))
