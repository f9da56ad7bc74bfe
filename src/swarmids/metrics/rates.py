"""Rates from a confusion table. One that the records cannot define is None, never a guess."""

from collections.abc import Iterable, Sequence
from math import sqrt

import numpy as np

from swarmids.metrics.confusion import attack_or_not

KDD_CLASSES = ("normal", "probe", "dos", "u2r", "r2l")
# The KDD Cup 1999's cost of each mistake: rows actual, columns predicted.
KDD_COSTS = np.array(
    [[0, 1, 2, 2, 2], [1, 0, 2, 2, 2], [2, 1, 0, 2, 2], [3, 2, 2, 0, 2], [4, 2, 2, 2, 0]]
)


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def rates(table: np.ndarray) -> dict[str, float | None]:
    """The rates of a table whose first class is the normal one.

    Accuracy, and those from kappa on, are over all its classes; the rest ask "attack or not".
    """
    (passed, false_alarms), (missed, caught) = attack_or_not(table)
    detection = share(caught, caught + missed)
    specificity = share(passed, passed + false_alarms)
    return {
        "accuracy": share(table.trace(), table.sum()),
        "detection_rate": detection,
        "false_alarm_rate": share(false_alarms, passed + false_alarms),
        "specificity": specificity,
        "precision": share(caught, caught + false_alarms),
        "f1": share(2 * caught, 2 * caught + false_alarms + missed),
        "g_mean": None
        if detection is None or specificity is None
        else sqrt(detection * specificity),
        "kappa": kappa(table),
        "mcc": mcc(table),
        "macro_f1": _mean(each["f1"] for each in class_rates(table)),
        "balanced_accuracy": _mean(each["recall"] for each in class_rates(table)),
    }


def class_rates(table: np.ndarray) -> list[dict[str, float | None]]:
    """Each class against the rest."""
    return [
        {
            "recall": share(right, actual),
            "precision": share(right, predicted),
            "f1": share(2 * right, actual + predicted),
        }
        for right, actual, predicted in zip(
            table.diagonal(), table.sum(1), table.sum(0), strict=True
        )
    ]


def kappa(table: np.ndarray) -> float | None:
    """Cohen's kappa."""
    right, actual, predicted, total = _margins(table)
    return share(right * total - actual @ predicted, total**2 - actual @ predicted)


def mcc(table: np.ndarray) -> float | None:
    """Matthews' correlation, in Gorodkin's form for any number of classes."""
    right, actual, predicted, total = _margins(table)
    if np.count_nonzero(actual) < 2:
        return None
    spread = sqrt((total**2 - actual @ actual) * (total**2 - predicted @ predicted))
    return share(right * total - actual @ predicted, spread) or 0.0


def kdd_cost(table: np.ndarray, classes: Sequence[str]) -> float | None:
    """The mean cost of a record in the KDD Cup, if these are its classes."""
    if not set(classes) <= set(KDD_CLASSES):
        return None
    order = [KDD_CLASSES.index(name) for name in classes]
    return share((table * KDD_COSTS[np.ix_(order, order)]).sum(), table.sum())


def _mean(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return share(sum(defined), len(defined))


def _margins(table: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, float]:
    cells = table.astype(np.float64)
    return cells.trace(), cells.sum(axis=1), cells.sum(axis=0), cells.sum()
