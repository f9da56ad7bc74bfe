"""NetFlow and IPFIX as nfdump prints them, with `-o csv`, `-o json` or `-o ndjson`.

CSV may have the long or the short form. The aligned columns and the binary files are not read.
Times state no zone. A connection's state comes from the TCP flags, if they are printed.
"""

import re
from collections.abc import Set

import polars as pl
from polars import col, when

from swarmids.traffic.sensors.netflow import as_pieces
from swarmids.traffic.sensors.normalising import flags_by_letters
from swarmids.traffic.sensors.sensor import NUMBER, TEXT, TIME, Log, LogInfo, Sensor, Tables

# The names of the long CSV form, of the CSV form since version 1.7.5, and of JSON.
_FIELDS = {
    "start|ts|firstseen|first|t_first": TIME,
    "end|te|lastseen|last|t_last": TIME,
    "duration|td": NUMBER,
    "src|sa|srcaddr|src4_addr|src6_addr": TEXT,
    "dst|da|dstaddr|dst4_addr|dst6_addr": TEXT,
    "src_port|sp|srcport": NUMBER,
    "port|dp|dstport|dst_port": TEXT,
    "proto|pr": TEXT,
    "icmp_type": NUMBER,
    "flags|flg|tcp_flags": TEXT,
    "packets|ipkt|inpackets|in_packets": NUMBER,
    "bytes|ibyt|inbytes|in_bytes": NUMBER,
    "reply_packets|opkt|outpackets|out_packets": NUMBER,
    "reply_bytes|obyt|outbytes|out_bytes": NUMBER,
    "observer|ra|routerip|ip4_router|ip6_router": TEXT,
}
_PORT = col("port").str.split_exact(".", 1).struct  # ICMP's may be printed as type.code
_COLUMNS = {
    "duration": pl.coalesce("duration", col("end") - col("start")),
    "dst_port": when(col("proto").str.contains("(?i)^(?:1|58|icmp6?)$"))
    .then(_PORT[0].cast(NUMBER, strict=False))
    .when(col("port").is_not_null())
    .then(col("port").cast(NUMBER, strict=False).fill_null(-1)),
    "icmp_type": pl.coalesce(
        "icmp_type", when(_PORT[1].is_not_null()).then(_PORT[0].cast(NUMBER, strict=False))
    ),
    "sent_flags": pl.coalesce(
        col("flags").str.extract("^0x(.+)").str.to_integer(base=16, strict=False),
        flags_by_letters(col("flags")),
    ),
    "label": when(col("label") != "<none>").then("label"),
}


def _read(rows: pl.DataFrame, info: LogInfo) -> Tables:
    yield "pieces", as_pieces(rows.with_columns(**_COLUMNS))


FLOWS = Log(_FIELDS, _read, needed=("start", "src", "dst", "proto"))
_MARKS = ({"ts", "sa", "da"}, {"firstseen", "srcaddr", "dstaddr"}, {"src4_addr"}, {"src6_addr"})


def recognise(names: Set[str]) -> Log | None:
    return FLOWS if any(names >= marks for marks in _MARKS) else None


SENSOR = Sensor(
    "nfdump",
    recognise,
    mark=r"\bsa\b|firstseen|src[46]_addr",
    summary=re.compile(rb"(?m)^(?:Summary.*|flows,bytes,.*|\d+(?:,\d+){5}|No match\w+ flows)\s*$"),
)
