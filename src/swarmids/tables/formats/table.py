"""A table, as every file form gives it."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from swarmids.support.errors import InputError

log = logging.getLogger(__name__)

MAX_COLUMNS = 20_000
UNNAMED = "Unnamed: "
UNREADABLE = " unreadable"  # no name of a column begins with a space

Wanted = Mapping[int, bool]  # a column's position, and whether numbers are expected in it


@dataclass(frozen=True)
class Table:
    """An open table, to be read once.

    Frames name their columns by position ("0", "1", ...), since Polars reads some names as
    patterns. A column is Float64 where numbers were expected and found, and otherwise String.
    A record that cannot be split into cells keeps its place, as a row of nulls. A frame that has
    such rows marks them in a further column, `UNREADABLE`.
    """

    name: str
    columns: Sequence[str]
    head: pl.DataFrame  # the first records, as text
    blocks: Callable[[Wanted], Iterator[pl.DataFrame]]
    has_header: bool = True
    decimal: str | None = "."  # the decimal mark; None where the first records do not show it
    nominal: frozenset[int] = frozenset()  # columns that the file declares to be categories


def head_rows(width: int) -> int:
    """How many records to look at before reading a table."""
    return max(20, min(2000, 100_000 // max(width, 1)))


def check_width(name: str, width: int) -> None:
    if not width:
        raise InputError(f"{name} has no columns. Export the table again.")
    if width > MAX_COLUMNS:
        raise InputError(
            f"{name} has {width:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Put each record on a line of its own, or drop columns."
        )


def column_names(header: Sequence[str]) -> list[str]:
    """Names without padding. Blank and repeated ones are named as pandas names them."""
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for position, cell in enumerate(header):
        name = first = " ".join(cell.split()) or f"{UNNAMED}{position}"
        while name in names:
            repeats[first] += 1
            name = f"{first}.{repeats[first]}"
        names[name] = None
    return list(names)


class Damage:
    """The count of a file's unreadable records."""

    def __init__(self, name: str, fault: str) -> None:
        self.name, self.fault = name, fault
        self.count = self.first_line = 0

    def note(self, line: int) -> None:
        self.count += 1
        self.first_line = self.first_line or line

    def check(self, records: int) -> None:
        """Refuse a file that is mostly damage."""
        if self.count > max(1, records / 2):
            raise InputError(f"{self._account()}. Mend those lines, or export the table again.")

    def report(self) -> None:
        if self.count:
            log.warning("%s. They are unreadable.", self._account())

    def _account(self) -> str:
        return (
            f"{self.name}: {self.count:,} record(s) {self.fault}, "
            f"the first on line {self.first_line}"
        )
