"""From a sensor's columns to a valid table of events."""

import math
import re
from collections.abc import Iterator
from functools import cache, reduce
from operator import and_
from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.addresses import parse_addresses
from swarmids.traffic.events import ICMP, PROTOCOL_NUMBERS, SCHEMAS

FIN, SYN, RST, ACK = 0x01, 0x02, 0x04, 0x10
LARGEST_SYN = 84  # IP bytes, with the usual options and over IPv6
LATEST_START = 1e11  # the year 5138; later ones cannot be written as a date
_EARLIEST_START = -86400  # a clock that was never set, in a zone east of Greenwich
BAD_TIME = "bad time"
_COUNTS = ("packets", "bytes", "sent_packets", "sent_bytes")
_PROTOCOL = re.compile(r"[a-z0-9](?:[a-z0-9_./+-]{0,30}[a-z0-9+])?")
_PROTOCOLS = {str(code): name for name, code in PROTOCOL_NUMBERS.items()} | {
    **dict.fromkeys(("icmp6", "icmpv6", "ipv6icmp"), "ipv6-icmp"),
    **{"47": "gre", "50": "esp", "51": "ah"},
}


def build(
    kind: str, rows: pl.DataFrame, extra: pl.Schema | None = None, source: str | None = None
) -> pl.DataFrame:
    """A table of `SCHEMAS[kind]`, then the `extra` columns, less the rows that make no sense.

    `rows` has any of those columns, of any type that can be cast; the rest become null. Each end
    is given as text in any spelling, or as canonical text with its halves. Names may have any
    case and a final dot, and a port in HTTP. A row that is not true in `sound`, if there is such
    a column, is dropped too. `source` serves the rows that have none.
    """
    # Series are changed only where a cheap test shows the need, which it mostly does not.
    given, height = rows.to_dict(), rows.height
    for end in ("src", "dst"):
        if f"{end}_low" not in given:
            given[end], given[f"{end}_high"], given[f"{end}_low"] = parse_addresses(given[end])
    tests = [given["sound"]] if "sound" in given else []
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


def http_host(host: pl.Expr, method: pl.Expr, target: pl.Expr) -> pl.Expr:
    """A request to a proxy names its host in the target, whatever the Host header says."""
    absolute = target.str.extract(r"^(?i:https?)://(?:[^/@]*@)?([^/?#]+)")
    tunnel = pl.when((method == "CONNECT") & ~target.str.starts_with("/")).then(target)
    return pl.coalesce(absolute, tunnel, host)


def protocols(text: pl.Series) -> pl.Series:
    """Each protocol's name, from its name in any case or its number; null for anything else."""
    text = text.cast(pl.String)
    names = {}
    for spelling in text.unique().drop_nulls():
        word = spelling.strip().lower()
        name = _PROTOCOLS.get(word, word) if _PROTOCOL.fullmatch(word) else None
        if name != spelling:
            names[spelling] = name
    return text.replace(names) if names else text


def is_icmp(proto: pl.Expr) -> pl.Expr:
    return (proto == ICMP[0]) | (proto == ICMP[1])


def ip_bytes(link_bytes: pl.Expr, packets: pl.Expr) -> pl.Expr:
    return (link_bytes - 14 * packets).clip(0)  # an Ethernet header for each packet


def state_by_reply(answered: pl.Expr) -> pl.Expr:
    return pl.when(answered).then(pl.lit("established")).otherwise(pl.lit("unanswered"))


def state_by_flags(sent: pl.Expr, received: pl.Expr) -> pl.Expr:
    """A TCP flow's state from the flags that each side ever set."""

    def has(flags: pl.Expr, flag: int) -> pl.Expr:
        return (flags & flag) != 0

    opened = has(sent & received, SYN)
    return (
        pl.when(opened & has(sent | received, RST) & ~has(sent & received, FIN))
        .then(pl.lit("reset"))
        .when(opened & has(sent | received, FIN))
        .then(pl.lit("closed"))
        .when(opened)
        .then(pl.lit("established"))
        .when(has(sent, SYN) & has(received, RST))
        .then(pl.lit("rejected"))
        .when(((sent & (SYN | ACK)) == SYN) & (received == 0))
        .then(pl.lit("unanswered"))
        .otherwise(pl.lit("other"))
    )


def flags_by_letters(letters: pl.Expr) -> pl.Expr:
    """TCP flags from their initials, as in `...AP.SF`."""
    return pl.sum_horizontal(
        letters.str.contains(letter, literal=True).cast(pl.Int32) * flag
        for letter, flag in (("F", FIN), ("S", SYN), ("R", RST), ("A", ACK))
    )


def looks_refused(
    sent_packets: pl.Expr, sent_bytes: pl.Expr, replies: pl.Expr, reply_bytes: pl.Expr
) -> pl.Expr:
    """Without flags, a reset is known by its size: at most a bare header for each SYN."""
    header = pl.when(pl.col("src").str.contains(":", literal=True)).then(60).otherwise(40)
    small = (sent_bytes <= LARGEST_SYN * sent_packets) & (reply_bytes <= header * replies)
    return small & (replies > 0) & (replies <= sent_packets) & (sent_packets <= 3)


def turned(where: pl.Expr | pl.Series) -> dict[str, pl.Expr]:
    """The ends and their ports, swapped in these rows."""
    return {
        one: pl.when(where).then(other).otherwise(one)
        for ends in (("src", "dst"), ("src_port", "dst_port"))
        for one, other in (ends, ends[::-1])
    }
