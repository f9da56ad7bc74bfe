"""The charts. Each takes its series by name."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from swarmids.report.drawing import (
    COLOURS,
    FAINT,
    HEIGHT,
    INK,
    LETTER,
    SOFT,
    drawn,
    frame,
    label,
    legend,
    ticks,
)

MOST_LINES = len(COLOURS)
MOST_BARS = 12
MOST_DOTS = 1000
# A ROC curve is kept as its detection rate at these false-alarm rates.
FALSE_ALARM_RATES = np.geomspace(1e-4, 1, 81)
ATTACK_RATES = np.geomspace(1e-4, 0.5, 50)

Point = tuple[float, float]  # a false-alarm rate and a detection rate


@drawn
def convergence(axes: Axes, histories: Mapping[str, Sequence[np.ndarray]]) -> None:
    """The median of each method's histories, in a band from the best to the worst."""
    lines = []
    for runs in histories.values():
        steps = np.unique(np.linspace(0, max(map(len, runs)) - 1, 150).astype(int))
        # A search that stopped early keeps its last value.
        best = np.array([run[np.minimum(steps, len(run) - 1)] for run in runs])
        (line,) = axes.plot(steps + 1, np.median(best, axis=0), drawstyle="steps-post")
        axes.fill_between(
            steps + 1, best.min(axis=0), best.max(axis=0),
            step="post", color=line.get_color(), alpha=0.13, linewidth=0,
        )  # fmt: skip
        lines.append(line)
    _zoom(axes, np.concatenate([line.get_ydata() for line in lines]), keep=0.95)
    if len(best) == len(lines) == 1:
        axes.fill_between(steps + 1, best[0], step="post", alpha=0.1, color=COLOURS[0], linewidth=0)
    axes.set_xlim(left=0)
    ticks(axes.xaxis, "Subsets evaluated")
    ticks(axes.yaxis, "Best fitness")
    legend(axes, lines, list(histories))


@drawn
def error_by_size(
    axes: Axes, fronts: Mapping[str, Mapping[int, float]], tried: np.ndarray | None = None
) -> None:
    """The lowest error that each method found with at most so many features.

    `tried` has a row of size and error for each subset of one search, the fittest first.
    """
    lines, names = [], list(fronts)
    for front in fronts.values():
        sizes = sorted(front)
        errors = np.minimum.accumulate([front[size] for size in sizes])
        lines += axes.plot(sizes, errors, marker="o", markersize=3)
    _zoom(axes, np.concatenate([line.get_ydata() for line in lines]), keep=0.9)
    if tried is not None:
        sizes, errors = tried[:: ceil(len(tried) / MOST_DOTS)].T
        scattered = sizes + np.random.default_rng(0).uniform(-0.35, 0.35, len(sizes))
        lines += axes.plot(scattered, errors, ".", color=COLOURS[2], alpha=0.35, mew=0, zorder=1)
        lines.append(_mark(axes, tried[0, 0], tried[0, 1], COLOURS[1]))
        names += ["Tried", "Fittest"]
        _zoom(axes, errors, keep=0.8)
        axes.set_xlim(0, max(min(sizes.max(), 1.5 * np.quantile(sizes, 0.95)), sizes[0]) + 1)
    ticks(axes.xaxis, "Features")
    ticks(axes.yaxis, "Validation error", percent=True)
    legend(axes, lines, names)


@drawn
def bars(axes: Axes, shares: Sequence[tuple[str, float]], title: str) -> None:
    names = [label(name, 28) for name, _ in shares]
    frame(axes, height=HEIGHT, left=0.15 + LETTER * max(map(len, names)))
    places, values = range(len(names)), [share for _, share in shares]
    axes.barh(places, 1, height=0.62, color=FAINT, alpha=0.55)
    axes.barh(places, values, height=0.62)
    for place, value in zip(places, values, strict=True):
        axes.text(1.02, place, f"{value:.1%}".replace(".0%", "%"), va="center", color=SOFT)
    axes.set_yticks(places, names, color=INK)
    spare = max(0, 5 - len(names)) / 2
    axes.set(xlim=(0, 1.13), ylim=(len(names) - 0.4 + spare, -0.6 - spare))
    axes.grid(False)
    axes.spines["bottom"].set_bounds(0, 1)
    ticks(axes.xaxis, title, percent=True, at=[0, 0.5, 1])


@drawn
def roc(axes: Axes, curves: Mapping[str, tuple[np.ndarray, Point]]) -> None:
    """Each curve, with a dot where its detector stands."""
    lines = []
    for curve, (false_alarms, detection) in curves.values():
        (line,) = axes.plot(FALSE_ALARM_RATES, curve)
        _mark(axes, max(false_alarms, FALSE_ALARM_RATES[0]), detection, line.get_color())
        lines.append(line)
    if len(lines) == 1:
        axes.fill_between(FALSE_ALARM_RATES, curve, alpha=0.1, color=COLOURS[0], linewidth=0)
    lowest = min(min(curve[0], point[1]) for curve, point in curves.values())
    floor = max(level for level in (0, 0.6, 0.8, 0.96) if level <= lowest)
    _rates(axes, "False alarms", "Detection rate", FALSE_ALARM_RATES, floor)
    legend(axes, lines, list(curves))


@drawn
def precision(axes: Axes, points: Mapping[str, Point]) -> None:
    """The share of alerts that would be real, by Bayes' rule, as attacks grow rare."""
    lines = []
    for false_alarms, detection in points.values():
        real = detection * ATTACK_RATES
        lines += axes.plot(ATTACK_RATES, real / (real + false_alarms * (1 - ATTACK_RATES)))
    _rates(axes, "Attacks among all records", "Precision", ATTACK_RATES)
    legend(axes, lines, list(points))


@drawn
def critical_difference(
    axes: Axes, ranks: Mapping[str, float], difference: float, applies: bool = True
) -> None:
    """Demšar's chart: mean ranks on an axis, and a bar under those that cannot be told apart.

    Unless the difference `applies`, one bar joins them all.
    """
    order = sorted(ranks.items(), key=lambda item: item[1])
    count, half = len(order), ceil(len(order) / 2)
    groups = rank_groups([rank for _, rank in order], difference if applies else np.inf)
    first = 1 + 0.45 * len(groups)
    margin = 0.3 * (count - 1)
    frame(axes, width=9, height=0.95 + 0.19 * (first + half), left=0.1, top=0.3)
    for place, (name, rank) in enumerate(order):
        better = place < half
        row, edge = (first + place, 1) if better else (first + count - 1 - place, count)
        edge_x = edge + (-0.05 if better else 0.05) * margin
        axes.plot([rank, rank, edge_x], [0, row, row], color=SOFT, linewidth=0.7)
        text = f"\u00a0{label(name, 22)} ({rank:.2f})\u00a0"
        axes.text(edge_x, row, text, ha="right" if better else "left", va="center")
    for place, (low, high) in enumerate(groups):
        axes.plot([low, high], [0.6 + 0.45 * place] * 2, COLOURS[0], linewidth=3, marker=".")
    axes.set(xlim=(1 - margin, count + margin), ylim=(first + half, 0), yticks=[])
    axes.xaxis.tick_top()
    axes.spines["bottom"].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, count), color=SOFT)
    title = f"Mean rank; 1 is best. Critical difference: {difference:.2f}"
    title += ", which does not apply" * (
        not applies and bool(np.ptp([*ranks.values()]) > difference)
    )
    ticks(axes.xaxis, title, at=range(1, count + 1, ceil(count / 16)))


def rank_groups(ranks: Sequence[float], difference: float) -> list[tuple[float, float]]:
    """The ends of each longest run of two or more rising ranks that lie within `difference`."""
    reach = {max(r for r in ranks if r - low <= difference): low for low in reversed(ranks)}
    return sorted((low, high) for high, low in reach.items() if low < high or ranks.count(low) > 1)


def _mark(axes: Axes, x: float, y: float, colour: Any) -> Any:
    (dot,) = axes.plot(x, y, "o", color=colour, markersize=8, mec="white", clip_on=False, zorder=5)
    return dot


def _rates(axes: Axes, across: str, up: str, rates: np.ndarray, floor: float = 0) -> None:
    axes.set(xscale="log", xlim=(rates[0], rates[-1]), ylim=(floor, 1 + 0.03 * (1 - floor)))
    powers = [power for power in (1e-4, 1e-3, 1e-2, 0.1, 1) if power <= rates[-1]]
    ticks(axes.xaxis, across, percent=True, at=powers)
    ticks(axes.yaxis, up, percent=True, at=np.linspace(floor, 1, 5).tolist())


def _zoom(axes: Axes, values: np.ndarray, keep: float) -> None:
    """Let the first, wild values leave the chart, so that the ones that matter can be read."""
    finite = values[np.isfinite(values)]
    low, high = finite.min(), np.quantile(finite, keep, method="higher")
    room = max(high - low, low) or 0.01
    axes.set_ylim(max(low - 0.15 * room, -0.03 * room), high + 0.35 * room)
