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
from swarmids.traffic.sensors.lines import Spans, without_padding
from swarmids.traffic.sensors.registry import SENSORS, recognise
from swarmids.traffic.sensors.sensor import NUMBER, TEXT, TIME, Log, Sensor, field_name

_MARKS = ("#fields", "#path", *(sensor.mark for sensor in SENSORS if sensor.mark))
MARK = re.compile("|".join(_MARKS).encode(), re.IGNORECASE)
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
        kinds = {name.partition("|")[0]: dtype for name, dtype in self.log.fields.items()}
        vital = [
            at
            for name, at in self.places(self.log.fields).items()
            if kinds[name] != TEXT or name in self.log.needed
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
        padded = not self.exact and _is_padded(text, self.separator)
        cells = None
        # Where cells are not separated by commas, a spreadsheet may write 1.234 for 1234.
        typed = even and not padded and (self.exact or self.separator in ", ")
        if padded and text.isascii() and b'"' not in text:  # as `ra` and nfdump print
            text, padded = without_padding(text, self.separator), False
        if typed:
            types: dict[int, pl.DataType] = dict.fromkeys(places.values(), TEXT)
            types |= {at: NUMBER for name, at in places.items() if kinds[name] in (NUMBER, TIME)}
            # Polars takes some first bytes for those of a compressed file, and raises OSError.
            with suppress(pl.exceptions.PolarsError, OSError):
                read = self._read(text, types or {0: TEXT}, len(self.names))
                cells = pl.DataFrame({name: read[str(at)] for name, at in places.items()})
        if cells is None:
            cells = self._text_cells(text, places, kinds, padded)
        lists = [pl.col(name).str.split(",") for name in places if kinds[name] == pl.List]
        return cells.with_columns(lists) if lists else cells

    def _text_cells(
        self, text: bytes, places: dict[str, int], kinds: dict[str, pl.DataType], padded: bool
    ) -> pl.DataFrame:
        # A spare column catches rows that are too long, as when two half lines are joined.
        spare, separator, cell = len(self.names), self.separator, pl.all()
        if padded and b'"' in text:
            text = _hide_quoted_separators(
                text, separator.encode(), self.log.free_text in self.names
            )
            cell = cell.str.replace_many([_HIDDEN, '""'], [separator, '"'])
        rows = self._read(text, dict.fromkeys([*places.values(), spare], TEXT), spare + 1)
        if padded:
            rows = rows.select(cell.str.strip_chars(' "\xa0\r'))
            rows = rows.select(pl.when(~pl.all().is_in([*UNSET, ""])).then(pl.all()))
        cells = {name: rows[str(at)] for name, at in places.items()}
        if separator != "," and b"," in text:  # saved by a spreadsheet with decimal commas
            for name in cells:
                if kinds[name] == TIME:
                    cells[name] = cells[name].str.replace(",", ".", literal=True)
        valid = rows[str(spare)].is_null() | (self.log.free_text in self.names)
        return pl.DataFrame(cells | {"valid": valid})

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
            encoding="utf8" if text.isascii() else "utf8-lossy",  # which costs a third more
        ).rechunk()


@lru_cache(maxsize=256)
def header_of(line: str, path: str | None = None) -> Header | None:
    """The header that this line is, if it is a sensor's."""
    text = line.lstrip("\ufeff").rstrip()
    of_zeek = text.lstrip('"').lower().startswith("#fields")  # no other program writes this
    exact = text.startswith("#fields\t")
    spaced = exact and _SPACES in text
    text = text.replace(_SPACES, "\t") if spaced else text
    separator = max("\t,;|", key=text.count)
    separator = separator if separator in text else " "
    names = tuple(map(field_name, text.rstrip(separator).split(separator)))[of_zeek:]
    found = recognise(frozenset(names))
    if of_zeek:
        sensor, log = found if found and found[0] is zeek.SENSOR else (zeek.SENSOR, zeek.OTHER)
    elif found and found[0].mark and found[1].used:  # a table may have some of a log's columns
        sensor, log, path = *found, None
    else:
        return None
    return Header(line.rstrip(), path, sensor, log, names, separator, exact, spaced)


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


def _is_padded(text: bytes, separator: str) -> bool:
    """Whether any cell may have quotes or spaces around it."""
    return b'"' in text or not text.isascii() or (separator != " " and b" " in text)


def _hide_quoted_separators(text: bytes, separator: bytes, only_numbers: bool) -> bytes:
    """Polars would let a stray quote swallow the lines after it, so it is told of no quotes."""
    mark = re.escape(separator)
    cell = rb'(?<![^%b\n])"(?:[^"\n%b]|"")*+%b(?:[^"\n]|"")*+"(?![^%b\r\n])' % ((mark,) * 4)
    if only_numbers:  # free text has quotes of its own
        cell = rb'(?<=%b)"[\d,.]++"(?=%b)' % (mark, mark)
    return re.sub(cell, lambda match: match[0].replace(separator, _HIDDEN.encode()), text)
