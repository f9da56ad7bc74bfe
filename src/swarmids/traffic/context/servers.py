"""How the rest of the site uses the server that an event goes to.

A server is a registered domain where there is a name, and otherwise an address.
"""

from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.aggregates import Aggregate, Aggregator, Distinct, First, Sum
from swarmids.traffic.aggregates.statistics import DAY, HOUR, MINUTE

_c = pl.col
_AGGREGATES = {
    "servers": Aggregate(
        by=("server",),
        how={"clients": Distinct("src_id"), "names_in_use": Distinct("name_id")},
        span=14 * DAY,
        idle=7 * DAY,
        capacity=1 << 18,
    ),
    # Servers inside go by their addresses, but their names are in use all the same.
    "own_names": Aggregate(
        ("domain_id",), {"visited": Distinct("name_id")}, span=2 * DAY, capacity=1 << 12
    ),
    "domains": Aggregate(
        by=("server",),
        how={"dns_clients": Distinct("src_id", where=~_c("forwarded"))},
        span=2 * DAY,
    ),
    "hosts": Aggregate(
        by=("src_id",), how={"up_since": First("clock")}, idle=2 * HOUR, capacity=1 << 16
    ),
    # How many servers each host has just called.
    "bustle": Aggregate(
        by=("src_id",),
        how={"recent_servers": Distinct("called")},
        span=2 * MINUTE,
        idle=HOUR,
        capacity=1 << 14,
    ),
    "resolvers": Aggregate(
        by=("resolver",),
        how={"served": Sum(_c("rcode").is_not_null()), "zones": Distinct("server")},
        capacity=1 << 12,
    ),
}
# The servers inside all share the site's own domain, and some outside share a proxy's address.
_BY_NAME = _c("domain_id").is_not_null() & (~_c("dst_home") | _c("proxied"))
_SERVER = pl.when(_BY_NAME).then("domain_id").otherwise("dst_id")
MANY_HOSTS = 100  # the count of a site's hosts stops here
_FEWEST_SERVED = 5  # queries, by which a host is known as a resolver


class Servers:
    def __init__(self) -> None:
        self.aggregators = {name: Aggregator(aggregate) for name, aggregate in _AGGREGATES.items()}
        self._hosts: dict[int, int] = {}  # the first ones seen, and the `order` at which each was

    def with_prevalence(
        self, flows: pl.DataFrame, dns: pl.DataFrame
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Both tables with `server`, its `clients` and `names_in_use`, and `site_hosts`.

        Of the client they gain `up_since`, and `recent_servers`: how many it has just called.
        Queries also gain their domain's `dns_clients`, the `zones` that their resolver has been
        asked about, and `forwarded` if a resolver passes them on.
        """
        dns = dns.filter(_c("dst_port") == 53, ~_c("multicast"), _c("name").is_not_null())
        flows, dns = self._with_site_size(
            flows.with_columns(server=_SERVER), dns.with_columns(server="domain_id")
        )
        # Failed calls from the Internet say nothing of a server, and may be spoofed.
        informative = flows.select(~_c("outsider") | _c("opened") & ~_c("empty")).to_series()
        calls = flows.select("order", "clock", "server", "name_id", "src_id", "housekeeping")
        calls = calls.filter(informative).with_columns(
            called=pl.when(~_c("housekeeping")).then("server")
        )
        places = pl.select(pl.when(informative).then(informative.cum_sum() - 1)).to_series()
        for name in ("servers", "hosts", "bustle"):
            of_calls, of_queries = self.aggregators[name].join(calls, dns)
            flows, dns = (
                flows.hstack(of_calls.select(pl.all().gather(places))),
                dns.hstack(of_queries),
            )
        inside = flows["order", "clock", "domain_id", "name_id"].filter(
            flows.select(~_BY_NAME & _c("domain_id").is_not_null()).to_series()
        )
        visited = self.aggregators["own_names"].join(inside, dns)[1]["visited"].fill_null(0)
        dns = dns.with_columns(_c("clients", "names_in_use").fill_null(0) + visited)
        if len(dns):
            asked = dns.select("order", "clock", "server", "rcode", resolver="dst_id")
            asking = dns.select("order", "clock", resolver="src_id")
            of_asked, of_asking = self.aggregators["resolvers"].join(asked, asking)
            forwarded = (of_asking["served"].fill_null(0) >= _FEWEST_SERVED) & (
                dns["src_id"] != dns["dst_id"]
            )
            dns = dns.with_columns(of_asked["zones"], forwarded=forwarded)
            dns = dns.with_columns(self.aggregators["domains"].add(dns)["dns_clients"])
        return flows, dns

    def _with_site_size(
        self, flows: pl.DataFrame, dns: pl.DataFrame
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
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

    def snapshot(self) -> dict[str, Any]:
        aggregators = {name: aggregator.snapshot() for name, aggregator in self.aggregators.items()}
        return aggregators | {"first_hosts": list(self._hosts.items())}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._hosts = {int(host): int(order) for host, order in snapshot["first_hosts"]}
        for name, aggregator in self.aggregators.items():
            aggregator.restore(snapshot[name])
