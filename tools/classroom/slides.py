"""Which cells go on which slide, and the settings that JupyterLab's RISE presents them with.

Heights of text are estimates, in pixels of the canvas that `slides.css` styles. They only choose
where to split. In the show, `slides.js` measures each slide and fits it.
"""

import html
import itertools
import math
import re
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

WIDTH, HEIGHT = 1280, 720
ROOM = 620  # what is put on a slide by choice
SQUEEZED = 800  # what still fits in the smallest type, for things that belong together

_LINE, _CHARACTERS_IN_LINE, _GAP, _HEADING, _ROW = 43, 84, 16, 80, 42
_TALL = re.compile(r"\\(d?frac|sum|prod|int|binom|[bB]igg|underbrace|sup|inf|max|min)")


class Role(Enum):
    HEADING = auto()
    PROSE = auto()  # the speaker's notes, unless a slide needs its words
    PASSAGE = auto()  # a formula, list or table, with the sentence around it
    BOX = auto()  # a statement, question or exercise
    STEP = auto()  # of a proof
    ANSWER = auto()
    CODE = auto()  # a cell with an output
    DEFINITIONS = auto()  # a visible cell with none
    STARTER = auto()
    FIGURE = auto()  # a folded cell that its caption explains
    CAPTION = auto()
    NOTE = auto()
    HIDDEN = auto()


_CELLS = (Role.CODE, Role.DEFINITIONS)
_STEPS = (Role.ANSWER, Role.STEP, Role.PASSAGE)  # these appear on a slide one at a time


@dataclass
class Part:
    cell: NotebookNode
    role: Role


def arrange(parts: list[Part]) -> None:
    """Give each cell its slide type. No heading is left alone on a slide."""
    for part in parts:
        _set(part, "notes" if part.role in (Role.PROSE, Role.NOTE, Role.HEADING) else "skip")
    for slide in _slides([part for part in parts if part.role not in (Role.HIDDEN, Role.NOTE)]):
        if not _is_bare(slide):
            _set(slide[0], "slide")
            for before, part in itertools.pairwise(slide):
                is_step = part.role in _STEPS and before.role is not Role.HEADING
                _set(part, "fragment" if is_step else "-")


def _slides(parts: list[Part]) -> list[list[Part]]:
    slides, lacks_words = [parts[:1]], False
    following = [*(part.role for part in parts[2:]), None]
    for before, part, after in zip(parts, parts[1:], following, strict=False):
        slide = slides[-1]
        if part.role is Role.PROSE and after not in _CELLS:
            if _is_bare(slide) or lacks_words:
                slide.append(part)
        elif part.role is Role.DEFINITIONS and before.role not in (Role.PROSE, Role.PASSAGE):
            pass
        elif _continues(slide, before, part):
            slide.append(part)
        elif _can_replace_opening(slide, part):
            slide[-1] = part
        else:
            slides.append([part])
        # After any of these, slides.js repeats the last words.
        led_in = before.role in (Role.PROSE, Role.PASSAGE, Role.ANSWER, *_CELLS)
        lacks_words = part.role is Role.CODE and not led_in
    return slides


def _continues(slide: list[Part], before: Part, part: Part) -> bool:
    """Whether ``part`` belongs on this slide, and has room there."""
    if part.role is Role.HEADING:
        return _is_bare(slide) and _level(slide[-1]) < _level(part)
    used, more = sum(map(_height, slide)), _height(part)
    match before.role, part.role:
        case (_, Role.CAPTION) | (Role.PROSE, Role.CODE | Role.DEFINITIONS):
            return True
        case Role.PASSAGE, Role.CODE | Role.DEFINITIONS:
            return used <= ROOM / 2
        case _, Role.ANSWER | Role.STARTER:
            return used + more <= SQUEEZED
        case (_, Role.STEP) | (Role.PASSAGE, Role.PASSAGE):
            return used + more <= (ROOM + 40 if more < 3 * _LINE else 500)  # no line stands alone
    return _is_bare(slide)


def _can_replace_opening(slide: list[Part], part: Part) -> bool:
    """Whether ``part`` fits under a section's heading, in place of its first paragraph."""
    *headings, last = slide
    if part.role is Role.HEADING or last.role is not Role.PROSE or not _is_bare(headings):
        return False
    return _level(headings[-1]) > 1 and sum(map(_height, [*headings, part])) <= ROOM


def _is_bare(slide: list[Part]) -> bool:
    return {part.role for part in slide} == {Role.HEADING}


def _set(part: Part, slide_type: str) -> None:
    part.cell.metadata["slideshow"] = {"slide_type": slide_type}


def _level(heading: Part) -> int:
    return int(heading.cell.source.index(" "))


def _height(part: Part) -> int:
    if part.role is Role.HEADING:
        return _HEADING
    if part.cell.cell_type == "code":
        return 0 if part.role is Role.FIGURE else 32 * len(part.cell.source.splitlines()) + _GAP
    return text_height([re.sub(r"(?m)^> ?", "", part.cell.source)])


def settings() -> dict[str, Any]:
    """Return the notebook's "rise" metadata. It carries the style and the script with it."""
    style, script = (
        Path(__file__).with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".css", ".js")
    )
    return {
        "theme": "white",  # its font comes with RISE; the default theme fetches one
        "width": WIDTH,
        "height": HEIGHT,
        "margin": 0.05,
        "minScale": 0.2,
        "center": False,
        "history": False,
        "transition": "none",
        "slideNumber": "c/t",
        "auto_select": "none",
        "start_slideshow_at": "beginning",  # Run All leaves the last cell selected
        # RISE inserts this as HTML, in which a <script> would not run.
        "overlay": f'<style data-script="{html.escape(script)}" '
        f'onload="Function(this.dataset.script)()">{style}</style>',
    }


def split(blocks: list[str], whole: int = ROOM) -> list[list[str]]:
    """Share blocks evenly among slides, unless they are no taller than ``whole``.

    A formula stays with the words that lead up to it and, if it can, with the rest of its sentence.
    """
    blocks = [piece for block in blocks for piece in _by_rows(block)]
    total = text_height(blocks)
    if total <= whole:
        return [blocks]
    share = total / math.ceil(total / ROOM)
    costs = {}
    for index, (before, after) in enumerate(itertools.pairwise(blocks), start=1):
        height, in_sentence = text_height(blocks[:index]), runs_on(before, after)
        is_stub = min(height, total - height) <= ROOM / 5
        parts_formula = is_formula(after) and not is_formula(before)
        if not parts_formula and not (is_stub and total <= SQUEEZED):
            costs[index] = abs(height - share) + ROOM / 2 * (in_sentence + is_stub)
    if not costs:
        return [blocks]
    cut = min(costs, key=costs.__getitem__)
    return split(blocks[:cut], whole) + split(blocks[cut:], whole)


def runs_on(before: str, after: str) -> bool:
    """Whether one sentence spans these two blocks."""
    if is_formula(before):
        return after[0].islower() or is_formula(after)
    return is_formula(after) or (before.endswith(":") and not after[0].isalpha())


def is_formula(block: str) -> bool:
    return block.startswith("$$")


def _by_rows(block: str) -> list[str]:
    """Cut a table that is too tall into several, each with the header."""
    if not block.startswith("|") or text_height([block]) <= ROOM:
        return [block]
    header, rule, *rows = block.splitlines()
    count = math.ceil(text_height([block]) / (ROOM - 3 * _LINE))  # leaves room for a lead-in
    size = max(math.ceil(len(rows) / count), 1)
    return ["\n".join([header, rule, *rows[i : i + size]]) for i in range(0, len(rows), size)]


def text_height(blocks: list[str]) -> int:
    """Estimate the height of paragraphs, list items, tables and displayed formulas."""
    return sum(_part_height(part.strip()) for block in blocks for part in block.split("\n\n"))


def _part_height(part: str) -> int:
    if is_formula(part):
        return sum(92 if _TALL.search(row) else 48 for row in part.split(r"\\")) + _GAP + 8
    if part.startswith(("|", "```")):
        rows = map(_lines, part.splitlines())  # columns wrap unevenly, which costs a further line
        return sum(_ROW * (lines + (lines > 1)) for lines in rows) + _GAP
    return _LINE * _lines(part) + _GAP


def _lines(text: str) -> int:
    shown = re.sub(r"[{}$*^_]|</?[a-z]+>", "", re.sub(r"\\[A-Za-z]+", "x", text))
    return math.ceil(len(shown) / _CHARACTERS_IN_LINE)
