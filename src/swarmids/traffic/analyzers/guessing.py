"""Many short sessions of nearly one size with a service that asks for a password.

An incident is any of these:

- In five minutes: 20 on a login port (30 outbound), 30 slow ones on another port that is not the
  web's, or with a mail, file or database server 50 by an outsider or 100 at five a second.
- In six hours on a login port: 40 by an outsider, 60 slow ones by an insider, or 720 by anyone.
- In an hour: a login port of 20 hosts, unless both ends are inside.

Checks that only read the banner do not count. A botnet's few tries each are one lead on the victim.
"""

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Distinct, Sum
from swarmids.traffic.aggregates.statistics import HOUR, MINUTE
from swarmids.traffic.analyzers.analyzer import (
    BY_VICTIM,
    ON_VICTIM,
    Analyzer,
    Explanation,
    Row,
    at_most_lead,
    elapsed,
    reaching,
)
from swarmids.traffic.analyzers.sessions import SIZE_SPREAD, SIZES
from swarmids.traffic.analyzers.wording import lasting
from swarmids.traffic.context.services import LOGIN_PORTS, WEB_PORTS

# These take passwords too, but programs log in to them all day.
_MAIL_AND_DOMAIN_PORTS = (25, 88, 110, 139, 143, 389, 445, 465, 587, 636, 993, 995, 5985)
_DATABASE_PORTS = (1433, 1521, 3306, 5432)

_c = pl.col
_LOGIN = _c("dst_port").is_in(LOGIN_PORTS)
# A database that turns a password down has little else to say.
_ACCOUNT = _c("dst_port").is_in(_MAIL_AND_DOMAIN_PORTS) | (
    _c("dst_port").is_in(_DATABASE_PORTS) & (_c("outsider") | (_c("bytes") < 4000))
)
_SECONDS = (_c("end") - _c("first")).clip(1)
_SHORT_SESSION = _c("tcp") & _c("opened") & ~_c("empty") & _c("bytes").is_between(500, 20_000)
# A check that reads the banner is small and quick. A server makes a wrong password wait.
_ATTEMPT = (_c("bytes") >= 1500) | (_c("duration") >= 0.5)


class Guessing(Analyzer):
    """Slow guessing, on a port where any steady stream of logins is odd."""

    name = kind = "password-guessing"
    sought = "password guessing"
    where = _SHORT_SESSION & _ATTEMPT & (_LOGIN | _c("outsider") & _ACCOUNT)
    aggregate = Aggregate(
        by=("src_id", "dst_id", "dst_port"),
        how=SIZES | {"waited": Sum(_c("duration") >= 1.5)},
        span=6 * HOUR,
        idle=6 * HOUR,
        capacity=1 << 16,
    )
    size = _c("count")
    score = (SIZE_SPREAD < 0.7) * (
        # Hundreds of outsiders make a few tries each. `DistributedGuessing` gathers those.
        pl.when(_c("outsider") & _LOGIN)
        .then(reaching(size, 40) * (size >= 40))
        .when(_LOGIN & (_c("waited") >= 0.8 * size) & (SIZE_SPREAD < 0.2))
        .then(reaching(size, 60) * (size / _SECONDS >= 1 / 90))
        # Scripts and monitors log in every minute, and mail clients from anywhere.
        .otherwise(reaching(size, 720))
    )

    def technique(self, row: Row) -> str:
        return "T1110.001"

    def explain(self, row: Row) -> Explanation:
        seconds = elapsed(row)
        reason = f"{row['count']:,.0f} short sessions with one service in {lasting(seconds)}"
        return reason, {"sessions": row["count"], "seconds": seconds, "bytes": row["bytes"]}


class FastGuessing(Guessing):
    """A tool at full speed, on any port but the web's, where browsers do the same."""

    name = "fast-guessing"
    where = _SHORT_SESSION & ~_c("dst_port").is_in(WEB_PORTS)
    aggregate = Aggregate(
        by=Guessing.aggregate.by,
        # A server makes a wrong password wait, so tools open several sessions at once.
        how=SIZES | {"delayed": Sum(_c("duration") >= 0.5), "busy": Sum("duration")},
        span=5 * MINUTE,
        idle=HOUR,
    )
    size = _c("count")
    score = (SIZE_SPREAD < 0.3) * reaching(
        size,
        pl.when(_LOGIN & (_ATTEMPT | (size >= _SECONDS)))
        .then(pl.when("dst_home").then(20).otherwise(30))
        .when(
            (_c("delayed") >= 0.7 * size)
            & (_c("outsider") | (_c("clients") <= 2))
            & (_c("dst_home") | (_c("busy") >= 2 * _SECONDS))
        )
        .then(30)
        .when(_ACCOUNT & _c("outsider"))
        .then(50)
        .when(_ACCOUNT & (size >= 5 * _SECONDS))
        .then(100),
    )


class DistributedGuessing(Guessing):
    """A botnet that shares out its tries. Every open login port on the Internet gets this."""

    name = "distributed-guessing"
    where = _SHORT_SESSION & _LOGIN & _c("outsider")
    aggregate = Aggregate(
        by=(*BY_VICTIM, "dst_port"),
        how={"sources": Distinct("src_id")},
        span=6 * HOUR,
        idle=6 * HOUR,
        capacity=1 << 12,
    )
    score = at_most_lead(reaching(_c("count"), 200) * (_c("sources") >= 10))
    group = ("dst_id", "dst_port")
    finding_columns = ON_VICTIM

    def explain(self, row: Row) -> Explanation:
        reason, figures = super().explain(row)
        return f"{reason}, from {row['sources']:,.0f} hosts", figures | {"sources": row["sources"]}


class Spraying(Guessing):
    """A few tries on each of many hosts."""

    name = "password-spraying"
    where = _SHORT_SESSION & _ATTEMPT & (_LOGIN | (_c("dst_port") == 445))
    aggregate = Aggregate(
        by=("src_id", "dst_port"),
        how=SIZES | {"hosts": Distinct("dst_id")},
        span=HOUR,
        idle=HOUR,
        capacity=1 << 14,
    )
    size = _c("hosts")
    # Inside, configuration tools do the same.
    score = at_most_lead(reaching(size, 20), unless=~(_c("src_home") & _c("dst_home")))

    def technique(self, row: Row) -> str:
        return "T1110.003"

    def explain(self, row: Row) -> Explanation:
        seconds = elapsed(row)
        reason = f"short sessions with a login service of {row['hosts']:,.0f} hosts"
        return f"{reason} in {lasting(seconds)}", {"hosts": row["hosts"], "seconds": seconds}
