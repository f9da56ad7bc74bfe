"""JSON records as columns. A record's keys serve as its header."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.sensors.lines import Spans
from swarmids.traffic.sensors.registry import recognise
from swarmids.traffic.sensors.sensor import NUMBER, TEXT, TIME, Log, Sensor, field_name

Keys = tuple[str, ...]  # from the record down to a value
_MOST_SHAPES = 4096


@dataclass(frozen=True, eq=False)
class _Shape:
    sensor: Sensor
    log: Log
    lacking: tuple[str, ...]
    values: dict[Keys, tuple[str, bool]]  # each one's field, and whether it was seen as a number


@dataclass(eq=False)
class Documents:
    """A block's records of one log."""

    sensor: Sensor
    log: Log
    lacking: tuple[str, ...]  # needed fields
    shapes: list[int] = field(default_factory=list)
    values: dict[Keys, tuple[str, bool]] = field(default_factory=dict)

    def cells(
        self, records: Spans, fields: Mapping[str, pl.DataType]
    ) -> tuple[pl.DataFrame, np.ndarray]:
        """The fields that the records have, and which records were JSON, each giving a row."""
        by_name: dict[str, list[Keys]] = {}
        for keys, (name, _) in sorted(self.values.items()):
            by_name.setdefault(name, []).append(keys)
        wanted = {
            names[0]: [(keys, dtype) for name in names for keys in by_name.get(name, ())]
            for spellings, dtype in fields.items()
            for names in [spellings.split("|")]
        }
        leaves = [leaf for several in wanted.values() for leaf in several]
        exact = {
            keys: NUMBER if self.values[keys][1] else TEXT
            for keys, dtype in leaves
            if dtype in (NUMBER, TIME)
        }
        text, valid = records.joined(), np.ones(len(records), bool)
        schema = _schema({keys: exact.get(keys, dtype) for keys, dtype in leaves})
        try:
            rows = pl.read_ndjson(text, schema=schema)
        except pl.exceptions.PolarsError:
            schema = _schema({keys: TEXT if keys in exact else dtype for keys, dtype in leaves})
            rows, valid = _read_each(text, schema)
        rows = rows.rechunk()
        cells: dict[str, pl.Series] = {}
        for name, several in wanted.items():
            columns = [found for keys, _ in several if (found := _column(rows, keys)) is not None]
            if len({column.dtype for column in columns}) > 1:
                columns = [column.cast(TEXT) for column in columns]
            for column in columns:
                cells[name] = cells[name].fill_null(column) if name in cells else column
        return pl.DataFrame(cells), valid


_SHAPES: dict[int, _Shape | None] = {}  # by hash; a log has few, so each is parsed in Python once


def sort_records(records: Spans, shapes: np.ndarray) -> Iterator[tuple[Documents, np.ndarray]]:
    """The records of each known log."""
    ranked = np.argsort(shapes, kind="stable")
    distinct, starts = np.unique(shapes[ranked], return_index=True)
    logs: dict[tuple[Log, tuple[str, ...]], Documents] = {}
    for shape, places in zip(distinct.tolist(), np.split(ranked, starts[1:]), strict=False):
        if known := _shape(shape, records, places):
            new = Documents(known.sensor, known.log, known.lacking)
            documents = logs.setdefault((known.log, known.lacking), new)
            documents.shapes.append(shape)
            documents.values |= known.values
    for documents in logs.values():
        yield documents, np.isin(shapes, np.array(documents.shapes, np.uint64))


def _shape(shape: int, records: Spans, places: np.ndarray) -> _Shape | None:
    with suppress(KeyError):
        return _SHAPES[shape]
    for place in places:
        try:
            record = json.loads(records.text(place).decode(errors="replace"))
        except ValueError:
            continue
        values = {
            # A search hit holds its document under `_source`.
            keys: (field_name(".".join(keys[keys[0] == "_source" :])), type(value) in (int, float))
            for keys, value in _leaves(record, ())
        }
        names = frozenset(name for name, _ in values.values())
        found = recognise(names)
        known = _Shape(*found, tuple(found[1].lacking(names)), values) if found else None
        if len(_SHAPES) >= _MOST_SHAPES:
            _SHAPES.clear()
        if len(values) < 1000:
            _SHAPES[shape] = known
        return known
    return None


def _leaves(record: dict[str, Any], above: Keys) -> Iterator[tuple[Keys, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value


def _schema(leaves: Mapping[Keys, pl.DataType]) -> dict[str, pl.DataType]:
    below: dict[str, dict[Keys, pl.DataType]] = {}
    for keys, dtype in leaves.items():
        below.setdefault(keys[0], {})[keys[1:]] = dtype
    schema = {
        key: inner[()] if () in inner else pl.Struct(_schema(inner)) for key, inner in below.items()
    }
    return schema or {"": TEXT}


def _column(rows: pl.DataFrame, keys: Keys) -> pl.Series | None:
    column = rows[keys[0]]
    for key in keys[1:]:
        if column.dtype != pl.Struct:  # other records have a plain value under this key
            return None
        column = column.struct.unnest()[key]
    return column


def _read_each(text: bytes, schema: dict[str, pl.DataType]) -> tuple[pl.DataFrame, np.ndarray]:
    """Takes values of the wrong type, and leaves out the lines that are not JSON."""
    with suppress(pl.exceptions.PolarsError):
        rows = pl.read_ndjson(text, schema=schema, ignore_errors=True)
        return rows, np.ones(rows.height, bool)
    lines = pl.Series(text.decode(errors="replace").split("\n")[:-1])
    # Written anew, since this parser takes numbers that the reader below does not.
    lines = lines.str.json_path_match("$")
    valid = lines.is_not_null().to_numpy()
    if not valid.any():
        return pl.DataFrame(schema=schema), valid
    text = "\n".join(lines.drop_nulls()).encode()
    return pl.read_ndjson(text, schema=schema, ignore_errors=True), valid
