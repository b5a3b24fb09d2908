import math
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import pdist
from sklearn.datasets import load_breast_cancer
from sklearn.inspection import permutation_importance

import goodsim as gs

sparse_certificate = partial(gs.certify, method="sparsity")
METHODS = ["sparsity", "holdout"]


def discs(n, seed=0):
    """Return raw rows in two very different units, labelled by whether they lie in an ellipse."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    inside = (np.linalg.norm(X, axis=1) < 1) ^ (rng.random(n) < 0.03)
    return X * [1000, 0.01] + [5, -7], np.where(inside, "in", "out")


X, y = discs(300)


@pytest.fixture(scope="module")
def certificate():
    return sparse_certificate(X, y, random_state=0)


@pytest.fixture(scope="module")
def held_out():
    return gs.certify(X, y, delta=0.01, method="holdout", random_state=0)


def words(certificate):
    return " ".join(str(certificate).split())


def test_the_bound_is_the_formula_for_the_model_that_is_returned(certificate):
    rows, alpha = certificate.training_rows, certificate.model.alpha_
    errors, k = np.sum(certificate.model.predict(X[rows]) != y[rows]), np.count_nonzero(alpha)
    b = next(b for b in range(1, 9) if np.abs(alpha).max() <= 2 ** (b - 1))
    weight = 1 / (4 * 8 * int(k) * int(k + 1) * math.comb(45, k) * 2 ** int(k * b))
    assert k > 0 and np.array_equal(alpha, alpha.round())
    assert (certificate.errors, len(rows), certificate.method) == (errors, 255, "sparsity")
    assert certificate.error_bound == pytest.approx(
        stats.beta.isf(0.05 * weight, errors + 1, 255 - errors)
    )


def test_the_hold_out_bound_counts_the_test_rows(held_out):
    rows = held_out.test_rows
    errors = np.sum(held_out.model.predict(X[rows]) != y[rows])
    assert (held_out.errors, len(rows), held_out.method) == (errors, 100, "holdout")
    assert held_out.error_bound == pytest.approx(stats.beta.isf(0.01, errors + 1, 100 - errors))
    assert errors < 15


def test_delta_reaches_the_sparsity_bound():
    assert sparse_certificate(X, y, delta=1e-9, random_state=0).bound.delta == 1e-9


def test_the_scale_the_landmarks_and_the_widths_come_from_the_rows_set_aside(certificate):
    model, aside = certificate.model, X[certificate.set_aside_rows]
    scaled = gs.UnitBallScaler().fit_transform(aside)
    assert model.scaler_.mean_ == pytest.approx(aside.mean(axis=0))
    assert sorted(model.landmarks_.tolist()) == sorted(scaled.tolist())
    assert round(np.median(pdist(scaled)) / model.similarity_.sigma, 9) in (1, 2, 4, 8)


@pytest.mark.parametrize("index", range(4))
def test_the_search_gets_the_training_rows_at_four_widths_and_names_one(index, monkeypatch):
    given = {}

    def search(matrices, labels, objective):
        given.update(matrices=list(matrices), labels=labels, value=objective(3, 2, 1))
        return index, np.eye(9)[0]

    monkeypatch.setattr("goodsim._certify.landmarks.search", search)
    c = sparse_certificate(X[:60], y[:60], delta=0.2, random_state=0)
    model, rows = c.model, c.training_rows
    assert model.similarity_.sigma == pytest.approx(np.median(pdist(model.landmarks_)) / 2**index)
    K = model.similarity_(model.scaler_.transform(X[rows]), model.landmarks_)
    assert len(given["matrices"]) == 4 and given["matrices"][index] == pytest.approx(K)
    assert given["labels"].tolist() == np.where(y[rows] == "out", 1, -1).tolist()
    assert given["value"] == pytest.approx(stats.beta.isf(0.2 / (4 * 8 * 6 * 36 * 4), 4, 48))


def test_the_scores_are_those_of_the_documented_attributes(certificate):
    model = certificate.model
    expected = model.similarity_(model.scaler_.transform(X), model.landmarks_) @ model.alpha_
    assert model.decision_function(X) == pytest.approx(expected)
    assert model.predict(X).tolist() == np.where(expected > 0, "out", "in").tolist()


def test_a_row_gets_the_same_score_to_the_last_bit_in_any_batch_or_layout():
    rows, labels = load_breast_cancer(return_X_y=True)
    model = sparse_certificate(rows[::3], labels[::3], random_state=0).model
    scores = model.decision_function(rows)
    assert np.array_equal(model.decision_function(np.asfortranarray(rows)), scores)
    assert np.array_equal([model.decision_function([row])[0] for row in rows], scores)


@pytest.mark.parametrize(("common", "support"), [("a", 0), ("b", 1)])
def test_a_score_of_zero_predicts_the_first_class_and_is_counted_so(common, support):
    labels = np.array([common] * 90 + ["b" if common == "a" else "a"] * 10)
    c = sparse_certificate(np.ones((100, 2)), labels, random_state=0, assume="separate_cases")
    assert (np.count_nonzero(c.model.alpha_), len(c.model.alpha_)) == (support, 1)
    assert c.model.predict([[1, 1], [9, -9]]).tolist() == [common] * 2
    assert c.errors == np.sum(labels[c.training_rows] != common)
    assert c.baseline_error == 0.1
    assert "The bound is not below that." in words(c)


@pytest.mark.parametrize("convert", [sparse.csr_matrix, pd.DataFrame, np.ndarray.tolist])
def test_every_kind_of_table_gives_the_same_certificate(certificate, convert):
    other = sparse_certificate(convert(X), pd.Series(y, dtype="category"), random_state=0)
    assert other.error_bound == certificate.error_bound
    assert np.array_equal(other.model.predict(convert(X)), certificate.model.predict(X))


@pytest.mark.parametrize("labels", [(2, 4), (False, True), (-1.0, 1.0)])
def test_any_two_labels_come_back_as_they_went_in(certificate, labels):
    model = sparse_certificate(X, np.array(labels)[(y == "out").astype(int)], random_state=0).model
    expected = [labels[int(label == "out")] for label in certificate.model.predict(X)]
    assert model.predict(X).tolist() == expected


def test_columns_in_another_order_are_refused():
    table = pd.DataFrame(X[:60], columns=["mass", "length"])
    model = sparse_certificate(table, y[:60], random_state=0).model
    with pytest.raises(ValueError, match="same order"):
        model.predict(table[["length", "mass"]])


@pytest.mark.parametrize("method", METHODS)
def test_the_fewest_rows_with_a_single_rare_label(method):
    for seed in range(3):
        c = gs.certify(X[:30], np.arange(30) == 0, method=method, random_state=seed)
        assert c.errors <= 1 and c.baseline_error < c.error_bound < 0.5


def test_it_pickles_and_works_with_scikit_learns_tools_but_cannot_be_refitted(certificate):
    copy = pickle.loads(pickle.dumps(certificate))
    assert str(copy) == str(certificate)
    assert np.array_equal(copy.model.decision_function(X), certificate.model.decision_function(X))
    assert permutation_importance(copy.model, X, y, random_state=0).importances.min() > 0.05
    with pytest.raises(TypeError, match="cannot be fitted again"):
        copy.model.fit(X, y)


@pytest.mark.parametrize(
    ("rows", "labels", "options", "message"),
    [
        (X[:29], y[:29], {}, "at least 30 rows .* got 29"),
        (X, y[:-1], {}, "300 rows, and 299 in y"),
        (X, np.zeros(300), {}, "needs two classes"),
        (X, np.arange(300) % 3, {}, r"3 classes.* pass a classifier .*estimator=model\)\.$"),
        (
            [[f"a {i}"] for i in range(300)],
            y,
            {},
            r"To keep X as it is, pass a classifier .*estimator=model\)\.$",
        ),
        (X[:, 0], y, {"similarity": gs.Gaussian()}, "^(?!.*To keep X)"),
        (np.where(X[7, 1] == X, np.nan, X), y, {}, "Column 1 of X, row 7, holds a missing value"),
    ],
)
def test_refusals(rows, labels, options, message):
    with pytest.raises(ValueError, match=message):
        gs.certify(rows, labels, **options)


def test_hold_out_mode_adds_hoeffding_and_rules_out_sparsity(held_out):
    expected = held_out.errors / 100 + math.sqrt(math.log(100) / 200)
    assert held_out.other_bounds["Test set, Hoeffding"] == pytest.approx(expected)
    assert held_out.other_bounds["Sparsity certificate"] == "it needs whole-number coefficients"
    assert f"wrong on {held_out.errors} of 100 test rows" in words(held_out)
    assert "155 for training, 45 set aside" in words(held_out)


def test_labels_stay_text_in_the_table():
    html = sparse_certificate(X[:60], np.char.add("<b>", y[:60]), random_state=0)._repr_html_()
    assert "<b>" not in html and "&lt;b&gt;in" in html


@pytest.mark.parametrize(
    ("n", "method", "searched"),
    [(20_000, "sparsity", 19_800), (26_000, "sparsity", 12_900), (40_000, "holdout", 13_233)],
)
def test_a_large_sample_is_searched_in_part_and_counted_whole(n, method, searched, monkeypatch):
    sizes = []

    def first_landmark(labels):
        sizes.append(len(labels))
        return 0, np.eye(200)[0]

    module = "goodsim._certify.landmarks"
    monkeypatch.setattr(f"{module}.search", lambda _, labels, objective: first_landmark(labels))
    monkeypatch.setattr(f"{module}.train", lambda _, choices, labels: first_landmark(labels))
    rows, labels = discs(n)
    c = gs.certify(rows, labels, method=method, random_state=0)
    counted = c.test_rows if method == "holdout" else c.training_rows
    assert sizes == [searched] and len(counted) == (n // 3 if method == "holdout" else n - 200)
    assert c.errors == (labels[counted] == "in").sum()


def test_the_own_learner_takes_at_most_a_million_rows():
    message = r"^certify's own learner.* 1,000,000 rows.*Use a random subset, or pass a classifier"
    with pytest.raises(ValueError, match=message):
        sparse_certificate(np.zeros((1_000_001, 1)), y)


@pytest.mark.parametrize(("value", "scaled"), [(12, 0.75), (-12, -0.75), (0.5, 1), (0, 0)])
def test_a_similarity_of_ones_own_is_one_choice_scaled_by_a_power_of_two(
    value, scaled, monkeypatch
):
    given = {}

    def search(matrices, labels, objective):
        given.update(matrices=list(matrices), value=objective(3, 2, 1))
        return 0, np.eye(9)[0]

    def similarity(A, B):
        return value * np.outer(A[:, 0] > 0, np.ones(len(B)))

    monkeypatch.setattr("goodsim._certify.landmarks.search", search)
    c = sparse_certificate(X[:60], y[:60], delta=0.2, similarity=similarity, random_state=0)
    assert sorted(c.model.landmarks_.tolist()) == sorted(X[c.set_aside_rows].tolist())
    assert np.array_equal(
        given["matrices"], [[[scaled * (x > 0)] * 9 for x in X[c.training_rows, 0]]]
    )
    assert given["value"] == pytest.approx(stats.beta.isf(0.2 / (8 * 6 * 36 * 4), 4, 48))
    assert c.error_bound == pytest.approx(
        stats.beta.isf(0.2 / (8 * 2 * 9 * 2), c.errors + 1, 51 - c.errors)
    )
    assert c.assumed == ("The similarity was chosen without these rows.",)


def test_a_dict_of_columns_is_not_taken_for_a_few_rows():
    with pytest.raises(TypeError, match=r"must be a table.*got dict"):
        gs.certify({"a": range(40), "b": range(40)}, [0, 1] * 20)
