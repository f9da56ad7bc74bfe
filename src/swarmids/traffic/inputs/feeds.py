"""The events of a file, from its bookmark on."""

import json
import os
from collections import Counter
from dataclasses import dataclass
from io import BufferedReader
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from swarmids.traffic.events import Events
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.inputs.bookmarks import Bookmark, Bookmarks, digest, head_digest
from swarmids.traffic.inputs.listing import InputFile, unreadable
from swarmids.traffic.inputs.merge import Feed
from swarmids.traffic.inputs.repeats import REPEATED, Deduplicator, count_repeats
from swarmids.traffic.inputs.splitting import LineSplitter
from swarmids.traffic.inputs.unpacking import Unpacked
from swarmids.traffic.sensors.joining import Joiner
from swarmids.traffic.sensors.logs import LogParser

if TYPE_CHECKING:
    from swarmids.traffic.inputs.pooling import Pool

TOO_LONG = "a line of over 16 MB"
RECOGNISE_WITHIN = 32 << 20  # bytes within which a log must show its form


@dataclass(frozen=True)
class Shared:
    """What the inputs of one run have in common."""

    bookmarks: Bookmarks
    joiner: Joiner
    repeats: Deduplicator
    timezone: Any = None
    label: str | None = None
    growing: bool = False  # the files may still be written to, and will be polled again

    def parser(
        self, stats: InputStats, header: str = "", joiner: Joiner | None = None
    ) -> LogParser:
        """One that goes on from a header, if given. A trial parse gives its own joiner."""
        return LogParser(
            stats,
            timezone=self.timezone,
            label=self.label,
            joiner=joiner or _DeduplicatingJoiner(self, stats),
            snapshot=json.loads(header) if header else None,
        )


class _DeduplicatingJoiner(Joiner):
    """Hands the run's joiner those of a log's pieces that are no repeats."""

    def __init__(self, shared: Shared, stats: InputStats) -> None:
        self._shared, self._stats = shared, stats

    def add(self, pieces: pl.DataFrame) -> Events:
        seen = self._shared.repeats.seen_pieces(pieces)
        count_repeats(self._stats, int(seen.sum()))
        return self._shared.joiner.add(pieces.filter(~seen) if seen.any() else pieces)


def header_of(snapshot: dict[str, Any]) -> str:
    """Of a parser's snapshot, what holds for another log of the same form."""
    return json.dumps({key: snapshot[key] for key in ("sensor", "headers")})


class Parsed(NamedTuple):
    """What a log gave when it was parsed with others."""

    events: Events
    used: int
    unused: Counter[str]
    header: str


def count_long_lines(lines: LineSplitter, stats: InputStats) -> None:
    if lines.too_long:
        stats.skipped[TOO_LONG] += lines.too_long
        stats.first_skipped = stats.first_skipped or f"the line before byte {lines.offset:,}"
        lines.too_long = 0


class FileFeed(Feed):
    def __init__(self, file: InputFile, stats: InputStats, shared: Shared) -> None:
        super().__init__(stats)
        self.file, self.shared = file, shared
        self.bookmark: Bookmark | None = None
        self._stream: BufferedReader | None = None
        self.head = ""  # a digest of its first bytes, which a log shares with its copies

    def unpacked(self) -> Unpacked:
        """From the beginning. Raises OSError, also if it has become another log by now."""
        self._stream = self._stream or self.file.open()
        source, status = Unpacked(self._stream, self.file.name, self.file.size), self.file.status
        head = digest(source.head)
        moved = status and not os.path.samestat(status, os.fstat(self._stream.fileno()))
        if moved or self.head not in ("", head):
            raise FileNotFoundError(0, "it was rotated meanwhile")
        self.head = head
        return source

    def close(self) -> None:
        if self._stream is not None:
            self._stream.close()
            self._stream = None

    def fail(self, error: OSError) -> None:
        """A log that was rotated meanwhile is found under its new name at the next poll."""
        self.close()
        self.ended = True
        if not (self.shared.growing and isinstance(error, FileNotFoundError)):
            self.stats.problem = unreadable(self.file.name, error)
            self.shared.bookmarks.finished[self.file.signature] = ""

    def end(self, problem: str = "") -> None:
        self.close()
        self.ended = True
        self.stats.problem = problem or self.stats.problem
        self.shared.bookmarks.finished[self.file.signature] = (
            self.bookmark.key if self.bookmark else ""
        )

    def move_bookmark(self, bookmark: Bookmark) -> None:
        self.shared.bookmarks.move(self.bookmark, bookmark)
        self.bookmark = bookmark

    def bookmark_clock(self) -> None:
        """So that a later run gives the rest of the file the same sort keys as this one would."""
        if self.bookmark:
            self.move_bookmark(self.bookmark._replace(clock=self.clock))


class LogFeed(FileFeed):
    header = ""  # for a log that was truncated, and so lacks its own
    pool: "Pool | None" = None
    block: bytes | None = None  # lines that are read, and not yet handed to the merge
    parsed: Parsed | None = None
    source: Unpacked | None = None
    _parser: LogParser | None = None

    def resume(self, source: Unpacked) -> tuple[Unpacked, bytes]:
        """The log from its bookmark on, and the bytes before that."""
        bookmarks = self.shared.bookmarks
        self.bookmark, source, tail = bookmarks.find(source, self.unpacked)
        if self.bookmark is None and self.shared.growing and bookmarks.begins_alike(source.head):
            # A copy or an archive in the making has nothing that its original did not.
            self.bookmark = bookmarks.longer_than(source)
            source = source if self.bookmark else self.unpacked()
        if self.bookmark:
            self.stats.sensor = self.stats.sensor or self.bookmark.sensor
            self.header = self.bookmark.progress
        return source, tail

    def fetch(self, size: int) -> bytes:
        """Reads the next lines into `block`. Raises OSError if the file cannot be opened."""
        if self.source is None:
            self.source, tail = self.resume(self.unpacked())
            self._lines = LineSplitter(self.source.offset, tail)
            if self.bookmark and not self.shared.growing and self.bookmark.records:
                self.stats.unused[REPEATED] += self.bookmark.records
        source, lines = self.source, self._lines
        self.block = lines.cut(b"" if source.ended else source.read(size))
        self._reached = lines.offset, lines.tail
        if source.ended:
            self.close()
            cut = source.plain or source.problem
            if lines.rest and not (self.shared.growing and cut and not _is_whole(lines.rest)):
                last = lines.cut(b"", last=True)
                if self.shared.growing:  # otherwise a longer copy may yet complete the line
                    self._reached = lines.offset, lines.tail
                if source.problem and not _is_whole(last):
                    self.stats.skipped["cut short"] += 1  # it may end within a number
                    self.stats.first_skipped = self.stats.first_skipped or "the last line"
                else:
                    self.block += last
        return self.block

    def read(self, size: int) -> Events:
        try:
            if self.pool:
                self.pool.parse_from(self)
            block = self.fetch(size) if self.block is None else self.block
        except OSError as error:
            self.fail(error)
            return Events()
        assert self.source is not None
        stats, before = self.stats, self.stats.understood
        count_long_lines(self._lines, stats)
        if self.parsed:
            events, header = self.parsed.events, self.parsed.header
            stats.used += self.parsed.used
            stats.unused.update(self.parsed.unused)
            progress = json.dumps(json.loads(header) | {"lines": block.count(b"\n")})
        else:
            self._parser = self._parser or self.shared.parser(stats, self.header)
            events = self._parser.parse(block)
            may_grow = self.shared.growing and (self.source.plain or self.source.problem)
            if self.source.ended and not (may_grow and stats.sensor):
                self._parser.finish()
            snapshot = self._parser.snapshot()
            header, progress = header_of(snapshot), json.dumps(snapshot)
        self.block = self.parsed = None
        self._move_on(header, progress, stats.understood - before)
        hopeless = stats.sensor is None and self.source.offset > RECOGNISE_WITHIN
        if self.source.ended or hopeless:
            self.end(self.source.problem)
            self.source = self._parser = None
        return events

    def _move_on(self, header: str, progress: str, records: int) -> None:
        offset, tail = self._reached
        if self.source and offset > (self.bookmark.offset if self.bookmark else 0):
            records += self.bookmark.records if self.bookmark else 0
            head, sensor = head_digest(self.source.head, offset), self.stats.sensor
            self.move_bookmark(Bookmark(head, offset, digest(tail), sensor, progress, records))
            if sensor:
                self.shared.bookmarks.keep_header(self.file.series, header)


def _is_whole(line: bytes | bytearray) -> bool:
    """Only JSON shows that a line is complete before its line end has come."""
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False
