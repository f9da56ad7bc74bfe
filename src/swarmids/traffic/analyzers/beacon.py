"""A host calls a server on a timer, as an implant asks its controller for orders.

The calls may be answered or not, over TCP or UDP, by a proxy, or to several servers in turn. Once
they are periodic, the score weighs the signs of the timer and of the server, like sizes, and the
lack of an answer. These rules stand above that sum:

- Sixteen like TCP calls to the outside, at most 15 seconds apart, are an incident. To a popular
  domain it takes 5 seconds, for three minutes.
- So are a hundred like calls to a bare address, on a timer that is not exact.
- Tiny exchanges with a server inside are a health check, and at most a lead.
- An outsider's failed calls and logins are no beacon.
"""

import math
from typing import ClassVar

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Distinct, Mean, Previous
from swarmids.traffic.aggregates.statistics import DAY
from swarmids.traffic.analyzers.analyzer import INCIDENT_SCORE, Explanation, Row, at_most_lead
from swarmids.traffic.analyzers.periodic import ONSET, TIMER_SIGNS, PeriodicAnalyzer, explain_timer
from swarmids.traffic.analyzers.server_signs import (
    INSIDE,
    SERVER_SIGNS,
    SMALL_SITE,
    explain_server,
    server_of,
)
from swarmids.traffic.analyzers.sessions import SIZE_SPREAD, SIZES
from swarmids.traffic.context.services import LOGIN_PORTS, WEB_PORTS

_c = pl.col
_CALL = (
    (_c("tcp") | _c("udp") & ~_c("housekeeping"))
    & ~_c("multicast")
    & (_c("dst_port") != 25)  # a mail queue is run on a timer
    & ~(_c("from_service") & ~_c("opened"))
    & (_c("packets") > 0).fill_null(True)
)
_CHANNEL = (
    SIZES
    | ONSET
    | {
        "dead": Mean("failed"),
        "last_port": Previous("src_port"),
    }
)
# Where the site's networks are not known, two hosts of one subnet still count as inside.
_NEIGHBOURS = (_c("src_high") == _c("dst_high")) & (
    (_c("src_high") != 0) | ((_c("src_low") ^ _c("dst_low")) < 256)
)
_HEALTH_CHECK = (INSIDE | _NEIGHBOURS & ~_c("proxied")) & (
    _c("log_size") < math.log(1500)
).fill_null(True)

_STEADY_OUTBOUND = (
    ~_c("dst_home") & (_c("clients") <= 2) & (_c("regular") >= 0.85) & (SIZE_SPREAD < 0.25)
)
# Nothing needs a new connection every few seconds, on and on, whoever owns the server.
_RAPID = (
    _c("tcp")
    & (_c("calls") >= 16)
    & (_c("period") <= pl.when("popular").then(5).otherwise(15))
    & (_c("calls") * _c("period") >= pl.when("popular").then(180).otherwise(45))
    & ~(_c("popular") & _c("failed"))  # a page that retries
)
# A hundred calls of one size to a bare address, which sleep between them where a scheduler would
# keep exact time. A large site whose names are not logged has honest ones too.
_PERSISTENT = (
    _c("name_id").is_null()
    & (_c("dns_logged") | (SMALL_SITE > 0))
    & (_c("calls") >= 100)
    & (SIZE_SPREAD < 0.15)
    & (_c("jitter") >= 0.015)
)


class Beacon(PeriodicAnalyzer):
    name = "beacon"
    # From the Internet, calls that fail are a scan and logins are guessing.
    where = _CALL & ~(
        _c("outsider") & (~_c("opened") | _c("empty") | _c("dst_port").is_in(LOGIN_PORTS))
    )
    aggregate = Aggregate(
        ("src_id", "server", "tcp", "dst_port"), _CHANNEL, idle=DAY, capacity=1 << 18
    )
    uses: ClassVar[tuple[str, ...]] = ("midstream",)
    # A sensor that has timed a quiet session out logs its next keep-alive as a new flow.
    is_call = ~(_c("midstream") & _c("src_port").eq_missing(_c("last_port")))
    signs = (
        TIMER_SIGNS
        | SERVER_SIGNS
        | {
            "like_sizes": 1 - (SIZE_SPREAD / 0.5).clip(0, 1),
            # Software backs off when its server is gone. An implant keeps calling.
            "dead": _c("dead") * ~INSIDE,
        }
    )
    floor = INCIDENT_SCORE * (_STEADY_OUTBOUND & (_RAPID | _PERSISTENT)).fill_null(False)
    # Health checks, and calls to a service that is down, are what servers inside get all day.
    ceiling = at_most_lead(pl.lit(1.0), unless=~_HEALTH_CHECK)
    finding_columns = {"adds_up": ~_HEALTH_CHECK}  # noqa: RUF012

    def technique(self, row: Row) -> str:
        return "T1071.001" if row["dst_port"] in WEB_PORTS or row["http"] else "T1571"

    def explain(self, row: Row) -> Explanation:
        what = "unanswered calls" if row["dead"] > 0.5 else "calls"
        reason, figures = explain_timer(row, f"{what} to {self._target(row)}")
        more, of_server = explain_server(row)
        size = row["log_size"] and round(math.exp(row["log_size"]))
        return reason + more, figures | {"share_failed": row["dead"], "bytes": size} | of_server

    def _target(self, row: Row) -> str:
        return server_of(row)


class RotatingBeacon(Beacon):
    """Several little-known servers taken in turn, none of which is called often enough to tell."""

    name = "rotating-beacon"
    where = (
        _CALL
        & ~_c("dst_home")
        & ~_c("popular")
        & (_c("clients") <= 2)
        # Without names, nothing sets such calls apart from the browsing around them.
        & (_c("dns_logged") | (_c("recent_servers") <= 12))
    )
    aggregate = Aggregate(
        by=("src_id", "pool"),
        how=_CHANNEL | {"servers": Distinct("server"), "last_server": Previous("server")},
        span=DAY / 4,
        idle=DAY / 4,
    )
    group = ("src_id", "pool")
    uses = (*Beacon.uses, "bytes", "sent_bytes")
    is_call = _c("server").ne_missing(_c("last_server"))
    floor = pl.lit(0.0)
    # Nearly each call goes to another server than the last, and they all come round again.
    ceiling = (
        (_c("servers") <= (_c("calls") / 2).clip(upper_bound=12))
        & (_c("calls") >= 0.3 * _c("count"))
        & (_c("regular") >= 0.8)
    ).cast(pl.Float64)

    def measure(self, candidates: pl.DataFrame) -> pl.DataFrame:
        # Browsing also reaches little-known domains, so those are kept apart by the request's size.
        size = pl.coalesce("sent_bytes", "bytes", 1).clip(1).log(2).floor() + 1
        pool = pl.when(_c("name_id").is_null()).then(0).otherwise(size).cast(pl.UInt64)
        return super().measure(candidates.with_columns(pool=pool))

    def explain(self, row: Row) -> Explanation:
        reason, figures = super().explain(row)
        figures.pop("domain", None)  # only one of several
        return reason, figures | {"servers": row["servers"]}

    def _target(self, row: Row) -> str:
        return f"{row['servers']:.0f} servers in turn"
