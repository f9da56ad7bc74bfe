"""Implants that call their controller on a timer."""

from typing import Any

import numpy as np

from swarmids.traffic.simulator.clients import BROWSER, PROXY_PORT, fetch, query, request, resolve
from swarmids.traffic.simulator.planted.case import Case, case, hostile_domain, hostile_servers
from swarmids.traffic.simulator.site import HOUR, PROXY, Site, controller_of

_PORTS = {"tls": 443, "http": 80, "tcp": 4444, "udp": 4444, "dns": 53}


def beacon(
    site: Site,
    host: int,
    *,
    period: float = 300,
    jitter: float = 0.1,
    over: str = "tls",
    port: int | None = None,
    answered: bool = True,
    named: bool = False,
    addresses: int = 1,
    proxied: bool = False,
    server: int | None = None,
    self_signed: bool | None = None,
    hour: float = 0,
    hours: float = 24,
) -> Case:
    """Calls `over` tls, http, tcp, udp or dns. A few of them carry a task and its result.

    With several `addresses`, a `named` controller's domain points to each in time, and bare ones
    are taken in turn. `server` is the controller's address, if it is one inside the site.
    """
    site.begin(f"beacon {host} {over} {period}")
    port = port or _PORTS[over]
    span = np.array([[hour], [hour + hours]]) * HOUR + site.fixed.uniform(1, min(period, 60) + 1)
    start, _ = site.ticks(span[0], span[1], period, jitter)
    servers = hostile_servers(site, addresses) if server is None else np.array([server])
    name = f"cdn.{hostile_domain(site)}"
    if over == "dns":  # it polls one name, whose record no cache may keep
        query(site, start, host, name, "0.0.0.0")
        return case("c2", host, controller_of(host))
    tasked = site.rng.random(len(start)) < 0.03
    handshake = np.array([600, 1800]) * (over == "tls")
    sent, received = (
        site.vary(size, 0.02, len(start)) + tasked * site.vary(5000, 1.5, len(start))
        for size in handshake + site.fixed.integers(60, 500, 2)
    )
    agent = BROWSER if over == "http" else None
    if proxied or (named and answered and over in ("tls", "http")):
        how: dict[str, Any] = {"port": port, "agent": agent, "self_signed": self_signed}
        fetch(
            site,
            start,
            host,
            name,
            servers[0],
            sent,
            received,
            pool=addresses,
            proxied=proxied,
            **how,
        )
        if proxied:
            return case("c2", host, PROXY, PROXY_PORT)
        return case("c2", host, servers[0] + np.arange(addresses), port)
    dst = servers[np.arange(len(start)) % len(servers)]
    if named:
        dst = resolve(site, start, host, name, servers[0], addresses)
    proto = "udp" if over == "udp" else "tcp"
    if not answered:
        tries, size = (1, sent.round() + 28) if over == "udp" else (3, 52)
        site.attempt(start, host, dst, port, proto=proto, tries=tries, size=size)
        return case("c2", host, dst, port)
    calls = site.connect(start, host, dst, port, sent, received, min(0.3, period / 3), proto=proto)
    if over == "tls":
        site.add("tls", calls, self_signed=self_signed)
    elif over == "http":
        request(site, calls, agent)
    return case("c2", host, dst, port)
