"""What is usual at a site. It explains findings and ranks them, and never hides an incident."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from swarmids.support.archive import Archive, write_archive
from swarmids.traffic.analyzers.analyzer import Analyzer, Row

FORMAT = 2  # of model files; a baseline of format 1 is a forest, and opens as a model
_NEW_SERVER_ODDS = 3.0


@dataclass(frozen=True, eq=False)
class Baseline:
    servers: np.ndarray  # the ids of the domains and addresses that the site called
    findings: np.ndarray  # the keys of its own leads and incidents
    polled: np.ndarray  # the ids of the servers of its leads
    limits: dict[str, float]  # by analyzer, the size that 99% of its other subjects kept to
    card: dict[str, Any]  # for people

    def raising_the_new(self, measured: pl.DataFrame) -> pl.DataFrame:
        """Raises the score of events whose `server` the site never called. None is lowered."""
        if "server" not in measured:
            return measured
        score, new = pl.col("score"), ~pl.col("server").is_in(pl.Series(self.servers).implode())
        raised = _NEW_SERVER_ODDS * score / (1 + (_NEW_SERVER_ODDS - 1) * score)
        return measured.with_columns(
            new_server=new, score=pl.when(new).then(raised).otherwise(score)
        )

    def knows(self, row: Row) -> bool:
        """Whether the finding that begins with this row, or polling of its server, is usual."""
        return _holds(self.findings, row["key"]) or (
            "server" in row and _holds(self.polled, row["server"])
        )

    def usual_size(self, analyzer: Analyzer) -> float | None:
        return self.limits.get(analyzer.name)

    def save(self, path: str | Path) -> None:
        arrays = {f"{name}.npy": getattr(self, name) for name in ("servers", "findings", "polled")}
        manifest = {"format": FORMAT, "baseline": {"limits": self.limits}, "card": self.card}
        write_archive(path, manifest, arrays)

    @classmethod
    def read(cls, archive: Archive) -> "Baseline":
        manifest = archive.manifest
        if manifest["format"] != FORMAT:
            raise ValueError(f"it has format {manifest['format']}. Upgrade swarmids.")
        servers, findings, polled = (
            np.unique(archive.array(f"{name}.npy").astype(np.uint64, casting="no"))
            for name in ("servers", "findings", "polled")
        )
        limits = {name: float(limit) for name, limit in manifest["baseline"]["limits"].items()}
        return cls(servers, findings, polled, limits, dict(manifest["card"]))


def _holds(ordered: np.ndarray, value: int) -> bool:
    place = np.searchsorted(ordered, np.uint64(value))
    return bool(place < len(ordered) and ordered[place] == value)
