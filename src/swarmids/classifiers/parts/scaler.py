"""A fitted scaler, and the kernels that apply it. `scaling.py` learns one."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from swarmids.classifiers.contract import check_array
from swarmids.classifiers.parts.tiles import TILE, fill_tile, index, inlined, transposed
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
        return _by_row(self._checked(X), self.levels, self.numbers, self.knots, self.categories)

    def blocks(self, rows: int) -> list[slice]:
        return row_blocks(rows, max(BLOCK_CELLS // len(self.levels), 64))

    def by_column(self, X: np.ndarray) -> np.ndarray:
        """`compact`, with a row for each column."""
        return _by_column(self._checked(X), self.levels, self.numbers, self.knots, self.categories)

    def weighted_sums(self, X: np.ndarray, weights: np.ndarray, bias: float) -> np.ndarray:
        """`bias + compact(X) @ weights` in one pass, for numbers alone, without `knots`."""
        return _weighted_sums(self._checked(X), self.numbers, weights, bias)

    def _checked(self, X: np.ndarray) -> np.ndarray:
        if X.ndim != 2 or X.shape[1] != len(self.levels):
            raise ValueError(f"The scaler was learnt on {len(self.levels)} columns.")
        return np.require(X, np.float64, ["C", "W"])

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


@inlined
def _scaled(
    value: float, median: float, origin: float, stretch: float, logged: bool, slope: float,
    offset: float,
) -> float:  # fmt: skip
    value = ((value if value == value else median) - origin) * stretch
    value = (signed_log(value) if logged else value) * slope + offset
    value = value if value > -REACH else -REACH
    return value if value < 1 + REACH else 1 + REACH


@inlined
def _category(value: float, table: np.ndarray, start: int, level: int) -> float:
    return table[index(start + (int(value) if 0 <= value < level else level))]


@inlined
def _rank(value: float, median: float, knots: np.ndarray, j: int) -> float:
    value, below = value if value == value else median, index(0)
    for step in (32, 16, 8, 4, 2, 1):
        below += index(step * (knots[j, 0, below + index(step)] <= value))
    above = min(below + index(1), index(KNOTS - 1))
    gap = knots[j, 0, above] - knots[j, 0, below]
    part = (value - knots[j, 0, below]) / gap if gap > 0 else 0.0
    return knots[j, 1, below] + max(part, 0.0) * (knots[j, 1, above] - knots[j, 1, below])


@njit(cache=True, nogil=True, error_model="numpy")
def _by_row(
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
                is_logged = any_logged & (logged[j] != 0)
                out[j] = _scaled(
                    record[j], median[j], origin[j], stretch[j], is_logged, slope[j], offset[j]
                )
        start = 0
        for j in range(columns):
            if levels[j]:
                for i in range(first, last):
                    scaled[i, j] = _category(X[i, j], table, start, levels[j])
                start += levels[j] + 1
            elif len(knots):
                for i in range(first, last):
                    scaled[i, j] = _rank(X[i, j], median[j], knots, j)
    return scaled


@njit(cache=True, nogil=True, error_model="numpy")
def _by_column(
    X: np.ndarray, levels: np.ndarray, numbers: np.ndarray, knots: np.ndarray, table: np.ndarray
) -> np.ndarray:
    scaled, rows, start = transposed(X), index(len(X)), 0
    for j in range(index(X.shape[1])):
        median, origin, stretch = numbers[MEDIAN, j], numbers[ORIGIN, j], numbers[STRETCH, j]
        logged, slope, offset = numbers[LOGGED, j] != 0, numbers[SLOPE, j], numbers[OFFSET, j]
        if levels[j]:
            for i in range(rows):
                scaled[j, i] = _category(scaled[j, i], table, start, levels[j])
            start += levels[j] + 1
        elif len(knots):
            for i in range(rows):
                scaled[j, i] = _rank(scaled[j, i], median, knots, j)
        elif logged:  # decided out here, or the vector loop would take every logarithm
            for i in range(rows):
                scaled[j, i] = _scaled(scaled[j, i], median, origin, stretch, True, slope, offset)
        else:
            for i in range(rows):
                scaled[j, i] = _scaled(scaled[j, i], median, origin, stretch, False, slope, offset)
    return scaled


@njit(cache=True, nogil=True, error_model="numpy")
def _weighted_sums(
    X: np.ndarray, numbers: np.ndarray, weights: np.ndarray, bias: float
) -> np.ndarray:
    # Whole tiles make for the quickest loops, so the last has sums to spare.
    sums = np.full(len(X) + TILE, bias)
    tile, columns = np.zeros((8, TILE)), index(X.shape[1])
    for first in range(index(0), index(len(X)), index(TILE)):
        for low in range(index(0), columns, index(8)):
            high = min(low + index(8), columns)
            start = high - min(high, index(8))  # always eight columns, if there are so many
            fill_tile(X, first, start, high, tile)
            for j in range(low, high):
                median, origin, weight = numbers[MEDIAN, j], numbers[ORIGIN, j], weights[j]
                stretch, slope, offset = numbers[STRETCH, j], numbers[SLOPE, j], numbers[OFFSET, j]
                at = j - start
                if numbers[LOGGED, j]:
                    for i in range(index(TILE)):
                        x = _scaled(tile[at, i], median, origin, stretch, True, slope, offset)
                        sums[first + i] += weight * x
                else:
                    for i in range(index(TILE)):
                        x = _scaled(tile[at, i], median, origin, stretch, False, slope, offset)
                        sums[first + i] += weight * x
    return sums[: len(X)]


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


# Digest of the files it calls: 94d3bb5e
