"""Analyzers that cannot wait for a connection to end, and so read its running totals too."""

from typing import ClassVar

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Aggregator, Distinct
from swarmids.traffic.aggregates.statistics import DAY
from swarmids.traffic.analyzers.weighted import WeightedAnalyzer, Weights
from swarmids.traffic.events import Events

_c = pl.col
CONNECTIONS = {"connections": Distinct("connection")}  # for their aggregates
_REPORTS = Aggregate(by=("connection",), idle=DAY, capacity=1 << 16)


class OngoingAnalyzer(WeightedAnalyzer):
    """A connection that is reported many times is still one flow of a finding."""

    sizeable: ClassVar[pl.Expr]  # a cheap test that few connections pass, applied first
    notable = _c("first_report")
    finding_columns = {"flows": pl.when("fresh").then("connections").otherwise("first_report")}  # noqa: RUF012

    def __init__(self, weights: Weights | None = None) -> None:
        super().__init__(weights)
        self.aggregators["reports"] = Aggregator(_REPORTS)

    def events(self, events: Events) -> pl.DataFrame:
        wanted = self.sizeable & self.where
        both = (
            flows[flows.select(wanted).to_series().arg_true()]
            for flows in (events.connections, events.ongoing)
        )
        milliseconds = (_c("start") * 1000).cast(pl.Int64).abs().cast(pl.UInt64)
        connection = (_c("session") // 4096) ^ milliseconds
        flows = pl.concat(both).sort("order") if len(events.ongoing) else next(both)
        return flows.with_columns(connection=connection)

    def measure(self, candidates: pl.DataFrame) -> pl.DataFrame:
        reports = self.aggregators["reports"].add(candidates)["total"]
        return super().measure(candidates.with_columns(first_report=reports == 1))
