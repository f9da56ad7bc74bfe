"""AWS VPC flow logs, in the default format or a custom one under its header.

A row is one direction of a connection, and needs its destination port. `pkt-srcaddr`, `pkt-dstaddr`
and `tcp-flags` are used where they are logged. The logs have no ICMP types, so they show no ping
sweep. Their times are those of the aggregation interval, which blurs a fast beacon.
"""

import re
from collections.abc import Set

import polars as pl
from polars import col, lit

from swarmids.traffic.sensors.netflow import as_pieces
from swarmids.traffic.sensors.sensor import NUMBER, TEXT, TIME, Log, LogInfo, Sensor, Tables, unused

# Seconds. A file holds ten minutes or more of records, in no order.
DISORDER = 900.0
_DEFAULT = (
    "version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes "
    "start end action log-status"
)
# CloudWatch's exports put a time before the record.
_DEFAULT_ROW = re.compile(rb"(?m)^(\S+ )?\S*2 \w+ eni-\w+(?: \S+){7} \d+ \d+ [A-Z-]+ [A-Z]+\W*$")
_FIELDS = {
    **{"start": TIME, "end": TIME, "srcaddr": TEXT, "dstaddr": TEXT, "protocol": TEXT},
    **dict.fromkeys(("pkt_srcaddr", "pkt_dstaddr", "observer|interface_id", "log_status"), TEXT),
    **dict.fromkeys(("src_port|srcport", "dstport", "sent_flags|tcp_flags"), NUMBER),
    **dict.fromkeys(("packets", "bytes", "reply_packets", "reply_bytes", "icmp_type"), NUMBER),
}
_COLUMNS = {
    # The others may be those of a gateway on the way, or of the interface's first address.
    "src": pl.coalesce("pkt_srcaddr", "srcaddr"),
    "dst": pl.coalesce("pkt_dstaddr", "dstaddr"),
    "duration": col("end") - col("start"),
    "disorder": lit(DISORDER),
}


def _read(rows: pl.DataFrame, info: LogInfo) -> Tables:
    empty = rows["log_status"].is_in(["NODATA", "SKIPDATA"]).fill_null(False)
    yield unused(rows.filter(empty), col("log_status"))
    rows = rows.filter(~empty).rename({"protocol": "proto", "dstport": "dst_port"})
    yield "pieces", as_pieces(rows.with_columns(**_COLUMNS))


def _implied_header(text: bytes) -> str | None:
    row = _DEFAULT_ROW.search(text) if b" eni-" in text else None
    return row and ("time " if row[1] else "") + _DEFAULT


FLOWS = Log(_FIELDS, _read, needed=("start", "srcaddr", "dstaddr", "dstport", "protocol"))
_MARKS = ("interface_id", "log_status", "account_id", "vpc_id", "instance_id", "pkt_srcaddr")


def recognise(names: Set[str]) -> Log | None:
    marked = not names.isdisjoint(_MARKS) or {"start", "dstport", "protocol"} <= names
    return FLOWS if marked and {"srcaddr", "dstaddr"} <= names else None


SENSOR = Sensor("aws", recognise, mark="srcaddr", implied_header=_implied_header)
