"""A first look at the training tables, which settles the columns to read."""

import logging
from dataclasses import dataclass

from swarmids.support.errors import InputError
from swarmids.tables.formats.table import UNNAMED, Table
from swarmids.tables.layouts.layout import Layout
from swarmids.tables.layouts.registry import column_key, column_keys, find_columns
from swarmids.tables.reading.features import numeric_columns
from swarmids.tables.reading.inputs import Inputs, tables_in
from swarmids.tables.reading.label_columns import (
    LabelColumns,
    find_label,
    label_columns,
    listing,
    no_such_column,
)
from swarmids.tables.reading.leaks import leak_by_name
from swarmids.tables.records import ReadOptions

log = logging.getLogger(__name__)

IGNORED = "left out with --ignore"


@dataclass
class Schema:
    layout: Layout | None
    label: str
    label_columns: list[LabelColumns]  # of each table
    numeric: dict[str, bool]  # for each column that may be a feature, by its first records
    excluded: dict[str, str]
    trusted: set[str]  # named by the layout or by --keep, and so not searched for leaks
    nominal: set[str]  # declared to be categories by the layout or the file


def infer_schema(inputs: Inputs, options: ReadOptions) -> Schema:
    """The first table names the columns. A feature must be in every table."""
    tables = tables_in(inputs)
    first, layout = next(tables)
    schema = _first_table(first, layout, options)
    all_names = list(first.columns)
    for table, own_layout in tables:
        label = find_label(table, options.label or schema.label)
        schema.label_columns.append(label_columns(table, label, own_layout))
        positions = find_columns(schema.numeric, table.columns)
        lacking = [name for name in schema.numeric if name not in positions]
        if len(lacking) > len(positions):
            raise InputError(
                f"{table.name} lacks most columns of {first.name}: {listing(lacking, 10)}. "
                "Give files of one data set."
            )
        shared = set(find_columns(all_names, table.columns).values())
        extra = [name for name, i in _named_columns(table).items() if i not in shared]
        label_name = table.columns[schema.label_columns[-1].label]
        all_names += extra
        _leave_out(schema, lacking, table.name)
        _leave_out(schema, [name for name in extra if name != label_name], first.name)
    for option, names in (("--ignore", options.ignore), ("--keep", options.keep)):
        for name in names:
            if not find_columns([name], all_names):
                raise no_such_column(first, option, name)
    return schema


def _first_table(table: Table, layout: Layout | None, options: ReadOptions) -> Schema:
    label = find_label(table, options.label)
    if options.label is not None and label is None:
        raise no_such_column(table, "--label", options.label)
    labels = label_columns(table, label, layout)
    ignored, kept = (
        {table.columns[i] for i in find_columns(names, table.columns).values()}
        for names in (options.ignore, options.keep)
    )
    schema = Schema(layout, table.columns[labels.label], [labels], {}, {}, kept, set())
    if schema.label in kept:
        raise InputError(
            f"{schema.label!r} is the label of {table.name}, so --keep cannot name it."
        )
    numeric = numeric_columns(table.head, table.decimal)
    declared = column_keys(layout.columns if layout else ())
    text = column_keys(layout.text if layout else ())
    reasons = {column_key(name): why for name, why in (layout.left_out if layout else {}).items()}
    for name, i in _named_columns(table).items():
        key = column_key(name)
        if i == labels.label:
            continue
        reason = None if name in kept else reasons.get(key) or leak_by_name(name)
        if reason := IGNORED if name in ignored else reason:
            schema.excluded[name] = reason
            continue
        if key in declared:
            schema.trusted.add(name)
        if key in text or (i in table.nominal and key not in declared):
            schema.nominal.add(name)
        schema.numeric[name] = numeric[i] and name not in schema.nominal
    return schema


def _named_columns(table: Table) -> dict[str, int]:
    """All columns but those that a spreadsheet adds, with neither name nor values."""
    return {
        name: i
        for i, name in enumerate(table.columns)
        if not name.startswith(UNNAMED) or table.head[:, i].str.strip_chars().str.len_bytes().sum()
    }


def _leave_out(schema: Schema, names: list[str], lacked_by: str) -> None:
    """Were a column filled in as missing, it would tell which file a record is from."""
    reasons = {name: leak_by_name(name) for name in names}
    if features := [name for name in names if not reasons[name]]:
        log.warning("Columns that %s lacks are left out: %s.", lacked_by, listing(features, 20))
    for name in names:
        schema.numeric.pop(name, None)
        schema.excluded[name] = reasons[name] or f"missing from {lacked_by}"
