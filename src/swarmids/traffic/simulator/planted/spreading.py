"""Attacks that reach further hosts: lateral movement inside, and spam outside."""

import numpy as np

from swarmids.traffic.simulator.clients import ask_ticket, call_rpc, query, request, resolve
from swarmids.traffic.simulator.names import domains
from swarmids.traffic.simulator.planted.case import Case, case
from swarmids.traffic.simulator.site import HOUR, Site


def lateral_movement(
    site: Site, host: int, targets: np.ndarray, *, by: str = "service", hour: float = 15
) -> Case:
    """Run a program on each target, `by` a service copied to its admin share, wmi or winrm."""
    site.begin(f"lateral movement {host}")
    start = hour * HOUR + site.rng.uniform(20, 200, len(targets)).cumsum()
    ask_ticket(site, start, host)
    if by == "service":
        site.connect(start + 0.1, host, targets, 445, 300_000, 9000, 20, spread=0.1, exchanges=40)
        call_rpc(site, start + 1, host, targets, 4500, 1500)
    elif by == "wmi":
        call_rpc(site, start + 0.1, host, targets, 14_000, 30_000)
        site.connect(start + 2, host, targets, 445, 7000, 6000, 5, spread=0.2, exchanges=25)
    elif by == "winrm":
        start, dst = np.concatenate([start, start + 1]) + 0.1, np.tile(targets, 2)
        calls = site.connect(start, host, dst, 5985, 45_000, 30_000, 20, spread=0.5, exchanges=12)
        request(site, calls, "Microsoft WinRM Client", "POST")
    else:
        raise ValueError(f"Lateral movement is by service, wmi or winrm, not {by!r}.")
    return case("lateral", host, targets)


def spam(site: Site, host: int, *, messages: int = 300, gap: float = 5, hour: float = 16) -> Case:
    """Mail sent straight to each recipient's server, of which many turn it away."""
    site.begin(f"spam {host}")
    start = hour * HOUR + site.rng.exponential(gap, messages).cumsum()
    to = site.rng.integers(count := min(messages, 5000) // 2 + 1, size=messages)
    names = domains(site.fixed, count).gather(to)
    query(site, start, host, names, "mx." + names, type="MX", ttl=900)
    dst = resolve(site, start + 0.2, host, "mx." + names, site.named(count)[to])
    taken = site.rng.random(messages) < 0.6
    site.connect(start[taken] + 0.2, host, dst[taken], 25, 2500, 500, 3, spread=0.3, exchanges=7)
    site.attempt(start[~taken] + 0.2, host, dst[~taken], 25)
    return case("spam", host, port=25)
