"""Input as people bring it, through a pipeline of the scaler and the landmark classifier."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline

import goodsim as gs

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
# Multiples of 1/64, which single precision and text both hold exactly.
X = rng.integers(-200, 200, (120, 3)) / 64
positive = X[:, 0] * X[:, 1] + rng.standard_normal(120) > 0
y = np.where(positive, 1, -1)
frame = pd.DataFrame(X, columns=["age", "dose", "weight"])


def pipeline(similarity=None, **settings):
    model = gs.LandmarkClassifier(similarity, landmarks=30, random_state=0, **settings)
    return make_pipeline(gs.UnitBallScaler(), model)


@pytest.fixture(scope="module")
def clean():
    scores = pipeline().fit(X, y).decision_function(X)
    assert np.mean((scores > 0) == positive) > 0.8
    return scores


@pytest.mark.parametrize("pair", [(-1, 1), (0, 1), (2, 4), (0.0, 1.0), ("b", "g"), (False, True)])
@pytest.mark.parametrize(
    "container",
    [
        np.array,
        list,
        pd.Series,
        lambda labels: pd.Series(labels, dtype="category"),
        lambda labels: pd.Series(labels, dtype=object),
        lambda labels: pd.Series(labels).convert_dtypes(),
    ],
    ids=["array", "list", "series", "category", "object", "nullable"],
)
def test_any_two_labels(clean, pair, container):
    labels = container([pair[int(sign)] for sign in positive])
    model = pipeline().fit(X, labels)
    assert model.decision_function(X) == pytest.approx(clean)
    assert model.predict(X).tolist() == [pair[int(score > 0)] for score in clean]


TABLES = {
    "lists": X.tolist(),
    "frame": frame,
    "frame without a header": pd.DataFrame(X),
    "nullable frame": frame.convert_dtypes(),
    "numbers as text": frame.astype(str),
    "csr matrix": sparse.csr_matrix(X),
    "coo array": sparse.coo_array(X),
    "float32": X.astype(np.float32),
    "integers": (64 * X).astype(int),
    "column-major": np.asfortranarray(X),
    "constant columns": np.column_stack([X, np.zeros(120), np.full(120, 0.1)]),
    "wild units": X * [1e-12, 1, 1e15] + [0, 1e5, 0],
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_any_table(clean, table):
    assert pipeline().fit(table, y).decision_function(table) == pytest.approx(clean, abs=1e-6)


def read_with(cell):
    rows = [[str(value) for value in row] for row in X]
    rows[7][1] = cell
    return pd.read_csv(io.StringIO("\n".join(map(";".join, [frame.columns, *rows]))), sep=";")


@pytest.mark.parametrize(
    ("cell", "advice"),
    [
        ("?", "na_values"),
        ("1,5", "decimal=','"),
        ("", "missing value"),
        ("inf", "infinity"),
        ("-1e308", r"beyond ±1e\+100"),
    ],
)
def test_a_bad_cell_is_named_in_fit_and_in_predict(cell, advice):
    table, message = read_with(cell), f"Column 'dose' of X, row 7, .*{advice}"
    with pytest.raises(ValueError, match=message):
        pipeline().fit(table, y)
    with pytest.raises(ValueError, match=message):
        pipeline().fit(frame, y).predict(table)


@pytest.mark.parametrize("cell", [None, np.nan, pd.NA, "?"])
def test_a_bad_cell_in_a_list_is_named_by_number(cell):
    rows = X.tolist()
    rows[7][2] = cell
    with pytest.raises(ValueError, match="Column 2 of X, row 7"):
        pipeline().fit(rows, y)


@pytest.mark.parametrize("table", [frame, pd.DataFrame(X)], ids=["header", "no header"])
def test_reordered_columns_are_refused(table):
    with pytest.raises(ValueError, match="same order"):
        pipeline().fit(table, y).predict(table.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["g"] * 120, "needs two classes, but y has one class: 'g'"),
        (np.arange(120) % 3, "3 classes.*OneVsRestClassifier"),
        (X[:, 0], "y is continuous"),
        (y[:-1], "120 rows, and 119 in y"),
        (["a", "b", np.nan] * 40, "y is missing .* in row 2"),
        (["a", 1] * 60, "mixes numbers and text"),
    ],
    ids=["one class", "three classes", "continuous", "too few", "missing", "mixed"],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        pipeline().fit(X, labels)


@pytest.mark.parametrize(
    ("similarity", "message"),
    [
        (gs.Mahalanobis(np.eye(2)), r"A has shape \(2, 2\), but the points need shape \(3, 3\)"),
        (lambda P, L: np.full((len(P), len(L)), np.nan), "returned NaN for the point"),
        (lambda P, L: L @ P.T, r"shape \(120, 30\); it returned shape \(30, 120\)"),
    ],
)
def test_a_bad_similarity_is_refused(similarity, message):
    with pytest.raises(ValueError, match=message):
        pipeline(similarity).fit(X, y)


@pytest.mark.parametrize("gamma", [0, -0.1, np.nan, np.inf])
def test_a_bad_margin_is_refused(gamma):
    with pytest.raises(ValueError, match=r"gamma must be (greater than 0|a finite number)"):
        pipeline(gamma=gamma).fit(X, y)


def test_the_gamma_of_svc_is_refused():
    with pytest.raises(TypeError, match="gamma must be a number, got 'scale'"):
        pipeline(gamma="scale").fit(X, y)


DAYS = pd.to_timedelta(np.arange(120) % 50, "D")
GAPS = np.arange(120) == 7


@pytest.mark.parametrize(
    "table",
    [
        np.ma.masked_array(X, np.outer(GAPS, [0, 1, 0])),
        list(np.ma.masked_array(X, np.outer(GAPS, [0, 1, 0]))),
        np.ma.masked_array(X.astype(int), np.outer(GAPS, [0, 1, 0])),
    ],
)
def test_a_masked_cell_is_a_missing_value(table):
    with pytest.raises(ValueError, match="Column 1 of X, row 7, holds a missing value"):
        pipeline().fit(table, y)


def test_a_masked_label_is_missing_and_an_empty_mask_changes_nothing(clean):
    with pytest.raises(ValueError, match=r"y is missing .* in row 7"):
        pipeline().fit(X, np.ma.masked_array(y, GAPS))
    model = pipeline().fit(np.ma.masked_array(X), np.ma.masked_array(y))
    assert model.decision_function(X) == pytest.approx(clean)


@pytest.mark.parametrize(
    "table",
    [
        frame.assign(stay=DAYS),
        pd.DataFrame({"stay": DAYS}),
        frame.assign(stay=DAYS + pd.Timestamp("2020-01-01", tz="UTC")),
        frame.assign(stay=(DAYS + pd.Timestamp("2020-01-01")).date),
    ],
)
def test_a_column_of_times_is_refused_by_name(table):
    with pytest.raises(ValueError, match="Column 'stay' of X, row 0, holds the date or duration"):
        pipeline().fit(table, y)


@pytest.mark.parametrize("dtype", ["m8[s]", "m8[ns]", "M8[ns]"])
def test_an_array_of_times_is_not_read_as_counts(dtype):
    with pytest.raises(ValueError, match="duration"):
        pipeline().fit(np.arange(120).astype(dtype)[:, None], y)


def test_a_polars_column_of_durations_is_refused_by_name():
    table = pytest.importorskip("polars").DataFrame(
        {"age": X[:, 0], "stay": [*DAYS.to_pytimedelta()]}
    )
    with pytest.raises(ValueError, match=r"Column 'stay' of X.*duration"):
        pipeline().fit(table, y)


def test_labels_that_are_pairs_are_two_classes_like_any_others():
    pairs = pd.Series([(1, 0) if sign else (0, 1) for sign in positive])
    found, expected = (gs.goodness(gs.Gaussian(), X, labels, gamma=0.1) for labels in (pairs, y))
    assert found.margins.tolist() == expected.margins.tolist()


def test_a_list_of_dates_is_no_regression_target():
    with pytest.raises(ValueError, match="dates or durations"):
        gs.TikhonovRegressor().fit(X, list(np.arange(120).astype("M8[ns]")))


def test_labels_of_the_wrong_kind_are_not_scored_as_mistakes():
    with pytest.raises(ValueError, match="labels such as"):
        pipeline().fit(X, y).score(X, y.astype(str))


def test_labels_that_are_fractions_can_be_scored():
    model, weights = pipeline()[-1].fit(X, y / 2), np.arange(120)
    right = model.predict(X) == y / 2
    assert model.score(X, y / 2) == right.mean() < 1
    assert model.score(X, y / 2, sample_weight=weights) == pytest.approx(right @ weights / 7140)


def test_a_polars_frame_is_read_and_rebuilt_like_any_other():
    table = pytest.importorskip("polars").DataFrame(dict(zip("abc", X[:3].T, strict=True)))
    found, expected = (
        gs.replace_one(gs.TikhonovClassifier(), t, [1, -1, 1], max_fits=4) for t in (table, X[:3])
    )
    assert found.lower_bound == expected.lower_bound > 0
