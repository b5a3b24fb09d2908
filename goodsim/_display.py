"""How results show themselves, as plain text and in a notebook."""

import math
import re
import sys
import textwrap
from collections.abc import Callable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from html import escape
from typing import Any, NamedTuple

Rows = Sequence[Sequence[str]]

_LINE_LENGTH = 80
_LETTERS = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "epsilon", "κ": "kappa"}
_LETTERS |= {"λ": "lambda", "ρ": "rho", "σ": "sigma", "τ": "tau"}
_SYMBOLS = {"≤": "<=", "≥": ">=", "−": "-", "–": "-", "±": "+-", "×": "x", "·": "*", "…": "..."}
_SYMBOLS |= {"‖": "||", "√": "sqrt", "²": "^2", "₁": "_1", "₂": "_2", "∞": "inf"}


class Table(NamedTuple):
    """A table whose first column names its rows."""

    caption: str
    rows: Rows
    header: Sequence[str] = ()


class Summary:
    """A result that shows itself as tables, each below a statement.

    Notebooks get Greek letters. ``print`` gets their names, which every stream can take.
    """

    def _tables(self) -> list[Table]:
        raise NotImplementedError

    def _text(self, spell: Callable[[str], str]) -> str:
        lines = []
        for caption, rows, header in self._tables():
            cells = [list(map(spell, row)) for row in (header, *rows) if row]
            lines += [spell(caption), text_table(cells, indent="  ", wrap=True)]
        return "\n".join(filter(None, lines))

    def __repr__(self) -> str:
        return self._text(printable)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self._text(str))

    def _repr_html_(self) -> str:
        return "".join(map(html_table, self._tables()))


def printable(text: str) -> str:
    """Spell our symbols in ASCII. A user's own letters stay, if standard output can take them."""
    text = text.translate(str.maketrans(_SYMBOLS))
    text = re.sub(r"\b\w(?![^\W_])", lambda letter: _LETTERS.get(letter[0], letter[0]), text)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def text_table(rows: Rows, *, indent: str = "", wrap: bool = False) -> str:
    """Line up the columns, and ``wrap`` the last."""
    widths, lines = [max(map(len, column)) for column in zip(*rows, strict=True)], []
    for *first, last in rows:
        start = indent + "".join(f"{c:{width}}  " for c, width in zip(first, widths, strict=False))
        room = max(_LINE_LENGTH - len(start), _LINE_LENGTH // 2)
        if wrap and len(last) > room:
            last = f"\n{' ' * len(start)}".join(textwrap.wrap(last, room, break_on_hyphens=False))
        lines.append((start + last).rstrip())
    return "\n".join(lines)


def html_table(table: Table) -> str:
    """All text is escaped."""
    caption, rows, header = table

    def cell(tag: str, text: str, scope: str = "") -> str:
        wrap = ";overflow-wrap:anywhere" * (len(text) > _LINE_LENGTH // 2)  # for a narrow screen
        # A long name may break at its underscores, or it would leave the other columns no room.
        shown = escape(text).replace("_", "_<wbr>") if tag == "th" else escape(text)
        return f'<{tag}{scope} style="text-align:left{wrap}">{shown}</{tag}>'

    head = "".join(cell("th", text, ' scope="col"') for text in header)
    body = "".join(
        "<tr>" + cell("th", name, ' scope="row"') + "".join(cell("td", t) for t in rest) + "</tr>"
        for name, *rest in rows
    )
    return (
        '<table class="goodsim-result">'
        f'<caption style="caption-side:top">{escape(caption)}</caption>'
        f"{f'<thead><tr>{head}</tr></thead>' if head else ''}<tbody>{body}</tbody></table>"
    )


def at_most(value: float, spec: str = ".3g") -> str:
    """Write an upper bound. Rounding it down would claim more than was proved."""
    return _rounded(value, spec, ROUND_CEILING)


def at_least(value: float, spec: str = ".3g") -> str:
    """Write a lower bound, rounded down."""
    return _rounded(value, spec, ROUND_FLOOR)


def _rounded(value: float, spec: str, direction: str) -> str:
    nearest = format(value, spec)
    digits, kind = re.findall(r"(?:\.(\d+))?([efgn%]?)$", spec.lower())[0]
    if not math.isfinite(value) or not (digits or kind):
        return nearest
    # The last digits are rounding errors: 0.1 + 0.2 is to be written 0.3, and not 0.301.
    exact, places = Decimal(f"{value:.12e}"), int(digits or 6)
    last = {"f": -places, "%": -places - 2, "e": exact.adjusted() - places}.get(
        kind, exact.adjusted() - max(places, 1) + 1
    )
    if last <= exact.adjusted() - 12:
        return nearest
    return format(float(exact.quantize(Decimal(1).scaleb(last), direction)), spec)


def confidence(delta: float) -> str:
    """Write 1 − δ as a percentage, rounded down."""
    level = Context(rounding=ROUND_FLOOR).subtract(1, Decimal(at_most(min(delta, 1))))
    return f"{abs(level * 100).normalize():f}%"
