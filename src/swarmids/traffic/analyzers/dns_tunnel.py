"""Data carried in the names of DNS queries, under a domain whose server is the attacker's.

An incident is 200 names under one domain in a day, or 20 that are long or ask for text. Under a
fifth of them may then be contacted, and at most three hosts may ask, unless 200 long names come
fast. A popular domain is at most a lead. Block lists, and a resolver that only passes its clients'
queries on, do not count.
"""

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Distinct, Sum
from swarmids.traffic.aggregates.statistics import DAY, HOUR, MINUTE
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
_ORDINARY_TYPES = ("A", "AAAA", "PTR", "SRV", "HTTPS", "SVCB", "SOA", "NS")
# About a reversed address, as block lists are asked; or about a service, as DMARC is.
ROUTINE = (_c("name").str.len_bytes() < 70) & _c("name").str.contains(r"^(([0-9]{1,3}\.){4}|_)")
_RARE_TYPE = ~_c("type").is_in(_ORDINARY_TYPES)
OWN_QUERY = ~(_c("forwarded") & (_c("dns_clients") > 0))  # not a resolver's repeat of one
NAMES = {
    "names": Distinct("name_id"),
    "characters": Sum(_c("name").str.len_bytes() - _c("domain").str.len_bytes() - 1),
    "odd_types": Sum(_RARE_TYPE),
}
_SHORTEST_DATA = 6  # characters; `www` and its like carry none
_LENGTH = _c("characters") / _c("count")
ODD_SHARE = _c("odd_types") / _c("count")
# How sure it is that the names hold data: by their number, their record types or their length.
DATA_IN_NAMES = pl.max_horizontal(
    reaching(_c("names") * _LENGTH.clip(upper_bound=15), 3000),
    reaching(_c("names"), 20) * ((ODD_SHARE >= 0.5) & (_LENGTH >= 10)),
    # Reputation services are asked long names too, but now and then.
    reaching(_c("names"), pl.when(_c("start") - _c("first") < 30 * MINUTE).then(20).otherwise(100))
    * (_LENGTH >= 50),
)
_FAST_LONG_NAMES = (_LENGTH >= 50) & (_c("names") >= (200 + (_c("start") - _c("first")) / 10))


class DnsTunnel(Analyzer):
    name = kind = "dns-tunnel"
    sought = "DNS tunnels"
    on = "dns"
    where = (
        (_c("name").str.len_bytes() > _c("domain").str.len_bytes() + _SHORTEST_DATA)
        & ~_c("name").str.ends_with(".arpa")
        & ~ROUTINE
        & OWN_QUERY
    )
    aggregate = Aggregate(("src_id", "server"), NAMES, span=DAY, idle=6 * HOUR)
    size = _c("names")
    score = at_most_lead(DATA_IN_NAMES, unless=~_c("popular")) * (
        # Names that are then connected to are addresses, not data. Reputation services put data
        # in names too, but much of the site asks them.
        (_c("names_in_use") < size / 5)
        & ((_c("dns_clients") <= 3) | _FAST_LONG_NAMES)
        & (size >= _c("count") / 20)
    )
    group = ("src_id", "server")
    compromise = True

    def technique(self, row: Row) -> str:
        return "T1071.004"

    def explain(self, row: Row) -> Explanation:
        seconds, length = elapsed(row), row["characters"] / row["count"]
        reason = (
            f"{row['names']:,.0f} different names under {row['domain']} in {lasting(seconds)}, "
            f"of {length:.0f} characters on average, and {row['names_in_use']:,.0f} then contacted"
        )
        return reason, {
            "domain": row["domain"],
            "names": row["names"],
            "mean_length": length,
            "contacted_names": row["names_in_use"],
            "share_of_rare_types": row["odd_types"] / row["count"],
            "clients": row["dns_clients"],
            "seconds": seconds,
        }
