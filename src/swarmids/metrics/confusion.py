"""Confusion tables: a row for each actual class and a column for each predicted one."""

import numpy as np


def confusion(
    actual: np.ndarray, predicted: np.ndarray, n_classes: int, weights: np.ndarray | None = None
) -> np.ndarray:
    cells = np.asarray(actual, np.int64) * n_classes + predicted
    return np.bincount(cells, weights, minlength=n_classes**2).reshape(n_classes, n_classes)


def attack_or_not(table: np.ndarray) -> np.ndarray:
    """The 2 x 2 table of one whose first class is the normal one."""
    return np.array([[table[0, 0], table[0, 1:].sum()], [table[1:, 0].sum(), table[1:, 1:].sum()]])
