"""The chart of a Pareto front."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes

from swarmids.report.drawing import Drawing, Rows, drawn, legend, ticks
from swarmids.report.formats import csv_text
from swarmids.report.styles import styles_of
from swarmids.selection.subsets import Candidate
from swarmids.support.errors import InputError
from swarmids.support.output import atomic_write

Front = Sequence[Candidate]


def pareto_chart(front: Front | Mapping[str, Front], path: str | Path | None = None) -> str:
    """Draw validation error against the cost of the features, for one Pareto front or several.

    Parameters
    ----------
    front : list, or dict of str to list
        A fitted `SwarmSelector`'s `pareto_front_`, or several by their names in the legend.
    path : str or pathlib.Path, optional
        A file to write: the chart if its name ends in ".svg" or ".pdf", or its points for ".csv".

    Returns
    -------
    str
        The chart as SVG.

    Raises
    ------
    InputError
        If a front is empty, or the file cannot be written.

    Examples
    --------
    >>> import numpy as np
    >>> from swarmids import SwarmSelector
    >>> X = np.random.default_rng(0).random((200, 6))
    >>> selector = SwarmSelector(optimizer="nsga2", max_evaluations=60).fit(X, X[:, 1] > X[:, 2])
    >>> "<svg" in pareto_chart({"nsga2": selector.pareto_front_})
    True
    """
    fronts = front if isinstance(front, Mapping) else {"Pareto front": front}
    if not all(isinstance(each, list | tuple) for each in fronts.values()):
        raise InputError("Give a fitted selector's pareto_front_, or a dict of several by name.")
    if not fronts or not all(fronts.values()):
        raise InputError("The front is empty, as it is for the optimizer 'none'.")
    chart = _fronts(fronts)
    if path is not None:
        content = _in_format(chart, Path(path))
        with atomic_write(path) as file:
            file.write(content)
    return str(chart)


def _in_format(chart: Drawing, path: Path) -> bytes:
    match path.suffix.lower():
        case ".svg":
            return chart.encode()
        case ".pdf":
            return chart.pdf("Pareto front", "Validation error against the cost of the features.")
        case ".csv":
            return csv_text(chart.rows).encode()
    raise InputError(f"The chart's name must end in .svg, .pdf or .csv; not {str(path)!r}.")


@drawn
def _fronts(axes: Axes, fronts: Mapping[str, Front]) -> Rows:
    lines, styles = [], styles_of(fronts)
    rows: Rows = [("method", "cost", "error")]
    for name, front in fronts.items():
        costs, errors = zip(*((item.cost, item.error) for item in front), strict=True)
        style = styles[name]._asdict()
        lines += axes.plot(costs, errors, markersize=4, drawstyle="steps-post", **style)
        rows += [(name, item.cost, item.error) for item in front]
    counted = all(item.cost == item.support.sum() for front in fronts.values() for item in front)
    ticks(axes.xaxis, "Features" if counted else "Cost of the features")
    ticks(axes.yaxis, "Validation error", percent=True)
    legend(axes, lines, list(fronts))
    return rows
