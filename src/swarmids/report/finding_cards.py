"""One finding as the traffic report shows it. All text is plain, but for the sparklines."""

from collections import Counter
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

from swarmids.report import timelines
from swarmids.traffic.findings import MOST_LISTED, SEVERITY_NAMES, Finding, busiest
from swarmids.traffic.outputs.allow_rule import rule_for
from swarmids.traffic.outputs.attack import ATTACKS
from swarmids.traffic.outputs.values import moment, strict


class Sparkline(NamedTuple):
    title: str
    svg: str
    left: str  # the labels under its two ends
    right: str
    note: str


@dataclass(frozen=True)
class Card:
    number: int
    finding: Finding
    severity: str
    span: str  # SVG
    facts: list[tuple[str, list[str]]]
    evidence: list[tuple[str, list[str]]]
    sparklines: list[Sparkline]
    rule: str


def card(number: int, finding: Finding, start: float, end: float) -> Card:
    """`start` and `end` are the whole log's."""
    source = finding.example.get("source")
    facts = {
        "Victim" if finding.role == "victim" else "Source": [finding.host],
        "Peers": _listed(finding.peers),
        "Ports": _listed(finding.ports) if set(finding.ports) != {"0"} else [],  # ICMP has none
        "Names": _listed(finding.names),
        "ATT&CK": [_technique(finding.technique)] if finding.technique else [],
        "Score": [f"{finding.score:.2f}"],
        "Seen in": [source] if source else [],
        "Ids in the log": finding.ids,
        "Alert id": [finding.id],
    }
    evidence = [
        (name.replace("_", " ").capitalize(), _figures(figure))
        for name, figure in strict(finding.evidence).items()
    ]
    return Card(
        number,
        finding,
        SEVERITY_NAMES[finding.severity],
        timelines.span(finding.first_seen, finding.last_seen, start, end),
        [(name, values) for name, values in facts.items() if values],
        evidence,
        [_timeline(finding), *([_gaps(finding.gaps)] if finding.gaps else [])],
        rule_for(finding),
    )


def clock(seconds: float) -> str:
    return moment(seconds).strftime("%Y-%m-%d %H:%M:%S")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _timeline(finding: Finding) -> Sparkline:
    start, end = finding.first_seen, max(finding.last_seen, finding.raised)
    times = finding.times or [finding.first_seen, finding.last_seen]
    flows = counted(finding.flows, "flow")
    if len(times) < finding.flows:
        flows += f", of which {len(times):,} are drawn,"
    note = (
        f"{flows} in {_duration(finding.last_seen - start)}. "
        f"Dashed: raised at {clock(finding.raised)}."
    )
    svg = timelines.timeline(times, start, end, finding.raised)
    return Sparkline("Timeline (UTC)", svg, clock(start), clock(end), note)


def _gaps(gaps: list[float]) -> Sparkline:
    usual = median(gaps)
    top = min(max(*gaps, 2 * usual), 4 * usual) or max(gaps)  # one long pause must not flatten all
    note = (
        f"From {_duration(min(gaps))} to {_duration(max(gaps))}, on a scale from 0 to "
        f"{_duration(top)}. Dashed: the median, {_duration(usual)}."
    )
    return Sparkline(
        "Gaps between calls", timelines.gaps(gaps, usual, top), "earlier", "later", note
    )


def _listed(counts: Counter[str]) -> list[str]:
    return busiest(counts) + ["and more"] * (len(counts) > MOST_LISTED)


def _technique(technique: str) -> str:
    if technique not in ATTACKS:
        return technique
    tactic, *parts = ATTACKS[technique]
    return f"{technique} {': '.join(part.name for part in parts if part)} ({tactic.name})"


def _figures(figure: Any) -> list[str]:
    if isinstance(figure, list):
        return [text for each in figure for text in _figures(each)] or ["none"]
    if figure is None or isinstance(figure, bool):
        return [{None: "unknown", True: "yes", False: "no"}[figure]]
    if not isinstance(figure, int | float):
        return [str(figure)]
    if abs(figure) > 65535:  # a smaller number may be a port, which takes no comma
        return [f"{figure:,.0f}"]
    return [f"{figure:.0f}" if abs(figure) >= 100 else f"{figure:.3g}"]


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.3g} {unit}"
    return f"{seconds:.3g} s"
