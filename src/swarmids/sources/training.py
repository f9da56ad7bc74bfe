"""Training on whatever the user names: tables, labelled flow logs, or flow logs as a baseline."""

from collections.abc import Mapping, Sequence
from typing import Any

from swarmids.detector.job import Outcome, train_and_score
from swarmids.detector.training import Recipe
from swarmids.sources.records import read_dataset
from swarmids.support.errors import InputError
from swarmids.tables.records import ReadOptions
from swarmids.traffic.inputs.files import flow_files
from swarmids.traffic.model.baseline import train_baseline
from swarmids.traffic.model.records import LAYOUT
from swarmids.traffic.model.training import flow_recipe, train_labelled


def train_from_files(
    sources: Sequence[str],
    options: ReadOptions,
    choices: Mapping[str, Any],
    test: Sequence[str] = (),
    *,
    baseline: bool = False,
) -> Outcome:
    """`choices` are the fields of a `Recipe` that the user set. The data decides the others."""
    Recipe(**choices).check()  # before the long read
    if baseline:
        if test or options.label or options.normal:
            raise InputError(
                "--baseline reads no labels. Leave out --test, --label and --normal, and score "
                "the saved model with swarmids evaluate."
            )
        return train_baseline(flow_files(sources), options, flow_recipe(**choices))
    dataset = read_dataset(sources, options, test)
    if dataset.train.layout == LAYOUT:
        return train_labelled(dataset, flow_recipe(**choices))
    return train_and_score(dataset, Recipe(**choices))
