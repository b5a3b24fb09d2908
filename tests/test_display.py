"""A printed bound never claims more than was proved."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import goodsim as gs
from goodsim._display import Table, at_least, at_most, html_table


@given(
    st.floats(1e-30, 1e30), st.sampled_from([".3g", ".1f", ".0f", ".2e", "f", "g", ".2", "9.4f"])
)
def test_the_two_roundings_enclose_the_value_and_one_is_the_nearest(value, spec):
    low, high = at_least(value, spec), at_most(value, spec)
    assert Fraction(low) <= value * (1 + 1e-12) and value * (1 - 1e-12) <= Fraction(high)
    assert format(value, spec) in (low, high)


@pytest.mark.parametrize(
    ("value", "spec", "low", "high"),
    [
        (0.99996, ".3g", "0.999", "1"),
        (0.1 + 0.2, ".3g", "0.3", "0.3"),
        (-0.1234, ".2f", "-0.13", "-0.12"),
        (0.12301, ".1%", "12.3%", "12.4%"),
        (1234.5, ",.0f", "1,234", "1,235"),
        (1e-9, ".2f", "0.00", "0.01"),
        (0.125, ">6", " 0.125", " 0.125"),
        (0.0, ".3g", "0", "0"),
        (math.inf, ".3g", "inf", "inf"),
    ],
)
def test_by_hand(value, spec, low, high):
    assert (at_least(value, spec), at_most(value, spec)) == (low, high)


def test_every_result_rounds_outwards():
    bound = gs.bounds.Bound(
        name="B", quantity="q", terms={"t": 0.12341}, delta=0.05 / 7, two_sided=False
    )
    assert "q <= 0.1235" in repr(bound) and "1 - 0.00715" in repr(bound)
    assert f"{bound:.2f}" == "0.13"
    assert "0.124" in repr(gs.BoundsReport({"b": bound}, delta=0.05))
    assert f"{gs.Estimate(0.5, 0.419, 0.581):.2f}" == "0.50 (0.41 to 0.59)"
    sure = gs.GoodnessEstimate(
        gamma=1, tau=0.99996, delta=0.05, terms={"t": 0.1231}, n_voters=1, n_scored=1
    )
    assert "ε ≤ 0.124 and τ ≥ 0.999" in sure._repr_html_()
    thirds = gs.goodness(gs.Bilinear(), np.ones((3, 1)), [1] * 3, gamma=1.5, reasonable=[1, 1, 0])
    assert "(0.334, 1.5, 0.666)" in repr(thirds)
    found = gs.replace_one(
        gs.TikhonovClassifier(gs.Bilinear(), lam=1.5), np.ones((4, 1)), [1, -1] * 2
    )
    assert "beta >= 0.1666" in repr(found)


def test_a_long_row_name_can_break_on_a_narrow_screen():
    html = html_table(Table("", [["long_<name>", "its_value"]]))
    assert ">long_<wbr>&lt;name&gt;</th>" in html
    assert ">its_value</td>" in html
