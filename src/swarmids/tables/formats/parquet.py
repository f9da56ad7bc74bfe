"""Parquet, read a slice at a time so that the file is never mapped whole for long."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.formats.table import Table, Wanted, check_width, column_names, head_rows
from swarmids.tables.formats.typed import flattened, plain_columns

MAGIC = b"PAR1"
_SLICE_CELLS = 8_000_000
_SLICE_ROWS = 1 << 18


def read_parquet(name: str, path: Path) -> Table:
    with _intact(name):
        file = flattened(pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False))
        names = file.collect_schema().names()
        check_width(name, len(names))
        as_text = dict.fromkeys(range(len(names)), False)
        head = plain_columns(file.head(head_rows(len(names))), as_text).collect()
        rows = file.select(pl.len()).collect().item()

    def blocks(wanted: Wanted) -> Iterator[pl.DataFrame]:
        step = min(_SLICE_ROWS, _SLICE_CELLS // len(wanted))
        for start in range(0, rows, step):
            with _intact(name):
                yield plain_columns(file.slice(start, step), wanted).collect()

    return Table(name, column_names(names), head, blocks)


@contextmanager
def _intact(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name} is a damaged Parquet file ({cause}). Export it again.") from None
