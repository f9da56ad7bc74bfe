"""What the forms with types of their own share: each column becomes numbers or text."""

from collections.abc import Sequence

import polars as pl

from swarmids.tables.formats.table import Wanted


def flattened(frame: pl.LazyFrame) -> pl.LazyFrame:
    """The frame with each nested field as a column, named like `flow.bytes`."""
    while nested := [name for name, kind in frame.collect_schema().items() if kind == pl.Struct]:
        frame = frame.unnest(nested, separator=".")
    return frame


def plain_columns(frame: pl.LazyFrame, wanted: Wanted, names: Sequence[str]) -> pl.LazyFrame:
    """The wanted columns of a table with these `names`, of which the frame may hold a part."""
    kinds = frame.collect_schema()
    places = {name: at for at, name in enumerate(kinds)}
    return frame.select(
        _plain(pl.nth(places[names[i]]), kinds[names[i]], wanted[i]).alias(str(i)) for i in wanted
    )


def _plain(column: pl.Expr, kind: pl.DataType, numeric: bool) -> pl.Expr:
    if kind == pl.Duration:
        column, kind = column.dt.total_microseconds() / 1e6, pl.Float64()
    if numeric and (kind.is_numeric() or kind == pl.Boolean):
        return column.cast(pl.Float64)
    if kind.is_nested():
        return pl.struct(column.alias("items")).struct.json_encode()
    if kind == pl.Binary:
        return column.bin.encode("hex")
    return column.cast(pl.String)
