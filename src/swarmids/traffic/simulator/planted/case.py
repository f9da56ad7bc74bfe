"""What planted attacks share: their ground truth, and the attacker's servers."""

from typing import Any, TypedDict

import numpy as np

from swarmids.traffic.simulator.names import domains
from swarmids.traffic.simulator.recorder import dotted
from swarmids.traffic.simulator.site import Site, address

# Documentation ranges, which the office's own traffic never uses.
_HOSTILE = np.concatenate(
    [address(net) + np.arange(1, 235) for net in ("192.0.2.0", "198.51.100.0", "203.0.113.0")]
)


class Case(TypedDict):
    """An alert finds the attack if it names one of each list that is given."""

    kind: str
    hosts: list[str]
    peers: list[str] | None
    ports: list[int] | None


def case(kind: str, host: int, peers: Any = None, port: int | None = None) -> Case:
    return {
        "kind": kind,
        "hosts": dotted(np.array([host])).to_list(),
        "peers": None if peers is None else dotted(np.unique(peers)).to_list(),
        "ports": None if port is None else [port],
    }


def hostile_servers(site: Site, count: int = 1) -> np.ndarray:
    """Addresses, each with room for a pool of 16 after it."""
    return site.fixed.choice(_HOSTILE, count, replace=False)


def hostile_domain(site: Site) -> str:
    """As plausible as any other. The hyphen keeps it apart from those that the office visits."""
    return f"my-{domains(site.fixed, 1)[0]}"
