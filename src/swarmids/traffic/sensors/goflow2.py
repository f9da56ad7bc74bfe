"""NetFlow, IPFIX and sFlow as goflow2 writes them in JSON.

A record is one direction of a connection, whose state comes from `tcp_flags`.
"""

from collections.abc import Set

import polars as pl
from polars import col, when

from swarmids.traffic.sensors.netflow import as_pieces
from swarmids.traffic.sensors.sensor import NUMBER, TEXT, TIME, Log, LogInfo, Sensor, Tables

# The names of version 2, and then of version 1.
_FIELDS = {
    "start|time_flow_start_ns|timeflowstartms|time_flow_start|timeflowstart": TIME,
    "end|time_flow_end_ns|timeflowendms|time_flow_end|timeflowend": TIME,
    "received|time_received_ns|time_received|timereceived": TIME,
    "src|src_addr|srcaddr": TEXT,
    "dst|dst_addr|dstaddr": TEXT,
    "src_port|srcport": NUMBER,
    "dst_port|dstport": NUMBER,
    "icmp_type|icmptype": NUMBER,
    "sent_flags|tcp_flags|tcpflags": NUMBER,
    "proto": TEXT,
    "observer|sampler_address|sampleraddress": TEXT,
    **dict.fromkeys(("packets", "bytes", "reply_packets", "reply_bytes"), NUMBER),
}
_TIMED = col("start") > 0  # goflow2 writes 0 for what the exporter does not send
_COLUMNS = {
    "start": when(_TIMED).then("start").otherwise("received"),
    "duration": when(_TIMED).then(col("end") - col("start")),
    "source": col("observer"),
}


def _read(rows: pl.DataFrame, info: LogInfo) -> Tables:
    yield "pieces", as_pieces(rows.with_columns(**_COLUMNS))


FLOWS = Log(_FIELDS, _read, needed=("src", "dst", "proto"))
_MARKS = ("time_flow_start_ns", "time_received_ns", "time_flow_start", "timeflowstart")


def recognise(names: Set[str]) -> Log | None:
    return None if names.isdisjoint(_MARKS) else FLOWS


SENSOR = Sensor("goflow2", recognise)
