"""Excel workbooks. A sheet has titles and empty rows as CSV has, so it is read as CSV."""

import logging
from pathlib import Path

import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.formats.delimited import read_delimited
from swarmids.tables.formats.table import Table

log = logging.getLogger(__name__)


def read_workbook(name: str, path: Path) -> Table:
    """The largest visible sheet."""
    import fastexcel

    try:
        book = fastexcel.read_excel(path.read_bytes())
        sheets = [
            book.load_sheet(title, header_row=None, dtypes="string") for title in book.sheet_names
        ]
        sheet = max(sheets, key=lambda s: (s.visible == "visible", s.height * s.width))
        words = sheet.to_polars()
        # As text, numbers come rounded to nine decimals.
        exact = book.load_sheet(sheet.name, header_row=None, dtypes="float").to_polars()
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name} is a damaged workbook ({cause}). Save it again.") from None
    if sum(other.height > 0 for other in sheets) > 1:
        log.warning("%s: only its largest sheet, %r, is read.", name, sheet.name)
    cells = pl.DataFrame(list(map(_exact_text, words, exact)))
    text = cells.write_csv(include_header=False) if cells.width else ""
    return read_delimited(name, text.encode(), iter(()))


def _exact_text(words: pl.Series, numbers: pl.Series) -> pl.Series:
    rounded = (words.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, words)
