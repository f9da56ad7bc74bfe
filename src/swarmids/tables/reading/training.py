"""Training records: the tables themselves decide the columns, their kinds and the classes."""

import logging
from dataclasses import replace

import polars as pl

from swarmids.support.errors import InputError
from swarmids.support.progress import track
from swarmids.tables.formats.cells import commonest_first, numbers, respell
from swarmids.tables.labels import NORMAL_WORDS, LabelRule, label_key
from swarmids.tables.layouts.layout import SECOND_LABEL
from swarmids.tables.reading.features import (
    NUMBERS,
    WORDS,
    FeatureReader,
    count_cells,
    find_features,
    finished,
    source_of,
    speller,
    usual_spellings,
)
from swarmids.tables.reading.inputs import Inputs, tables_in
from swarmids.tables.reading.label_columns import listing
from swarmids.tables.reading.labels import Labeller, check_named, labelled_only
from swarmids.tables.reading.leaks import leaks_by_content
from swarmids.tables.reading.sample import Sampler
from swarmids.tables.reading.schema import Schema, infer_schema
from swarmids.tables.records import ReadOptions, Records

log = logging.getLogger(__name__)

_CELLS_COUNTED = 20_000
_FEWEST_WORDS = 5  # fewer in a column of numbers are taken for typing errors
_MANY_NUMBERS = 20
_NUMBER_AND_UNIT = r"^[-+$€£]?\d+([.,]\d+)?\D{0,8}$"


def read_training(inputs: Inputs, options: ReadOptions, source: str) -> Records:
    schema = infer_schema(inputs, options)
    for _ in range(3):  # again, if the first records misled about a column's kind
        _check_features(schema, source)
        reader, labeller = FeatureReader(schema.numeric), Labeller(schema.layout)
        sampler = _read(inputs, schema, options, reader, labeller, source)
        X, marked = sampler.result()
        numeric = _kinds(X, schema, reader)
        if numeric == schema.numeric:
            break
        schema.numeric = numeric
    _check_not_inverted(marked, schema.label, source)
    labels = labeller.labels(marked)
    options = _resolved_options(options, schema, labeller, marked["label"], source)
    X = finished(
        X, {c.name: speller(c.name, usual_spellings(c)) for c in X if c.dtype == pl.String}
    )
    _report_mixed(X, schema)
    X = _without_leaks(X, labels["attack"], schema, sampler.seen)
    _check_features(schema, source)
    reader.report(X.columns)
    unlabelled = labeller.skipped.total()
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
        schema.layout.name if schema.layout else None,
        options,
        schema.excluded,
        sampler.seen if sampled else None,
        weights=sampler.weights(),
        unlabelled=unlabelled,
    )


def _read(
    inputs: Inputs,
    schema: Schema,
    options: ReadOptions,
    reader: FeatureReader,
    labeller: Labeller,
    source: str,
) -> Sampler:
    sampler = Sampler(len(schema.numeric), keep_rare=True)
    with track(f"Reading {source}") as advance:
        for (table, _), columns in zip(tables_in(inputs), schema.label_columns, strict=True):
            rule = LabelRule(options.normal, table.columns[columns.label])
            positions = find_features(schema.numeric, table.columns)
            for X, cells in reader.blocks(table, positions, columns.positions):
                marked = labeller.marked(columns.cells(cells, table.name), rule)
                sampler.add(*labelled_only(X, marked))
                advance(X.height)
    if not sampler.seen:
        raise InputError(
            f"{source} has no records with a label in the column {schema.label!r}. "
            "Give labelled records, or name another column with --label."
        )
    return sampler


def _kinds(X: pl.DataFrame, schema: Schema, reader: FeatureReader) -> dict[str, bool]:
    """The features that the columns give, going by all their records, and which are numeric."""
    kinds = {}
    for column in X:
        name = column.name
        if name != source_of(name) or name in schema.nominal:
            kinds[name] = schema.numeric[name]
            continue
        counted = reader.counts.get(name) or count_cells(_evenly_spaced(column), ".")
        if counted.strays >= _FEWEST_WORDS and (counted.numeric or _has_many_numbers(column)):
            kinds |= {name + NUMBERS: True, name + WORDS: False}
        else:
            kinds[name] = counted.numeric
    return kinds


def _has_many_numbers(column: pl.Series) -> bool:
    """Whether most distinct values are numbers, and too many of them to be categories."""
    values = _evenly_spaced(column).unique()
    count = (numbers(values, ".")[0] if values.dtype == pl.String else values).count()
    return count > max(_MANY_NUMBERS, len(values) / 2)


def _check_not_inverted(marked: pl.DataFrame, label: str, source: str) -> None:
    """Refuse labels in which 0 is the attack, as `LabelEncoder` makes of "anomaly", "normal"."""
    attacks = ~marked["normal"]
    for role in ("attack", "family", "hint"):
        says_normal = respell(marked[role], label_key).is_in(list(NORMAL_WORDS)).fill_null(False)
        if says_normal.any() and not attacks.all() and (says_normal == attacks).all():
            value = marked["label"].filter(attacks)[0].strip()
            raise InputError(
                f"In {source}, the records with {value!r} in the column {label!r} would be the "
                f"attacks, but another column calls just those normal. Give --normal {value}."
            )


def _resolved_options(
    options: ReadOptions, schema: Schema, labeller: Labeller, labels: pl.Series, source: str
) -> ReadOptions:
    """The options with the label and normal value as found. With no normal class, names stay."""
    normal = options.normal
    check_named(normal, commonest_first(labels), source)
    has_normal = labeller.normal is not None or (schema.layout and schema.layout.traffic)
    return replace(
        options,
        label=schema.label,
        normal=(normal or labeller.normal) if labeller.normal else None,
        target=options.target if has_normal else "attack",
    )


def _without_leaks(
    X: pl.DataFrame, attack: pl.Series, schema: Schema, records: int
) -> pl.DataFrame:
    leaks = leaks_by_content(X, attack, records, schema.trusted)
    schema.excluded |= {source_of(name): leaks[name] for name in X.columns if name in leaks}
    schema.numeric = {
        name: numeric
        for name, numeric in schema.numeric.items()
        if source_of(name) not in schema.excluded
    }
    if labels := [name for name, why in leaks.items() if why == SECOND_LABEL]:
        log.warning(
            "These columns restate the label, and are left out: %s. "
            "If one is a real feature, name it with --keep.",
            listing(labels, 20),
        )
    return pl.DataFrame([column for column in X if column.name in schema.numeric])


def _check_features(schema: Schema, source: str) -> None:
    if not schema.numeric:
        reasons = [f"{name} ({why})" for name, why in schema.excluded.items()]
        cure = f"Bring one back with --keep: {listing(reasons, 10)}" if reasons else "Add some"
        raise InputError(f"{source} has no feature beside its label. {cure}.")


def _report_mixed(X: pl.DataFrame, schema: Schema) -> None:
    for column in X:
        if column.dtype == pl.String and column.name not in schema.nominal:
            cells = _evenly_spaced(column).drop_nulls()
            if cells.str.contains(_NUMBER_AND_UNIT).sum() >= len(cells) / 2 > 0:
                log.warning(
                    "The column %r is read as categories: many of its cells, such as %s, are "
                    "no plain numbers.",
                    *(column.name, count_cells(cells, ".").example),
                )


def _evenly_spaced(column: pl.Series) -> pl.Series:
    return column.gather_every(max(1, len(column) // _CELLS_COUNTED))
