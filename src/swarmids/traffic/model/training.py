"""Training on flow logs: what differs from training on a table."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from swarmids.detector.config import TrainingConfig
from swarmids.detector.model import DetectorModel
from swarmids.detector.training_set import TrainingSet
from swarmids.selection.subsets import SearchPlan
from swarmids.tables.records import NORMAL, Records
from swarmids.traffic.model.records import as_records
from swarmids.traffic.model.usual import usual_limits
from swarmids.traffic.simulator.scenes import simulate_scenes

FALSE_ALARMS = 0.001
# Few held-out flows cannot measure so low a rate, so the threshold has a floor.
LOWEST_THRESHOLD = 0.5
# An attack shows in a few features of many. Trees that are offered them at most splits agree
# enough to pass a high threshold, and then fewer trees will do.
_FOREST = {"trees": 64, "features_per_split": 16}
_HEALTHY = (NORMAL,) * 200
_SCANS = ("host-scan", "host-scan", "port-scan", "ping-sweep") * 30


def flow_config(**settings: Any) -> TrainingConfig:
    """A config with these fields, and with the defaults for flows in the others."""
    # Flows part so cleanly that a search keeps too few features.
    defaults = TrainingConfig(
        SearchPlan(optimizer="none"),
        "forest",
        false_alarms=FALSE_ALARMS,
        lowest_threshold=LOWEST_THRESHOLD,
    )
    config = replace(defaults, **settings)
    usual = _FOREST if config.classifier == "forest" else {}
    return replace(config, classifier_settings=usual | config.classifier_settings)


def with_usual_limits(model: DetectorModel, training: TrainingSet, seed: int) -> DetectorModel:
    """The model with what is usual for its real normal flows, and a note of the simulated ones."""
    assert training.records is not None
    real = training.records.real()
    model = model.with_card(usual=usual_limits(real.X.filter(real.labels["attack"] == NORMAL)))
    if not training.n_simulated:
        return model
    return model.with_card(
        note=f"It also learnt from {training.n_simulated:,} simulated flows of healthy hosts"
        f"{' and scans' * (real.target == 'binary')}. None of them is in its test figures."
    )


def with_scenes(real: Records, seed: int, scans: bool = True) -> Records:
    """Labelled flows, then the simulated ones that are learnt beside them.

    A few captures show little of what healthy hosts do, and a model that has never seen an
    unanswered broadcast or ping takes each for a probe. Simulated hosts teach it that, and
    simulated scans show where it ends, unless they would add classes to the user's own.
    """
    if not 0 < (real.labels["attack"] == NORMAL).sum() < len(real):
        return real  # training refuses them, and says why
    scenes = _HEALTHY + _SCANS * (scans and real.target == "binary")
    return with_simulated(real, simulate_scenes(scenes, np.random.default_rng(seed)))


def with_simulated(real: Records, flows: pl.DataFrame) -> Records:
    """The records, then these simulated flows."""
    added = as_records(flows.with_columns(file=pl.lit("")), real.options, "")
    return replace(
        real,
        X=pl.concat([real.X, added.X.select(real.X.columns)]),
        labels=pl.concat([real.labels, added.labels]),
        latest=None,
        simulated=len(added),
    )
