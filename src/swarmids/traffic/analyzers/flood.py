"""More connections or packets than a host can be meant to get, from anyone.

An incident is any of these in a minute:

- 200 fruitless flows or unasked replies from 50 sources, or 300 from fewer.
- 1,000 web connections from a few outsiders, or 5,000 of one size from anyone.
- 10,000 unanswered packets or pings, at 500 a second.

A dead server's own clients, and one-way streams inside, are at most a lead.
"""

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Distinct, Max, Sum
from swarmids.traffic.aggregates.statistics import HOUR, MINUTE
from swarmids.traffic.analyzers.analyzer import (
    BY_VICTIM,
    ON_VICTIM,
    Analyzer,
    Explanation,
    Row,
    at_most_lead,
    reaching,
)
from swarmids.traffic.analyzers.sessions import SIZE_SPREAD, SIZES
from swarmids.traffic.analyzers.wording import counted, lasting
from swarmids.traffic.context.services import WEB_PORTS

_c = pl.col
_SECONDS = (_c("latest") - _c("first")).clip(1)
# A server that is down hears from all of its clients, and a resolver or a sender of metrics does
# not wait for answers.
_RETRYING = (_c("sources") >= 10) | _c("udp") & (_c("dst_home") | _c("housekeeping"))


class Flood(Analyzer):
    """Flows that lead nowhere: SYNs, stray ACKs, and replies to what the victim never asked."""

    name = kind = "flood"
    sought = "floods"
    where = ~_c("multicast") & (
        _c("failed")
        | _c("empty") & (_c("state") != "closed")
        | _c("midstream") & (_c("packets") <= 8)
        | _c("ping")
        | _c("udp") & _c("from_service") & _c("outsider")
    )
    aggregate = Aggregate(
        by=BY_VICTIM,
        how={
            "sources": Distinct("src_id"),
            "ports": Distinct("dst_port"),
            "reflected": Sum("from_service"),
            "from_home": Sum("src_home"),
            "latest": Max("start"),
        },
        span=MINUTE,
        idle=HOUR,
        time="start",  # a rate must not hang on when the sensor wrote its rows
    )
    size = _c("count")
    score = at_most_lead(
        pl.min_horizontal(
            reaching(size, pl.when(_c("sources") >= 50).then(200).otherwise(300)),
            reaching(size / _SECONDS, 5),
        ),
        unless=(_c("from_home") < size / 2) | (size / _SECONDS >= 200) | ~_RETRYING,
    ) * (
        # One host that tries each port about once is scanning, unless it has been at it for long.
        (_c("sources") >= 10) | (_c("count") >= 10 * _c("ports"))
    )
    group = ("dst_id",)
    finding_columns = ON_VICTIM
    quiet = 2 * HOUR

    def technique(self, row: Row) -> str:
        return "T1498.002" if row["reflected"] > row["count"] / 2 else "T1498.001"

    def explain(self, row: Row) -> Explanation:
        seconds = row["latest"] - row["first"]
        what = "unasked replies" if row["reflected"] > row["count"] / 2 else "fruitless flows"
        sources = counted(row["sources"], "source")
        return f"{row['count']:,.0f} {what} from {sources} in {lasting(seconds)}", {
            "flows": row["count"],
            "sources": row["sources"],
            "seconds": seconds,
            "from_service_ports": row["reflected"],
        }


class ConnectionFlood(Analyzer):
    """Whole connections that all ask the same of a web server, which must work through them."""

    name, kind, sought = "connection-flood", "flood", "floods"
    where = _c("opened") & _c("tcp") & _c("dst_port").is_in(WEB_PORTS) & (_c("duration") < 10)
    aggregate = Aggregate(
        by=BY_VICTIM,
        how=SIZES | {"sources": Distinct("src_id")},
        span=MINUTE,
        idle=HOUR,
        time="start",
    )
    size = _c("count")
    # A crowd, or a proxy inside, may well make a thousand a minute.
    score = (
        pl.when(_c("outsider") & (_c("sources") <= 3))
        .then(reaching(size, 1000))
        .otherwise(reaching(size, 5000) * (SIZE_SPREAD < 0.15))
    )
    group = ("dst_id",)
    finding_columns = ON_VICTIM
    quiet = Flood.quiet

    def technique(self, row: Row) -> str:
        return "T1499"

    def explain(self, row: Row) -> Explanation:
        seconds, sources = max(row["start"] - row["first"], 0), counted(row["sources"], "source")
        reason = f"{row['count']:,.0f} connections from {sources} in {lasting(seconds)}"
        return reason, {"flows": row["count"], "sources": row["sources"], "seconds": seconds}


class PacketFlood(Analyzer):
    """A flood within few flows: packets as fast as they will go, and no use to the victim."""

    name, kind, sought = "packet-flood", "flood", "floods"
    where = (
        (_c("failed") | _c("ping") | (_c("proto") == "fragment"))
        & ~_c("multicast")
        & (_c("packets") >= 50)
    )
    aggregate = Aggregate(
        by=BY_VICTIM,
        how={"sum": Sum("packets"), "latest": Max("end")},
        span=MINUTE,
        idle=HOUR,
        time="start",
        capacity=1 << 12,
    )
    size = _c("sum")
    counts = False
    score = at_most_lead(
        pl.min_horizontal(reaching(size, 10_000), reaching(size / _SECONDS, 500)),
        # Cameras and log shippers inside also send one way.
        unless=~(_c("udp") & _c("src_home") & _c("dst_home")),
    )
    group = ("dst_id",)
    finding_columns = ON_VICTIM
    quiet = Flood.quiet

    def technique(self, row: Row) -> str:
        return "T1498.001"

    def explain(self, row: Row) -> Explanation:
        seconds = row["latest"] - row["first"]
        reason = f"{row['sum']:,.0f} fruitless packets in {lasting(seconds)}"
        return reason, {"packets": row["sum"], "seconds": seconds}
