"""The log's own time, which neither a stray timestamp nor a clock that steps can mislead."""

from typing import Any

import numpy as np
from numba import njit

_AGREEING = 3  # rows that must all be later before time moves on
# Sensors write a flow when it times out, so rows come late. Only a long run of very late ones
# means that the sensor's clock was put back.
_LATE, _LATE_ROWS = 900.0, 32
# A longer silence may be a clock put forward, so it ages the aggregates no more than this.
_LONGEST_STEP = 1200.0
_NOW, _ELAPSED, _LATE_RUN, _ROWS, _LEFT_AT, _RECENT = range(6)


class Clock:
    def __init__(self) -> None:
        self._state = np.zeros(_RECENT + _AGREEING)

    @property
    def now(self) -> float | None:
        return float(self._state[_NOW]) if self._state[_ROWS] else None

    @property
    def latest(self) -> float | None:
        """The time of the latest event read, even if no other has yet agreed with it."""
        return max(float(self._state[_RECENT]), self.now) if self.now is not None else None

    def read(
        self, start: np.ndarray, end: np.ndarray, sequence: np.ndarray
    ) -> dict[str, np.ndarray]:
        """For the events taken in `sequence`, the time `now`, and a `clock` that never falls."""
        out = np.empty((2, len(start)))
        _tick(self._state, start, end, sequence, out)
        return {"now": out[0], "clock": out[1]}

    def snapshot(self) -> dict[str, Any]:
        return {"state": self._state}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._state[:] = snapshot["state"]


@njit(cache=True, nogil=True)
def _tick(
    state: np.ndarray, start: np.ndarray, end: np.ndarray, sequence: np.ndarray, out: np.ndarray
) -> None:
    for i in sequence:
        if not state[_ROWS]:
            state[_NOW] = start[i]
            for back in range(_AGREEING):
                state[_RECENT + back] = start[i]
        state[_ROWS] += 1
        agreed = start[i]
        for back in range(_AGREEING - 1, 0, -1):
            state[_RECENT + back] = state[_RECENT + back - 1]
            agreed = min(agreed, state[_RECENT + back])
        state[_RECENT] = start[i]
        if agreed > state[_NOW]:
            # Where two sensors' clocks differ, a jump back to the later one is not elapsed time.
            since = state[_NOW]
            if agreed - since > _LATE and abs(agreed - state[_LEFT_AT]) < agreed - since:
                since = min(max(since, state[_LEFT_AT]), agreed)
            state[_ELAPSED] += min(agreed - since, _LONGEST_STEP)
            state[_NOW] = agreed
        state[_LATE_RUN] = state[_LATE_RUN] + 1 if end[i] < state[_NOW] - _LATE else 0
        if state[_LATE_RUN] >= _LATE_ROWS:
            state[_LEFT_AT], state[_NOW], state[_LATE_RUN] = state[_NOW], end[i], 0
        out[0, i], out[1, i] = state[_NOW], state[_ELAPSED]
