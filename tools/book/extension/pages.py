"""Finish each page's HTML: fold it, lighten it, link it, and gather previews and search entries.

This works on the HTML because the notebooks are made from the same doctree, and want none of it.
"""

import base64
import copy
import functools
import hashlib
import json
import re
from pathlib import Path
from typing import Any

import imagesize
from bs4 import BeautifulSoup, Tag
from docutils import nodes
from sphinx.application import Sphinx

from tools.book.extension import links, search

# These have the colour of plain text, and their tags would be a third of a page.
_PLAIN_TOKEN = re.compile(r'<span class="[npw]">([^<]*)</span>')
# The theme's style sheet names every icon of Font Awesome, in 90 kB. icons.css replaces them.
_ICON_RULE = re.compile(rb'(?<=\})(?:\.fa-[\w-]+:before,?)+\{content:"[^"]*"\}')
# It holds all of Bootstrap too. Rules for one class that nothing here has are another 110 kB.
_CLASS_RULE = re.compile(rb"(?<=[{}])\.([\w-]+)\{[^{}]*\}")
_PREVIEWED = "div.proof[id], div.exercise[id], div.math[id]"
_PNG = "data:image/png;base64,"


def _fold(page: BeautifulSoup) -> None:
    for box in page.select("div.admonition.dropdown"):
        box.name = "details"
        box.select(".admonition-title")[0].name = "summary"
    for summary in page.select("summary[aria-label]"):
        del summary["aria-label"]  # MyST-NB's hides the summary's own words from a screen reader


def _defer_images(page: BeautifulSoup, app: Sphinx) -> None:
    """Give each picture a file and a size, so that it can wait until it is scrolled to."""
    folder = Path(app.outdir, "_images")
    originals = {name: Path(app.srcdir, path) for path, name in app.builder.images.items()}
    for image in page.select("img"):
        source = str(image["src"])
        if source.startswith(_PNG):  # a slider's frame
            content = base64.b64decode(source.removeprefix(_PNG))
            file = folder / f"{hashlib.sha256(content).hexdigest()[:32]}.png"
            folder.mkdir(exist_ok=True)
            file.write_bytes(content)
            image["src"] = f"../_images/{file.name}"
        elif not (file := originals.get(source.rpartition("/")[2], Path())).is_file():
            continue
        width, height = imagesize.get(str(file))
        if width > 0:
            image["style"] = f"aspect-ratio: {width} / {height}; {image.get('style', '')}"
            image["loading"] = "lazy"


def _preview(target: Tag) -> str:
    preview = copy.copy(target)
    for extra in preview.select(".headerlink, .cell, figure"):
        extra.extract()
    for link in preview.select("a"):
        link.unwrap()
    for element in [preview, *preview.select("[id]")]:
        del element["id"]
    return str(preview)


def _lighten_theme(site: Path) -> None:
    scripts = [*site.glob("_static/*.js"), *site.glob("_static/scripts/*.js")]
    files = [*site.rglob("*.html"), *(path for path in scripts if path.stem != "fontawesome")]
    used = {word for path in files for word in re.findall(rb"[\w-]+", path.read_bytes())}
    theme = site / "_static/styles/pydata-sphinx-theme.css"
    rules = _ICON_RULE.sub(b"", theme.read_bytes())
    theme.write_bytes(_CLASS_RULE.sub(lambda rule: rule[0] if rule[1] in used else b"", rules))


def _write_script(path: Path, function: str, *arguments: object) -> None:
    # A script and not JSON, since a site that is opened as a file may fetch nothing else.
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(arguments, ensure_ascii=False, separators=(",", ":"))
    path.write_text(f"{function}(...{text});\n", encoding="utf-8")


class _Site:
    def __init__(self, app: Sphinx) -> None:
        self.app = app
        self.searched: list[search.Page] = []

    @functools.cached_property
    def links(self) -> links.Links:
        return links.Links(self.app)

    def finish_page(
        self,
        app: Sphinx,
        name: str,
        template: str,
        context: dict[str, Any],
        doctree: nodes.document | None,
    ) -> None:
        body = _PLAIN_TOKEN.sub(r"\1", self.links.in_code(context.get("body", "")))
        if doctree is not None:
            page = BeautifulSoup(body, "html.parser")
            previews = {target["id"]: _preview(target) for target in page.select(_PREVIEWED)}
            if previews:
                _write_script(Path(app.outdir, "previews", f"{name}.js"), "addPreviews", previews)
            if name != "chapters/claims":  # it would answer every search for a claim a second time
                sources = {key: entry["source"] for key, entry in self.links.measurements.items()}
                self.searched.append(search.index(page, name, sources))
            _fold(page)
            _defer_images(page, app)
            self.links.under_claims(page)
            self.links.in_api(page)
            self._mark_previews(page, name)
            body = str(page)
        # Docutils gives a citation a deprecated role, which screen readers take for no list item.
        context["body"] = body.replace('role="doc-biblioentry"', 'role="listitem"')
        if name == "search" or "data-preview" in body:  # snippets and previews have formulas
            app.env.get_domain("math").data["has_equations"][name] = True

    def _mark_previews(self, page: BeautifulSoup, name: str) -> None:
        exercises = getattr(self.app.env, "sphinx_exercise_registry", {})
        for link in page.select("a.reference.internal[href*='#']"):
            file, _, anchor = str(link["href"]).partition("#")
            if (
                anchor in self.links.statements
                or anchor in exercises
                or anchor.startswith("equation-")
            ):
                target = Path(file or name).stem
                link["data-preview"] = f"../previews/chapters/{target}.js"

    def finish(self, app: Sphinx, error: Exception | None) -> None:
        if not error:
            _write_script(Path(app.outdir, "searchindex.js"), "searchIn", self.searched)
            _lighten_theme(Path(app.outdir))


def _begin(app: Sphinx) -> None:
    if app.builder.format == "html":
        app.builder.search = False  # type: ignore[attr-defined]
        site = _Site(app)
        app.connect("html-page-context", site.finish_page, priority=400)  # before MathJax's
        app.connect("build-finished", site.finish)
        # Its parts, and not the bundle that sphinx-mathjax-offline names: that is 400 kB more.
        app.config.mathjax_path = "mathjax/startup.js"


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _begin)
