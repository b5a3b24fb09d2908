"""Write each problem set with its solutions in source/, and without them in release/."""

import copy
import sys
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors

from tools.coursework import marks, problems
from tools.coursework.course import Course, as_options, digest, parser, read, select, write

# As `nbgrader generate_assignment` has them. The gradebook keeps the cells with their hidden tests.
_STEPS = [
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.CheckCellMetadata,
    preprocessors.ComputeChecksums,
    preprocessors.SaveCells,
    preprocessors.ClearHiddenTests,
    preprocessors.ComputeChecksums,
]


def generate(course: Course, paths: list[Path], seed: int | None, replace: bool = False) -> None:
    """Write the sets, or none of them if that would spoil one that may have been handed out."""
    new = {}
    for path in paths:
        chosen = _seed(course, path.stem, seed)
        print(f"Preparing {path.stem} with SEED={chosen}", flush=True)
        try:
            new[path.stem] = problems.instantiate(path, chosen)
        except ValueError as error:
            raise SystemExit(f"{error}\nNothing was written.") from error
    if not course.root.exists():
        # Under whatever name, solutions and students' work must stay out of the repository.
        write(course.root / ".gitignore", "*\n")
    with course.lock():
        if course.sets() and not course.database.exists():
            raise SystemExit(f"{course.database} is missing. Put it back, or run `make grade`.")
        objections = [_objection(course, name, source, replace) for name, source in new.items()]
        if any(objections):
            raise SystemExit("\n".join([*filter(None, objections), "Nothing was written."]))
        for name, source in new.items():
            _write(course, name, source)
    (course.root / "submitted").mkdir(exist_ok=True)
    print(f"Hand out the notebooks in {course.root / 'release'}, and nothing else.")
    command = f"make grade{course.option} FROM=download.zip"
    print(f"Then run `{command}`, for Moodle's or Canvas's download.")
    print(f"Or put the answers in {course.submitted('STUDENT', 'SET')}, and leave out FROM.")


def _seed(course: Course, name: str, seed: int | None) -> int:
    if seed is not None:
        return seed
    if not course.sets():
        raise SystemExit("Choose a whole number and keep it secret: make assignments SEED=…")
    recorded = name if name in course.sets() else course.sets()[0]
    return read(course.source(recorded)).metadata.goodsim.seed


def _objection(course: Course, name: str, new: NotebookNode, replace: bool) -> str | None:
    answered = _answered(course, name)
    if not course.source(name).exists():
        if replace or not (answered or course.release(name).exists()):
            return None
        return f"{name} has lost its source. If this is the SEED that it had, add ARGS=--replace."
    old = read(course.source(name))
    if _version(old) == _version(new):
        return None
    seed = old.metadata.goodsim.seed
    elsewhere = "Choose another set with SET=, or for a new class another folder with FOLDER=."
    if seed != new.metadata.goodsim.seed:
        if answered:
            return f"{name} has {answered} for SEED={seed}, so the seed cannot change. {elsewhere}"
        reason = f"was written with SEED={seed}, and answers to that would fail under a new seed"
    elif answered and [cell.id for cell in old.cells] != [cell.id for cell in new.cells]:
        return f"{name} has {answered}, so its cells cannot be added to or removed. {elsewhere}"
    else:
        reason = "differs from what problems/ now gives, and students may hold the old text"
    return None if replace else f"{name} {reason}. To replace it all the same, add ARGS=--replace."


def _answered(course: Course, name: str) -> str:
    if any(course.root.glob(f"submitted/*/{name}/*")):
        return "submissions"
    with course.gradebook() as gradebook:
        grades = [g for g in marks.by_hand(course, gradebook) if g.assignment.name == name]
        return "marks typed in marks.xlsx" if any(map(marks.is_typed, grades)) else ""


def _write(course: Course, name: str, source: NotebookNode) -> None:
    path = course.source(name)
    if path.exists() and (former := _version(read(path))) != _version(source):
        write(kept := course.root / "replaced" / f"{name}-{former}.ipynb", path.read_bytes())
        print(f"The former source of {name} is kept as {kept}")
        if not _answered(course, name):
            _forget_trials(course, name)
    release(course, name, source)
    write(path, nbformat.writes(source))


def _forget_trials(course: Course, name: str) -> None:
    """Remove the results of submissions that were deleted, and for which nothing was typed."""
    with course.gradebook() as gradebook:
        for student in [work.student.id for work in gradebook.assignment_submissions(name)]:
            gradebook.remove_submission(name, student)
            course.autograded(student, name).unlink(missing_ok=True)
            course.feedback(student, name).unlink(missing_ok=True)


def release(course: Course, name: str, source: NotebookNode) -> None:
    """Enter a set in the gradebook, and write the students' notebook."""
    with course.gradebook() as gradebook:
        gradebook.update_or_create_assignment(name)
    notebook = copy.deepcopy(source)
    resources = {"nbgrader": {"assignment": name, "notebook": name, "db_url": course.url}}
    for step in _STEPS:
        notebook, resources = step().preprocess(notebook, resources)
    # The seed stays out of the release: with it, the public repository gives the solutions.
    notebook.metadata.goodsim = {"version": _version(notebook)}
    write(course.release(name), nbformat.writes(notebook))


def _version(notebook: NotebookNode) -> str:
    content = [(c.source, c.metadata.get("nbgrader", {}).get("points")) for c in notebook.cells]
    return digest(content)[:12]


def main(arguments: list[str]) -> None:
    options = parser("assignments", __doc__)
    options.add_argument("--seed", type=int, help="sets the numbers and data (default: as before)")
    options.add_argument("--replace", action="store_true", help="change a set already written")
    chosen = options.parse_args(as_options(arguments))
    paths = {path.stem: path for path in problems.sources()}
    names = select(list(paths), chosen.set)
    generate(chosen.course, [paths[name] for name in names], chosen.seed, chosen.replace)


if __name__ == "__main__":
    main(sys.argv[1:])
