"""A program that writes each sheet of the workbook on its standard input as CSV.

Its arguments are the reader, a folder, and the most bytes to hold and to write. It prints a list of
the sheets, or the `problem`, which is null if they did not fit. It imports nothing of swarmids, so
that it starts at once.
"""

import csv
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

_LAST_ROW = 1 << 20  # Excel's
_FIRST_ROWS = 2000  # these tell which columns are the table's

Rows = Iterable[Sequence[Any]]  # an empty cell is ""
Sheets = Iterator[tuple[str, bool, Rows]]  # the title, and whether the sheet is visible


def whole(file: BinaryIO) -> Sheets:
    """calamine is fast, but fills a sheet's whole rectangle, and aborts if that does not fit."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    def rows(title: str) -> Rows:
        sheet = book.get_sheet_by_name(title)
        for row in sheet.iter_rows() if sheet.height else ():
            if row.count("") < len(row):
                yield [int(c) if type(c) is float and c.is_integer() else c for c in row]

    book = CalamineWorkbook.from_filelike(file)
    for sheet in book.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet:
            yield sheet.name, sheet.visible == SheetVisibleEnum.Visible, rows(sheet.name)


def streamed(file: BinaryIO) -> Sheets:
    """openpyxl is several times slower, and holds one row at a time."""
    sys.modules["numpy"] = None  # type: ignore[assignment]  # its threads would not fit the cap
    from openpyxl import load_workbook

    def rows(sheet: Any) -> Rows:
        sheet.reset_dimensions()  # the size that a sheet declares is often wrong
        for row in sheet.iter_rows(max_row=_LAST_ROW, values_only=True):
            if row.count(None) < len(row):
                yield ["" if cell is None else cell for cell in row]

    for sheet in load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets:
        yield sheet.title, sheet.sheet_state == "visible", rows(sheet)


def write(rows: Rows, path: Path, most_bytes: int) -> int:
    """The table, in the columns of its first rows. Gives the number of cells beside it."""
    rows = iter(rows)
    start = list(islice(rows, _FIRST_ROWS))
    filled = [[i for i, cell in enumerate(row) if cell != ""] for row in start]
    # A row with one cell, such as a title, adds no column to the table.
    columns = sorted(set().union(*([row for row in filled if len(row) > 1] or filled)))
    outside = 0
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for row in chain(start, rows):
            cells = row
            if columns[-1] + 1 != len(columns) or len(row) != len(columns):
                cells = [row[i] if i < len(row) else "" for i in columns]
                outside += len(row) - row.count("") - len(cells) + cells.count("")
            if (most_bytes := most_bytes - writer.writerow(cells)) < 0:
                raise OverflowError("its cells repeat more text than the limit")
    return outside


def _cap_memory(most: int) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if not 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] < most:
            resource.setrlimit(resource.RLIMIT_AS, (most, most))


def main(reader: str, folder: str, most_memory: str, most_bytes: str) -> dict[str, Any]:
    _cap_memory(int(most_memory))
    sys.stdin.buffer.seek(0)
    sheets, left = [], int(most_bytes)
    try:
        found = {"whole": whole, "streamed": streamed}[reader](sys.stdin.buffer)
        for number, (title, visible, rows) in enumerate(found):
            path = Path(folder, f"{number}.csv")
            outside = write(rows, path, left)
            if size := path.stat().st_size:
                sheets.append([title, str(path), visible, size, outside])
                left -= size
    except (MemoryError, OverflowError):
        return {"problem": None}
    except Exception as error:  # neither library has one error for all damage
        cause = str(error).partition("\n")[0] or type(error).__name__
        return {"problem": None if "limit exceeded" in cause else cause}  # calamine's, on cells
    return {"sheets": sheets}


if __name__ == "__main__":
    json.dump(main(*sys.argv[1:]), sys.stdout)
