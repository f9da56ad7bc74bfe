"""What healthy hosts do, above all what looks like an attack: fan-out, timers and failures.

Each behaviour adds up to `span` seconds of one host's flows.
"""

import numpy as np

from swarmids.traffic.simulator.traffic import ECHO, ICMP, OTHER, TCP, UDP, Traffic

_MOST = 400  # flows in one run of a behaviour


def browse(t: Traffic, host: int, span: float) -> None:
    """Pages that each open connections to many servers at once, a few of them in vain."""
    zeal = t.pick(1, 1, 1, 10)  # a keen reader reaches as many hosts in an hour as a scan does
    servers, resolver = t.outside(zeal * int(t.between(10, 200))), t.inside()
    pages = t.rng.uniform(0, t.between(span / 30, span), zeal * int(t.between(1, 12)))
    visits = np.repeat(pages, t.between(1, 40, len(pages)).astype(int))
    visits += t.rng.exponential(t.between(0.3, 5), len(visits))
    visited = servers[(len(servers) * t.rng.random(len(visits)) ** 2).astype(int)]
    t.talk(visits, (host, resolver, 53), 190, 0.03, 0.3, UDP)

    parallel = t.between(1, t.pick(3, 7, 14), len(visits)).astype(int)
    start, server = np.repeat(visits, parallel), np.repeat(visited, parallel)
    start += t.rng.exponential(t.between(0.01, 2), len(start))
    port = np.where(server % 5 < t.pick(0, 1, 4), 80, 443)
    shares = np.cumsum([t.pick(0, 0.01, 0.05), t.pick(0, 0.1, 0.4), t.pick(0, 0, 0.3)])
    kind = np.searchsorted(shares, t.rng.random(len(start)))
    dead, unused, quic, used = (
        (start[kind == k], server[kind == k], port[kind == k]) for k in range(4)
    )
    t.probe(dead[0], (host, *dead[1:]))
    t.talk(unused[0], (host, *unused[1:]), 330, t.between(3, 30), 0.1)
    t.talk(quic[0], (host, quic[1], 443), 12000, 2, 1.2, UDP)
    t.talk(used[0], (host, *used[1:]), t.between(2e3, 3e4), t.between(0.2, 60), t.between(0.6, 1.8))


def look_up(t: Traffic, host: int, span: float) -> None:
    """DNS at any pace: to one resolver, from a resolver to many servers, or to a dead one."""
    gap = t.between(0.02, 120)
    count = min(span / gap, t.pick(1, 10) * _MOST)
    start = t.pick(t.scattered(count, gap), t.steady(count, gap, t.between(0.01, 0.8)))
    servers = t.rng.choice(t.outside(t.pick(1, 1, 2, 150)), len(start))
    lost = t.rng.random(len(start)) < (t.pick(0, 0, 0.1, 1) if len(set(servers)) < 3 else 0.05)
    t.probe(start[lost], (host, servers[lost], 53), UDP)
    size, spread = t.between(130, 500), t.between(0.01, 0.5)
    t.talk(start[~lost], (host, servers[~lost], 53), size, t.between(1e-3, 0.2), spread, UDP)


def keep_time(t: Traffic, host: int, span: float) -> None:
    """NTP with a pool of servers, some of which never answer."""
    gap = t.pick(2, 16, 32, 64, 64, 256, 1024)
    for server in t.outside(int(t.between(1, 20))):
        start = t.steady(min(span / gap, 30), gap, 0.03) + t.rng.uniform(0, 3)
        t.probe(start, (host, server, 123), UDP, answered=t.pick(0, 0.9, 1, 1, 1))


def announce(t: Traffic, host: int, span: float) -> None:
    """Discovery broadcasts, which expect no answer, and replies to them from another port."""
    gap = t.between(2, 300)
    start = t.steady(min(span / gap, 100), gap, t.between(0.01, 1))
    rows = t.probe(start, (host, t.inside(), t.pick(67, 137, 1900, 5353, t.ports())), UDP)
    rows["packets"] *= t.pick(1, 1, 4)
    rows["bytes"] = rows["packets"] * t.between(60, 500)
    if gap > 20:
        replies = t.probe(start + 0.1, (t.inside(), host, t.ports(len(start))), UDP)
        replies["bytes"] = replies["packets"] * t.between(250, 600)


def poll(t: Traffic, host: int, span: float) -> None:
    """Update checks and telemetry, on a timer."""
    gap = t.between(20, 900)
    start = t.steady(min(span / gap, 150), gap, t.between(0.002, 0.5))
    size, spread = t.between(400, 30000), t.between(0.003, 0.6)
    ends = (host, t.outside(), t.pick(80, 443, t.ports()))
    t.talk(start, ends, size, t.between(0.05, gap), spread, t.pick(TCP, TCP, TCP, UDP))


def keep_alive(t: Traffic, host: int, span: float) -> None:
    """One long connection, which the sensor logs in pieces that show no handshake."""
    gap = t.between(2, 600)
    start = t.steady(min(span / gap, 80), gap, t.between(0.002, 1))
    ends, proto = (host, t.outside(), t.ports()), t.pick(TCP, TCP, UDP)
    rows = t.talk(start, ends, t.between(100, 3000), t.between(0.01, gap), 0.1, proto)
    if proto == TCP:
        rows["state"] = OTHER


def call_service(t: Traffic, host: int, span: float) -> None:
    """A program's requests to one server, as its work demands."""
    gap = t.between(0.1, 60)
    start = t.scattered(min(span / gap, t.between(10, _MOST)), gap)
    spread = t.between(0.5, 2) if gap < 10 else t.between(0.02, 1)
    port = t.pick(443, 443, 443, t.ports(len(start)))  # passive FTP takes a new port each time
    port = t.pick(port, t.ports()) if gap > 8 else port
    t.talk(start, (host, t.outside(), port), t.between(1500, 2e5), t.between(0.02, 20), spread)


def query_database(t: Traffic, host: int, span: float) -> None:
    """A connection for each query: as many as password guessing makes, but over at once."""
    gap = t.between(0.02, 5)
    start = t.scattered(min(span / gap, t.between(50, 4 * _MOST)), gap)
    size, duration = t.between(800, 15000), t.between(0.002, 0.08)
    t.talk(start, (host, t.inside(), t.ports()), size, duration, t.between(0.1, 0.8))


def call_in_bursts(t: Traffic, host: int, span: float) -> None:
    """Many like sessions with one web server at once, as a page or an upload in parts makes."""
    start = t.scattered(t.between(8, 200), t.between(0.05, 3))
    size, spread = t.between(400, 20000), t.between(0.02, 0.5)
    t.talk(start, (host, t.outside(), t.pick(80, 443)), size, t.between(0.05, 20), spread)


def administer(t: Traffic, host: int, span: float) -> None:
    """Logins by people and by scheduled jobs."""
    gap = t.between(20, 900)
    start = t.scattered(min(span / gap, t.between(1, 12)), gap)
    ends = (host, t.inside(), t.pick(22, 22, 21, 3389))
    t.talk(start, ends, t.between(3000, 1e5), t.between(0.3, 100), t.between(0.01, 1.5))


def retry(t: Traffic, host: int, span: float) -> None:
    """Servers that are down: a few quick attempts, or patient ones."""
    gap = t.between(0.2, 600)
    count = t.between(1, 9) if gap < 60 else span / gap
    for server in t.outside(t.pick(1, 1, 2, 4)):
        t.probe(t.steady(count, gap, t.between(0.01, 1)), (host, server, t.pick(443, t.ports())))


def ping(t: Traffic, host: int, span: float) -> None:
    """Checks that a few hosts are up, and traceroutes."""
    gap = t.between(0.05, 120)
    start = t.steady(min(span / gap, t.pick(1, 10) * _MOST), gap, t.between(0.01, 1))
    watched = t.rng.choice(t.outside(t.pick(1, 1, 2, 3, 5)), len(start))
    rows = t.probe(start, (host, watched, ECHO), ICMP, answered=t.pick(0, 0.1, 0.9, 1, 1))
    rows["state"][t.rng.random(len(rows)) < t.pick(0, 0, 0.9)] = OTHER  # a router replied
    hops = t.scattered(t.pick(1, 30), 0.1)
    t.probe(hops, (host, t.outside(), 33434 + np.arange(len(hops))), UDP)


def control(t: Traffic, host: int, span: float) -> None:
    """ICMP errors and neighbour discovery, to and from many hosts."""
    gap = t.between(0.2, 120)
    start = t.scattered(min(span / gap, 150), gap)
    others = t.rng.choice(t.outside(int(t.between(1, 100))), len(start))
    t.probe(start, t.pick((host, others, 3), (others, host, 3)), ICMP)


def serve(t: Traffic, host: int, span: float) -> None:
    """A server with many clients."""
    gap = t.between(0.005, 10)
    start = t.scattered(min(span / gap, t.pick(2, 10) * _MOST), gap)
    clients = t.rng.choice(t.outside(int(t.between(20, 10_000))), len(start))
    if t.rng.random() < 0.3:
        t.talk(start, (clients, host, 53), 200, 0.01, 0.3, UDP)
    else:
        t.talk(start, (clients, host, 443), t.between(1e3, 1e5), t.between(0.05, 20), 1.2)


def share_files(t: Traffic, host: int, span: float) -> None:
    """Peer-to-peer: many peers on ports of their own, of which many have gone."""
    gap = t.between(0.1, 10)
    for proto in (TCP, UDP):
        start = t.scattered(min(span / gap, _MOST / 2), gap)
        peers, ports = t.outside(len(start)), t.ports(len(start))
        ports[t.rng.random(len(start)) < 0.1] = 6881
        gone = t.rng.random(len(start)) < t.rng.uniform(0.2, 0.65)
        t.probe(start[gone], (host, peers[gone], ports[gone]), proto)
        size = 400 if proto == UDP else 5000
        t.talk(start[~gone], (host, peers[~gone], ports[~gone]), size, 1, 1.2, proto)


def be_probed(t: Traffic, host: int, span: float) -> None:
    """The lone probes that reach any public address. None of them makes an incident."""
    gap = t.between(5, 120)
    for proto, rarity in ((TCP, 1), (UDP, 8), (ICMP, 15)):
        start = t.scattered(min(span / gap, 150) / rarity, gap * rarity)
        sources = t.rng.choice(t.outside(len(start)), len(start))
        port = ECHO if proto == ICMP else t.ports(len(start))
        t.probe(start, (sources, host, port), proto, answered=t.pick(0, 0.05, proto == ICMP))


# Each behaviour, with the share of hosts that show it.
BEHAVIOURS = {
    browse: 0.45,
    look_up: 0.3,
    keep_time: 0.2,
    announce: 0.25,
    poll: 0.6,
    keep_alive: 0.25,
    call_service: 0.3,
    query_database: 0.08,
    call_in_bursts: 0.15,
    administer: 0.15,
    retry: 0.3,
    ping: 0.12,
    control: 0.12,
    serve: 0.06,
    share_files: 0.06,
    be_probed: 0.12,
}
_DOUBTFUL = (retry, share_files, be_probed)  # people who label flows often call these attacks


def ordinary_host(
    rng: np.random.Generator, host: int, span: float, offset: float, doubtful: bool = True
) -> np.ndarray:
    """The flows of a host with a random set of behaviours, from `offset` for `span` seconds."""
    traffic = Traffic(rng)
    for behaviour, share in BEHAVIOURS.items():
        if rng.random() < share and (doubtful or behaviour not in _DOUBTFUL):
            behaviour(traffic, host, span)
    rows = traffic.rows(offset)
    return rows[rows["start"] < offset + span]
