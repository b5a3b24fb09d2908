"""Every slide of every chapter, and the lecturer's keys, as RISE presents them in JupyterLab."""

import nbformat
import pytest
from nbformat import v4
from nbformat.sign import NotebookNotary
from playwright.sync_api import expect

from tools.book import chapters, execution
from tools.book.build import SITE
from tools.classroom import KERNEL, slides

CURRENT = "section.present > section.present[data-view]"
SMALLEST_TEXT, SMALLEST_CODE = 25, 20  # pixels of the canvas, which is 720 high

# What the audience sees, once the slide has stopped changing. Lengths are the canvas's pixels.
MEASURE = """async selector => {
  for (let frame = 0; frame < 6; frame++) await new Promise(requestAnimationFrame);
  const slide = document.querySelector(selector);
  const canvas = slide.closest(".slides"), edge = canvas.getBoundingClientRect();
  const scale = edge.width / canvas.offsetWidth;
  const shown = selector => [...slide.querySelectorAll(selector)].filter(e => e.checkVisibility());
  const boxes = shown(".jp-Cell, mjx-math, table, img")
    .filter(e => !e.closest(".paged")).map(e => e.getBoundingClientRect());
  const cut = shown(".cm-scroller, pre, .jp-OutputArea-output, .jp-MarkdownOutput")
    .map(e => e.scrollWidth - e.clientWidth);
  const size = selector => Math.min(99, ...shown(selector).map(
    e => parseFloat(getComputedStyle(e).fontSize)));
  const [view, views] = slide.dataset.view.split("/");
  return {
    number: [...canvas.querySelectorAll("section > section")].indexOf(slide) + 1,
    last: view == views && !slide.querySelector(".fragment:not(.visible)"),
    below: Math.round(Math.max(...boxes.map(box => box.bottom - edge.bottom)) / scale),
    beside: Math.round(Math.max(...cut, ...boxes.map(box => (box.right - edge.right) / scale))),
    errors: shown("mjx-merror").length,
    strayItems: shown("p").filter(e => getComputedStyle(e).display == "list-item").length,
    textSize: size(".jp-MarkdownCell:not(.jp-CodeCell + *) :is(p, li)"),
    codeSize: size(".cm-line, pre, td, p"),
    words: shown(".jp-MarkdownCell :is(p, li, td)").length,
    results: shown(".jp-OutputArea-output").length,
    code: shown(".cm-line").length,
    text: slide.innerText.trim().slice(0, 70),
  };
}"""


def present(page, lab, name, notebook):
    """Open the show of a notebook, as if it had been run and saved in JupyterLab's folder."""
    path = lab.folder / f"slides-{name}.ipynb"
    nbformat.write(notebook, path)
    NotebookNotary(data_dir=str(lab.data)).sign(nbformat.read(path, as_version=4))
    page.goto(lab.url(f"rise/{path.name}"))
    expect(page.locator(CURRENT)).to_be_visible()
    page.wait_for_function("document.querySelector('mjx-container') && document.fonts.ready")
    return page.locator(CURRENT)


def views(page):
    """Yield what is seen after each press of the space bar, to the end of the show."""
    count = page.locator(".slides > section > section").count()
    for _ in range(5 * count):
        yield (seen := page.evaluate(MEASURE, CURRENT))
        if seen["number"] == count and seen["last"]:
            return
        page.keyboard.press("Space")
    pytest.fail(f"The space bar gets no further than {seen}")


def faults(seen):
    found = {
        "overflows": seen["below"] > 0 or seen["beside"] > 2,
        "has a broken formula": seen["errors"],
        "numbers a list wrongly": seen["strayItems"],
        "is too small": seen["textSize"] < SMALLEST_TEXT or seen["codeSize"] < SMALLEST_CODE,
        "is empty but for a heading": not (seen["words"] or seen["code"] or seen["results"]),
        "has code with no lead-in": seen["code"] and not seen["words"],
    }
    return [f"slide {seen['number']} {fault}: {seen}" for fault, is_so in found.items() if is_so]


def executed_notebook(name):
    notebook = nbformat.read(SITE / f"notebooks/student/{name}.ipynb", as_version=4)
    outputs = {c.source: c.outputs for c in execution.outputs(name, reuse=True).cells}
    for cell in notebook.cells:
        if cell.cell_type == "code" and cell.metadata.slideshow.slide_type != "skip":
            cell.outputs = outputs[cell.source]
    return notebook


@pytest.mark.parametrize("name", chapters.executable_pages())
def test_every_slide_can_be_read_from_the_back(page, lab, name):
    page.set_viewport_size({"width": 1024, "height": 768})
    present(page, lab, name, executed_notebook(name))
    found = [fault for seen in views(page) for fault in faults(seen)]
    assert not found, "\n".join(found)


def made_up(*cells):
    """Return a notebook of (slide type, cell) pairs, where a string is a Markdown cell."""
    notebook = v4.new_notebook(metadata={"rise": slides.settings(), "kernelspec": KERNEL})
    for slide_type, content in cells:
        cell = v4.new_markdown_cell(content) if isinstance(content, str) else content
        cell.metadata["slideshow"] = {"slide_type": slide_type}
        notebook.cells.append(cell)
    return notebook


def test_a_cell_of_any_length_is_shown_whole_in_steps_and_with_its_lead_in(page, lab):
    printed = v4.new_output("stream", text="".join(f"row {i}\n" for i in range(50)))
    long = v4.new_code_cell("\n".join(f"x{i} = {i}" for i in range(40)), outputs=[printed])
    present(page, lab, "long", made_up(("slide", "We count to $n$."), ("slide", long)))
    ends = set()
    for seen in views(page):
        assert not faults(seen)
        assert seen["text"].startswith("We count")
        for part in page.locator(f"{CURRENT} .paged").all():
            at_end = "e => e.scrollTop + e.clientHeight >= e.scrollHeight - 2"
            ends.add(("row" in part.inner_text(), part.evaluate(at_end)))
    assert ends == {(False, False), (False, True), (True, False), (True, True)}


def test_the_lecturers_keys(page, lab):
    slider = v4.new_output("display_data", {"text/html": '<input type="range" max="9" value="0">'})
    notebook = made_up(
        ("slide", "Is $x$ real?"),
        ("fragment", "<details><summary>Answer</summary>\n\nIt is.\n\n</details>"),
        ("slide", "Move it."),
        ("-", v4.new_code_cell("slider()", outputs=[slider])),
        ("notes", "Say this once."),
        ("notes", "And then that."),
        ("slide", "Run it."),
        ("-", v4.new_code_cell("6 * 7")),
        ("slide", "The end."),
    )
    slide, press = present(page, lab, "keys", notebook), page.keyboard.press
    answer = slide.get_by_text("It is.", exact=True).last
    expect(answer).to_be_hidden()
    press("Space")
    expect(answer).to_be_visible()

    press("Space")
    expect(slide).to_contain_text("Move it.")
    with page.expect_popup() as opened:
        press("s")
    notes = opened.value.locator("main")
    expect(notes).to_have_text("Say this once. And then that.")
    for key in "ddxam":  # JupyterLab's keys for deleting, cutting, adding and converting cells
        press(key)
    assert page.locator(".jp-Notebook .jp-Cell").count() == len(notebook.cells)

    press("ArrowUp")
    expect(slide.get_by_role("slider")).to_have_value("1")
    slide.get_by_role("slider").click(position={"x": 2, "y": 5})
    press("ArrowRight")
    press("ArrowRight")
    expect(slide.get_by_role("slider")).to_have_value("2")
    press("Space")
    expect(slide).to_contain_text("Run it.")
    expect(notes).to_have_text("No notes.")

    slide.locator(".jp-CodeCell .cm-line").click()
    page.keyboard.type(" + 100")
    press("Shift+Enter")
    expect(slide.locator(".jp-OutputArea")).to_contain_text("142")
    for keys, text in [("Space", "The end."), ("2 Enter", "Move it."), ("Home", "real?")]:
        for key in keys.split():
            press(key)
        expect(slide).to_contain_text(text)
