"""From a sensor's columns to a valid table of events."""

from functools import cache

import polars as pl

from swarmids.traffic.addresses import parse_addresses
from swarmids.traffic.events import ICMP, PROTOCOL_NUMBERS, SCHEMAS

FIN, SYN, RST, ACK = 0x01, 0x02, 0x04, 0x10
LARGEST_SYN = 84  # IP bytes, with the usual options and over IPv6
LATEST_START = 1e11  # the year 5138; later ones cannot be written as a date
_COUNTS = ("packets", "bytes", "sent_packets", "sent_bytes")
_PROTOCOLS = {str(code): name for name, code in PROTOCOL_NUMBERS.items()} | {
    **dict.fromkeys(("icmp6", "icmpv6", "ipv6icmp"), "ipv6-icmp"),
    **{"47": "gre", "50": "esp", "51": "ah"},
}


def build(kind: str, rows: pl.DataFrame, extra: pl.Schema | None = None) -> pl.DataFrame:
    """A table of `SCHEMAS[kind]`, then the `extra` columns, less the rows that make no sense.

    `rows` has any of those columns, of any type that can be cast; the rest become null. Each end
    is given as text in any spelling, or as canonical text with its halves. Names may have any
    case and a final dot, and a port in HTTP. A row that is not true in `sound`, if there is such
    a column, is dropped too.
    """
    for end in ("src", "dst"):
        if f"{end}_low" not in rows.columns:
            text, high, low = parse_addresses(rows[end])
            rows = rows.with_columns(**{end: text, f"{end}_high": high, f"{end}_low": low})
    schema = {**SCHEMAS[kind], **(extra or {})}
    present = rows.schema
    typed = [
        (pl.col(name) if name in present else pl.lit(None)).cast(dtype, strict=False).alias(name)
        for name, dtype in schema.items()
        if present.get(name) != dtype
    ]
    sound, tidied = _rules(kind)
    if "sound" in present:
        sound &= pl.col("sound")
    rows = rows.lazy().with_columns(typed).with_columns(*tidied, sound=sound).collect()
    keep = rows["sound"]
    rows = rows[list(schema)]
    return rows if keep.all(ignore_nulls=False) else rows.filter(keep)


@cache
def _rules(kind: str) -> tuple[pl.Expr, list[pl.Expr]]:
    """Which rows make sense, and the columns that have one spelling for many."""
    sound = [
        pl.col("start").is_between(-86400, LATEST_START),
        *(pl.col(name).is_not_null() for name in ("src", "dst", "proto")),
        *(pl.col(name).is_between(0, 65535).fill_null(True) for name in ("src_port", "dst_port")),
    ]
    tidied = [pl.col("src_port").fill_null(0)]
    port = pl.col("dst_port").fill_null(0)
    if "state" in SCHEMAS[kind]:
        sound.append(pl.col("state").is_not_null())
        sound += [pl.col(name).is_finite().fill_null(True) for name in ("duration", *_COUNTS)]
        # Sensors leave out the duration of a flow that took no time.
        tidied.append(pl.col("duration").fill_null(0).clip(0, LATEST_START))
        tidied += [pl.col(name).clip(0) for name in _COUNTS]
        port = pl.when(is_icmp(pl.col("proto"))).then(0).otherwise(port)
    else:
        name = pl.col("name").str.to_lowercase()
        if kind == "http":
            name = name.str.replace(r"^(?:\[(.*)\](?::\d*)?|([^:]*):\d*)$", "${1}${2}")
        name = name.str.strip_suffix(".")
        tidied.append(pl.when(name != "").then(name).alias("name"))
    return pl.all_horizontal(sound), [*tidied, port.alias("dst_port")]


def protocols(text: pl.Series) -> pl.Series:
    """Each protocol's name, from its name in any case or its number."""
    text = text.cast(pl.String)
    names = {}
    for spelling in text.unique().drop_nulls():
        word = spelling.strip().lower()
        if (name := _PROTOCOLS.get(word, word)) != spelling:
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
