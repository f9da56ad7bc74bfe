"""Blocks of whole lines as columns of text, in which one bad line costs only itself."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from swarmids.support.errors import InputError

_TIME_FORMATS = (
    "%Y-%m-%dT%H:%M:%S%.f%#z",
    "%Y/%m/%d %H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f%#z",
    "%Y/%m/%d.%H:%M:%S%.f",
)


@dataclass(frozen=True)
class Header:
    """The line of a log that names its columns."""

    names: tuple[str, ...]  # in lower case
    separator: str
    exact: bool = False  # as Zeek writes: no padding or quotes, and no cell is ever empty

    def cells(self, block: bytes, wanted: Collection[str]) -> pl.DataFrame:
        """The wanted columns, null where absent or unset, and `whole`: if no cell is amiss."""
        # A spare column catches rows that are too long, as when two half lines are joined.
        width = len(self.names) + 1
        places = {
            name: self.names.index(name.lower()) for name in wanted if name.lower() in self.names
        }
        rows = pl.read_csv(
            self.separator.join(map(str, range(width))).encode() + b"\n" + block,
            columns=sorted({0, 1, *places.values(), width - 2, width - 1}),
            separator=self.separator,
            comment_prefix="#" if self.exact else None,
            quote_char=None,
            infer_schema=False,
            truncate_ragged_lines=True,
            encoding="utf8-lossy",
        )
        whole = pl.col(str(width - 1)).is_null()
        if self.exact:
            whole &= pl.col(str(width - 2)).is_not_null()
        else:
            rows = rows.select(pl.all().str.strip_chars(' "\xa0\r').replace("", None))
        cells = {name: pl.col(str(place)) for name, place in places.items()}
        found = {name: pl.when(cell != "-").then(cell) for name, cell in cells.items()}
        return (
            rows.lazy()
            .filter(pl.any_horizontal(pl.all().is_not_null()))
            .with_columns(
                whole=whole, **{name: found.get(name, pl.lit(None, pl.String)) for name in wanted}
            )
            .select("whole", *wanted)
            .collect()
        )


def json_cells(block: bytes, schema: Mapping[str, pl.DataType]) -> tuple[pl.DataFrame, int]:
    """The named keys of each line's object, and how many lines were not JSON."""
    try:
        return pl.read_ndjson(block, schema=schema, ignore_errors=True), 0
    except pl.exceptions.PolarsError:
        lines = pl.Series(block.decode(errors="replace").split("\n")).str.strip_chars()
    lines = lines.filter(lines != "")
    # Written anew, since this parser takes numbers that the reader below does not.
    sound = lines.filter(lines.str.starts_with("{")).str.json_path_match("$").drop_nulls()
    if sound.is_empty():
        return pl.DataFrame(schema=schema), len(lines)
    rows = pl.read_ndjson("\n".join(sound).encode(), schema=schema, ignore_errors=True)
    return rows, len(lines) - len(sound)


def epoch_seconds(text: pl.Series) -> pl.Series:
    """Times given as seconds or milliseconds since 1970, or as dates. No zone means UTC."""
    seconds = text.cast(pl.Float64, strict=False)
    seconds = seconds.zip_with(seconds.fill_null(0) < 1e11, seconds / 1000)
    for spelling in _TIME_FORMATS:
        if seconds.null_count() == text.null_count():
            break
        dates = text.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
        seconds = seconds.fill_null(dates.dt.epoch("us") / 1e6)
    return seconds


def require(needed: Iterable[str], present: Collection[str], kind: str) -> None:
    missing = [name for name in needed if name.lower() not in present]
    if missing:
        raise InputError(
            f"it lacks fields that flow features need: {', '.join(missing)}. "
            f"Give {kind} with those fields."
        )
