"""From the text of any sensor's log, in blocks of any size, to events."""

import re
from collections.abc import Iterator
from datetime import tzinfo
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.events import Events
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.sensors.building import build, causes
from swarmids.traffic.sensors.cells import typed
from swarmids.traffic.sensors.delimited import MARK, Header, assign, header_of
from swarmids.traffic.sensors.documents import sort_records
from swarmids.traffic.sensors.joining import PIECE, Joiner
from swarmids.traffic.sensors.lines import BLANK, COMMENT, LONGEST_RECORD, OBJECT, WORDS, Spans
from swarmids.traffic.sensors.objects import find_objects
from swarmids.traffic.sensors.registry import SENSORS
from swarmids.traffic.sensors.sensor import TEXT, Log, LogInfo, Sensor, field_name
from swarmids.traffic.sensors.skips import SkipCounter

_MOST_LINES = 1 << 17  # at a time, which bounds the memory that short lines take
_MOST_HEADERS = 8
_PATH = re.compile(r'"?#path"?[\t,;| ]"?([\w-]+)')


class LogParser:
    """Reads one file or stream, and counts each of its records into `stats`.

    `timezone` serves times that state no zone (UTC by default), and `label` names the field that
    holds labels. The files of a run share a `joiner`, which their reader flushes; without one,
    `finish` gives what is pending. `snapshot` is that of a parser whose reading this one resumes.

    An event's `order` is the offset in bytes of its record. A joined connection has that of the
    record which showed it to be over, so several may share one.
    """

    def __init__(
        self,
        stats: InputStats,
        *,
        timezone: tzinfo | None = None,
        label: str | None = None,
        joiner: Joiner | None = None,
        snapshot: dict[str, Any] | None = None,
    ) -> None:
        snapshot = snapshot or {}
        self.stats, self._timezone = stats, timezone
        self._label = field_name(label or "label")
        self._joiner, self._owns_joiner = joiner or Joiner(), joiner is None
        self._skips = SkipCounter(stats, snapshot.get("lines", 0), bool(snapshot.get("sensor")))
        self._offset: int = snapshot.get("offset", 0)
        self._rest: bytes = snapshot.get("rest", "").encode("latin-1")  # half a JSON record
        self._path: str | None = snapshot.get("path")
        self._notes: dict[str, Any] = dict(snapshot.get("notes", {}))
        self._headers: list[Header] = []
        self._tables: dict[str, list[pl.DataFrame]] = {}
        self.unused: list[pl.DataFrame] | None = None  # if set, gets each one's `order` and `kind`
        stats.sensor = stats.sensor or snapshot.get("sensor")
        for line, path in snapshot.get("headers", ()):
            if header := header_of(line, path):
                self._adopt(header)

    def parse(self, block: bytes) -> Events:
        """The events of these whole lines. Bad content is counted, and never raises."""
        if block and not block.endswith(b"\n"):
            block += b"\n"
        return Events.concat(map(self._parse, self._portions(block)))

    def finish(self) -> Events:
        self._skips.finish(self._rest)
        self._rest = b""
        if not self._owns_joiner:
            return Events()
        last = pl.lit(self._offset, pl.Int64)
        return self._joiner.flush().map(lambda table: table.with_columns(order=last))

    def snapshot(self) -> dict[str, Any]:
        """What it takes to read on from here, as JSON. The joiner has a snapshot of its own."""
        return {
            "sensor": self.stats.sensor,
            "headers": [[header.line, header.path] for header in self._headers],
            "path": self._path,
            "offset": self._offset,
            "lines": self._skips.lines,
            "rest": self._rest.decode("latin-1"),
            "notes": dict(self._notes),
        }

    def _portions(self, block: bytes) -> Iterator[bytes]:
        # In a log of JSON, short lines are parts of pretty-printed records, and cost little each.
        most = _MOST_LINES * (8 if self.stats.sensor and not self._headers else 1)
        if np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")) > most:
            middle = block.rfind(b"\n", 0, len(block) // 2) + 1 or block.find(b"\n") + 1
            yield from self._portions(block[:middle])
            yield from self._portions(block[middle:])
        elif block:
            yield block

    def _parse(self, block: bytes) -> Events:
        lines = Spans.lines(self._rest + block)
        self._skips.begin(lines)
        kinds = lines.kinds()
        free = kinds > COMMENT
        self._read_rows(lines, kinds, free)
        done = self._read_objects(lines, kinds, free) if free.any() else len(lines.block)
        self._rest = lines.block[done:]
        self._offset += done
        self._skips.end(done)
        tables = {
            kind: several[0] if len(several) == 1 else pl.concat(several).sort("order")
            for kind, several in self._tables.items()
        }
        self._tables = {}
        if (pieces := tables.pop("pieces", None)) is None:
            return Events(**tables)
        if not tables:
            return self._joiner.add(pieces)
        events = Events.concat([Events(**tables), self._joiner.add(pieces)])
        return events.map(lambda table: table.sort("order", maintain_order=True))

    def _read_rows(self, lines: Spans, kinds: np.ndarray, free: np.ndarray) -> None:
        """Reads the lines that are headers or their rows, and takes them out of `free`."""
        # Lines are gathered by the headers in force, however often those are repeated.
        header_sets, begin = {tuple(self._headers): 0}, 0
        set_of, current = np.empty(len(lines), np.int32), 0
        for place, header in self._find_headers(lines, kinds):
            self._skips.recognise(header.sensor, lines.begins[place])
            free[place] = False
            if self._headers[-1:] != [header]:
                self._adopt(header)
                set_of[begin:place], begin = current, place
                current = header_sets.setdefault(tuple(self._headers), len(header_sets))
        set_of[begin:] = current
        rows = free & (kinds != OBJECT) & (lines.ends - lines.begins <= LONGEST_RECORD)
        by_header: dict[Header, tuple[list[np.ndarray], list[bool]]] = {}
        for headers, current in header_sets.items():
            if headers and len(places := np.flatnonzero(rows & (set_of == current))):
                for owner, mine, even in assign(lines[places], list(headers)):
                    by_header.setdefault(owner, ([], []))[0].append(places[mine])
                    by_header[owner][1].append(even)
        for header, (parts, evens) in by_header.items():
            places = np.sort(np.concatenate(parts), kind="stable")
            free[places] = False
            self._read_table(header, lines[places], all(evens))

    def _find_headers(self, lines: Spans, kinds: np.ndarray) -> Iterator[tuple[int, Header]]:
        short = lines.ends - lines.begins < 1 << 14
        places = np.flatnonzero(((kinds == COMMENT) | (kinds == WORDS)) & short)
        if not len(places):
            return
        text = Spans.lines(lines[places].joined_lines())
        marks = np.fromiter((match.start() for match in MARK.finditer(text.block)), np.int64)
        for place in places[np.unique(np.searchsorted(text.ends, marks))].tolist():
            line = lines.text(place).decode(errors="replace")
            if path := _PATH.match(line):
                self._path = path[1]
            elif header := header_of(line, self._path):
                self._path = None
                yield place, header

    def _adopt(self, header: Header) -> None:
        if lacking := header.log.lacking(set(header.names)):
            self._skips.refuse(header.sensor, lacking)
        others = [old for old in self._headers if old.log is not header.log and old.log.used]
        self._headers = [*others[-_MOST_HEADERS:], header]

    def _read_table(self, header: Header, rows: Spans, even: bool) -> None:
        if lacking := header.log.lacking(set(header.names)):
            self._skips.skip_lacking(header.sensor, lacking, rows.begins)
        else:
            cells = header.cells(rows, even, self._fields(header.log))
            self._read(header.log, cells, rows.begins, header.path)

    def _read_objects(self, lines: Spans, kinds: np.ndarray, free: np.ndarray) -> int:
        """Reads the lines that no header claims. Returns where the next block must take over."""
        places = np.flatnonzero(free | (kinds == BLANK))  # a lone bracket may end a record
        objects = find_objects(lines[places])
        self._skips.skip("broken JSON", objects.broken)
        unknown = np.ones(len(objects.records), bool)
        for documents, mine in sort_records(objects.records, objects.shapes):
            records = objects.records[mine]
            unknown &= ~mine
            self._skips.recognise(documents.sensor, records.begins[0])
            if documents.lacking:
                self._skips.skip_lacking(documents.sensor, documents.lacking, records.begins)
                continue
            cells, valid = documents.cells(records, self._fields(documents.log))
            self._skips.skip("broken JSON", records.begins[~valid])
            self._read(documents.log, cells, records.begins[valid])
        self._skips.skip("not a known record", objects.records.begins[unknown])
        self._read_plain(lines[places[objects.plain & free[places]]])
        return objects.unfinished if objects.unfinished >= 0 else len(lines.block)

    def _read_plain(self, lines: Spans) -> None:
        long = lines.ends - lines.begins > LONGEST_RECORD
        self._skips.skip("line of over 1 MB", lines.begins[long])
        lines = lines[~long]
        for sensor in SENSORS:
            if len(lines) and sensor.implied_header:
                lines = self._read_headerless(sensor, lines)
        summary = self._headers[-1].sensor.summary if self._headers else None
        if summary and len(lines):
            text = Spans.lines(lines.joined_lines())
            rows = ~np.isin(text.begins, [match.start() for match in summary.finditer(text.block)])
            lines = lines[rows]
        self._skips.skip_lines("wrong number of cells" if self._headers else "not a record", lines)

    def _read_headerless(self, sensor: Sensor, lines: Spans) -> Spans:
        line = sensor.implied_header and sensor.implied_header(lines.joined_lines())
        if not line or not (header := header_of(line)):
            return lines
        mine = lines.widths(header.separator) == header.width
        if mine.any():
            self._skips.recognise(sensor, lines.begins[mine][0])
            self._read_table(header, lines[mine], True)
        return lines[~mine]

    def _fields(self, log: Log) -> dict[str, pl.DataType]:
        return {**log.fields, f"given_label|{self._label}": TEXT}

    def _read(
        self, log: Log, cells: pl.DataFrame, begins: np.ndarray, path: str | None = None
    ) -> None:
        if not len(begins):
            return
        cells = pl.DataFrame([*cells, pl.Series("order", begins + self._offset)])
        rows = typed(cells, self._fields(log), self._timezone).rename({"given_label": "label"})
        info = LogInfo(PurePath(self.stats.name).name, path, self._notes)
        handled = []
        for kind, raw in log.read(rows, info):
            if not raw.height:
                continue
            handled.append(raw["order"])
            if kind == "unused":
                self._skips.count_unused(raw["kind"])
                if self.unused is not None:
                    self.unused.append(raw)
                continue
            shape, extra = ("connections", PIECE) if kind == "pieces" else (kind, None)
            table = build(shape, raw, extra, source=self.stats.name)
            self.stats.used += table.height
            if table.height:
                self._tables.setdefault(kind, []).append(table)
            if table.height < raw.height:
                for cause, orders in causes(raw.filter(~np.isin(raw["order"], table["order"]))):
                    self._skips.skip(cause, orders - self._offset)
        if sum(map(len, handled)) < len(begins):
            orders = pl.concat(handled).to_numpy() if handled else np.zeros(0, np.int64)
            self._skips.skip("bad value", np.setdiff1d(begins, orders - self._offset))
