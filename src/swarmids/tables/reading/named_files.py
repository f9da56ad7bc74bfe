"""A label column for tables whose only label is their file's name."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

import polars as pl

from swarmids.tables.formats.table import Table, Wanted
from swarmids.tables.labels import NORMAL_WORDS, label_key
from swarmids.tables.layouts.layout import Layout
from swarmids.tables.reading.label_columns import is_label_name


def labelled_by_name(table: Table, layout: Layout | None) -> Table:
    """The table with the class that a name such as `DDoS-SYN_Flood3.pcap.csv` gives, if any."""
    if layout is None or not layout.labelled_by_name:
        return table
    label = re.sub(r"[\d _()-]*(\..*)?$", "", PurePath(table.name).name)
    classes = {label_key(name) for names in layout.families.values() for name in names}
    if any(map(is_label_name, table.columns)) or label_key(label) not in classes | NORMAL_WORDS:
        return table
    position = len(table.columns)
    column = pl.lit(label).alias(str(position))

    def blocks(wanted: Wanted) -> Iterator[pl.DataFrame]:
        own = {i: numeric for i, numeric in wanted.items() if i != position}
        return (block.with_columns(column) for block in table.blocks(own))

    head = table.head.with_columns(column)
    return replace(table, columns=[*table.columns, "label"], head=head, blocks=blocks)
