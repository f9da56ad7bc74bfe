"""Training on whatever the user names: tables, labelled flow logs, or flow logs as a baseline."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from typing import Any

from swarmids.detector.job import Outcome
from swarmids.detector.training import Recipe
from swarmids.sources.kinds import kind_of
from swarmids.sources.records import read_dataset
from swarmids.support.errors import InputError
from swarmids.tables.records import ReadOptions


def train_from_files(
    sources: Sequence[str],
    options: ReadOptions,
    choices: Mapping[str, Any],
    test: Sequence[str] = (),
    *,
    baseline: bool = False,
    timezone: tzinfo | None = None,
) -> Outcome:
    """`choices` are the fields of a `Recipe` that the user set. The data decides the others."""
    Recipe(**choices).check()  # before the long read
    if baseline:
        if test or options.label or options.normal:
            raise InputError(
                "--baseline reads no labels. Leave out --test, --label and --normal, and score "
                "the saved model with swarmids evaluate."
            )
        from swarmids.traffic.model.baseline import Logs, train_baseline

        return train_baseline(Logs(sources, timezone), options, kind_of("flows").recipe(**choices))
    dataset = read_dataset(sources, options, test, timezone=timezone)
    kind = kind_of(dataset.train.layout)
    return kind.train(dataset, kind.recipe(**choices))
