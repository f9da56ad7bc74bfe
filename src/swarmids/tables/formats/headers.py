"""Header lines among the records, as joining, sorting or shuffling files leaves them."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.formats.cells import fold
from swarmids.tables.formats.dialect import Dialect, is_value

_RECORDS_COMPARED = 50


class Headers:
    """Finds header lines, which have words in the columns where the first records have numbers."""

    def __init__(self, name: str, dialect: Dialect, head: pl.DataFrame) -> None:
        self.name, self.dialect = name, dialect
        self.rows = [row for row in head.head(_RECORDS_COMPARED).rows() if any(row)]
        numbers = pl.all().str.strip_chars().str.contains(r"^[-+]?\.?\d").mean() > 0.5
        self.numeric = head.head(_RECORDS_COMPARED).select(numbers).row(0).count(True)
        mark = re.escape(dialect.separator)
        word = rf"[ \"']*+[^-+.\d\n{mark}][^\n{mark}]*+"
        self.wordy = re.compile(rf"\n({mark}*+(?:{word}{mark}*+)++)(?=\n)".encode())

    def within(self, block: bytes) -> Iterator[tuple[slice, list[str]]]:
        """Where each header lies in a block, and its cells."""
        if self.numeric < 2:
            return
        for line in self.wordy.finditer(b"\n" + block):
            for _, cells in self.dialect.rows([line[1].decode(errors="replace")]):
                if self._are_names(cells):
                    yield slice(line.start(), line.end() - 1), cells

    def removed(self, block: bytes, line: int) -> bytes:
        """The block that starts on `line`, with an empty line for each header."""
        header = [fold(cell) for cell in self.dialect.header]
        pieces, done = [], 0
        for place, cells in self.within(block):
            if header and set(header).isdisjoint(set(map(fold, cells)) - {""}):
                continue  # a damaged record
            moved = [a for a, b in zip(map(fold, cells), header, strict=False) if a and a != b]
            if set(moved) & set(header):
                line += block.count(b"\n", 0, place.start)
                raise InputError(
                    f"{self.name} has a second header on line {line}, with its columns in another "
                    "order. Give each table as a file of its own."
                )
            pieces.append(block[done : place.start])
            done = place.stop
        return b"".join([*pieces, block[done:]]) if pieces else block

    def _are_names(self, cells: Sequence[str]) -> bool:
        names = [fold(cell) for cell in cells if cell.strip()]
        if len(cells) != self.dialect.width or any(map(is_value, names)):
            return False
        if len(set(names)) <= max(1, len(cells) * 3 // 4):
            return False
        others = (row for row in self.rows if row != tuple(cell or None for cell in cells))
        return not any(a == b for row in others for a, b in zip(row, cells, strict=True))
