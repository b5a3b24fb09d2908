"""bounds_for never gives a value whose hypotheses fail, and it names the one that does."""

import dataclasses

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC

import goodsim as gs

SLABS = gs.distributions.NoisySlabs(noise=0.2)
X, Y = SLABS.sample(60, seed=0)
OTHER, OTHER_Y = SLABS.sample(60, seed=1)
ROBUST = {"robustness", "occupied_cells"}
FIXED = {"rademacher_landmarks", "rademacher_empirical"}
BALL = {"rademacher_ball"}


def landmark(similarity=None, **changes):
    settings = {"gamma": 0.25, "landmarks": OTHER[:5], "random_state": 0} | changes
    return gs.LandmarkClassifier(similarity or gs.Bilinear(), **settings)


def tikhonov():
    return gs.TikhonovClassifier(lam=0.05)


def dot(A, B):
    return A @ B.T


def declared(function=dot, **changes):
    truth = {"lipschitz": 1, "value_range": (-1, 1), "is_kernel": True}
    return gs.DeclaredSimilarity(function, **truth | changes)


def report_on(model, X=X, y=Y, assume=None):
    return gs.bounds_for(model.fit(X, y), X, y, assume=assume)


def granted(report):
    return {name for name, row in report.items() if not isinstance(row, gs.RuledOut)}


def assert_no_gap_is_bounded(report, cause):
    assert not granted(report)
    assert all(cause in row.reason for row in report.values()), report
    assert (report.loss, report.training_loss) == (None, None)


def assert_nothing_applies(report, cause):
    assert_no_gap_is_bounded(report, cause)
    assert isinstance(report.core, gs.RuledOut)
    assert report.assumed == ()
    assert repr(report).startswith("No bound of the book applies")
    assert "probability" not in repr(report) + report._repr_html_()


@pytest.mark.parametrize("make", [landmark, lambda: gs.TikhonovClassifier(gs.Bilinear())])
def test_points_outside_the_unit_ball(make):
    edge = np.vstack([[0.6, 0.8], X[1:]])
    assert granted(report_on(make(), edge)) > ROBUST
    assert_no_gap_is_bounded(report_on(make(), edge * 1.001), "a row of X has norm 1.001")


@pytest.mark.parametrize("make", [lambda: landmark(gs.Gaussian(3), landmarks=5 * OTHER), tikhonov])
def test_a_gaussian_kernel_needs_the_ball_for_robustness_alone(make):
    inside, outside = report_on(make()), report_on(make(), 5 * X)
    assert granted(outside) == granted(inside) - ROBUST > BALL
    assert outside["rademacher_ball"] == inside["rademacher_ball"]
    assert all("a row of X has norm" in outside[name].reason for name in ROBUST)
    assert not any("unit ball" in line for line in outside.assumed)


def test_landmarks_outside_the_unit_ball():
    assert_no_gap_is_bounded(report_on(landmark(landmarks=[[1.5, 0]])), "a landmark has norm 1.5")


@pytest.mark.parametrize("learner", [landmark, gs.TikhonovClassifier])
@pytest.mark.parametrize(
    ("similarity", "cause"),
    [
        (dot, "no declared range"),
        (declared(value_range=None), "no declared range"),
        (declared(value_range=(-1, 0.5)), "declared to lie in [-1, 0.5], but takes the value 0."),
        (declared(value_range=(-0.5, 1)), "declared to lie in [-0.5, 1], but takes the value -0."),
    ],
)
def test_a_range_that_is_missing_or_contradicted(learner, similarity, cause):
    assert_no_gap_is_bounded(report_on(learner(similarity)), cause)


@pytest.mark.parametrize(
    ("value_range", "sign", "pair"),
    [((-0.3, 0.3), 1, [[0.6, 0]]), ((-0.3, 1), -1, [[0.6, 0], [-0.6, 0]])],
)
def test_the_range_is_tested_on_every_row_and_between_landmarks(value_range, sign, pair):
    many, labels = SLABS.sample(1000, seed=2)
    many = many / 2
    many[501] = [sign, 0]
    K = declared(value_range=value_range)
    on_a_row = report_on(landmark(K, landmarks=[[0.4, 0]]), many, labels)
    assert_no_gap_is_bounded(on_a_row, f"value {sign * 0.4} ")
    assert_no_gap_is_bounded(report_on(landmark(K, landmarks=pair), X / 2), f"value {sign * 0.36} ")


@pytest.mark.parametrize(
    ("similarity", "lost", "cause"),
    [
        (declared(lipschitz=None), ROBUST, "no declared Lipschitz constant"),
        (declared(lipschitz=0.9), ROBUST, "steeper on these data than its declared constant 0.9"),
        (declared(is_kernel=False), BALL, "not known to be a positive semi-definite kernel"),
        (gs.Gaussian(2, A=-1.0), BALL, "not known to be a positive semi-definite kernel"),
        (declared(lambda A, B: -dot(A, B)), BALL, "declared a kernel, but"),
        (declared(lambda A, B: dot(A, B[:, ::-1] * [1, -1])), BALL, "declared a kernel, but"),
        # Its symmetric part, which is all that a quadratic form sees, is a kernel.
        (declared(lambda A, B: dot(A, B + B[:, ::-1] * [0.1, -0.1]) / 2), BALL, "a kernel, but"),
    ],
)
def test_one_missing_constant_loses_only_the_bounds_that_need_it(similarity, lost, cause):
    report = report_on(landmark(similarity))
    assert granted(report) == (ROBUST | FIXED | BALL) - lost
    assert all(cause in report[name].reason for name in lost)


def test_a_sharp_declaration_is_not_contradicted_by_rounding():
    line = np.vstack([[-1.0], X[1:, :1]])
    assert (
        granted(report_on(landmark(declared(), landmarks=[[1.0]]), line)) == ROBUST | FIXED | BALL
    )


def test_a_subclass_does_not_inherit_the_proofs():
    class Doubled(gs.Bilinear):
        def __call__(self, X, landmarks):
            return 2 * super().__call__(X, landmarks)

    class Tuned(gs.TikhonovClassifier):
        pass

    assert_no_gap_is_bounded(report_on(landmark(Doubled())), "takes the value")
    assert_nothing_applies(report_on(Tuned()), "Tuned is not one of")


def test_a_declared_kernel_is_stable_but_not_known_to_be_robust():
    report = report_on(gs.TikhonovClassifier(declared()))
    assert granted(report) == granted(report_on(tikhonov())) - ROBUST
    assert "only for Gaussian and Bilinear" in report["robustness"].reason


def test_a_tikhonov_model_needs_a_kernel_and_a_convex_loss():
    model = tikhonov().fit(X, Y)
    model.kernel_ = gs.Mahalanobis()
    assert_nothing_applies(gs.bounds_for(model, X, Y), "positive semi-definite")
    model.fit(X, Y).loss_ = dataclasses.replace(gs.losses.hinge, convex=False)
    assert_nothing_applies(gs.bounds_for(model, X, Y), "loss is not convex")


def test_large_labels_leave_only_the_bound_that_needs_no_range():
    absolute = report_on(gs.TikhonovRegressor(loss="absolute"), y=np.append(1.5, Y[1:] / 2))
    assert granted(absolute) == {"expected_gap"}
    assert absolute["stability"].reason.endswith("but one has size 1.5")
    assert not granted(report_on(gs.TikhonovRegressor(), y=-1.01 * np.abs(Y)))
    assert "stability" in granted(report_on(gs.TikhonovRegressor(), y=Y))


@pytest.mark.parametrize("landmarks", [5, X[:5], np.vstack([OTHER[:5], X[:1]])])
def test_a_width_from_training_rows(landmarks):
    model = gs.LandmarkClassifier(landmarks=landmarks, random_state=0)
    assert_no_gap_is_bounded(report_on(model), "width was taken from training rows")


def test_a_width_from_other_rows_is_allowed_and_a_later_change_hides_nothing():
    assert granted(report_on(gs.LandmarkClassifier(landmarks=OTHER))) == ROBUST | FIXED | BALL
    model = gs.LandmarkClassifier(random_state=0).fit(X, Y).set_params(similarity=gs.Gaussian())
    assert_nothing_applies(gs.bounds_for(model, X, Y), "width was taken from training rows")


def test_rounding_to_single_precision_does_not_hide_training_rows():
    copies = X[:5].astype(np.float32)
    assert granted(report_on(landmark(landmarks=copies))) == ROBUST | BALL
    assert_nothing_applies(report_on(gs.LandmarkClassifier(landmarks=copies)), "width was taken")


def test_one_training_row_among_the_landmarks_rules_out_both_landmark_bounds():
    report = report_on(landmark(landmarks=np.vstack([OTHER[:5], X[:1]])))
    assert granted(report) == ROBUST | BALL
    assert report["rademacher_landmarks"].reason.endswith("supply 1 of the 6")
    assert "every landmark" in report["rademacher_training_landmarks"].reason


@pytest.mark.parametrize(
    ("model", "rows", "labels", "cause"),
    [
        (landmark(gs.Gaussian()), OTHER / 2, OTHER_Y, "not its training data"),
        (landmark(), X, -Y, "not its training data"),
        (landmark(landmarks=60), X[:50], Y[:50], "not all among its rows"),
        (tikhonov(), OTHER, OTHER_Y, "X is not the training data"),
        (tikhonov(), X[:50], Y[:50], "X is not the training data"),
        (tikhonov(), X, np.append(-Y[0], Y[1:]), "not the certified minimiser"),
        (gs.TikhonovRegressor(), X, Y / 2, "not the certified minimiser"),
    ],
)
def test_data_that_are_not_the_training_data(model, rows, labels, cause):
    assert_nothing_applies(gs.bounds_for(model.fit(X, Y), rows, labels), cause)


@pytest.mark.parametrize(
    ("model", "change", "cause"),
    [
        (landmark(gamma=0.9), {"gamma": 0.901}, "L1 norm above 1/γ"),
        (landmark(gamma=0.9), {"gamma": 0.899}, "does not solve the L1 hinge problem"),
        (landmark(), {"duality_gap_": 2e-6}, "not certified: its duality gap is 2e-06"),
        (tikhonov(), {"lam": 0.5}, "not the certified minimiser"),
        (tikhonov(), {"lam": 0.049}, "not the certified minimiser"),
        (tikhonov(), {"dual_coef_": np.zeros(60)}, "not the certified minimiser"),
    ],
)
def test_a_fit_that_is_not_certified_or_was_changed(model, change, cause):
    vars(model.fit(X, Y)).update(change)
    assert_nothing_applies(gs.bounds_for(model, X, Y), cause)


@pytest.mark.parametrize("nest", [lambda step: step, make_pipeline])
def test_a_step_fitted_in_the_same_pipeline(nest):
    model = make_pipeline(nest(gs.UnitBallScaler()), tikhonov())
    assert_nothing_applies(report_on(model), "UnitBallScaler learns from the same rows")


def test_frozen_and_stateless_steps_are_applied_and_listed_as_assumed():
    scaler = gs.UnitBallScaler().fit(100 * OTHER)
    steps = [("a", FrozenEstimator(scaler)), ("b", "passthrough"), ("c", None)]
    model = Pipeline([*steps, ("d", make_pipeline(Normalizer(), tikhonov()))])
    assert_nothing_applies(report_on(model, 100 * X), 'pass assume="unseen_rows"')
    report = report_on(model, 100 * X, assume="unseen_rows")
    plain = report_on(tikhonov(), Normalizer().transform(scaler.transform(100 * X)))
    assert (report, report.training_loss) == (plain, plain.training_loss)
    assert "unseen_rows" in repr(report) and "first steps were fixed" in repr(report)


def test_sparse_rows_pass_through_a_pipeline():
    model = make_pipeline(Normalizer(), tikhonov())
    assert granted(report_on(model, sparse.coo_matrix(X))) == granted(report_on(model)) > ROBUST


def test_gaps_may_pass_through_a_step_on_their_way_to_a_frozen_imputer():
    steps = FunctionTransformer(), FrozenEstimator(SimpleImputer().fit(OTHER))
    gappy = np.vstack([[np.nan, 0.1], X[1:]])
    assert granted(report_on(make_pipeline(*steps, tikhonov()), gappy, Y, "unseen_rows")) > ROBUST


def test_a_scaler_that_was_fitted_on_these_rows_is_noticed_wherever_it_stands():
    scaler = gs.UnitBallScaler().fit(X)
    assert_nothing_applies(report_on(tikhonov(), scaler.transform(X)), "these very rows")
    model = make_pipeline(FrozenEstimator(scaler), tikhonov())
    assert_nothing_applies(report_on(model), "these very rows")


def test_a_balanced_sample_or_one_centred_column_is_not_taken_for_a_scaler():
    xor = gs.distributions.NoisyXOR()
    assert granted(report_on(tikhonov(), xor.X, xor.y)) > ROBUST
    assert granted(report_on(tikhonov(), X * [1, 0])) > ROBUST


def test_a_stateless_step_that_reads_the_whole_table():
    shrink = FunctionTransformer(lambda rows: rows / np.linalg.norm(rows, axis=1).max())
    assert_nothing_applies(report_on(make_pipeline(shrink, tikhonov())), "depend on the others")


@pytest.mark.parametrize("wrap", [lambda search: search, make_pipeline])
def test_a_search(wrap):
    search = GridSearchCV(tikhonov(), {"lam": [0.1, 1]}, cv=2)
    assert_nothing_applies(report_on(wrap(search)), "the search chose the parameters")


def test_a_model_that_the_book_does_not_cover():
    assert_nothing_applies(report_on(SVC()), "SVC is not one of LandmarkClassifier, Tikhonov")


def test_bad_input_is_an_error():
    model = tikhonov().fit(X, Y)
    for unfitted in (landmark(), make_pipeline(Normalizer(), tikhonov())):
        with pytest.raises(NotFittedError):
            gs.bounds_for(unfitted, X, Y)
    with pytest.raises(TypeError, match="not an estimator"):
        gs.bounds_for("model", X, Y)
    with pytest.raises(ValueError, match="delta must lie in"):
        gs.bounds_for(model, X, Y, delta=1)
    with pytest.raises(ValueError, match="60 rows, and 59 in y"):
        gs.bounds_for(model, X, Y[1:])
    with pytest.raises(ValueError, match="expecting 2 features"):
        gs.bounds_for(model, X[:, :1], Y)
    with pytest.raises(ValueError, match="but the model was fitted on"):
        gs.bounds_for(model, X, 2 * Y)


def test_naming_a_similarity_after_the_fit_does_not_hide_a_fitted_width():
    X, y = gs.distributions.NoisySlabs().sample(50, seed=0)
    model = gs.LandmarkClassifier(landmarks=X[:9]).fit(X, y).set_params(similarity=gs.Gaussian())
    assert "width was taken from training rows" in gs.bounds_for(model, X, y)["robustness"].reason


def test_repeating_the_training_rows_does_not_shrink_a_bound():
    X, y = gs.distributions.NoisySlabs().sample(50, seed=0)
    model = gs.LandmarkClassifier(gs.Bilinear()).fit(X, y)
    report = gs.bounds_for(model, np.tile(X, (2, 1)), np.tile(y, 2), assume="separate_cases")
    assert "100 rows, and fit saw 50" in report["rademacher_ball"].reason


def test_rows_centred_in_single_precision_are_noticed():
    X, y = gs.distributions.NoisySlabs().sample(300, seed=0)
    X = (0.999 * gs.UnitBallScaler().fit_transform(X)).astype(np.float32)
    report = gs.bounds_for(gs.TikhonovClassifier().fit(X, y), X, y)
    assert "fitted on these very rows" in report["rademacher_ball"].reason
