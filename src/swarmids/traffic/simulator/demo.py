"""The demo's simulated working days: a labelled conn.log, and an office's unlabelled logs."""

from pathlib import Path

import numpy as np
import polars as pl

from swarmids.support.output import atomic_write
from swarmids.tables.records import NORMAL
from swarmids.traffic.simulator.attacks import ATTACKS
from swarmids.traffic.simulator.office.browsing import browse
from swarmids.traffic.simulator.office.software import stay_connected
from swarmids.traffic.simulator.ordinary import ordinary_host
from swarmids.traffic.simulator.planted import beacon, dns_tunnel
from swarmids.traffic.simulator.planted.case import Case
from swarmids.traffic.simulator.site import FIRST_DAY, HOUR, Site
from swarmids.traffic.simulator.traffic import Traffic, as_frame
from swarmids.traffic.simulator.zeek_logs import write_zeek, zeek_log

OFFICE_LOGS = ("conn", "dns", "ssl")
_FIRST_HOUR, _HOURS, _HOSTS, _OFFICE_HOSTS = 8, 8, 5, 28
_OPENING = FIRST_DAY + _FIRST_HOUR * HOUR
# With fewer rounds, a search tells each attack by its packet size and not by what it does.
_ATTACK_HOURS = (0.3, 1.3, 2.3, 3.3, 4.3, 5.3, 7.3)  # the last falls in the part that is held out
_LONGEST_ATTACK, _ATTACK_SECONDS = 300, 1200  # flows, and about the longest that they take


def write_demo_log(path: str | Path, seed: int) -> None:
    """Write some tens of thousands of simulated flows, with their labels."""
    uid = pl.format("Csim{}", pl.col("order").cast(pl.String).str.zfill(8))
    with atomic_write(path) as file:
        file.write(zeek_log(simulate_day(seed).with_columns(uid=uid)))


def write_demo_office(folder: str | Path, seed: int) -> dict[str, Case]:
    """Write the `OFFICE_LOGS` of some desktops. Gives the attacks, which no one flow shows."""
    site = Site(hosts=_OFFICE_HOSTS, seed=seed, hours=_FIRST_HOUR + _HOURS)
    site.proxied = site.proxied[:0]  # a proxy's requests belong in http.log
    for behaviour in (browse, stay_connected):
        site.begin(behaviour.__name__)
        behaviour(site)
    planted = {
        "a slow beacon": beacon(site, site.desktops[0], period=300, hour=_FIRST_HOUR + 0.5),
        "a DNS tunnel": dns_tunnel(site, site.desktops[1], queries=400, hour=_FIRST_HOUR + 5),
    }
    uid = pl.col("uid").str.replace("^C", "Csim")
    day = site.events().map(lambda table: table.filter(pl.col("start") >= _OPENING))
    write_zeek(day.map(lambda table: table.with_columns(uid)), folder, OFFICE_LOGS)
    return planted


def simulate_day(seed: int) -> pl.DataFrame:
    """Labelled connections, with each loud attack in several rounds."""
    rng = np.random.default_rng(seed)
    hosts = [(10 << 24) + 10 + number for number in range(_HOSTS)]
    parts = [
        (NORMAL, ordinary_host(rng, host, 3600, _OPENING + 3600 * hour + rng.uniform(-900, 900)))
        for hour in range(_HOURS)
        for host in hosts
    ]
    for number, (name, attack) in enumerate(ATTACKS.items()):
        for hour in _ATTACK_HOURS:
            # So few attacks can teach only if their tools recur: pace, size and hosts change.
            tool = Traffic(np.random.default_rng([seed, number]))
            insider, victim = rng.choice(hosts, 2, replace=False)
            inside = name == "beacon" or rng.random() < 0.4
            attack(tool, insider if inside else Traffic(rng).outside(), victim)
            rows = tool.rows()[:_LONGEST_ATTACK]
            rows = rows[rng.random(len(rows)) < rng.uniform(0.7, 1)]
            repeated = rng.poisson(0.5, len(rows))  # packets that were sent again
            rows["bytes"] *= rng.uniform(1, 1.5) * rng.lognormal(0, 0.15, len(rows))
            rows["bytes"] *= 1 + repeated / rows["packets"]
            rows["packets"] += repeated
            pace = rng.uniform(0.7, 1.4) * min(_ATTACK_SECONDS / rows["start"].max(), 1)
            rows["start"] = rows["start"] * pace + _OPENING + 3600 * hour + rng.uniform(0, 900)
            rows["duration"] *= rng.lognormal(0, 0.2, len(rows))
            parts.append((name, rows))
    return as_frame(parts)
