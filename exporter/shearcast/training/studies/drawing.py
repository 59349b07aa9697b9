"""Plots in one style, with the same bytes every time. matplotlib is loaded only when one is rendered."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#1f5fa8", "#c8560a", "#6b7682"
WIDTH = 9.0  # inches
FORMATS = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
"""With the metadata to leave out."""

_MOST_PANELS_A_ROW = 4
_STYLE = {
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.color": BLUE,
    "lines.markersize": 4,
    "svg.fonttype": "none",
    "svg.hashsalt": "shearcast",
    "text.parse_math": False,  # a $ in a heading is a user's text
}


@dataclass(frozen=True, eq=False)
class Plot:
    draw: Callable[["Figure"], None]
    height: float
    """In inches."""

    def render(self, file_format: str = "png") -> bytes:
        from matplotlib import style
        from matplotlib.figure import Figure

        content = io.BytesIO()
        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            figure = Figure(figsize=(WIDTH, self.height), layout="constrained")
            self.draw(figure)
            figure.savefig(content, format=file_format, dpi=150, metadata=FORMATS[file_format])
        return content.getvalue()


def label(text: str, width: int = 28) -> str:
    """A user's heading on at most two short lines."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.fill(printable, width, max_lines=2, placeholder="…")


def one_above_another(figure: "Figure", heights: tuple[float, float]) -> Any:
    """Two figures inside `figure`, each with margins of its own."""
    return figure.subfigures(2, height_ratios=heights)


def panels(figure: Any, count: int, **sharing: Any) -> list["Axes"]:
    """`count` axes, in rows as even as they can be."""
    rows = rows_for(count)
    grid = figure.subplots(rows, math.ceil(count / rows), squeeze=False, **sharing).ravel()
    for unused in grid[count:]:
        unused.remove()
    return list(grid[:count])


def rows_for(count: int) -> int:
    return math.ceil(count / _MOST_PANELS_A_ROW)


def whole_numbers(axes: "Axes") -> None:
    """For a horizontal axis that counts."""
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
