"""Make fresh notebooks of every page that can be read, whatever is wrong with the others.

Sphinx numbers the whole book at once, and one page can crash it. Then Sphinx runs again, and takes
that page for a bare title, which keeps the numbers of the later chapters as they are.
"""

import io
import re
import sys
from contextlib import redirect_stderr, suppress
from pathlib import Path

from sphinx.application import Sphinx

from tools.book import build

_FAULT = re.compile(r"chapters[/\\]([\w-]+)(?:\.md)?:.*(?:WARNING|ERROR|CRITICAL)")
_unreadable: set[str] = set()


def convert(folder: Path) -> tuple[set[str], bool]:
    """Write to ``folder/notebooks``. Return the pages with a fault, and whether all went well."""
    _unreadable.clear()
    faulty, known, built = set[str](), -1, False
    while known < len(_unreadable):
        known = len(_unreadable)
        with redirect_stderr(io.StringIO()) as log, suppress(SystemExit):
            # This builder writes no page. It numbers and resolves, and site.py does the rest.
            build.sphinx("dummy", folder)
            built = True
        sys.stderr.write(log.getvalue())
        faulty.update(_FAULT.findall(log.getvalue()))
    for docname in sorted(_unreadable):  # the references that it breaks have buried the cause
        print(f"Mend {docname}.md first: it cannot be read.", file=sys.stderr)
    return faulty, built and not _unreadable


def _blank(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname in _unreadable:
        source[0] = f"# {docname}\n"


def _name_crashed_page(app: Sphinx, error: Exception | None) -> None:
    if error and (docname := app.env.temp_data.get("docname")):
        print(f"{docname}.md: ERROR: cannot be read: {error}", file=sys.stderr)
        _unreadable.add(docname)


def setup(app: Sphinx) -> None:
    app.connect("source-read", _blank, priority=0)
    app.connect("build-finished", _name_crashed_page)
