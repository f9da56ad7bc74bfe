"""Attacks that hold a few long sessions: mining, shells, uploads and tunnels in pings."""

import numpy as np

from swarmids.traffic.events import ECHO_REQUEST
from swarmids.traffic.simulator.clients import fetch, resolve
from swarmids.traffic.simulator.planted.case import Case, case, hostile_domain, hostile_servers
from swarmids.traffic.simulator.site import HOUR, Site


def mining(
    site: Site,
    host: int,
    *,
    port: int = 3333,
    named: bool = False,
    hour: float = 6,
    hours: float = 12,
) -> Case:
    """One session with a pool, which hands out a job and takes a share about twice a minute."""
    site.begin(f"mining {host}")
    start, pool, turns = np.array([hour * HOUR + 1]), hostile_servers(site), hours * HOUR / 30
    if named:
        resolve(site, start, host, f"pool.{hostile_domain(site)}", pool)
    site.connect(start, host, pool, port, 230 * turns, 440 * turns, hours * HOUR, exchanges=turns)
    return case("mining", host, pool, port)


def shell(site: Site, host: int, *, port: int = 4444, hour: float = 13, hours: float = 3) -> Case:
    """A reverse shell: short commands come in, and their longer output goes out."""
    site.begin(f"shell {host}")
    start, server, commands = np.array([hour * HOUR + 1]), hostile_servers(site), hours * 90
    sizes = (1500 * commands, 30 * commands, hours * HOUR)
    site.connect(start, host, server, port, *sizes, exchanges=2 * commands)
    return case("long-connection", host, server, port)


def exfiltration(
    site: Site,
    host: int,
    *,
    megabytes: float = 300,
    parts: int = 1,
    port: int = 443,
    named: bool = False,
    hour: float = 20,
) -> Case:
    """An upload, whole or in `parts` with pauses between them."""
    site.begin(f"exfiltration {host}")
    server, size = hostile_servers(site), megabytes * 1e6 / parts
    duration = size / 2e6
    start = hour * HOUR + (1.5 * duration + site.rng.exponential(60, parts)).cumsum()
    if named:
        name = f"files.{hostile_domain(site)}"
        fetch(site, start, host, name, server[0], size, 5000, duration, port=port, proxied=False)
    else:
        site.connect(start, host, server[0], port, size, 5000, duration)
    return case("exfiltration", host, server, port)


def icmp_tunnel(
    site: Site, host: int, *, bursts: int = 5, echoes: int = 200, hour: float = 14
) -> Case:
    """Pings that carry data. A sensor makes one flow of each burst of about `echoes`."""
    site.begin(f"icmp tunnel {host}")
    server, counts = hostile_servers(site)[0], np.ceil(site.vary(echoes, 0.5, bursts))
    start = hour * HOUR + (echoes + 60 + site.rng.exponential(300, bursts)).cumsum()
    sent, received = (counts * site.rng.uniform(60, most, bursts) for most in (400, 1000))
    ends, request = (host, server, 0), ECHO_REQUEST["icmp"]
    site.connect(
        start, *ends, sent, received, echoes / 2, proto="icmp", exchanges=counts, src_port=request
    )
    return case("icmp-tunnel", host, server)
