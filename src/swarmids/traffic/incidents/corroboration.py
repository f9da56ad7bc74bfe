"""A host's weak findings add up.

Its strongest lead of a class becomes an incident if its findings of other classes, from the last
six hours, make up the difference. The scores combine as a noisy-OR, in which each of the others
counts at 0.6 of its own.
"""

from collections.abc import Iterable, Iterator

from swarmids.traffic.aggregates.statistics import HOUR
from swarmids.traffic.analyzers.analyzer import INCIDENT_SCORE
from swarmids.traffic.incidents.open_finding import OpenFinding

_SUPPORT = 0.6  # how much of its score a finding lends to another
_RECENTLY = 6 * HOUR
_MOST_COMPARED = 4  # of each class, the strongest


def corroborated(
    changed: OpenFinding, open_findings: Iterable[OpenFinding], time: float
) -> Iterator[tuple[OpenFinding, float]]:
    """The host's leads that its findings of other classes make incidents, with their scores."""
    by_class: dict[str, list[OpenFinding]] = {}
    for each in open_findings:
        if each.adds_up and abs(time - each.decided) <= _RECENTLY:
            by_class.setdefault(each.finding.kind, []).append(each)
    if len(by_class) < 2:
        return
    strongest = [
        sorted(alike, key=lambda each: -each.own_score)[:_MOST_COMPARED]
        for alike in by_class.values()
    ]
    for alike in strongest:
        # One lead of a class at most, and none if that class already has an incident.
        if (lead := alike[0]).is_incident or any(each.is_incident for each in alike):
            continue
        support = [
            best
            for others in strongest
            if others is not alike
            and (best := next((each for each in others if _supports(each, lead)), None))
        ]
        doubt = 1 - lead.own_score
        for each in support:
            doubt *= 1 - _SUPPORT * each.own_score
        if 1 - doubt >= INCIDENT_SCORE and (changed is lead or changed in support):
            lead.corroborated = sorted(each.finding.kind for each in support)
            yield lead, 1 - doubt


def _supports(other: OpenFinding, lead: OpenFinding) -> bool:
    """Every desktop polls one server and stays connected to another, so that is no pattern."""
    same_peer = not other.finding.peers.keys().isdisjoint(lead.finding.peers)
    return same_peer or not (other.commonplace and lead.commonplace)
