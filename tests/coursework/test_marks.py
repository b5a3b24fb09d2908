"""The marks are the ones that were typed, whatever is done to the sheet or to the folders."""

import re
import shlex
import shutil
from datetime import date
from pathlib import Path

import openpyxl
import pytest

from tests.coursework.support import (
    SAMPLE,
    body,
    copy_of,
    edit,
    hand_in,
    run,
    save,
    scores,
    sheet,
    solved,
)
from tools.coursework import assignments, grade, marks


@pytest.fixture(scope="module")
def graded(issued, without_kernels, tmp_path_factory):
    course = copy_of(issued, tmp_path_factory.mktemp("marks") / "course")
    hand_in(course, "007", solved(course, scaled="pass"))
    hand_in(course, "Zoë", solved(course))
    with without_kernels():
        assert "count as 0 for now: 2" in run(course)
    return course


@pytest.fixture
def course(graded, without_kernels, tmp_path):
    with without_kernels():
        yield copy_of(graded, tmp_path / "course")


def entered(course):
    with course.gradebook() as gradebook:
        marks.synchronise(course, gradebook)
    return [row["mark"] for row in sheet(course)]


@pytest.mark.slow
def test_a_mark_survives_regrading_and_resubmission(course):
    edit(course, "007", mark="2,5", comment="'=très bien, $x$")
    run(course, force=True)
    assert scores(course) == {"007": 5.5, "Zoë": 5}
    assert "très bien" in body(course.feedback("007", "sample"))
    comment = openpyxl.load_workbook(course.root / "marks.xlsx").active["G2"]
    assert (comment.value, comment.data_type) == ("=très bien, $x$", "s")

    hand_in(course, "007", solved(course))
    assert "after marking" not in run(course)
    hand_in(course, "007", solved(course, proof="A better proof."))
    for _ in range(2):
        assert "007 changed proof after marking" in run(course)
    edit(course, "007", status="")
    assert "after marking" not in run(course)

    (course.root / "marks.xlsx").unlink()
    shutil.rmtree(course.submitted("007", "sample"))
    assert "earlier submission stand" in run(course)
    assert scores(course)["007"] == 7.5
    edit(course, "007", mark=None)
    assert entered(course) == [None, None]


def test_a_sheet_left_open_can_change_a_mark_back(course):
    edit(course, "007", mark=1)
    entered(course)
    first, second = sheet(course)
    for mark in (3, 1, 3):
        save(course, [first | {"mark": mark}, second])
        assert entered(course) == [mark, None]


def test_two_markers_copies_add_up(course):
    first, second = sheet(course)
    for rows in ([first | {"mark": 1, "comment": "Why?"}, second], [first, second | {"mark": 2}]):
        save(course, rows)
        summary = run(course)
    assert [(row["mark"], row["comment"]) for row in sheet(course)] == [(1, "Why?"), (2, None)]
    assert "(007, proof): not erased by an older copy" in summary


def test_a_title_other_orders_and_a_column_of_ones_own_change_nothing(course):
    rows = [row | {"mark": mark, "mine": "ask"} for mark, row in enumerate(sheet(course), 1)]
    book = openpyxl.Workbook()
    header = [column.upper() for column in rows[0]]
    for row in [["Marks"], [], header, list(rows[1].values()), [], list(rows[0].values())]:
        book.active.append(row[::-1])
    book.save(course.root / "marks.xlsx")
    typed = (course.root / "marks.xlsx").read_bytes()
    assert "marks.xlsx is kept as" in run(course)
    assert scores(course) == {"007": 4, "Zoë": 7}
    assert typed in [path.read_bytes() for path in course.root.glob("replaced/*")]


def test_marks_from_nbgrader_itself_and_overruled_tests_are_kept(course):
    with course.gradebook() as gradebook:
        gradebook.find_grade("proof", "sample", "sample", "007").manual_score = 4
        gradebook.db.commit()
    added = {"set": "sample", "question": "scaled-test", "student": "007", "mark": 1}
    save(course, [*sheet(course), added])
    run(course, force=True)
    assert scores(course)["007"] == 8


@pytest.mark.slow
def test_a_row_added_by_hand_may_have_any_letter_case_and_only_the_sets_number(course, tmp_path):
    assignments.generate(course, [Path(shutil.copy(SAMPLE, tmp_path / "3-more.md"))], None)
    hand_in(course, "Zoë", solved(course, "3-more", scaled="pass"), "3-more")
    run(course)
    added = {"set": 3, "question": "Scaled-test", "student": "ZOË", "mark": 1}
    save(course, [*sheet(course), added])
    run(course)
    assert (scores(course)["Zoë"], scores(course, "3-more")["Zoë"]) == (5, 4)


def test_a_wrong_row_is_named_and_nothing_is_changed(course):
    row, other = sheet(course)
    sorted_without_keys = [other | {"key": row["key"], "mark": 4}, row | {"key": other["key"]}]
    for rows, message in [
        (sorted_without_keys, r"row 2 \(Zoë, proof\): the key is that of sample, proof, 007"),
        ([other | {"mark": 1}, row | {"mark": 5}], "row 3 .*from 0 to 4"),
        ([row | {"mark": "nan"}], "from 0 to 4"),
        ([row | {"mark": "good"}], "'good'"),
        ([row | {"mark": date(2026, 5, 2)}], "not a number"),
        ([row | {"mark": "=1+1"}], "not a number"),
        ([row | {"mark": 1}, row | {"mark": 2, "key": ""}], "row 3 .*same answer"),
        ([row | {"key": "", "student": "bo", "mark": 1}], "no such student as 'bo'"),
        ([row | {"key": "", "question": "2", "mark": 1}], "no such question .* scaled-test"),
        ([row | {"Mark": 1}], "same name"),
        ([{"mark": 1}], "must have the columns"),
    ]:
        save(course, rows)
        before = [path.read_bytes() for path in (course.database, course.root / "marks.xlsx")]
        with pytest.raises(SystemExit, match=message):
            run(course)
        assert before == [p.read_bytes() for p in (course.database, course.root / "marks.xlsx")]


def test_a_sheet_saved_as_csv_with_semicolons_is_read_once(course):
    row = sheet(course)[0] | {"student": "7", "mark": "2,5", "out_of": "4"}
    row["comment"] = '"Gut; aber,\r\nwarum ä?"'
    text = "\r\n".join([";".join(row), ";".join(row.values()), ";;;;;;;", ""])
    (course.root / "marks.csv").write_bytes(text.encode("cp1252"))
    with pytest.raises(SystemExit, match="CSV UTF-8"):
        run(course)
    (course.root / "marks.csv").write_bytes(text.encode("utf-8-sig"))
    assert entered(course) == [2.5, None]
    assert sheet(course)[0]["comment"] == "Gut; aber,\nwarum ä?"
    assert not (course.root / "marks.csv").exists()


def test_marks_outlive_the_gradebook(course):
    edit(course, "007", mark=3)
    course.database.unlink()
    run(course)
    assert scores(course) == {"007": 6, "Zoë": 5}


@pytest.mark.slow
def test_a_deleted_student_leaves_the_totals_and_a_renamed_one_takes_their_marks(course, tmp_path):
    course.submitted("007").rename(tmp_path / "gone")
    course.submitted("Zoë").rename(course.submitted("O'Neil"))
    run(course)
    edit(course, "O'Neil", mark=3, comment="Good.")
    course.submitted("O'Neil").rename(course.submitted("Zoë Li"))
    command = re.search("python3 -m tools grade (.*)", run(course))[1]
    assert scores(course) == {"Zoë Li": 5}
    grade.main([word.replace("NEW NAME", "Zoë Li") for word in shlex.split(command)])
    summary = (course.root / "summary.txt").read_text("utf-8")
    assert "--rename" not in summary and "after marking" not in summary
    assert scores(course) == {"Zoë Li": 8}
    assert [(row["student"], row["comment"]) for row in sheet(course)] == [("Zoë Li", "Good.")]
