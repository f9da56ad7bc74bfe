"""What is usual at a site. It explains findings and ranks them, and never hides an incident."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from swarmids.support.archive import Archive, write_archive
from swarmids.traffic.analyzers.analyzer import INCIDENT_SCORE, Analyzer, Row, at_most_lead
from swarmids.traffic.context.home import Network, parse_networks
from swarmids.traffic.hashing import combined, text_hashes

FORMAT = 2  # of model files; a baseline of format 1 is a forest, and opens as a model
_NEW_SERVER_ODDS = 3.0
_SETS = ("servers", "leads", "incidents", "polled")


@dataclass(frozen=True, eq=False)
class Baseline:
    """Each array is a set of 64-bit hashes, in rising order."""

    servers: np.ndarray  # the domains and addresses that the site called
    leads: np.ndarray  # the keys of its own leads
    incidents: np.ndarray  # and of its own incidents
    polled: np.ndarray  # the class and server of each of its leads, unless those had an incident
    limits: dict[str, float]  # by analyzer, the size that 99% of its other subjects kept to
    home: tuple[Network, ...]  # as the user named them
    card: dict[str, Any]  # for people

    def boost_new_servers(self, measured: pl.DataFrame) -> pl.DataFrame:
        """Raises the score of events whose `server` the site never called. None is lowered."""
        if "server" not in measured:
            return measured
        new = ~_holds(self.servers, measured["server"].fill_null(0).to_numpy())
        score = pl.col("score")
        raised = _NEW_SERVER_ODDS * score / (1 + (_NEW_SERVER_ODDS - 1) * score)
        # People visit new domains every day, so that alone makes no incident. A bare address may.
        weighed = {"name_id", "dns_logged"} <= set(measured.columns)
        bare = pl.col("name_id").is_null() & pl.col("dns_logged") if weighed else pl.lit(False)
        raised = pl.max_horizontal(score, at_most_lead(raised, bare | (score >= INCIDENT_SCORE)))
        return measured.with_columns(new_server=new).with_columns(
            score=pl.when("new_server").then(raised).otherwise(score)
        )

    def knows(self, row: Row) -> bool:
        """Whether the finding that begins with this row, or such polling by others, was seen."""
        if _holds(self.leads, row["key"]) or self.had_incident(row["key"]):
            return True
        return row.get("server") is not None and bool(
            _holds(self.polled, polling(row["kind"], np.array([row["server"]], np.uint64)))[0]
        )

    def had_incident(self, key: int) -> bool:
        """If so it is never hidden as usual, though a shorter log may make it only a lead."""
        return bool(_holds(self.incidents, key))

    def usual_size(self, analyzer: Analyzer) -> float | None:
        return self.limits.get(analyzer.name)

    def save(self, path: str | Path) -> None:
        own = {"limits": self.limits, "home": [str(network) for network in self.home]}
        arrays = {f"{name}.npy": getattr(self, name) for name in _SETS}
        write_archive(path, {"format": FORMAT, "baseline": own, "card": self.card}, arrays)

    @classmethod
    def read(cls, archive: Archive) -> "Baseline":
        manifest, own = archive.manifest, archive.manifest["baseline"]
        if manifest["format"] != FORMAT:
            raise ValueError(f"it has format {manifest['format']}. Upgrade swarmids.")
        sets = {
            name: np.unique(archive.array(f"{name}.npy").astype(np.uint64, casting="no"))
            for name in _SETS
        }
        limits = {name: float(limit) for name, limit in own["limits"].items()}
        home = tuple(parse_networks(own["home"]))
        return cls(**sets, limits=limits, home=home, card=dict(manifest["card"]))


def polling(kind: str, servers: np.ndarray) -> np.ndarray:
    """A hash for each server and this class: usual calls to a server excuse no upload to it."""
    return combined(text_hashes(pl.Series([kind])).repeat(len(servers)), servers)


def _holds(ordered: np.ndarray, values: np.ndarray | int) -> np.ndarray:
    values = np.asarray(values, np.uint64)
    if not len(ordered):
        return np.zeros(values.shape, bool)
    return ordered.take(ordered.searchsorted(values), mode="clip") == values
