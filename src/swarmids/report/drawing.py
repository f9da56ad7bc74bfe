"""Matplotlib, set up to draw small charts quickly and to leave users' text as it is."""

import io
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from math import ceil
from typing import Any, Concatenate, ParamSpec

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import Normal
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from swarmids.report.styles import COLOURS
from swarmids.support.output import printable

Arguments = ParamSpec("Arguments")
Rows = list[Sequence[Any]]  # a header, then the points of a chart

INK, SOFT, FAINT = "#16233a", "#5b6880", "#e3e8f0"
WIDTH, HEIGHT = 4.2, 2.75  # inches
CHAR_WIDTH = 0.068  # inches, on average

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "swarmids",  # without it, the names inside an SVG differ on every run
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["Liberation Sans", "Arial", "Helvetica", "DejaVu Sans"],
    "text.color": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.edgecolor": "#c3ccda",
    "axes.labelcolor": SOFT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "lines.linewidth": 1.8,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 7,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
}
# A PDF's letters are outlines: publishers refuse Type 3 fonts, and embedding TrueType is slow.
_PDF_STYLE: dict[Any, Any] = _STYLE | {"path.effects": [Normal()]}


class Drawing(str):
    """A chart as an SVG document, which also has its numbers and can be drawn again as a PDF."""

    rows: Rows
    render: Callable[[str, dict[str, Any]], bytes]

    def pdf(self, title: str, note: str) -> bytes:
        about = {"Title": printable(title), "Subject": printable(note), "CreationDate": None}
        return self.render("pdf", about)


def drawn(
    draw: Callable[Concatenate[Axes, Arguments], Rows | None],
) -> Callable[Arguments, Drawing]:
    """Turn a function that draws on axes, and returns what it drew, into one that gives a chart."""

    @wraps(draw)
    def chart(*arguments: Arguments.args, **options: Arguments.kwargs) -> Drawing:
        rows: Rows = []

        # The figure is made anew for each format, since hundreds would fill the memory.
        def render(kind: str, metadata: dict[str, Any]) -> bytes:
            style = _PDF_STYLE if kind == "pdf" else _STYLE
            with matplotlib.rc_context(style), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph")  # the viewer's fonts draw an SVG's text
                axes = Figure().add_axes((0, 0, 1, 1))
                frame(axes)
                rows[:] = draw(axes, *arguments, **options) or []
                file = io.BytesIO()
                # A PDF has this machine's font, which may be wider than the margins allow for.
                box = "tight" if kind == "pdf" else None
                _figure(axes).savefig(file, format=kind, metadata=metadata, bbox_inches=box)
            return file.getvalue()

        svg = render("svg", dict.fromkeys(["Creator", "Date", "Format", "Type"])).decode()
        drawing = Drawing(svg[svg.index("<svg") :])
        drawing.rows, drawing.render = rows, render
        return drawing

    return chart


def frame(
    axes: Axes, width: float = WIDTH, height: float = HEIGHT, left: float = 0.66, top: float = 0.1
) -> None:
    """Set the size and the margins, in inches. A layout engine would double the cost of a chart."""
    bottom, right = 0.45, 0.2
    _figure(axes).set_size_inches(width, height)
    across, up = width - left - right, height - top - bottom
    axes.set_position((left / width, bottom / height, across / width, up / height))


def legend(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Name the lines above the chart, which grows to make room."""
    labels = [label(name, 30) for name in names]
    columns = max(1, min(len(labels), int(WIDTH / (0.55 + CHAR_WIDTH * max(map(len, labels))))))
    room = 0.17 * ceil(len(labels) / columns)
    frame(axes, height=HEIGHT + room - 0.17, top=room + 0.14)
    _figure(axes).legend(
        handles, labels, loc="upper center", ncols=columns, borderaxespad=0,
        handlelength=2.4, handletextpad=0.5, columnspacing=1.2, labelspacing=0.35,
    )  # fmt: skip


def label(name: str, longest: int) -> str:
    text = printable(name)
    # Cut the middle: names often differ only at their ends, where a footnote's mark also goes.
    return text if len(text) <= longest else f"{text[: longest - 7]}…{text[-6:]}"


def ticks(axis: Any, title: str, *, percent: bool = False, at: Sequence[float] = ()) -> None:
    """Plain numbers on an axis. Matplotlib's own logarithmic ticks would be mathtext."""
    axis.set_label_text(title)
    if at:
        axis.set_ticks(at)
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=not percent))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda v, _: f"{v * 100:g}%" if percent else f"{v:,g}"))


def _figure(axes: Axes) -> Figure:
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure
