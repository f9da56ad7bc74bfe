"""How far each log has been read. A log is known by its content, whatever its name has become."""

import hashlib
import json
from collections.abc import Callable, Collection
from itertools import starmap
from typing import Any, NamedTuple

import polars as pl

from swarmids.traffic.inputs.unpacking import HEAD, TAIL, Unpacked

MOST_ABSENT = 5000  # bookmarks that are kept although their files are gone, since some come back
MOST_HEADERS = 200


class Bookmark(NamedTuple):
    """Many logs begin alike, so a bookmark also knows the bytes just before it."""

    head: str  # a digest of the log's first bytes: as many as the power of two below `offset`
    offset: int  # in the unpacked bytes
    tail: str  # a digest of the bytes before the offset
    sensor: str | None
    progress: str = ""  # what the parser needs to go on, as JSON
    records: int = 0  # before the offset
    clock: float | None = None  # the time that the merge had reached, if it left off midway

    @property
    def key(self) -> str:
        return f"{self.head}{self.tail}{self.offset}"


_COLUMNS = [pl.String, pl.Int64, pl.String, pl.String, pl.String, pl.Int64, pl.Float64]
_SCHEMA = pl.Schema(zip(Bookmark._fields, _COLUMNS, strict=True))


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def head_digest(head: bytes, offset: int) -> str:
    """Only powers of two are used, so that a log has few digests to be looked up by."""
    return digest(head[: 1 << min(offset, HEAD).bit_length() - 1])


class Bookmarks:
    def __init__(self, snapshot: dict[str, Any] | None = None) -> None:
        self._bookmarks: dict[str, Bookmark] = {}  # by key, the latest last
        self._by_head: dict[str, dict[str, Bookmark]] = {}
        # By signature, the files that hold nothing new, with the key of their bookmark if any.
        self.finished: dict[str, str] = {}
        self.headers: dict[str, str] = {}  # the last of each series of logs, as JSON
        if snapshot:
            self._restore(snapshot)

    def _restore(self, snapshot: dict[str, Any]) -> None:
        for bookmark in starmap(Bookmark, snapshot["places"].cast(_SCHEMA).iter_rows()):
            if min(bookmark.offset, bookmark.records) < 0:
                raise ValueError("a bookmark lies outside its log")
            self.move(None, bookmark)
        self.finished = dict(snapshot["finished"].iter_rows())
        self.headers = dict(snapshot["headers"])
        for text in (*self.headers.values(), *(each.progress for each in self._bookmarks.values())):
            if text != "" and not isinstance(json.loads(text), dict | list):
                raise ValueError("a bookmark does not say how to read on")

    def snapshot(self) -> dict[str, Any]:
        """What was not understood is left out, so that each run says so again."""
        known = {key: bookmark for key, bookmark in self._bookmarks.items() if bookmark.sensor}
        finished = [(signature, key) for signature, key in self.finished.items() if key in known]
        return {
            "places": pl.DataFrame(list(known.values()), _SCHEMA, orient="row"),
            "finished": pl.DataFrame(finished, {"file": str, "place": str}, orient="row"),
            "headers": dict(self.headers),
        }

    @property
    def latest(self) -> str:
        return next(reversed(self._bookmarks), "")

    def at(self, key: str) -> Bookmark | None:
        return self._bookmarks.get(key)

    def move(self, old: Bookmark | None, new: Bookmark | None) -> None:
        if old is not None and old.key in self._bookmarks:
            del self._bookmarks[old.key], self._by_head[old.head][old.key]
            if not self._by_head[old.head]:
                del self._by_head[old.head]
        if new is not None:
            self._bookmarks[new.key] = self._by_head.setdefault(new.head, {})[new.key] = new

    def keep_header(self, series: str, header: str) -> None:
        self.headers.pop(series, None)
        self.headers[series] = header
        if len(self.headers) > MOST_HEADERS:
            del self.headers[next(iter(self.headers))]

    def forget_all_but(self, signatures: Collection[str]) -> None:
        self.finished = {each: key for each, key in self.finished.items() if each in signatures}
        present = set(self.finished.values())
        absent = [bookmark for key, bookmark in self._bookmarks.items() if key not in present]
        for bookmark in absent[:-MOST_ABSENT]:
            self.move(bookmark, None)

    def find(
        self, source: Unpacked, anew: Callable[[], Unpacked]
    ) -> tuple[Bookmark | None, Unpacked, bytes]:
        """The furthest bookmark in a log, its bytes from there on, and those just before."""
        for bookmark in sorted(self._beginning_as(source.head), key=lambda each: -each.offset):
            if bookmark.offset <= len(source.head):
                if digest(source.head[: bookmark.offset][-TAIL:]) != bookmark.tail:
                    continue
            elif len(source.head) < HEAD:
                continue
            tail = source.before(bookmark.offset)
            if tail is not None and digest(tail) == bookmark.tail:
                return bookmark, source, tail
            source = anew()
        return None, source, b""

    def begins_alike(self, head: bytes) -> bool:
        """Whether a log has been read whose first hundreds of rows are these."""
        return len(head) == HEAD and digest(head) in self._by_head

    def longer_than(self, source: Unpacked) -> Bookmark | None:
        """The furthest bookmark in the logs that begin alike, if this one ends before it."""
        furthest = max(self._by_head[digest(source.head)].values(), key=lambda each: each.offset)
        return furthest if source.before(furthest.offset) is None else None

    def _beginning_as(self, head: bytes) -> list[Bookmark]:
        found: list[Bookmark] = []
        hashed, done = hashlib.sha256(), 0
        for power in range(len(head).bit_length() if self._by_head else 0):
            hashed.update(head[done : 1 << power])
            done = 1 << power
            found += self._by_head.get(hashed.hexdigest()[:20], {}).values()
        return found
