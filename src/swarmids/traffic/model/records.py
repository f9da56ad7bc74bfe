"""Flow logs and captures as records: features, and labels where the log has them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name
from swarmids.tables.encoding import Column
from swarmids.tables.formats.files import name_of
from swarmids.tables.labels import LabelRule
from swarmids.tables.reading.label_columns import listing
from swarmids.tables.reading.sample import Sampler
from swarmids.tables.records import NORMAL, ReadOptions, Records
from swarmids.traffic.inputs.files import is_flow_log, read_flows

__all__ = ["is_flow_log", "read_flow_records", "stream_flow_features", "stream_flow_records"]

log = logging.getLogger(__name__)

Paths = Sequence[str | Path]

LAYOUT = "flows"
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


def featured_flows(paths: Paths, label: str | None = None) -> Iterator[pl.DataFrame]:
    """Batches of flows with their features and `file`. Windows run on from file to file."""
    from swarmids.traffic.model.features import Extractor  # brings in Numba

    extract = Extractor()
    for path in paths:
        for flows in read_flows(path, label):
            yield extract(flows).with_columns(file=pl.lit(str(path)))


def read_flow_records(paths: Paths, options: ReadOptions, *, need_labels: bool = True) -> Records:
    """The labelled flows, with the latest fifth of each file marked.

    Unless labels are needed, logs that have none give all their flows, as `UNLABELLED`.
    """
    batches = _labelled_flows if need_labels or options.label else _named_flows
    flows, total = sampled(batches(paths, options), MOST_FLOWS)
    if not total:
        raise InputError(f"There are no flows in {title_of(paths)}. Give a longer log.")
    sampled_from = total if total > len(flows) else None
    if flows["attack"].null_count() == len(flows):
        log.info("No flow has a label. Train with --baseline, or name a column with --label.")
        flows = flows.with_columns(attack=pl.lit(UNLABELLED))
        options = replace(options, target="attack")
    else:
        _tell_left_out(flows["attack"].null_count())
        flows = flows.drop_nulls("attack")
        options = replace(options, label=options.label or "label")
    records = as_records(flows, options, title_of(paths))
    return replace(records, sampled_from=sampled_from, latest=latest_part(flows))


def stream_flow_features(paths: Paths, columns: Sequence[Column]) -> Iterator[pl.DataFrame]:
    check_columns(paths, columns)
    return (flows.select(column.name for column in columns) for flows in featured_flows(paths))


def stream_flow_records(
    paths: Paths, columns: Sequence[Column], options: ReadOptions
) -> Iterator[Records]:
    check_columns(paths, columns)
    source = title_of(paths)
    return (as_records(flows, options, source) for flows in _labelled_flows(paths, options))


def check_columns(paths: Paths, columns: Sequence[Column]) -> None:
    """Refuse a model that needs what no flow log holds."""
    from swarmids.traffic.model.features import FEATURES

    missing = [column.name for column in columns if column.name not in FEATURES]
    if missing:
        raise InputError(
            f"{paths[0]} holds flows, which lack what the model needs: {', '.join(missing)}. "
            "Train a model on flow logs; with --baseline they need no labels."
        )


def as_records(flows: pl.DataFrame, options: ReadOptions, source: str) -> Records:
    """Flows that have their features, `attack` and `file`."""
    from swarmids.traffic.model.features import FEATURES

    for name in set(options.ignore) - set(FEATURES):
        raise unknown_name("flow feature", name, FEATURES)
    for name in set(options.keep) - set(FEATURES):
        raise InputError(f"Flows have fixed features, so {name!r} cannot be one. Leave out --keep.")
    X = flows.select(FEATURES).drop(set(options.ignore))
    labels = flows.select("attack", category="attack", file="file")
    excluded = _NEVER_FEATURES | dict.fromkeys(options.ignore, "named by --ignore")
    return Records(X, labels, options.target, source, LAYOUT, options, excluded)


def title_of(paths: Paths) -> str:
    return listing([Path(name_of(Path(path))).name for path in paths], 5)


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


def _named_flows(paths: Paths, options: ReadOptions) -> Iterator[pl.DataFrame]:
    """Flows with `attack`, which is null where there is no ground truth."""
    rule = LabelRule(options.normal, options.label or "")
    label = pl.col("label").str.strip_chars().str.strip_prefix("flow=")
    name = pl.coalesce(pl.col("detail").replace("(empty)", None), label)
    for flows in featured_flows(paths, options.label):
        normal = rule.marks(flows["label"])
        yield flows.with_columns(
            attack=pl.when(normal).then(pl.lit(NORMAL)).when(~normal).then(name)
        )
    if options.normal is None:
        rule.check(title_of(paths))


def _labelled_flows(paths: Paths, options: ReadOptions) -> Iterator[pl.DataFrame]:
    """The flows that have ground truth. The others count only in the windows."""
    unlabelled, dropped = dict.fromkeys(map(str, paths)), 0
    for flows in _named_flows(paths, options):
        known = flows.drop_nulls("attack")
        dropped += len(flows) - len(known)
        if len(known):
            unlabelled.pop(known["file"][0], None)
            yield known
    if len(unlabelled) == len(set(map(str, paths))):
        raise InputError(
            f"{', '.join(unlabelled)}: no flow has a label under {options.label or 'label'!r}. "
            "Name the column with --label, or train without labels: swarmids train --baseline."
        )
    for path in unlabelled:
        log.warning(f"{path} has no labelled flows, so it adds only to the windows.")
    _tell_left_out(dropped)


def _tell_left_out(dropped: int) -> None:
    if dropped:
        log.info(f"Left out {dropped:,} flows that are unlabelled, Background or Unknown.")
