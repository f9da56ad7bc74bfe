"""Attacks, from loud to slow.

Each adds its flows and gives their lead-in: how many pass before they can be told from
ordinary ones. A model taught that those are attacks would flag ordinary traffic.
"""

import numpy as np

from swarmids.traffic.simulator.traffic import ECHO, ESTABLISHED, ICMP, OTHER, TCP, UDP, Traffic

FLOOD = "flood"
_LONGEST = 60_000  # seconds, about
_SERVICES = (21, 22, 23, 25, 80, 443, 445, 1433, 2323, 3306, 3389, 5555, 5900, 8080)


def port_scan(t: Traffic, attacker: int, victim: int) -> int:
    """Many ports of one host, or of a few."""
    proto = t.pick(TCP, TCP, TCP, TCP, UDP)
    start = _paced(t, _size(t, 20), t.between(0.001, 120 if proto == TCP else 5))
    victims = victim + t.rng.integers(hosts := t.pick(1, 1, 1, 3), size=len(start))
    ports = t.rng.permutation(np.arange(1, 10000))[: len(start)]
    rows = t.probe(start, (attacker, victims, ports), proto, answered=t.pick(0, 0.02, 0.15))
    if proto == TCP and t.rng.random() < 0.15:  # FIN, ACK and null scans show no handshake
        rows["state"] = OTHER
    return 7 * hosts


def host_scan(t: Traffic, attacker: int, victim: int) -> int:
    """A few ports of many hosts or, as some worms do, any port of any host."""
    start = _paced(t, _size(t, 25), t.between(0.001, 90))
    proto, victims = t.pick(TCP, TCP, TCP, UDP), t.outside(len(start))
    if t.rng.random() < 0.25:
        start = _paced(t, len(start), t.between(0.001, 3))
        t.probe(start, (attacker, victims, t.ports(len(start))), proto)
        return 40
    services = _SERVICES if proto == TCP else (69, 161, 1434, 5060, 11211, 53, 137, 1900)
    ports = t.rng.choice(services, t.pick(1, 1, 1, 2, 4), replace=False)
    ends = (attacker, victims, t.rng.choice(ports, len(start)))
    t.probe(start, ends, proto, answered=t.pick(0, 0, 0.05, 0.25, 0.6 * (proto == TCP)))
    return (9 if proto == TCP else 20) * len(ports)


def ping_sweep(t: Traffic, attacker: int, victim: int) -> int:
    start = _paced(t, t.between(14, 254), t.between(0.001, 60))
    ends = (attacker, victim + np.arange(len(start)), ECHO)
    t.probe(start, ends, ICMP, answered=t.pick(0, 0.1, 0.3, 0.6, 0.95))
    return 7


def flood(t: Traffic, attacker: int, victim: int) -> int:
    """Packets or whole connections, from one host, a botnet or spoofed sources."""
    start = _paced(t, t.between(200, 3000), t.between(1e-4, 0.2))
    spoofed = t.outside(len(start))
    sources = t.pick(attacker, attacker, t.rng.choice(spoofed[:30], len(start)), spoofed, spoofed)
    if t.rng.random() < 0.12:
        ends = (attacker, victim, t.pick(80, 443))
        t.talk(start / max(start[-1] / 20, 1), ends, t.between(300, 1500), 0.05, 0.03)
        return 150
    proto = t.pick(TCP, TCP, TCP, UDP, UDP, UDP, ICMP)
    port = t.pick(80, 443, t.ports())
    if proto == ICMP:  # one host's pings are a single flow to most sensors
        sources, port = spoofed, ECHO
    elif proto == UDP:
        sprayed = (sources, t.ports(len(start)))
        sources, port = t.pick((attacker, port), (sources, port), sprayed, (spoofed, 53))
    rows = t.probe(start, (sources, victim, port), proto, answered=t.pick(0, 0, 0, 0.1))
    if proto == UDP:
        rows["bytes"] = rows["packets"] * t.between(30, 1400)
    elif proto == TCP and t.rng.random() < 0.35:  # ACK floods, or SYNs that the victim answers
        rows["state"] = t.pick(OTHER, ESTABLISHED)
    return 100


def password_guessing(t: Traffic, attacker: int, victim: int) -> int:
    """Short sessions of nearly one size, often several at a time."""
    port = t.pick(21, 22, 22, 23, 3389, 445, t.ports(), t.ports())
    parallel = t.pick(1, 1, 4, 8, 16, 32)
    gap = t.between(0.5, 80 if port in (21, 22, 23, 3389) else 4)
    count = int(t.between(35, 400))
    start = np.repeat(t.steady(count / parallel + 1, gap, t.between(0.05, 1)), parallel)[:count]
    start += t.rng.exponential(t.between(0.001, 0.5), len(start))
    ends = (attacker, victim, port)
    turned_away = t.rng.random(len(start)) < (t.pick(0, 0.1, 0.3) if parallel > 4 else 0)
    t.talk(start[turned_away], ends, t.between(350, 600), 0.01, 0.05)
    duration = gap * t.rng.uniform(0.2, 1)
    t.talk(start[~turned_away], ends, t.between(900, 9000), duration, t.between(0.003, 0.12))
    return 18


def beacon(t: Traffic, attacker: int, victim: int) -> int:
    """Calls to a controller on a timer, whether or not it still answers."""
    alive = t.rng.random() < 0.7
    gap = t.between(0.7, t.pick(10, 15, 30))
    start = t.steady(t.between(16, 250), gap, t.pick(0.01, 0.1, 0.2, 0.35, 0.5))
    ends = (attacker, t.outside(), t.pick(80, 443, 443, t.ports()))
    if alive:
        duration = t.between(0.02, min(gap, 3))
        t.talk(start, ends, t.between(500, 20000), duration, t.between(0.002, 0.12))
        return 7
    t.probe(start, ends)
    if t.rng.random() < 0.4:  # Zeek logs a late retry of the same attempt as another flow
        t.probe(start + gap * t.rng.uniform(0.1, 0.5), ends)
    return 12


def _size(t: Traffic, fewest: int) -> float:
    """Some scans are long: a forest knows nothing of counts beyond those that it has seen."""
    return t.pick(*[t.between(fewest, 500)] * 3, t.between(500, 3000))


def _paced(t: Traffic, count: float, gap: float) -> np.ndarray:
    gap = min(gap, _LONGEST / count)
    return t.pick(t.scattered(count, gap), t.steady(count, gap, t.between(0.01, 1)))


ATTACKS = {
    "port-scan": port_scan,
    "host-scan": host_scan,
    "ping-sweep": ping_sweep,
    FLOOD: flood,
    "password-guessing": password_guessing,
    "beacon": beacon,
}
