"""One host tries many ports of another.

An incident is 20 TCP ports of one host tried in vain in two hours, or 25 over UDP. If the UDP
probes come from at most two ports, as a service's late replies do, it takes 60.
"""

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Distinct
from swarmids.traffic.aggregates.statistics import HOUR
from swarmids.traffic.analyzers.analyzer import Analyzer, Explanation, Row, elapsed, reaching
from swarmids.traffic.analyzers.probes import (
    AMONG_FIRST_ANSWERS,
    ANSWERED,
    ANSWERS,
    FAILED_PROBE,
    PROBE,
)
from swarmids.traffic.analyzers.wording import lasting

_c = pl.col


class PortScan(Analyzer):
    name = kind = "port-scan"
    sought = "port scans"
    where = PROBE & ~_c("housekeeping")
    aggregate = Aggregate(
        by=("src_id", "dst_id", "tcp"),
        how=ANSWERS
        | {
            "open": Distinct("dst_port", where=ANSWERED),
            "closed": Distinct("dst_port", where=FAILED_PROBE),
            "source_ports": Distinct("src_port", where=~_c("tcp")),
        },
        span=2 * HOUR,
        idle=2 * HOUR,
    )
    size = _c("open") + _c("closed")
    # A UDP service's late replies come from its one port to many, which a scan seldom does.
    score = reaching(
        _c("closed"), pl.when("tcp").then(20).when(_c("source_ports") > 2).then(25).otherwise(60)
    )
    notable = AMONG_FIRST_ANSWERS
    finding_columns = {"answer": pl.when(ANSWERED).then(_c("dst_port").cast(pl.String))}  # noqa: RUF012

    def technique(self, row: Row) -> str:
        return "T1595" if row["outsider"] else "T1046"

    def explain(self, row: Row) -> Explanation:
        seconds = elapsed(row)
        return f"{row['size']:,.0f} distinct ports of one host in {lasting(seconds)}", {
            "ports": row["size"],
            "closed_ports": row["closed"],
            "seconds": seconds,
            "answered": [],
        }
