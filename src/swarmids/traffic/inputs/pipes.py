"""The events that come through standard input or a named pipe."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from queue import Empty, Queue
from threading import Thread

from swarmids.tables.formats.files import STDIN
from swarmids.traffic.events import Events
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.inputs.diagnostics import not_a_log
from swarmids.traffic.inputs.feeds import RECOGNISE_WITHIN, Shared, count_long_lines
from swarmids.traffic.inputs.listing import unreadable
from swarmids.traffic.inputs.merge import BLOCK, Feed
from swarmids.traffic.inputs.splitting import LineSplitter
from swarmids.traffic.inputs.unpacking import Unpacked
from swarmids.traffic.sensors.capture import is_capture, read_capture

PAUSE = 0.2  # seconds for which bytes are gathered, since large blocks are parsed far faster
SILENCE = 1.0  # seconds after which a pipe no longer holds back other inputs
_PIECE = 1 << 20  # the most that Linux lets a pipe hold, unless told otherwise


class PipeFeed(Feed):
    """A thread of its own waits on the pipe, so that reading never waits longer than PAUSE."""

    def __init__(self, path: Path, stats: InputStats, shared: Shared) -> None:
        super().__init__(stats, has_connections=True)
        self.path, self.shared = path, shared
        self.stopping = False  # once set, it ends with the bytes that have arrived
        self._arrived: Queue[bytes] = Queue(BLOCK // _PIECE * 3)
        self._closed = False  # by the writer
        self._problem = ""
        self._last_data_at = time.monotonic()
        self._events: Iterator[Events] | None = None

    def read(self, size: int) -> Events:
        if self._events is None:
            Thread(target=self._pump, daemon=True).start()
            self._events, self._last_data_at = self._read(), time.monotonic()
        events = next(self._events, None)
        if events is None:
            self.ended, self.quiet = True, False
            self.stats.problem = self._problem or self.stats.problem
        return events or Events()

    def _read(self) -> Iterator[Events]:
        chunks, start = self._chunks(), b""
        for chunk in chunks:
            if len(start := start + chunk) >= 4:
                break
            yield Events()
        stats, chunks = self.stats, chain([start], chunks)
        if is_capture(start):
            yield from read_capture(chunks, stats)
            return
        lines, parser, size = LineSplitter(), self.shared.parser(stats), 0
        for chunk in chunks:
            block, size = lines.cut(chunk), size + len(chunk)
            count_long_lines(lines, stats)
            yield parser.parse(block) if block else Events()
            if stats.sensor is None and size > RECOGNISE_WITHIN:
                break
        if self._closed and not self._problem and (block := lines.cut(b"", last=True)):
            count_long_lines(lines, stats)
            yield parser.parse(block)
        yield parser.finish()
        if stats.sensor is None and not stats.problem and size > RECOGNISE_WITHIN:
            stats.problem = not_a_log(stats.name)

    def _chunks(self) -> Iterator[bytes]:
        while not self._closed:
            parts: list[bytes] = []
            size, deadline, stopping = 0, time.monotonic() + PAUSE, self.stopping
            with suppress(Empty):
                while size < BLOCK and not self._closed:
                    parts.append(self._arrived.get(timeout=max(deadline - time.monotonic(), 0)))
                    size, self._closed = size + len(parts[-1]), not parts[-1]
            if size:
                self._last_data_at = time.monotonic()
            self.quiet = time.monotonic() - self._last_data_at >= SILENCE
            yield b"".join(parts)
            if stopping and size < BLOCK:
                return

    def _pump(self) -> None:
        name = self.stats.name
        try:
            # Not sys.stdin itself, whose lock this thread would hold when the program ends.
            place = sys.stdin.fileno() if self.path == STDIN else self.path
            with open(place, "rb", _PIECE, closefd=self.path != STDIN) as pipe:
                _widen(pipe.fileno())
                source = Unpacked(pipe, name)
                while piece := source.read(_PIECE, whole=False):
                    self._arrived.put(piece)
                self._problem = source.problem
        except OSError as error:
            self._problem = unreadable(name, error)
        except AttributeError:  # sys.stdin is None
            self._problem = f"{name} is closed. Name a file, or pipe a log in."
        finally:
            self._arrived.put(b"")


def _widen(descriptor: int) -> None:
    """A pipe of the usual 64 kB stalls its writer whenever this thread waits for its turn."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIECE)
