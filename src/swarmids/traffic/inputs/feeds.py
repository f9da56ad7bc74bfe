"""The events of a file, from the place that its content had been read to."""

import json
import os
from collections import Counter
from dataclasses import dataclass
from io import BufferedReader
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from swarmids.traffic.account import Account
from swarmids.traffic.events import Events
from swarmids.traffic.inputs.listing import File, unreadable
from swarmids.traffic.inputs.merge import Feed
from swarmids.traffic.inputs.places import Place, Places, digest, head_digest
from swarmids.traffic.inputs.repeats import REPEATED, Repeats, count_repeats
from swarmids.traffic.inputs.unpacking import Lines, Unpacked
from swarmids.traffic.sensors.joining import Joiner
from swarmids.traffic.sensors.logs import LogParser

if TYPE_CHECKING:
    from swarmids.traffic.inputs.pooling import Pool

TOO_LONG = "a line of over 16 MB"
PATIENCE = 32 << 20  # bytes within which a log must show its form


@dataclass(frozen=True)
class Shared:
    """What the inputs of one run have in common."""

    places: Places
    joiner: Joiner
    repeats: Repeats
    timezone: Any = None
    label: str | None = None
    growing: bool = False  # the files may still be written to, and will be looked at again

    def parser(self, account: Account, header: str = "", joiner: Joiner | None = None) -> LogParser:
        """One that goes on from a header, if given. A trial brings a joiner of its own."""
        return LogParser(
            account,
            timezone=self.timezone,
            label=self.label,
            joiner=joiner or _Distinct(self, account),
            memory=json.loads(header) if header else None,
        )


class _Distinct(Joiner):
    """Hands the run's joiner those of a log's pieces that are no repeats."""

    def __init__(self, shared: Shared, account: Account) -> None:
        self._shared, self._account = shared, account

    def add(self, pieces: pl.DataFrame) -> Events:
        seen = self._shared.repeats.seen_pieces(pieces)
        count_repeats(self._account, int(seen.sum()))
        return self._shared.joiner.add(pieces.filter(~seen) if seen.any() else pieces)


def header_of(memory: dict[str, Any]) -> str:
    """Of a parser's memory, what holds for another log of the same form."""
    return json.dumps({key: memory[key] for key in ("sensor", "headers")})


class Parsed(NamedTuple):
    """What a log gave when it was parsed with others."""

    events: Events
    used: int
    unused: Counter[str]
    header: str


def count_long_lines(lines: Lines, account: Account) -> None:
    if lines.too_long:
        account.skipped[TOO_LONG] += lines.too_long
        account.first_skipped = account.first_skipped or f"the line before byte {lines.offset:,}"
        lines.too_long = 0


class FileFeed(Feed):
    def __init__(self, file: File, account: Account, shared: Shared) -> None:
        super().__init__(account)
        self.file, self.shared = file, shared
        self.place: Place | None = None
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
        """A log that was rotated meanwhile is found under its new name at the next look."""
        self.close()
        self.ended = True
        if not (self.shared.growing and isinstance(error, FileNotFoundError)):
            self.account.problem = unreadable(self.file.name, error)
            self.shared.places.finished[self.file.signature] = ""

    def end(self, problem: str = "") -> None:
        self.close()
        self.ended = True
        self.account.problem = problem or self.account.problem
        self.shared.places.finished[self.file.signature] = self.place.key if self.place else ""

    def move_to(self, place: Place) -> None:
        self.shared.places.move(self.place, place)
        self.place = place

    def note_clock(self) -> None:
        """So that a later run gives the rest of the file the keys that this one would."""
        if self.place:
            self.move_to(self.place._replace(clock=self.clock))


class LogFeed(FileFeed):
    header = ""  # for a log that was truncated, and so lacks its own
    pool: "Pool | None" = None
    block: bytes | None = None  # lines that are read, and not yet handed to the merge
    parsed: Parsed | None = None
    source: Unpacked | None = None
    _parser: LogParser | None = None

    def resume(self, source: Unpacked) -> tuple[Unpacked, bytes]:
        """The log from its place on, and the bytes before that."""
        places = self.shared.places
        self.place, source, tail = places.find(source, self.unpacked)
        if self.place is None and self.shared.growing and places.begins_alike(source.head):
            # A copy or an archive in the making has nothing that its original did not.
            self.place = places.longer_than(source)
            source = source if self.place else self.unpacked()
        if self.place:
            self.account.sensor = self.account.sensor or self.place.sensor
            self.header = self.place.progress
        return source, tail

    def fetch(self, size: int) -> bytes:
        """Reads the next lines into `block`. Raises OSError if the file cannot be opened."""
        if self.source is None:
            self.source, tail = self.resume(self.unpacked())
            self._lines = Lines(self.source.offset, tail)
            if self.place and not self.shared.growing and self.place.records:
                self.account.unused[REPEATED] += self.place.records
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
                    self.account.skipped["cut short"] += 1  # it may end within a number
                    self.account.first_skipped = self.account.first_skipped or "the last line"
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
        account, before = self.account, self.account.understood
        count_long_lines(self._lines, account)
        if self.parsed:
            events, header = self.parsed.events, self.parsed.header
            account.used += self.parsed.used
            account.unused.update(self.parsed.unused)
            progress = json.dumps(json.loads(header) | {"lines": block.count(b"\n")})
        else:
            self._parser = self._parser or self.shared.parser(account, self.header)
            events = self._parser.parse(block)
            may_grow = self.shared.growing and (self.source.plain or self.source.problem)
            if self.source.ended and not (may_grow and account.sensor):
                self._parser.finish()
            memory = self._parser.memory()
            header, progress = header_of(memory), json.dumps(memory)
        self.block = self.parsed = None
        self._move_on(header, progress, account.understood - before)
        hopeless = account.sensor is None and self.source.offset > PATIENCE
        if self.source.ended or hopeless:
            self.end(self.source.problem)
            self.source = self._parser = None
        return events

    def _move_on(self, header: str, progress: str, records: int) -> None:
        offset, tail = self._reached
        if self.source and offset > (self.place.offset if self.place else 0):
            records += self.place.records if self.place else 0
            head, sensor = head_digest(self.source.head, offset), self.account.sensor
            self.move_to(Place(head, offset, digest(tail), sensor, progress, records))
            if sensor:
                self.shared.places.keep_header(self.file.series, header)


def _is_whole(line: bytes | bytearray) -> bool:
    """Only JSON shows that a line is complete before its line end has come."""
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False
