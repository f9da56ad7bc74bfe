"""A finding as the rule of an allow file that would silence it."""

import re
from collections.abc import Sequence
from typing import Any

from swarmids.traffic.findings import MOST_LISTED, Finding
from swarmids.traffic.incidents.allow import DOMAIN, as_list

# Classes whose next flows will go to other hosts, or other ports, than those seen so far.
_ANY_PEER = ("port-scan", "host-scan", "ping-sweep", "spam", "dga")
_ANY_PORT = ("port-scan", "lateral-movement")


def rule_for(finding: Finding) -> str:
    """The narrowest rule that silences a finding, and its like tomorrow."""
    own, other = ("target", "source") if finding.role == "victim" else ("source", "target")
    keys: dict[str, list[Any]] = {
        "reason": [f"Say why this is harmless: {finding.kind}, {finding.host}"],
        "class": [finding.kind],
        own: [finding.host],
    }
    domains = [] if finding.kind in _ANY_PEER else as_list(finding.evidence.get("domain") or [])
    # A name from traffic that would be read as something else, such as "*.com", is not used.
    if domains and all(DOMAIN.fullmatch(name) and name.isprintable() for name in domains):
        keys["domain"] = domains
    else:
        # A list as long as an alert's may be only the busiest of many.
        if finding.kind not in _ANY_PEER and len(finding.peers) < MOST_LISTED:
            keys[other] = sorted(finding.peers)
        if finding.kind not in _ANY_PORT and len(finding.ports) < MOST_LISTED:
            ports = sorted(map(int, finding.ports))
            keys["port"] = ports if any(ports) else []
    lines = (f"{key} = {_toml(values)}" for key, values in keys.items() if values)
    return "\n".join(["[[allow]]", *lines, ""])


def _toml(values: Sequence[str | int]) -> str:
    """One value or a list, in ASCII, so that what a reader sees is what the rule holds."""

    def escaped(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"

    spelt = [
        '"' + re.sub(r'[^ -~]|["\\]', escaped, value) + '"'
        if isinstance(value, str)
        else str(value)
        for value in values
    ]
    return spelt[0] if len(spelt) == 1 else f"[{', '.join(spelt)}]"
