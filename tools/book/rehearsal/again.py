"""A cell must print what the book shows, and give the same output again after Run All."""

from collections.abc import Iterator

from tools.book.rehearsal.notebook import Notebook

_ADVICE = (
    "Give it its own generator, with a seed. Or look for an object that is changed in place, "
    "or for a name that it, or a function that it calls, reads and some cell assigns again."
)


def faults(notebook: Notebook) -> Iterator[str]:
    starter = ""
    for cell in notebook.cells:
        # Word by word and in any order, because a kernel interleaves text and figures.
        words = sorted(notebook.first[cell].text.split())
        if cell.printed is not None and words != sorted(cell.printed.split()):
            yield (
                f"{cell.place}: in a student's notebook, this cell prints other than its snapshot. "
                "If that is current, it depends on a cell tagged remove-cell or solution."
            )
        notebook.rewind()
        if cell.has("starter"):
            starter = cell.source
        elif cell.has("self-check"):  # or it would check the solution, which a student lacks
            notebook.run(starter)
        output = notebook.run(cell.source)
        if changes := [output.error] if output.error else notebook.first[cell].changes_to(output):
            then, now = notebook.after[cell], notebook.after[notebook.cells[-1]]
            rebound = sorted(name for name in cell.reads() if then.get(name) is not now.get(name))
            heading = f"{cell.place}: run again after Run All, this cell gives something else."
            advice = f"Later cells assign {rebound} again: rename them." if rebound else _ADVICE
            yield "\n".join([heading, advice, *changes[:6]])
