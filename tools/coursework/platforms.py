"""File a download from Moodle or Canvas in submitted/, and write the totals for the upload."""

import csv
import io
import json
import re
import unicodedata
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from nbgrader.api import Gradebook

from tools.coursework import marks, submission
from tools.coursework.course import FORMULA, Course, digest, read, write

_LAYOUTS = {
    "moodle": r"(?P<name>[^/]+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?/?(?P<file>.+)",
    "canvas": r"(?P<name>[^/]+?)(?P<late>_LATE|_late)?_(?P<id>\d+)_"
    r"(?:(?P<upload>\d+)_|(?=(?:text|link)\.html))(?P<file>[^/]+(?:\.zip/.+)?)",
}
_MOST_BYTES = 100_000_000
# nbgrader's columns, and one more. Its own export quotes no comma and guards against no formula.
_GRADES = "assignment duedate timestamp student_id last_name first_name email raw_score"
_GRADES += " late_submission_penalty score max_score platform_id"


def take(course: Course, download: Path) -> list[str]:
    """File each notebook under its student and its set, and return what needs attention."""
    releases = {name: read(course.release(name)) for name in course.sets()}
    work: dict[tuple[str, str, str], dict] = defaultdict(lambda: defaultdict(dict))
    late: dict[tuple, bool] = defaultdict(bool)
    notes = []
    found = [(path, content, *_layout(path)) for path, content in _files(download)]
    for path, content, platform, parts in sorted(found, key=lambda f: int(f[3].get("upload") or 0)):
        if not platform or len(content) > _MOST_BYTES:
            why = "it is over 100 MB" if platform else "neither Moodle nor Canvas names a file so"
            notes.append(f"Not taken, as {why}: {path}")
            continue
        who = platform, parts["id"], _safe(parts["name"])
        late[who] |= bool(parts.get("late"))
        name, file = submission.which_set(content, releases), parts["file"]
        if name and not file.endswith(".ipynb"):
            file += ".ipynb"  # a browser may have saved it as .txt or .json
        if name and parts.get("upload") and work[who][name]:
            if submission.is_untouched(content, releases[name]):
                continue
            notes.append(f"{who[2]}: of several notebooks, took the later {path}")
            work[who][name].clear()
        work[who][name][Path(*map(_safe, file.split("/")))] = content
    counts = Counter(name for sets in work.values() for name in sets if name)
    if not counts:
        raise SystemExit("\n".join([*notes, f"{download} has no answer to any of your sets."]))
    usual = [name for name in counts if counts[name] == max(counts.values())]
    namesakes = Counter(person for _, _, person in work)
    for who, sets in work.items():
        platform, number, person = who
        other = sets.pop(None, {})
        if sets and other:
            notes.append(f"{person} also handed in, unread: {', '.join(map(str, other))}")
        for name, files in (sets or {usual[0]: other}).items():
            student = _student(course, usual[0], who, namesakes[person] > 1)
            folder = course.submitted(student, name)
            if name not in usual:
                notes.append(f"{student} handed in {name}, where most handed in {usual[0]}")
                if folder.exists():
                    notes[-1] += "; not taken, as they have handed that in before"
                    continue
            notes += _store(folder, files)
            record = {"platform": platform, "id": number, "late": late[who]}
            write(folder / "platform.json", json.dumps(record))
    return notes


def _files(download: Path) -> Iterator[tuple[str, bytes]]:
    try:
        if download.is_dir():
            for path in filter(Path.is_file, sorted(download.rglob("*"))):
                yield from _open(path.relative_to(download.parent).as_posix(), path.open("rb"))
        else:
            with zipfile.ZipFile(download) as archive:
                for item in (item for item in archive.infolist() if not item.is_dir()):
                    yield from _open(item.filename.replace("\\", "/"), archive.open(item))
    except (OSError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise SystemExit(f"Cannot read {download}: {error}") from error


def _open(path: str, file: IO[bytes]) -> list[tuple[str, bytes]]:
    """Return a file, or the notebooks inside it if a student made it with zip."""
    with file:
        content = file.read(_MOST_BYTES + 1) if _layout(path)[0] else b""
    files = [(path, content)]
    if path.lower().endswith(".zip"):
        # If it is damaged or encrypted, it is filed as it is, for the lecturer to see.
        with suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as archive:
            items = [item for item in archive.infolist() if item.filename.endswith(".ipynb")]
            if items and sum(item.file_size for item in items) <= _MOST_BYTES:
                files = [(f"{path}/{item.filename}", archive.read(item)) for item in items]
    return [pair for pair in files if not re.search(r"(^|/)(\.[^./]|__MACOSX)", pair[0])]


def _layout(path: str) -> tuple[str, dict[str, str]]:
    """Return the platform and the parts of the name. What follows the first id is the student's."""
    found = {name: re.search(rf"(?:^|/){pattern}$", path) for name, pattern in _LAYOUTS.items()}
    starts = [(m.start("id"), name, m.groupdict("")) for name, m in found.items() if m]
    return min(starts, default=(0, "", {}))[1:]


def _safe(name: str) -> str:
    """Return a name that every system can store, and that leads into no other folder."""
    name = re.sub(r'[\x00-\x1f\ud800-\udfff<>:"/\\|?*]', "_", unicodedata.normalize("NFC", name))
    return name.encode()[-200:].decode(errors="ignore").strip(". ") or "_"


def origin(folder: Path) -> dict:
    """Return the platform that a submission came from, its id there, and whether it was late."""
    path = folder / "platform.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


def _student(course: Course, name: str, who: tuple[str, str, str], has_namesake: bool) -> str:
    """Return the folder that has this id, even if it was renamed, or else one that has no other."""
    platform, number, person = who
    # Canvas numbers its users. Moodle numbers the participants of each assignment afresh.
    sets = course.sets() if platform == "canvas" else [name]
    for student in sorted(path.name for path in course.root.glob("submitted/*")):
        ids = {origin(course.submitted(student, each)).get("id") for each in sets} - {None}
        if number in ids:
            return student
        has_namesake |= student.startswith(f"{person} (") or (student == person and bool(ids))
    return f"{person} ({number})" if has_namesake else person


def _store(folder: Path, files: dict[Path, bytes]) -> list[str]:
    """Put the files in a new folder, unless they were taken before."""
    held = {path.read_bytes(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    earlier = submission.downloads(folder)
    if all(content in held for content in files.values()):
        if not earlier or all(earlier[-1] in held[content].parents for content in files.values()):
            return []
        return [f"{folder.parent.name}: this is an earlier version; the later {earlier[-1]} stands"]
    number = int(earlier[-1].name.partition("-")[2]) + 1 if earlier else 1
    # So that a notebook which is put here by hand afterwards is known to be later still.
    write(folder / f"download-{number}/.earlier", " ".join(map(digest, held)))
    for path, content in files.items():
        write(folder / f"download-{number}" / path, content)
    return []


def write_totals(course: Course, gradebook: Gradebook) -> None:
    """Write grades.csv, and in upload/ the totals that are final, as each platform reads them."""
    rows: list[list] = [_GRADES.split()]
    uploads: dict[str, list[list]] = {}
    students = [gradebook.find_student(student) for student in course.students()]
    for assignment in gradebook.assignments:
        name, submissions = assignment.name, {w.student.id: w for w in assignment.submissions}
        moodle = uploads[f"{name}-moodle"] = []
        canvas = uploads[f"{name}-canvas"] = []
        moodle.append(["Identifier", "Full name", "Grade", "Last modified (grade)"])
        canvas.append(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", name])
        for student in students:
            work, folder = submissions.get(student.id), course.submitted(student.id, name)
            raw, penalty = (work.score, work.late_submission_penalty) if work else (0.0, 0.0)
            score, source = round(max(0.0, raw - penalty), 6), origin(folder)
            # What is handed in and not yet graded has no score, which is not a score of 0.
            scores = [round(raw, 6), penalty, score] if work or not folder.exists() else [""] * 3
            when = [assignment.duedate, work and work.timestamp]
            who = [student.id, student.last_name, student.first_name, student.email]
            rows.append([name, *when, *who, *scores, assignment.max_score, source.get("id")])
            if source and work and marks.TO_MARK not in map(marks.status, work.notebooks[0].grades):
                if source["platform"] == "moodle":
                    moodle.append([f"Participant {source['id']}", student.id, score, ""])
                else:
                    canvas.append([student.id, source["id"], "", "", "", score])
    # With a byte-order mark, Excel keeps the accents.
    write(course.root / "grades.csv", "\ufeff" + _csv(rows))
    for name, table in uploads.items():
        path = course.root / "upload" / f"{name}.csv"
        write(path, _csv(table)) if table[1:] else path.unlink(missing_ok=True)


def _csv(rows: list[list]) -> str:
    """Quote all text below the header, with an apostrophe before any that looks like a formula."""
    table = io.StringIO()
    csv.writer(table).writerow(rows[0])
    csv.writer(table, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{v}" if isinstance(v, str) and FORMULA.match(v) else v for v in row] for row in rows[1:]
    )
    return table.getvalue()
