"""What kind of exchange a connection was, from its protocol, ports, state and size."""

import polars as pl

from swarmids.traffic.events import ECHO_REQUEST, FAILED, LARGEST_SYN, OPENED, STATES

# UDP services that healthy hosts call on a timer, in bulk, or without expecting an answer.
_HOUSEKEEPING_PORTS = (53, 67, 68, 123, 137, 138, 546, 547, 1900, 3702, 5353, 5355)
_TRACEROUTE_PORTS = (33434, 33534)
WEB_PORTS = (80, 443, 3128, 8080, 8443)
# FTP, SSH, Telnet, remote desktops and their usual second ports: people log in here, and seldom.
LOGIN_PORTS = (21, 22, 23, 2222, 2323, 3389, 5900)

_c = pl.col
HEADERS_ONLY = (_c("bytes") <= LARGEST_SYN * _c("packets").clip(0, 8)).fill_null(False)
PING = pl.any_horizontal(
    (_c("src_port") == kind) & (_c("proto") == name) for name, kind in ECHO_REQUEST.items()
)
ON_HOUSEKEEPING_PORT = pl.any_horizontal(
    _c("src_port", "dst_port").is_in(_HOUSEKEEPING_PORTS),
    _c("dst_port").is_between(*_TRACEROUTE_PORTS),
)
_BASIC = {
    "tcp": _c("proto") == "tcp",
    "udp": _c("proto") == "udp",
    "ping": PING,
    "state": _c("state").cast(pl.Enum(STATES)),
}
_DERIVED = {
    "failed": _c("state").to_physical() < len(FAILED),
    "opened": _c("state").to_physical().is_between(len(FAILED), len(FAILED) + len(OPENED) - 1),
    "midstream": _c("state").to_physical() == STATES.index("other"),  # no handshake was seen
    "empty": _c("tcp") & HEADERS_ONLY,  # no payload, whatever the state
    "housekeeping": _c("udp") & ON_HOUSEKEEPING_PORT,
    # From a service to a client's port: a late answer, or all that a one-way sensor saw.
    "from_service": (_c("tcp") | _c("udp")) & (_c("src_port") < 1024) & (_c("dst_port") >= 1024),
    "outsider": _c("dst_home") & ~_c("src_home"),  # begun from outside, to a host of the site
    "received_packets": _c("packets") - _c("sent_packets"),
    "received_bytes": _c("bytes") - _c("sent_bytes"),
}


def with_services(flows: pl.DataFrame) -> pl.DataFrame:
    return flows.with_columns(**_BASIC).with_columns(**_DERIVED)
