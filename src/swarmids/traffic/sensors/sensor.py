"""What a sensor's module tells the parser: how to know its logs, and how to read them."""

import re
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import Any

import polars as pl

# The types of fields. A TIME arrives as seconds since 1970, however it was written.
TEXT, NUMBER, TIME = pl.String(), pl.Float64(), pl.Datetime()
# Yields tables by kind: a kind of event, with columns for `build`; "pieces", with columns for the
# `Joiner`; or "unused", with `order` and `kind`. A row that is in none counts as skipped.
Tables = Iterator[tuple[str, pl.DataFrame]]


@dataclass
class LogInfo:
    """What is known of the rows besides their cells."""

    file_name: str
    path: str | None = None  # from the `#path` line of Zeek's header
    notes: dict[str, Any] = field(default_factory=dict)  # JSON, kept from block to block


ReadRows = Callable[[pl.DataFrame, LogInfo], Tables]


@dataclass(frozen=True, eq=False)
class Log:
    """One kind of record. Its fields are named as `field_name` spells them.

    A field with several names is written "one|other", and its column takes the first. `read` gets
    a column for each field, null where the log lacks it, and `order`, `valid` and `label`.
    """

    fields: Mapping[str, pl.DataType]
    read: ReadRows
    needed: tuple[str, ...] = ()
    free_text: str = ""  # a field that may hold the separator, unquoted
    used: bool = True  # whether it gives events

    def lacking(self, names: Set[str]) -> list[str]:
        return [
            spellings.partition("|")[0]
            for spellings in self.fields
            if spellings.partition("|")[0] in self.needed and names.isdisjoint(spellings.split("|"))
        ]


@dataclass(frozen=True, eq=False)
class Sensor:
    name: str
    # The log that has these fields, be they a header's or the keys of a JSON record.
    recognise: Callable[[Set[str]], Log | None]
    mark: str | None = None  # a pattern for a name in each header line; None if it writes only JSON
    # The names of the columns, if the text has a row that needs no header.
    implied_header: Callable[[bytes], str | None] | None = None
    summary: re.Pattern[bytes] | None = None  # lines that it prints under its rows


def field_name(spelling: str) -> str:
    """One name for `id.orig_h`, `ID_ORIG_H` and `{"id": {"orig_h": ...}}`."""
    return re.sub(r"[.-]", "_", spelling.strip(' "\xa0\ufeff').lower())


def unused(rows: pl.DataFrame, kind: pl.Expr) -> tuple[str, pl.DataFrame]:
    return "unused", rows.select("order", kind=kind)
