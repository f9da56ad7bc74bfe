"""How hosts reach a name: by the site's caching resolvers, and some by its web proxy."""

from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.simulator.recorder import dotted
from swarmids.traffic.simulator.site import DOMAIN, FORWARDERS, PROXY, Site, controller_of

BROWSER = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/143.0 Safari/537.36"
PROXY_PORT = 3128
_WEB_PORTS = (80, 443)


def query(
    site: Site,
    start: np.ndarray,
    src: Any,
    name: Any,
    answer: Any = None,
    *,
    type: str = "A",
    ttl: float = 0,
    resolver: int | None = None,
) -> None:
    """Look names up, unless a cache still holds them. With no `answer`, a name does not exist.

    Unless another `resolver` is given, a host asks the site's, which forwards the query.
    """
    asked = _table(start, src=src, name=name, answer=answer).cast({"answer": pl.String})
    asked = _uncached(asked, ttl)
    servers = controller_of(asked["src"].to_numpy()) if resolver is None else resolver
    _exchange(site, asked, servers, type)
    if resolver is None:
        local = pl.col("name").str.ends_with(DOMAIN) | pl.col("name").str.ends_with(
            ".10.in-addr.arpa"
        )
        asked = asked.with_columns(src=pl.lit(servers), start=pl.col("start") + 0.001)
        asked = _uncached(asked.filter(~local), ttl)
        _exchange(site, asked, site.rng.choice(FORWARDERS, asked.height), type)


def resolve(
    site: Site, start: np.ndarray, src: Any, name: Any, first: Any, pool: Any = 1, ttl: float = 900
) -> np.ndarray:
    """Look a server up before each call. Gives its address then: one of `pool` from `first`."""
    asked = np.maximum(start - 0.05, 0)
    turn = (asked // ttl).astype(np.int64) + int(site.opening // ttl)
    addresses = first + (turn * 2_654_435_761 >> 11) % pool
    query(site, asked, src, name, dotted(addresses), ttl=ttl)
    return addresses


def fetch(
    site: Site,
    start: np.ndarray,
    src: Any,
    name: Any,
    first: Any,
    sent: Any,
    received: Any,
    duration: Any = 0.5,
    *,
    port: int = 443,
    pool: Any = 1,
    spread: float = 0.0,
    exchanges: Any = 3,
    agent: str | None = None,
    method: str = "GET",
    referrer: Any = None,
    self_signed: bool | None = None,
    proxied: bool | None = None,
) -> None:
    """Calls to a named server: over TLS or, given a user `agent`, plain HTTP.

    `self_signed` stays unset for TLS 1.3, which hides the certificate.
    """
    calls = _table(start, src=src, name=name, first=first, pool=pool, referrer=referrer)
    calls = calls.with_columns(
        sent=site.vary(sent, spread, len(start)),
        received=site.vary(received, spread, len(start)),
        duration=pl.lit(duration),
        exchanges=pl.lit(exchanges),
    )

    def call(rows: pl.DataFrame, dst: Any, dst_port: int) -> pl.DataFrame:
        start, src, *sizes, exchanges = (
            rows[key].to_numpy()
            for key in ("start", "src", "sent", "received", "duration", "exchanges")
        )
        made = site.connect(start, src, dst, dst_port, *sizes, exchanges=exchanges)
        if agent is None:
            site.add("tls", made, name=rows["name"], self_signed=self_signed)
        else:
            headers = {"method": method, "user_agent": agent, "referrer": rows["referrer"]}
            site.add("http", made, name=rows["name"], **headers)
        return made

    outward = ~pl.col("name").str.ends_with(DOMAIN) & (port in _WEB_PORTS)
    by_proxy = (
        pl.col("src").is_in(site.proxied.tolist()) & outward if proxied is None else pl.lit(proxied)
    )
    if (relayed := calls.filter(by_proxy)).height:
        made = call(relayed, PROXY, PROXY_PORT)
        if agent is None:
            site.add("http", made, name=relayed["name"], method="CONNECT")
    calls = calls.with_columns(
        src=pl.when(by_proxy).then(PROXY).otherwise("src"),
        start=pl.col("start") + 0.06 * by_proxy,
    )
    start, src, first, pool = (calls[key].to_numpy() for key in ("start", "src", "first", "pool"))
    call(calls, resolve(site, start, src, calls["name"], first, pool), port)


def request(site: Site, connections: pl.DataFrame, agent: str | None, method: str = "GET") -> None:
    """HTTP to a bare address, which then stands in the Host header."""
    name = dotted(connections["dst"].to_numpy())
    site.add("http", connections, name=name, method=method, user_agent=agent)


def call_rpc(
    site: Site, start: np.ndarray, src: Any, dst: Any, sent: Any, received: Any, duration: Any = 15
) -> None:
    """Ask Windows' endpoint mapper for a service's port, then call the service there."""
    site.connect(start, src, dst, 135, 330, 280, 12, exchanges=2)
    port = 49664 + dst % 13  # as it was handed out when the server started
    site.connect(start + 0.02, src, dst, port, sent, received, duration, spread=0.2, exchanges=6)


def ask_ticket(site: Site, start: np.ndarray, src: Any) -> None:
    """Kerberos, which Windows speaks over a new TCP connection for each request."""
    site.connect(start, src, controller_of(src), 88, 1750, 1720, 0.005, spread=0.05)


def _table(start: np.ndarray, **columns: Any) -> pl.DataFrame:
    table = pl.DataFrame({"start": start})
    return table.with_columns(pl.lit(value).alias(key) for key, value in columns.items()).cast(
        {"src": pl.Int64}
    )


def _uncached(asked: pl.DataFrame, ttl: float) -> pl.DataFrame:
    """The first time that each host asks for each name in each period of `ttl` seconds."""
    if not ttl:
        return asked
    key = pl.struct("src", "name", pl.col("start") // ttl)
    return asked.sort("start").filter(key.is_first_distinct())


def _exchange(site: Site, asked: pl.DataFrame, resolver: Any, type: str) -> None:
    question = 18 + asked["name"].str.len_bytes().to_numpy()
    # An address takes 16 bytes, and a denial carries the zone's SOA record.
    record = (asked["answer"].str.len_bytes() * (type != "A") + 16).fill_null(70).to_numpy()
    start, src = asked["start"].to_numpy(), asked["src"].to_numpy()
    made = site.connect(start, src, resolver, 53, question, question + record, 0.02, proto="udp")
    rcode = pl.Series(["NOERROR", "NXDOMAIN"]).gather(asked["answer"].is_null().cast(pl.UInt32))
    site.add("dns", made, name=asked["name"], type=type, rcode=rcode, answers=asked["answer"])
