"""Run a chapter, and keep its outputs for the PDF and the slide checks."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, v4

from tools.book import chapters

KEPT = chapters.ROOT / "_build" / "executed"

_KERNEL_ENVIRONMENT = {
    "GOODSIM_PROGRESS": "0",
    # Chapters run side by side, and their matrices are too small to gain from threads.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
# At Python's default, collecting garbage takes half a second of each chapter.
_RARELY_COLLECT = "--IPKernelApp.exec_lines=__import__('gc').set_threshold(100_000)"


def run(name: str, sources: Iterable[str], *, sharp_figures: bool = False) -> NotebookNode:
    """Run code cells in an empty folder. A crash or a word on stderr ends the program."""
    notebook = v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources])
    options = [_RARELY_COLLECT, *["--InlineBackend.figure_formats=retina"] * sharp_figures]
    client = NotebookClient(notebook, timeout=300, coalesce_streams=True, extra_arguments=options)
    client.shutdown_kernel = "immediate"  # an orderly end takes a second
    # A stray "python3" kernel of the user's must not replace this environment's.
    client.km = client.create_kernel_manager()
    client.km.kernel_spec_manager.kernel_dirs = []
    client.km.transport_encryption = "auto"  # without it every kernel prints a warning
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            client.execute(cwd=folder, env=os.environ | _KERNEL_ENVIRONMENT)
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            raise SystemExit(f"{name} failed. {error}") from None
    for cell in notebook.cells:
        for output in cell.outputs:
            if output.get("name") == "stderr":
                raise SystemExit(f"{name} wrote to stderr:\n{output.text}")
    return notebook


def outputs(name: str, *, reuse: bool) -> NotebookNode:
    """Return a chapter's code cells with their outputs.

    With ``reuse``, an earlier run serves if the chapter's code, the library and the pinned
    versions are all as they were.
    """
    sources, path = [cell.source for cell in chapters.code_cells(name)], KEPT / f"{name}.ipynb"
    current = fingerprint(sources, "requirements.txt", "goodsim/**/*.py")
    if reuse and path.exists():
        notebook = nbformat.read(path, as_version=4)
        if notebook.metadata.get("fingerprint") == current:
            return notebook
    sys.stderr.write(f"Running {name}\n")
    notebook = run(name, sources, sharp_figures=True)
    notebook.metadata["fingerprint"] = current
    write_whole(path, nbformat.writes(notebook))
    return notebook


def fingerprint(value: object, *patterns: str) -> str:
    """Identify a value together with the contents of the files that match the patterns."""
    files = sorted(file for pattern in patterns for file in chapters.ROOT.glob(pattern))
    contents = [file.read_bytes() for file in files if file.is_file()]
    return hashlib.sha256(repr([value, contents]).encode()).hexdigest()


def write_whole(path: Path, text: str) -> None:
    """Write a file so that an interruption leaves the old one, and never half of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(text, encoding="utf-8", newline="\n")
    draft.replace(path)
