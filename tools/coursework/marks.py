"""`marks.xlsx`, where a lecturer types marks and comments.

A row's key names its answer, and has a digest of what the row held when it was written.
"""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import openpyxl
from nbgrader.api import Comment, Grade, Gradebook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from tools.coursework.course import FORMULA, Course, digest, write

TO_MARK, CHANGED = "to mark", "changed since marked"
_WIDTHS = {"set": 18, "question": 22, "student": 28, "status": 20}
_WIDTHS |= {"mark": 8, "out_of": 8, "comment": 60, "key": 8}

Entry = tuple[float | None, str]  # a mark and a comment
Row = tuple[str, dict[str, str]]  # where it stands, and each column's text


def status(grade: Grade) -> str:
    if grade.manual_score is not None:
        return CHANGED if grade.needs_manual_grade else "marked"
    return TO_MARK if grade.auto_score is None else "no answer"


def entry(grade: Grade) -> Entry:
    comment = _comment(grade)
    return grade.manual_score, (comment and comment.manual_comment) or ""


def is_typed(grade: Grade) -> bool:
    return entry(grade) != (None, "")


def enter(grade: Grade, mark: float | None, text: str) -> None:
    if mark != grade.manual_score:
        grade.manual_score = mark
        grade.needs_manual_grade = mark is None and grade.auto_score is None
    if comment := _comment(grade):
        comment.manual_comment = text or None


def _comment(grade: Grade) -> Comment | None:
    return next((c for c in grade.notebook.comments if c.name == grade.name), None)


def by_hand(course: Course, gradebook: Gradebook) -> list[Grade]:
    """Return the grades of the class's written answers, and any other with something typed."""
    students = set(course.students())
    return [
        grade
        for grade in sorted(gradebook.db.query(Grade), key=_place)
        if is_typed(grade) or (grade.cell_type == "markdown" and grade.student.id in students)
    ]


def _place(grade: Grade) -> tuple[str, ...]:
    return grade.assignment.name, grade.name, ILLEGAL_CHARACTERS_RE.sub("?", grade.student.id)


def _digest(state: str, mark: float | None, text: str) -> str:
    return digest([state, mark, text.split()])[:8]


def synchronise(course: Course, gradebook: Gradebook) -> list[str]:
    """Enter what was typed, write the sheet afresh, and say which marks were replaced."""
    workbook, keys = course.root / "marks.xlsx", course.root / ".marks-keys"
    sheets = [path for path in (workbook, workbook.with_suffix(".csv")) if path.exists()]
    rows = {path: list(_rows(path)) for path in sheets}
    latest = set(keys.read_text().split() if keys.exists() else [])
    notes = _enter_rows(chain(*rows.values()), gradebook, latest)
    for path in sheets:
        kept = course.root / "replaced" / f"marks-{digest(rows[path])[:8]}{path.suffix}"
        write(kept, path.read_bytes())
        if any(set(row) - {"", *_WIDTHS} for _, row in rows[path]) or path != workbook:
            notes.append(f"{path.name} is kept as {kept}. Its marks are in the new marks.xlsx.")
    table: list[list] = []
    for grade in by_hand(course, gradebook):
        state, (mark, text) = status(grade), entry(grade)
        key = f"k{grade.id}-{_digest(state, mark, text)}"
        table.append([*_place(grade), state, mark, grade.max_score, text, key])
    write(workbook, _workbook(table))
    write(keys, "\n".join(row[-1] for row in table))
    workbook.with_suffix(".csv").unlink(missing_ok=True)
    return notes


def _enter_rows(rows: Iterable[Row], gradebook: Gradebook, latest: set[str]) -> list[str]:
    """Enter every row, or none if one is wrong. `latest` has the keys that were written last."""
    grades = {_place(grade): grade for grade in gradebook.db.query(Grade)}
    by_key = {f"k{grade.id}": grade for grade in grades.values()}
    changes: dict[Grade, Entry] = {}
    faults, notes = [], []
    for where, row in rows:
        key, _, written = row["key"].partition("-")
        try:
            mark, text = _mark(row["mark"]), ILLEGAL_CHARACTERS_RE.sub("", row["comment"])
            if not (grade := _answer(row, by_key.get(key), grades)):
                continue
            old, is_latest = entry(grade), key in by_key and (not latest or row["key"] in latest)
            if is_latest and written == _digest(row["status"], mark, text):
                continue  # untouched, so a mark given through nbgrader itself stands
            if not is_latest:
                # The gaps of an older copy, such as a second marker's, erase nothing.
                typed = mark, text
                mark, text = old[0] if mark is None else mark, text or old[1]
                if row["key"] and (mark, text) != typed:
                    notes.append(f"{where}: not erased by an older copy. Open the sheet again.")
            elif not row["status"] and mark is not None:
                grade.needs_manual_grade = False
            if mark is not None and not 0 <= mark <= grade.max_score:
                raise ValueError(f"the mark must be from 0 to {grade.max_score:g}")
            if text and not _comment(grade):
                raise ValueError("only a written answer can have a comment")
            if (mark, text) != old and changes.setdefault(grade, (mark, text)) != (mark, text):
                raise ValueError("another row marks the same answer")
            if old[0] not in (None, mark):
                notes.append(f"{where}: was {old[0]:g}, and is now {row['mark'] or 'empty'}")
        except ValueError as fault:
            faults.append(f"{where}: {fault}")
    if faults:
        gradebook.db.rollback()
        raise SystemExit("\n".join([*faults, "No mark was entered. Correct it and grade again."]))
    for grade, new in changes.items():
        enter(grade, *new)
    gradebook.db.commit()
    return notes


def _answer(row: dict[str, str], keyed: Grade | None, grades: dict) -> Grade | None:
    """Return the answer that a row is about, on which its key and its names must agree."""
    typed = row["set"], row["question"], row["student"]
    if typed in grades and keyed in (None, grades[typed]):
        return grades[typed]
    if typed not in grades and keyed and all(map(_means, typed, _place(keyed), _WIDTHS)):
        return keyed
    if not (row["mark"] or row["comment"]):
        return None
    if keyed:
        raise ValueError(
            f"the key is that of {', '.join(_place(keyed))}. If only some columns were sorted, "
            "undo that. Otherwise make sure of the name, and empty the key"
        )
    place: tuple[str, ...] = ()
    for word, column in zip(typed, _WIDTHS, strict=False):
        names = sorted({known[len(place)] for known in grades if known[: len(place)] == place})
        found = [word] if word in names else [name for name in names if _means(word, name, column)]
        if len(found) != 1:
            raise ValueError(
                f"no such {column} as {word!r} among: {', '.join(found or names) or 'none'}. "
                "If it is not graded yet, move the sheet away until it is"
            )
        place += (found[0],)
    return grades[place]


def _means(word: str, name: str, column: str) -> bool:
    """Allow any letter case, 3 for the set 3-stability, and the 7 that Excel makes of 007."""
    word, name = (text.strip().lstrip("0").casefold() for text in (word, name))
    return word == name or (column == "set" and name.startswith(f"{word}-"))


def _mark(text: str) -> float | None:
    try:
        return float(text.replace(",", ".")) if text else None
    except ValueError:
        raise ValueError(f"the mark {text!r} is not a number") from None


def _rows(path: Path) -> Iterator[Row]:
    """Yield the rows below each header, wherever it stands."""
    try:
        tables = list(_tables(path))
    except Exception as error:  # a damaged workbook raises errors of many kinds
        advice = 'Save it again, as a workbook or as "CSV UTF-8".'
        raise SystemExit(f"Cannot read {path}: {error}. {advice}") from error
    found = False
    for table in tables:
        header: list[str] = []
        for number, cells in enumerate(table, 1):
            cells = [cell.strip() for cell in cells]
            if set(_WIDTHS) <= {cell.lower() for cell in cells}:
                header, found = [cell.lower() for cell in cells], True
                if any(header.count(column) > 1 for column in _WIDTHS):
                    raise SystemExit(f"{path}, row {number}: two columns have the same name.")
            elif header and any(cells):
                # A CSV file has an apostrophe before whatever looks like a formula.
                cells = [c[1:] if c[:1] == "'" and FORMULA.match(c[1:]) else c for c in cells]
                row = dict.fromkeys(_WIDTHS, "") | dict(zip(header, cells, strict=False))
                if any(cells[len(header) :]):
                    raise SystemExit(f"{path}, row {number}: there are more entries than columns.")
                yield f"{path.name}, row {number} ({row['student']}, {row['question']})", row
    if not found:
        raise SystemExit(f"{path} must have the columns {', '.join(_WIDTHS)}.")


def _tables(path: Path) -> Iterator[list[list[str]]]:
    """Yield a workbook's sheets as text, or a CSV file as each separator would divide it."""
    if path.suffix == ".csv":  # as release 0.2.0 wrote the sheet
        for separator in ",;\t":
            yield list(csv.reader(io.StringIO(path.read_text("utf-8-sig")), delimiter=separator))
        return
    results = openpyxl.load_workbook(path, data_only=True)
    for sheet in openpyxl.load_workbook(path):
        for cell in (cell for row in sheet.rows for cell in row if cell.value is not None):
            if cell.data_type == "f":
                result = results[sheet.title][cell.coordinate].value
                cell.value = cell.value if result is None else result
            if "%" in cell.number_format and cell.data_type == "n":
                cell.value = f"{cell.value:.0%}"  # or 50% would be half a mark
        yield [["" if value is None else str(value) for value in row] for row in sheet.values]


def _workbook(table: list[list]) -> bytes:
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [list(_WIDTHS), *table]:
        sheet.append(row)
    for cells, width in zip(sheet.columns, _WIDTHS.values(), strict=True):
        sheet.column_dimensions[cells[0].column_letter].width = width
        for cell in (cell for cell in cells if isinstance(cell.value, str)):
            cell.data_type, cell.number_format = "s", "@"  # text, even if it starts with =
    sheet.freeze_panes, sheet.auto_filter.ref = "A2", sheet.dimensions
    book.save(content := io.BytesIO())
    return content.getvalue()
