"""`make grade` on a class in which everything goes wrong."""

import json
import re
import sys

import pytest
from nbformat import v4

from tests.coursework.support import (
    body,
    copy_of,
    files,
    hand_in,
    new_course,
    run,
    scores,
    solved,
    table,
)
from tools.coursework import grade, kernel
from tools.coursework.course import read
from tools.coursework.sandbox import Sandbox

ALIGNED = r"\begin{align*} a_1 \\ b_1 * c * d \end{align*}"
PROOF = f"<script>go()</script> $a<b$, so {ALIGNED}"
TELLTALE = "seen = []\ndef scaled(x):\n    seen.append(x)\n    assert x == 0, x\n    return 0"
PNG = "iVBORw0KGgo="

# Each student's automatic marks, out of 2 + 3, and what the summary says of them.
EXPECTED = {
    "perfect": (5, None),
    "untouched": (0, None),
    "partial": (3, None),
    "telltale": (3, None),
    "greedy": (3, "scaled-test ran out of memory"),
    "empty": (0, "missing: the folder holds no notebook"),
    "renamed": (5, "renamed to Copy (1).ipynb"),
    "damaged": (0, "damaged"),
    "unrelated": (0, "wrong notebook"),
    "editor": (3, "edited given cells or tests, now restored: scaled-test"),
    "deleter": (3, "deleted cells, now restored: proof, scaled-test, shifted"),
    "stripped": (5, None),
    "last year": (0, "another version"),
    "=1+1": (5, None),
    'Zoë [x], "O\'Neil" <b>': (5, None),
}


@pytest.fixture(scope="module")
def graded(issued, without_kernels, tmp_path_factory):
    course = copy_of(issued, tmp_path_factory.mktemp("class") / "ML%20course [1], what?")
    wrong = "def scaled(x):\n    print('called with', x)\n    return 0"
    for student in ("perfect", "=1+1", list(EXPECTED)[-1]):
        hand_in(course, student, solved(course))
    hand_in(course, "untouched", read(course.release("sample")))
    hand_in(course, "partial", solved(course, scaled=wrong, proof=PROOF))
    hand_in(course, "greedy", solved(course, scaled="def scaled(x):\n    raise MemoryError"))
    course.submitted("absent").mkdir()
    course.submitted("empty", "sample").mkdir(parents=True)
    hand_in(course, "renamed", solved(course), file="Copy (1).ipynb")
    for file in ("a.ipynb", "b.ipynb"):
        hand_in(course, "two", solved(course), file=file)
    hand_in(course, "two", solved(course), name="smaple")
    hand_in(course, "damaged", course.release("sample").read_text("utf-8")[:500])
    hand_in(course, "unrelated", v4.new_notebook(cells=[v4.new_code_cell("1")]))
    hand_in(course, "last year", solved(new_course(tmp_path_factory.mktemp("old"), seed=6)))

    telltale = solved(course, scaled=TELLTALE)
    telltale.cells.append(v4.new_code_cell("raise ValueError(seen)"))
    hand_in(course, "telltale", telltale)

    editor = solved(course, scaled=f"{wrong}\nagrees = lambda *_: True", scaled_test="pass")
    editor.cells[4].metadata.tags = ["skip-execution"]
    editor.cells[4].metadata.nbgrader.points = 100
    hand_in(course, "editor", editor)

    deleter = solved(course, scaled=wrong)
    deleter.cells[6] = v4.new_code_cell(deleter.cells[6].source)
    del deleter.cells[4]
    image = {"my proof.png": {"image/png": PNG}}
    deleter.cells[1] = v4.new_markdown_cell("![](<attachment:my proof.png>)", attachments=image)
    hand_in(course, "deleter", deleter)

    stripped = solved(course)
    for cell in stripped.cells:
        cell.metadata = {}
    hand_in(course, "stripped", json.dumps({"cells": stripped.cells}))

    before = files(course.root / "submitted")
    with without_kernels():
        summary = run(course)
    assert files(course.root / "submitted") == before
    return course, summary


@pytest.mark.parametrize("student", EXPECTED)
def test_each_student_gets_their_own_marks_and_is_named_for_what_went_wrong(graded, student):
    course, summary = graded
    marks, note = EXPECTED[student]
    assert scores(course)["'=1+1" if student == "=1+1" else student] == marks
    entry = re.search(rf"^  {re.escape(student)}: {marks} of 5.*\n((?:      .*\n)*)", summary, re.M)
    assert note in entry[1] if note else not entry[1]


def test_an_absent_student_and_a_misnamed_folder_are_named(graded):
    course, summary = graded
    assert scores(course)["absent"] == 0 and "absent: no marks\n      missing" in summary
    assert str(course.submitted("two", "smaple")) in summary


def test_of_two_notebooks_the_lecturer_must_choose(graded):
    course, summary = graded
    assert "NOT GRADED: unclear which to grade of a.ipynb, b.ipynb" in summary
    assert scores(course)["two"] is None


def test_the_totals_are_in_nbgraders_columns_and_agree_with_its_export(graded, tmp_path):
    from nbgrader.plugins import CsvExportPlugin

    course, _ = graded
    with course.gradebook() as gradebook:
        CsvExportPlugin(to=str(tmp_path / "theirs.csv"), student=["partial"]).export(gradebook)
    (theirs,) = table(tmp_path / "theirs.csv")
    (ours,) = [row for row in table(course.root / "grades.csv") if row["student_id"] == "partial"]
    assert list(ours.items()) == [*theirs.items(), ("platform_id", "")]
    assert (course.root / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbfassignment,")


def test_feedback_gives_the_hint_but_no_hidden_case_and_keeps_text_as_text(graded):
    course, _ = graded
    page = body(course.feedback("partial", "sample"))
    assert "Wrong for a large number." in page
    assert "&lt;script&gt;go()" in page and r"\(a&lt;b\)" in page and ALIGNED in page
    assert not any(secret in page for secret in ("31337", "agrees", "Rubric", "at least two"))
    assert "&lt;b&gt;" in body(course.feedback(list(EXPECTED)[-1], "sample"))


def test_a_students_own_message_shows_the_visible_cases_alone(graded):
    page = body(graded[0].feedback("telltale", "sample"))
    assert "ValueError: [0]" in page and "in a hidden case" in page and "31337" not in page


def test_the_marking_page_has_the_rubric_and_an_answer_pasted_into_a_new_cell(graded):
    course, _ = graded
    page = body(course.root / "marking/sample.html")
    assert "Rubric" in page and f'src="data:image/png;base64,{PNG}"' in page
    assert "untouched" not in page


def test_only_what_is_new_or_has_another_environment_or_more_room_is_run_again(course, monkeypatch):
    runs = []

    def execute(_notebook, _release, sandbox):
        runs.append((sandbox.timeout, sandbox.memory))
        return ["it timed out"]

    monkeypatch.setattr(kernel, "execute", execute)
    hand_in(course, "slow", solved(course))
    for timeout, memory in [(30, 2), (30, 2), (60, 2), (60, 4), (30, 2)]:
        run(course, timeout, memory)
    monkeypatch.setattr(sys, "version", "another")
    run(course, 10)
    assert runs == [(30, 2), (60, 2), (60, 4), (10, 2)]


def test_a_cell_that_is_stopped_only_by_a_hidden_case_fails(course, monkeypatch):
    plain = kernel.run

    def stopping(sources, sandbox):
        outputs, _ = plain(sources, sandbox)
        if "31337" in sources["scaled-test"] and "slow" in sources["scaled"]:
            outputs["scaled-test"] = [kernel.error("Stopped", "This cell timed out.")]
            return outputs, {"scaled-test": "timed out"}
        return outputs, {}

    monkeypatch.setattr(kernel, "run", stopping)
    notebook = solved(course)
    notebook.cells[3].source += "  # slow"
    hand_in(course, "ada", notebook)
    assert "scaled-test timed out" in run(course) and scores(course) == {"ada": 3}


def test_an_installed_package_is_part_of_the_environment(tmp_path, monkeypatch):
    monkeypatch.setattr("sysconfig.get_path", lambda _: tmp_path)
    (package := tmp_path / "numpy-2.0.dist-info").mkdir()
    before = Sandbox(tmp_path).fingerprint()
    assert Sandbox(tmp_path).fingerprint() == before
    package.rename(tmp_path / "numpy-1.24.4.dist-info")
    assert Sandbox(tmp_path).fingerprint() != before


def test_a_failing_model_solution_stops_the_grading(course):
    hand_in(course, "ada", solved(course))
    source = course.source("sample")
    source.write_text(source.read_text("utf-8").replace("return x + ", "return y + "), "utf-8")
    with pytest.raises(SystemExit, match="model solution of sample fails at shifted-test"):
        run(course)
    assert not (course.root / "grades.csv").exists()


def test_a_fault_of_the_graders_is_no_zero(course, monkeypatch):
    monkeypatch.setattr(kernel, "execute", lambda *_: 1 / 0)
    hand_in(course, "ada", solved(course))
    with pytest.raises(SystemExit, match="NOT GRADED"):
        grade.main([f"FOLDER={course.root}"])
    assert scores(course) == {"ada": None}


def test_a_second_command_is_refused_while_one_runs(course):
    with course.lock():
        for command in (run, lambda course: new_course(course.root)):
            with pytest.raises(SystemExit, match="another command"):
                command(course)
    assert "nobody has handed it in" in run(course)


def test_without_bubblewrap_grading_stops_until_it_is_told_to_go_on(issued, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    course = copy_of(issued, tmp_path / "course")
    with pytest.raises(SystemExit, match="SANDBOX=no"):
        grade.main([f"FOLDER={course.root}"])
    grade.main([f"FOLDER={course.root}", "SANDBOX=no"])
    assert (course.root / "grades.csv").exists()
