"""The flow record that every sensor's output becomes."""

import polars as pl

# Sensors agree on no finer account of how a connection went. UDP and ICMP are `established`
# once answered.
STATES = ("unanswered", "rejected", "established", "closed", "reset", "other")
FAILED, OPENED = STATES[:2], STATES[2:5]
ICMP = ("icmp", "ipv6-icmp")
ECHO_REQUEST = {"icmp": 8, "ipv6-icmp": 128}
PROTOCOL_NUMBERS = {"icmp": 1, "igmp": 2, "tcp": 6, "udp": 17, "ipv6-icmp": 58, "sctp": 132}
IDENTIFIERS = ("uid", "flow_id", "community_id")
FIN, SYN, RST, ACK = 0x01, 0x02, 0x04, 0x10
LARGEST_SYN = 84  # IP bytes, with the usual options and over IPv6

SCHEMA = pl.Schema(
    {
        "start": pl.Float64,  # seconds since 1970
        "duration": pl.Float64,
        "src": pl.String,
        "src_port": pl.Int32,  # for ICMP, the message type
        "dst": pl.String,
        "dst_port": pl.Int32,  # for ICMP, 0
        "proto": pl.String,
        # Both directions together, since Argus often tells no more. Null where unset.
        "packets": pl.Float64,
        "bytes": pl.Float64,  # IP bytes
        "state": pl.String,
        **dict.fromkeys(IDENTIFIERS, pl.String),
        "label": pl.String,
        "detail": pl.String,  # a finer label
    }
)
_LATEST_START = 1e11  # the year 5138; later ones cannot be written as a date


def as_flows(rows: pl.LazyFrame, sound: pl.Expr, **fields: pl.Expr) -> pl.DataFrame:
    """The record's fields from a sensor's rows, less the rows that make no sense."""
    absent = {name: pl.lit(None) for name in SCHEMA if name not in fields}
    on_icmp = pl.col("proto").is_in(ICMP)
    return (
        rows.select(sound=sound, **fields, **absent)
        .cast(SCHEMA, strict=False)
        .filter(
            "sound",
            pl.col("start").is_between(-86400, _LATEST_START),
            pl.all_horizontal(pl.col("src", "dst", "proto", "state").is_not_null()),
            pl.all_horizontal(pl.col("src_port", "dst_port").is_between(0, 65535).fill_null(True)),
        )
        .with_columns(
            # Sensors leave out the duration of a flow that took no time.
            pl.col("duration").fill_null(0).clip(0, _LATEST_START),
            pl.col("src_port").fill_null(0),
            dst_port=pl.when(on_icmp).then(0).otherwise(pl.col("dst_port").fill_null(0)),
        )
        .select(SCHEMA.names())
        .collect()
    )


def number(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Float64, strict=False)


def numbers_or_unset(*names: str) -> pl.Expr:
    """Whether each of these text columns holds a finite number, or nothing."""
    return pl.all_horizontal(
        pl.col(name).is_null() | number(name).is_finite().fill_null(False) for name in names
    )


def protocol(text: pl.Expr) -> pl.Expr:
    """A protocol's name, from its name in any case or its number."""
    names = {str(code): name for name, code in PROTOCOL_NUMBERS.items()}
    names |= {"icmp6": "ipv6-icmp", "icmpv6": "ipv6-icmp"}
    return text.str.strip_chars().str.to_lowercase().replace(names)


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
