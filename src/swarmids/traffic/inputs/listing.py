"""Which files the paths stand for, as they are now."""

import os
import re
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from io import BufferedReader, FileIO
from pathlib import Path

from swarmids.support.output import DRAFTS
from swarmids.traffic.inputs.unpacking import HEAD

_PACKED = r"(\.(gz|bz2|xz|zst))?"
_STAMP = r"[-._]\d[-\d._:T+Z]*"  # what rotation adds to a name: a count or a time


@dataclass(frozen=True)
class InputFile:
    path: Path
    name: str
    status: os.stat_result | None
    given: int  # the position of the path that it was found by
    named: bool = False  # itself, and not found in a folder
    error: OSError | None = None  # why it has no status
    descriptor: int | None = None  # which stays with the file, wherever that is moved

    @property
    def inode(self) -> tuple[int, int] | str:
        status = self.status
        return (status.st_dev, status.st_ino) if status and status.st_ino else str(self.path)

    @property
    def signature(self) -> str:
        """It changes with the content, and stays through a renaming or a restart of the machine."""
        if self.status is None:
            return self.name
        return f"{self.status.st_ino or self.name}:{self.status.st_size}:{self.status.st_mtime_ns}"

    @property
    def size(self) -> int:
        return self.status.st_size if self.status else 0

    @property
    def age(self) -> float:
        return time.time() - self.status.st_mtime if self.status else 0.0

    @cached_property
    def series(self) -> str:
        """What the names of a log and of its rotated copies have in common."""
        stem = re.split(_STAMP + r"(?=\.|$)|\.", self.path.name)[0]
        return str(self.path.absolute().parent / stem)

    def open(self) -> BufferedReader:
        place = self.path if self.descriptor is None else os.dup(self.descriptor)
        return BufferedReader(FileIO(place), HEAD)


def listed(sources: Sequence[Path], rotated: bool = False) -> list[InputFile]:
    """Each file that is named or in a folder, once. With `rotated`, a named log's archives too."""
    found: dict[object, InputFile] = {}
    visited: set[object] = set()
    for given, source in enumerate(sources):
        for file in _at(source, given, visited, named=True):
            if file.named and rotated:
                for archive in _rotated(file.path, given):
                    found.setdefault(archive.inode, archive)
            if file.inode not in found or (file.named and not found[file.inode].named):
                found[file.inode] = file
        if rotated and not source.exists():
            for archive in _rotated(source, given):
                found.setdefault(archive.inode, archive)
    return list(found.values())


def _at(path: Path, given: int, visited: set[object], named: bool = False) -> Iterator[InputFile]:
    try:
        file = InputFile(path, str(path), status := path.stat(), given, named)
        if stat.S_ISREG(status.st_mode):
            yield file
        elif stat.S_ISDIR(status.st_mode) and file.inode not in visited:  # links may form a loop
            visited.add(file.inode)
            for name in sorted(os.listdir(path)):  # noqa: PTH208
                if not fnmatch(name, DRAFTS):
                    yield from _at(path / name, given, visited)
    except FileNotFoundError:
        return  # moved meanwhile, or a link to nothing
    except OSError as error:
        yield InputFile(path, str(path), None, given, named, error)


def unreadable(name: str, error: OSError) -> str:
    return f"{name} cannot be read: {error.strerror}. Check that it is there and open to you."


def _rotated(log: Path, given: int) -> Iterator[InputFile]:
    """Beside conn.log: conn.log.1, conn.log-20270103.gz, conn.2027-01-03-09-00-00.log, ..."""
    stem, suffix = re.escape(log.stem), re.escape(log.suffix)
    pattern = re.compile(f"{stem}({suffix}({_STAMP})?|{_STAMP}{suffix}){_PACKED}")
    with suppress(OSError):
        for name in sorted(filter(pattern.fullmatch, os.listdir(log.parent))):  # noqa: PTH208
            if name != log.name and log.with_name(name).is_file():
                yield from _at(log.with_name(name), given, set())
