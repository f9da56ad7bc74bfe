"""Argus flows as `ra` prints them with a delimiter (binetflow)."""

from collections.abc import Collection

import polars as pl

from swarmids.traffic.sensors import flow
from swarmids.traffic.sensors.cells import Header, epoch_seconds, require
from swarmids.traffic.sensors.flow import number

NEEDED = (
    *("StartTime", "Dur", "Proto", "SrcAddr", "Sport", "DstAddr", "Dport"),
    *("State", "TotPkts", "TotBytes"),
)
_READ = (*map(str.lower, NEEDED), "dir", "srcbytes")
_FLAGS = {"F": flow.FIN, "S": flow.SYN, "R": flow.RST, "A": flow.ACK}
# What `ra` prints for TCP unless `-Z b` asks for each side's flags.
_TCP_WORDS = {
    **dict.fromkeys(("REQ", "INT"), "unanswered"),
    **dict.fromkeys(("ACC", "CON", "EST"), "established"),
    **dict.fromkeys(("FIN", "CLO"), "closed"),
    "RST": "reset",
}


def check_fields(present: Collection[str]) -> None:
    require(NEEDED, present, "the output of Argus's ra")


def parse_table(header: Header, block: bytes, label: str) -> tuple[pl.DataFrame, int]:
    """The block's flows, and the number of rows that should have been flows."""
    rows = header.cells(block, {*_READ, label})
    if header.separator != ",":  # saved by a spreadsheet, perhaps with decimal commas
        rows = rows.with_columns(pl.col("dur", "starttime").str.replace(",", "."))
    rows = rows.filter(pl.col("proto").ne_missing("man"))  # Argus's reports on itself
    proto = flow.protocol(pl.col("proto"))
    answered = pl.any_horizontal(
        pl.col("dir") == "<->", pl.col("state") == "CON", number("totbytes") > number("srcbytes")
    )
    flows = flow.as_flows(
        rows.with_columns(starttime=epoch_seconds(rows["starttime"])).lazy(),
        pl.all_horizontal(
            pl.col("whole") | ("srcudata" in header.names),  # payloads may hold the separator
            *(number(name).is_finite() for name in ("dur", "totpkts", "totbytes")),
            *(pl.col(name).is_null() | _port(name).is_not_null() for name in ("sport", "dport")),
        ),
        start=pl.col("starttime"),
        duration=number("dur"),
        src=pl.col("srcaddr"),
        # ICMP's type is the low byte of the source port.
        src_port=pl.when(proto.is_in(flow.ICMP))
        .then(_port("sport") % 256)
        .otherwise(_port("sport")),
        dst=pl.col("dstaddr"),
        dst_port=_port("dport"),
        proto=proto,
        packets=number("totpkts"),
        bytes=flow.ip_bytes(number("totbytes"), number("totpkts")),
        state=pl.when(proto == "tcp")
        .then(_tcp_state())
        .when(pl.col("state") == "TXD")  # time exceeded: a router replied, as in a traceroute
        .then(pl.lit("other"))
        .otherwise(flow.state_by_reply(answered)),
        label=pl.col(label),
    )
    return flows, rows.height


def _port(name: str) -> pl.Expr:
    hexadecimal = pl.col(name).str.extract("^0[xX](.+)").str.to_integer(base=16, strict=False)
    port = pl.coalesce(hexadecimal, number(name).cast(pl.Int64, strict=False))
    return port % 65536  # ESP's 32-bit identifier stands in the port's place


def _tcp_state() -> pl.Expr:
    state = pl.col("state").str.to_uppercase()
    sent, received = (
        pl.sum_horizontal(
            state.str.contains(side.format(letter)).cast(pl.Int32) * flag
            for letter, flag in _FLAGS.items()
        )
        for side in ("{}.*_", "_.*{}")
    )
    return (
        pl.when(state.str.contains("_", literal=True))
        .then(flow.state_by_flags(sent, received))
        .when((state == "RST") & (number("totpkts") <= 2))
        .then(pl.lit("rejected"))
        .otherwise(state.replace_strict(_TCP_WORDS, default="other"))
    )
