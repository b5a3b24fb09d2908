"""Note what each figure shows as it is rendered, in the kernels that record and replay snapshots.

No kernel of a reader or of the site's build loads this.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from IPython import get_ipython
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from tools.book.figure_summary import summary


def start(*, render: bool) -> str:
    """Return the code that starts the watch in a kernel. It leaves no name behind."""
    return (
        f"__import__('sys').path.append({str(Path(__file__).parents[2])!r})\n"
        f"__import__('importlib').import_module({__name__!r}).annotate_outputs({render})"
    )


class Watch:
    """Collects the summary of each figure that is shown, or saved as a frame of a slider."""

    def __init__(self, render: bool) -> None:
        self.render = render  # if not, a blank stands in for each picture, which is much quicker
        self._lines: list[str] = []
        original = FigureCanvasBase.print_figure

        def print_figure(canvas: FigureCanvasBase, *arguments: Any, **options: Any) -> Any:
            self._lines += summary(canvas.figure)
            shown = canvas if self.render else Figure(figsize=(0.1, 0.1)).canvas
            return original(shown, *arguments, **options)

        FigureCanvasBase.print_figure = print_figure  # type: ignore[method-assign, assignment]

    def take(self) -> list[str]:
        lines, self._lines = self._lines, []
        return lines


def annotate_outputs(render: bool) -> None:
    """Put the summaries into the metadata of the output that shows the figures."""
    watch = Watch(render)

    def annotate(message: dict[str, Any]) -> dict[str, Any]:
        if message["msg_type"] == "display_data" and (lines := watch.take()):
            message["content"]["metadata"] = message["content"]["metadata"] | {"shows": lines}
        return message

    get_ipython().display_pub.register_hook(annotate)


def shown(outputs: Iterable[dict[str, Any]]) -> list[str]:
    """Return the summaries that a cell's outputs carry."""
    return [line for output in outputs for line in output.get("metadata", {}).get("shows", [])]
