"""Find a student's notebook, and move its answers into a clean copy of the set."""

import copy
import json
import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from itertools import pairwise
from pathlib import Path

from dateutil import parser, tz
from nbformat import NotebookNode, v4
from nbgrader.utils import is_grade, is_solution

from tools.coursework.course import digest


class Unusable(Exception):
    """The submission earns no automatic marks, for the reason given."""


def downloads(folder: Path) -> list[Path]:
    """Return the folders that FROM= made for one student and set, the latest last."""
    found = [path for path in folder.glob("*") if re.fullmatch(r"download-\d+", path.name)]
    return sorted(found, key=lambda path: (len(path.name), path.name))


def find(folder: Path, release: NotebookNode) -> tuple[Path, list[str]]:
    """Return the notebook in a student's folder for one set, and what is odd about it."""
    found = [path.relative_to(folder) for path in sorted(folder.rglob("*.ipynb"))]
    found = [path for path in found if not any(part.startswith(".") for part in path.parts)]
    if not found:
        raise Unusable("missing: the folder holds no notebook")
    latest, versions = found, downloads(folder)
    for top in versions:  # each download outranks all that was there when it came
        earlier = (top / ".earlier").read_text() if (top / ".earlier").exists() else ""
        by_hand = [p for p in found if folder / p.parts[0] not in versions]
        by_hand = [p for p in by_hand if digest((folder / p).read_bytes()) not in earlier]
        latest = by_hand or [p for p in found if p.parts[0] == top.name] or latest
    # The original often comes along with the copy in which the student worked.
    latest = [p for p in latest if not is_untouched((folder / p).read_bytes(), release)] or latest
    expected = Path(f"{folder.name}.ipynb")
    named = [expected] if expected in latest else [p for p in latest if p.name == expected.name]
    chosen, *rivals = named or latest
    if rivals:
        listed = ", ".join(map(str, [chosen, *rivals]))
        raise LookupError(f"unclear which to grade of {listed}: name one {expected}")
    notes = [] if named or versions else [f"renamed to {chosen}; graded all the same"]
    if others := ", ".join(str(path) for path in found if path != chosen):
        notes.append(f"graded {chosen}, and ignored the other notebooks: {others}")
    return folder / chosen, notes


def is_untouched(content: bytes, release: NotebookNode) -> bool:
    """Whether this notebook holds nothing but what was handed out."""
    with suppress(Unusable):
        sources = {cell.source.strip() for cell in _parse(content, release).cells}
        return sources <= {"", *(cell.source for cell in release.cells)}
    return False


def which_set(content: bytes, releases: dict[str, NotebookNode]) -> str | None:
    """Return the set of which this notebook has the most answer cells, if it has any."""
    with suppress(Unusable):
        counts = {name: len(_answers(_parse(content, r), r)) for name, r in releases.items()}
        return max(counts, key=counts.__getitem__) if any(counts.values()) else None
    return None


def _answers(work: NotebookNode, release: NotebookNode) -> set[str]:
    return {c.id for c in work.cells} & {c.id for c in release.cells if is_solution(c)}


def timestamp(folder: Path) -> datetime | None:
    """Return the time in `timestamp.txt`, in UTC. nbgrader's reader takes +0100 for 100 seconds."""
    if not (path := folder / "timestamp.txt").exists():
        return None
    text = re.sub(r"(UTC|GMT)(?=[+-])", "", path.read_text("utf-8-sig").strip())
    start, _, last = text.rpartition(" ")
    region = tz.gettz(last) if re.fullmatch(r"[A-Z]\w+/[\w/]+", last) else None
    text = start if region else text
    time = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=_zone)
    other = {"default": datetime(2001, 3, 3), "dayfirst": not text[:4].isdigit()}
    if time != parser.parse(text, tzinfos=_zone, **other):
        raise ValueError(f"the date in {text!r} is unclear; write it as 2026-01-31")
    return time.replace(tzinfo=time.tzinfo or region or UTC).astimezone(UTC).replace(tzinfo=None)


def _zone(name: str | None, offset: int | None) -> tzinfo | int | None:
    if name and offset is None and not tz.gettz(name):
        raise ValueError(f"the zone {name} is unclear; write it as +0100")
    return tz.gettz(name) if name and offset is None else offset


def restore(
    content: bytes, source: NotebookNode, release: NotebookNode
) -> tuple[NotebookNode, list[str]]:
    """Return the set's own cells and hidden tests round the student's work, and what was amiss."""
    work, given = _parse(content, release), {cell.id: cell for cell in release.cells}
    if not _answers(work, release):
        raise Unusable("wrong notebook: it has none of this set's answer cells")

    # A copied or split cell repeats a name. It counts as the student's own, like a new one.
    theirs: dict[str, NotebookNode] = {}
    after: dict[str, list[NotebookNode]] = defaultdict(list)
    last = release.cells[0].id
    for number, cell in enumerate(work.cells):
        if cell.id in given and cell.id not in theirs:
            theirs[cell.id], last = cell, cell.id
        elif cell.source.strip():
            cell.id = f"added-{number}"
            after[last].append(cell)

    notebook, edited = copy.deepcopy(release), []
    for slot, solved in zip(notebook.cells, source.cells, strict=True):
        own = theirs.get(slot.id)
        if not is_solution(slot):
            if own and own.source.strip() not in (slot.source.strip(), solved.source.strip()):
                edited.append(slot.id)
            slot.source = solved.source
        elif slot.cell_type == "code":
            # Not the stub, which would undo an answer that was written in a new cell.
            slot.source = own.source if own else ""

    # Join a written answer and the text cells round it, so that the marker sees them all.
    blank = []
    for question, slot in pairwise(notebook.cells):
        if is_solution(slot) and slot.cell_type == "markdown":
            above, below = _take_text(after[question.id]), _take_text(after[slot.id])
            parts = [part for part in (*above, theirs.get(slot.id), *below) if part]
            slot.source = "\n\n".join(part.source for part in parts).strip() or slot.source
            if images := {k: v for part in parts for k, v in part.get("attachments", {}).items()}:
                slot.attachments = images
            if slot.source == given[slot.id].source:
                blank.append(slot.id)
    notebook.cells = _in_their_order(notebook.cells, list(theirs), after)

    notes = []
    if blank and any(cell.cell_type != "code" for added in after.values() for cell in added):
        notes.append(f"left {', '.join(blank)} blank, but the feedback page shows text elsewhere")
    if list(theirs) != [name for name in given if name in theirs]:
        notes.append("moved cells; run in the student's order")
    if work.version not in (None, release.metadata.goodsim.version):
        notes.append("written on another version of the set: another SEED, or an earlier text")
    elif edited:
        notes.append(f"edited given cells or tests, now restored: {', '.join(edited)}")
    if deleted := [name for name in given if name not in theirs]:
        notes.append(f"deleted cells, now restored: {', '.join(deleted)}")
    return notebook, notes


def _parse(content: bytes, release: NotebookNode) -> NotebookNode:
    """Return a student's cells, and the version of the set that they were written on."""
    names = {cell.id for cell in release.cells}
    try:
        notebook = json.loads(content)
        version = notebook.get("metadata", {}).get("goodsim", {}).get("version")
        return NotebookNode(cells=[_cell(c, names) for c in notebook["cells"]], version=version)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise Unusable(f"damaged: not a notebook ({type(error).__name__}: {error})") from error


def _cell(cell: dict, names: set[str]) -> NotebookNode:
    """Return all that is taken from a student's cell: no outputs, tags or marks."""
    new = v4.new_code_cell() if cell["cell_type"] == "code" else v4.new_markdown_cell()
    new.source = "".join(cell["source"]).encode(errors="replace").decode()
    # Some editors drop the metadata, and others the id. Colab can move the id into the metadata.
    metadata = cell.get("metadata", {})
    places = metadata.get("nbgrader", {}).get("grade_id"), cell.get("id"), metadata.get("id")
    new.id = next((name for name in map(str, places) if name in names), "")
    if new.cell_type == "markdown":
        new.attachments = {
            name: {kind: "".join(data) for kind, data in bundle.items()}
            for name, bundle in (cell.get("attachments") or {}).items()
        }
    return new


def _in_their_order(
    slots: list[NotebookNode], order: list[str], after: dict[str, list[NotebookNode]]
) -> list[NotebookNode]:
    """Keep the student's order, in which their code ran, but put no test above what it needs."""
    placed, place, latest = [], -1, -1
    for slot in slots:
        place = order.index(slot.id) if slot.id in order else place
        latest = max(latest, place)
        is_test = is_grade(slot) and slot.cell_type == "code"
        placed.append((latest if is_test else place, slot))
        placed += [(place, cell) for cell in after[slot.id]]
    return [cell for _, cell in sorted(placed, key=lambda pair: pair[0])]


def _take_text(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Remove the cells that are not code, and return them."""
    text = [cell for cell in cells if cell.cell_type != "code"]
    cells[:] = [cell for cell in cells if cell.cell_type == "code"]
    return text
