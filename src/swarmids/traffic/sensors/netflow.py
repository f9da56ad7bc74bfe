"""What NetFlow, IPFIX and cloud flow logs have in common: a record for each direction."""

import polars as pl
from polars import col, lit, when

from swarmids.traffic.sensors.building import is_icmp, protocols


def as_pieces(rows: pl.DataFrame) -> pl.DataFrame:
    """Pieces for the `Joiner`, from columns that count what `src` sent.

    Besides those of a connection, `rows` has `icmp_type`, and `reply_packets` and `reply_bytes`,
    which an exporter of two-way records fills in.
    """
    return rows.with_columns(protocols(rows["proto"])).with_columns(**_PIECE)


_TWO_WAY = (col("reply_packets") > 0).fill_null(False) | (col("reply_bytes") > 0).fill_null(False)
# NetFlow has ICMP's type and code in the destination port.
_ICMP_TYPE = when(col("icmp_type") > 0).then("icmp_type").otherwise(col("dst_port") // 256)
_PIECE = {
    "src_port": when(is_icmp(col("proto"))).then(_ICMP_TYPE).otherwise("src_port"),
    "packets": col("packets") + col("reply_packets").fill_null(0),
    "bytes": col("bytes") + col("reply_bytes").fill_null(0),
    "sent_packets": col("packets"),
    "sent_bytes": col("bytes"),
    "one_way": ~_TWO_WAY,
    "state": when(_TWO_WAY).then(lit("established")).otherwise(lit("unanswered")),
}
