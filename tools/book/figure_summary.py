"""Say in a few lines what a figure shows, from its plotted numbers and never from its pixels.

A line is exact up to its last " ~ ". The numbers after that are compared with a tolerance, so that
no rounding error can tip a comparison. Positions are fractions of the panel: noise that a reader
could not see is then too small to count, whatever the units, and on logarithmic axes too.
"""

from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.category import StrCategoryLocator
from matplotlib.collections import PathCollection
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.quiver import Quiver
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Transform
from numpy.typing import NDArray

Array = NDArray[np.float64]

_TOLERANCE = 1.5e-4  # as a fraction of the largest number on the line
# Unrelated, so that exchanging two columns changes the mix.
_FREQUENCIES = np.array([5.0, 3.1, 2.3, 1.7, 1.3, 1.1])


def summary(figure: Figure) -> list[str]:
    lines = [f"figure {_words(figure, *figure.legends)}"]
    return lines + [line for ax in figure.axes if ax.get_visible() for line in _panel(ax)]


def differences(before: list[str], after: list[str]) -> list[str]:
    """Return the pairs of lines that disagree, as in a diff."""
    pairs = zip_longest(before, after, fillvalue="(nothing)")
    return [f"- {old}\n+ {new}" for old, new in pairs if not _agree(old, new)]


def _agree(old: str, new: str) -> bool:
    (old_text, _, old_numbers), (text, _, numbers) = old.rpartition(" ~ "), new.rpartition(" ~ ")
    if not text or text != old_text or new.endswith("]"):  # a list of words has no numbers
        return old == new
    a, b = (np.array(part.split(), dtype=float) for part in (old_numbers, numbers))
    return len(a) == len(b) and bool(np.abs(a - b).max() <= _TOLERANCE * np.abs(a).max())


def _panel(ax: Axes) -> Iterator[str]:
    titles = [title for side in ("left", "center", "right") if (title := ax.get_title(side))]
    yield f"panel{'' if ax.axison else ' without axes'}, aspect {ax.get_aspect()}, {titles}"
    for name, axis in [("x", ax.xaxis), ("y", ax.yaxis)]:
        line = f"  {name} {axis.get_label_text()!r} {axis.get_scale()}"
        ticks = []
        if isinstance(axis.get_major_locator(), FixedLocator | StrCategoryLocator):
            ticks = list(axis.get_majorticklocs())
            line += f", ticks {axis.get_major_formatter().format_ticks(ticks)}"
        places = np.array([*axis.get_view_interval(), *ticks], dtype=float)
        yield f"{line} ~ {_numbers(axis.get_transform().transform(places))}"
    artists = [*ax.images, *ax.collections, *ax.patches, *ax.lines, *ax.texts]
    marks = (_mark(ax, artist) for artist in artists if artist.get_visible())
    # The bars of a histogram, or a hundred grey curves, make one line.
    for style, group in groupby(marks, key=lambda mark: mark[0]):
        yield f"  {style}, {_statistics(np.vstack([rows for _, rows in group]))}"
    if legend := ax.get_legend():
        yield f"  legend {_words(legend)}"
    for inset in ax.child_axes:
        yield from _panel(inset)  # type: ignore[arg-type]


def _mark(ax: Axes, artist: Any) -> tuple[str, Array]:
    """Return an artist's style, and a row for each point: x, y, and what else it shows."""
    label = str(artist.get_label())
    name = f" {label!r}" if label and not label.startswith("_") else ""
    transform = artist.get_transform()
    match artist:
        case Annotation(xy=(x, y)):
            ends = [(ax.convert_xunits(x), ax.convert_yunits(y)), artist.get_unitless_position()]
            return f"text {artist.get_text()!r}", _place(ax, ax.transData, ends)
        case Text():
            position = artist.get_unitless_position()
            return f"text {artist.get_text()!r}", _place(ax, transform, position)
        case Line2D():
            points = _place(ax, transform, artist.get_path().vertices)
            order = np.linspace(0, artist.get_linestyle() != "None", len(points))
            style = f"{_colour(artist.get_color())} {artist.get_linestyle()} {artist.get_marker()}"
            return f"line{name} {style.replace(' None', '')}", np.column_stack([points, order])
        case Patch():
            points = _place(ax, transform, artist.get_path().vertices)
            return f"shape{name} {_colour(artist.get_facecolor(), artist.get_edgecolor())}", points
        case ContourSet():
            return f"contours {artist.get_cmap().name}", _integrals(ax, artist)
        case AxesImage():
            start, end = _place(ax, transform, np.reshape(artist.get_extent(), (2, 2)).T)
            pixels = _shades(artist)
            style = f"image from {artist.origin} {artist.get_cmap().name}"
            return style, np.column_stack([np.linspace(start, end, len(pixels)), pixels])
        case PathCollection():
            points = _place(ax, artist.get_offset_transform(), artist.get_offsets())
            style, sizes = f"scatter of {len(artist.get_paths()[0])}-gons", [artist.get_sizes()]
        case Quiver():
            points = _place(ax, artist.get_offset_transform(), artist.get_offsets())
            style, sizes = "arrows", list(np.array([artist.U, artist.V]))
        case _:
            outlines = [np.empty((0, 2)), *(path.vertices for path in artist.get_paths())]
            style, points, sizes = "outlines", _place(ax, transform, np.vstack(outlines)), []
    if artist.get_array() is None:
        colours = [artist.get_facecolor(), artist.get_edgecolor()]
        style += f"{name} {_colour(*colours)}"
        shades = [to_rgba_array(colour) @ [0.9, 0.5, 0.3, 0.2] for colour in colours]
    else:
        style, shades = f"{style}{name} {artist.get_cmap().name}", [_shades(artist)]
    extras = (np.resize(extra, len(points)) for extra in [*shades, *map(np.arcsinh, sizes)])
    return style, np.column_stack([points, *extras])


def _integrals(ax: Axes, contours: ContourSet) -> Array:
    """Return a row for each level. Rounding can change its vertices, but not an integral."""
    rows = np.zeros((len(contours.get_paths()), 3))
    for level, path in enumerate(contours.get_paths()):
        points = _place(ax, contours.get_transform(), path.vertices)
        drawn = np.asarray(path.codes if len(path) else [])[1:] != path.MOVETO
        steps, middles = np.diff(points, axis=0)[drawn], (points[1:] + points[:-1])[drawn] / 2
        # By Green's theorem the signed weights give an integral over the band's area.
        weights = steps[:, 0] if contours.filled else np.hypot(*steps.T)
        rows[level] = [*weights @ _waves(middles), level]
    return rows


def _place(ax: Axes, transform: Transform, points: Any) -> Array:
    """Return fractions of the panel. How far outside it a point lies matters only up to a limit."""
    points = np.ma.filled(np.ma.asarray(points, float), np.nan).reshape(-1, 2)
    with np.errstate(all="ignore"):
        return np.clip((transform - ax.transAxes).transform(points), -1, 2)


def _shades(artist: Any) -> Array:
    return np.ma.filled(np.ma.asarray(artist.norm(artist.get_array().ravel()), float), np.nan)


def _statistics(rows: Array) -> str:
    """Give the least, mean and greatest x and y, and two means that depend on every entry."""
    rows = rows[np.isfinite(rows).all(axis=1)]
    if not len(rows):
        return "empty"
    x, y = ([column.min(), column.mean(), column.max()] for column in rows.T[:2])
    return f"{len(rows)} points ~ {_numbers(np.array([*x, *y, *_waves(rows).mean(axis=0)]))}"


def _waves(rows: Array) -> Array:
    """Return two numbers for each row, which move smoothly with it as a hash would not."""
    phases = rows @ _FREQUENCIES[: rows.shape[1]]
    return np.column_stack([np.cos(phases), np.sin(phases)])


def _numbers(values: Array) -> str:
    decimals = 4 - int(np.floor(np.log10(np.abs(values).max())))
    return " ".join(f"{value + 0:g}" for value in values.round(decimals))  # + 0 mends -0


def _words(*owners: Any) -> list[str]:
    return [text.get_text() for owner in owners for text in owner.texts]


def _colour(*lists: Any) -> str:
    """Name the colour of each list that has only one."""
    distinct = [np.unique(to_rgba_array(colours), axis=0) for colours in lists]
    return " ".join(to_hex(c[0], keep_alpha=c[0, 3] < 1) for c in distinct if len(c) == 1)
