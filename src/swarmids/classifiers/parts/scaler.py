"""A fitted scaler, and the kernels that apply it. `scaling.py` learns one."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from swarmids.classifiers.contract import check_array
from swarmids.support.threads import row_blocks
from swarmids.tables.encoding import LARGEST

REACH = 1.0  # how far outside [0, 1] a new value may land
INDICATORS = 72  # a column's commonest categories get one each, and the rest share one more
KNOTS = 64  # ranks are exact at this many values of a column, and linear between them
BLOCK_CELLS = 65_536  # so many stay in the processor's cache from one step to the next
# A number becomes (value - ORIGIN) * STRETCH, then its logarithm if LOGGED, then * SLOPE + OFFSET.
MEDIAN, ORIGIN, STRETCH, LOGGED, SLOPE, OFFSET = range(6)


@dataclass(frozen=True)
class Scaler:
    """What was learnt of each column. It can be a field of a `Model`."""

    levels: np.ndarray  # as in `Instances`
    numbers: np.ndarray  # (6, columns), with the rows named above
    knots: np.ndarray  # (columns, 2, KNOTS): rising values and their ranks; empty unless `rank`
    categories: np.ndarray  # per text column: each category's value, then that of a missing one
    indicators: np.ndarray  # per column, how many indicators stand for it; 0 where one number does

    @property
    def sources(self) -> np.ndarray:
        """The input column that each column of `transform` comes from."""
        return np.repeat(np.arange(len(self.levels)), np.maximum(self.indicators, 1))

    @property
    def width(self) -> int:
        return len(self.sources)

    def transform(self, X: np.ndarray) -> np.ndarray:
        """The scaled records: float64, row-major and finite, with `width` columns."""
        compact = self.compact(X)
        return _expand(compact, self.indicators, self.width) if self.indicators.any() else compact

    def compact(self, X: np.ndarray) -> np.ndarray:
        """The same with one column for each input column.

        In place of indicators stands the category's number, from 0 for the commonest; -1 if unseen.
        """
        if X.ndim != 2 or X.shape[1] != len(self.levels):
            raise ValueError(f"The scaler was learnt on {len(self.levels)} columns.")
        records = np.require(X, np.float64, ["C", "W"])
        return _scale(records, self.levels, self.numbers, self.knots, self.categories)

    def blocks(self, rows: int) -> list[slice]:
        return row_blocks(rows, max(BLOCK_CELLS // len(self.levels), 32))

    def by_column(self, X: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """`compact`, with a row for each column."""
        columns: np.ndarray = np.empty((len(self.levels), len(X)), dtype)
        for rows in self.blocks(len(X)):
            columns[:, rows] = self.compact(X[rows]).T
        return columns

    def check(self, levels: np.ndarray) -> None:
        columns = len(levels)
        check_array("levels", self.levels, np.int64, columns)
        check_array("numbers", self.numbers, np.float64, 6, columns)
        check_array("knots", self.knots, np.float64, columns if self.knots.size else 0, 2, KNOTS)
        check_array("categories", self.categories, np.float64, int((levels + (levels > 0)).sum()))
        check_array("indicators", self.indicators, np.int64, columns)
        if not np.array_equal(self.levels, levels):
            raise ValueError("the scaler is for other categories than the columns have")
        if ((self.indicators < 0) | (self.indicators > np.minimum(levels, INDICATORS + 1))).any():
            raise ValueError("a column has more indicators than categories")
        if (np.abs(self.knots) > [[LARGEST], [1]]).any():
            raise ValueError("a rank is out of range")
        value_of = np.repeat(np.arange(columns), levels + (levels > 0))
        if ((self.categories < -1) | (self.categories > levels[value_of])).any():
            raise ValueError("a category's value is out of range")


@njit(cache=True, nogil=True)
def signed_log(value: float) -> float:
    """log2(1 + |value|) with the value's sign, to within 0.001 and rising throughout.

    It is read off the float's own exponent, which is ten times faster than the library's.
    """
    bits = np.float32(1 + abs(value)).view(np.int32)
    part = np.float64(np.int32(bits & 0x7FFFFF)) / 0x800000
    size = np.float64(np.int32(bits >> 23)) - 127 + part
    return np.copysign(size + part * (1 - part) * (0.4229 - 0.1563 * part), value)


@njit(cache=True, nogil=True, error_model="numpy")
def _scale(
    X: np.ndarray, levels: np.ndarray, numbers: np.ndarray, knots: np.ndarray, table: np.ndarray
) -> np.ndarray:
    rows, columns = X.shape
    scaled = np.empty((rows, columns))
    median, origin, stretch = numbers[MEDIAN], numbers[ORIGIN], numbers[STRETCH]
    logged, slope, offset = numbers[LOGGED], numbers[SLOPE], numbers[OFFSET]
    any_logged = logged.any()
    for first in range(0, rows, 64):
        last = min(first + 64, rows)
        for i in range(first, first if len(knots) else last):
            record, out = X[i], scaled[i]
            for j in range(columns):
                value, usual = record[j], median[j]
                value = ((value if value == value else usual) - origin[j]) * stretch[j]
                curved = signed_log(value) if any_logged else value
                value = (curved if logged[j] else value) * slope[j] + offset[j]
                value = value if value > -REACH else -REACH
                out[j] = value if value < 1 + REACH else 1 + REACH
        start = 0
        for j in range(columns):
            if levels[j]:
                for i in range(first, last):
                    code = int(X[i, j]) if 0 <= X[i, j] < levels[j] else levels[j]
                    scaled[i, j] = table[start + code]
                start += levels[j] + 1
            elif len(knots):
                values, ranks = knots[j, 0], knots[j, 1]
                for i in range(first, last):
                    value = X[i, j] if X[i, j] == X[i, j] else median[j]
                    below = np.uintp(0)
                    for step in (32, 16, 8, 4, 2, 1):
                        below += np.uintp(step * (values[below + np.uintp(step)] <= value))
                    above = min(below + np.uintp(1), np.uintp(KNOTS - 1))
                    gap = values[above] - values[below]
                    part = (value - values[below]) / gap if gap > 0 else 0.0
                    scaled[i, j] = ranks[below] + max(part, 0.0) * (ranks[above] - ranks[below])
    return scaled


@njit(cache=True, nogil=True)
def _expand(compact: np.ndarray, indicators: np.ndarray, width: int) -> np.ndarray:
    wide = np.zeros((len(compact), width))
    for i in range(len(compact)):
        start = 0
        for j in range(len(indicators)):
            if not indicators[j]:
                wide[i, start] = compact[i, j]
            elif compact[i, j] >= 0:
                wide[i, start + min(int(compact[i, j]), indicators[j] - 1)] = 1
            start += max(indicators[j], 1)
    return wide
