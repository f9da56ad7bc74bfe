"""Argus flows as `ra` prints them with a delimiter (binetflow).

The header is needed, with the destination port and `State`, as words or as flags. `ra`'s aligned
columns and its binary files are not read. Its times state no zone. Argus counts whole frames, so 14
bytes a packet are taken off, and reports a live connection every few seconds, so rows are joined.
Ports may be hexadecimal or service names. A rare name must be in the machine's list of services;
`ra -n` avoids that.
"""

import re
from collections.abc import Set

import polars as pl
from polars import col, lit, when

from swarmids.traffic.sensors.normalising import (
    flags_by_letters,
    ip_bytes,
    is_icmp,
    protocols,
    state_by_flags,
    state_by_reply,
)
from swarmids.traffic.sensors.sensor import NUMBER, TEXT, TIME, Log, LogInfo, Sensor, Tables, unused
from swarmids.traffic.sensors.services import port_of

_FIELDS = {
    "starttime": TIME,
    **dict.fromkeys(("proto", "srcaddr", "sport", "dstaddr", "dport", "dir", "state"), TEXT),
    **dict.fromkeys(("dur", "totpkts", "totbytes", "srcpkts", "srcbytes"), NUMBER),
    **dict.fromkeys(("dstpkts", "dstbytes"), NUMBER),
}
# What `ra` prints for TCP unless `-Z b` asks for each side's flags.
_TCP_WORDS = {
    **dict.fromkeys(("REQ", "INT"), "unanswered"),
    **dict.fromkeys(("ACC", "CON", "EST"), "established"),
    **dict.fromkeys(("FIN", "CLO"), "closed"),
    "RST": "reset",
}
_NOT_IP = {"man": "Argus status", **dict.fromkeys(("arp", "rarp", "2054", "32821"), "ARP")}
_FROM_MAC = col("srcaddr").str.contains("^(?:[[:xdigit:]]{1,2}:){5}[[:xdigit:]]{1,2}$")
_UNUSED = col("proto").replace_strict(_NOT_IP, default=when(_FROM_MAC).then(lit("not IP")))
_TOTALS = {
    "packets": pl.coalesce("totpkts", col("srcpkts") + col("dstpkts")),
    "totbytes": pl.coalesce("totbytes", col("srcbytes") + col("dstbytes")),
    "state": col("state").str.to_uppercase(),
}
_HAS_FLAGS = (col("proto") == "tcp") & col("state").str.contains("_", literal=True)
_FLAGS = {
    name: when(_HAS_FLAGS).then(flags_by_letters(col("state").str.split_exact("_", 1).struct[side]))
    for side, name in enumerate(("sent_flags", "received_flags"))
}
_ANSWERED = pl.any_horizontal(
    col("dir") == "<->", col("state") == "CON", col("totbytes") > col("srcbytes")
)
# Without SrcPkts, the sender's share of the packets is known only if it sent them all.
_SENT = pl.coalesce("srcpkts", when(col("srcbytes") == col("totbytes")).then("packets"))
_PIECE = {
    # ICMP's type is the low byte of the source port.
    "src_port": when(is_icmp(col("proto"))).then(col("src_port") % 256).otherwise("src_port"),
    "bytes": ip_bytes(col("totbytes"), col("packets")),
    "sent_packets": _SENT,
    # Its frames are then taken to be half of them, which errs by at most 7 bytes a packet.
    "sent_bytes": ip_bytes(col("srcbytes"), _SENT.fill_null(col("packets") / 2)),
    "state": when(col("sent_flags").is_not_null())
    .then(state_by_flags(col("sent_flags"), col("received_flags")))
    .when((col("proto") == "tcp") & (col("state") == "RST") & (col("packets") <= 2))
    .then(lit("rejected"))
    .when(col("proto") == "tcp")
    .then(col("state").replace_strict(_TCP_WORDS, default="other"))
    .when(col("state") == "TXD")  # time exceeded: a router replied, as in a traceroute
    .then(lit("other"))
    .otherwise(state_by_reply(_ANSWERED)),
}


def _read(rows: pl.DataFrame, info: LogInfo) -> Tables:
    rows = rows.with_columns(protocols(rows["proto"]))
    kinds = rows.select(_UNUSED).to_series()
    if kinds.null_count() < len(kinds):
        yield unused(rows.filter(kinds.is_not_null()), lit(kinds.drop_nulls()))
        rows = rows.filter(kinds.is_null())
    src_port, dst_port = _ports(rows["sport"]), _ports(rows["dport"])
    rows = rows.with_columns(src_port=src_port, dst_port=dst_port)
    names = {"starttime": "start", "dur": "duration", "srcaddr": "src", "dstaddr": "dst"}
    pieces = rows.lazy().with_columns(**_TOTALS).with_columns(**_FLAGS).with_columns(**_PIECE)
    yield "pieces", pieces.rename(names).collect(engine="in-memory")


def _ports(text: pl.Series) -> pl.Series:
    """From numbers, hexadecimal or service names; -1 for anything else."""
    ports = text.cast(pl.Int64, strict=False)
    if ports.null_count() > text.null_count():
        others = (ports.is_null() & text.is_not_null()).arg_true()
        known = {spelling: _port(spelling) for spelling in text[others].unique()}
        return (ports % 65536).scatter(others, text[others].replace_strict(known))
    return ports % 65536  # ESP's 32-bit identifier stands in the port's place


def _port(spelling: str) -> int:
    if number := re.fullmatch(r"0[xX]([0-9a-fA-F]{1,15})", spelling):
        return int(number[1], 16) % 65536
    if number := re.fullmatch(r"([0-9]{1,18})\.0", spelling):  # as pandas writes a column with gaps
        return int(number[1]) % 65536
    return port_of(spelling) or -1


FLOWS = Log(
    _FIELDS,
    _read,
    needed=("starttime", "proto", "srcaddr", "dstaddr", "dport", "state"),
    free_text="srcudata",
)


def recognise(names: Set[str]) -> Log | None:
    return FLOWS if {"starttime", "srcaddr", "dstaddr"} <= names else None


SENSOR = Sensor("argus", recognise, mark="srcaddr")
