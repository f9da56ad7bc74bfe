"""JSON Lines: an object for each record. The keys in the first block are the columns."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.formats.cells import fold
from swarmids.tables.formats.dialect import COMMENT_MARKS
from swarmids.tables.formats.table import (
    UNREADABLE,
    Damage,
    Table,
    Wanted,
    check_width,
    column_names,
    head_rows,
)
from swarmids.tables.formats.typed import flattened, plain_columns

_START = re.compile(rb'(?:\s|(?:#|//|```).*+)*+(\[\s*)?\{\s*"')
_FAULT = "are not a JSON object on one line, as JSON Lines has them"


def is_json(start: bytes) -> bool:
    return bool(_START.match(start))


def read_json_lines(name: str, first: bytes, rest: Iterator[bytes]) -> Table:
    if first.lstrip().startswith(b"["):
        raise InputError(f"{name} is a JSON array. Make JSON Lines of it: jq -c '.[]' FILE")
    damage = Damage(name, _FAULT)
    start = _parse(first, damage, 1)
    damage.check(start.height)
    keys = list({fold(key): key for key in start.columns if key != UNREADABLE}.values())
    check_width(name, len(keys))

    def blocks(wanted: Wanted) -> Iterator[pl.DataFrame]:
        frame, line, records = start, 1, 0
        for block in chain([first], rest):
            if block is not first:
                frame = _parse(block, damage, line)
            line += block.count(b"\n")
            records += frame.height
            damage.check(records)
            marks = [column for column in frame if column.name == UNREADABLE]
            yield _columns(frame, keys, wanted).hstack(marks)
        damage.report()

    head = _columns(start.head(head_rows(len(keys))), keys, dict.fromkeys(range(len(keys)), False))
    return Table(name, column_names(keys), head, blocks)


def _columns(frame: pl.DataFrame, keys: list[str], wanted: Wanted) -> pl.DataFrame:
    """The wanted keys. A block may lack one, or spell it in several ways."""
    spellings: dict[str, list[pl.Series]] = {}
    for column in frame:
        spellings.setdefault(fold(column.name), []).append(column)
    columns = [
        pl.Series(str(i), dtype=pl.String).extend_constant(None, frame.height)
        for i in range(len(keys))
    ]
    for i in wanted:
        if found := spellings.get(fold(keys[i])):
            columns[i] = pl.select(pl.coalesce(found).alias(str(i))).to_series()
    return plain_columns(pl.LazyFrame(columns), wanted, [c.name for c in columns]).collect()


def _parse(block: bytes, damage: Damage, line: int) -> pl.DataFrame:
    with suppress(pl.exceptions.PolarsError):
        return flattened(pl.read_ndjson(block, infer_schema_length=None).lazy()).collect()
    records = []
    for at, text in enumerate(block.decode(errors="replace").split("\n"), line):
        if text.strip() and not text.lstrip().startswith(COMMENT_MARKS):
            try:
                records.append(dict(_cells(json.loads(text.rstrip(", ")))))
            except (ValueError, AttributeError, RecursionError):
                damage.note(at)
                records.append({UNREADABLE: "true"})
    keys = dict.fromkeys(chain.from_iterable(records), pl.String)
    check_width(damage.name, len(keys) or 1)
    frame = pl.DataFrame(records, keys)
    return frame.with_columns(pl.col(UNREADABLE).is_not_null()) if UNREADABLE in keys else frame


def _cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value)
