"""Each thing that must fail a build or a chapter's test is done to the sample book."""

import shutil

import pytest

from tests.classroom.support import edit, run, sample_book

pytestmark = pytest.mark.slow

FIRST = "chapters/01-first.md"
SNAPSHOT = "tests/snapshots/01-first.ipynb"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    book = sample_book(tmp_path_factory.mktemp("book"))
    assert run(book, "book.snapshots", "01").returncode == 0
    return book


@pytest.fixture
def book(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "book")


def test_one_chapter_is_tested_and_previewed_alone(book):
    edit(book / "chapters/02-second.md", "unimportant = 1", "1 / 0")
    before = (book / SNAPSHOT).read_bytes()
    result = run(book, "book.preview", "01")
    assert result.returncode == 0, result.stdout
    site = book / "_build/preview/01/_build/html"
    assert "C₀ = 42" in (site / "chapters/01-first.html").read_text(encoding="utf-8")
    assert (book / SNAPSHOT).read_bytes() == before
    assert not (book / "_build/html").exists()
    downloads = sorted(path.relative_to(site).as_posix() for path in site.rglob("*.ipynb"))
    assert downloads == ["notebooks/student/01-first.ipynb"]


@pytest.mark.parametrize(
    ("module", "file", "old", "new", "message"),
    [
        ("build", FIRST, "6 * 7", "6 / 0", "ZeroDivisionError"),
        ("build", FIRST, "6 * 7", "file=__import__('sys').stderr", "wrote to stderr"),
        ("build", FIRST, "Every $x$", "By {eq}`eq-none`, $x$", "equation not found: eq-none"),
        ("preview", SNAPSHOT, "= 42", "= 43", "A test failed"),
        ("preview", FIRST, "3\nprint(", "3\n:tags: [live]\n\nprint(", "a live cell is visible"),
    ],
)
def test_a_fault_fails_and_is_named(book, module, file, old, new, message):
    edit(book / file, old, new)
    result = run(book, f"book.{module}", "01")
    assert result.returncode != 0
    assert message in result.stdout


def test_a_missing_snapshot_fails_and_is_not_recorded_unasked(book):
    (book / SNAPSHOT).unlink()
    result = run(book, "book.preview", "01")
    assert result.returncode != 0
    assert "is missing. Record it with `make snapshots" in result.stdout
    assert not (book / SNAPSHOT).exists()


def test_outputs_are_reused_only_while_the_library_is_unchanged(book):
    (book / "tools/again.py").write_text(
        "from tools.book import execution\n"
        "if __name__ == '__main__':\n"
        "    for change in (False, False, True):\n"
        "        if change:\n"
        "            open('goodsim/bounds.py', 'w').close()\n"
        "        print('asking', flush=True)\n"
        "        execution.outputs('01-first', reuse=True)\n"
    )
    running = "Running 01-first"
    assert run(book, "again").stdout.splitlines() == [
        "asking",
        running,
        "asking",
        "asking",
        running,
    ]
