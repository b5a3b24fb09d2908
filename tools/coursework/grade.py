"""Grade submitted/STUDENT/SET/ in a sandbox, and write the marks' sheet, feedback and totals."""

import argparse
import functools
import itertools
import re
import shlex
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import nbformat
import psutil
from nbformat import NotebookNode
from nbgrader.api import Gradebook, SubmittedAssignment
from nbgrader.utils import determine_grade, is_grade

from tools.coursework import assignments, kernel, marks, pages, platforms, submission
from tools.coursework.course import Course, as_options, digest, located, parser, read, select, write
from tools.coursework.sandbox import Sandbox

_NOT_GRADED = "NOT GRADED"


def grade(
    course: Course,
    sandbox: Sandbox,
    start: str = "",
    download: Path | None = None,
    renamed: tuple[str, str] | None = None,
    force: bool = False,
) -> str:
    """Grade what is new or changed in the sets whose names start so, and return the summary."""
    if not course.sets():
        raise SystemExit(f"{course.root} has no sets. Run `make assignments SEED=…` first.")
    is_lost = not course.database.exists()
    names = select(course.sets(), "" if renamed or is_lost else start)
    sandbox.check()
    with course.lock():
        for name in course.sets():
            if is_lost or not course.release(name).exists():
                assignments.release(course, name, read(course.source(name)))
        with course.gradebook() as gradebook:
            if is_lost:  # the sheet must wait until the gradebook has its answers again
                summary = ["gradebook.db was missing, and is made again from the sheet."]
            else:
                summary = marks.synchronise(course, gradebook)
            summary += platforms.take(course, download) if download else []
            for student in course.students():
                gradebook.update_or_create_student(student)
            for name in names:
                summary += _grade_set(course, gradebook, name, sandbox, force)
            # Again, as marks may have been typed while the notebooks ran.
            summary += marks.synchronise(course, gradebook)
            if renamed:
                summary += _rename(course, gradebook, *renamed)
                marks.synchronise(course, gradebook)
            platforms.write_totals(course, gradebook)
            for name in course.sets():
                pages.write_pages(course, name, gradebook)
            summary += _left_to_do(course, gradebook)
        text = "\n".join(summary) + "\n"
        write(course.root / "summary.txt", text)
    return text


def _grade_set(
    course: Course, gradebook: Gradebook, name: str, sandbox: Sandbox, force: bool
) -> list[str]:
    students, assignment = course.students(), gradebook.find_assignment(name)
    if not (assignment.submissions or any(course.submitted(s, name).is_dir() for s in students)):
        return [f"{name}: nobody has handed it in"]
    source, release = read(course.source(name)), read(course.release(name))
    environment = sandbox.fingerprint()
    check = functools.cache(lambda: _check_model_solution(name, source, sandbox))

    def run(folder: Path, before: NotebookNode | None) -> NotebookNode:
        path, notes = submission.find(folder, release)
        content = path.read_bytes()
        fingerprint = digest([notes, content, source.cells, environment])
        if before and not force and _stands(before.metadata.goodsim, fingerprint, sandbox):
            return before
        notebook, amiss = submission.restore(content, source, release)
        check()
        notes += amiss + kernel.execute(notebook, release, sandbox)
        if sandbox.fingerprint() != environment:
            raise SystemExit(f"The installed code changed while {path} ran. Run `make setup`.")
        limits = {"timeout": sandbox.timeout, "memory": sandbox.memory}
        notebook.metadata.goodsim.update(limits, fingerprint=fingerprint, notes=notes)
        return notebook

    lines, most = [name], assignment.max_code_score
    for number, student in enumerate(students, 1):
        if course.submitted(student, name).is_dir():
            print(f"{name}: {student} ({number} of {len(students)})", flush=True)
            notes = _grade_one(course, gradebook, name, student, run)
        else:
            stand = course.autograded(student, name).exists()
            notes = [
                "missing now; the marks of the earlier submission stand" if stand else "missing"
            ]
        place = {"assignment": assignment, "student_id": student}
        work = gradebook.db.query(SubmittedAssignment).filter_by(**place).first()
        score = work and f"{work.code_score:g} of {most:g} on the tests, {work.score:g} in all"
        lines += [f"  {student}: {score or 'no marks'}", *(f"      {note}" for note in notes)]
    return lines


def _check_model_solution(name: str, source: NotebookNode, sandbox: Sandbox) -> None:
    cells = {cell.id: cell.source for cell in source.cells if cell.cell_type == "code"}
    for cell, outputs in kernel.run(cells, sandbox)[0].items():
        for error in kernel.errors(outputs):
            raise SystemExit(
                f"The model solution of {name} fails at {cell}. {error.ename}: {error.evalue}\n"
                "So grading has stopped. Run `make setup`, or allow more TIMEOUT= or MEMORY=."
            )


def _stands(run: NotebookNode, fingerprint: str, sandbox: Sandbox) -> bool:
    """Whether an earlier run had the same inputs, and neither too little time nor less memory."""
    if run.fingerprint != fingerprint or run.memory < sandbox.memory:
        return False
    return run.timeout >= sandbox.timeout or not any(kernel.TIMED_OUT in n for n in run.notes)


def _grade_one(
    course: Course, gradebook: Gradebook, name: str, student: str, run: Callable
) -> list[str]:
    """Enter the automatic marks. A typed mark stays, and is flagged if its answer has changed."""
    folder, target = course.submitted(student, name), course.autograded(student, name)
    before = read(target) if target.exists() else None
    try:
        notebook = run(folder, before)
    except submission.Unusable as reason:
        notebook = read(course.release(name))
        notebook.metadata.goodsim.update(fingerprint=None, notes=[str(reason)])
        for cell in notebook.cells:
            if cell.cell_type == "code" and is_grade(cell):
                cell.outputs = [kernel.error("Not run", str(reason))]
    except Exception as error:  # whatever it is, the rest of the class must still be graded
        return [f"{_NOT_GRADED}: {error}"]
    with gradebook.db.no_autoflush:  # or SQLAlchemy warns about nbgrader's half-built rows
        work = gradebook.update_or_create_submission(name, student)
    notes = list(notebook.metadata.goodsim.notes)
    if platforms.origin(folder).get("late"):
        notes.append("late")
    try:
        work.timestamp = submission.timestamp(folder)
    except (ValueError, OverflowError, OSError) as error:
        notes.append(f"cannot read timestamp.txt: {error}")
    cells = {cell.id: cell for cell in notebook.cells}
    for grade in work.notebooks[0].grades:
        grade.auto_score = determine_grade(cells[grade.name])[0]
        if grade.manual_score is None:
            grade.needs_manual_grade = grade.auto_score is None
        elif before and _work(before, grade.name) != _work(notebook, grade.name):
            grade.needs_manual_grade = True
    gradebook.db.commit()
    if notebook is not before:
        write(target, nbformat.writes(notebook))
    return notes


def _work(notebook: NotebookNode, name: str) -> object:
    """Return what a mark was given for: a written answer, or all the code under a test."""
    cell = next(cell for cell in notebook.cells if cell.id == name)
    if cell.cell_type == "markdown":
        return cell.source, cell.get("attachments")
    return [cell.source for cell in notebook.cells if cell.cell_type == "code" and cell.source]


def _rename(course: Course, gradebook: Gradebook, old: str, new: str) -> list[str]:
    """Move what was typed for a student whose folder has gone to the folder's new name."""
    typed = [g for g in marks.by_hand(course, gradebook) if g.student.id == old]
    if not typed or old in course.students() or new not in course.students():
        raise SystemExit(f"To rename, {old} must have marks and no folder, and {new} a folder.")
    works = gradebook.student_submissions(new)
    theirs = {(w.name, g.name): g for w in works for g in w.notebooks[0].grades}
    notes = []
    for grade in typed:
        name = grade.assignment.name
        heir = theirs.get((name, grade.name))
        if not heir or (marks.is_typed(heir) and marks.entry(heir) != marks.entry(grade)):
            notes.append(f"{name}: not moved, as {new} lacks {grade.name} or has another mark")
            continue
        marks.enter(heir, *marks.entry(grade))
        was, now = (_work(read(course.autograded(s, name)), grade.name) for s in (old, new))
        heir.needs_manual_grade = grade.needs_manual_grade or was != now
        marks.enter(grade, None, "")
    gradebook.db.commit()
    return notes


def _left_to_do(course: Course, gradebook: Gradebook) -> list[str]:
    grades, students = marks.by_hand(course, gradebook), course.students()
    lines = [f"Not graded, as it is not a folder STUDENT/SET: {path}" for path in course.strays()]
    if lines:
        lines.append("A download from Moodle or Canvas is taken by FROM=its/path.")
    lines += [
        f"{student} has no folder and so no total, but the typed marks are kept. If it was renamed:"
        f" python3 -m tools grade{course.option} --rename {shlex.quote(student)} 'NEW NAME'"
        for student in sorted({grade.student.id for grade in grades} - set(students))
    ]
    lines += [
        f"{g.assignment.name}: {g.student.id} changed {g.name} after marking; the mark stands"
        for g in grades
        if marks.status(g) == marks.CHANGED
    ]
    if waiting := sum(marks.status(g) == marks.TO_MARK for g in grades):
        lines += [
            f"Written answers not yet marked, which count as 0 for now: {waiting}",
            f"Read them in {course.root / 'marking'}, fill in marks.xlsx, and grade again.",
        ]
    if any(course.root.glob("submitted/*/*/platform.json")):
        lines.append("The files in upload/ list the students whose answers are all marked.")
    return ["", *lines, f"Totals are in {course.root / 'grades.csv'}, and pages in feedback/."]


def main(arguments: list[str]) -> None:
    options = parser("grade", __doc__)
    add = options.add_argument
    add("--from", type=located, dest="download", help="a download from Moodle or Canvas")
    add("--timeout", type=_positive, default=Sandbox.timeout, help="seconds for each cell")
    add("--memory", type=_positive, default=Sandbox.memory, help="gigabytes for each submission")
    add("--sandbox", type=str.lower, choices=["yes", "no"], help="no: run with your own rights")
    add("--rename", nargs=2, metavar=("OLD", "NEW"), help="move marks to a renamed folder")
    add("--force", action="store_true", help="run unchanged submissions again")
    asked = options.parse_args(as_options(arguments))
    sandbox = Sandbox(asked.course.root, asked.timeout, asked.memory, asked.sandbox != "no")
    try:
        summary = grade(asked.course, sandbox, asked.set, asked.download, asked.rename, asked.force)
    except KeyboardInterrupt:
        raise SystemExit("\nInterrupted. Grade again to go on from here.") from None
    except PermissionError as error:
        raise SystemExit(f"{error}. If a spreadsheet has it open, close it.") from error
    print("\n" + summary, end="")
    if _NOT_GRADED in summary:
        raise SystemExit("Some submissions were NOT GRADED: see above.")


def _positive(text: str) -> float:
    if not 0 < float(text) < 1e9:
        raise argparse.ArgumentTypeError("must be positive")
    return float(text)


def _stop_with_make() -> None:
    """Stop if `make` or `python -m tools` dies, even by a signal that it cannot pass on."""
    parents = psutil.Process().parents()
    first = list(itertools.takewhile(lambda p: re.match("(?i)g?make|python", p.name()), parents))
    while psutil.Process().parents()[: len(first)] == first:
        time.sleep(0.5)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_stop_with_make, daemon=True).start()
    main(sys.argv[1:])
