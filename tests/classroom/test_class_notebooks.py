"""The real book's notebooks: plain, complete and free of solutions. The rehearsals run them."""

import itertools
import re

import nbformat
import pytest

from tests.classroom.support import real_notebooks
from tools.book import chapters
from tools.classroom import install

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("name", chapters.executable_pages())]

ANSWER = "<details><summary><b>Answer</b>"
MYST = re.compile(r"(```|:::)\{|\{[a-z:]+\}`|^:(label|class):|^\([\w-]+\)=|\$\$ \(eq-", re.M)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = real_notebooks(tmp_path_factory)
    return lambda audience, name: nbformat.read(folder / audience / f"{name}.ipynb", as_version=4)


def sources(notebook, cell_type):
    """Return what comes from the chapter, without the opening cells and the self-checks' label."""
    chosen = [cell.source for cell in notebook.cells[2:] if cell.cell_type == cell_type]
    return [re.sub(r"\A# Self-check: run.*\n", "", source) for source in chosen]


def code_without(name, *tags):
    code = chapters.code_cells(name)
    return [cell.source for cell in code if not set(tags) & set(cell.metadata.get("tags", []))]


def test_notebooks_are_plain_markdown_and_say_how_to_install(read, name, monkeypatch):
    monkeypatch.delenv("GOODSIM_REPOSITORY", raising=False)
    for audience in ("student", "instructor"):
        notebook = read(audience, name)
        nbformat.validate(notebook)
        assert not MYST.findall("\n".join(sources(notebook, "markdown")))
        assert [cell.source for cell in notebook.cells[:2]] == [install.advice(), install.code()]
        assert all("slide_type" in cell.metadata.slideshow for cell in notebook.cells)


def test_no_statement_exercise_equation_or_figure_is_lost(read, name):
    source, text = chapters.source(name), "\n".join(sources(read("student", name), "markdown"))
    for kind in ("definition", "theorem", "lemma", "proposition", "corollary", "exercise"):
        numbers = set(
            re.findall(rf"^(?:> \*\*|\*\*|<details>.*<b>){kind.title()} (\w+\.\d+)", text, re.M)
        )
        assert len(numbers) == len(re.findall(rf"[`:]\{{(prf:)?{kind}\}}", source))
    whole = "\n".join(sources(read("instructor", name), "markdown"))
    assert whole.count(r"\tag{") == source.count("$$ (eq-") + source.count(r"\tag{")
    assert whole.count("**Figure ") == len(re.findall(r"^ +figure:", source, re.M))


def test_only_the_instructor_has_the_solutions(read, name):
    student, instructor = read("student", name), read("instructor", name)
    assert sources(instructor, "code") == code_without(name, "remove-cell")
    assert sources(student, "code") == code_without(name, "remove-cell", "solution")
    solutions = len(re.findall(r"[`:]\{solution(-start)?\}", chapters.source(name)))
    assert "\n".join(sources(instructor, "markdown")).count("**Solution.**") == solutions
    assert "**Solution.**" not in "\n".join(sources(student, "markdown"))


def test_every_exercise_has_a_cell_to_answer_in(read, name):
    student = read("student", name).cells
    starts = [i for i, cell in enumerate(student) if re.match(r"> \*\*Exercise \w+\.", cell.source)]
    starts = [i for i in starts if ", continued" not in student[i].source.splitlines()[0]]
    for start, end in itertools.pairwise([*starts, None]):
        places = [
            "starter" in cell.metadata.get("tags", []) or cell.source.startswith("*Your answer")
            for cell in student[start:end]
        ]
        assert any(places), student[start].source


def test_every_question_has_its_answer_folded(read, name):
    answers = [text for text in sources(read("student", name), "markdown") if ANSWER in text]
    assert len(answers) == chapters.source(name).count("{admonition} Answer")


def test_no_slide_is_only_a_heading_or_imports(read, name):
    slides = []
    for cell in read("student", name).cells:
        if cell.metadata.slideshow.slide_type == "slide":
            slides.append([])
        if cell.metadata.slideshow.slide_type not in ("skip", "notes"):
            slides[-1].append(cell)
    for slide in slides:
        assert not all(c.cell_type == "markdown" and c.source[0] == "#" for c in slide), slide
        assert not any("course.use_style()" in cell.source for cell in slide), slide
