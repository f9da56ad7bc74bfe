"""Features on one scale, for every classifier but the trees.

Each method is learnt from the training records, and puts them in [0, 1]:

- `log` takes the logarithm of heavy-tailed columns, such as byte counts, and leaves the others
  linear. A column's unit does not matter.
- `minmax` is linear throughout, as in the papers. One huge transfer leaves all others near 0.
- `rank` gives a value the share of training records below it.

A missing number passes as its column's median, which is taken from a sample of the records. A new
value is clipped to [-1, 2], and an infinite one does not count towards the range.

Text is never an ordered number. For `knn` and `nb` every category counts. For the SVMs,
`prototype` and `rbf-network`, a column's 72 commonest categories get an indicator each, and the
rest share one. A missing or unseen category passes there as the commonest, unless 1% or more of
the column was missing in training, which makes that a value of its own. For `anfis` a text column
is target-encoded: it becomes one number that follows its categories' mix of classes.
"""

from typing import Literal

import numpy as np
from numba import njit

from swarmids.classifiers.contract import Instances
from swarmids.classifiers.parts.scaler import (
    INDICATORS,
    KNOTS,
    MEDIAN,
    ORIGIN,
    SLOPE,
    STRETCH,
    Scaler,
    signed_log,
)
from swarmids.support.settings import unknown_name
from swarmids.tables.encoding import LARGEST

METHODS = ("log", "minmax", "rank")
OFTEN_MISSING = 0.01  # a text column that is missing this often has that as a value of its own
QUANTILE_ROWS = 20_000  # a column's quantiles come from at most this many records, evenly spaced
MEDIAN_ROWS = 100  # the same, for the median of a column that has no missing value and stays linear
# The third absolute moment of a bell curve is 1.6, and of an exponential 2.4.
HEAVY_TAIL = 2.0


def check_method(method: str) -> None:
    if method not in METHODS:
        raise unknown_name("scaling", method, METHODS)


def learn_scaler(
    data: Instances,
    method: str = "log",
    text: Literal["indicators", "target"] = "indicators",
    *,
    impute: bool = False,
) -> Scaler:
    """Learn the scale of each column from training records.

    With `text="target"` a text column becomes one number, which follows its mix of classes.
    With `impute`, a missing or unseen category passes as the commonest, unless training has many
    missing values to learn from: a linear model has never seen a record with no indicator set.
    """
    check_method(method)
    levels = data.levels
    indicators, categories = np.zeros(len(levels), np.int64), [np.empty(0)]
    for column in np.flatnonzero(levels).tolist():
        counts = _class_counts(data, column)
        categories.append(_target_values(counts) if text == "target" else _by_frequency(counts))
        if impute and counts.sum() > (1 - OFTEN_MISSING) * len(data.y):
            categories[-1] = np.maximum(categories[-1], 0)
        if text == "indicators":
            indicators[column] = np.clip(categories[-1].max() + 1, 1, INDICATORS + 1)
    numbers, knots = _number_scales(np.require(data.X, np.float64, ["C", "W"]), levels, method)
    return Scaler(levels.copy(), numbers, knots, np.concatenate(categories), indicators)


def _number_scales(X: np.ndarray, levels: np.ndarray, method: str) -> tuple[np.ndarray, np.ndarray]:
    """A scaler's `numbers` and `knots`. Only the columns that need it are sorted."""
    low, high, known, squares, cubes = _column_statistics(X)
    varies = high - low >= 1 / LARGEST
    is_logged = varies & (method == "log") & (cubes > HEAVY_TAIL * squares**1.5)
    numbers = np.zeros((6, len(levels)))
    knots = np.zeros((len(levels) if method == "rank" else 0, 2, KNOTS))
    few = np.sort(X[:: len(X) // MEDIAN_ROWS + 1], axis=0)
    numbers[MEDIAN], numbers[ORIGIN], numbers[SLOPE] = few[len(few) // 2], low, varies
    numbers[STRETCH, varies] = 1 / (high - low)[varies]
    sorted_columns = np.flatnonzero(
        (levels == 0) & (is_logged | (known < len(X)) | bool(len(knots)))
    )
    shapes = X[:: len(X) // QUANTILE_ROWS + 1].T[sorted_columns]
    for j, values in zip(sorted_columns, shapes, strict=True):
        ordered = np.sort(np.append(values[np.abs(values) < LARGEST], [low[j], high[j]]))
        numbers[MEDIAN, j] = ordered[len(ordered) // 2]
        if is_logged[j]:
            numbers[ORIGIN:, j] = _log_scale(ordered)
        if len(knots):
            knots[j] = _rank_knots(ordered)
    numbers[:, levels > 0] = 0
    return numbers, knots


def _class_counts(data: Instances, column: int) -> np.ndarray:
    """A text column's records by category and class."""
    level = int(data.levels[column])
    codes = np.nan_to_num(data.X[:, column], nan=level).astype(np.int64)
    cells = np.bincount(codes * data.n_classes + data.y, None, (level + 1) * data.n_classes)
    return cells.reshape(level + 1, data.n_classes)[:-1]


def _log_scale(ordered: np.ndarray) -> list[float]:
    """A logged column's `Scaler.numbers` from `ORIGIN` on."""
    low, high = ordered[0], ordered[-1]
    origin = min(max(low, 0.0), high)
    sizes = np.sort(np.abs(ordered[ordered != origin] - origin))
    # The curve bends at a small value of the column's own, so its unit does not matter.
    stretch = 1 / max(sizes[(len(sizes) - 1) // 10], sizes[-1] * 1e-15)
    bottom, top = (signed_log((end - origin) * stretch) for end in (low, high))
    return [origin, stretch, 1, 1 / (top - bottom), -bottom / (top - bottom)]


def _rank_knots(ordered: np.ndarray) -> np.ndarray:
    """Values and their mid-ranks, from 0 to 1, padded with copies of the last."""
    values, counts = np.unique(ordered, return_counts=True)
    ranks = np.cumsum(counts) - counts / 2
    ranks = (ranks - ranks[0]) / max(ranks[-1] - ranks[0], 1)
    kept = np.arange(len(values))
    if len(values) > KNOTS:
        # Half the knots are quantiles of the records, and half of the distinct values, for tails.
        common = np.searchsorted(np.cumsum(counts), np.linspace(0, len(ordered), KNOTS // 2))
        kept = np.union1d(common, np.linspace(0, len(values) - 1, KNOTS // 2).astype(np.int64))
    kept = np.pad(kept, (0, KNOTS - len(kept)), mode="edge")
    return np.array([values[kept], ranks[kept]])


def _by_frequency(counts: np.ndarray) -> np.ndarray:
    sizes = counts.sum(axis=1)
    places = np.argsort(-sizes, kind="stable").argsort()
    return np.append(np.where(sizes > 0, places, -1), -1).astype(np.float64)


def _target_values(counts: np.ndarray) -> np.ndarray:
    """Each category's smoothed class shares, along the direction in which they differ most."""
    prior = counts.sum(axis=0) / max(counts.sum(), 1)
    sizes = counts.sum(axis=1, keepdims=True)
    # Among very many categories, a rare one's value would only repeat its own records' labels.
    trusted = sizes >= (10 if len(counts) > INDICATORS else 1)
    shifts = trusted * (counts - sizes * prior) / (sizes + 1)
    direction = np.linalg.svd(shifts * np.sqrt(sizes), full_matrices=False)[2][0]
    direction *= np.sign(direction[::-1][np.abs(direction[::-1]).round(9).argmax()])
    values = np.append(shifts @ direction, 0).round(12)
    return (values - values.min()) / (np.ptp(values) or 1)


@njit(cache=True, nogil=True, error_model="numpy")
def _column_statistics(X: np.ndarray) -> tuple[np.ndarray, ...]:
    """Of each column's values: the least, the greatest, their number, and two absolute moments.

    Infinities would flatten the rest, so they count as missing.
    """
    rows, columns = X.shape
    low, high = np.full(columns, np.inf), np.full(columns, -np.inf)
    known, means = np.zeros(columns), np.zeros(columns)
    squares, cubes = np.zeros(columns), np.zeros(columns)
    for i in range(rows):
        for j in range(columns):
            value, least, greatest = X[i, j], low[j], high[j]
            counts = abs(value) < LARGEST
            low[j] = value if counts & (value < least) else least
            high[j] = value if counts & (value > greatest) else greatest
            known[j] += 1.0 if counts else 0.0
            means[j] += value if counts else 0.0
    for j in range(columns):
        means[j] /= known[j]
    for i in range(rows):
        for j in range(columns):
            value, gap = X[i, j], abs(X[i, j] - means[j])
            gap = gap if abs(value) < LARGEST else 0.0
            squares[j] += gap * gap
            cubes[j] += gap * gap * gap
    for j in range(columns):
        if known[j]:
            squares[j], cubes[j] = squares[j] / known[j], cubes[j] / known[j]
        else:
            low[j] = high[j] = 0
    return low, high, known, squares, cubes
