"""From a sensor's columns to a valid table of events."""

import math
from collections.abc import Iterator
from functools import cache, reduce
from operator import and_
from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.addresses import parse_addresses
from swarmids.traffic.events import ICMP, SCHEMAS

LATEST_START = 1e11  # the year 5138; later ones cannot be written as a date
_EARLIEST_START = -86400  # a clock that was never set, in a zone east of Greenwich
BAD_TIME = "bad time"
_COUNTS = ("packets", "bytes", "sent_packets", "sent_bytes")


def build(
    kind: str, rows: pl.DataFrame, extra: pl.Schema | None = None, source: str | None = None
) -> pl.DataFrame:
    """A table of `SCHEMAS[kind]`, then the `extra` columns, less the rows that make no sense.

    `rows` has any of those columns, of any type that can be cast; the rest become null. Each end
    is given as text in any spelling, or as canonical text with its halves. Names may have any
    case and a final dot, and a port in HTTP. A row that is not true in `valid`, if there is such
    a column, is dropped too. `source` serves the rows that have none.
    """
    # Series are changed only where a cheap test shows the need, which it mostly does not.
    given, height = rows.to_dict(), rows.height
    for end in ("src", "dst"):
        if f"{end}_low" not in given:
            given[end], given[f"{end}_high"], given[f"{end}_low"] = parse_addresses(given[end])
    tests = [given["valid"]] if "valid" in given else []
    for name in ("src_port", "dst_port"):
        if name in given:
            port = given[name] if given[name].dtype.is_numeric() else given[name].cast(pl.Float64)
            if not _within(port, 0, 65535):
                tests.append(port.is_between(0, 65535).fill_null(True))
            if port.dtype.is_float():  # 52.691 is a port with a point between its thousands
                tests.append(port.eq_missing(port.floor()))
    table, nulls = {}, {}
    for name, dtype in {**SCHEMAS[kind], **(extra or {})}.items():
        if name in given:
            column = given[name]
            table[name] = column if column.dtype == dtype else column.cast(dtype, strict=False)
        else:
            if dtype not in nulls:
                nulls[dtype] = pl.Series(dtype=dtype).extend_constant(None, height)
            table[name] = nulls[dtype]
    for name in ("start", "src", "dst", "proto", "state"):
        if name in table and table[name].null_count():
            tests.append(table[name].is_not_null())
    if not _within(table["start"], _EARLIEST_START, LATEST_START):
        tests.append(table["start"].is_between(_EARLIEST_START, LATEST_START))
    # Sensors leave out the duration of a flow that took no time.
    for name, value in (("src_port", 0), ("dst_port", 0), ("duration", 0), ("source", source)):
        if name in table and value is not None and table[name].null_count():
            table[name] = table[name].fill_null(value)
    if "state" in table:
        for name, most in (("duration", LATEST_START), *((name, 1e30) for name in _COUNTS)):
            if not _within(table[name], 0, most):
                tests.append(table[name].is_finite().fill_null(True))
                table[name] = table[name].clip(0, most)
        icmp = (table["proto"] == ICMP[0]) | (table["proto"] == ICMP[1])
        if icmp.any():
            table["dst_port"] = table["dst_port"] * (~icmp).cast(pl.Int32)
    else:
        table["name"] = table["name"].to_frame("name").select(_name(kind)).to_series()
    events = pl.DataFrame(table)
    if all(test.all() and not test.null_count() for test in tests):
        return events
    return events.filter(reduce(and_, tests))


def causes(dropped: pl.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """Why `build` dropped these rows: each cause, with the `order` of its rows."""
    src, dst = (parse_addresses(dropped[end])["text"] for end in ("src", "dst"))
    timed = pl.col("start").is_between(_EARLIEST_START, LATEST_START).fill_null(False)
    cause = (
        pl.when(~timed)
        .then(pl.lit(BAD_TIME))
        .when(src.is_null() | dst.is_null())
        .then(pl.lit("bad address"))
        .otherwise(pl.lit("bad value"))
    )
    for (name,), rows in dropped.select("order", cause=cause).group_by("cause"):
        yield str(name), rows["order"].to_numpy()


def _within(numbers: pl.Series, least: float, most: float) -> bool:
    """Whether all that are not null are."""
    if numbers.null_count() == len(numbers):
        return True
    lowest: Any = numbers.min()
    highest: Any = numbers.max()
    total = numbers.sum() if numbers.dtype.is_float() else 0  # NaN hides from min and max
    return not math.isnan(total) and least <= lowest and highest <= most


@cache
def _name(kind: str) -> pl.Expr:
    name = pl.col("name").str.to_lowercase()
    if kind == "http":
        name = name.str.replace(r"^(?:\[(.*)\](?::\d*)?|([^:]*):\d*)$", "${1}${2}")
    name = name.str.strip_suffix(".")
    return pl.when(name != "").then(name)
