"""The known layouts, and how tables and column names are matched against them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from swarmids.tables.formats.cells import fold
from swarmids.tables.formats.table import Table
from swarmids.tables.layouts.bot_iot import BOT_IOT
from swarmids.tables.layouts.cic_ddos import CIC_DDOS
from swarmids.tables.layouts.cic_ids import CIC_IDS
from swarmids.tables.layouts.ciciot import CICIOT
from swarmids.tables.layouts.cidds import CIDDS_001
from swarmids.tables.layouts.kdd import KDD99, NSL_KDD
from swarmids.tables.layouts.layout import Layout
from swarmids.tables.layouts.netflow import NETFLOW_V2
from swarmids.tables.layouts.uci import UCI
from swarmids.tables.layouts.unsw_nb15 import UNSW_NB15
from swarmids.tables.records import NORMAL

LAYOUTS = (
    KDD99,
    NSL_KDD,
    UNSW_NB15,
    CIC_IDS,
    CIC_DDOS,
    CICIOT,
    BOT_IOT,
    CIDDS_001,
    NETFLOW_V2,
    *UCI,
)

_SHARE_OF_COLUMNS = 0.6  # of a layout's, that a header must hold
_RECORDS_MATCHED = 20


@lru_cache(1024)  # every table is compared with the names of every layout
def name_key(name: str) -> str:
    """A column's name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", fold(name)) or name


def column_key(name: str) -> str:
    """The key that a column has under each of its spellings in the known layouts."""
    key = name_key(name)
    return _first_spellings().get(key, key)


def column_keys(names: Iterable[str]) -> set[str]:
    return {column_key(name.partition("|")[0]) for name in names}


def find_columns(wanted: Iterable[str], columns: Sequence[str]) -> dict[str, int]:
    """The positions of those wanted names that a table has. The closest spelling wins."""
    names = list(wanted)
    found: dict[str, int] = {}
    for key in (str, fold, name_key, column_key):
        taken = set(found.values())
        if len(found) < len(names):
            free = {key(c): i for i, c in reversed(list(enumerate(columns))) if i not in taken}
            for name in names:
                if name not in found and key(name) in free:
                    found[name] = free.pop(key(name))
    return {name: found[name] for name in names if name in found}


def recognise(table: Table) -> tuple[Table, Layout | None]:
    """The table's layout, by content. A table without a header takes its names from it."""
    if table.has_header:
        keys = set(map(column_key, table.columns))
        known = [
            layout
            for layout in LAYOUTS
            if len(keys & column_keys(layout.columns)) >= _SHARE_OF_COLUMNS * len(layout.columns)
            and (not layout.marks or keys & column_keys(layout.marks))
        ]
        # Only its records tell KDD99 from NSL-KDD, so the default is the last, NSL-KDD.
        fitting = [layout for layout in known if _records_fit(table, layout)] or known[-1:]
        return table, fitting[0] if fitting else None
    width = len(table.columns)
    while width > 1 and table.head[:, width - 1].null_count() == table.head.height:
        width -= 1  # a separator at the end of each line
    for layout in LAYOUTS:
        if 0 <= len(layout.columns) - width <= layout.optional and _records_fit(table, layout):
            names = [column.partition("|")[0] for column in layout.columns[:width]]
            return replace(table, columns=names, has_header=True), layout
    return table, None


def layout_naming(classes: Iterable[str]) -> Layout | None:
    """The layout whose families are a model's classes, for tables with too few columns to tell."""
    attacks = set(classes) - {NORMAL}
    return next((each for each in LAYOUTS if attacks and attacks <= set(each.families)), None)


def _records_fit(table: Table, layout: Layout) -> bool:
    if layout.record is None:
        return False
    rows = table.head.head(_RECORDS_MATCHED).rows()
    lines = [",".join(fold(cell or "").replace(",", ".") for cell in row) for row in rows]
    lines = [line.rstrip(",") for line in lines if line.strip(",")]
    return 2 * sum(bool(re.fullmatch(layout.record, line)) for line in lines) > len(lines)


@cache
def _first_spellings() -> dict[str, str]:
    columns = (column.split("|") for layout in LAYOUTS for column in layout.columns)
    return {name_key(other): name_key(first) for first, *others in columns for other in others}
