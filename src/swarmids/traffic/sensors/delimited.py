"""Logs with a header line and a row of cells for each record."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from swarmids.traffic.sensors import zeek
from swarmids.traffic.sensors.cells import UNSET
from swarmids.traffic.sensors.lines import Spans
from swarmids.traffic.sensors.registry import SENSORS, recognise
from swarmids.traffic.sensors.sensor import NUMBER, TEXT, TIME, Log, Sensor, field_name

MARK = re.compile("|".join(["#fields|#path", *(s.mark for s in SENSORS)]).encode(), re.IGNORECASE)
_SPACES = "   "  # IoT-23 has these for tabs before its labels
_HIDDEN = "\x1f"  # stands for a separator within quotes


@dataclass(frozen=True, eq=False)
class Header:
    """The line of a log that names its columns."""

    line: str
    path: str | None  # Zeek's name for the log
    sensor: Sensor
    log: Log
    names: tuple[str, ...]
    separator: str
    exact: bool  # as Zeek writes: no padding or quotes, and no cell is ever empty
    spaced: bool

    @cached_property
    def width(self) -> int:
        """The number of separated cells in a row."""
        return len(self.names) - (self.line.count(_SPACES) if self.spaced else 0)

    @cached_property
    def least_width(self) -> int:
        """Spreadsheets leave out empty cells at the end, but a row without its numbers was cut."""
        places = self.places(self.log.fields)
        kinds = {name.partition("|")[0]: dtype for name, dtype in self.log.fields.items()}
        vital = [
            at for name, at in places.items() if kinds[name] != TEXT or name in self.log.needed
        ]
        return self.width if self.exact or not vital else max(vital) + 1

    def places(self, fields: Mapping[str, pl.DataType]) -> dict[str, int]:
        places: dict[str, int] = {}
        for spellings in fields:
            for name in spellings.split("|"):
                if name in self.names:
                    places.setdefault(spellings.partition("|")[0], self.names.index(name))
        return places

    def cells(self, rows: Spans, even: bool, fields: Mapping[str, pl.DataType]) -> pl.DataFrame:
        """The fields that the log has, a row for each line. `even`: all are of the right width."""
        kinds = {name.partition("|")[0]: dtype for name, dtype in fields.items()}
        places = {
            name: at
            for name, at in self.places(fields).items()
            if kinds[name] in (TEXT, NUMBER, TIME, pl.List(TEXT))
        }
        text = rows.joined_lines()
        if self.spaced:
            text = text.replace(_SPACES.encode(), b"\t")
        cells = None
        if self.exact and even:
            types = dict.fromkeys(places.values(), TEXT)
            types |= {at: NUMBER for name, at in places.items() if kinds[name] in (NUMBER, TIME)}
            with suppress(pl.exceptions.ComputeError):
                read = self._read(text, types or {0: TEXT}, len(self.names))
                cells = pl.DataFrame({name: read[str(at)] for name, at in places.items()})
        if cells is None:
            cells = self._text_cells(text, places, kinds)
        lists = [pl.col(name).str.split(",") for name in places if kinds[name] == pl.List]
        return cells.with_columns(lists) if lists else cells

    def _text_cells(
        self, text: bytes, places: dict[str, int], kinds: dict[str, pl.DataType]
    ) -> pl.DataFrame:
        # A spare column catches rows that are too long, as when two half lines are joined.
        spare, separator = len(self.names), self.separator
        quoted = b'"' in text and self.log.free_text not in self.names
        if quoted and not self.exact:
            text = _hide_quoted_separators(text, separator.encode())
        rows = self._read(text, dict.fromkeys([*places.values(), spare], TEXT), spare + 1)
        cell = pl.all()
        if quoted and not self.exact:
            cell = cell.str.replace_all(_HIDDEN, separator, literal=True)
            cell = cell.str.replace_all('""', '"', literal=True)
        if quoted or not text.isascii() or b"\r" in text or (separator != " " and b" " in text):
            cell = cell.str.strip_chars(' "\xa0\r')
            rows = rows.select(cell).select(pl.when(~pl.all().is_in([*UNSET, ""])).then(pl.all()))
        cells = {name: rows[str(at)] for name, at in places.items()}
        if separator != "," and b"," in text:  # saved by a spreadsheet with decimal commas
            for name in cells:
                if kinds[name] == TIME or name.startswith("dur") or name == "td":
                    cells[name] = cells[name].str.replace(",", ".", literal=True)
        sound = rows[str(spare)].is_null() | (self.log.free_text in self.names)
        return pl.DataFrame(cells | {"sound": sound})

    def _read(self, text: bytes, types: Mapping[int, pl.DataType], width: int) -> pl.DataFrame:
        if width > len(self.names):  # Polars takes the width from the first line
            text = self.separator.join(map(str, range(width))).encode() + b"\n" + text
        return pl.read_csv(
            text,
            has_header=width > len(self.names),
            schema={str(at): types.get(at, TEXT) for at in range(width)},
            columns=sorted(types),
            separator=self.separator,
            quote_char=None,
            null_values=UNSET,
            truncate_ragged_lines=True,
            encoding="utf8-lossy",
        )


@lru_cache(maxsize=256)
def header_of(line: str, path: str | None = None) -> Header | None:
    """The header that this line is, if it is a sensor's."""
    text = line.lstrip("\ufeff").rstrip()
    exact = text.lstrip('"').lower().startswith("#fields")
    spaced = exact and _SPACES in text and "\t" in text
    text = text.replace(_SPACES, "\t") if spaced else text
    separator = max("\t,;|", key=text.count)
    separator = separator if separator in text else " "
    names = tuple(map(field_name, text.rstrip(separator).split(separator)))[exact:]
    found = recognise(frozenset(names))
    if exact and not found:  # no other program writes such a line
        found = zeek.SENSOR, zeek.OTHER
    if not found or not (exact or found[1].used):  # a table may have some of a log's columns
        return None
    return Header(line.rstrip(), path if exact else None, *found, names, separator, exact, spaced)


def assign(lines: Spans, headers: list[Header]) -> list[tuple[Header, np.ndarray, bool]]:
    """Which lines are rows of which header, and whether all have just its width.

    The last header is in force. Rows of earlier ones come where several logs share a stream.
    """
    widths = {mark: lines.widths(mark) for mark in {header.separator for header in headers}}
    free, shares = np.ones(len(lines), bool), []
    for header in reversed(headers):
        rows = free & (widths[header.separator] == header.width)
        shares.append((header, rows, True))
        free &= ~rows
    if free.any():
        header, rows, _ = shares[0]
        uneven = free & (widths[header.separator] >= header.least_width)
        shares[0] = header, rows | uneven, not uneven.any()
    return [share for share in shares if share[1].any()]


def _hide_quoted_separators(text: bytes, separator: bytes) -> bytes:
    """Polars would let a stray quote swallow the lines after it, so it is told of no quotes."""
    mark = re.escape(separator)
    cell = rb'(?<![^%b\n])"(?:[^"\n%b]|"")*+%b(?:[^"\n]|"")*+"(?![^%b\r\n])' % ((mark,) * 4)
    return re.sub(cell, lambda match: match[0].replace(separator, _HIDDEN.encode()), text)
