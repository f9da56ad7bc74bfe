"""Parses many small logs in one go, since a call of the parser costs as much as thousands of rows.

An event's `order` is the offset of its record, which tells the log that it came from.
"""

import re
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from swarmids.traffic.events import CONNECTION, Events
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.inputs.feeds import LogFeed, Parsed, Shared, header_of
from swarmids.traffic.inputs.merge import BLOCK
from swarmids.traffic.inputs.repeats import REPEATED
from swarmids.traffic.sensors.joining import Joiner

SMALL = BLOCK // 2  # bytes of a log that is worth pooling
_HEADER = re.compile(rb"(?:#.*\n)+|[A-Za-z][^\n{]*\n|")  # Zeek's, a line of names, or none
_OPENED = re.compile(rb"#open.*\n")
_FIRST_KEY = re.compile(rb'[\s\[{]*("[^"]*"|\d )')  # of JSON, or the version of a VPC log


def form_of(lines: bytes, series: str) -> bytes | None:
    """What the logs that can be parsed together have in common."""
    header = _header(lines)
    key = None if header else _FIRST_KEY.match(lines)
    # Zeek's JSON leaves it to the file's name to say which log it is.
    name = Path(series).name.encode(errors="replace") if key and key[1] == b'"ts"' else b""
    return key[1] + name if key else _OPENED.sub(b"", header) or None


class _PieceCollector(Joiner):
    """Keeps what is to be joined, so that a parse that fails leaves no trace in the run."""

    def __init__(self) -> None:
        self.tables: list[pl.DataFrame] = []

    def add(self, pieces: pl.DataFrame) -> Events:
        self.tables.append(pieces)
        return Events()


class PooledLogs:
    """Blocks of one form, parsed as if they were one log."""

    def __init__(self, blocks: Sequence[bytes], names: Sequence[str], shared: Shared) -> None:
        header, self._names = _header(blocks[0]), pl.Series(names)
        bodies = [memoryview(block)[len(_header(block)) : _rows_end(block)] for block in blocks]
        self._bounds = np.cumsum([len(header), *map(len, bodies)])
        self.stats, pieces = InputStats(names[0]), _PieceCollector()
        parser = shared.parser(self.stats, joiner=pieces)
        self._unused: list[pl.DataFrame] = []
        parser.unused = self._unused
        self._events = parser.parse(b"".join([header, *bodies]))
        self._pieces = pl.concat(pieces.tables) if pieces.tables else CONNECTION.to_frame()
        parser.finish()
        self.header = header_of(parser.snapshot())

    def unjoined(self) -> list[Events]:
        """Each block's events, with each piece of a connection standing for a whole one."""
        return self._split(self._events_with(Events(connections=self._pieces[CONNECTION.names()])))

    def joined(self, shared: Shared) -> list[Parsed]:
        """What each block would have given by itself, provided that no row was skipped."""
        unused: list[Counter[str]] = [Counter() for _ in self._names]
        pieces = self._pieces
        if pieces.height and (seen := shared.repeats.seen_pieces(pieces)).any():
            for log, count in Counter(self._logs(pieces)[seen].tolist()).items():
                unused[log][REPEATED] = count
            pieces = pieces.filter(~seen)
        tables = [pieces, *(table for _, table in self._events.items())]
        used = sum(np.diff(self._places(table)) for table in tables)
        for rows in self._unused:
            kinds = pl.DataFrame({"log": self._logs(rows), "kind": rows["kind"]})
            for log, kind, count in sorted(kinds.group_by("log", "kind").len().rows(), key=str):
                unused[log][kind if kind in self.stats.unused else "other"] += count
        self._events = self._events.map(self._with_source)
        more = shared.joiner.add(self._with_source(pieces)) if pieces.height else Events()
        parts = zip(
            self._split(self._events_with(more)), np.asarray(used).tolist(), unused, strict=True
        )
        return [Parsed(*part, self.header) for part in parts]

    def _events_with(self, more: Events) -> Events:
        events = Events.concat([self._events, more])
        if self._events.connections.height and len(more):
            return events.map(lambda table: table.sort("order", maintain_order=True))
        return events

    def _with_source(self, table: pl.DataFrame) -> pl.DataFrame:
        unnamed, names = pl.col("source") == self.stats.name, self._names[self._logs(table)]
        return table.with_columns(source=pl.when(unnamed).then(names).otherwise("source"))

    def _logs(self, table: pl.DataFrame) -> np.ndarray:
        return self._bounds[1:].searchsorted(table["order"].to_numpy(), "right")

    def _places(self, table: pl.DataFrame) -> np.ndarray:
        return table["order"].to_numpy().searchsorted(self._bounds)

    def _split(self, events: Events) -> list[Events]:
        parts: list[dict[str, pl.DataFrame]] = [{} for _ in self._names]
        for kind, table in events.items():
            places = self._places(table).tolist() if table.height else []
            for part, begin, end in zip(parts, places, places[1:], strict=False):
                if end > begin:
                    part[kind] = table.slice(begin, end - begin)
        return [Events(**part) for part in parts]


class Pool:
    """Small logs of one form, in the order in which the merge would open them."""

    def __init__(self, form: bytes, shared: Shared) -> None:
        self.form, self.shared = form, shared
        self.feeds: deque[LogFeed] = deque()

    def parse_from(self, first: LogFeed) -> None:
        """Reads this log and the next ones, and leaves each its events."""
        while self.feeds and self.feeds.popleft() is not first:
            pass
        feeds, blocks, size, feed = [], [], 0, first
        while (block := self._whole(feed)) is not None:
            feeds.append(feed)
            blocks.append(block)
            if (size := size + len(block)) >= BLOCK or not self.feeds:
                break
            feed = self.feeds.popleft()
        if len(feeds) > 1:
            pooled = PooledLogs(blocks, [feed.stats.name for feed in feeds], self.shared)
            if not pooled.stats.skipped and not pooled.stats.problem:
                for feed, parsed in zip(feeds, pooled.joined(self.shared), strict=True):
                    feed.parsed = parsed
                first.pooled_with = list(feeds[1:])

    def _whole(self, feed: LogFeed) -> bytes | None:
        """The log's lines, if it is small and new. Otherwise it is left to be read by itself."""
        feed.pool = None
        with suppress(OSError):
            block = feed.fetch(SMALL)
            whole = feed.source and feed.source.ended and feed.bookmark is None
            return block if whole and form_of(block, feed.file.series) == self.form else None
        feed.close()
        return None


def _header(lines: bytes) -> bytes:
    header = _HEADER.match(lines)
    return header[0] if header else b""


def _rows_end(lines: bytes) -> int:
    """Rows without Zeek's closing line between them are parsed without being copied."""
    last = lines.rfind(b"\n", 0, -1) + 1
    return last if lines.startswith(b"#close", last) else len(lines)
