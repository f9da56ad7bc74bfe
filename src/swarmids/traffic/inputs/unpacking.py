"""From an open file or pipe to the bytes that the sensor wrote."""

import codecs
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from swarmids.support.errors import InputError
from swarmids.tables.formats.files import (
    MAX_NESTING,
    READ_ERRORS,
    Content,
    check_size,
    decompressor,
    unpacked_limit,
)
from swarmids.tables.formats.text import line_blocks

HEAD = 1 << 16  # the first bytes of a file, which tell what it is
TAIL = 1 << 10  # the bytes before a bookmark, which show that the log is still the same
CUT_SHORT = "is cut short, and was read as far as it goes."
_STEP = 1 << 17  # unpacked at a time


class Unpacked:
    """Reading never raises. Damage ends the bytes where it begins, and sets `problem`."""

    def __init__(self, file: Any, name: str, size: int | None = None) -> None:
        """A file is read from its beginning, up to `size`. A pipe has no size."""
        self.name, self.problem = name, ""
        self.plain = self.ended = False  # plain: a file that needs no unpacking
        self.offset = 0
        self._file, self._stream, self._size = file, file, size
        self._unpacked = self._origin = 0
        self._held = self._last = b""
        self._resaved: Iterator[bytes] | None = None
        try:
            self._begin(file)
        except READ_ERRORS as error:
            self._fail(error)
        start = self._more(HEAD, whole=size is not None)
        if _is_resaved(start):
            chunks = chain([start], iter(lambda: self._more(_STEP, whole=False), b""))
            self._resaved, self.plain = line_blocks(Content(name, start, chunks, None)), False
            start = self.read(HEAD, whole=size is not None)
        self.head, self._held = start, start + self._held
        self.offset, self.ended = 0, not start

    def read(self, size: int, whole: bool = True) -> bytes:
        """The next bytes: fewer only at the end or, unless `whole`, if no more have arrived."""
        if self._resaved is not None:
            self._convert(self._resaved, size if whole else 1)
        piece, self._held = self._held[:size], self._held[size:]
        if self._resaved is None and len(piece) < size and (whole or not piece):
            piece += self._more(size - len(piece), whole)
        self.offset += len(piece)
        self.ended = len(piece) < (size if whole else 1)
        return piece

    def before(self, offset: int) -> bytes | None:
        """Moves on to the offset, and gives the bytes before it; None if there are too few."""
        start = max(offset - TAIL, 0)
        if self.plain and start > self.offset + len(self._held):
            self._stream.seek(self._origin + start)
            self.offset, self._held, self._last = start, b"", b""
        while self.offset < start and not self.ended:
            self.read(min(start - self.offset, 8 * _STEP))
        tail = self.read(offset - self.offset) if self.offset == start else b""
        return tail if self.offset == offset else None

    def _begin(self, file: Any) -> None:
        if self._size is not None:
            file.seek(0)
        for _ in range(MAX_NESTING):
            if not (decompress := decompressor(self._stream.peek(16))):
                break
            self._stream = decompress(self._stream)
        self.plain = self._size is not None and self._stream is file
        if self.plain and file.peek(1).startswith(b"\0"):
            # A log that is truncated under a sensor which writes on at its old place, as Zeek
            # does, begins with a hole of zeros.
            with suppress(AttributeError, OSError, ValueError):  # not every file has holes
                file.seek(0, os.SEEK_DATA)
            while (ahead := file.peek(1)).startswith(b"\0"):
                file.read(len(ahead) - len(ahead.lstrip(b"\0")))
            self._origin = file.tell()

    def _convert(self, blocks: Iterator[bytes], size: int) -> None:
        held = bytearray(self._held)
        try:
            while len(held) < size and (block := next(blocks, None)):
                held += block
        except InputError as error:
            self._fail(error)
        self._held = bytes(held)

    def _more(self, size: int, whole: bool) -> bytes:
        parts: list[bytes] = []
        try:
            if self._size is not None and self._stream is self._file:
                return self._more_of_file(size, self._size)
            while size and not self.problem and (whole or not parts):
                # Unlike `read`, this loses nothing that came before the damage.
                if not (part := self._stream.read1(min(size, _STEP if whole else size))):
                    break
                parts.append(part)
                size -= len(part)
                self._unpacked += len(part)
                if self._size is not None:
                    check_size(self.name, self._unpacked, unpacked_limit(self._size))
        except (*READ_ERRORS, InputError) as error:
            self._fail(error)
        return b"".join(parts)

    def _more_of_file(self, size: int, end: int) -> bytes:
        file = self._stream
        at = file.tell()
        piece = file.read(max(min(size, end - at), 0))
        if piece and self._last:
            file.raw.seek(at - len(self._last))  # past the buffer, to what is there now
            same = file.raw.read(len(self._last)) == self._last
            file.seek(0, os.SEEK_END)
            file.seek(at + len(piece))
            if not same:  # truncated and filled again since: another log
                self._size = 0
                return b""
        self._last = piece[-TAIL:] or self._last
        return piece

    def _fail(self, error: Exception) -> None:
        if isinstance(error, InputError):
            self.problem = str(error)
        elif isinstance(error, EOFError):
            self.problem = f"{self.name} {CUT_SHORT}"
        else:
            cause = getattr(error, "strerror", None) or error
            self.problem = f"{self.name} cannot be read to its end: {cause}."


def _is_resaved(start: bytes) -> bool:
    """Sensors write UTF-8, in which a damaged byte costs one row. Other forms were saved anew."""
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or (
        b"\n" not in start and b"\r" in start and b"\0" not in start
    )
