"""One host pings many others.

An incident is 15 hosts in an hour, or 7 if the pings have no payload. A monitor, most of whose
hosts answer, is at most a lead.
"""

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Distinct, Sum
from swarmids.traffic.aggregates.statistics import HOUR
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
    ANSWERS,
    NOT_FROM_DNS,
    without_inbound_leads,
)
from swarmids.traffic.analyzers.wording import lasting

_c = pl.col
_HEADERS = 28  # of IPv4 and ICMP


class PingSweep(Analyzer):
    name = kind = "ping-sweep"
    sought = "ping sweeps"
    where = _c("ping") & ~_c("multicast") & NOT_FROM_DNS
    aggregate = Aggregate(
        by=("src_id",),
        how=ANSWERS
        | {
            "hosts": Distinct("dst_id"),
            "silent": Distinct("dst_id", where=_c("failed")),
            "bare": Sum(_c("bytes") <= _HEADERS * _c("packets")),
        },
        span=HOUR,
        idle=HOUR,
        capacity=1 << 16,
    )
    size = _c("hosts")
    # A monitor pings hosts that are there, and with a payload, as `ping` does. Scanners send none.
    score = without_inbound_leads(
        pl.max_horizontal(
            reaching(size, 7) * (_c("bare") >= _c("count") / 2),
            at_most_lead(reaching(size, 15), unless=_c("outsider") | (_c("silent") >= size / 4)),
        )
    )
    notable = AMONG_FIRST_ANSWERS
    finding_columns = {"answer": pl.when("opened").then("dst")}  # noqa: RUF012

    def technique(self, row: Row) -> str:
        return "T1595.001" if row["outsider"] else "T1018"

    def explain(self, row: Row) -> Explanation:
        seconds = elapsed(row)
        return f"{row['hosts']:,.0f} hosts pinged in {lasting(seconds)}", {
            "hosts": row["hosts"],
            "silent_hosts": row["silent"],
            "seconds": seconds,
            "answered": [],
        }
