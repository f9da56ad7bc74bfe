"""A model file of either kind: a trained detector, or a site's baseline."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

from swarmids.support.archive import is_archive, opened_model
from swarmids.tables.records import FLOWS

if TYPE_CHECKING:
    from swarmids.detector.model import DetectorModel
    from swarmids.traffic.incidents.baseline import Baseline


def names_model(name: str) -> bool:
    return is_archive(name) or name.lower().endswith(".swarmids")


def load_model(path: str | Path) -> "DetectorModel | Baseline":
    with opened_model(path) as archive:
        if "baseline" in archive.manifest:
            from swarmids.traffic.incidents.baseline import Baseline

            return Baseline.read(archive)
        from swarmids.detector import model_file

        return model_file.read(archive)


def is_for_tables(model: "DetectorModel | Baseline | None") -> TypeGuard["DetectorModel"]:
    return getattr(model, "layout", FLOWS) != FLOWS
