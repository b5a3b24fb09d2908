"""Turn a file of `problems/` into nbgrader's source notebook for one seed.

docs/writing-a-chapter.md describes the markup.
"""

import ast
import hashlib
import re
from pathlib import Path
from typing import Any

import jupytext
import numpy as np
from nbformat import NotebookNode, v4

from tools.environment import ROOT

_PLACEHOLDER = re.compile(r"<<(.+?)(?::(\.\d+[fg]))?>>")
_INSTRUCTIONS = """\
Write only in the cells that say so, in place of `YOUR ANSWER HERE` or of
`raise NotImplementedError()`. You may add cells of your own, and written answers may hold LaTeX and
pasted images. Keep the given cells and the name of the file, and hand in this one notebook: other
files are not read.

The notebook is graded by running it from the top, so try *Restart Kernel and Run All Cells* first.
Each cell should take a few seconds at most. The given cells are restored before grading, and most
test cells gain hidden cases. A test cell earns its marks when all its cases pass, to six
significant figures."""
# Defined again in each cell, so that no name of a student's can stand in for it.
_AGREES = """\
def agrees(answer, expected):
    import numpy
    answer, expected = numpy.asarray(answer, dtype=float).ravel(), numpy.ravel(expected)
    return len(answer) == len(expected) and (
        numpy.abs(answer - expected) <= 1e-9 + 1e-6 * numpy.abs(expected)
    ).all()
"""


def sources() -> list[Path]:
    return sorted(ROOT.glob("problems/*.md"))


def instantiate(path: Path, seed: int) -> NotebookNode:
    """Return the set with this seed's numbers, its solutions and its hidden tests."""
    names = _first_names(path.stem, seed)
    cells: list[NotebookNode] = []
    for position, cell in enumerate(jupytext.read(path, fmt="md:myst").cells, 1):
        try:
            if "parameters" in cell.metadata.get("tags", []):
                exec(cell.source, names)
            else:
                cells.append(_cell(cell, f"given-{len(cells) + 1}", names))
        except Exception as error:
            raise ValueError(f"{path.name}, cell {position}, seed {seed}: {error!r}") from error
    ids = [cell.id for cell in cells]
    if repeated := {name for name in ids if ids.count(name) > 1}:
        raise ValueError(f"{path.name} has two cells called {repeated.pop()}")
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    return v4.new_notebook(cells=cells, metadata={"kernelspec": kernel, "goodsim": {"seed": seed}})


def _first_names(name: str, seed: int) -> dict[str, Any]:
    # Hashed, so that each set has numbers of its own.
    rng = np.random.default_rng(list(hashlib.sha256(f"{name} {seed}".encode()).digest()))
    return {
        "rng": rng,
        "number": lambda low, high, digits=3: round(float(rng.uniform(low, high)), digits),
        "seed": lambda: int(rng.integers(10**6)),
        "instructions": _INSTRUCTIONS,
    }


def _cell(cell: NotebookNode, default_name: str, names: dict[str, Any]) -> NotebookNode:
    if unknown := set(cell.metadata) - {"answer", "test", "points"}:
        raise ValueError(f"unknown option {unknown.pop()}")
    answer, test = cell.metadata.get("answer"), cell.metadata.get("test")
    is_code = cell.cell_type == "code"
    graded = bool(test or (answer and not is_code))
    _check_markers(cell.source, "HIDDEN TESTS" if test else "SOLUTION" if answer else None)
    source = _PLACEHOLDER.sub(lambda m: format(eval(m[1], names), m[2] or ""), cell.source)
    if test:
        source = _with_expected_values(source, names)
    elif is_code and not answer:
        exec(source, names)  # the given helpers make the tests' cases

    name = answer or test or default_name
    options = {"schema_version": 3, "grade_id": name, "grade": graded, "task": False}
    options |= {"solution": bool(answer), "locked": not answer}
    if graded:
        options["points"] = cell.metadata["points"]
    new = v4.new_code_cell if is_code else v4.new_markdown_cell
    return new(source.strip(), id=name, metadata={"nbgrader": options})


def _check_markers(source: str, kind: str | None) -> None:
    """A misspelt or misplaced marker would hand out what it was meant to hide."""
    found = re.findall(r"(?im)^\s*(#+ *(?:BEGIN|END) .*?)\s*$", source)
    if found != [f"### BEGIN {kind}", f"### END {kind}"] * (len(found) // 2):
        raise ValueError(f"the markers {found} are misspelt, unpaired or in the wrong kind of cell")


def _with_expected_values(source: str, names: dict[str, Any]) -> str:
    """Replace each `expect(call)` by an assertion of what the call gives in `names`."""
    lines, hidden = [], False
    for line in source.splitlines():
        if line.startswith("expect("):
            tree: Any = ast.parse(line, mode="eval")
            call, *hint = map(ast.unparse, tree.body.args)
            value = np.asarray(eval(call, names), dtype=float)
            expected = np.vectorize(lambda v: float(f"{v:.9g}"))(value).tolist()
            if hidden:
                line = f"assert agrees({call}, {expected}), {hint[0]}"
            else:
                line = f"np.testing.assert_allclose(\n    {call},\n    {expected}, rtol=1e-6,\n)"
        elif line.startswith(("### BEGIN", "### END")):
            hidden = not hidden
            line += f"\n{_AGREES}" * hidden
        lines.append(line)
    return "\n".join(lines)
