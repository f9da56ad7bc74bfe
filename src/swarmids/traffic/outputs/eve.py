"""A finding as a Suricata EVE alert."""

from typing import Any

from swarmids.traffic.events import ICMP
from swarmids.traffic.findings import Finding
from swarmids.traffic.outputs.community import community_id
from swarmids.traffic.outputs.values import details, moment, port, present, signature_id, strict


def as_eve(finding: Finding) -> dict[str, Any]:
    """The ends are those of one of its flows, so a scanner is `src_ip` and a victim `dest_ip`."""
    example = finding.example
    flow_id = example.get("flow_id") or ""
    optional = {
        "icmp_type": example.get("src_port") if example["proto"] in ICMP else None,
        "uid": example.get("uid"),
        "flow_id": int(flow_id) if flow_id.isdecimal() and len(flow_id) <= 20 else None,
        "community_id": community_id(example),
    }
    alert = {
        "timestamp": _time(finding.first_seen),
        "event_type": "alert",
        "src_ip": example["src"],
        "src_port": port(finding, "src") or 0,
        "dest_ip": example["dst"],
        "dest_port": port(finding, "dst") or 0,
        "proto": example["proto"].upper().replace("IPV6", "IPv6"),
        **present(optional),
        "alert": {
            "action": "allowed",
            "gid": 1,
            "signature_id": signature_id(finding),
            "rev": finding.alerts + 1,
            "signature": f"swarmids {finding.kind}",
            "category": finding.kind,
            "severity": finding.severity,
        },
    }
    times = {
        "first_seen": _time(finding.first_seen),
        "last_seen": _time(finding.last_seen),
        "raised": _time(finding.raised),
    }
    return strict(alert) | {"incident": details(finding) | times}


def _time(seconds: float) -> str:
    return moment(seconds).strftime("%Y-%m-%dT%H:%M:%S.%f%z")
