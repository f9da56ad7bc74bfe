"""The chart of a Pareto front."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes

from swarmids.report.drawing import drawn, legend, ticks
from swarmids.selection.subsets import Candidate
from swarmids.support.errors import InputError
from swarmids.support.output import atomic_write, expand_user

Front = Sequence[Candidate]


def pareto_chart(front: Front | Mapping[str, Front], path: str | Path | None = None) -> str:
    """Draw validation error against the cost of the features, for one Pareto front or several.

    Parameters
    ----------
    front : list, or dict of str to list
        A fitted `SwarmSelector`'s `pareto_front_`, or several by their names in the legend.
    path : str or pathlib.Path, optional
        A file to write the chart to. Its name must end in ".svg".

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
    if not fronts or not all(fronts.values()):
        raise InputError("The front is empty, as it is for the optimizer 'none'.")
    if path is not None and Path(path).suffix.lower() != ".svg":
        raise InputError(f"The chart is SVG, so its name must end in .svg; not {str(path)!r}.")
    svg = _fronts(fronts)
    if path is not None:
        with atomic_write(expand_user(path)) as file:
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
