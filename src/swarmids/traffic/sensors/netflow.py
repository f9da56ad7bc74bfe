"""What NetFlow, IPFIX and cloud flow logs have in common: a record for each direction.

Sampled records are read as they are: counts are not scaled up, and a direction that was not sampled
looks unanswered.
"""

import polars as pl
from polars import col, lit, when

from swarmids.traffic.sensors.normalising import FIN, RST, is_icmp, looks_refused, protocols


def as_pieces(rows: pl.DataFrame) -> pl.DataFrame:
    """Pieces for the `Joiner`, from columns that count what `src` sent.

    Besides those of a connection, `rows` has `icmp_type` and `sent_flags`, and `reply_packets`
    and `reply_bytes`, which an exporter of two-way records fills in.
    """
    return rows.with_columns(protocols(rows["proto"])).with_columns(**_PIECE)


_TWO_WAY = (col("reply_packets") > 0).fill_null(False) | (col("reply_bytes") > 0).fill_null(False)
# NetFlow has ICMP's type and code in the destination port.
_ICMP_TYPE = when(col("icmp_type") > 0).then("icmp_type").otherwise(col("dst_port") // 256)
_FLAGS = col("sent_flags").cast(pl.Int32, strict=False)
_PIECE = {
    "src_port": when(is_icmp(col("proto"))).then(_ICMP_TYPE).otherwise("src_port"),
    "packets": col("packets") + col("reply_packets").fill_null(0),
    "bytes": col("bytes") + col("reply_bytes").fill_null(0),
    "sent_packets": col("packets"),
    "sent_bytes": col("bytes"),
    "one_way": ~_TWO_WAY,
    "state": when(~_TWO_WAY)
    .then(lit("unanswered"))
    .when(col("proto") != "tcp")
    .then(lit("established"))
    .when(looks_refused(col("packets"), col("bytes"), col("reply_packets"), col("reply_bytes")))
    .then(lit("rejected"))
    .when((_FLAGS & FIN) != 0)
    .then(lit("closed"))
    .when((_FLAGS & RST) != 0)
    .then(lit("reset"))
    .otherwise(lit("established")),
}
