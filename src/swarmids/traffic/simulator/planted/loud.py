"""Scans, floods and password guessing."""

from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.simulator.attacks import ATTACKS
from swarmids.traffic.simulator.planted.case import Case, case
from swarmids.traffic.simulator.site import HOUR, Site, address
from swarmids.traffic.simulator.traffic import PROTOCOLS, Traffic, as_frame

_KINDS = {"flood": "flood", "password-guessing": "guessing", "beacon": "c2"}
# Spoofed sources come from the benchmarking range, and once that is used up from the shared one.
_FIRST_RANGE, _FIRST_SIZE = address("198.18.0.0"), 1 << 17
_SECOND_RANGE, _SECOND_SIZE = address("100.64.0.0"), 1 << 22


class _Tool(Traffic):
    def __init__(self, site: Site) -> None:
        super().__init__(site.rng)
        self._site = site

    def outside(self, count: int | None = None) -> Any:
        return self._site.strangers(1)[0] if count is None else self._site.strangers(count)


def loud_attack(site: Site, name: str, attacker: int, victim: int, *, hour: float = 9) -> Case:
    """One of `ATTACKS`, at a pace and of a size drawn at random."""
    site.begin(f"{name} {attacker}")
    tool = _Tool(site)
    ATTACKS[name](tool, attacker, victim)
    rows = tool.rows(hour * HOUR)
    table = as_frame([(name, rows)])
    ends = (
        rows["src"],
        rows["src_port"],
        rows["dst"],
        rows["dst_port"],
        pl.Series(PROTOCOLS)[rows["proto"]],
    )
    # The party that answers sends half of the packets.
    sent = np.where(table["state"] == "unanswered", rows["packets"], np.ceil(rows["packets"] / 2))
    site.flows(
        rows["start"],
        ends,
        **table.select("duration", "state", "packets", "bytes").to_dict(),
        sent_packets=sent,
        sent_bytes=np.round(rows["bytes"] * sent / rows["packets"]),
    )
    return case(_KINDS.get(name, "scan"), victim if name == "flood" else attacker)


def spoofed_flood(
    site: Site,
    victim: int,
    *,
    flows: int = 100_000,
    seconds: float = 300,
    port: int = 443,
    proto: str = "tcp",
    hour: float = 12,
) -> Case:
    """One packet in each flow, and a new source for each of the first four million."""
    site.begin(f"spoofed flood {victim}")
    number = site.rng.permutation(flows) % (_FIRST_SIZE + _SECOND_SIZE)
    src = np.where(number < _FIRST_SIZE, _FIRST_RANGE, _SECOND_RANGE - _FIRST_SIZE) + number
    start = hour * HOUR + site.rng.uniform(0, seconds, flows)
    site.attempt(start, src, victim, port, proto=proto, tries=1, size=40 if proto == "tcp" else 540)
    return case("flood", victim)
