"""The ground truth of flows, from the labels in their logs."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator

import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.labels import LabelRule
from swarmids.tables.reading.labels import check_named, check_normal_occurs
from swarmids.tables.records import NORMAL, ReadOptions

log = logging.getLogger(__name__)

Batches = Iterable[pl.DataFrame]  # of connections, with the `file` of each


def named_flows(
    batches: Batches,
    options: ReadOptions,
    title: str,
    to_learn: bool = False,
    normal_required: bool = True,
) -> Iterator[pl.DataFrame]:
    """Flows with `attack`, which is null where there is no ground truth.

    Flows `to_learn` must have the label that the user named as normal. Test flows may all be
    attacks. A label that a model remembers is not `normal_required`, and need not occur at all.
    """
    rule = LabelRule(options.normal, options.label or "")
    label = pl.col("label").str.strip_chars().str.strip_prefix("flow=")
    name = pl.coalesce(pl.col("detail").replace("(empty)", None), label)
    for flows in batches:
        normal = rule.marks(flows["label"])
        yield flows.with_columns(
            attack=pl.when(normal).then(pl.lit(NORMAL)).when(~normal).then(name)
        )
    if to_learn:
        check_named(options.normal, [v for v, mark in rule.seen.items() if mark is not None], title)
    elif normal_required:
        check_normal_occurs(options.normal, [rule], title)
    rule.check(title)


def labelled_flows(
    batches: Batches,
    options: ReadOptions,
    title: str,
    to_learn: bool = False,
    normal_required: bool = True,
) -> Iterator[pl.DataFrame]:
    """The flows that have ground truth. The others count only in the windows."""
    labelled: Counter[str] = Counter()  # by file
    dropped = 0
    for flows in named_flows(batches, options, title, to_learn, normal_required):
        labelled.update(dict(flows.group_by("file").agg(pl.col("attack").count()).iter_rows()))
        known = flows.drop_nulls("attack")
        dropped += len(flows) - len(known)
        if len(known):
            yield known
    if not labelled.total():
        raise InputError(
            f"{title}: no flow has a label under {options.label or 'label'!r}. Name the "
            "column with --label. Without labels, run swarmids detect or train --baseline."
        )
    for file in sorted(name for name, count in labelled.items() if not count):
        log.warning(f"{file} has no labelled flows, so it adds only to the windows.")
    tell_left_out(dropped)


def tell_left_out(dropped: int) -> None:
    if dropped:
        log.info(f"Left out {dropped:,} flows that are unlabelled, Background or Unknown.")
