"""Parquet, a batch at a time. Arrow decodes it, since Polars aborts the process on some damage."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.formats.table import Table, Wanted, check_width, column_names, head_rows
from swarmids.tables.formats.typed import flattened, plain_columns

MAGIC = b"PAR1"
_BATCH_CELLS = 4_000_000
_BATCH_ROWS = 1 << 17


def read_parquet(name: str, stream: BinaryIO) -> Table:
    with _intact(name):
        file = _opened(stream)
        schema = file.schema_arrow
        empty = _as_frame(_no_records(schema))
        # A nested field gives several columns.
        fields = [
            (field, column)
            for field in schema.names
            for column in flattened(empty[[field]].lazy()).collect_schema()
        ]
    names = [column for _, column in fields]
    check_width(name, len(names))

    def batches(wanted: Wanted, rows: int) -> Iterator[pl.DataFrame]:
        needed, count = list(dict.fromkeys(fields[i][0] for i in wanted)), 0
        with _intact(name):
            # Each of Arrow's threads maps memory of its own, which costs more than decoding does.
            for batch in file.iter_batches(rows, columns=needed, use_threads=False):
                frame = flattened(_as_frame(batch).lazy())
                count += batch.num_rows
                yield plain_columns(frame, wanted, names).collect()
            if count != file.metadata.num_rows:
                raise ValueError(f"{count:,} of its {file.metadata.num_rows:,} records are there")

    def blocks(wanted: Wanted) -> Iterator[pl.DataFrame]:
        return batches(wanted, min(_BATCH_ROWS, _BATCH_CELLS // len(wanted)))

    as_text = dict.fromkeys(range(len(names)), False)
    none = pl.DataFrame(schema=dict.fromkeys(map(str, as_text), pl.String))
    head = next(batches(as_text, head_rows(len(names))), none)
    return Table(name, column_names(names), head, blocks)


def _as_frame(batch: Any) -> pl.DataFrame:
    """Polars takes what Arrow gives on trust, so it gets checked values and no metadata."""
    batch.validate(full=True)
    plain = [getattr(column, "storage", column) for column in batch.columns]  # of extension types
    return pl.DataFrame(batch.from_arrays(plain, batch.schema.names))


def _no_records(schema: Any) -> Any:
    """An empty batch. Arrow's `empty_table` would import pandas, which is slow."""
    import pyarrow as pa

    return pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], schema.names)


def _opened(stream: BinaryIO) -> Any:
    from pyarrow.parquet import ParquetFile

    leaves = ParquetFile(stream).schema
    # As a dictionary, a long text that every record repeats is held once.
    text = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    return ParquetFile(
        stream,
        read_dictionary=text,
        buffer_size=1 << 18,
        pre_buffer=False,
        page_checksum_verification=True,
    )


@contextmanager
def _intact(name: str) -> Iterator[None]:
    from pyarrow import ArrowException

    polars_errors = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
    try:
        yield
    except (ArrowException, OSError, ValueError, MemoryError, *polars_errors) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} is a damaged Parquet file ({cause}). Export it again.") from None
