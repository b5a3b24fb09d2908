"""A figure's summary changes with what it shows, and not with rounding errors."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from goodsim import course
from tools.book.figure_summary import differences, summary

X = np.linspace(-1, 1, 9)
# Whole numbers and zeros, which sit on contour levels and round either way.
VALUES = np.array([0, 3, 1, 0, 2, 5, 4, 1, 2.0])
DRAWINGS = {
    "line": lambda ax, v: ax.plot(X, v),
    "markers": lambda ax, v: ax.plot(X, v, "o"),
    "tiny line": lambda ax, v: ax.plot(X, v * 1e-20),
    "huge line": lambda ax, v: ax.plot(X, v * 1e40),
    "log line": lambda ax, v: (ax.semilogy(X, v), ax.set_ylim(0.1, 10)),
    "gaps": lambda ax, v: ax.plot(X, np.where(v > 4.5, np.nan, v)),
    "rule": lambda ax, v: (ax.axhline(v[1]), ax.set_ylim(0, 5)),
    "scatter": lambda ax, v: ax.scatter(X, v),
    "sizes": lambda ax, v: ax.scatter(X, X, s=1 + v),
    "shades": lambda ax, v: ax.scatter(X, X, c=v),
    "colours": lambda ax, v: ax.scatter(X, X, c=np.outer(v + 1, [0.1, 0.05, 0])),
    "bars": lambda ax, v: ax.bar_label(ax.bar(list("abcdefghi"), v + 1)),
    "histogram": lambda ax, v: ax.hist(X, weights=v, histtype="step"),
    "error bars": lambda ax, v: ax.errorbar(X, X, yerr=v + 1),
    "fill": lambda ax, v: ax.fill_between(X, v),
    "stems": lambda ax, v: ax.vlines(X, 0, v),
    "arrows": lambda ax, v: ax.quiver(X, X, v, X),
    "image": lambda ax, v: ax.figure.colorbar(ax.imshow(v.reshape(3, 3))),
    "mesh": lambda ax, v: ax.pcolormesh(v.reshape(3, 3)),
    "contours": lambda ax, v: ax.contour(np.add.outer(v, 4 * X), levels=[1, 2, 50]),
    "bands": lambda ax, v: ax.contourf(np.add.outer(v, 4 * X), levels=[-9, 1, 2, 50]),
    "text": lambda ax, v: ax.text(0.5, v[1] / 5, "a"),
    "annotation": lambda ax, v: ax.annotate("a", (0.5, v[1] / 5), (0, 0), arrowprops={}),
    "inset": lambda ax, v: ax.inset_axes((0, 0, 0.5, 0.5)).plot(v),
}


def drawn(draw, *arguments):
    figure = Figure()
    draw(figure.subplots(), *arguments)
    return summary(figure)


@pytest.mark.parametrize("draw", DRAWINGS.values(), ids=DRAWINGS)
def test_exchanging_two_values_counts_and_noise_does_not(draw):
    before = drawn(draw, VALUES)
    assert differences(before, drawn(draw, VALUES[[0, 2, 1, 3, 4, 5, 6, 7, 8]]))
    for noise in np.random.default_rng(0).normal(scale=1e-10, size=(3, 9)):
        assert differences(before, drawn(draw, VALUES + noise)) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda ax: ax.invert_xaxis(),
        lambda ax: ax.set_yscale("symlog"),
        lambda ax: ax.set_ylim(0, 4),
        lambda ax: ax.set_title("a"),
        lambda ax: ax.set_xlabel("a"),
        lambda ax: ax.set_xticks([0, 1], ["a", "b"]),
        lambda ax: ax.legend(["a"]),
        lambda ax: ax.figure.suptitle("a"),
        lambda ax: ax.lines[0].set_color("red"),
        lambda ax: ax.lines[0].set_visible(False),
        lambda ax: ax.lines[0].set_data(np.roll(X, 1), np.roll(VALUES, 1)),
    ],
)
def test_the_setting_counts(change):
    def draw(ax, change):
        ax.plot(X, VALUES)
        change(ax)

    assert differences(drawn(draw, lambda ax: None), drawn(draw, change))


def test_mirrored_or_transposed_scores_count():
    weights = [[1, 2], [-1, 2], [2, 1], [-1, -2]]
    first, *others = (drawn(course.plot_scores, lambda X, w=w: X @ w) for w in weights)
    assert all(differences(first, other) for other in others)


@pytest.mark.parametrize(
    ("old", "new", "agree"),
    [
        ("a ~ 0.1999 1", "a ~ 0.2 1", True),
        ("a ~ 0.1998 1", "a ~ 0.2 1", False),
        ("a ~ 1e-20", "a ~ 2e-20", False),
        ("a ~ 1.9999e+30", "a ~ 2e+30", True),
        ("a ~ 1.0", "a ~ nan", False),
        ("a ~ 1.0", "a ~ 1.0 1.0", False),
        ("text '0.1' ~ 1.0", "text '0.2' ~ 1.0", False),
        ("legend ['a ~ 1 b']", "legend ['a ~ 2 b']", False),
    ],
)
def test_only_the_last_digit_of_a_measured_number_is_free(old, new, agree):
    assert (differences([old], [new]) == []) == agree
