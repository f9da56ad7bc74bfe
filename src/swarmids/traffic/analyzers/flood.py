"""More connections or packets than a host can be meant to get, from anyone."""

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Distinct, Max, Sum
from swarmids.traffic.aggregates.statistics import HOUR, MINUTE
from swarmids.traffic.analyzers.analyzer import (
    ON_VICTIM,
    Analyzer,
    Explanation,
    Row,
    at_most_lead,
    reaching,
)
from swarmids.traffic.analyzers.wording import counted, lasting
from swarmids.traffic.context.services import WEB_PORTS

_c = pl.col
_SECONDS = (_c("latest") - _c("first")).clip(1)


class Flood(Analyzer):
    """Flows that lead nowhere: SYNs, stray ACKs, and replies to what the victim never asked."""

    name = kind = "flood"
    sought = "floods"
    where = ~_c("multicast") & (
        _c("failed")
        | _c("empty") & (_c("state") != "closed")
        | _c("unopened") & (_c("packets") <= 8)
        | _c("ping")
        | _c("udp") & _c("backward") & _c("outsider")
    )
    aggregate = Aggregate(
        by=("dst_id",),
        how={
            "sources": Distinct("src_id"),
            "ports": Distinct("dst_port"),
            "reflected": Sum("backward"),
            "from_home": Sum(_c("src_home") & _c("dst_home")),
            "latest": Max("start"),
        },
        span=MINUTE,
        idle=HOUR,
        time="start",  # a rate must not hang on when the sensor wrote its rows
    )
    size = _c("count")
    score = at_most_lead(
        pl.min_horizontal(
            reaching(size, pl.when(_c("sources") >= 50).then(200).otherwise(1000)),
            reaching(size / _SECONDS, 5),
        ),
        # A server that is down hears from all of its clients, again and again.
        unless=(_c("from_home") < size / 2) | (_c("sources") < 10) | (size / _SECONDS >= 200),
    ) * (
        # One host that tries each port about once is scanning, unless it has been at it for long.
        (_c("sources") >= 10) | (_c("count") >= 10 * _c("ports"))
    )
    group = ("dst_id",)
    about = ON_VICTIM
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
    """Whole connections from one host on the Internet, which a server must work through."""

    name, kind, sought = "connection-flood", "flood", "floods"
    where = _c("outsider") & _c("tcp") & _c("opened") & _c("dst_port").is_in(WEB_PORTS)
    aggregate = Aggregate(by=("src_id", "dst_id"), span=MINUTE, idle=HOUR, time="start")
    size = _c("count")
    score = reaching(size, 1000)
    group = ("dst_id",)
    about = ON_VICTIM
    quiet = Flood.quiet

    def technique(self, row: Row) -> str:
        return "T1499"

    def explain(self, row: Row) -> Explanation:
        seconds = max(row["start"] - row["first"], 0)
        reason = f"{row['count']:,.0f} connections from one source in {lasting(seconds)}"
        return reason, {"flows": row["count"], "sources": 1, "seconds": seconds}


class PacketFlood(Analyzer):
    """A flood within few flows: packets as fast as they will go, and nothing in return."""

    name, kind, sought = "packet-flood", "flood", "floods"
    where = (_c("failed") | (_c("proto") == "fragment")) & ~_c("multicast") & (_c("packets") >= 50)
    aggregate = Aggregate(
        by=("dst_id",),
        how={"sum": Sum("packets"), "latest": Max("end")},
        span=MINUTE,
        idle=HOUR,
        time="start",
        room=1 << 12,
    )
    size = _c("sum")
    counts = False
    score = at_most_lead(
        pl.min_horizontal(reaching(size, 10_000), reaching(size / _SECONDS, 500)),
        # Cameras and log shippers inside also send one way.
        unless=~(_c("udp") & _c("src_home") & _c("dst_home")),
    )
    group = ("dst_id",)
    about = ON_VICTIM
    quiet = Flood.quiet

    def technique(self, row: Row) -> str:
        return "T1498.001"

    def explain(self, row: Row) -> Explanation:
        seconds = row["latest"] - row["first"]
        reason = f"{row['sum']:,.0f} unanswered packets in {lasting(seconds)}"
        return reason, {"packets": row["sum"], "seconds": seconds}
