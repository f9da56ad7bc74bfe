"""From a table to the matrix of numbers that kernels read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from swarmids.support.errors import InputError
from swarmids.support.threads import row_blocks

# Infinities become this, which keeps their order and leaves room to square and sum them.
LARGEST = float(np.finfo(np.float32).max)
BLOCK_CELLS = 2**16


@dataclass(frozen=True)
class Column:
    """A feature's name and, for text, the values that training saw. A code is a position there."""

    name: str
    categories: tuple[str, ...] | None = None


def learn_columns(table: pl.DataFrame) -> tuple[Column, ...]:
    return tuple(
        Column(series.name, _in_order(series.drop_nulls().unique()))
        if series.dtype == pl.String
        else Column(series.name)
        for series in table
    )


def _in_order(values: pl.Series) -> tuple[str, ...]:
    # Letter case must not reorder the codes, or a file in other case would give other scores.
    return tuple(sorted(values, key=lambda value: (value.casefold(), value)))


def levels_of(columns: Sequence[Column]) -> np.ndarray:
    """The number of categories in each column; 0 marks a numeric one."""
    return np.array([len(column.categories or ()) for column in columns], dtype=np.int64)


def encode(table: pl.DataFrame, columns: Sequence[Column]) -> np.ndarray:
    """The named columns as a row-major float64 matrix. Missing and unseen values are NaN."""
    check_present(table.columns, columns)
    try:
        numbers = [_as_number(column, table[column.name]).to_numpy() for column in columns]
    except pl.exceptions.InvalidOperationError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"A column that was numeric in training holds text: {cause}") from None
    # Polars' own row-major export is several times slower than filling blocks that stay in cache.
    matrix = np.empty((table.height, len(columns)))
    for rows in row_blocks(table.height, max(BLOCK_CELLS // max(len(columns), 1), 1024)):
        block = matrix[rows]
        for position, values in enumerate(numbers):
            block[:, position] = values[rows]
        bounded(block)
    return matrix


def check_present(names: Iterable[str], columns: Sequence[Column]) -> None:
    present = set(names)
    if missing := [column.name for column in columns if column.name not in present]:
        raise InputError(f"The model needs columns that the input lacks: {', '.join(missing)}.")


def bounded(matrix: np.ndarray) -> np.ndarray:
    """The matrix, clipped in place to `LARGEST`."""
    return np.clip(matrix, -LARGEST, LARGEST, out=matrix)


def _as_number(column: Column, values: pl.Series) -> pl.Series:
    if column.categories is not None:
        values = values.cast(pl.String).cast(pl.Enum(column.categories), strict=False).to_physical()
    return values.cast(pl.Float64)
