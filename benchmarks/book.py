"""How long the whole site, the slowest chapter and the slowest cell take."""

import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from nbformat import NotebookNode

from benchmarks._timing import seconds, table
from tools.book import build, chapters, execution


def tables() -> Iterator[str]:
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        build.sphinx("html", Path(folder) / "html", run=chapters.executable_pages())
    total = time.perf_counter() - start
    executed = {name: execution.outputs(name, reuse=True) for name in chapters.executable_pages()}
    cells = {name: list(map(_duration, notebook.cells)) for name, notebook in executed.items()}
    slowest = (max((measure(c), name) for name, c in cells.items()) for measure in (sum, max))
    yield from table(
        ["The whole site", "The slowest chapter", "The slowest cell"],
        [[seconds(total), *(f"{seconds(taken)} ({name})" for taken, name in slowest)]],
    )


def _duration(cell: NotebookNode) -> float:
    stamps = cell.metadata.execution
    start, end = (datetime.fromisoformat(stamps[f"iopub.status.{s}"]) for s in ("busy", "idle"))
    return (end - start).total_seconds()
