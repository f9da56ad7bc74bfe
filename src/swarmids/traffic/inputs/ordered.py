"""Events of several kinds in one sequence, which can be cut, joined and put in another order."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.events import SCHEMAS, Events


@dataclass(frozen=True)
class OrderedEvents:
    """Events in one order, which `kinds` holds in place of their `order` columns."""

    events: Events
    kinds: np.ndarray  # of each event, as its position in SCHEMAS
    times: np.ndarray  # their starts, until they are given sort keys

    def __len__(self) -> int:
        return len(self.kinds)

    @staticmethod
    def of(events: Events) -> "OrderedEvents":
        tables = [(i, table) for i, (_, table) in enumerate(events.items()) if table.height]
        if not tables:
            return NOTHING
        kinds = np.concatenate([np.full(table.height, i, np.int8) for i, table in tables])
        starts = np.concatenate([table["start"].to_numpy() for _, table in tables])
        if len(tables) == 1:
            return OrderedEvents(events, kinds, starts)
        orders = np.concatenate([table["order"].to_numpy() for _, table in tables])
        in_order = np.argsort(orders, kind="stable")
        return OrderedEvents(events, kinds[in_order], starts[in_order])

    @staticmethod
    def concat(parts: Iterable["OrderedEvents"]) -> "OrderedEvents":
        parts = [ordered for ordered in parts if len(ordered)]
        if len(parts) < 2:
            return parts[0] if parts else NOTHING
        return OrderedEvents(
            Events.concat(ordered.events for ordered in parts),
            np.concatenate([ordered.kinds for ordered in parts]),
            np.concatenate([ordered.times for ordered in parts]),
        )

    def split(self, count: int) -> tuple["OrderedEvents", "OrderedEvents"]:
        if count in (0, len(self)):
            return (self, NOTHING) if count else (NOTHING, self)
        counts = np.bincount(self.kinds[:count], minlength=len(SCHEMAS)).tolist()
        tables = [(*item, at) for item, at in zip(self.events.items(), counts, strict=True)]
        first = Events(**{kind: table[:at] if at else table.clear() for kind, table, at in tables})
        rest = Events(**{kind: table[at:] if at else table for kind, table, at in tables})
        return (
            OrderedEvents(first, self.kinds[:count], self.times[:count]),
            OrderedEvents(rest, self.kinds[count:], self.times[count:]),
        )

    def named(self, source: str) -> "OrderedEvents":
        events = self.events.map(lambda table: table.with_columns(source=pl.lit(source)))
        return OrderedEvents(events, self.kinds, self.times) if source else self

    def snapshot(self) -> dict[str, Any]:
        tables = {kind: table for kind, table in self.events.items() if table.height}
        return {"events": tables, "kinds": self.kinds, "times": self.times}

    @staticmethod
    def restored(snapshot: dict[str, Any]) -> "OrderedEvents":
        events = Events.restored(snapshot["events"])
        kinds, times = snapshot["kinds"].astype(np.int8), snapshot["times"].astype(np.float64)
        counts = np.bincount(kinds, minlength=len(SCHEMAS)).tolist()
        if counts != [len(table) for _, table in events.items()] or times.shape != kinds.shape:
            raise ValueError("the order of some events does not match them")
        return OrderedEvents(events, kinds, times)


NOTHING = OrderedEvents(Events(), np.empty(0, np.int8), np.empty(0))


def numbered(ordered: OrderedEvents, chosen: np.ndarray, first: int) -> Events:
    """The events at these positions, in that order, which counts on from `first`."""
    kinds, tables = ordered.kinds[chosen], {}
    for i, (kind, table) in enumerate(ordered.events.items()):
        if table.height and len(places := np.flatnonzero(kinds == i)):
            rows = chosen[places]
            if table.height < len(ordered):
                rows = (np.cumsum(ordered.kinds == i) - 1)[rows]
            in_place = bool((np.diff(rows) == 1).all())
            table = table.slice(int(rows[0]), len(rows)) if in_place else table[rows]
            if table.n_chunks() > 8:
                table = table.rechunk()
            tables[kind] = table.with_columns(pl.Series("order", places + first, pl.Int64))
    return Events(**tables)
