"""The charts and tables that show how well a detector does."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from swarmids.metrics.curves import roc
from swarmids.report import charts
from swarmids.report.charts import Styles
from swarmids.report.page import Block, Chart, ReportTable

MAX_NARROW_CHARS = 40  # what fits across a third of the page


class Detection(NamedTuple):
    """How a detector tells attacks from normal records."""

    curve: np.ndarray  # the detection rate at each of `FALSE_ALARM_RATES`
    false_alarm_rate: float
    detection_rate: float
    normal_rows: float


def roc_curve(
    is_attack: np.ndarray, score: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, float] | None:
    """The curve for a `Detection` and the area under it, if there are records of both kinds."""
    if is_attack.all() or not is_attack.any():
        return None
    false_alarms, detection = roc(is_attack, score, weights)
    area = float(np.trapezoid(detection, false_alarms))
    return np.interp(charts.FALSE_ALARM_RATES, false_alarms, detection), area


def detection_charts(
    detectors: Mapping[str, Detection], suffix: str = "", note: str = "", styles: Styles = None
) -> list[Block]:
    curves = {n: (d.curve, (d.false_alarm_rate, d.detection_rate)) for n, d in detectors.items()}
    # No false alarm among a few records does not promise none among millions.
    points = {
        name: (max(d.false_alarm_rate, 1 / d.normal_rows), d.detection_rate)
        for name, d in detectors.items()
    }
    return [
        Chart(
            f"ROC curve{suffix}",
            f"What each threshold would give. A big dot marks the decision in use. {note}".strip(),
            charts.roc(curves, styles),
        ),
        Chart(
            f"Precision at realistic attack rates{suffix}",
            "The share of alerts that would be real, counting at least one false alarm.",
            charts.precision(points, styles),
        ),
    ]


def confusion_table(
    title: str, counts: Mapping[str, Mapping[str, int]], note: str = "", columns: Sequence[str] = ()
) -> ReportTable:
    """From the count of each predicted class for each actual one."""
    named = dict.fromkeys(name for row in counts.values() for name in row)
    # In the order of the rows, so that the right answers lie on the diagonal.
    predicted = columns or [name for name in {**counts, **named} if name in named]
    rows, shades = [], []
    for actual, row in counts.items():
        cells = [row.get(name, 0) for name in predicted]
        rows.append([actual, *(f"{cell:,}" for cell in cells)])
        # The square root keeps a small share of mistakes visible.
        tints = np.sqrt(np.array(cells) / sum(cells))
        shades.append(list(np.where(np.array(predicted) == actual, tints, -tints)))
    header = ["Actual \\ predicted", *predicted]
    chars = sum(2 + max(map(len, column)) for column in zip(["", *predicted], *rows, strict=True))
    return ReportTable(title, header, rows, note=note, shades=shades, wide=chars > MAX_NARROW_CHARS)
