"""The latest events, so that a new finding can list those that led to it."""

from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.context.names import Names
from swarmids.traffic.events import DNS, IDENTIFIERS

LOOKBACK = 150_000  # events
_SHARED = {
    name: DNS[name] for name in ("order", "start", "src", "dst", "dst_port", "proto", *IDENTIFIERS)
}
_SCHEMAS = {
    "connections": pl.Schema(_SHARED | {"name_id": pl.UInt64(), "opened": pl.Boolean()}),
    "dns": pl.Schema(_SHARED | {"name": pl.String()}),
}
_MOST_PARTS = 16


class RecentRows:
    """Rows in rising `order`, from `LOOKBACK` before the latest batch on."""

    def __init__(self, schema: pl.Schema) -> None:
        self._schema = schema  # the columns that are kept
        self._parts: list[pl.DataFrame] = []

    @property
    def rows(self) -> pl.DataFrame:
        return pl.concat(self._parts, rechunk=False) if self._parts else pl.DataFrame()

    def add(self, rows: pl.DataFrame) -> None:
        if len(rows):
            self.forget_before(rows["order"][0])
            if len(self._parts) > _MOST_PARTS:
                # Adding "" copies the text, whose views would keep each whole batch in memory.
                self._parts = [self.rows.with_columns(pl.col(pl.String) + "").rechunk()]
            self._parts.append(rows.select(self._schema.names()))

    def forget_before(self, order: int) -> None:
        while self._parts and self._parts[0]["order"][0] < order - LOOKBACK:
            oldest = self._parts.pop(0)
            if len(
                rest := oldest[int(oldest["order"].to_numpy().searchsorted(order - LOOKBACK)) :]
            ):
                self._parts.insert(0, rest)

    def snapshot(self) -> pl.DataFrame:
        if self._parts:
            self.forget_before(self._parts[-1]["order"][-1])
        return self.rows

    def restore(self, snapshot: pl.DataFrame) -> None:
        if len(snapshot):
            self._parts = [snapshot.select(self._schema.names()).cast(self._schema)]
            if snapshot["order"].has_nulls():
                raise ValueError("a recent event has no order")


class RecentEvents:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._recent = {kind: RecentRows(schema) for kind, schema in _SCHEMAS.items()}

    def add(self, **tables: pl.DataFrame) -> None:
        for kind, table in tables.items():
            self._recent[kind].add(table)

    def find(self, kind: str, orders: pl.Series) -> pl.DataFrame:
        """The events that have these orders, which must lie within reach."""
        rows = self._recent[kind].rows
        places = np.searchsorted(rows["order"].to_numpy(), orders.to_numpy())
        return self._names.with_names(rows[places.clip(0, len(rows) - 1)])

    def snapshot(self) -> dict[str, Any]:
        return {kind: rows.snapshot() for kind, rows in self._recent.items()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        for kind, rows in self._recent.items():
            rows.restore(snapshot[kind])
