"""What the analyzers found about one host: an incident, or a lead that may become one."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

CRITICAL, HIGH, MEDIUM, LEAD = 1, 2, 3, 4  # severities, numbered as Suricata does
SEVERITY_NAMES = {CRITICAL: "critical", HIGH: "high", MEDIUM: "medium", LEAD: "lead"}
MOST_LISTED = 20  # peers, ports and names

Status = Literal["new", "updated", "ended"]


@dataclass
class Finding:
    """Times are the log's, in seconds since 1970."""

    id: str
    kind: str  # the class, such as "beacon"
    host: str  # the machine to look at
    role: Literal["source", "victim"]
    technique: str | None  # MITRE ATT&CK's id; a trained model's own classes have none
    severity: int
    score: float  # how sure the analyzer is, from 0 to 1
    reason: str
    evidence: dict[str, Any]  # each figure behind the reason: numbers, text, or lists of those
    example: dict[str, Any]  # one event's ends, proto, identifiers and source, named as in events
    first_seen: float
    last_seen: float
    raised: float  # when it became an incident or, if it is none, a lead
    flows: int = 0
    peers: Counter[str] = field(default_factory=Counter)
    ports: Counter[str] = field(default_factory=Counter)  # in decimal, as JSON keys must be text
    names: Counter[str] = field(default_factory=Counter)
    ids: list[str] = field(default_factory=list)  # some of its flows, as their sensor names them
    times: list[float] = field(default_factory=list)  # the starts of some of its flows, in order
    gaps: list[float] = field(default_factory=list)  # the seconds between a beacon's latest calls
    outsider: bool = False  # `host` is on the Internet, and came to the site
    usual: bool = False  # the baseline saw it too
    status: Status = "new"  # what its next alert says of it
    alerts: int = 0  # how many were written before that one

    @property
    def is_incident(self) -> bool:
        return self.severity < LEAD


def in_brief(finding: Finding) -> Finding:
    """The finding with no more than an alert says, for a long run holds thousands."""
    listed: dict[str, Any] = {
        name: Counter(dict(getattr(finding, name).most_common(MOST_LISTED)))
        for name in ("peers", "ports", "names")
    }
    return replace(finding, **listed, times=[], gaps=[])


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """The most severe first, and among equals trouble inside, what is new, and what is sure."""
    return sorted(
        findings, key=lambda f: (f.severity, f.outsider, f.usual, -f.score, f.first_seen, f.id)
    )


def busiest(counts: Counter[str]) -> list[str]:
    """The most frequent values; of those that tie, the first seen."""
    return [value for value, _ in counts.most_common(MOST_LISTED)]
