"""One host tries many others: on one port or, as some worms do, on any.

An incident is 20 hosts tried in vain on one port in two hours, with 30% of the tries fruitless, or
70% on the web. On any ports, it is 100 hosts in five minutes, or 60 ports of 5 hosts inside.
Outside addresses from DNS answers do not count, and a file sharer's old peers are at most a lead.
"""

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Distinct, Sum
from swarmids.traffic.aggregates.statistics import HOUR, MINUTE
from swarmids.traffic.analyzers.analyzer import (
    Analyzer,
    Explanation,
    Row,
    at_most_lead,
    elapsed,
    reaching,
)
from swarmids.traffic.analyzers.probes import (
    AMONG_FIRST_ANSWERS,
    ANSWERED,
    ANSWERS,
    FAILED_PROBE,
    NOT_FROM_DNS,
    PROBE,
    without_inbound_leads,
)
from swarmids.traffic.analyzers.wording import lasting
from swarmids.traffic.context.services import WEB_PORTS

_c = pl.col
_FAILED = _c("failures") / _c("count")
_SERVICE = _c("dst_id") ^ _c("dst_port").cast(pl.UInt64)
_BROWSING = ~_c("dst_home") & (_c("dst_port").is_in(WEB_PORTS) | _c("housekeeping"))

# Databases, remote desktops, proxies and devices' consoles, which worms look for above port 1023.
_SOUGHT_PORTS = (1433, 2222, 2323, 3306, 3389, 5432, 5555, 5900, 6379, 7547, 8080, 8443, 9200)
# Most addresses on the Internet are dark. A file sharer's old peers are there, and refuse.
_FROM_A_PEER_LIST = (
    ~_c("dst_home")
    & (_c("alive") >= 0.3 * _c("count"))
    & (_c("dst_port") >= 1024)
    & ~_c("dst_port").is_in(_SOUGHT_PORTS)
)


class HostScan(Analyzer):
    name = kind = "host-scan"
    sought = "host scans"
    # Real exchanges count too: a browser that fails with twenty servers reaches hundreds.
    where = PROBE | (_c("tcp") | _c("udp")) & _c("opened")
    aggregate = Aggregate(
        by=("src_id", "tcp", "dst_port"),
        how=ANSWERS
        | {
            "silent": Distinct("dst_id", where=FAILED_PROBE & NOT_FROM_DNS),
            "handshake_only": Distinct("dst_id", where=ANSWERED & _c("empty") & NOT_FROM_DNS),
            "failures": Sum(FAILED_PROBE | _c("empty")),
            "alive": Sum(_c("state") != "unanswered"),
        },
        span=2 * HOUR,
        idle=2 * HOUR,
    )
    size = _c("silent") + _c("handshake_only")
    score = without_inbound_leads(
        at_most_lead(
            pl.max_horizontal(
                # Resolvers, time clients and discovery lose many datagrams on a healthy day.
                reaching(_c("silent"), pl.when("housekeeping").then(100).otherwise(20)),
                reaching(size, 150),  # a monitor also opens and closes, but with fewer hosts
            ),
            unless=~_FROM_A_PEER_LIST,
        )
    ) * (pl.when(_BROWSING).then(0.7).otherwise(0.3) <= _FAILED)
    notable = AMONG_FIRST_ANSWERS
    finding_columns = {"answer": pl.when(ANSWERED).then("dst")}  # noqa: RUF012

    def technique(self, row: Row) -> str:
        return "T1595.001" if row["outsider"] else "T1046"

    def explain(self, row: Row) -> Explanation:
        seconds, failed = elapsed(row), row["failures"] / row["count"]
        port = f" on port {row['dst_port']}" * ("dst_port" in self.aggregate.by)
        reason = f"{row['size']:,.0f} hosts tried{port} in {lasting(seconds)}"
        return reason, {
            "hosts": row["size"],
            "silent_hosts": row["silent"],
            "share_without_exchange": failed,
            "seconds": seconds,
            "answered": [],
        }


class AnyPortScan(HostScan):
    name = "any-port-scan"
    # An outsider who scans widely soon meets the count for one port or for one host.
    where = HostScan.where & ~_c("housekeeping") & ~_c("outsider")
    aggregate = Aggregate(
        by=("src_id",),
        how={
            **HostScan.aggregate.how,
            "services": Distinct(_SERVICE, where=FAILED_PROBE & _c("dst_home")),
        },
        span=5 * MINUTE,
        idle=HOUR,
    )
    score = (
        pl.max_horizontal(
            # Peer-to-peer clients also try many dead peers, but reach a fair share.
            at_most_lead(reaching(_c("silent"), 100), unless=_FAILED >= 0.95),
            # A dozen ports of a dozen hosts are too few of either.
            reaching(_c("services"), 60)
            * (_c("silent") >= 5)
            * (_c("services") < 20 * _c("silent")),
        )
    ) * (_FAILED >= 0.85)
