"""Tells a file's form from its content."""

from collections.abc import Iterator
from pathlib import Path

from swarmids.tables.formats import parquet
from swarmids.tables.formats.arff import is_arff, read_arff
from swarmids.tables.formats.delimited import read_delimited
from swarmids.tables.formats.files import ZIP, contents, opened
from swarmids.tables.formats.json_lines import is_json, read_json_lines
from swarmids.tables.formats.table import Table
from swarmids.tables.formats.text import line_blocks
from swarmids.tables.formats.workbook import read_workbook


def open_tables(path: Path, name: str) -> Iterator[Table]:
    """The tables in a file. Each can be read until the next is asked for."""
    for content in contents(path, name):
        if content.start.startswith((parquet.MAGIC, ZIP)):
            with content.on_disk() as copy, opened(copy) as file:
                if content.start.startswith(ZIP):
                    yield from read_workbook(content.name, file)
                else:
                    yield parquet.read_parquet(content.name, file)
        else:
            blocks = line_blocks(content)
            first = next(blocks, b"")
            read = read_json_lines if is_json(first) else read_delimited
            yield (read_arff if is_arff(first) else read)(content.name, first, blocks)
