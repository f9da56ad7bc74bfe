"""The charts. Each takes its series by name, and returns the numbers that it drew."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from swarmids.report.drawing import (
    CHAR_WIDTH,
    FAINT,
    HEIGHT,
    INK,
    SOFT,
    Rows,
    drawn,
    frame,
    label,
    legend,
    ticks,
)
from swarmids.report.styles import COLOURS, Style

MAX_LINES = 8
MAX_BARS = 12
MAX_DOTS = 1000
# A ROC curve is kept as its detection rate at these false-alarm rates.
FALSE_ALARM_RATES = np.geomspace(1e-4, 1, 81)
ATTACK_RATES = np.geomspace(1e-4, 0.5, 50)

Point = tuple[float, float]  # a false-alarm rate and a detection rate
Styles = Mapping[str, Style] | None  # by series


@drawn
def convergence(
    axes: Axes, histories: Mapping[str, Sequence[np.ndarray]], styles: Styles = None
) -> Rows:
    """The mean of each method's histories. Its rows also have the best and the worst."""
    rows: Rows = [("method", "evaluations", "mean", "best", "worst")]
    budget = max(len(run) for runs in histories.values() for run in runs)
    steps = np.unique(np.linspace(0, budget - 1, 150).astype(int))
    lines, means = [], []
    for (name, runs), options in zip(
        histories.items(), _line_options(histories, styles), strict=True
    ):
        # A search that stopped early keeps its last value.
        best = np.array([run[np.minimum(steps, len(run) - 1)] for run in runs])
        means.append(best.mean(axis=0))
        lines += axes.plot(steps + 1, means[-1], drawstyle="steps-post", **options)
        rows += _points(name, steps + 1, means[-1], best.min(axis=0), best.max(axis=0))
    if len(lines) == 1:
        _zoom(axes, means[0], keep=0.95)
        axes.fill_between(steps + 1, means[0], step="post", alpha=0.1, color=COLOURS[0], lw=0)
    else:
        # Curves differ little, and only late, so the axis leaves out their first steep fall.
        low, last = np.nanmin(means), np.nanmax(np.array(means)[:, -1])
        early = np.nanmedian(np.array(means)[:, len(steps) // 8])
        room = max(last - low, min(early - low, 3 * (last - low))) or abs(low) or 0.01
        axes.set_ylim(low - 0.08 * room, low + 1.3 * room)
    axes.set_xlim(left=0)
    ticks(axes.xaxis, "Subsets evaluated")
    ticks(axes.yaxis, "Best fitness")
    legend(axes, lines, list(histories))
    return rows


@drawn
def error_by_size(
    axes: Axes,
    fronts: Mapping[str, Mapping[int, float]],
    tried: np.ndarray | None = None,
    styles: Styles = None,
) -> Rows:
    """The lowest error that each method found with at most so many features.

    `tried` has a row of size and error for each subset of one search, the fittest first.
    """
    lines, names = [], list(fronts)
    rows: Rows = [("method", "features", "error")]
    for name, front in fronts.items():
        sizes = sorted(front)
        errors = np.minimum.accumulate([front[size] for size in sizes])
        options = styles[name]._asdict() if styles else {"marker": "o"}
        lines += axes.plot(sizes, errors, markersize=3.5, linewidth=1.3, **options)
        rows += _points(name, sizes, errors)
    _zoom(axes, np.concatenate([line.get_ydata() for line in lines]), keep=0.9)
    if tried is not None:
        sizes, errors = tried[:: ceil(len(tried) / MAX_DOTS)].T
        scattered = sizes + np.random.default_rng(0).uniform(-0.35, 0.35, len(sizes))
        lines += axes.plot(scattered, errors, ".", color=COLOURS[2], alpha=0.35, mew=0, zorder=1)
        lines.append(_mark(axes, tried[0, 0], tried[0, 1], COLOURS[1]))
        names += ["Tried", "Fittest"]
        _zoom(axes, errors, keep=0.8)
        axes.set_xlim(0, max(min(sizes.max(), 1.5 * np.quantile(sizes, 0.95)), sizes[0]) + 1)
    ticks(axes.xaxis, "Features")
    ticks(axes.yaxis, "Validation error", percent=True)
    legend(axes, lines, names)
    return rows


@drawn
def bars(
    axes: Axes, shares: Sequence[tuple[str, float]], title: str, colour: str = COLOURS[0]
) -> Rows:
    names = [label(name, 28) for name, _ in shares]
    frame(axes, height=HEIGHT, left=0.15 + CHAR_WIDTH * max(map(len, names)))
    places, values = range(len(names)), [share for _, share in shares]
    axes.barh(places, 1, height=0.62, color=FAINT, alpha=0.55)
    axes.barh(places, values, height=0.62, color=colour)
    for place, value in zip(places, values, strict=True):
        axes.text(1.02, place, f"{value:.1%}".replace(".0%", "%"), va="center", color=SOFT)
    axes.set_yticks(places, names, color=INK)
    spare = max(0, 5 - len(names)) / 2
    axes.set(xlim=(0, 1.13), ylim=(len(names) - 0.4 + spare, -0.6 - spare))
    axes.grid(False)
    axes.spines["bottom"].set_bounds(0, 1)
    ticks(axes.xaxis, title, percent=True, at=[0, 0.5, 1])
    return [("name", "share"), *shares]


@drawn
def roc(axes: Axes, curves: Mapping[str, tuple[np.ndarray, Point]], styles: Styles = None) -> Rows:
    """Each curve, with a dot where its detector stands."""
    lines = []
    rows: Rows = [("method", "false_alarm_rate", "detection_rate", "in_use")]
    for (name, (curve, point)), options in zip(
        curves.items(), _line_options(curves, styles), strict=True
    ):
        (line,) = axes.plot(FALSE_ALARM_RATES, curve, **options)
        false_alarms, detection = point
        rows += [(*row, False) for row in _points(name, FALSE_ALARM_RATES, curve)]
        rows.append((name, *point, True))
        _mark(axes, max(false_alarms, FALSE_ALARM_RATES[0]), detection, line.get_color())
        lines.append(line)
    if len(lines) == 1:
        axes.fill_between(FALSE_ALARM_RATES, curve, alpha=0.1, color=COLOURS[0], linewidth=0)
    lowest = min(min(curve[0], point[1]) for curve, point in curves.values())
    floor = max(level for level in (0, 0.6, 0.8, 0.96) if level <= lowest)
    _rates(axes, "False alarms", "Detection rate", FALSE_ALARM_RATES, floor)
    legend(axes, lines, list(curves))
    return rows


@drawn
def precision(axes: Axes, points: Mapping[str, Point], styles: Styles = None) -> Rows:
    """The share of alerts that would be real, by Bayes' rule, as attacks grow rare."""
    lines = []
    rows: Rows = [("method", "attack_rate", "precision")]
    for name, options in zip(points, _line_options(points, styles), strict=True):
        false_alarms, detection = points[name]
        real = detection * ATTACK_RATES
        shares = real / (real + false_alarms * (1 - ATTACK_RATES))
        lines += axes.plot(ATTACK_RATES, shares, **options)
        rows += _points(name, ATTACK_RATES, shares)
    _rates(axes, "Attacks among all records", "Precision", ATTACK_RATES)
    legend(axes, lines, list(points))
    return rows


@drawn
def critical_difference(
    axes: Axes,
    ranks: Mapping[str, float],
    difference: float,
    applies: bool = True,
    styles: Styles = None,
) -> Rows:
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
        options = styles[name]._asdict() if styles else {"color": SOFT}
        axes.plot([rank, rank, edge_x], [0, row, row], lw=1, ms=4.5, markevery=[1], **options)
        text = f"\u00a0{label(name, 22)} ({rank:.2f})\u00a0"
        axes.text(edge_x, row, text, ha="right" if better else "left", va="center")
    for place, (low, high) in enumerate(groups):
        axes.plot([low, high], [0.6 + 0.45 * place] * 2, INK, linewidth=3, marker=".")
    axes.set(xlim=(1 - margin, count + margin), ylim=(first + half, 0), yticks=[])
    axes.xaxis.tick_top()
    axes.spines["bottom"].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, count), color=SOFT)
    title = f"Mean rank; 1 is best. Critical difference: {difference:.2f}"
    title += ", which does not apply" * (
        not applies and bool(np.ptp([*ranks.values()]) > difference)
    )
    ticks(axes.xaxis, title, at=range(1, count + 1, ceil(count / 16)))
    return [("method", "mean_rank", "critical_difference"), *((*row, difference) for row in order)]


def rank_groups(ranks: Sequence[float], difference: float) -> list[tuple[float, float]]:
    """The ends of each longest run of two or more rising ranks that lie within `difference`."""
    reach = {max(r for r in ranks if r - low <= difference): low for low in reversed(ranks)}
    return sorted((low, high) for high, low in reach.items() if low < high or ranks.count(low) > 1)


def _line_options(series: Mapping[str, Any], styles: Styles) -> list[dict[str, Any]]:
    """How to draw each curve. Markers are staggered, so that curves which coincide all show."""
    if styles is None:
        return [{} for _ in series]
    return [
        styles[name]._asdict()
        | {"markevery": (0.24 * (place + 0.5) / len(series), 0.24), "ms": 4.5, "lw": 1.3}
        for place, name in enumerate(series)
    ]


def _points(name: str, *columns: Any) -> Rows:
    return list(zip(repeat(name), *(np.asarray(column).tolist() for column in columns)))


def _mark(axes: Axes, x: float, y: float, colour: Any) -> Any:
    (dot,) = axes.plot(x, y, "o", color=colour, markersize=8, mec="white", clip_on=False, zorder=5)
    return dot


def _rates(axes: Axes, across: str, up: str, rates: np.ndarray, floor: float = 0) -> None:
    axes.set(xscale="log", xlim=(rates[0], rates[-1]), ylim=(floor, 1 + 0.03 * (1 - floor)))
    powers = [power for power in (1e-4, 1e-3, 1e-2, 0.1, 1) if power <= rates[-1]]
    ticks(axes.xaxis, across, percent=True, at=powers)
    ticks(axes.yaxis, up, percent=True, at=np.linspace(floor, 1, 5).tolist())


def _zoom(axes: Axes, values: np.ndarray, keep: float) -> None:
    """Fit the y axis to the lowest `keep` of the values, so that a few high ones flatten none."""
    finite = values[np.isfinite(values)]
    low, high = finite.min(), np.quantile(finite, keep, method="higher")
    room = max(high - low, low) or 0.01
    axes.set_ylim(max(low - 0.15 * room, -0.03 * room), high + 0.35 * room)
