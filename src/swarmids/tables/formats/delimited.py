"""CSV and its kin. Polars parses each regular block; the others are split line by line."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.formats.cells import decimal_mark, fold
from swarmids.tables.formats.dialect import SPACES, Dialect, find_dialect
from swarmids.tables.formats.headers import Headers
from swarmids.tables.formats.table import (
    UNREADABLE,
    Damage,
    Table,
    Wanted,
    check_width,
    column_names,
    head_rows,
)
from swarmids.tables.formats.text import first_lines

log = logging.getLogger(__name__)

_DIALECT_LINES = 120
_DIALECT_BYTES = 1 << 17  # a wide table needs fewer lines
_MAX_CELL_BYTES = 1 << 17  # of a quoted cell with line breaks
_TOTAL = re.compile(rb'(?<=\n)("?(grand )?(totals?|sum)"?[,;\t|]).*+[\s,;|]*+\Z', re.IGNORECASE)
_NEWLINE = ord("\n")


def read_delimited(name: str, first: bytes, rest: Iterator[bytes]) -> Table:
    count = min(_DIALECT_LINES, first.count(b"\n", 0, _DIALECT_BYTES) + 8)
    lines = first_lines(first, count).decode(errors="replace").split("\n")[:-1]
    dialect = find_dialect(lines)
    if dialect is None:
        raise InputError(f"{name} is empty. Give a table with one record on each line.")
    above = sum(map(bool, map(str.strip, lines[: dialect.first_line]))) - bool(dialect.header)
    if above:
        log.info("%s: %d line(s) above the records are titles or units.", name, above)
    return delimited_table(name, dialect, first, rest)


def delimited_table(name: str, dialect: Dialect, first: bytes, rest: Iterator[bytes]) -> Table:
    check_width(name, dialect.width)
    whole, first = first, first[len(first_lines(first, dialect.first_line)) :]
    start = first_lines(first, head_rows(dialect.width))
    everything = dict.fromkeys(range(dialect.width), False)
    head = _parse(start, dialect, everything, Damage(name, ""), 0)[0]
    head = head.drop(UNREADABLE, strict=False)
    if not dialect.header:
        for _, names in Headers(name, dialect, head).within(first):
            log.info("%s: its header is among its records.", name)
            return delimited_table(name, replace(dialect, header=names), whole, rest)
    # Semicolons are the separator of the countries that write a decimal comma.
    semicolons = dialect.separator == ";" and dialect.width > 1
    unsure = semicolons or (dialect.separator != "," and re.search(rb"\d,\d", start))
    decimal = decimal_mark(head) or (None if unsure else ".")
    # pandas writes 0, 1, 2, ... above a table that had no header.
    has_header = list(dialect.header) not in ([], list(map(str, everything)))
    numbered = [f"column_{position + 1}" for position in everything]
    return Table(
        name,
        column_names(dialect.header) if has_header else numbered,
        head,
        partial(_frames, Headers(name, dialect, head), decimal, chain([first], rest)),
        has_header,
        decimal,
    )


def _frames(
    headers: Headers, decimal: str | None, blocks: Iterable[bytes], wanted: Wanted
) -> Iterator[pl.DataFrame]:
    name, dialect = headers.name, headers.dialect
    if decimal != ".":  # read all as text, since Polars would take 1.234 for a fraction
        wanted = dict.fromkeys(wanted, False)
    damage = Damage(name, f"do not have the table's {dialect.width} fields")
    line, records = dialect.first_line + 1, 0
    for block in _whole_records(blocks, dialect.quote.encode()):
        total = _TOTAL.search(block, max(0, len(block) - _MAX_CELL_BYTES))
        # If several records begin with "total", that is a category.
        if total and block.count(b"\n" + total[1]) == 1:
            log.info("%s: a row of totals is no record.", name)
            block = block[: total.start()] + b"\n" * total[0].count(b"\n")
        frame, lines = _parse(block, dialect, wanted, damage, line, headers)
        line += lines
        records += frame.height
        damage.check(records)
        if frame.height:
            yield frame
    damage.report()


def _whole_records(blocks: Iterable[bytes], quote: bytes) -> Iterator[bytes]:
    """The blocks, cut again so that none ends within a quoted cell."""
    rest = b""
    for block in blocks:
        block = rest + block
        end = len(block)
        still_open = quote in block and block.count(quote) % 2
        while still_open and end > max(0, len(block) - _MAX_CELL_BYTES):
            start = block.rfind(b"\n", 0, end - 1) + 1
            still_open ^= block.count(quote, start, end) % 2
            end = start
        end = len(block) if still_open else end
        rest = block[end:]
        yield block[:end]
    if rest:
        yield rest


def _parse(
    block: bytes,
    dialect: Dialect,
    wanted: Wanted,
    damage: Damage,
    line: int,
    headers: Headers | None = None,
) -> tuple[pl.DataFrame, int]:
    """The wanted columns of a block that starts on `line`, and the number of its lines."""
    frame = _regular_frame(block, dialect, wanted)
    if frame is not None and any(c.dtype == pl.Float64 and not c.has_nulls() for c in frame):
        return frame, frame.height  # each row has a number, so none is blank or a header
    size, block = len(block), headers.removed(block, line) if headers else block
    if frame is not None and len(block) == size and _holds_only_records(frame, dialect):
        return frame, frame.height
    lines = block.decode(errors="replace").split("\n")[:-1]
    records = list(_records(lines, dialect, damage, line))
    columns = {str(i): [cells[i] or None for cells in records] for i in sorted(wanted)}
    frame = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    if not all(map(any, records)):
        frame = frame.with_columns(pl.Series(UNREADABLE, [not any(cells) for cells in records]))
    return frame, len(lines)


def _regular_frame(block: bytes, dialect: Dialect, wanted: Wanted) -> pl.DataFrame | None:
    if block and dialect.separator != SPACES and _is_regular(block, dialect):
        for kinds in (wanted, dict.fromkeys(wanted, False)):
            with suppress(pl.exceptions.PolarsError):
                return _read_csv(block, dialect, kinds)
    return None


def _is_regular(block: bytes, dialect: Dialect) -> bool:
    """Whether each line has the table's width. Polars does not check what it need not parse."""
    text = np.frombuffer(block, np.uint8)
    separators = text == ord(dialect.separator)
    ends = np.flatnonzero(text == _NEWLINE)
    if dialect.quote.encode() in block:
        quoted = np.logical_xor.accumulate(text == ord(dialect.quote))
        if quoted[ends].any() or f"{dialect.separator} {dialect.quote}".encode() in block:
            return False
        separators &= ~quoted
    # Narrow sums are far quicker. One that wraps around is too low, which the total gives away.
    each, starts = dialect.width - 1, np.r_[0, ends[:-1] + 1]
    counts = np.add.reduceat(separators.view(np.uint8), starts, dtype=np.min_scalar_type(each))
    return bool((counts == each).all()) and np.count_nonzero(separators) == each * len(ends)


def _read_csv(block: bytes, dialect: Dialect, wanted: Wanted) -> pl.DataFrame:
    return pl.read_csv(
        block,
        has_header=False,
        columns=sorted(wanted),
        schema={str(i): pl.Float64 if wanted.get(i) else pl.String for i in range(dialect.width)},
        separator=dialect.separator,
        quote_char=dialect.quote,
        encoding="utf8" if block.isascii() else "utf8-lossy",
    )


def _holds_only_records(frame: pl.DataFrame, dialect: Dialect) -> bool:
    """False if a row may be an empty one, or the header again."""
    cells = pl.all().cast(pl.String).str.strip_chars().fill_null("")
    if frame.select(pl.all_horizontal(cells == "").any()).item():
        return False
    first = frame.to_series()
    if not dialect.header or first.dtype != pl.String:
        return True
    name = dialect.header[int(first.name)].strip().lower()
    return not (first.str.strip_chars().str.to_lowercase() == name).any()


def _records(
    lines: Sequence[str], dialect: Dialect, damage: Damage, line: int
) -> Iterator[Sequence[str]]:
    width = dialect.width
    header = [fold(cell) for cell in dialect.header]
    # A separator at the end of the header adds a column that records need not have.
    least = max((i + 1 for i, name in enumerate(header) if name), default=width)
    for at, cells in dialect.rows(lines):
        if header and all(fold(a) == b for a, b in zip(cells, header, strict=False)):
            continue
        if len(cells) == width:
            yield cells
        elif len(cells) >= least and not any(map(str.strip, cells[width:])):
            yield cells + [""] * (width - len(cells))
        else:
            damage.note(line + at)
            yield [""] * width
