"""From paths to the bytes of each file, through folders, archives and compression."""

import bz2
import gzip
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

from swarmids.support.errors import InputError
from swarmids.support.folders import HIDDEN, files_below
from swarmids.support.own_files import is_own_file

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STDIN = Path("-")
CHUNK_BYTES = 8 << 20
MAX_UNPACKED_BYTES = 256 << 30
MAX_PACKING_RATIO = 500  # KDD99, the most repetitive of the benchmark sets, packs 41 to 1
SMALL_BYTES = 64 << 20  # up to here, any ratio is harmless
MAX_NESTING = 3

ZIP = b"PK\x03\x04"
WORKBOOK_PART = "xl/workbook.xml"
_TAR = re.compile(rb"(?s).{257}ustar(\x0000|  \x00)")
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {  # by how a file begins
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&|\x17rE8)": bz2.open,  # the level, then a block or the end
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.open,  # pzstd starts with a skippable frame
}
# zipfile raises RuntimeError for a password and for a method that it lacks.
READ_ERRORS = (
    *(OSError, EOFError, RuntimeError, UnicodeError, zlib.error, lzma.LZMAError, zstd.ZstdError),
    *(zipfile.BadZipFile, tarfile.TarError),
)
_NOT_DATA = re.compile(
    r"^(_SUCCESS|thumbs\.db|desktop\.ini|(readme[^.]*|licen[cs]e)(\.txt|\.rst)?)$"
    r"|\.(md|md5|sha256|names|pdf|html?|docx?|png|jpe?g|py|ipynb|toml|swarmids)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Content:
    """One file's unpacked bytes, to be read once."""

    name: str
    start: bytes  # the first chunk, which `chunks` gives too
    chunks: Iterator[bytes]
    path: Path | None  # where the same bytes lie on disk, if they do

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A file with these bytes, for the forms that cannot be read from front to back."""
        with nullcontext(self.path) if self.path else spooled(self.chunks) as path:
            yield path


@contextmanager
def spooled(chunks: Iterable[bytes]) -> Iterator[Path]:
    with TemporaryDirectory(prefix="swarmids-") as folder:
        path = Path(folder, "input")
        with path.open("wb") as file:
            file.writelines(chunks)
        yield path


def list_files(source: Path) -> list[Path]:
    """The file itself, or the data files in a folder and below it, in order of name."""
    if not source.is_dir():
        return [source]
    with _readable(str(source)):
        found = sorted(files_below(source))
    files = [path for path in found if _is_data(path.relative_to(source)) and not is_own_file(path)]
    if not files:
        raise InputError(f"The folder {source} holds no data files. Name another, or a file.")
    return files


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def is_pipe(path: Path) -> bool:
    return path == STDIN or not (path.is_file() or path.is_dir())


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    with (
        _readable(name_of(path)),
        nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb") as stream,
    ):
        yield stream


def contents(path: Path, name: str) -> Iterator[Content]:
    """What a file holds: itself, unpacked if need be, or each member of an archive."""
    with opened(path) as stream:
        if is_pipe(path):
            yield from _unpack(name, stream, None, MAX_UNPACKED_BYTES, 0)
        else:
            yield from _unpack(name, stream, path, unpacked_limit(path.stat().st_size), 0)


def unpacked_limit(size: int) -> int:
    return min(max(SMALL_BYTES, MAX_PACKING_RATIO * size), max(MAX_UNPACKED_BYTES, size))


def decompressor(start: bytes) -> Callable[[Any], Any] | None:
    """What opens a stream that begins so, if it is compressed."""
    return next((each for mark, each in _COMPRESSIONS.items() if re.match(mark, start)), None)


def has_members(start: bytes) -> bool:
    return start.startswith(ZIP) or bool(_TAR.match(start))


def _unpack(name: str, stream: Any, path: Path | None, limit: int, depth: int) -> Iterator[Content]:
    if depth > MAX_NESTING:
        raise InputError(f"{name} is packed more than {MAX_NESTING} times over. Unpack it first.")
    with _readable(name):
        if decompress := decompressor(stream.peek(8)):
            yield from _unpack(name, decompress(stream), None, limit, depth + 1)
            return
        chunks = _chunks(name, stream, limit)
        start = next(chunks, b"")
        content = Content(name, start, chain([start], chunks), path)
        if start.startswith(ZIP):
            yield from _zip_members(content, limit, depth)
        elif _TAR.match(start):
            yield from _tar_members(content, limit, depth)
        else:
            yield content


def _zip_members(content: Content, limit: int, depth: int) -> Iterator[Content]:
    with content.on_disk() as path, zipfile.ZipFile(path) as archive:
        check_size(content.name, sum(member.file_size for member in archive.infolist()), limit)
        names: Sequence[str] = sorted(archive.namelist())
        if WORKBOOK_PART in names:
            yield Content(content.name, content.start, iter(()), path)
            return
        for name in _data_names(content, [name for name in names if not name.endswith("/")]):
            with archive.open(name) as member:
                yield from _unpack(f"{content.name}/{name}", member, None, limit, depth + 1)


def _tar_members(content: Content, limit: int, depth: int) -> Iterator[Content]:
    with content.on_disk() as path, tarfile.open(path, "r:") as archive:
        members = {member.name: member for member in archive if member.isfile()}
        check_size(content.name, sum(member.size for member in members.values()), limit)
        for name in _data_names(content, sorted(members)):
            member = archive.extractfile(members[name])
            yield from _unpack(f"{content.name}/{name}", member, None, limit, depth + 1)


def _data_names(archive: Content, names: Sequence[str]) -> list[str]:
    found = [name for name in names if _is_data(PurePath(name))]
    if not found:
        raise InputError(f"The archive {archive.name} holds no data files. Name another.")
    return found


def _chunks(name: str, stream: Any, limit: int) -> Iterator[bytes]:
    size = 0
    with _readable(name):
        while chunk := stream.read(CHUNK_BYTES):
            size += len(chunk)
            check_size(name, size, limit)
            yield chunk


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{name} unpacks to more than {limit >> 20:,} MB, the limit for a file of its size. "
            "If you trust it, unpack it first."
        )


def _is_data(path: PurePath) -> bool:
    return not any(map(HIDDEN.match, path.parts)) and not _NOT_DATA.search(path.name)


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{name} cannot be read: {cause}. Check that it is whole and open to you."
        ) from None
