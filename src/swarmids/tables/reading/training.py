"""Training records: the tables themselves decide the columns, their kinds and the classes."""

import logging
from dataclasses import replace

import polars as pl

from swarmids.support.errors import InputError
from swarmids.support.progress import track
from swarmids.tables.formats.cells import commonest_first, respell
from swarmids.tables.labels import NORMAL_WORDS, LabelRule, label_key
from swarmids.tables.layouts.layout import SECOND_LABEL
from swarmids.tables.layouts.registry import find_columns
from swarmids.tables.reading.features import (
    FeatureReader,
    finished,
    speller,
    tally_of,
    usual_spellings,
)
from swarmids.tables.reading.inputs import Inputs, tables_in
from swarmids.tables.reading.label_columns import listing
from swarmids.tables.reading.labels import Labeller, labelled_only
from swarmids.tables.reading.leaks import leak_by_content
from swarmids.tables.reading.sample import Sampler
from swarmids.tables.reading.survey import Survey, survey
from swarmids.tables.records import NORMAL, ReadOptions, Records

log = logging.getLogger(__name__)

_CELLS_TALLIED = 20_000
_NUMBER_AND_UNIT = r"^[-+$€£]?\d+([.,]\d+)?\D{0,8}$"


def read_training(inputs: Inputs, options: ReadOptions, source: str) -> Records:
    found = survey(inputs, options)
    for _ in range(2):  # once more, if the first records misled about a column's kind
        _check_features(found, source)
        reader, labeller = FeatureReader(found.numeric), Labeller(found.layout)
        sampler = _read(inputs, found, options, reader, labeller, source)
        X, marked = sampler.result()
        numeric = _kinds(X, found, reader)
        if numeric == found.numeric:
            break
        found.numeric = numeric
    _check_not_inverted(marked, found.label, source)
    labels = labeller.labels(marked)
    options = _settled(options, found, labeller, marked["label"], source)
    X = finished(
        X, {c.name: speller(c.name, usual_spellings(c)) for c in X if c.dtype == pl.String}
    )
    _report_mixed(X, found)
    X = _without_leaks(X, labels["attack"], found, sampler.seen)
    _check_features(found, source)
    reader.report(X.columns)
    labeller.report(options.target)
    sampled = sampler.seen > X.height
    if sampled:
        log.warning(
            "%s has %s records. A sample of %s is used, which keeps every rare class. "
            "Figures are weighted to estimate the whole.",
            *(source, f"{sampler.seen:,}", f"{X.height:,}"),
        )
    return Records(
        X,
        labels,
        options.target,
        source,
        found.layout.name if found.layout else None,
        options,
        found.excluded,
        sampler.seen if sampled else None,
        weights=sampler.weights(),
    )


def _read(
    inputs: Inputs,
    found: Survey,
    options: ReadOptions,
    reader: FeatureReader,
    labeller: Labeller,
    source: str,
) -> Sampler:
    sampler = Sampler(len(found.numeric), keep_rare=True)
    with track(f"Reading {source}") as advance:
        for (table, _), columns in zip(tables_in(inputs), found.label_columns, strict=True):
            rule = LabelRule(options.normal, table.columns[columns.label])
            positions = find_columns(found.numeric, table.columns)
            for X, cells in reader.blocks(table, positions, columns.positions):
                marked = labeller.marked(columns.cells(cells, table.name), rule)
                sampler.add(*labelled_only(X, marked))
                advance(X.height)
    if not sampler.seen:
        raise InputError(
            f"{source} has no records with a label in the column {found.label!r}. "
            "Give labelled records, or name another column with --label."
        )
    return sampler


def _kinds(X: pl.DataFrame, found: Survey, reader: FeatureReader) -> dict[str, bool]:
    """Whether each column is numeric, going by all its records."""

    def numeric(column: pl.Series) -> bool:
        if column.name in reader.tallies:
            return reader.tallies[column.name].numeric
        return column.name not in found.nominal and tally_of(_spread(column), ".").numeric

    return {column.name: numeric(column) for column in X}


def _check_not_inverted(marked: pl.DataFrame, label: str, source: str) -> None:
    """Numbering "anomaly" and "normal" by the alphabet makes 0 the attack."""
    attacks = ~marked["normal"]
    for role in ("attack", "family", "hint"):
        says_normal = respell(marked[role], label_key).is_in(list(NORMAL_WORDS)).fill_null(False)
        if says_normal.any() and not attacks.all() and (says_normal == attacks).all():
            value = marked["label"].filter(attacks)[0].strip()
            raise InputError(
                f"In {source}, the records with {value!r} in the column {label!r} would be the "
                f"attacks, but another column calls just those normal. Give --normal {value}."
            )


def _settled(
    options: ReadOptions, found: Survey, labeller: Labeller, labels: pl.Series, source: str
) -> ReadOptions:
    """The options as found. Classes of which none is normal can only go by their own names."""
    classes = commonest_first(labels)
    normal = options.normal
    if normal is not None and label_key(normal) not in (NORMAL, *map(label_key, classes)):
        raise InputError(
            f"No record of {source} has the label {normal!r}. "
            f"Give --normal one of: {listing(sorted(classes))}."
        )
    has_normal = labeller.normal is not None or (found.layout and found.layout.traffic)
    return replace(
        options,
        label=found.label,
        normal=(normal or labeller.normal) if labeller.normal else None,
        target=options.target if has_normal else "attack",
    )


def _without_leaks(X: pl.DataFrame, attack: pl.Series, found: Survey, records: int) -> pl.DataFrame:
    for column in X:
        if column.name not in found.trusted and (why := leak_by_content(column, attack, records)):
            found.excluded[column.name] = why
            del found.numeric[column.name]
            if why == SECOND_LABEL:
                log.warning(
                    "The column %r restates the label, and is left out. "
                    "If it is a real feature, name it with --keep.",
                    column.name,
                )
    return pl.DataFrame([column for column in X if column.name in found.numeric])


def _check_features(found: Survey, source: str) -> None:
    if not found.numeric:
        reasons = [f"{name} ({why})" for name, why in found.excluded.items()]
        cure = f"Bring one back with --keep: {listing(reasons, 10)}" if reasons else "Add some"
        raise InputError(f"{source} has no feature beside its label. {cure}.")


def _report_mixed(X: pl.DataFrame, found: Survey) -> None:
    for column in X:
        if column.dtype == pl.String and column.name not in found.nominal:
            cells = _spread(column).drop_nulls()
            if cells.str.contains(_NUMBER_AND_UNIT).sum() >= len(cells) / 2 > 0:
                log.warning(
                    "The column %r is read as categories: many of its cells, such as %s, are "
                    "no plain numbers.",
                    *(column.name, tally_of(cells, ".").example),
                )


def _spread(column: pl.Series) -> pl.Series:
    return column.gather_every(max(1, len(column) // _CELLS_TALLIED))
