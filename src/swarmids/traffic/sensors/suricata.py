"""The `flow` events of Suricata's EVE log."""

import polars as pl

from swarmids.traffic.sensors import flow
from swarmids.traffic.sensors.cells import epoch_seconds, json_cells
from swarmids.traffic.sensors.flow import number

_COUNTS = ("pkts_toserver", "pkts_toclient", "bytes_toserver", "bytes_toclient")
_TOP = ("event_type", "src_ip", "src_port", "dest_ip", "dest_port", "proto", "icmp_type")
_SCHEMA: dict[str, pl.DataType] = {
    **dict.fromkeys((*_TOP, "flow_id", "community_id"), pl.String()),
    "flow": pl.Struct(dict.fromkeys(("start", "end", *_COUNTS), pl.String)),
    "tcp": pl.Struct(dict.fromkeys(("tcp_flags_ts", "tcp_flags_tc"), pl.String)),
}


def parse_json(block: bytes, label: str) -> tuple[pl.DataFrame, int]:
    """The block's flows, and the number of rows that should have been flows."""
    rows, broken = json_cells(block, {label: pl.String()} | _SCHEMA)
    rows = rows.filter(pl.col("event_type").fill_null("flow") == "flow").unnest("flow", "tcp")
    # `timestamp` is when the event was written, and `age` is in whole seconds.
    rows = rows.with_columns(start=epoch_seconds(rows["start"]), end=epoch_seconds(rows["end"]))
    proto = flow.protocol(pl.col("proto"))
    packets = number("pkts_toserver") + number("pkts_toclient")
    sent, received = (
        pl.col(name).str.to_integer(base=16, strict=False).fill_null(0)
        for name in ("tcp_flags_ts", "tcp_flags_tc")
    )
    flows = flow.as_flows(
        rows.lazy(),
        flow.numbers_or_unset("src_port", "dest_port", *_COUNTS),
        start=pl.col("start"),
        duration=pl.col("end") - pl.col("start"),
        src=pl.col("src_ip"),
        src_port=pl.coalesce(number("icmp_type"), number("src_port")),
        dst=pl.col("dest_ip"),
        dst_port=number("dest_port"),
        proto=proto,
        packets=packets,
        bytes=flow.ip_bytes(number("bytes_toserver") + number("bytes_toclient"), packets),
        state=pl.when(proto == "tcp")
        .then(flow.state_by_flags(sent, received))
        .otherwise(flow.state_by_reply(number("pkts_toclient") > 0)),
        flow_id=pl.col("flow_id"),
        community_id=pl.col("community_id"),
        label=pl.col(label),
    )
    return flows, rows.height + broken
