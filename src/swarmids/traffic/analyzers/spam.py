"""A host that is no mail server delivers mail to many outside ones.

An incident is 7 outside mail servers in an hour. A host that also receives mail is at most a lead.
"""

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Aggregator, Distinct, Sum
from swarmids.traffic.aggregates.statistics import DAY, HOUR
from swarmids.traffic.analyzers.analyzer import (
    Analyzer,
    Explanation,
    Row,
    at_most_lead,
    elapsed,
    reaching,
)
from swarmids.traffic.analyzers.wording import lasting

_c = pl.col
_SMTP, _SUBMISSION = 25, (465, 587)
# A provider takes its customers' mail at many addresses of one network, under one name.
_MAIL_SERVICE = pl.coalesce(
    "name_id",
    pl.when(_c("dst_port") == _SMTP).then("dst_id").otherwise(_c("dst_low") // 2**16 % 2**32),
)
_MAIL_SERVERS = Aggregate(
    by=("host",), how={"received": Sum(pl.lit(1))}, idle=7 * DAY, capacity=1 << 10
)


class Spam(Analyzer):
    name = kind = "spam"
    sought = "spam"
    where = _c("tcp") & _c("dst_port").is_in([_SMTP, *_SUBMISSION])
    aggregate = Aggregate(
        by=("src_id",),
        how={"servers": Distinct(_MAIL_SERVICE), "delivered": Sum(~_c("empty"))},
        span=HOUR,
        idle=HOUR,
        capacity=1 << 14,
    )
    uses = ("dst_id", "dst_home", "opened")
    size = _c("servers")
    # A mail server also takes mail in. Only a burst far beyond the usual is then worth a look.
    score = (
        pl.when(_c("received").is_null())
        .then(reaching(size, 7))
        .otherwise(at_most_lead(reaching(size, 2000)))
    )
    compromise = True

    def __init__(self) -> None:
        super().__init__()
        self.aggregators["mail_servers"] = Aggregator(_MAIL_SERVERS)

    def measure(self, candidates: pl.DataFrame) -> pl.DataFrame:
        taken = candidates.filter("dst_home", "opened", ~_c("empty"))
        sent = candidates.filter(~_c("dst_home"))
        hosts = (
            rows.select("order", "clock", host=end)
            for rows, end in ((taken, "dst_id"), (sent, "src_id"))
        )
        return super().measure(sent.hstack(self.aggregators["mail_servers"].join(*hosts)[1]))

    def technique(self, row: Row) -> str:
        return "T1496"

    def explain(self, row: Row) -> Explanation:
        seconds = elapsed(row)
        reason = f"{row['servers']:,.0f} outside mail servers called in {lasting(seconds)}"
        return reason, {
            "mail_servers": row["servers"],
            "sessions": row["delivered"],
            "seconds": seconds,
            "receives_mail": row["received"] is not None,
        }
