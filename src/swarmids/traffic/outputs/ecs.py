"""A finding as an alert in the Elastic Common Schema."""

from typing import Any

from swarmids.traffic.events import PROTOCOL_NUMBERS
from swarmids.traffic.findings import CRITICAL, HIGH, LEAD, MEDIUM, Finding
from swarmids.traffic.outputs import values
from swarmids.traffic.outputs.attack import ATTACKS, AttackItem
from swarmids.traffic.outputs.community import community_id

VERSION = "9.4.0"
_SEVERITIES = {CRITICAL: 99, HIGH: 73, MEDIUM: 47, LEAD: 21}  # as Elastic Security reads them
_TYPES = {"new": ["info", "start"], "updated": ["info"], "ended": ["info", "end"]}


def as_ecs(finding: Finding) -> dict[str, Any]:
    """What ECS has no field for is under `swarmids`."""
    example, details = finding.example, values.details(finding)
    number = PROTOCOL_NUMBERS.get(example["proto"])
    # An index gives a field the type of its first value, and then refuses alerts of another type.
    evidence = {name: _text(figure) for name, figure in details["evidence"].items()}
    alert = {
        "@timestamp": _time(values.alert_time(finding)),
        "ecs": {"version": VERSION},
        "message": f"{finding.kind}, {finding.host}: {finding.reason}",
        "event": {
            "kind": "alert",
            "category": ["intrusion_detection", "network"],
            "type": _TYPES[finding.status],
            "action": finding.status,
            "module": "swarmids",
            "dataset": "swarmids.alert",
            "id": finding.id,
            "sequence": finding.alerts + 1,
            "severity": _SEVERITIES[finding.severity],
            "reason": finding.reason,
            "start": _time(finding.first_seen),
            "end": _time(finding.last_seen),
        },
        "rule": {
            "id": str(values.signature_id(finding)),
            "name": f"swarmids {finding.kind}",
            "category": finding.kind,
        },
        "observer": {
            "type": "ids",
            "product": "swarmids",
            "version": values.product_version(),
            "name": details["source"],
        },
        "source": {"ip": example["src"], "port": values.port(finding, "src")},
        "destination": {"ip": example["dst"], "port": values.port(finding, "dst")},
        "network": {
            "type": "ipv6" if ":" in example["src"] else "ipv4",
            "transport": example["proto"],
            "iana_number": str(number) if number else None,
            "community_id": community_id(example),
        },
        "related": {
            "ip": list(
                dict.fromkeys([finding.host, example["src"], example["dst"], *details["peers"]])
            ),
            "hosts": details["names"],
        },
        "threat": _threat(finding.technique),
        "swarmids": details | {"evidence": evidence, "raised": _time(finding.raised)},
    }
    return values.present(values.strict(alert))


def _threat(technique: str | None) -> dict[str, Any]:
    if technique is None:
        return {}
    threat = {"framework": "MITRE ATT&CK", "technique": {"id": [technique]}}
    if attack := ATTACKS.get(technique):
        below = {"subtechnique": _named(attack.subtechnique)} if attack.subtechnique else {}
        threat |= {"tactic": _named(attack.tactic), "technique": _named(attack.technique) | below}
    return threat


def _named(item: AttackItem) -> dict[str, Any]:
    return {"id": [item.id], "name": [item.name], "reference": [item.url]}


def _text(figure: Any) -> Any:
    if isinstance(figure, list):
        return [_text(each) for each in figure]
    return None if figure is None else str(figure)


def _time(seconds: float) -> str:
    return values.moment(seconds).isoformat(timespec="milliseconds").replace("+00:00", "Z")
