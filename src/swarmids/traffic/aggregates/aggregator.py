"""The state of one aggregate."""

from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.aggregates import kernels
from swarmids.traffic.aggregates.statistics import Aggregate, Distinct
from swarmids.traffic.hashing import combined


class Aggregator:
    """Its size is fixed, but memory is taken only as keys come."""

    def __init__(self, aggregate: Aggregate) -> None:
        self.aggregate = aggregate
        statistics = aggregate.how.values()
        self._operations = np.array([each.operation for each in statistics], np.int64)
        self._values = [each.values.alias(f"_{name}") for name, each in aggregate.how.items()]
        distinct = sum(isinstance(each, Distinct) for each in statistics)
        window = kernels.WINDOW_HEAD + len(statistics)
        width = kernels.HEAD + window * (2 if aggregate.span else 1) + 2 * distinct
        self._keys = _aligned(aggregate.capacity).view(np.uint64)
        self._priority = np.zeros(aggregate.capacity, np.float32)
        self._slots = np.zeros(aggregate.capacity, np.int32)
        self._records = np.zeros((aggregate.capacity, width))
        self._seen = _aligned(4 * aggregate.capacity if distinct else 8).reshape(-1, 8)
        self._counters = np.zeros(2, np.int64)

    @property
    def dropped(self) -> int:
        """How many keys were evicted while they were still in use."""
        return int(self._counters[kernels.DROPPED])

    def add(self, events: pl.DataFrame) -> pl.DataFrame:
        """The events, each with its key's statistics up to and including itself.

        They also gain `subject` (the key's hash), `total` (its events since it was last idle)
        and `slot` (a number below `capacity`, which no other key has meanwhile).
        """
        return pl.DataFrame(
            {each.name: each for each in (*events, *self._accumulate(events, None))}
        )

    def join(
        self, events: pl.DataFrame, lookups: pl.DataFrame
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The statistics alone: of the events, which are added, and of the look-ups' keys.

        A look-up gets them as of its own `order`, or nulls if its key is unknown.
        """
        found = pl.DataFrame(self._accumulate(events, lookups)).select(*self.aggregate.how)
        return found[: len(events)], found[len(events) :]

    def current(self, statistic: str) -> np.ndarray:
        """The present value of a statistic for every key."""
        column = kernels.HEAD + kernels.WINDOW_HEAD + list(self.aggregate.how).index(statistic)
        return self._records[: self._counters[kernels.USED], column]

    def snapshot(self) -> dict[str, Any]:
        places, rows = np.flatnonzero(self._keys), np.flatnonzero(self._seen[:, 1])
        return {
            "places": places.astype(np.int32),
            "keys": self._keys[places],
            "worth": self._priority[places],
            "slots": self._slots[places],
            "records": self._records[: len(places)],
            "seen_rows": rows.astype(np.int32),
            "seen": self._seen[rows],
            "dropped": self.dropped,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        places, slots = snapshot["places"], snapshot["slots"]
        # The kernel checks no bounds.
        self._keys[places] = snapshot["keys"]
        if np.count_nonzero(self._keys) != len(slots) or (np.bincount(slots) != 1).any():
            raise ValueError("an aggregate's keys do not match its records")
        self._priority[places], self._slots[places] = snapshot["worth"], slots
        self._records[: len(slots)] = snapshot["records"]
        self._seen[snapshot["seen_rows"]] = snapshot["seen"]
        self._counters[:] = len(slots), snapshot["dropped"]

    def _accumulate(self, events: pl.DataFrame, lookups: pl.DataFrame | None) -> list[pl.Series]:
        how, by, time = self.aggregate.how, self.aggregate.by, self.aggregate.time
        parts = [events] if lookups is None else [events, lookups]
        subject = np.concatenate([combined(*(part[c].to_numpy() for c in by)) for part in parts])
        moments = np.empty((3, len(subject)))
        for row, name in zip(moments, ("order", "clock", time), strict=True):
            np.concatenate([part[name].to_numpy() for part in parts], out=row)
        values = np.empty((len(how), len(events)))
        given = events.with_columns(self._values)
        for row, name in zip(values, how, strict=True):
            row[:] = given[f"_{name}"].to_numpy()
        sequence = (
            np.arange(len(subject)) if lookups is None else np.argsort(moments[0], kind="stable")
        )
        out = np.empty((len(how) + 1, len(subject)))
        out[:, len(events) :] = np.nan
        slots = np.empty(len(subject), np.int32)
        kernels.accumulate(
            self._keys, self._priority, self._slots, self._records, self._seen, self._counters,
            self._operations, float(self.aggregate.span), float(self.aggregate.idle),
            sequence, subject, moments, values, out, slots,
        )  # fmt: skip
        optional = [lookups is not None or each > kernels.DISTINCT for each in self._operations]
        return [
            *(
                pl.Series(name, row, nan_to_null=bool(may_lack))
                for name, row, may_lack in zip(how, out, optional, strict=False)
            ),
            pl.Series("total", out[-1].copy()),  # it outlives the others, and must not hold them
            pl.Series("subject", subject),
            pl.Series("slot", slots),
        ]


def _aligned(count: int) -> np.ndarray:
    """Zeros of which each eight share a line of the processor's cache."""
    zeros = np.zeros(count + 8, np.int64)
    first = -zeros.ctypes.data % 64 // 8
    return zeros[first : first + count]
