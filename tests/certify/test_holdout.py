"""`certify_test_set`, against closed forms, and the size of a test set, against a scan."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import goodsim as gs

# Of 1,000 rows, the first 27 are missed by one model alone, the next 54 by the other, 19 by both.
LABELS = np.arange(1000) % 2
ONE, OTHER = (LABELS ^ np.isin(np.arange(1000), r) for r in (np.r_[:27, 81:100], np.r_[27:100]))


def upper(errors, n, delta):
    return stats.beta.isf(delta, errors + 1, n - errors)


def test_every_bound_is_a_binomial_tail_at_its_share_of_delta():
    labels = ["a"] * 50 + ["b"] * 30 + ["c"] * 20
    predictions = ["a"] * 45 + ["b"] * 33 + ["a"] * 22
    c = gs.certify_test_set(labels, predictions, delta=0.06)
    assert (c.model, c.errors, c.difference_bound, c.seed) == (None, 27, None, None)
    assert c.error_bound == pytest.approx(upper(27, 100, 0.06))
    assert c.class_error_bounds == pytest.approx(
        {"a": upper(5, 50, 0.02), "b": upper(2, 30, 0.02), "c": 1}
    )
    assert c.precision_bounds == pytest.approx(
        {"a": 1 - upper(22, 67, 0.03), "b": 1 - upper(5, 33, 0.03), "c": 0}
    )


def test_the_difference_from_a_baseline():
    better, worse = (
        gs.certify_test_set(LABELS, a, baseline=b) for a, b in [(ONE, OTHER), (OTHER, ONE)]
    )
    assert better.difference_bound == pytest.approx(
        upper(27, 1000, 0.025) - stats.beta.ppf(0.025, 54, 947)
    )
    assert better.difference_bound == pytest.approx(-0.00178, abs=1e-5)
    assert "Better: its error is at least 0.17 percentage" in str(better)
    assert worse.difference_bound > 0.027 and "Not shown to be better" in str(worse)
    assert "All hold together with 80%" in " ".join(str(better).split())


def test_groups_get_chernoffs_bound_on_their_mean_error_rate():
    # Six groups with a mean error of 1/4; six times its divergence from 3/4 is ln 27.
    groups, wrong = (
        np.tile([1, 1, 1, 1, 2, 4, 4], 2) + np.repeat([0, 9], 7),
        np.tile([1, 0, 0, 0, 0, 1, 0], 2),
    )
    c = gs.certify_test_set(
        0 * wrong, wrong, groups=groups.astype(str), delta=1 / 27, baseline=0 * wrong
    )
    assert c.bound.terms == pytest.approx({"test error": 0.25, "sampling": 0.5})
    assert (c.test_groups, c.class_error_bounds) == (6, {0: pytest.approx(0.75)})
    assert c.precision_bounds == {0: pytest.approx(27 ** (-1 / 6))}
    assert stats.entropy([0.25, 0.75], [d := c.difference_bound, 1 - d]) == pytest.approx(
        math.log(54) / 6
    )


def polars(column):
    return pytest.importorskip("polars").Series(column)


@pytest.mark.parametrize(
    "kind", [list, tuple, pd.Series, pd.Categorical, pd.DataFrame, polars, pd.array]
)
@pytest.mark.parametrize("classes", [[0, 1], [False, True], [-1.0, 1.0], ["0420", "420"]])
def test_every_kind_of_column_gives_the_same_certificate(kind, classes):
    c = gs.certify_test_set(*(kind(np.array(classes)[column]) for column in (LABELS, ONE)))
    assert c.error_bound == pytest.approx(upper(46, 1000, 0.05))
    assert list(c.class_error_bounds) == list(c.precision_bounds) == classes


@pytest.mark.parametrize(
    ("labels", "predictions", "errors", "invalid"),
    [
        ([0, 1, 1, 0], [0, "I cannot tell", 0, ""], 3, 2),
        (["no", "yes", "no"], ["no", "I cannot tell", "no"], 1, 1),
        ([0, 1, 1, 0], [0, 1, -1, 0], 1, 1),
        ([1, 1, 1], [1, 0, 1], 1, 1),
        ([0, 1], [False, True], 0, 0),
        ([0, 1], [0.0, 1.0], 0, 0),
    ],
)
def test_a_prediction_that_is_no_label_is_a_mistake_and_is_counted(
    labels, predictions, errors, invalid
):
    c = gs.certify_test_set(labels, predictions)
    assert (c.errors, c.invalid_predictions) == (errors, invalid)
    assert (f"{invalid} of them by a prediction" in " ".join(str(c).split())) == bool(invalid)
    assert set(c.precision_bounds) == set(labels)


BACKWARDS = pd.Series(ONE)[::-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y_pred": 0.8 * ONE + 0.1}, "y_pred holds scores or probabilities"),
        ({"y_pred": np.r_[0.5, ONE[1:]]}, "y_pred holds scores"),
        ({"y_pred": np.arange(1000) % 10}, "y_pred holds scores"),
        ({"y_pred": np.eye(2)[ONE]}, "scores or probabilities"),
        ({"y_true": np.linspace(0, 1, 1000)}, "y_true is continuous.*conformal"),
        ({"y_pred": ONE.astype(str)}, "two ways"),
        ({"y_pred": ["1", *ONE[1:]]}, "two ways.*'1'"),
        ({"y_pred": 2 * ONE - 1}, "two ways"),
        ({"y_true": 2 * LABELS - 1}, "two ways"),
        ({"y_pred": ["?", *(2 * ONE[1:] - 1)]}, "two ways"),
        ({"y_pred": np.where(ONE, "yes", "no")}, "two ways"),
        ({"y_true": ["no", "yes"], "y_pred": ["no", "Yes "]}, "two ways.*'Yes '"),
        ({"y_true": range(10), "y_pred": range(1, 11)}, "two ways"),
        ({"baseline": 2 * ONE - 1}, "labels and baseline code"),
        ({"y_true": ["1", *LABELS[1:]]}, "mixes numbers and text"),
        *(
            ({"y_pred": [*ONE[1:], gap]}, "y_pred is missing .* row 999")
            for gap in (None, np.nan, pd.NA)
        ),
        ({"y_pred": np.ma.masked_equal(ONE, 1)}, "y_pred is missing"),
        ({"y_true": ["a", " "], "y_pred": ["a", "a"]}, "y_true is missing .* row 1"),
        ({"groups": [None] * 1000}, "groups is missing"),
        ({"y_pred": [[0, 1], *[[1]] * 999]}, "y_pred must hold one number or text for each row"),
        ({"y_pred": ONE[1:]}, "1,000 rows, and 999 in y_pred"),
        ({"y_true": [], "y_pred": []}, "one value for each row"),
        ({"groups": "patient"}, "groups must be a column"),
        ({"groups": LABELS}, "at least 5 groups, and got 2"),
        *(
            ({"y_true": pd.Series(LABELS), name: BACKWARDS}, rf"{name}\.loc\[y_true\.index\]")
            for name in ("y_pred", "groups", "baseline")
        ),
        ({"delta": 0.95}, "pass delta=0.05"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, message):
    with pytest.raises(ValueError, match=message):
        gs.certify_test_set(**{"y_true": LABELS, "y_pred": ONE} | change)


@pytest.mark.parametrize(
    ("target", "error", "delta", "power"),
    [
        (0.05, 0, 0.05, 0.9),
        (0.05, 0.02, 0.05, 0.9),
        (0.1, 0.05, 0.05, 0.9),
        (0.3, 0.2, 0.01, 0.5),
        (0.97, 0.1, 0.05, 0.8),
        (0.5, 0.4, 0.5, 0.3),
        (0.9, 0.3, 0.3, 0.8),
        (0.6, 0.2, 0.2, 0.3),
        (0.7, 0.5, 0.4, 0.7),
    ],
)
def test_the_sample_size_is_the_first_that_a_plain_scan_finds(target, error, delta, power):
    def chance(n):
        k = np.arange(n)
        return stats.binom.pmf(k, n, error)[stats.beta.isf(delta, k + 1, n - k) <= target].sum()

    first = next(n for n in range(1, 500) if chance(n) >= power)
    assert gs.holdout_sample_size(target=target, error=error, delta=delta, power=power) == first


def test_delta_and_the_power_may_be_met_exactly():
    # Two rows are both right with chance 1/4 at an error of 1/2, and 9/16 at an error of 1/4.
    assert gs.holdout_sample_size(target=0.5, error=0.25, delta=0.25, power=9 / 16) == 2


def test_a_classifier_that_is_never_wrong_has_a_closed_form_up_to_a_billion_rows():
    expected = math.ceil(math.log(0.05) / math.log1p(-3e-9))
    assert gs.holdout_sample_size(target=3e-9, error=0) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"error": 0.1}, r"^error must be below target, .*; got 0\.1 and 0\.1\.$"),
        ({"error": 0.099999}, r"1,000,000,000 test rows\. .* between error and target\.$"),
        ({"error": 0, "target": 2.9e-9}, "more than 1,000,000,000"),
        *(({name: -2}, f"^{name} must lie in") for name in ("target", "error", "delta", "power")),
    ],
)
def test_a_bad_argument_or_a_target_out_of_reach_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        gs.holdout_sample_size(**{"target": 0.1, "error": 0.01} | change)
