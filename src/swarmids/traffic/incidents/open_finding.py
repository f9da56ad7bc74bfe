"""One open finding, with what the tracker must remember of it between events."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from swarmids.traffic.aggregates.statistics import DAY
from swarmids.traffic.analyzers.analyzer import INCIDENT_SCORE, SURE_SCORE, Analyzer, Row
from swarmids.traffic.findings import CRITICAL, HIGH, LEAD, MEDIUM, MOST_LISTED, Finding

_MOST_COUNTED = 200  # distinct peers, ports or names; later ones are passed over
_MOST_IDS, _MOST_TIMES = 5, 200
_STORED_AS = {"last_match": "last_sighting", "indexed": "weighed"}  # keys in the state


@dataclass
class Peak:
    """The event that makes the best case for a finding. It is put into words only if need be."""

    score: float
    size: float
    description: Callable[[], dict[str, Any]] | dict[str, Any]

    def described(self) -> dict[str, Any]:
        if callable(self.description):
            self.description = self.description()
        return self.description


@dataclass(eq=False)
class OpenFinding:
    finding: Finding
    key: int  # a hash of its class, its host and the rest of its analyzer's `group`
    quiet: float  # this and the next two are the analyzer's
    compromise: bool
    commonplace: bool
    adds_up: bool  # whether it may corroborate, or be corroborated
    last_match: float  # by the log's clock
    flows: dict[str, int] = field(default_factory=dict)  # by analyzer
    last_order: int = 0  # the `order` of its latest event
    raised_order: int = 0  # and of the one that made it an incident
    own_score: float = 0.0  # without the host's other findings
    decided: float = 0.0  # when that was last set or confirmed
    corroborated: list[str] = field(default_factory=list)  # by findings of these classes
    indexed: bool = False  # whether the tracker compares it with its host's other findings
    campaign: int = 0  # the key of the incident that has taken this one in
    absorbed: list[int] = field(default_factory=list)  # the keys of those that this one took in
    answered: list[str] = field(default_factory=list)  # the hosts or ports that answered a scan
    resolution: float = 0.0  # the least seconds between two of the finding's `times`
    written_severity: int = LEAD + 1  # as of its latest alert
    written_flows: int = 0
    peak: Peak | None = None
    latest: Peak | None = None  # the last event, if it beats the peak but does not decide

    @classmethod
    def opened(cls, identity: str, analyzer: Analyzer, row: Row) -> "OpenFinding":
        finding = Finding(
            id=identity,
            kind=row["kind"],
            host=row["host"],
            role="victim" if row["victim"] else "source",
            technique=None,
            severity=LEAD,
            score=0.0,
            reason="",
            evidence={},
            example={},
            first_seen=row["first"],
            last_seen=row["end"],
            raised=known_at(row["now"], row["end"]),
            outsider=row["outsider"],
        )
        traits = analyzer.quiet, analyzer.compromise, analyzer.commonplace, row["adds_up"]
        return cls(finding, row["key"], *traits, row["now"])

    @property
    def is_incident(self) -> bool:
        return self.finding.severity < LEAD

    @property
    def deadline(self) -> float:
        """When it ends, unless an event comes first."""
        return self.last_match + self.quiet

    def count(self, analyzer: str, flows: float, end: float, now: float, order: int) -> None:
        # Two analyzers of one class see much the same flows, so their counts are not added.
        self.flows[analyzer] = self.flows.get(analyzer, 0) + int(flows)
        self.finding.flows = max(self.finding.flows, self.flows[analyzer])
        self.finding.last_seen = max(self.finding.last_seen, end)
        if order >= self.last_order:
            self.last_match, self.last_order = now, order

    def consider(self, event: Peak, decides: bool) -> None:
        peak = self.peak
        # Scores are compared in tenths, so that a later event of about the same score wins by its
        # larger figures.
        better = peak is None or (int(event.score * 10), event.size) >= (
            int(peak.score * 10),
            peak.size,
        )
        self.latest = event if better and not decides else None
        if better and decides:
            self.peak = event

    def list_event(
        self,
        weight: int,
        start: float,
        peer: str,
        port: int | None,
        name: str | None,
        identifier: str | None,
        answer: str | None,
    ) -> None:
        finding = self.finding
        for counts, value in ((finding.peers, peer), (finding.ports, port), (finding.names, name)):
            if value is not None:
                text = str(value)
                if (count := counts.get(text, 0)) or len(counts) < _MOST_COUNTED:
                    counts[text] = count + weight
        if identifier and len(finding.ids) < _MOST_IDS and identifier not in finding.ids:
            finding.ids.append(identifier)
        if answer and len(self.answered) < MOST_LISTED and answer not in self.answered:
            self.answered.append(answer)
        if start < finding.first_seen:
            finding.first_seen = start
        if not finding.times or abs(start - finding.times[-1]) > self.resolution:
            finding.times.append(start)
            if len(finding.times) > _MOST_TIMES:
                finding.times = sorted(finding.times)[::2]
                self.resolution = (finding.times[-1] - finding.times[0]) / len(finding.times)

    def absorb(self, other: "OpenFinding") -> None:
        """Take in what another finding has gathered. Its later events count here too."""
        other.campaign, theirs = self.key, other.finding
        for analyzer, flows in other.flows.items():
            self.count(analyzer, flows, theirs.last_seen, other.last_match, other.last_order)
        for name in ("peers", "ports", "names"):
            if len(counts := getattr(self.finding, name)) < _MOST_COUNTED:
                counts.update(getattr(theirs, name))
        self.finding.first_seen = min(self.finding.first_seen, theirs.first_seen)
        self.absorbed.append(other.key)

    def grade(self, score: float, order: int, time: float) -> None:
        """Severity follows harm and certainty, and never falls."""
        finding = self.finding
        finding.score = max(finding.score, score)
        if finding.score < INCIDENT_SCORE:
            return
        if not self.is_incident:
            finding.raised, self.raised_order = time, order
        if self.compromise and not finding.outsider and finding.score >= SURE_SCORE:
            finding.severity = CRITICAL
        else:
            finding.severity = MEDIUM if finding.outsider else HIGH

    def release_batch(self) -> None:
        """Puts the peaks into words, so that they no longer keep their batch in memory."""
        for peak in filter(None, (self.peak, self.latest)):
            peak.described()

    def to_finding(self) -> Finding:
        finding, peak = self.finding, self.latest or self.peak
        assert peak is not None  # an entry's first event decides
        for name, value in peak.described().items():
            setattr(finding, name, value)
        finding.evidence = dict(finding.evidence)
        finding.times.sort()
        if "answered" in finding.evidence:
            known = [int(each) if each.isdecimal() else each for each in self.answered]
            finding.evidence["answered"] = known
            if known:
                finding.reason += f"; answered: {', '.join(self.answered[:5])}"
                finding.reason += ", ..." * (len(known) > 5)
        if self.absorbed:
            finding.evidence["like_findings"] = len(self.absorbed)
            finding.reason += f"; {len(self.absorbed):,} more like it"
        if self.corroborated:
            finding.evidence["corroborated_by"] = self.corroborated
            finding.reason += f"; the host also shows {' and '.join(self.corroborated)}"
        if finding.usual:
            finding.evidence["in_baseline"] = True
            finding.reason += "; the baseline holds it too"
        return finding

    def snapshot(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in ("finding", "peak", "latest")}
        own = vars(self) | {name: part and vars(part) for name, part in parts.items()}
        return {_STORED_AS.get(name, name): value for name, value in own.items()}

    @classmethod
    def restored(cls, snapshot: dict[str, Any]) -> "OpenFinding":
        """Raises an error if a value is not of its field's type."""
        own = {each.name: snapshot[_STORED_AS.get(each.name, each.name)] for each in fields(cls)}
        for peak in filter(None, (own["peak"], own["latest"])):
            _validator(Finding)(own["finding"] | peak["description"])  # as `to_finding` joins them
        restored: OpenFinding = _validator(OpenFinding)(own)
        if restored.peak is None:
            raise ValueError("a finding has no event")
        return restored


@cache
def _validator(kind: Any) -> Callable[[Any], Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(kind).validate_python


def known_at(now: float, end: float) -> float:
    """When an event became known. A log's very first row sets its clock, and may be a stray."""
    return now if 0 < now - end < DAY else end
