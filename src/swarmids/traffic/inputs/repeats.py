"""Drops duplicate events, which come from copies of logs and from logs that overlap."""

from typing import Any

import numpy as np
import polars as pl
from numba import njit, uint64

from swarmids.traffic.events import ICMP, SCHEMAS
from swarmids.traffic.hashing import combined, readonly, text_hashes
from swarmids.traffic.input_stats import InputStats

REPEATED = "repeats of earlier records"
REMEMBERED = 1 << 21  # events at least, and twice as many at most
_NUMBERS = ("start", "src_high", "src_low", "dst_high", "dst_low", "src_port", "dst_port")
_SIZES = ("duration", "packets", "bytes")
_TEXTS = {"dns": ("name", "type", "rcode", "answers"), "tls": ("name",), "http": ("name", "method")}


def fingerprints(kind: str, table: pl.DataFrame) -> np.ndarray:
    """A hash of what each event says, or 0 where another event might say the same."""
    numbers = _NUMBERS if kind in _TEXTS else _NUMBERS + _SIZES
    columns = [np.full(len(table), list(SCHEMAS).index(kind), np.uint64)]
    columns += [table[name].fill_null(0).to_numpy() for name in numbers]
    columns += [text_hashes(table[name]) for name in _TEXTS.get(kind, ())]
    if not table["uid"].has_nulls():
        return combined(*columns, text_hashes(table["uid"]))
    # Without an id, only ports or fractions of a second tell two like connections apart.
    named, ports = pl.coalesce("uid", "flow_id"), pl.col("src_port") > 0
    distinct = named.is_not_null() | (pl.col("start") % 1 != 0)
    distinct |= ports.fill_null(False) & ~pl.col("proto").is_in(ICMP)
    ids, sure = table.select(id=pl.coalesce(named, "proto"), sure=distinct.fill_null(False))
    return combined(*columns, text_hashes(ids)) * sure.to_numpy()


def count_repeats(stats: InputStats, count: int) -> None:
    if count := min(count, stats.used):
        stats.used -= count
        stats.unused[REPEATED] += count


class Deduplicator:
    """Two hash tables. When the newer is half full, the older is emptied and takes its turn."""

    def __init__(self, snapshot: dict[str, Any] | None = None) -> None:
        self._newer, self._older = (np.zeros(2 * REMEMBERED, np.uint64) for _ in range(2))
        self._count, self._any_older = 0, False
        if snapshot:
            for age in ("older", "newer"):
                self.seen(snapshot[age].astype(np.uint64, casting="no", copy=False).ravel())

    def snapshot(self) -> dict[str, Any]:
        return {"older": self._older[self._older != 0], "newer": self._newer[self._newer != 0]}

    def seen_pieces(self, pieces: pl.DataFrame) -> np.ndarray:
        """Whether each piece of a connection has come before. Once joined, it would not show."""
        hashes = fingerprints("connections", pieces)
        flags, observer = pieces["sent_flags"].fill_null(0).to_numpy(), pieces["observer"]
        return self.seen(combined(hashes, flags, text_hashes(observer)) * (hashes != 0))

    def seen(self, hashes: np.ndarray) -> np.ndarray:
        """Whether each has come before. 0 never has."""
        seen, done = np.zeros(len(hashes), bool), 0
        while done < len(hashes):
            if self._count == REMEMBERED:
                self._older[:] = 0
                self._newer, self._older = self._older, self._newer
                self._count, self._any_older = 0, True
            part = slice(done, done + REMEMBERED - self._count)
            older = self._older if self._any_older else self._older[:1]
            self._count += _look_up(readonly(hashes[part]), self._newer, older, seen[part])
            done = part.stop
        return seen


@njit(cache=True, nogil=True)
def _look_up(hashes: np.ndarray, newer: np.ndarray, older: np.ndarray, seen: np.ndarray) -> int:
    """Adds the new hashes to the newer table, and gives their number."""
    added = 0
    for i, value in enumerate(hashes):
        if value:
            slot = _slot(newer, value)
            seen[i] = newer[slot] == value or older[_slot(older, value)] == value
            if not seen[i]:
                newer[slot] = value
                added += 1
    return added


@njit(inline="always")
def _slot(table: np.ndarray, value: int) -> Any:
    """Where the value is, or the empty slot that it would take."""
    mask = uint64(len(table) - 1)
    slot = value & mask
    while table[slot] and table[slot] != value:
        slot = (slot + uint64(1)) & mask
    return slot
