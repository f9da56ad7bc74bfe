"""An incident as a Suricata EVE alert."""

import base64
import hashlib
import struct
import zlib
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from typing import Any

from swarmids.traffic.model.reasons import reason
from swarmids.traffic.sensors.flow import ECHO_REQUEST, ICMP, PROTOCOL_NUMBERS

_ECHO_REPLY = {"icmp": 0, "ipv6-icmp": 129}
_LOCAL_RULES = 1_000_000  # signature ids from here to twice this are left to a site's own rules


def as_alert(incident: Mapping[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
    """The ends are those of one of its flows, so a scanner is `src_ip` and a victim `dest_ip`."""
    kind, proto = incident["class"], incident["proto"]
    flow_id = incident["flow_id"] or ""
    optional = {
        "icmp_type": incident["src_port"] if proto in ICMP else None,
        "uid": incident["uid"],
        "flow_id": int(flow_id) if flow_id.isdecimal() and len(flow_id) <= 20 else None,
        "community_id": incident["community_id"] or community_id(incident),
    }
    return {
        "timestamp": _time(incident["first"]),
        "event_type": "alert",
        "src_ip": _short(incident["src"]),
        "src_port": 0 if proto in ICMP else incident["src_port"],
        "dest_ip": _short(incident["dst"]),
        "dest_port": incident["dst_port"],
        "proto": proto.upper().replace("IPV6", "IPv6"),
        **{key: value for key, value in optional.items() if value is not None},
        "alert": {
            "action": "allowed",
            "gid": 1,
            "signature_id": _LOCAL_RULES + zlib.crc32(kind.encode()) % _LOCAL_RULES,
            "rev": 1,
            "signature": f"swarmids {kind}",
            "category": kind,
            "severity": incident["severity"],
        },
        "incident": {
            "host": _short(incident["host"]),
            "role": "victim" if incident["is_victim"] else "source",
            "class": kind,
            "flows": incident["flows"],
            "first_seen": _time(incident["first"]),
            "last_seen": _time(incident["last"]),
            "score": round(incident["score"], 4),
            "reason": reason(incident, usual),
        },
    }


def community_id(flow: Mapping[str, Any]) -> str | None:
    """Version 1 of the Community ID, with seed 0, for TCP, UDP, SCTP and pings."""
    proto, ports = flow["proto"], (flow["src_port"], flow["dst_port"])
    if ports[0] == ECHO_REQUEST.get(proto):
        ports = (ports[0], _ECHO_REPLY[proto])
    elif proto not in ("tcp", "udp", "sctp"):
        return None
    try:
        addresses = [ip_address(flow[end]).packed for end in ("src", "dst")]
    except ValueError:
        return None
    (low, low_port), (high, high_port) = sorted(zip(addresses, ports, strict=True))
    tail = struct.pack("!BxHH", PROTOCOL_NUMBERS[proto], low_port, high_port)
    digest = hashlib.sha1(bytes(2) + low + high + tail, usedforsecurity=False).digest()
    return f"1:{base64.b64encode(digest).decode()}"


def _short(address: str) -> str:
    """Suricata writes IPv6 addresses in full, and other sensors do not."""
    try:
        return str(ip_address(address))
    except ValueError:
        return address


def _time(seconds: float) -> str:
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%f%z")
