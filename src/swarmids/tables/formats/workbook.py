"""Excel workbooks. A sheet has titles and empty rows as CSV has, so it is read as CSV.

Another process does the converting, since one far cell is enough to abort the fast reader.
"""

import json
import logging
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

from swarmids.support.errors import InputError
from swarmids.tables.formats import sheets_to_csv
from swarmids.tables.formats.cells import fold
from swarmids.tables.formats.delimited import read_delimited
from swarmids.tables.formats.table import Table

log = logging.getLogger(__name__)

MAX_BYTES = 1 << 30  # unpacked: some 25 million cells
MAX_TEXT_BYTES = 128 << 20  # of the table of texts and the styles, which are held whole
_BASE_MEMORY, _MEMORY_PER_BYTE = 512 << 20, 5  # a filled sheet fits; a mostly empty one does not
_BLOCK_BYTES = 1 << 22


class Worksheet(NamedTuple):
    title: str
    csv: str  # a path
    visible: bool
    size: int
    outside: int  # cells beside the table


def read_workbook(name: str, file: BinaryIO) -> Iterator[Table]:
    """The largest visible sheet, and the others that have its columns, in the workbook's order."""
    with TemporaryDirectory(prefix="swarmids-", ignore_cleanup_errors=True) as folder:
        sheets = _converted(name, file, folder)
        if not sheets:
            raise InputError(f"{name} is empty. Give a table with one record in each row.")
        sheets = [sheet for sheet in sheets if sheet.visible] or sheets
        tables = {}
        for sheet in sheets:
            title = f"{name}/{sheet.title}" if len(sheets) > 1 else name
            blocks = _blocks(title, sheet)
            tables[sheet] = read_delimited(title, next(blocks), blocks)
        columns = set(map(fold, tables[max(sheets, key=lambda sheet: sheet.size)].columns))
        for table in tables.values():
            if set(map(fold, table.columns)) == columns:
                yield table
            else:
                log.warning(
                    "%s has other columns than the largest sheet, and is not read.", table.name
                )


def _converted(name: str, file: BinaryIO, folder: str) -> list[Worksheet]:
    """The sheets that hold something."""
    memory = _BASE_MEMORY + _MEMORY_PER_BYTE * _unpacked_size(name, file)
    for reader in ("whole", "streamed"):
        program = [sys.executable, "-P", sheets_to_csv.__file__]
        done = subprocess.run(
            [*program, reader, folder, str(memory), str(MAX_BYTES)],
            stdin=file, capture_output=True, check=False,
        )  # fmt: skip
        said = {} if done.returncode else json.loads(done.stdout.splitlines()[-1])
        if "sheets" in said:
            return [Worksheet(*sheet) for sheet in said["sheets"]]
        if said.get("problem"):
            raise InputError(f"{name} is a damaged workbook ({said['problem']}). Save it again.")
    raise InputError(f"{name} is too large to read as a workbook. Save it as CSV.")


def _unpacked_size(name: str, file: BinaryIO) -> int:
    with zipfile.ZipFile(file) as archive:
        sizes = {part.filename: part.file_size for part in archive.infolist()}
    held = sum(size for part, size in sizes.items() if part.endswith(("Strings.xml", "styles.xml")))
    for part, used, limit in (
        ("cells", sum(sizes.values()), MAX_BYTES),
        ("texts and styles", held, MAX_TEXT_BYTES),
    ):
        if used > limit:
            raise InputError(
                f"{name} has more than {limit >> 20:,} MB of {part}, the limit. Save it as CSV."
            )
    return sum(sizes.values())


def _blocks(name: str, sheet: Worksheet) -> Iterator[bytes]:
    with Path(sheet.csv).open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            yield block
    if sheet.outside:
        log.info("%s: %d cell(s) beside the table are not read.", name, sheet.outside)
