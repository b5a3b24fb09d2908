"""Write each executable page's notebooks, and offer the student's for download on the site."""

from pathlib import Path

import nbformat
from docutils import nodes
from sphinx.application import Sphinx

from tools.book import chapters, execution
from tools.classroom import AUDIENCES, cells, install, pack

_DOWNLOAD = (
    '<p class="notebook-download"><a href="../notebooks/student/{name}.ipynb" download>'
    '<i class="fa-solid fa-download" aria-hidden="true"></i> Download as a notebook</a>{how}</p>'
)
_WITH_WHEEL = f' · it needs <a href="../{pack.WHEEL}">the library</a>'
# Colab can open only what is committed to a repository, and the notebooks are not.
_ON_COLAB = (
    ' · then upload it to <a href="https://colab.research.google.com/">Colab</a>, if you like'
)
_IN_PACK = f' · or take the whole <a href="../{pack.PACK}">course pack</a>'


def _write_notebooks(app: Sphinx, page: nodes.document, docname: str) -> None:
    name = docname.removeprefix("chapters/")
    if app.builder.format == "latex" or not page.next_node(cells.is_code):
        return
    on_site = app.builder.format == "html"
    for audience in ("student",) if on_site else AUDIENCES:
        notebook = cells.notebook(app.env, page, docname, audience)
        path = Path(app.outdir, "notebooks", audience, f"{name}.ipynb")
        execution.write_whole(path, nbformat.writes(notebook) + "\n")
    if on_site:
        how = (_ON_COLAB if install.repository() else _WITH_WHEEL) + _IN_PACK
        link = nodes.raw("", _DOWNLOAD.format(name=name, how=how), format="html")
        next(page.findall(nodes.section)).insert(1, link)


def _adjust_cells(app: Sphinx, page: nodes.document) -> None:
    for cell in page.findall(cells.is_code):
        if "tag_self-check" in cell["classes"]:
            cell["prompt_show"], cell["prompt_hide"] = "Show the self-check", "Hide the self-check"
        # A fixed height would squeeze a figure that a narrow page has made narrower.
        for image in cell.findall(nodes.image):
            image.attributes.pop("height", None)


def _tie_punctuation(app: Sphinx, page: nodes.document, docname: str) -> None:
    """Keep a full stop, comma or hyphen on the line of the formula before it."""
    for formula in list(page.findall(nodes.math)) if app.builder.format == "html" else []:
        siblings = formula.parent.children
        place = next(index for index, node in enumerate(siblings) if node is formula)
        after = siblings[place + 1] if place + 1 < len(siblings) else None
        if isinstance(after, nodes.Text) and after.startswith(tuple(".,;:?)-")):
            parent = formula.parent
            tied = nodes.inline("", "", formula, nodes.Text(after[0]), classes=["tied"])
            parent[place : place + 2] = [tied, nodes.Text(after[1:])]


def _read_chapters_last(app: Sphinx, env: object, docnames: list[str]) -> None:
    # The other pages need no outputs, so they are read while the chapters run.
    slow = {f"chapters/{name}" for name in chapters.executable_pages()}
    docnames.sort(key=slow.__contains__)


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", _write_notebooks)
    app.connect("doctree-resolved", _tie_punctuation)
    app.connect("doctree-read", _adjust_cells)
    app.connect("env-before-read-docs", _read_chapters_last)
