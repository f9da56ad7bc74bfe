"""A host asks for many domains that do not exist, as malware does that computes them.

An incident is 20 such domains in two hours, if they are a third of the little-known ones that it
asked for. Single labels and local suffixes do not count. It needs the answers to be logged.
"""

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Distinct
from swarmids.traffic.aggregates.statistics import HOUR
from swarmids.traffic.analyzers.analyzer import Analyzer, Explanation, Row, elapsed, reaching
from swarmids.traffic.analyzers.wording import lasting

_c = pl.col


class Dga(Analyzer):
    name = kind = "dga"
    sought = "generated domains"
    on = "dns"
    # Browsers probe with made-up single labels, and search lists add the site's own suffix.
    where = ~_c("local") & ~_c("popular") & ~_c("forwarded") & _c("rcode").is_not_null()
    aggregate = Aggregate(
        by=("src_id",),
        how={
            "domains": Distinct("domain_id"),
            "missing": Distinct("domain_id", where=_c("rcode") == "NXDOMAIN"),
        },
        span=2 * HOUR,
        idle=2 * HOUR,
        capacity=1 << 15,
    )
    size = _c("missing")
    score = reaching(size, 20) * ((size >= _c("domains") / 3) & (_c("rcode") == "NXDOMAIN"))
    compromise = True

    def technique(self, row: Row) -> str:
        return "T1568.002"

    def explain(self, row: Row) -> Explanation:
        seconds = elapsed(row)
        reason = (
            f"{row['missing']:,.0f} of the {row['domains']:,.0f} little-known domains that it "
            f"asked for in {lasting(seconds)} do not exist"
        )
        figures = {"missing_domains": row["missing"], "domains": row["domains"], "seconds": seconds}
        return reason, figures
