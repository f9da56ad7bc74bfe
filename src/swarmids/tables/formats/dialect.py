"""How a text table is written: its separator, its header, and the lines above its records."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median_low

from swarmids.tables.formats.cells import PLACEHOLDERS

SPACES = " "
_SEPARATORS = "\t;|,"  # the comma loses a tie, since it may be a decimal mark
COMMENT_MARKS = ("#", "%", "//", "```")
_MAX_TITLE_ROWS = 50
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?")
_VALUE = re.compile(rf"{_NUMBER.pattern}|[-+]?inf(inity)?|0x[0-9a-f]+|true|false")
# A row with one of these is a header even if its other cells are numbers, such as ports.
_LABEL_NAMES = {"label", "labels", "class", "target", "category", "type", "verdict", "outcome"}

Row = tuple[int, list[str]]  # a record's first line, counted from 0, and its cells


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    width: int = 0
    header: Sequence[str] = ()  # empty where there is none
    first_line: int = 0  # of the records, counted from 0

    def rows(self, lines: Sequence[str]) -> Iterator[Row]:
        """The cells of each line, or lines, but for empty rows and comments."""
        at = 0
        while at < len(lines):
            cells, used = self._split(lines, at)
            comment = len(cells) != self.width and lines[at].lstrip().startswith(COMMENT_MARKS)
            if any(map(str.strip, cells)) and not (comment and self.width):
                yield at, cells
            at += used

    def _split(self, lines: Sequence[str], at: int) -> tuple[list[str], int]:
        line = lines[at].strip() if self.separator == SPACES else lines[at]
        if self.quote not in line:
            return line.split(None if self.separator == SPACES else self.separator), 1
        if line.count(self.quote) % 2:
            # A cell may hold line breaks, but a quote left open must not swallow other records.
            with suppress(csv.Error):
                cells, used = self._quoted((f"{lines[i]}\n" for i in range(at, len(lines))), True)
                records = sum(map(self._is_full, lines[at : at + used]))
                if self.width in (0, len(cells)) and (used == 1 or 2 * records <= used):
                    return cells, used
            if self._is_full(line):
                return [cell.strip(f" {self.quote}") for cell in line.split(self.separator)], 1
        with suppress(csv.Error):
            return self._quoted(iter([line]), False)
        return line.split(self.separator), 1

    def _is_full(self, line: str) -> bool:
        """Whether a line is a whole record, its quotes aside."""
        return line.count(self.separator) == self.width - 1

    def _quoted(self, lines: Iterator[str], strict: bool) -> tuple[list[str], int]:
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar="\\" if self.quote == "'" else None,  # as in ARFF
            skipinitialspace=True,
            strict=strict,
        )
        return next(reader), reader.line_num


def is_value(cell: str) -> bool:
    """Whether a cell in lower case is a number, or stands for a missing one."""
    return cell in PLACEHOLDERS or bool(_VALUE.fullmatch(cell))


def find_dialect(lines: Sequence[str]) -> Dialect | None:
    """The dialect of a table that begins with these lines; None if they hold nothing."""
    splits = {mark: list(Dialect(mark).rows(lines)) for mark in _SEPARATORS}
    if not all(splits.values()):
        return None
    separator = max(splits, key=lambda mark: _regularity(splits[mark]))
    if not _regularity(splits[separator]):
        splits[SPACES] = list(Dialect(SPACES).rows(lines))
        separator = SPACES if _usual_width(splits[SPACES]) > 2 else ";"
    return _with_header(Dialect(separator, width=_usual_width(splits[separator])), lines)


def _usual_width(rows: Sequence[Row]) -> int:
    counts = Counter(len(cells) for _, cells in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _regularity(rows: Sequence[Row]) -> int:
    width = _usual_width(rows)
    return sum(len(cells) == width for _, cells in rows) if width > 1 else 0


def _with_header(dialect: Dialect, lines: Sequence[str]) -> Dialect:
    """The header is the row with the most distinct names above the first full record."""
    rows = list(dialect.rows(lines))
    values = [[cell.strip().lower() for cell in cells] for _, cells in rows[: 2 * _MAX_TITLE_ROWS]]
    filled = [sum(map(bool, row)) for row in values]
    usual = median_low(filled[len(filled) // 2 :] or [0])
    best, most = None, (False, 0)
    for i, row in enumerate(values[:_MAX_TITLE_ROWS]):
        # A title's own commas may cut it into more pieces than the table has columns.
        rank = (filled[i] <= dialect.width, len(set(row) - {""}))
        if _is_record(row, values[i + 1 :]):
            if filled[i] >= usual:
                break
        elif filled[i] > usual // 2 and rank > most:
            best, most = i, rank
    if best is None:
        # With no header, the records start at the first row that is half full or led by a number.
        starts = (
            line
            for (line, _), row, count in zip(rows, values, filled, strict=False)
            if count > usual // 2 or _NUMBER.fullmatch(row[0])
        )
        return replace(dialect, first_line=next(starts, 0))
    line, header = rows[best]
    first_line = line + 1 + sum(cell.count("\n") for cell in header)
    below = values[best + 1 :]
    if len(below) > 1 and _is_units(below[0], below[1:]):
        first_line = rows[best + 2][0]
    header = _aligned(header, below, dialect.width)
    return replace(dialect, header=header, width=len(header), first_line=first_line)


def _aligned(header: list[str], below: Sequence[Sequence[str]], width: int) -> list[str]:
    """R leaves out the header's cell above its row names."""
    row_names = len(header) == width - 1 and any(row[-1] for row in below if len(row) == width)
    distinct = len({row[0] for row in below}) == len(below)
    return ["", *header] if row_names and distinct else header


def _is_record(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """False for a header: a row of words that do not recur in their columns."""
    numerals = [cell for cell in row if _NUMBER.fullmatch(cell)]
    if len(numerals) > 2 and numerals == list(map(str, range(len(numerals)))):
        return False  # pandas numbers the columns that have no names
    if numerals:
        kinds = zip(row, below[-1] if below else (), strict=False)
        over_numbers = [cell for cell, under in kinds if _NUMBER.fullmatch(under)]
        words = [c for c in over_numbers if c not in PLACEHOLDERS and not _NUMBER.fullmatch(c)]
        names = _LABEL_NAMES.intersection(row).difference(*below)
        return len(words) <= len(numerals) and not names
    others = [other for other in islice(below, _MAX_TITLE_ROWS) if other != row]
    # Where records have numbers, a row without any is another header.
    others = [other for other in others if any(map(_NUMBER.fullmatch, other))] or others
    again = sum(
        any(other[i : i + 1] == [cell] for other in others) for i, cell in enumerate(row) if cell
    )
    return again * 4 > len(row)


def _is_units(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """A row under the header with a word wherever it stands above a number."""
    if len(row) != len(below[0]) or any(map(_VALUE.fullmatch, row)):
        return False
    if not "".join(row).strip("-:+"):  # a rule under the header
        return True
    above = [cell for cell, under in zip(row, below[0], strict=True) if _NUMBER.fullmatch(under)]
    return len(above) > 1 and not PLACEHOLDERS.issuperset(above) and not _is_record(row, below)
