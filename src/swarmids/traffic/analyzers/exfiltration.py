"""A host sends an outside server far more than it gets back.

An upload is scored once a host has sent one server 5 MB in a day, and four times what came back:
by the signs of that server, and its megabytes. It needs byte counts by direction.
"""

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Sum
from swarmids.traffic.aggregates.statistics import DAY
from swarmids.traffic.analyzers.analyzer import Explanation, Row, elapsed
from swarmids.traffic.analyzers.ongoing import CONNECTIONS, OngoingAnalyzer
from swarmids.traffic.analyzers.server_signs import INSIDE, SERVER_SIGNS, explain_server, server_of
from swarmids.traffic.analyzers.weighted import rising
from swarmids.traffic.analyzers.wording import lasting, volume

_c = pl.col
_LEAST_BYTES, _LEAST_RATIO = 5e6, 4
_LEAST_FLOW = 20_000  # bytes; smaller flows would take thousands to matter, and then are a beacon
# Sending is what mail delivery is for, and video calls through STUN and TURN.
_SENDING = (_c("dst_port") == 25) | _c("udp") & _c("dst_port").is_between(3478, 3481)
# A connection that is still open is counted in the sums only when it ends.
_SENT = _c("uploaded") + _c("ongoing") * _c("sent_bytes")
_RECEIVED = _c("downloaded") + _c("ongoing") * _c("received_bytes")


class Exfiltration(OngoingAnalyzer):
    name = kind = sought = "exfiltration"
    sizeable = _c("sent_bytes") >= _LEAST_FLOW
    where = ~(
        INSIDE | _c("outsider") | _c("failed") | _c("multicast") | _c("from_service") | _SENDING
    )
    aggregate = Aggregate(
        by=("src_id", "server"),
        how=CONNECTIONS
        | {
            "uploaded": Sum("sent_bytes", where=~_c("ongoing")),
            "downloaded": Sum("received_bytes", where=~_c("ongoing")),
        },
        span=DAY,
        idle=DAY,
        capacity=1 << 16,
    )
    size = _SENT
    signs = SERVER_SIGNS | {
        "exfiltration": pl.lit(1),
        "megabytes": rising(_SENT, _LEAST_BYTES, 5e8),
    }
    ceiling = ((_SENT >= _LEAST_BYTES) & (_SENT >= _LEAST_RATIO * _RECEIVED)).cast(pl.Float64)

    def technique(self, row: Row) -> str:
        return "T1048"

    def explain(self, row: Row) -> Explanation:
        sent, seconds = row["size"], elapsed(row)
        received = row["downloaded"] + row["ongoing"] * (row["received_bytes"] or 0)
        reason = (
            f"{volume(sent)} sent to {server_of(row)} in {lasting(seconds)}, "
            f"and {volume(received)} received"
        )
        more, of_server = explain_server(row)
        own = {"sent_bytes": sent, "received_bytes": received, "seconds": seconds}
        return reason + more, own | of_server
