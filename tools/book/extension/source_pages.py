"""A page of the site for each file of the library and of the claims' tests.

`sphinx.ext.viewcode` shows only the modules that define a documented name: no solver, and no test.
"""

import ast
import inspect
import pkgutil
import re
from collections.abc import Iterator
from typing import Any

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from sphinx.application import Sphinx

from tools.book import chapters, claims, edition

COVER = "tools/book/cover.py"
_MODULE = re.compile(r'<span class="nn">(goodsim[\w.]*)</span>')  # in an import


def address(file: str, name: str = "") -> str:
    """Return the link, from any page but the search, to a file or to a definition in it."""
    return f"../{_page(file)}.html" + (f"#{name}" if name else "")


def link_to_test(test: claims.ClaimTest, html: str) -> str:
    """Return ``html`` as a link to a claim's test, or as it is if the site shows no tests."""
    shown = edition.has_solutions()
    return f'<a href="{address(test.file, test.name)}">{html}</a>' if shown else html


def of_public_name(name: str) -> str | None:
    """Return the link to where a name is defined; None for a field or what scikit-learn defines."""
    owner, _, attribute = name.rpartition(".")
    thing: Any = getattr(pkgutil.resolve_name(owner), attribute, None)
    thing = inspect.unwrap(getattr(thing, "fget", None) or getattr(thing, "func", thing))
    module = getattr(thing, "__module__", None) or ""
    # An object, such as a loss, leads to the file of its class.
    return address(module, getattr(thing, "__qualname__", "")) if "goodsim" in module else None


def files() -> list[str]:
    # Some tests work through the same example as an exercise.
    patterns = ["goodsim/**/*.py", COVER] + ["tests/claims/*.py"] * edition.has_solutions()
    paths = (path for pattern in patterns for path in chapters.ROOT.glob(pattern))
    return sorted(path.relative_to(chapters.ROOT).as_posix() for path in paths)


def _page(file: str) -> str:
    return "source/" + file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _definitions(owner: ast.Module | ast.ClassDef, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for node in owner.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield prefix + node.name, node
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node, f"{prefix}{node.name}.")


def _body(file: str) -> str:
    text = (chapters.ROOT / file).read_text(encoding="utf-8")
    code = highlight(text, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    code = _MODULE.sub(lambda name: f'<a href="{address(name[1])}">{name[0]}</a>', code)
    lines = code.split("\n")
    for name, node in _definitions(ast.parse(text)):
        first = min(part.lineno for part in [node, *node.decorator_list]) - 1
        lines[first] = f'<span class="definition" id="{name}">{lines[first]}'
        lines[node.end_lineno - 1] += "</span>"
    listing = "\n".join(lines)
    return (
        f'<section class="source"><h1>{file.replace("/", "/<wbr>")}</h1>'
        f'<div class="highlight"><pre>{listing}</pre></div></section>'
    )


def _collect(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    for file in files() if "preview" not in app.tags else []:
        yield _page(file), {"title": file, "body": _body(file)}, "page.html"


def setup(app: Sphinx) -> None:
    app.connect("html-collect-pages", _collect)
