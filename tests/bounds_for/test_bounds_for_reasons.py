"""The reason for ruling a bound out names the hypothesis that fails."""

import numpy as np
import pytest
from sklearn.base import clone

import goodsim as gs

SLABS = gs.distributions.NoisySlabs(noise=0.2, dimension=1)
(X, Y), (OTHER, OTHER_Y) = SLABS.sample(40, seed=0), SLABS.sample(6, seed=1)
LEARNT = gs.SimilarityLearner(lam=0.5).fit(X, Y).similarity_
LEARNERS = [
    gs.LandmarkClassifier(gs.Bilinear(), landmarks=OTHER),
    gs.TikhonovClassifier(),
    gs.EarlyStoppingClassifier(steps=3),
    gs.SimilarityLearner(),
]


def landmark(similarity=None, landmarks=OTHER):
    return gs.LandmarkClassifier(
        similarity or gs.Bilinear(), gamma=0.9, landmarks=landmarks, random_state=0
    )


def declared(A=1.0, **constants):
    return gs.DeclaredSimilarity(gs.Bilinear(A), value_range=(-1, 1), **constants)


@pytest.mark.parametrize(
    ("model", "bound", "reason"),
    [
        (landmark(), "hoeffding", "it needs a model fixed before these rows were seen"),
        (
            landmark(),
            "stability",
            "not uniformly stable",
        ),
        (
            landmark(),
            "rademacher_training_landmarks",
            "it needs every landmark to be a training row",
        ),
        (
            gs.LandmarkClassifier(random_state=0),
            "robustness",
            "the Gaussian's width was taken from training rows, so the",
        ),
        (
            landmark(np.inner),
            "robustness",
            "the similarity has no declared range; see DeclaredSimilarity",
        ),
        (
            landmark(declared()),
            "robustness",
            "the similarity has no declared Lipschitz constant; see DeclaredSimilarity",
        ),
        (
            landmark(declared()),
            "rademacher_ball",
            "the similarity is not known to be a positive semi-definite kernel",
        ),
        (
            landmark(declared(A=-1.0, is_kernel=True)),
            "rademacher_ball",
            "the similarity is declared a kernel, but its matrix on these",
        ),
        (
            landmark(LEARNT),
            "rademacher_landmarks",
            "similarity was learnt",
        ),
        (
            landmark(clone(LEARNT).set_params(A=1.01)),
            "robustness",
            "similarity was learnt",
        ),
        (
            gs.TikhonovClassifier(LEARNT),
            "stability",
            "similarity was learnt",
        ),
        (
            gs.TikhonovClassifier(declared(is_kernel=True)),
            "robustness",
            "how fast K(·, x) moves with x is known only for Gaussian and Bilinear",
        ),
        (
            gs.TikhonovRegressor(),
            "robustness",
            "each cell must hold one label, so y cannot be continuous",
        ),
        (
            gs.EarlyStoppingClassifier(steps=3, step_size=9),
            "stability",
            "step_size must be at most 2/(νκ²) = 8 for gradient descent to be stable, got 9",
        ),
        (
            gs.SimilarityLearner(reasonable=(np.vstack([OTHER[1:], X[:1]]), OTHER_Y)),
            "stability",
            "some reasonable examples are training rows; put those first and pass their number",
        ),
    ],
)
def test_a_hypothesis_about_the_model(model, bound, reason):
    assert reason in gs.bounds_for(model.fit(X, Y), X, Y)[bound].reason


@pytest.mark.parametrize(
    ("model", "change", "reason"),
    [
        (
            landmark(),
            {"gamma": 0.91},
            "the weights have an L1 norm above 1/γ; refit after changing gamma",
        ),
        (
            landmark(),
            {"gamma": 0.89},
            "the model does not solve the L1 hinge problem on X and y:",
        ),
        (
            gs.TikhonovClassifier(),
            {"lam": 0.5},
            "the model is not the certified minimiser for X and y: the",
        ),
        (gs.SimilarityLearner(), {"duality_gap_": 2e-6}, "the fit is not certified"),
        (
            gs.EarlyStoppingClassifier(steps=3),
            {"steps": 2},
            "a new fit to X and y differs from this one: they are not its",
        ),
        (
            gs.TikhonovClassifier(),
            {"kernel_": gs.Mahalanobis()},
            "the kernel is not positive semi-definite",
        ),
    ],
)
def test_a_change_after_the_fit(model, change, reason):
    vars(model.fit(X, Y)).update(change)
    assert reason in gs.bounds_for(model, X, Y)["robustness"].reason


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (
            landmark(landmarks=len(X)),
            "X is not the training data: the landmarks that fit drew are not all among its rows",
        ),
        (gs.TikhonovClassifier(), "X is not the training data, in the order in which fit saw it"),
    ],
)
def test_one_row_that_fit_did_not_see(model, reason):
    rows = np.vstack([OTHER[:1], X[1:]])
    assert reason in gs.bounds_for(model.fit(X, Y), rows, Y)["robustness"].reason


@pytest.mark.parametrize(
    ("model", "assumption"),
    [
        (
            landmark(declared()),
            "What is declared about the similarity is true on the whole unit ball.",
        ),
        (
            gs.TikhonovClassifier(),
            "The fit, whose duality gap is at most 1e-6, counts as the exact minimiser.",
        ),
        (
            gs.SimilarityLearner(reasonable=(OTHER, OTHER_Y)),
            "The reasonable examples were chosen without these rows.",
        ),
        (landmark(), "The landmarks were chosen without these rows."),
        (landmark(), "The fit, which is optimal to nine digits, counts as an exact solution."),
        (gs.TikhonovRegressor(), "Every future label lies in [−1, 1] too."),
    ],
)
def test_what_cannot_be_checked_is_listed(model, assumption):
    assert assumption in gs.bounds_for(model.fit(X, Y), X, Y).assumed


@pytest.mark.parametrize("model", LEARNERS)
def test_labels_are_read_by_the_models_own_classes(model):
    with pytest.raises(ValueError, match=r"y has the label -2\b"):
        gs.bounds_for(clone(model).fit(X, Y), X, 2 * Y)


def test_a_regressor_needs_its_labels():
    with pytest.raises(ValueError, match="y is None"):
        gs.bounds_for(gs.TikhonovRegressor().fit(X, Y), X, None)


@pytest.mark.parametrize(("model", "name"), [(LEARNERS[0], "gamma"), (LEARNERS[1], "lam")])
def test_a_parameter_made_invalid_after_the_fit_is_named(model, name):
    with pytest.raises(ValueError, match=rf"^{name} must be greater than 0"):
        gs.bounds_for(clone(model).fit(X, Y).set_params(**{name: -1}), X, Y)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (
            landmark(landmarks=5),
            "it must know which rows were drawn as landmarks; fit again on X, in this order",
        ),
        (
            landmark(landmarks=X[:5]),
            "the landmarks must be fixed in advance, but training rows",
        ),
        (
            gs.SimilarityLearner(),
            "it is a bound for LandmarkClassifier, and TikhonovClassifier with the hinge loss",
        ),
    ],
)
def test_why_there_is_no_core(model, reason):
    assert reason in gs.bounds_for(model.fit(X, Y), X[::-1], Y[::-1]).core.reason


def test_a_similarity_learner_is_not_bounded_on_copies_of_its_rows():
    model, copies = gs.SimilarityLearner().fit(X, Y), (np.tile(X, (2, 1)), np.tile(Y, 2))
    assert gs.bounds_for(model, *copies, assume="separate_cases")["robustness"].reason.endswith(
        "80 rows, and fit saw 40"
    )
    model._fingerprint = None  # as release 0.1.0 stored it
    assert isinstance(gs.bounds_for(model, X, Y)["robustness"], gs.bounds.Bound)
    assert gs.bounds_for(model, *copies, assume="separate_cases")["robustness"].reason == (
        "this stored model keeps no record of its rows; fit again"
    )


def test_a_learnt_gaussian_gets_the_bounds_of_a_fixed_one_only_if_vouched_for():
    learnt = gs.MetricLearner(random_state=0).fit(*SLABS.sample(40, seed=2)).similarity_
    model, fixed = (landmark(K).fit(X, Y) for K in (learnt, gs.Gaussian(1.0, learnt.A)))
    assert all("was learnt" in row.reason for row in gs.bounds_for(model, X, Y).values())
    assert gs.bounds_for(model, X, Y, assume="unseen_rows") == gs.bounds_for(fixed, X, Y)
