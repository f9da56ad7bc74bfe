"""A host asks on a timer about a domain that it never connects to: the answers are the message.

The score weighs the signs of the timer, the domain's popularity, fresh names or text records, and
whether its server is asked directly. Whatever that sum, fifty periodic queries that get past the
caches to a little-known domain are an incident, and two hundred of any kind are a lead.
"""

import polars as pl

from swarmids.traffic.aggregates import Aggregate
from swarmids.traffic.aggregates.statistics import DAY
from swarmids.traffic.analyzers.analyzer import (
    INCIDENT_SCORE,
    LEAD_SCORE,
    Explanation,
    Row,
    at_most_lead,
)
from swarmids.traffic.analyzers.dns_tunnel import (
    DATA_IN_NAMES,
    NAMES,
    ODD_SHARE,
    OWN_QUERY,
    ROUTINE,
)
from swarmids.traffic.analyzers.periodic import ONSET, TIMER_SIGNS, PeriodicAnalyzer, explain_timer
from swarmids.traffic.analyzers.server_signs import SMALL_SITE
from swarmids.traffic.analyzers.weighted import rising

_c = pl.col
# A fresh name gets past every cache to the domain's own server, and text carries orders.
_PAST_CACHES = (_c("names") >= _c("calls") / 2) | (ODD_SHARE >= 0.5)
# So does asking a server that is no resolver, since it is asked about nothing else.
_DIRECT = ~_c("dst_home") & (_c("zones") == 1)


class DnsBeacon(PeriodicAnalyzer):
    name = "dns-beacon"
    sought = "beacons over DNS"
    on = "dns"
    where = OWN_QUERY & ~ROUTINE & ~_c("local") & (_c("clients") == 0)
    aggregate = Aggregate(("src_id", "server"), ONSET | NAMES, idle=DAY)
    signs = TIMER_SIGNS | {
        "over_dns": pl.lit(1),
        "popular": _c("popular"),
        "little_known": ~_c("popular") * SMALL_SITE,
        "shared": rising(_c("dns_clients"), 1, 8),
        "past_caches": _PAST_CACHES,
        "direct": _DIRECT,
    }
    # A resolver's cache would spare an honest program most of these queries.
    floor = (~_c("popular") & (_c("dns_clients") <= 2) & (_c("regular") >= 0.85)) * (
        pl.when((_PAST_CACHES | _DIRECT) & (_c("calls") >= 50))
        .then(INCIDENT_SCORE)
        .otherwise(LEAD_SCORE * (_c("calls") >= 200))
    )
    # Where the names hold enough data, the tunnel's finding says more. Without connection records,
    # every domain looks unvisited.
    ceiling = at_most_lead(
        (DATA_IN_NAMES < LEAD_SCORE / 10).cast(pl.Float64),
        unless=(_c("site_hosts") > 0) | _PAST_CACHES | _DIRECT,
    )

    def technique(self, row: Row) -> str:
        return "T1071.004"

    def explain(self, row: Row) -> Explanation:
        reason, figures = explain_timer(row, f"queries under {row['domain']}")
        return f"{reason}; no connection to that domain was seen", figures | {
            "domain": row["domain"],
            "popular_domain": row["popular"],
            "names": row["names"],
            "share_of_rare_types": row["odd_types"] / row["count"],
            "clients": row["dns_clients"],
        }
