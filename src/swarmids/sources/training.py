"""Training on whatever the user names: tables, or labelled flow logs."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from typing import Any

from swarmids.detector.job import Outcome
from swarmids.detector.training import Recipe
from swarmids.sources.kinds import kind_of
from swarmids.sources.records import read_dataset
from swarmids.tables.records import ReadOptions


def train_from_files(
    sources: Sequence[str],
    options: ReadOptions,
    choices: Mapping[str, Any],
    test: Sequence[str] = (),
    *,
    timezone: tzinfo | None = None,
) -> Outcome:
    """`choices` are the fields of a `Recipe` that the user set. The data decides the others."""
    Recipe(**choices).check()  # before the long read
    dataset = read_dataset(sources, options, test, timezone=timezone)
    kind = kind_of(dataset.train.layout)
    return kind.train(dataset, kind.recipe(**choices))
