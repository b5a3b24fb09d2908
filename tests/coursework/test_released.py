"""Course folders that release 0.2.0 made, with its own code and problem sets."""

import csv
import functools
import subprocess
import sys

import pytest

from tests.coursework.support import (
    SAMPLE,
    copy_of,
    files,
    hand_in,
    run,
    scores,
    sheet,
    solved,
    table,
)
from tools.coursework import assignments, grade, problems
from tools.coursework.course import Course
from tools.environment import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    archive = ["git", "archive", "1780fa5", "tools", "goodsim", "problems"]
    subprocess.run(
        ["tar", "-x"], input=subprocess.check_output(archive, cwd=ROOT), cwd=folder, check=True
    )

    def command(name, course, *options):
        module = [sys.executable, "-m", f"tools.coursework.{name}", f"FOLDER={course.root}"]
        subprocess.run([*module, *options], cwd=folder, check=True)

    (folder / "problems/sample.md").write_bytes(SAMPLE.read_bytes())
    course = Course(folder / "coursework")
    command("assignments", course, "SEED=7")
    return course, command


@pytest.fixture
def course(released, without_kernels, tmp_path):
    with without_kernels():
        yield copy_of(released[0], tmp_path / "course")


def test_its_sets_give_their_model_solutions_full_marks(course, monkeypatch):
    monkeypatch.setattr(grade, "_check_model_solution", lambda *_: None)  # Ada's is the same
    names = [name for name in course.sets() if name != "sample"]
    for name in names:
        hand_in(course, "ada", solved(course, name), name)
    run(course)
    assert [scores(course, name) for name in names] == [{"ada": 28}] * 5


def test_its_sets_are_not_replaced_by_todays_and_a_new_set_can_join_them(course, monkeypatch):
    monkeypatch.setattr(problems, "instantiate", functools.cache(problems.instantiate))
    folder, before = f"FOLDER={course.root}", files(course.root / "release")
    with pytest.raises(SystemExit, match="Nothing was written"):
        assignments.main([folder])
    for name in course.sets():
        hand_in(course, "ada", solved(course, name), name)
    for number in "12345":
        with pytest.raises(SystemExit, match="has submissions"):
            assignments.main([folder, f"SET={number}", "--replace"])
    assert files(course.root / "release") == before

    assignments.main([folder, "SET=6"])
    assert course.release("6-large-models").exists()
    assert before.items() < files(course.root / "release").items()


def type_in(course, student, **changes):
    path = course.root / "marks.csv"
    rows = [row | changes if row["student"] == student else row for row in table(path)]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])


def test_its_marks_and_comments_are_kept_whether_it_had_read_them_or_not(released, course):
    command = released[1]
    hand_in(course, "007", solved(course, scaled="pass"))
    hand_in(course, "Zoë", solved(course))
    command("grade", course, "TIMEOUT=300")
    type_in(course, "Zoë", mark="3.5", comment="- très bien")
    command("grade", course, "TIMEOUT=300")
    type_in(course, "007", mark="1", comment="Why?")
    for _ in range(2):
        assert "after marking" not in run(course)
        assert scores(course) == {"007": 4, "Zoë": 8.5}
        assert [row["comment"] for row in sheet(course)] == ["Why?", "- très bien"]
