"""Zeek's conn.log, as tab-separated values or JSON."""

from collections.abc import Collection

import polars as pl

from swarmids.traffic.sensors import flow
from swarmids.traffic.sensors.cells import Header, epoch_seconds, json_cells, require
from swarmids.traffic.sensors.flow import number

# `orig_bytes` and `resp_bytes` come from sequence numbers and can be absurd, so they go unread.
_NUMBERS = ("id.orig_p", "id.resp_p", "orig_pkts", "resp_pkts", "orig_ip_bytes", "resp_ip_bytes")
NEEDED = ("ts", "id.orig_h", "id.resp_h", "proto", "conn_state", *_NUMBERS)
_DETAILS = ("detailedlabel", "detailed-label", "detailed_label")
_READ = (*NEEDED, "duration", "uid", "community_id", *_DETAILS)
TCP_STATES = {
    "S0": "unanswered",
    "REJ": "rejected",
    "S1": "established",
    "SF": "closed",
    "S2": "closed",
    "S3": "closed",
    "RSTO": "reset",
    "RSTR": "reset",
    **dict.fromkeys(("RSTOS0", "RSTRH", "SH", "SHR", "OTH"), "other"),
}


def check_fields(present: Collection[str]) -> None:
    require(NEEDED, present, "Zeek's conn.log")


def parse_table(header: Header, block: bytes, label: str) -> tuple[pl.DataFrame, int]:
    """The block's flows, and the number of rows that should have been flows."""
    rows = header.cells(block, {*_READ, label})
    return _flows(rows, pl.col("whole"), label), rows.height


def parse_json(block: bytes, label: str) -> tuple[pl.DataFrame, int]:
    rows, broken = json_cells(block, dict.fromkeys((*_READ, "_path", label), pl.String()))
    rows = rows.filter(pl.col("_path").fill_null("conn") == "conn")  # logs can share a stream
    return _flows(rows, pl.lit(True), label), rows.height + broken


def _flows(rows: pl.DataFrame, whole: pl.Expr, label: str) -> pl.DataFrame:
    proto = pl.col("proto")
    over_ipv6 = (proto == "icmp") & pl.col("id.orig_h").str.contains(":", literal=True)
    tcp_state = pl.col("conn_state").replace_strict(TCP_STATES, default=None)
    answered = (number("resp_pkts") > 0).fill_null(pl.col("conn_state") == "SF")
    return flow.as_flows(
        rows.with_columns(ts=epoch_seconds(rows["ts"]))
        .lazy()
        .with_columns(proto=flow.protocol(proto)),
        whole & flow.numbers_or_unset("duration", *_NUMBERS),
        start=pl.col("ts"),
        duration=number("duration"),
        src=pl.col("id.orig_h"),
        src_port=number("id.orig_p"),
        dst=pl.col("id.resp_h"),
        dst_port=number("id.resp_p"),
        proto=pl.when(over_ipv6).then(pl.lit("ipv6-icmp")).otherwise(proto),
        packets=number("orig_pkts") + number("resp_pkts"),
        bytes=number("orig_ip_bytes") + number("resp_ip_bytes"),
        state=pl.when(proto == "tcp").then(tcp_state).otherwise(flow.state_by_reply(answered)),
        uid=pl.col("uid"),
        community_id=pl.col("community_id"),
        label=pl.col(label),
        detail=pl.coalesce(_DETAILS),
    )
