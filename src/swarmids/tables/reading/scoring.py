"""Records for a trained model: the model's columns are looked up in each table."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.encoding import Column
from swarmids.tables.formats.table import UNREADABLE, Table
from swarmids.tables.labels import LabelRule
from swarmids.tables.layouts.registry import layout_naming
from swarmids.tables.reading.clocks import ENOUGH_RECORDS
from swarmids.tables.reading.features import FeatureReader, find_features, finished, speller
from swarmids.tables.reading.inputs import Inputs, tables_in
from swarmids.tables.reading.label_columns import (
    NoLabelColumn,
    find_label,
    label_columns,
    listing,
    no_such_column,
)
from swarmids.tables.reading.labels import Labeller, check_normal_occurs, labelled_only
from swarmids.tables.reading.sample import Sampler
from swarmids.tables.records import ReadOptions, Records

log = logging.getLogger(__name__)


def feature_blocks(
    inputs: Inputs, columns: Sequence[Column], marked: bool = False
) -> Iterator[pl.DataFrame]:
    for table, _ in tables_in(inputs):
        for X, cells in _blocks(table, columns, ()):
            yield X.hstack(cells.get_columns()) if marked else X


def blocks_with_marks(
    inputs: Inputs, columns: Sequence[Column], options: ReadOptions
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The readable records, with their `file` and `normal`, which is null without a label."""
    for table, layout in tables_in(inputs):
        try:
            label = [label_columns(table, find_label(table, options.label), layout).label]
        except NoLabelColumn:
            label = []
        rule = LabelRule(options.normal, table.columns[label[0]] if label else "")
        for X, cells in _blocks(table, columns, label):
            values = cells[str(label[0])] if label else pl.Series([None] * len(X), dtype=pl.String)
            marks = pl.DataFrame({"normal": rule.marks(values), "file": table.name})
            if UNREADABLE in cells.columns:
                X, marks = X.filter(~cells[UNREADABLE]), marks.filter(~cells[UNREADABLE])
            yield X, marks


def record_blocks(
    inputs: Inputs,
    columns: Sequence[Column],
    options: ReadOptions,
    source: str,
    classes: Sequence[str],
    label_required: bool,
    normal_required: bool,
) -> Iterator[Records]:
    labeller, records, rules = None, 0, []
    for table, layout in tables_in(inputs):
        labeller = labeller or Labeller(layout or layout_naming(classes), classes)
        named = find_label(table, options.label)
        if label_required and named is None:
            raise no_such_column(table, "--label", str(options.label))
        found = label_columns(table, named, layout)
        label = table.columns[found.label]
        if options.label and named is None:
            log.info("%s has no column %r, so %r is its label.", table.name, options.label, label)
        layout_name = layout.name if layout else None
        rules.append(rule := LabelRule(options.normal, label))
        for X, cells in _blocks(table, columns, found.positions):
            X, marked = labelled_only(X, labeller.marked(found.cells(cells, table.name), rule))
            records += X.height
            if X.height:
                labels = labeller.labels(marked)
                yield Records(X, labels, options.target, source, layout_name, options)
    if labeller is None or not records:
        raise InputError(f"{source} has no labelled records. Give records with their labels.")
    if normal_required:
        check_normal_occurs(options.normal, rules, source)
    labeller.report(options.target)
    if options.normal and labeller.normal is None:
        for rule in rules:
            rule.check(source, labeller.known)


def gathered(blocks: Iterator[Records]) -> Records:
    """The blocks as one, or a sample of them if they are too many to hold."""
    first = next(blocks)
    sampler = Sampler(first.X.width, keep_rare=True)
    sampler.add(first.X, first.labels)
    for block in blocks:
        sampler.add(block.X, block.labels)
    X, labels = sampler.result()
    if X.height == sampler.seen:
        return replace(first, X=X, labels=labels)
    log.warning(
        "%s has %s test records, of which a weighted sample of %s is scored here. "
        "To score them all, run swarmids evaluate on the saved model.",
        *(first.source, f"{sampler.seen:,}", f"{X.height:,}"),
    )
    return replace(first, X=X, labels=labels, sampled_from=sampler.seen, weights=sampler.weights())


def _blocks(
    table: Table, columns: Sequence[Column], as_text: Sequence[int]
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    reader = FeatureReader({column.name: column.categories is None for column in columns})
    positions = find_features(reader.numeric, table.columns)
    if missing := [name for name in reader.numeric if name not in positions]:
        cure = "Add them" if table.has_header else "Add a header line that names its columns"
        raise InputError(
            f"{table.name} lacks columns that the model needs: {listing(missing)}. {cure}, "
            "or train a model on records like these."
        )
    spellers = {column.name: speller(column.name, column.categories or ()) for column in columns}
    for block, (X, cells) in enumerate(reader.blocks(table, positions, as_text)):
        for name, counted in reader.counts.items():
            if counted.strays > max(2, counted.numbers):
                raise InputError(
                    f"The column {name!r} held numbers in training, but here it holds text, "
                    f"such as {counted.example}. Write plain numbers in it."
                )
        X = finished(X, spellers)
        if block == 0:
            _report_strange(table, X, columns)
        yield X, cells
    reader.report(list(reader.numeric))


def _report_strange(table: Table, X: pl.DataFrame, columns: Sequence[Column]) -> None:
    """A new category is usual. Nothing but new ones, as 6 for tcp, is another coding."""
    for column in columns:
        values = X[column.name].alias("cell").drop_nulls()
        if column.categories and len(values) and not values.is_in(column.categories).any():
            as_numbers = [
                v.cast(pl.Float64, strict=False) for v in (values, pl.Series(column.categories))
            ]
            if (
                len(values) >= ENOUGH_RECORDS
                and not as_numbers[0].has_nulls()
                and not as_numbers[1].count()
            ):
                raise InputError(
                    f"{table.name} has numbers such as {values[0]} in the column {column.name!r}, "
                    f"where training saw names such as {column.categories[0][:40]!r}. "
                    "Write the names, or train a model on records like these."
                )
            log.warning(
                "%s: the column %r has values such as %r, and none that training saw, such as "
                "%r. They are taken as missing.",
                *(table.name, column.name, values[0][:40], column.categories[0][:40]),
            )
