"""Training material: scenes of simulated attacks and of ordinary traffic, each in a time apart."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from swarmids.tables.records import NORMAL
from swarmids.traffic.model.features import Extractor
from swarmids.traffic.simulator.attacks import ATTACKS
from swarmids.traffic.simulator.ordinary import ordinary_host
from swarmids.traffic.simulator.traffic import REJECTED, Traffic, as_frame

_SCENE_SECONDS = 200_000  # longer than any attack, so that scenes share no window
_ATTACK_FLOWS, _ORDINARY_FLOWS = 20, 48  # taken from one scene, so that none outweighs others

Part = tuple[str | None, np.ndarray]  # flows without a name only count in the windows


def simulate_scenes(names: Sequence[str], rng: np.random.Generator) -> pl.DataFrame:
    """Flows with their features and `attack`, from a scene for each attack named or `NORMAL`.

    An attack plays alone or on a simulated host. The scenes are to join labelled flows, so hosts
    do nothing that those labels might call an attack.
    """
    parts: list[Part] = []
    for number, name in enumerate(names):
        offset = number * _SCENE_SECONDS + rng.uniform(0, 3600)
        doubled = rng.random() < 0.15  # a mirror port often shows each packet twice
        for label, rows in _scene(name, rng):
            rows["start"] += offset
            rows["packets"] *= 1 + doubled
            rows["bytes"] *= 1 + doubled
            parts.append((label, rows))
    flows = Extractor()(as_frame(parts))
    return flows.with_columns(attack="detail").drop_nulls("attack")


def _scene(name: str, rng: np.random.Generator) -> list[Part]:
    traffic = Traffic(rng)
    host, stranger = traffic.inside(), traffic.outside()
    if traffic.pick(True, False, False, False) and name != NORMAL:  # it plays alone
        around, most = traffic.rows(), 0
    else:
        span, most = traffic.pick(300, 3600, 3600), _ORDINARY_FLOWS
        around = ordinary_host(rng, host, span, 0, doubtful=False)
    # During an attack, nothing tells the host's other failures from the attack's own.
    clear = (around["state"] > REJECTED) | (name == NORMAL)
    # A behaviour with few flows is as worth learning as one with many.
    kinds = (around["dst_port"].clip(0, 1024) * 8 + around["state"])[clear]
    parts = _choose(NORMAL, around[clear], np.bincount(kinds)[kinds] ** -0.5, most, rng)
    if name == NORMAL:
        return parts
    lead_in = ATTACKS[name](traffic, *traffic.pick((host, stranger), (stranger, host)))
    rows = traffic.rows(rng.uniform(0, 300))
    weights = np.arange(lead_in, len(rows)) ** -0.6  # early flows decide how soon it is caught
    parts += _choose(name, rows[lead_in:], weights, _ATTACK_FLOWS, rng)
    return [*parts, (None, around[~clear]), (None, rows[:lead_in])]


def _choose(
    name: str, rows: np.ndarray, weights: np.ndarray, most: int, rng: np.random.Generator
) -> list[Part]:
    order = np.argsort(rng.exponential(1 / weights))
    return [(name, rows[order[:most]]), (None, rows[order[most:]])]
