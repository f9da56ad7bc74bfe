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
from swarmids.tables.formats.delimited import read_delimited
from swarmids.tables.formats.table import Table

log = logging.getLogger(__name__)

MAX_TEXT_BYTES = 256 << 20  # of the parts other than sheets, which are held whole
_LAST_ROW = 1 << 20  # Excel's
_FIRST_ROWS = 2000  # these tell which columns are the table's
_BLOCK_CHARACTERS = 4 << 20

Row = tuple[Any, ...]


def read_workbook(name: str, file: BinaryIO) -> Table:
    """The largest visible sheet."""
    with _intact(name):
        sheet = _largest_sheet(name, file)
    blocks = _blocks(name, sheet)
    return read_delimited(name, next(blocks, b""), blocks)


def _largest_sheet(name: str, file: BinaryIO) -> Any:
    from openpyxl.reader.excel import ExcelReader

    reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
    sizes = {part.filename: part.file_size for part in reader.archive.infolist()}
    held = sum(size for part, size in sizes.items() if part.endswith(("Strings.xml", "styles.xml")))
    if held > MAX_TEXT_BYTES:
        raise InputError(
            f"{name} has more than {MAX_TEXT_BYTES >> 20} MB of text and styles, the limit. "
            "Save it as CSV."
        )
    with warnings.catch_warnings(action="ignore"):  # of styles and extensions
        reader.read()
    size = {sheet.name: sizes.get(part.target, 0) for sheet, part in reader.parser.find_sheets()}
    for sheet in reader.wb.worksheets:
        sheet.reset_dimensions()  # the size that a sheet declares is often wrong
    sheets = [sheet for sheet in reader.wb.worksheets if next(_rows(sheet), None)]
    if not sheets:
        raise InputError(f"{name} is empty. Give a table with one record in each row.")
    largest = max(sheets, key=lambda sheet: (sheet.sheet_state == "visible", size[sheet.title]))
    if len(sheets) > 1:
        log.warning("%s: only its largest sheet, %r, is read.", name, largest.title)
    return largest


def _rows(sheet: Any) -> Iterator[Row]:
    rows = sheet.iter_rows(max_row=_LAST_ROW, values_only=True)
    return (row for row in rows if row.count(None) < len(row))


def _blocks(name: str, sheet: Any) -> Iterator[bytes]:
    """The sheet as CSV, in the columns that its first rows fill."""
    with _intact(name):
        start = islice(_rows(sheet), _FIRST_ROWS)
        columns = sorted({i for row in start for i, cell in enumerate(row) if cell is not None})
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
        log.warning("%s: %d cell(s) beside the table are not read.", name, outside)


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
