"""Counts of recent flows, kept in tables of a fixed size.

The ordering rule, for files and streams alike: a flow is described by itself and the rows
above it. Nothing waits for a later row, so the size of a batch cannot matter.

Sensors write a flow when it ends, so start times come out of order. Windows are therefore tied
to the flows' own start times and not to a clock. A new window opens every half span; a flow is
counted in the two that cover its start, and is described by the older one.

When a table is full, the counter that has gone unused longest gives way. Spoofed sources
then displace one another, while their victim's counter, which each of them touches, stays.
"""

from typing import Any

import numpy as np
from numba import njit

SPANS = {"5m": 300, "1h": 3600}
# What is counted together, and what `distinct` counts there.
GROUPS = (
    "channel",  # one source, one target, one port; nothing
    "pair",  # one source, one target; ports
    "port",  # one source, one port; targets
    "source",  # targets
    "target",  # sources
)
COUNTS = ("flows", "failures", "distinct", "missed")  # missed: distinct, and failed at first
RHYTHM = ("gap", "gap_spread", "size_change")
HISTORY = 12  # start times kept for each channel
NO_RHYTHM = (3600.0, 3.0, 3.0)  # the upper limits, given to a channel with too few flows

_HALF_SPANS_MS = tuple(500 * seconds for seconds in SPANS.values())
_NEW_IN = (0, 0, 0, 1, 1)  # the group whose first flow means something distinct in this one
_WAYS = 8  # rows in which one key may lie
_TAG, _USED, _FLOWS, _FAILED, _DISTINCT, _MISSED = range(6)
_SIZE, _CHANGE = HISTORY, HISTORY + 1


class Windows:
    """The state of one stream of flows: 127 MiB at the default size, whatever the traffic."""

    def __init__(self, counters: int = 1 << 22) -> None:
        self._counters = np.zeros((counters, 6), np.int32)
        self._channels = np.zeros((counters // 16, 3), np.int32)
        self._history = np.zeros((counters // 16, HISTORY + 2))
        self._seen = 0
        self._origin = 0.0

    def add(
        self, start: np.ndarray, keys: np.ndarray, failed: np.ndarray, size: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Count flows, whose `keys` hold a 64-bit hash for each group.

        Gives their counts by group, span and count, and the rhythm of their channels.
        """
        if self._seen == 0 and len(start):
            self._origin = start[0]  # so that neither the date nor the time zone matters
        ms = np.rint((start - self._origin) * 1000).astype(np.int64)
        keys = np.array(keys, np.uint64, order="C")
        counts = np.empty((len(GROUPS), len(SPANS), len(COUNTS), len(ms)), np.int32)
        rhythm = np.empty((len(RHYTHM), len(ms)))
        _count(self._counters, self._seen, ms, keys, failed.astype(np.int32), counts)
        _time(self._channels, self._history, self._seen, ms, keys, np.log1p(size), rhythm)
        self._seen += len(ms)
        return counts, rhythm

    def snapshot(self) -> dict[str, Any]:
        counters, channels = (
            np.flatnonzero(t[:, _FLOWS]) for t in (self._counters, self._channels)
        )
        return {
            "counter_rows": counters.astype(np.int32),
            "counters": self._counters[counters],
            "channel_rows": channels.astype(np.int32),
            "channels": self._channels[channels],
            "history": self._history[channels],
            "seen": self._seen,
            "origin": float(self._origin),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._counters[snapshot["counter_rows"]] = snapshot["counters"]
        self._channels[snapshot["channel_rows"]] = snapshot["channels"]
        self._channels[:, _FLOWS] = self._channels[:, _FLOWS].clip(0, HISTORY)  # the kernel's index
        self._history[snapshot["channel_rows"]] = snapshot["history"]
        self._seen, self._origin = int(snapshot["seen"]), float(snapshot["origin"])


@njit(inline="always")
def _find(table: np.ndarray, key: int, window: int, now: int) -> int:
    """The key's row in this window; a new one has no flows."""
    # Successive windows of a key lie side by side, which spares a trip to memory.
    first = ((key + window) & (len(table) // _WAYS - 1)) * _WAYS
    tag = ((key >> 32) + window * 0x3779B1) & 0x7FFFFFFF
    chosen, longest = first, -1
    for row in range(first, first + _WAYS):
        if table[row, _FLOWS] == 0:
            chosen = row
            break
        if table[row, _TAG] == tag:
            table[row, _USED] = now & 0x7FFFFFFF
            return row
        unused = (now - table[row, _USED]) & 0x7FFFFFFF
        if unused > longest:
            chosen, longest = row, unused
    table[chosen, _TAG] = tag
    table[chosen, _USED] = now & 0x7FFFFFFF
    for column in range(_FLOWS, table.shape[1]):
        table[chosen, column] = 0
    return chosen


@njit(cache=True, nogil=True)
def _count(
    table: np.ndarray,
    seen: int,
    ms: np.ndarray,
    keys: np.ndarray,
    failed: np.ndarray,
    counts: np.ndarray,
) -> None:
    is_new = np.zeros(len(_NEW_IN), np.int32)
    for i in range(len(ms)):
        for span in range(len(_HALF_SPANS_MS)):
            for newer in range(2):
                window = ms[i] // _HALF_SPANS_MS[span] + newer
                for group in range(len(_NEW_IN)):
                    # Each group and span has keys of its own, even where hashes coincide.
                    key = int(np.int64(keys[i, group])) ^ (2 * group + span) * 0x5851F42D4C957F2
                    row = _find(table, key, window, seen + i)
                    is_new[group] = table[row, _FLOWS] == 0
                    table[row, _FLOWS] += 1
                    table[row, _FAILED] += failed[i]
                    table[row, _DISTINCT] += is_new[_NEW_IN[group]]
                    table[row, _MISSED] += is_new[_NEW_IN[group]] * failed[i]
                    if not newer:
                        for count in range(counts.shape[2]):
                            counts[group, span, count, i] = table[row, _FLOWS + count]


@njit(cache=True, nogil=True)
def _time(
    table: np.ndarray,
    history: np.ndarray,
    seen: int,
    ms: np.ndarray,
    keys: np.ndarray,
    log_size: np.ndarray,
    rhythm: np.ndarray,
) -> None:
    """The mean and relative spread of the gaps between a channel's latest starts, and a moving
    average of how far each flow's size lies from the one before."""
    for i in range(len(ms)):
        row = _find(table, int(np.int64(keys[i, 0])), 0, seen + i)
        held = table[row, _FLOWS]
        if held:
            change = abs(log_size[i] - history[row, _SIZE])
            before = history[row, _CHANGE] if held > 1 else change
            history[row, _CHANGE] = before + (change - before) / min(held, 6)
        history[row, _SIZE] = log_size[i]

        place = held  # starts are kept latest first
        while place > 0 and history[row, place - 1] < ms[i]:
            if place < HISTORY:
                history[row, place] = history[row, place - 1]
            place -= 1
        if place < HISTORY:
            history[row, place] = ms[i]
        held = table[row, _FLOWS] = min(held + 1, HISTORY)

        gaps, squares = 0, 0.0
        while gaps + 1 < held and history[row, 0] - history[row, gaps + 1] <= 1000 * NO_RHYTHM[0]:
            squares += (history[row, gaps] - history[row, gaps + 1]) ** 2
            gaps += 1
        if gaps < 3:
            rhythm[0, i], rhythm[1, i], rhythm[2, i] = NO_RHYTHM
        else:
            mean = (history[row, 0] - history[row, gaps]) / gaps
            spread = np.sqrt(max(squares / gaps - mean * mean, 0.0)) / max(mean, 1.0)
            rhythm[0, i] = mean / 1000
            rhythm[1, i] = min(spread, NO_RHYTHM[1])
            rhythm[2, i] = min(history[row, _CHANGE], NO_RHYTHM[2])
