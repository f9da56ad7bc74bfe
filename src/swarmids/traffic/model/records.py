"""Flow logs and captures as records: features, and labels where the log has them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name
from swarmids.tables.encoding import Column
from swarmids.tables.reading.inputs import title_of
from swarmids.tables.reading.sample import Sampler
from swarmids.tables.records import FLOWS, ReadOptions, Records
from swarmids.traffic.inputs.reader import Reader
from swarmids.traffic.model.features import FEATURES, Extractor
from swarmids.traffic.model.labels import labelled_flows, named_flows, tell_left_out

log = logging.getLogger(__name__)

UNLABELLED = "unlabelled"
LATEST_SHARE = 0.2
MOST_FLOWS = 2_000_000  # to train on; longer logs are sampled once their windows are counted
_NEVER_FEATURES = {
    "addresses": "they only group flows: a model would learn this network's hosts",
    "ports": "they only group flows and tell the kind of service",
    "time": "it only places a flow in its windows",
    "identifiers": "they only let an incident be looked up",
    "other fields": "not every sensor writes them alike",
}


class Logs(NamedTuple):
    paths: Sequence[str | Path]  # files, folders and pipes
    timezone: tzinfo | None = None  # of those that state none

    @property
    def title(self) -> str:
        return title_of(self.paths)


def featured_flows(logs: Logs, label: str | None = None) -> Iterator[pl.DataFrame]:
    """Batches of flows with their features and `file`. Windows run on from file to file."""
    reader = Reader(logs.paths, timezone=logs.timezone, label=label, in_order=True, by_file=True)
    extract, latest = Extractor(), None
    for events in reader:
        if events.connections.height:
            # Flows that were held back to be joined, and name no file, are of the one before.
            known = pl.col("source").is_in([stats.name for stats in reader.inputs])
            file = pl.when(known).then("source").forward_fill()
            flows = extract(events.connections).with_columns(
                file=file.fill_null(latest or reader.inputs[0].name)
            )
            latest = flows["file"][-1]
            yield flows
    reader.check()


def read_flow_records(logs: Logs, options: ReadOptions, *, need_labels: bool = True) -> Records:
    """The labelled flows, with the latest fifth of each file marked.

    Unless labels are needed, logs that have none give all their flows, as `UNLABELLED`.
    """
    naming = labelled_flows if need_labels or options.label else named_flows
    batches = naming(featured_flows(logs, options.label), options, logs.title, to_learn=True)
    flows, total = sampled(batches, MOST_FLOWS)
    if not total:
        raise InputError(f"There are no flows in {logs.title}. Give a longer log.")
    sampled_from = total if total > len(flows) else None
    if flows["attack"].null_count() == len(flows):
        log.info("No flow has a label. detect needs none; to train, name a column with --label.")
        flows = flows.with_columns(attack=pl.lit(UNLABELLED))
        options = replace(options, target="attack")
    else:
        tell_left_out(flows["attack"].null_count())
        flows = flows.drop_nulls("attack")
        options = replace(options, label=options.label or "label")
    records = as_records(flows, options, logs.title)
    return replace(records, sampled_from=sampled_from, latest=latest_part(flows))


def stream_flow_records(
    logs: Logs, columns: Sequence[Column], options: ReadOptions, normal_required: bool = False
) -> Iterator[Records]:
    check_columns(logs, columns)
    title, flows = logs.title, featured_flows(logs, options.label)
    batches = labelled_flows(flows, options, title, normal_required=normal_required)
    return (as_records(flows, options, title) for flows in batches)


def check_columns(logs: Logs, columns: Sequence[Column]) -> None:
    """Refuse a model that needs what no flow log holds."""
    missing = [column.name for column in columns if column.name not in FEATURES]
    if missing:
        raise InputError(
            f"{logs.title} holds flows, which lack what the model needs: {', '.join(missing)}. "
            "Leave the model out of detect, or train one on labelled flow logs."
        )


def as_records(flows: pl.DataFrame, options: ReadOptions, source: str) -> Records:
    """Flows that have their features, `attack` and `file`."""
    for name in set(options.ignore) - set(FEATURES):
        raise unknown_name("flow feature", name, FEATURES)
    for name in set(options.keep) - set(FEATURES):
        raise InputError(f"Flows have fixed features, so {name!r} cannot be one. Leave out --keep.")
    X = flows.select(FEATURES).drop(set(options.ignore))
    labels = flows.select("attack", category="attack", file="file")
    excluded = _NEVER_FEATURES | dict.fromkeys(options.ignore, "named by --ignore")
    return Records(X, labels, options.target, source, FLOWS, options, excluded)


def latest_part(flows: pl.DataFrame) -> np.ndarray:
    """Marks the flows that start in the last fifth of their file."""
    place = pl.col("start").rank("ordinal") / pl.len()
    return flows.select((place > 1 - LATEST_SHARE + 1e-12).over("file")).to_series().to_numpy()


def sampled(batches: Iterable[pl.DataFrame], most: int) -> tuple[pl.DataFrame, int]:
    """Up to `most` flows drawn evenly and left in order, and how many there were."""
    sampler = Sampler(0, keep_rare=False, size=most)
    for batch in batches:
        sampler.add(batch, batch.select("file"))
    if sampler.seen > most:
        log.info(f"Using a sample of {most:,} of the {sampler.seen:,} flows.")
    return (sampler.result()[0] if sampler.seen else pl.DataFrame()), sampler.seen
