"""The rules that put cells on slides, each on a few made-up cells."""

import pytest
from nbformat import v4

from tools.classroom import slides
from tools.classroom.slides import Part, Role

TALL = "\n\n".join(["word " * 50] * 4)  # most of a slide

CELLS = {
    "title": (Role.HEADING, "# Title"),
    "heading": (Role.HEADING, "## Section"),
    "subheading": (Role.HEADING, "### Part"),
    "tall-box": (Role.BOX, TALL),
    "tall-step": (Role.STEP, TALL),
    "tall-answer": (Role.ANSWER, TALL),
}


@pytest.mark.parametrize(
    ("cells", "types"),
    [
        ("title prose box", "slide - slide"),
        ("heading prose box", "slide notes -"),
        ("heading prose tall-box", "slide - slide"),
        ("heading tall-box", "slide -"),
        ("heading prose prose heading box", "slide - notes slide -"),
        ("heading subheading box", "slide - -"),
        ("heading hidden heading box", "notes skip slide -"),
        ("box heading", "slide notes"),
        ("heading figure caption", "slide - -"),
        ("heading prose prose code", "slide notes - -"),
        ("box prose code prose", "slide slide - notes"),
        ("box prose hidden code", "slide slide skip -"),
        ("box code prose", "slide slide -"),
        ("box code prose code", "slide slide slide -"),
        ("passage code", "slide -"),
        ("box definitions figure caption", "slide skip slide -"),
        ("prose definitions code", "slide - slide"),
        ("box answer code prose", "slide fragment slide notes"),
        ("tall-box tall-answer", "slide slide"),
        ("tall-box step", "slide fragment"),
        ("passage passage prose passage", "slide fragment notes slide"),
        ("box step tall-step", "slide fragment slide"),
        ("box starter hidden note", "slide - skip notes"),
    ],
)
def test_slide_types(cells, types):
    described = [CELLS.get(name) or (Role[name.upper()], "A few words.") for name in cells.split()]
    parts = [Part(v4.new_markdown_cell(text), role) for role, text in described]
    slides.arrange(parts)
    assert [part.cell.metadata.slideshow.slide_type for part in parts] == types.split()


@pytest.mark.parametrize("opening", ["word ", "Word "])
def test_a_long_passage_is_split_and_each_formula_keeps_its_lead_in(opening):
    blocks = [opening * 50, r"$$ \frac{a}{b} $$"] * 9
    groups = slides.split(blocks)
    assert len(groups) > 1
    assert [block for group in groups for block in group] == blocks
    assert all(slides.text_height(group) <= slides.ROOM for group in groups)
    assert not any(slides.is_formula(group[0]) for group in groups)


def test_a_list_that_just_overflows_leaves_no_item_alone():
    assert sorted(map(len, slides.split(["- " + "word " * 25] * 7))) == [3, 4]


def test_a_tall_table_is_split_by_rows_under_its_header():
    header, rows = ["| n | n² |", "| --- | --- |"], [f"| {n} | {n * n} |" for n in range(30)]
    groups = slides.split(["Squares:", "\n".join(header + rows)])
    assert groups[0].pop(0) == "Squares:"
    tables = [table.splitlines() for [table] in groups]
    assert all(table[:2] == header and len(table) < 15 for table in tables)
    assert [row for table in tables for row in table[2:]] == rows
