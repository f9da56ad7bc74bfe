"""What kind of exchange a connection was, from its protocol, ports, state and size."""

import polars as pl

from swarmids.traffic.events import ECHO_REQUEST, FAILED, OPENED, STATES

# UDP services that healthy hosts call on a timer, in bulk, or without expecting an answer.
HOUSEKEEPING_PORTS = (53, 67, 68, 123, 137, 138, 546, 547, 1900, 3702, 5353, 5355)
TRACEROUTE_PORTS = (33434, 33534)
WEB_PORTS = (80, 443, 3128, 8080, 8443)
LARGEST_SYN = 84  # IP bytes, with the usual options and over IPv6

_c = pl.col
_STATE = _c("state").cast(pl.Enum(STATES))
_HEADERS_ONLY = (_c("bytes") <= LARGEST_SYN * _c("packets").clip(0, 8)).fill_null(False)
_FIRST = {
    "tcp": _c("proto") == "tcp",
    "udp": _c("proto") == "udp",
    "ping": pl.any_horizontal(
        (_c("src_port") == kind) & (_c("proto") == name) for name, kind in ECHO_REQUEST.items()
    ),
    "state": _STATE,
}
_SECOND = {
    "failed": _c("state").to_physical() < len(FAILED),
    "opened": _c("state").to_physical().is_between(len(FAILED), len(FAILED) + len(OPENED) - 1),
    "unopened": _c("state").to_physical() == STATES.index("other"),
    "empty": _c("tcp") & _HEADERS_ONLY,  # no payload, whatever the state
    "housekeeping": _c("udp")
    & pl.any_horizontal(
        _c("src_port", "dst_port").is_in(HOUSEKEEPING_PORTS),
        _c("dst_port").is_between(*TRACEROUTE_PORTS),
    ),
    # From a service to a client's port: a late answer, or all that a one-way sensor saw.
    "backward": (_c("tcp") | _c("udp")) & (_c("src_port") < 1024) & (_c("dst_port") >= 1024),
    "outsider": _c("dst_home") & ~_c("src_home"),
    "received_packets": _c("packets") - _c("sent_packets"),
    "received_bytes": _c("bytes") - _c("sent_bytes"),
}


def with_services(flows: pl.DataFrame) -> pl.DataFrame:
    return flows.with_columns(**_FIRST).with_columns(**_SECOND)
