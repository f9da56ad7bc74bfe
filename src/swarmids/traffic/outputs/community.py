"""The Community ID, by which different sensors' records of one flow are joined."""

import base64
import hashlib
import struct
from collections.abc import Mapping
from ipaddress import ip_address
from typing import Any

from swarmids.traffic.events import ECHO_REQUEST, PROTOCOL_NUMBERS

_ECHO_REPLY = {"icmp": 0, "ipv6-icmp": 129}


def community_id(flow: Mapping[str, Any]) -> str | None:
    """Version 1 of the Community ID, with seed 0, for TCP, UDP, SCTP and pings.

    A sensor's own is preferred, since it may have been given another seed.
    """
    if flow.get("community_id"):
        return flow["community_id"]
    proto, ports = flow["proto"], (flow.get("src_port"), flow.get("dst_port"))
    if proto in ECHO_REQUEST and ports[0] == ECHO_REQUEST[proto]:
        ports = (ports[0], _ECHO_REPLY[proto])
    elif proto not in ("tcp", "udp", "sctp") or None in ports:
        return None
    addresses = [ip_address(flow[end]).packed for end in ("src", "dst")]
    (low, low_port), (high, high_port) = sorted(zip(addresses, ports, strict=True))
    tail = struct.pack("!BxHH", PROTOCOL_NUMBERS[proto], low_port, high_port)
    digest = hashlib.sha1(bytes(2) + low + high + tail, usedforsecurity=False).digest()
    return f"1:{base64.b64encode(digest).decode()}"
