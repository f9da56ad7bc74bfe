"""The bytes of a log that is still being written.

Both readers give an empty piece whenever there is nothing new, so that their caller can act on
the time, and end soon after `stop` is set.
"""

import os
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from queue import Empty, Queue
from threading import Event, Thread
from typing import BinaryIO

from swarmids.tables.formats.files import CHUNK_BYTES, STDIN

PAUSE = 0.2  # seconds between looks
_READ = 1 << 16  # what a pipe holds
_REMEMBERED = 256  # bytes by which a file is known not to have been rewritten


def follow_file(path: Path, stop: Event) -> Iterator[bytes]:
    """The file from its beginning, and each file that takes its place."""
    replaced = True
    while replaced:
        with path.open("rb", buffering=0) as file:
            replaced = yield from _until_replaced(file, path, stop)
        yield b"\n"  # a line that was cut off must not run into the next file's first


def _until_replaced(file: BinaryIO, path: Path, stop: Event) -> Generator[bytes, None, bool]:
    """Gives whether this file was read to its end and another waits, even after `stop`."""
    tail = b""
    while True:
        # Asked before the read, so that the read has all that was written until then.
        stopping, replaced = stop.is_set(), _is_replaced(file, path)
        file.seek(-len(tail), os.SEEK_CUR)
        if file.read(len(tail)) != tail:  # truncated, and perhaps filled again since
            return True
        piece = file.read(CHUNK_BYTES)
        tail = (tail + piece[-_REMEMBERED:])[-_REMEMBERED:]
        yield piece
        if stopping or (replaced and not piece):
            return replaced and len(piece) < CHUNK_BYTES
        if len(piece) < CHUNK_BYTES:
            time.sleep(PAUSE)


def _is_replaced(file: BinaryIO, path: Path) -> bool:
    """A sensor may write to its renamed log until it has begun the new one."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return False
    return status.st_size > 0 and not os.path.samestat(status, os.fstat(file.fileno()))


def follow_pipe(path: Path, stop: Event) -> Iterator[bytes]:
    """Standard input or a named pipe, until it is closed."""
    arrived: Queue[bytes | OSError] = Queue(CHUNK_BYTES // _READ)
    Thread(target=_pump, args=(path, arrived), daemon=True).start()
    while True:
        stopping, deadline = stop.is_set(), time.monotonic() + PAUSE
        parts: list[bytes] = []
        with suppress(Empty):  # large pieces are judged far faster than small ones
            while len(parts) < arrived.maxsize:
                part = arrived.get(timeout=max(deadline - time.monotonic(), 0))
                if isinstance(part, OSError):
                    raise part
                if not part:
                    stopping = True
                    break
                parts.append(part)
        yield b"".join(parts)
        if stopping:
            return


def _pump(path: Path, arrived: Queue[bytes | OSError]) -> None:
    try:
        with nullcontext(sys.stdin) if path == STDIN else path.open("rb", buffering=0) as pipe:
            # Not through a buffered reader, whose lock would be held when the program ends.
            while part := os.read(pipe.fileno(), _READ):
                arrived.put(part)
        arrived.put(b"")
    except OSError as error:
        arrived.put(error)
