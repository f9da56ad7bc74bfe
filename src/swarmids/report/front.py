"""The chart of a Pareto front."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes

from swarmids.report.drawing import drawn, legend, ticks
from swarmids.selection.subsets import Candidate
from swarmids.support.errors import InputError
from swarmids.support.output import at_home, written_whole

Front = Sequence[Candidate]


def pareto_chart(front: Front | Mapping[str, Front], path: str | Path | None = None) -> str:
    """Error against cost as SVG, for a selector's `pareto_front_` or for several by name."""
    fronts = front if isinstance(front, Mapping) else {"Pareto front": front}
    if not fronts or not all(fronts.values()):
        raise InputError("The front is empty, as it is for the optimizer 'none'.")
    if path is not None and Path(path).suffix.lower() != ".svg":
        raise InputError(f"The chart is SVG, so its name must end in .svg; not {str(path)!r}.")
    svg = _fronts(fronts)
    if path is not None:
        with written_whole(at_home(path)) as file:
            file.write(svg.encode())
    return svg


@drawn
def _fronts(axes: Axes, fronts: Mapping[str, Front]) -> None:
    lines = []
    for front in fronts.values():
        costs, errors = zip(*((item.cost, item.error) for item in front), strict=True)
        lines += axes.plot(costs, errors, marker="o", markersize=4, drawstyle="steps-post")
    counted = all(item.cost == item.support.sum() for front in fronts.values() for item in front)
    ticks(axes.xaxis, "Features" if counted else "Cost of the features")
    ticks(axes.yaxis, "Validation error", percent=True)
    legend(axes, lines, list(fronts))
