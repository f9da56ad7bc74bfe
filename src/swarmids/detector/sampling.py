"""Samples of records that have no labels, spread evenly and without random numbers."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from swarmids.tables.formats.table import UNREADABLE

MOST_ROWS = 20_000
MOST_CELLS = 4_000_000
# 2**64 over the golden ratio. Its multiples fall evenly, whatever period the records have.
_STEP = np.uint64(0x9E3779B97F4A7C15)


def even_rows(rows: int, width: int) -> np.ndarray:
    """The positions that an `EvenSample` keeps of so many records."""
    return _lowest(np.arange(rows), _size(width))


def evenly_spaced(items: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` of the items, at equal steps from the first to the last."""
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).astype(int)]


class EvenSample:
    """A bounded sample of a stream, which stands for it in `drift` and `ask`.

    It keeps the records whose positions have the lowest Fibonacci hashes, so the result is the
    same however the stream is cut into batches.
    """

    def __init__(self) -> None:
        self.seen = self.readable = 0
        self.rows = np.empty(0, np.int64)  # their positions in the stream
        self.records = pl.DataFrame()
        self._cutoff = np.uint64(2**64 - 1)

    def add(self, batch: pl.DataFrame) -> None:
        rows = np.arange(self.seen, self.seen + len(batch))
        readable = np.ones(len(batch), bool)
        if UNREADABLE in batch.columns:
            readable, batch = ~batch[UNREADABLE].to_numpy(), batch.drop(UNREADABLE)
        taken = np.flatnonzero(readable & (_keys(rows) <= self._cutoff))
        records = pl.concat([self.records, batch[taken]]) if self.seen else batch[taken]
        rows = np.append(self.rows, rows[taken])
        kept = _lowest(rows, _size(batch.width))
        if len(kept) < len(rows):
            self._cutoff = _keys(rows[kept]).max()
        self.rows, self.records = rows[kept], records[kept]
        self.seen += len(batch)
        self.readable += int(np.count_nonzero(readable))

    def passing(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """The same batches, sampled as they go by."""
        for batch in batches:
            self.add(batch)
            yield batch


def _size(width: int) -> int:
    return min(MOST_ROWS, MOST_CELLS // width)


def _keys(rows: np.ndarray) -> np.ndarray:
    return rows.astype(np.uint64) * _STEP


def _lowest(rows: np.ndarray, size: int) -> np.ndarray:
    if len(rows) <= size:
        return np.arange(len(rows))
    return np.sort(np.argpartition(_keys(rows), size)[:size])
