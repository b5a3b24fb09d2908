"""Run a submission so that a cell that hangs or kills the kernel costs no other cell its marks.

nbgrader's own runner gives up on the whole notebook when the kernel dies or ignores an interrupt.
"""

import ast
import builtins
import os
import queue
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import psutil
from jupyter_client import BlockingKernelClient, KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbformat import NotebookNode, v4
from nbgrader.utils import is_grade, is_solution

from tools.coursework.sandbox import Sandbox

TIMED_OUT = "timed out"
_MOST_RESTARTS, _MOST_OUTPUTS = 8, 50
_LONGEST = {"text/plain": 5_000, "image/png": 2_000_000, "image/jpeg": 2_000_000}

Outputs = dict[str, list[NotebookNode]]


class _Stopped(Exception):
    pass


def execute(notebook: NotebookNode, release: NotebookNode, sandbox: Sandbox) -> list[str]:
    """Fill in the outputs, and return a note for each cell that was stopped or should not fail.

    What the student sees comes from a first run, which knows no hidden case and so can show none.
    A second run, with the hidden cases, says only which tests pass.
    """
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    tests = {cell.id: cell.source for cell in release.cells if is_grade(cell)}
    shown, stopped = run({cell.id: tests.get(cell.id, cell.source) for cell in cells}, sandbox)
    hidden, later = run({cell.id: cell.source for cell in cells if cell.id not in stopped}, sandbox)
    stopped |= later
    notes = []
    for cell in cells:
        cell.outputs = (hidden if cell.id in later else shown)[cell.id]
        name = cell.id if "nbgrader" in cell.metadata else "an added cell"
        if is_grade(cell) and cell.id not in stopped:
            # To nbgrader, a test has passed if it has no output.
            failures = errors(hidden[cell.id])
            cell.outputs = failures and (errors(shown[cell.id]) or [_hint(failures[0], cell)])
        raised = [output.ename for output in errors(cell.outputs)]
        if cell.id in stopped:
            notes.append(f"{name} {stopped[cell.id]}")
        elif "MemoryError" in raised:
            notes.append(f"{name} ran out of memory")
        elif raised and "nbgrader" in cell.metadata and not (is_solution(cell) or is_grade(cell)):
            notes.append(f"the given cell {name} failed, as it does not in the model solution")
    return notes


def _hint(failure: NotebookNode, test: NotebookNode) -> NotebookNode:
    """Describe a hidden case's failure in words that no student wrote."""
    asserts = [node for node in ast.walk(ast.parse(test.source)) if isinstance(node, ast.Assert)]
    if failure.evalue in [node.msg.value for node in asserts if isinstance(node.msg, ast.Constant)]:
        return error("AssertionError", failure.evalue)
    return error(failure.ename if failure.ename in vars(builtins) else "Error", "in a hidden case")


def run(sources: dict[str, str], sandbox: Sandbox) -> tuple[Outputs, dict[str, str]]:
    """Return each cell's outputs, and the reason for each cell that did not run to its end."""
    outputs: Outputs = {}
    stopped: dict[str, str] = {}
    for _ in range(_MOST_RESTARTS):
        with _start(sandbox) as client:
            try:
                for name in (name for name in sources if name not in stopped):
                    outputs[name] = _run_cell(client, sources[name], sandbox)
                break
            except _Stopped as reason:
                stopped[name] = str(reason)  # start again without this cell
    else:
        unreached = [name for name in sources if name not in outputs | stopped]
        stopped |= dict.fromkeys(unreached, f"was not run, after {_MOST_RESTARTS} such cells")
    for name, why in stopped.items():
        outputs[name] = [error("Stopped", f"This cell {why}.")]
    return outputs, stopped


@contextmanager
def _start(sandbox: Sandbox) -> Iterator[BlockingKernelClient]:
    """Start this environment's Python, whatever kernels the user has, in an empty folder."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        manager.connection_file = str(folder / ".kernel.json")
        if os.name == "posix":
            manager.transport, manager.ip = "ipc", str(folder / ".kernel")
        assert manager.kernel_spec
        launch = [sys.executable, "-m", "ipykernel_launcher", "-f", manager.connection_file]
        manager.kernel_spec.argv = [*sandbox.command(folder), *launch]
        variables = sandbox.variables(folder)
        manager.start_kernel(cwd=name, env=variables, stdout=DEVNULL, stderr=DEVNULL)
        client = manager.blocking_client()
        try:
            client.start_channels(hb=False)
            try:
                client.wait_for_ready(timeout=120)
            except RuntimeError as fault:  # no fault of the student's, so it must cost no marks
                raise SystemExit(f"{fault}. Run `make setup`, or allow more MEMORY=.") from fault
            yield client
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


def _run_cell(client: BlockingKernelClient, source: str, sandbox: Sandbox) -> list[NotebookNode]:
    request = client.execute(source, allow_stdin=False, stop_on_error=False)
    deadline = time.monotonic() + sandbox.timeout

    def receive(channel: Callable) -> Iterator[dict]:
        checked = time.monotonic()
        while time.monotonic() < deadline:
            if time.monotonic() > checked + 0.2:
                _check(client.parent, sandbox)
                checked = time.monotonic()
            with suppress(queue.Empty):
                message = channel(timeout=0.2)
                if message["parent_header"].get("msg_id") == request:
                    yield message["content"]
        raise _Stopped(f"{TIMED_OUT} after {sandbox.timeout:g} s")

    outputs: list[NotebookNode] = []
    for content in receive(client.get_iopub_msg):
        if content.get("execution_state") == "idle":
            break
        bundle = content.get("data", {"text/plain": content.get("text")})
        if isinstance(bundle, dict) and len(outputs) < _MOST_OUTPUTS:
            kinds = [kind for kind in _LONGEST if isinstance(bundle.get(kind), str)]
            if data := {kind: bundle[kind][: _LONGEST[kind]] for kind in kinds}:
                outputs.append(v4.new_output("display_data", data))
    reply = next(receive(client.get_shell_msg))
    if any(item.get("source") == "ask_exit" for item in reply.get("payload", [])):
        raise _Stopped("killed the kernel")
    # What is still held after a MemoryError would make later cells fail.
    _check(client.parent, sandbox, share=0.5 if reply.get("ename") == "MemoryError" else 1)
    if reply["status"] != "ok":
        outputs.append(error(str(reply.get("ename", "Error")), str(reply.get("evalue", ""))))
    return outputs


def _check(manager: Any, sandbox: Sandbox, share: float = 1) -> None:
    """Limit the sum of the processes' memory. The system limits only each one, in the sandbox."""
    if not manager.is_alive():
        raise _Stopped("killed the kernel")
    used = 0
    with suppress(psutil.Error):  # a process may end at any moment
        top = psutil.Process(manager.provisioner.pid)
        for process in [top, *top.children(recursive=True)]:
            with suppress(psutil.Error):
                # Unlike rss, pss counts only once what forked processes share.
                sizes = process.memory_full_info() if psutil.LINUX else process.memory_info()
                used += getattr(sizes, "pss", sizes.rss)
    if used > share * sandbox.memory * 1e9:
        raise _Stopped(f"ran out of its {sandbox.memory:g} GB of memory")


def error(name: str, message: str) -> NotebookNode:
    return v4.new_output("error", ename=name[:100], evalue=message[:500], traceback=[])


def errors(outputs: list[NotebookNode]) -> list[NotebookNode]:
    return [output for output in outputs if output.output_type == "error"]
