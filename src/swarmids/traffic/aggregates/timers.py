"""Whether a key's events come on a timer.

The times of a key's latest calls are kept twice: nearly all of them, and only the first of each
burst, so that a check-in of many connections is seen as well as a call every second.
"""

from typing import Any

import numpy as np
import polars as pl
from numba import njit

from swarmids.traffic.hashing import readonly

KEPT = 24  # calls
FIGURES = ("calls", "period", "jitter", "regular", "significance")
_CALLS, _PERIOD, _JITTER, _REGULAR, _SIGNIFICANCE, _BURSTS, _LATEST, _COARSE = range(8)
_SAME_CALL, _SAME_BURST = 0.25, 15.0  # seconds
# How far a gap may be off the period, and the share of gaps that would be that near by chance.
_TOLERANCES, _BY_CHANCE = (0.02, 0.1, 0.25, 0.55), (0.03, 0.12, 0.28, 0.52)
_CLEAR_TIMER = 8.0  # the significance past which no other timer is sought
_TICKS = 100  # per second. Times are kept in 32 bits, which can hold a gap of eight months.


class Timers:
    """Has a row for each slot of the table whose keys it times."""

    def __init__(self, capacity: int) -> None:
        self._rings = np.zeros((capacity, 2, KEPT), np.int32)
        self._figures = np.zeros((capacity, 8))
        self._used = 0

    def add(self, events: pl.DataFrame, is_call: pl.Expr) -> pl.DataFrame:
        """The events, which come from that table, with the `FIGURES` of their key so far.

        `regular` is the share of gaps within about half of the period, `jitter` their median
        distance from it as a share, and `significance` the log of the odds against chance.
        """
        out = np.empty((len(FIGURES), len(events)))
        given = events.select("slot", "start", is_call.alias("call"), fresh=pl.col("total") == 1)
        slots, start, calls, fresh = (readonly(each.to_numpy()) for each in given)
        _time(self._rings, self._figures, slots, start, calls, fresh, out)
        self._used = max(self._used, int(slots.max(initial=-1)) + 1)
        return events.with_columns(map(pl.Series, FIGURES, out))

    def gaps(self, slot: int) -> list[float]:
        coarse = int(self._figures[slot, _COARSE])
        ring = self._rings[slot, coarse, : int(self._figures[slot, _BURSTS if coarse else _CALLS])]
        return (np.diff(np.sort(ring - ring[:1])) / _TICKS).tolist()

    def snapshot(self) -> dict[str, Any]:
        held = self._held()
        return {"figures": self._figures[: self._used], "times": self._rings[: self._used][held]}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._used = len(snapshot["figures"])
        if not (snapshot["figures"][:, [_CALLS, _BURSTS]] >= 0).all():
            raise ValueError("a timer's counts are not counts")
        self._figures[: self._used] = snapshot["figures"]
        self._rings[: self._used][self._held()] = snapshot["times"]

    def _held(self) -> np.ndarray:
        return np.arange(KEPT) < self._figures[: self._used, [_CALLS, _BURSTS], None]


@njit(cache=True, nogil=True)
def _time(
    rings: np.ndarray,
    figures: np.ndarray,
    slots: np.ndarray,
    start: np.ndarray,
    is_call: np.ndarray,
    fresh: np.ndarray,
    out: np.ndarray,
) -> None:
    times, gaps, scratch = np.empty(KEPT), np.empty(KEPT), np.empty(KEPT)
    for i in range(len(slots)):
        slot = slots[i]
        if fresh[i]:
            for column in range(figures.shape[1]):
                figures[slot, column] = 0
        pause = abs(start[i] - figures[slot, _LATEST]) if figures[slot, _CALLS] else np.inf
        if is_call[i] and pause >= _SAME_CALL:
            tick = np.int32(np.int64(start[i] * _TICKS) & 0xFFFFFFFF)
            figures[slot, _LATEST] = start[i]
            for coarse in range(2 if pause >= _SAME_BURST else 1):
                count = _BURSTS if coarse else _CALLS
                rings[slot, coarse, int(figures[slot, count]) % KEPT] = tick
                figures[slot, count] += 1
            calls = int(figures[slot, _CALLS])
            # A long-lived channel changes slowly, and is looked at less often.
            if calls >= 4 and calls % (1 if calls < 16 else 4 if calls < 128 else 32) == 0:
                before, figures[slot, _SIGNIFICANCE] = figures[slot, _SIGNIFICANCE], -1
                for coarse in range(int(figures[slot, _BURSTS] != calls), -1, -1):
                    if figures[slot, _SIGNIFICANCE] >= _CLEAR_TIMER:
                        break  # a timer between bursts says more than one within them
                    held = min(int(figures[slot, _BURSTS if coarse else _CALLS]), KEPT)
                    for k in range(held):
                        times[k] = np.int32((rings[slot, coarse, k] - tick) & 0xFFFFFFFF) / _TICKS
                    if held >= 4 and _fit(times, held, gaps, scratch, figures[slot]):
                        figures[slot, _COARSE] = coarse
                # A busy channel looks periodic now and then by chance, so a rise is damped.
                if calls > 2 * KEPT and figures[slot, _SIGNIFICANCE] > before:
                    figures[slot, _SIGNIFICANCE] = (figures[slot, _SIGNIFICANCE] + 2 * before) / 3
        for column in range(out.shape[0]):
            out[column, i] = figures[slot, column]
        if figures[slot, _COARSE]:
            out[_CALLS, i] = figures[slot, _BURSTS]


@njit(cache=True, nogil=True)
def _fit(
    times: np.ndarray, held: int, gaps: np.ndarray, scratch: np.ndarray, best: np.ndarray
) -> bool:
    """Puts the period that fits these times into `best`, unless that has a better one."""
    _sort(times, held)
    for k in range(held - 1):
        scratch[k] = times[k + 1] - times[k]
    _sort(scratch, held - 1)
    shortest, improved, tried = scratch[0], False, -1
    # Retries and second connections follow a call closely. Two cut-offs for "closely" are tried:
    # a share of the median gap, and a share of a long gap, in case most gaps are retries.
    for near in (scratch[(held - 1) // 2] / 4, scratch[(held - 2) * 17 // 20] / 3):
        count, call = 0, times[0]
        for k in range(1, held):
            if times[k] - times[k - 1] >= near or near <= shortest:
                gaps[count], call = times[k] - call, times[k]
                count += 1
        if count < 3 or count == tried:
            continue
        tried = count
        _sort(gaps, count)
        period = max((gaps[count // 2] + gaps[(count - 1) // 2]) / 2, 1 / _TICKS)
        for k in range(count):
            # A call that was lost or skipped leaves a gap of two or three periods.
            multiple = min(max(np.rint(gaps[k] / period), 1.0), 3.0)
            off = abs(gaps[k] / period - multiple)
            scratch[k] = off if off <= _TOLERANCES[0] else abs(gaps[k] / period - 1)
        _sort(scratch, count)
        significance, within = 0.0, 0
        for level in range(len(_TOLERANCES)):
            while within < count and scratch[within] <= _TOLERANCES[level]:
                within += 1
            # The period was taken from the gaps, so one of them fits for free.
            share, chance = (within - 1) / (count - 1), _BY_CHANCE[level]
            if share > chance:
                odds = share * np.log(share / chance)
                if share < 1:
                    odds += (1 - share) * np.log((1 - share) / (1 - chance))
                significance = max(significance, (count - 1) * odds)
        if significance > best[_SIGNIFICANCE]:
            best[_PERIOD], best[_JITTER] = period, scratch[count // 2]
            best[_REGULAR], best[_SIGNIFICANCE], improved = within / count, significance, True
    return improved


@njit(cache=True, nogil=True)
def _sort(values: np.ndarray, count: int) -> None:
    for k in range(1, count):
        value, place = values[k], k
        while place and values[place - 1] > value:
            values[place] = values[place - 1]
            place -= 1
        values[place] = value
