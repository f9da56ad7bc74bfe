"""A verdict for each flow, where no model gives one: whether it belongs to an incident."""

import polars as pl

from swarmids.tables.records import ATTACK, NORMAL
from swarmids.traffic.aggregates import Aggregate, Aggregator, Last
from swarmids.traffic.aggregates.statistics import HOUR
from swarmids.traffic.analyzers.registry import CLASSES
from swarmids.traffic.events import IDENTIFIERS, Events

_c = pl.col
_CLASS = pl.Enum([NORMAL, *CLASSES])
_QUERY_SESSIONS = Aggregate(
    by=("session",),
    how={"class": Last("class"), "score": Last("score")},
    idle=HOUR,
    capacity=1 << 16,
)


class FlowVerdicts:
    def __init__(self) -> None:
        self.aggregator = Aggregator(_QUERY_SESSIONS)

    def verdicts(self, events: Events, incident_events: pl.DataFrame) -> pl.DataFrame:
        """`verdict`, `class`, `score` and the sensor's `id` for each connection.

        `incident_events` has the `order`, `kind` and `score` of each event in an incident.
        The connection of a DNS query that is among them gets the query's verdict.
        """
        incident_events = (
            incident_events.sort("score", "kind")
            .unique("order", keep="last")
            .select("order", "score", _c("kind").cast(_CLASS).to_physical().alias("class"))
        )
        flows = events.connections
        queries = events.dns.join(incident_events, on="order", maintain_order="left")
        of_queries = self.aggregator.join(queries, flows)[1]
        own = flows.select("order").join(
            incident_events, on="order", how="left", maintain_order="left"
        )
        code = own["class"].fill_null(of_queries["class"]).fill_null(0).cast(pl.UInt32)
        columns = {
            "verdict": pl.Series([NORMAL, ATTACK]).gather(code.clip(0, 1)),
            "class": pl.Series(_CLASS.categories, dtype=_CLASS).gather(code),
            "score": own["score"].fill_null(of_queries["score"]).fill_null(0).round(4),
            "id": flows.select(pl.coalesce(IDENTIFIERS)).to_series(),
        }
        return pl.DataFrame(columns)
