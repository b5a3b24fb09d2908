"""The sample book's notebooks, cell by cell."""

import nbformat
import pytest

from tests.classroom.support import edit, run, sample_book

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    book = sample_book(tmp_path_factory.mktemp("book"))
    result = run(book, "classroom.notebooks")
    assert result.returncode == 0, result.stdout
    return book


def cells(book, audience, name):
    notebook = nbformat.read(book / "notebooks" / audience / f"{name}.ipynb", as_version=4)
    return [(cell.metadata.slideshow.slide_type, cell.source) for cell in notebook.cells[2:]]


REFERENCES = (
    "## References\n\n- Wassily Hoeffding. Probability inequalities for sums of bounded random "
    "variables. Journal of the American Statistical Association, 1963."
)


def test_statements_and_proof_steps_are_numbered_slides_and_the_student_gets_no_solution(book):
    assert cells(book, "student", "01-first") == [
        ("slide", "# 1. First"),
        (
            "-",
            "> **Theorem 1.1 (Squares, with $x$ real)**\n>\n> Every $x$ has\n>\n"
            r"> $$ \begin{aligned} x^2 &= |x|^2 \\ &\ge 0. \end{aligned} \tag{1.1} $$",
        ),
        ("fragment", "*Proof.* **Positive $x$.** A product of positive numbers is positive."),
        (
            "slide",
            "**The rest.** We have\n\n$$ x^2 = (-x)^2, $$\n\nso the first step applies. ∎",
        ),
        ("slide", 'print("γ ≤ −1, C₀ =", 6 * 7)'),
        ("slide", "## 1.1. Exercises"),
        ("-", "> **Exercise 1.1 (Doubling)**\n>\n> Double a number."),
        ("-", "def double(x):\n    return ..."),
        (
            "skip",
            "# Self-check: run this cell to test your answer.\n"
            'print("Correct." if double(3) == 6 else "Not attempted yet.")',
        ),
    ]


def test_the_instructor_also_gets_the_solution_but_not_on_a_slide(book):
    assert cells(book, "instructor", "01-first") == [
        *cells(book, "student", "01-first"),
        ("notes", "**Solution.**\n\nThe secret is addition [Hoeffding, 1963]."),
        ("skip", "def double(x):\n    return x + x"),
        ("skip", REFERENCES),
    ]


def test_references_captions_and_tables_are_resolved(book):
    assert cells(book, "student", "02-second") == [
        ("slide", "# 2. Second"),
        (
            "-",
            "By Theorem 1.1 and (1.1) of Chapter 1, see\n"
            r"Figure 2.1, Exercise 1.1 and Hoeffding [1963]. It costs <span>$</span>5 \* 2.",
        ),
        ("slide", "import matplotlib.pyplot as plt\n\nplt.plot([4, 1, 0, 1, 4])\nplt.show()"),
        ("-", "**Figure 2.1.** The square $x^2$ is *convex*."),
        (
            "slide",
            "Here is a table.\n\n| size | value |\n| --- | --- |\n| $\\vert x\\vert$ | `a_b` |",
        ),
        ("notes", "This is a note."),
        ("slide", "> **Question**\n>\n> Is $x^2$ ever negative?"),
        (
            "fragment",
            "<details><summary><b>Answer</b></summary>\n\nNo, though $-x^2$ is.\n\n</details>",
        ),
        (
            "notes",
            "<details><summary><b>Proof</b></summary>\n\nLeft as reading.\n\n∎\n\n</details>",
        ),
        ("slide", "> **Exercise 2.1 (Cubes)**\n>\n> Prove that $x^3$ can be negative."),
        (
            "skip",
            "*Your answer to Exercise 2.1: double-click to write here, then press Shift+Enter.*",
        ),
        ("slide", "unimportant = 1"),
        ("skip", REFERENCES),
    ]


def test_markup_that_a_notebook_cannot_show_is_refused(tmp_path):
    book = sample_book(tmp_path)
    edit(book / "chapters" / "02-second.md", "a note.", "H{sub}`2`O.")
    result = run(book, "classroom.notebooks")
    assert result.returncode != 0
    assert "A notebook cannot show <subscript>" in result.stdout


def test_only_the_chapters_that_are_named_are_written(tmp_path):
    assert run(sample_book(tmp_path), "classroom.notebooks", "02").returncode == 0
    written = {path.stem for path in tmp_path.glob("notebooks/student/*")}
    assert written == {"00-start", "02-second"}


def test_an_appendix_numbers_with_its_letter(tmp_path):
    book = sample_book(tmp_path)
    first = "      - file: chapters/01-first\n"
    edit(book / "_toc.yml", first, "")
    edit(book / "_toc.yml", "chapters/bibliography\n", f"chapters/bibliography\n{first}")
    edit(book / "chapters/02-second.md", " of {numref}`Chapter %s <ch-first>`", "")
    result = run(book, "classroom.notebooks")
    assert result.returncode == 0, result.stdout
    assert cells(book, "student", "02-second")[1][1].startswith(
        "By Theorem B.1 and (B.1), see\nFigure 1.1, Exercise B.1 and"
    )
