"""Build the site strictly: `python -m tools.book.build [CHAPTER ...] [SOLUTIONS=no]`.

Naming chapters executes and writes only those, in `_build/preview`.
"""

import functools
import gc
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pybtex.plugin
from jupyter_book.sphinx import build_sphinx
from myst_nb.core.execute import NotebookClientBase
from nbformat import NotebookNode, v4

from tools.book import chapters, edition, execution
from tools.classroom import pack

BUILD = chapters.ROOT / "_build"
SITE = BUILD / "html"
PDF = BUILD / edition.PDF_NAME

# pybtex searches every installed package again for each citation.
pybtex.plugin.entry_points = functools.cache(pybtex.plugin.entry_points)


def build(only: list[str]) -> None:
    output = BUILD / "preview" / only[0] / "_build" / "html" if only else SITE
    fingerprint, pages = edition.fingerprint(), chapters.select(only)
    edition.stamp(output).unlink(missing_ok=True)
    sphinx("html", output, run=pages, preview=bool(only))
    if not only:
        pack.write(SITE)
        edition.stamp(SITE).write_text(fingerprint)
        edition.offer_pdf(PDF, SITE)
    print("Open", output / (f"chapters/{pages[0]}.html" if only else "index.html"))


def sphinx(builder: str, output: Path, run: Sequence[str] = (), *, preview: bool = False) -> None:
    """Run these chapters side by side, and Sphinx from scratch. Any warning ends the program.

    Sphinx reads every page, for the numbers, and waits for a chapter only when it comes to it.
    A ``preview`` writes only the chapters that are run. Only a site never reuses a run.
    """
    gc.set_threshold(500_000)  # at the default, searching the trees takes a third of the time
    sys.setswitchinterval(0.0005)  # or each message of a kernel waits for Sphinx
    shutil.rmtree(output, ignore_errors=True)
    with ExitStack() as stack:
        # Threads are enough, since each only waits for its kernel.
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
        stack.callback(pool.shutdown, cancel_futures=True)
        runs = {name: pool.submit(execution.outputs, name, reuse=builder != "html") for name in run}
        stack.enter_context(patch("myst_nb.sphinx_.create_client", functools.partial(_fill, runs)))
        failure = build_sphinx(
            chapters.ROOT,
            output,
            builder=builder,
            doctreedir=stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)),
            filenames=[str(chapters.CHAPTERS / f"{name}.md") for name in run if preview],
            tags=["preview"] if preview else [],
            noconfig=True,
            path_config=chapters.ROOT / "_config.yml",
            confoverrides={
                "external_toc_path": (chapters.ROOT / "_toc.yml").as_posix(),
                "latex_individualpages": False,
                "nitpicky": True,
            },
            warningiserror=True,
            keep_going=True,
            quiet=True,
        )
    if failure:
        raise SystemExit(f"The build of {output} failed: see the warnings above.")


def _fill(
    runs: dict[str, Future[NotebookNode]], page: NotebookNode, path: str, *settings: Any
) -> NotebookClientBase:
    """Give a page its outputs, where MyST-NB would execute it."""
    run = runs.get(Path(path).stem)
    for index, cell in enumerate(cell for cell in page.cells if cell.cell_type == "code"):
        if run:
            cell.outputs = run.result().cells[index].outputs
        elif "figure" in cell.metadata.get("mystnb", {}):
            # A figure has a number only if its cell has an output.
            cell.outputs = [v4.new_output("display_data", {"text/plain": "(not run)"})]
    config, logger, _format = settings
    return NotebookClientBase(page, Path(path), config, logger)


if __name__ == "__main__":
    build(edition.take_setting(sys.argv[1:]))
