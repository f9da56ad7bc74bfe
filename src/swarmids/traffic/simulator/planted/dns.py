"""Attacks that live in DNS."""

import numpy as np
import polars as pl

from swarmids.traffic.simulator.clients import query
from swarmids.traffic.simulator.names import BASE32, domains, labels
from swarmids.traffic.simulator.planted.case import Case, case, hostile_domain, hostile_servers
from swarmids.traffic.simulator.site import HOUR, Site, controller_of

_LONGEST_LABEL = 63


def dns_tunnel(
    site: Site,
    host: int,
    *,
    queries: int = 2000,
    gap: float = 1,
    length: int = 110,
    type: str = "TXT",
    direct: bool = False,
    hour: float = 10,
) -> Case:
    """Names with `length` characters of data, by the site's resolvers or `direct` to a server."""
    site.begin(f"dns tunnel {host}")
    start = hour * HOUR + site.rng.exponential(gap, queries).cumsum()
    names = pl.Series([f"t.{hostile_domain(site)}"])
    for done in range(0, length, _LONGEST_LABEL):
        names = labels(site.rng, queries, min(length - done, _LONGEST_LABEL), BASE32) + "." + names
    answer = "0.0.0.0" if type == "A" else labels(site.rng, queries, 40, BASE32)
    resolver = hostile_servers(site)[0] if direct else None
    query(site, start, host, names, answer, type=type, resolver=resolver)
    return case("dns-tunnel", host)


def dga(
    site: Site,
    host: int,
    *,
    names: int = 200,
    gap: float = 2,
    words: bool = False,
    hour: float = 10,
) -> Case:
    """Generated domains, of random letters or of `words`, that nobody has registered."""
    site.begin(f"dga {host}")
    start = hour * HOUR + (gap * site.rng.uniform(0.8, 1.2, names)).cumsum()
    if words:
        generated = domains(site.rng, names).str.strip_suffix(".example") + domains(site.rng, names)
    else:
        lengths = pl.Series(site.rng.integers(9, 19, names))
        generated = labels(site.rng, names, 18).str.head(lengths) + ".example"
    query(site, start, np.full(names, host), generated)
    return case("c2", host, controller_of(host))
