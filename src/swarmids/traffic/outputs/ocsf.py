"""A finding as a Detection Finding of the Open Cybersecurity Schema Framework."""

from typing import Any

from swarmids.traffic.events import PROTOCOL_NUMBERS
from swarmids.traffic.findings import CRITICAL, HIGH, LEAD, MEDIUM, Finding
from swarmids.traffic.outputs import attack, values
from swarmids.traffic.outputs.community import community_id

VERSION = "1.8.0"
_CLASS = 2004
_ACTIVITIES = {"new": (1, "Create"), "updated": (2, "Update"), "ended": (3, "Close")}
_SEVERITIES = {
    CRITICAL: (5, "Critical"),
    HIGH: (4, "High"),
    MEDIUM: (3, "Medium"),
    LEAD: (2, "Low"),
}
_HOSTNAME, _IP_ADDRESS = 1, 2  # types of observable


def as_ocsf(finding: Finding) -> dict[str, Any]:
    """What OCSF has no attribute for is under `unmapped`."""
    details = values.details(finding)
    activity_id, activity = _ACTIVITIES[finding.status]
    severity_id, severity = _SEVERITIES[finding.severity]
    time, first, last, raised = (
        round(seconds * 1000)
        for seconds in (
            values.alert_time(finding),
            finding.first_seen,
            finding.last_seen,
            finding.raised,
        )
    )
    alert = {
        "time": time,
        "category_uid": 2,
        "category_name": "Findings",
        "class_uid": _CLASS,
        "class_name": "Detection Finding",
        "activity_id": activity_id,
        "activity_name": activity,
        "type_uid": _CLASS * 100 + activity_id,
        "type_name": f"Detection Finding: {activity}",
        "severity_id": severity_id,
        "severity": severity,
        # Later statuses are an analyst's to give: an attack that has ended is not yet resolved.
        **({"status_id": 1, "status": "New"} if finding.status == "new" else {}),
        "is_alert": finding.is_incident and finding.status != "ended",
        "confidence_score": round(100 * (details["score"] or 0)),
        "message": finding.reason,
        "start_time": first,
        "end_time": last,
        "metadata": {
            "version": VERSION,
            "uid": f"{finding.id}-{finding.alerts + 1}",
            "correlation_uid": finding.id,
            "sequence": finding.alerts + 1,
            "product": {
                "name": "swarmids",
                "vendor_name": "swarmids",
                "version": values.product_version(),
            },
        },
        "finding_info": {
            "uid": finding.id,
            "title": f"{finding.kind}, {finding.host}",
            "desc": finding.reason,
            "types": [finding.kind],
            "analytic": {
                "uid": str(values.signature_id(finding)),
                "name": f"swarmids {finding.kind}",
                "type_id": 2,
                "type": "Behavioral",
            },
            "attacks": [_attack(finding.technique)] if finding.technique else None,
            "data_sources": [details["source"]] if details["source"] else None,
            "created_time": raised,
            "modified_time": time,
            "first_seen_time": first,
            "last_seen_time": last,
        },
        "evidences": [_evidence(finding) | {"data": details["evidence"]}],
        "observables": [
            *({"type_id": _IP_ADDRESS, "value": ip} for ip in (finding.host, *details["peers"])),
            *({"type_id": _HOSTNAME, "value": name} for name in details["names"]),
        ],
        "unmapped": {
            key: details[key] for key in ("level", "host", "role", "flows", "ports", "ids")
        },
    }
    return values.present(values.strict(alert))


def _evidence(finding: Finding) -> dict[str, Any]:
    example = finding.example
    ends = {
        f"{end}_endpoint": {"ip": example[end], "port": values.port(finding, end)}
        for end in ("src", "dst")
    }
    connection = {
        "direction_id": 0,  # unknown: a finding does not say which of its ends is inside
        "protocol_name": example["proto"],
        "protocol_num": PROTOCOL_NUMBERS.get(example["proto"]),
        "uid": example.get("uid") or example.get("flow_id"),
        "community_uid": community_id(example),
    }
    return values.present(ends | {"connection_info": connection})


def _attack(technique: str) -> dict[str, Any]:
    if technique not in attack.ATTACKS:
        return {"technique": {"uid": technique}}
    parts = zip(("tactic", "technique", "sub_technique"), attack.ATTACKS[technique], strict=True)
    named = {part: {"uid": item.id, "name": item.name} for part, item in parts if item}
    return {"version": attack.VERSION, **named}
