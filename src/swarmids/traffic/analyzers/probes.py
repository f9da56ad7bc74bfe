"""What the scan analyzers take for a probe, and for an answer to one."""

import polars as pl

from swarmids.traffic.aggregates import Sum
from swarmids.traffic.analyzers.analyzer import INCIDENT_SCORE
from swarmids.traffic.findings import MOST_LISTED

_c = pl.col
_LARGEST_BANNER = 1500  # IP bytes of a connection that only reads what a service calls itself

ANSWERED = _c("opened")
ANSWERS = {"answers": Sum(ANSWERED)}
AMONG_FIRST_ANSWERS = ANSWERED & (_c("answers") <= 2 * MOST_LISTED)
# FIN, ACK and null scans show no handshake, and draw a reset at most.
_FLAG_PROBE = (
    _c("midstream") & _c("empty") & (_c("packets") <= 2) & (_c("sent_packets").fill_null(1) > 0)
)
FAILED_PROBE = _c("failed") | _FLAG_PROBE
# A client goes where DNS sends it. Inside, though, someone has resolved every host.
NOT_FROM_DNS = ~_c("resolved") | _c("dst_home")
PROBE = (
    (_c("tcp") | _c("udp"))
    & ~_c("multicast")
    & (FAILED_PROBE | ANSWERED & (_c("bytes") < _LARGEST_BANNER))
    # What comes from a service's port is a reply, unless it is a SYN to a port that no client has.
    & ~(_c("from_service") & (_c("udp") | _c("midstream") | (_c("dst_port") >= 32768)))
)


def without_inbound_leads(score: pl.Expr) -> pl.Expr:
    """Every public address is probed all day, so an outsider's leads are dropped."""
    return score * (~_c("outsider") | (score >= INCIDENT_SCORE))
