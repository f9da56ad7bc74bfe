"""Data carried in pings. A real one has a fixed size, and its reply is its copy.

An incident is 60 pings and replies in six hours that are of uneven sizes, or whose replies are
unlike their requests. Large pings of one size do not count.
"""

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Distinct, Sum
from swarmids.traffic.aggregates.statistics import HOUR
from swarmids.traffic.analyzers.analyzer import Analyzer, Explanation, Row, elapsed, reaching
from swarmids.traffic.analyzers.wording import lasting, volume

_c = pl.col
_MEAN = _c("bytes") / _c("packets")
_LARGEST_USUAL = 104  # IP bytes of ping's default over IPv6
_UNEVEN = (_c("bytes") % _c("packets") != 0) & (_MEAN > _LARGEST_USUAL)
_UNLIKE_REPLIES = (_c("received_packets") > 0) & (
    (_c("received_bytes") / _c("received_packets") - _c("sent_bytes") / _c("sent_packets")).abs()
    > 16
)


class IcmpTunnel(Analyzer):
    name = kind = "icmp-tunnel"
    sought = "ICMP tunnels"
    where = _c("ping") & ~_c("multicast")
    aggregate = Aggregate(
        by=("src_id", "dst_id"),
        how={
            "echoes": Sum("packets"),
            "echo_bytes": Sum("bytes"),
            "irregular": Sum("packets", where=_UNEVEN | _UNLIKE_REPLIES),
            "sizes": Distinct(_MEAN.round()),
        },
        span=6 * HOUR,
        idle=6 * HOUR,
        capacity=1 << 15,
    )
    size = _c("echoes")
    counts = False
    # Whoever probes a path's largest packet tries a dozen sizes, and then stops.
    score = pl.max_horizontal(
        reaching(_c("irregular"), 60),
        pl.min_horizontal(reaching(_c("sizes"), 12), reaching(size, 60)),
    )
    group = ("src_id", "dst_id")
    compromise = True

    def technique(self, row: Row) -> str:
        return "T1095"

    def explain(self, row: Row) -> Explanation:
        seconds = elapsed(row)
        reason = (
            f"{row['echoes']:,.0f} pings and replies of uneven sizes carried "
            f"{volume(row['echo_bytes'])} in {lasting(seconds)}"
        )
        return reason, {
            "packets": row["echoes"],
            "bytes": row["echo_bytes"],
            "packets_in_uneven_flows": row["irregular"],
            "mean_sizes": row["sizes"],
            "seconds": seconds,
        }
