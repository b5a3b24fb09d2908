"""What only the chapters use: figures, tables, sliders and self-checks.

It needs the packages of the extra ``goodsim[class]``.
"""

import base64
import copy
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from html import escape
from numbers import Integral, Real
from typing import Any, SupportsFloat

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from goodsim import _compat
from goodsim import _validation as check
from goodsim._display import text_table
from goodsim._validation import Array
from goodsim.bounds import Bound

__all__ = [
    "use_style",
    "plot_points",
    "plot_scores",
    "BLUE",
    "ORANGE",
    "GREEN",
    "PURPLE",
    "GOLD",
    "GREY",
    "table",
    "slider",
    "self_check",
    "Case",
    "quoted",
    "record_claim",
]


# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PURPLE, GOLD = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"
GREY = "#555555"

# Image pixels to each pixel of the page: sharp on dense screens and in print.
_DENSITY = 2

# Written into the element, and free of ids, because a notebook may show one output many times.
_SHOW_FRAME = (
    "const box = this.closest('.goodsim-slider'), frames = box.querySelectorAll('img');"
    "frames.forEach((frame, index) => { frame.hidden = index != this.value; });"
    "const text = frames[this.value].dataset.value;"
    "box.querySelector('.goodsim-slider-value').textContent = text;"
    "this.setAttribute('aria-valuetext', text);"
)

# Pandoc's rule, under which "$5 or $10" is not maths.
_MATHS = re.compile(r"(\$(?!\s)[^$]*[^$\s\\]\$(?!\d))")
_MARKUP = re.compile(r"[\\`*_\[\]{}<>&|~$@]|:(?=//)|(?<=www)\.")
_E_NOTATION = re.compile(r"(-?\d(?:\.\d*)?)e([+-]\d{2,3})")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def use_style() -> None:
    """Give all later figures the book's style: each line has its own colour and its own dashes."""
    dashes = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2))]
    mpl.rcdefaults()  # or an earlier style would show through
    mpl.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, PURPLE, GOLD, GREY])
            + cycler(linestyle=dashes),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 11,
            "figure.constrained_layout.use": True,
            "figure.dpi": 110,
            "figure.facecolor": "white",
            "figure.figsize": (6.4, 3.6),
            "font.size": 10.5,
            "legend.fontsize": 9.5,
            "legend.frameon": False,
            "lines.linewidth": 1.9,
        }
    )


def plot_points(ax: Axes, X: ArrayLike, y: ArrayLike, *, size: float = 18) -> None:
    """Draw points of the plane: label +1 as blue discs, and label −1 as orange triangles."""
    check.aligned(X=X, y=y)
    X, positive = np.asarray(X), np.asarray(y) > 0
    for rows, colour, marker, sign in ((positive, BLUE, "o", "+"), (~positive, ORANGE, "^", "-")):
        ax.scatter(
            X[rows, 0],
            X[rows, 1],
            s=size,
            c=colour,
            marker=marker,
            lw=0,
            label=f"$y={sign}1$",
            zorder=3,
        )
    ax.set(aspect="equal", xlabel="$x_1$", ylabel="$x_2$")


def plot_scores(
    ax: Axes, score: Callable[[Array], ArrayLike], *, extent: float = 1.1, resolution: int = 120
) -> None:
    """Shade the plane blue where ``score`` is positive and orange where it is negative."""
    axis = np.linspace(-extent, extent, resolution)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    values = np.reshape(score(grid), (resolution, resolution))
    largest = np.abs(values).max() or 1.0
    shades = LinearSegmentedColormap.from_list("score", ["#EDB78F", "white", "#8FC1DD"])
    ax.contourf(axis, axis, values, levels=np.linspace(-largest, largest, 15), cmap=shades)
    if values.min() < 0 < values.max():
        ax.contour(axis, axis, values, levels=[0], colors="black", linewidths=1.1)
    ax.set(aspect="equal", xlabel="$x_1$", ylabel="$x_2$")


def slider(
    draw: Callable[[float], Figure],
    values: Sequence[float],
    *,
    label: str,
    alt: str,
    start: int = 0,
) -> None:
    """Show ``draw(value)`` for each of ``values``, behind a slider.

    Parameters
    ----------
    draw : callable
        Takes one value and returns a Matplotlib figure.
    values : sequence of float
        The slider's positions; at least two.
    label : str
        The parameter's name, as plain text.
    alt : str
        What the figure shows, for a reader who cannot see it.
    start : int
        The index of the value shown first, and of the one that is printed in the PDF.
    """
    if len(values) < 2:
        raise ValueError(f"A slider needs at least two values, got {len(values)}.")
    if not isinstance(start, Integral) or not 0 <= start < len(values):
        raise ValueError(f"start must be an index from 0 to {len(values) - 1}, got {start!r}.")
    frames = [_frame(draw, value) for value in values]
    texts = [escape(_text(value)) for value in values]
    images = "".join(
        f'<img src="data:image/png;base64,{png}" width="{width}" data-value="{text}" '
        f'alt="{escape(alt)} ({escape(label)} = {text})" style="max-width:100%;height:auto"'
        f"{'' if index == start else ' hidden'}>"
        for index, ((png, width), text) in enumerate(zip(frames, texts, strict=True))
    )
    control = (
        f'<input type="range" min="0" max="{len(values) - 1}" value="{start}" autocomplete="off" '
        f'aria-label="{escape(label)}" aria-valuetext="{texts[start]}" oninput="{_SHOW_FRAME}" '
        # Otherwise JupyterLab takes the arrow keys for itself.
        'data-lm-suppress-shortcuts="true" style="flex:0 1 16em;min-width:6em;height:44px">'
    )
    html = (
        '<div class="goodsim-slider tex2jax_ignore mathjax_ignore">'
        f"{images}"
        '<div class="goodsim-slider-control" style="display:flex;gap:.75em;align-items:center">'
        f'<span style="flex:none;max-width:50%">{escape(label)}</span>{control}'
        f'<span class="goodsim-slider-value" style="min-width:4em">{texts[start]}</span>'
        "</div></div>"
    )
    still, width = frames[start]
    display(
        {"text/html": html, "image/png": still, "text/plain": f"Slider over {label}"},
        metadata={"image/png": {"width": width}},
        raw=True,
    )


def _frame(draw: Callable[[float], Figure], value: float) -> tuple[str, int]:
    """Return the figure as a base64 PNG, and its width on the page in pixels."""
    figure, image = draw(value), io.BytesIO()
    if not isinstance(figure, Figure):
        raise TypeError(f"draw must return a Matplotlib figure, got {type(figure).__name__}.")
    figure.savefig(image, format="png", dpi=_DENSITY * figure.dpi)
    plt.close(figure)
    return base64.b64encode(image.getvalue()).decode(), round(figure.get_figwidth() * figure.dpi)


def _text(value: object) -> str:
    if not isinstance(value, Real):
        return str(value)
    number = float(value)
    return f"{number:,.0f}" if abs(number) >= 999.5 else f"{number:.3g}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Show a table. Text is shown as it is, except that it may hold ``$maths$``.

    Floats get three significant digits. From a thousand to a million they are written in full, and
    beyond that, or below 0.0001, with a power of ten. So is text that Python formatted as "2e+08".
    A ``Bound`` is shown as its value, rounded up.
    """
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    for number, row in enumerate(cells):
        if len(row) != len(cells[0]):
            raise ValueError(
                f"Row {number} has {len(row)} cells, but the header has {len(cells[0])}."
            )
    lines = ["| " + " | ".join(markdown for _, markdown in row) + " |" for row in cells]
    lines.insert(1, "|" + " --- |" * len(cells[0]))
    plain = text_table([[text for text, _ in row] for row in cells])
    display({"text/markdown": "\n".join(lines), "text/plain": plain}, raw=True)


def _cell(value: object) -> tuple[str, str]:
    """Return a cell as plain text and as Markdown."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, float | np.floating | Bound):
        number = value if isinstance(value, Bound) else float(value) + 0.0  # never "-0"
        text = format(number, ",.0f" if 999.5 <= abs(float(number)) < 999_999.5 else ".3g")
    else:
        text = re.sub(r"\s*[\r\n]\s*", " ", str(value))
    if not (match := _E_NOTATION.fullmatch(text)):
        return text, _markdown(text)
    digits, power = match[1].rstrip("."), int(match[2])
    if -4 <= power < 6:
        text = f"{float(text):,.{max(len(digits.partition('.')[2]) - power, 0)}f}"
        return text, text
    return f"{digits} × 10{str(power).translate(_RAISED)}", rf"${digits} \times 10^{{{power}}}$"


def _markdown(text: str) -> str:
    parts = _MATHS.split(text)
    parts[::2] = [_MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", part) for part in parts[::2]]
    # Even in maths a bar would end the cell, and "<b" could open a tag.
    parts[1::2] = [
        part.replace(r"\|", r"\Vert{}").replace("|", r"\vert{}").replace("<", "<{}")
        for part in parts[1::2]
    ]
    return "".join(parts)


@dataclass(frozen=True)
class Case:
    """One call of a student's function: its arguments, the expected result and a hint."""

    arguments: tuple[Any, ...]
    expected: ArrayLike
    hint: str


def self_check(*cases: Case, tolerance: float = 1e-3) -> Callable[[Callable[..., Any]], None]:
    """Return a check that prints "Not attempted yet.", "Correct." or what is off.

    A function that returns ``...`` has not been attempted. The ``tolerance`` is relative.

    Examples
    --------
    >>> check = self_check(Case((3,), 9, "Multiply x by itself."))
    >>> check(lambda x: ...)
    Not attempted yet.
    >>> check(lambda x: 2 * x)
    Not quite. For (3) you return 6, and 9 is expected.
    Hint: Multiply x by itself.
    >>> check(lambda x: x * x)
    Correct.
    """
    if not cases:
        raise ValueError("A self-check needs at least one case.")

    def check(answer: Callable[..., Any]) -> None:
        verdicts = (_objection(answer, case, tolerance) for case in cases)
        print(next(filter(None, verdicts), "Correct."))

    return check


def _objection(answer: Callable[..., Any], case: Case, tolerance: float) -> str | None:
    call = f"({', '.join(map(_brief, case.arguments))})"
    try:
        # A copy, so that an answer which works in place cannot spoil the next attempt.
        result = answer(*copy.deepcopy(case.arguments))
    except Exception as error:
        problem = f"your function raises {type(error).__name__}: {error}"
    else:
        if result is ...:
            return "Not attempted yet."
        if _agrees(result, case.expected, tolerance):
            return None
        problem = f"you return {_brief(result)}, and {_brief(case.expected)} is expected"
    return f"Not quite. For {call} {problem}.\nHint: {case.hint}"


def _agrees(result: Any, expected: ArrayLike, tolerance: float) -> bool:
    try:
        got, wanted = np.asarray(result, dtype=float), np.asarray(expected, dtype=float)
    except (TypeError, ValueError):
        return False
    return got.shape == wanted.shape and np.allclose(got, wanted, rtol=tolerance, atol=1e-9)


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.size > 8:
        return f"an array of shape {value.shape}"
    if isinstance(value, np.ndarray | np.generic):
        return _brief(value.tolist())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_brief, value))}]"
    if isinstance(value, float):
        return f"{value:.5g}"
    return getattr(value, "__name__", None) or repr(value)


def quoted(value: SupportsFloat, text: str) -> None:
    """Raise unless ``value`` rounds to ``text``, a number as the prose gives it.

    A ``Bound`` must be rounded up, so that what the prose promises is true.

    Examples
    --------
    >>> quoted(0.06287, "0.063"), quoted(613_550, "613,550"), quoted(0.366, "37%")
    (None, None, None)
    """
    written = Decimal(text.replace(",", "").replace("−", "-").removesuffix("%"))
    actual = check.number("value", value) * (100 if text.endswith("%") else 1)
    excess = (float(written) - actual) / 10.0 ** int(written.as_tuple().exponent)
    if isinstance(value, Bound):
        if not -1e-9 <= excess < 1 - 1e-9:
            raise AssertionError(f"The prose says {text}, but must round {value.value!r} up.")
    elif abs(excess) > 0.500001:
        raise AssertionError(f"The prose says {text}, but the value is {float(value)!r}.")


def record_claim(
    label: str,
    *,
    source: str,
    function: str,
    ratio: SupportsFloat,
    measured_on: str,
    computes: str = "",
    links: bool = False,
) -> None:
    """Print a claim's entry for the index of claims.

    ``ratio`` is the measured quantity divided by what the claim allows, so 1 means attained.
    ``function`` is the public name that computes the claim, and ``source`` is its name elsewhere.
    If the function gives only a part of the claim, ``computes`` says which. ``links`` says that no
    instance attains the claim, so that its tests check each link of the proof.
    """
    ratio = check.non_negative("ratio", ratio)
    if ratio > 1.0005:
        raise AssertionError(f"{label} is violated: measured / allowed = {ratio}.")
    entry: dict[str, object] = {
        "claim": label,
        "source": source,
        "function": function,
        "on": measured_on,
    }
    entry |= {key: value for key, value in (("computes", computes), ("links", links)) if value}
    print(json.dumps(entry | {"ratio": f"{ratio:.2f}"}, ensure_ascii=False))


_compat.register_former_modules(__name__)
