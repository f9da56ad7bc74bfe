"""Excel workbooks. A sheet has titles and empty rows as CSV has, so it is read as CSV.

Rows are streamed. Readers that fill a sheet's whole rectangle abort on one far cell.
"""

import csv
import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, BinaryIO

from swarmids.support.errors import InputError
from swarmids.tables.formats.cells import fold
from swarmids.tables.formats.delimited import read_delimited
from swarmids.tables.formats.table import Table

log = logging.getLogger(__name__)

MAX_BYTES = 1 << 30  # unpacked: some 25 million cells, which take minutes
MAX_TEXT_BYTES = 128 << 20  # of the table of texts and the styles, which are held whole
_LAST_ROW = 1 << 20  # Excel's
_FIRST_ROWS = 2000  # these tell which columns are the table's
_BLOCK_CHARACTERS = 1 << 20

Row = tuple[Any, ...]


def read_workbook(name: str, file: BinaryIO) -> Iterator[Table]:
    """The largest visible sheet, and the others that have its columns, in the workbook's order."""
    with _intact(name):
        sizes = _sheets(name, file)
    tables = {}
    for sheet in sizes:
        title = f"{name}/{sheet.title}" if len(sizes) > 1 else name
        blocks = _blocks(title, sheet)
        tables[sheet] = read_delimited(title, next(blocks), blocks)
    columns = set(map(fold, tables[max(sizes, key=sizes.__getitem__)].columns))
    for table in tables.values():
        if set(map(fold, table.columns)) == columns:
            yield table
        else:
            log.warning("%s has other columns than the largest sheet, and is not read.", table.name)


def _sheets(name: str, file: BinaryIO) -> dict[Any, int]:
    """The sheets that hold something, each with its size."""
    from openpyxl.reader.excel import ExcelReader

    reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
    sizes = {part.filename: part.file_size for part in reader.archive.infolist()}
    held = sum(size for part, size in sizes.items() if part.endswith(("Strings.xml", "styles.xml")))
    for part, used, limit in (
        ("cells", sum(sizes.values()), MAX_BYTES),
        ("texts and styles", held, MAX_TEXT_BYTES),
    ):
        if used > limit:
            raise InputError(
                f"{name} has more than {limit >> 20:,} MB of {part}, the limit. Save it as CSV."
            )
    with warnings.catch_warnings(action="ignore"):  # of styles and extensions
        reader.read()
    size = {sheet.name: sizes.get(part.target, 0) for sheet, part in reader.parser.find_sheets()}
    for sheet in reader.wb.worksheets:
        sheet.reset_dimensions()  # the size that a sheet declares is often wrong
    sheets = [sheet for sheet in reader.wb.worksheets if next(_rows(sheet), None)]
    if not sheets:
        raise InputError(f"{name} is empty. Give a table with one record in each row.")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    return {sheet: size[sheet.title] for sheet in visible or sheets}


def _rows(sheet: Any) -> Iterator[Row]:
    rows = sheet.iter_rows(max_row=_LAST_ROW, values_only=True)
    return (row for row in rows if row.count(None) < len(row))


def _blocks(name: str, sheet: Any) -> Iterator[bytes]:
    """The sheet as CSV, in the columns of its first rows. A lone cell makes no column."""
    with _intact(name):
        start = islice(_rows(sheet), _FIRST_ROWS)
        filled = [[i for i, cell in enumerate(row) if cell is not None] for row in start]
        columns = sorted(set().union(*([row for row in filled if len(row) > 1] or filled)))
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        outside = 0
        for row in _rows(sheet):
            cells = [row[i] if i < len(row) else None for i in columns]
            outside += len(row) - row.count(None) - len(cells) + cells.count(None)
            writer.writerow(cells)
            if text.tell() > _BLOCK_CHARACTERS:
                yield text.getvalue().encode()
                text.truncate(text.seek(0))
        yield text.getvalue().encode()
    if outside:
        log.info("%s: %d cell(s) beside the table are not read.", name, outside)


@contextmanager
def _intact(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{name} needs more memory than there is. Save it as CSV.") from None
    except Exception as error:  # openpyxl has no error of its own for damage
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} is a damaged workbook ({cause}). Save it again.") from None
