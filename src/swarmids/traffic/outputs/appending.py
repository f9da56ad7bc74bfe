"""A file of alerts that grows by whole lines, for as long as the program runs."""

import json
import os
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Self

from swarmids.support.errors import InputError
from swarmids.support.output import is_stream

_LONGEST_ALERT = 1 << 20  # bytes; a longer last line is someone else's


class Appender:
    """Holds what is written until `flush`, which puts its whole lines on the disk.

    The file is opened anew for each flush, so it may be renamed, deleted or truncated at any
    time. `header` begins the file whenever that is empty.
    """

    def __init__(self, path: str | Path, header: bytes = b"") -> None:
        self._path, self._header = Path(path), header
        self._pending = bytearray()
        self._stream: FileIO | None = None  # a pipe stays open, or its reader would see an end

    def __enter__(self) -> Self:
        try:
            if is_stream(self._path):
                self._stream = FileIO(self._path, "a")
                self._pending[:0] = self._header
            else:
                self._append()
        except OSError as error:
            raise InputError(
                f"{self._path} cannot be written: {error.strerror}. Choose another path."
            ) from None
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            with suppress(*([OSError] if failure else [])):  # the first error is the one to tell
                self.flush()
        finally:
            if self._stream:
                self._stream.close()

    def write(self, data: bytes) -> int:
        self._pending += data
        return len(data)

    def flush(self) -> None:
        """If the disk is full, this raises OSError and keeps the lines that did not fit."""
        if b"\n" not in self._pending:
            return
        if self._stream is None:
            self._append()
            return
        while end := self._pending.rfind(b"\n") + 1:
            del self._pending[: self._stream.write(self._pending[:end])]

    def _append(self) -> None:
        with FileIO(self._path, "a+") as file:
            _mend_last_line(file)
            is_new = file.seek(0, os.SEEK_END) == 0
            if is_new:
                _write_lines(file, bytearray(self._header))
            _write_lines(file, self._pending)
            os.fsync(file.fileno())
        if is_new:
            _sync_folder(self._path.resolve().parent)


def _write_lines(file: FileIO, pending: bytearray) -> None:
    """Moves the whole lines from `pending` to the file, and takes back one that only half fits."""
    end, written = pending.rfind(b"\n") + 1, 0
    try:
        while written < end:
            written += file.write(pending[written:end])
    finally:
        whole = pending.rfind(b"\n", 0, written) + 1
        del pending[:whole]
        if whole < written:
            file.truncate(file.tell() - (written - whole))


def _mend_last_line(file: FileIO) -> None:
    """Removes the half of an alert that a kill left. Any other unfinished line is ended."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - 1, 0))
    if file.read(1) in (b"", b"\n"):
        return
    file.seek(max(size - _LONGEST_ALERT, 0))
    last = file.readall().rpartition(b"\n")[2]
    if len(last) < _LONGEST_ALERT and _is_half_an_alert(last):
        file.truncate(size - len(last))
    else:
        file.write(b"\n")


def _is_half_an_alert(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return line.startswith(b"{")
    return False


def _sync_folder(folder: Path) -> None:
    """A new file outlasts a power cut only once its folder is on the disk too."""
    with suppress(OSError):  # Windows and some network file systems cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
