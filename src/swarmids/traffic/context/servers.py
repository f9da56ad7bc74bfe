"""How the rest of the site uses the server that an event goes to.

A server is a registered domain where there is a name, and otherwise an address.
"""

from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.aggregates import Aggregate, Distinct, Sum, Table
from swarmids.traffic.aggregates.statistics import DAY

_c = pl.col
_AGGREGATES = {
    "servers": Aggregate(
        by=("server",),
        how={"clients": Distinct("src_id"), "siblings": Distinct("name_id")},
        span=14 * DAY,
        idle=7 * DAY,
        room=1 << 18,
    ),
    "domains": Aggregate(
        by=("server",), how={"askers": Distinct("src_id", where=~_c("forwarded"))}, span=2 * DAY
    ),
    "resolvers": Aggregate(by=("resolver",), how={"served": Sum(pl.lit(1))}, room=1 << 12),
}
# The servers inside all share the site's own domain, and some outside share a proxy's address.
_BY_NAME = _c("domain_id").is_not_null() & (~_c("dst_home") | _c("proxied"))
_SERVER = pl.when(_BY_NAME).then("domain_id").otherwise("dst_id")
MANY_HOSTS = 100  # a site is counted no further
_FEWEST_SERVED = 5  # queries, by which a host is known as a resolver


class Servers:
    def __init__(self) -> None:
        self.tables = {name: Table(aggregate) for name, aggregate in _AGGREGATES.items()}
        self._hosts: dict[int, int] = {}  # the site's first, each with its first connection

    def compared(self, flows: pl.DataFrame, dns: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Both with `server`, its `clients` and `siblings` (names in use), and `site_hosts`.

        Queries also gain their domain's `askers`, and `forwarded` if a resolver passes them on.
        """
        flows, dns = self._sized(flows.with_columns(server=_SERVER), dns)
        dns = dns.filter(_c("dst_port") == 53, ~_c("multicast"), _c("name").is_not_null())
        dns = dns.with_columns(server="domain_id")
        # Failed calls from the Internet say nothing of a server, and may be spoofed.
        counted = flows.select(
            "order",
            "clock",
            "server",
            "name_id",
            src_id=pl.when(~_c("outsider") | _c("opened") & ~_c("empty")).then("src_id"),
        )
        of_flows, of_queries = self.tables["servers"].join(counted, dns)
        flows, dns = flows.hstack(of_flows), dns.hstack(of_queries.fill_null(0))
        if len(dns):
            asked = dns.select("order", "clock", resolver="dst_id").filter(
                dns["src_id"] != dns["dst_id"]
            )
            asking = dns.select("order", "clock", resolver="src_id")
            served = self.tables["resolvers"].join(asked, asking)[1]["served"]
            dns = dns.with_columns(forwarded=served.fill_null(0) >= _FEWEST_SERVED)
            dns = dns.with_columns(self.tables["domains"].add(dns)["askers"])
        return flows, dns

    def _sized(self, flows: pl.DataFrame, dns: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        if len(self._hosts) < MANY_HOSTS:
            active = flows.lazy().filter("src_home", "opened").select("src_id", "order")
            firsts = active.unique("src_id", keep="first", maintain_order=True)
            for host, order in firsts.head(2 * MANY_HOSTS).collect().iter_rows():
                if len(self._hosts) < MANY_HOSTS:
                    self._hosts.setdefault(host, order)
        joined = np.array(list(self._hosts.values()), np.int64)
        flows, dns = (
            each.with_columns(site_hosts=np.searchsorted(joined, each["order"].to_numpy()))
            for each in (flows, dns)
        )
        return flows, dns

    def memory(self) -> dict[str, Any]:
        tables = {name: table.memory() for name, table in self.tables.items()}
        return tables | {"hosts": list(self._hosts.items())}

    def restore(self, memory: dict[str, Any]) -> None:
        self._hosts = {int(host): int(order) for host, order in memory["hosts"]}
        for name, table in self.tables.items():
            table.restore(memory[name])
