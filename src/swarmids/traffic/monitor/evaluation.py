"""The flows that `detect` marks without a trained model, against the logs' labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from swarmids.detector.evaluation import figures
from swarmids.detector.model import DetectorModel, Verdicts
from swarmids.tables.reading.inputs import title_of
from swarmids.tables.records import ATTACK, NORMAL, ReadOptions, Records
from swarmids.traffic.model.labels import labelled_flows
from swarmids.traffic.monitor.monitor import Monitor, Settings


@dataclass(frozen=True)
class _Marker:
    """As much of a model as its figures ask for. A mark says attack or not."""

    classes: tuple[str, ...] = (NORMAL, ATTACK)
    options: ReadOptions = field(default_factory=ReadOptions)
    attack_types: tuple[str, ...] = ()
    threshold: None = None


MARKER = cast(DetectorModel, _Marker())


def evaluate_marks(
    sources: Sequence[str | Path], settings: Settings, options: ReadOptions
) -> dict[str, Any]:
    monitor = Monitor(sources, replace(settings, verdicts=True, label=options.label, leads=False))
    batches = (
        step.flows.select("label", "detail", file="source").hstack(step.verdicts)
        for step in monitor.steps()
        if len(step.flows)
    )
    return figures(
        MARKER, map(_with_prediction, labelled_flows(batches, options, title_of(sources)))
    )


def _with_prediction(flows: pl.DataFrame) -> tuple[Records, Verdicts]:
    records = Records(pl.DataFrame(), flows.select("attack", "file", category="attack"))
    score, flagged = flows["score"].to_numpy(), (flows["verdict"] == ATTACK).to_numpy()
    classes = flagged.astype(np.int64)
    return records, Verdicts(score, flagged, classes, classes, np.column_stack([1 - score, score]))
