"""The open findings: which events join them, when they become incidents, and when they end."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from heapq import heappop, heappush, merge
from operator import attrgetter
from typing import Any, NamedTuple

import polars as pl

from swarmids.traffic.aggregates.statistics import HOUR
from swarmids.traffic.findings import Finding, Status
from swarmids.traffic.incidents.baseline import Baseline
from swarmids.traffic.incidents.corroboration import corroborated
from swarmids.traffic.incidents.matches import LISTED, Matches
from swarmids.traffic.incidents.open_finding import OpenFinding, Peak, known_at

MOST_OPEN = 20_000
GROWTH = 10  # an alert is written again when its flows have grown by this factor
_MOST_COMPARED = 50  # leads of one host
MOST_ALIKE = 3  # incidents of one class on one host


class _Row(NamedTuple):
    """What the tracker reads of a match. Rows sort by their first three fields."""

    order: int
    number: int  # of its `Matches`
    place: int  # in their `rows`
    key: int
    decides: bool
    now: float
    start: float
    end: float
    score: float
    size: float
    flows: float
    stands_for: float
    listed: tuple[Any, ...]


class Tracker:
    """Takes matches in the order of their events. If `live`, alerts come as findings grow."""

    def __init__(self, baseline: Baseline | None, *, live: bool, leads: bool) -> None:
        self._baseline, self._live, self._leads = baseline, live, leads
        self._open: dict[int, OpenFinding] = {}
        self._by_host: dict[
            str, dict[int, OpenFinding]
        ] = {}  # those that may corroborate each other
        self._deadlines: list[tuple[float, int, str]] = []  # a heap of the earliest possible ends
        self._ids: dict[str, None] = {}  # the latest that were given
        self._due: list[Finding] = []
        self.dropped = 0  # findings that were ended early for lack of room

    def add(self, matches: Sequence[Matches], now: float) -> pl.DataFrame:
        """Gives the `order`, `score` and `kind` of each incident's events from its raising on."""
        touched: dict[int, OpenFinding] = {}
        for row in merge(*(_rows(number, each) for number, each in enumerate(matches))):
            self._end_quiet(row.now)
            tracked = self._take(row, matches[row.number])
            touched[id(tracked)] = tracked
        for tracked in touched.values():
            tracked.release_batch()
        self._end_quiet(now)
        return _incident_events(matches, touched.values())

    def take_due(self) -> list[Finding]:
        """When live, the alerts since the last call; otherwise the findings that have ended."""
        due, self._due = self._due, []
        return due

    def end_all(self) -> None:
        while self._open:
            self._end(self._open[next(reversed(self._open))])

    def open_findings(self) -> list[Finding]:
        """As they stand, whether or not they have been written."""
        return [
            each.to_finding()
            for each in self._open.values()
            if not each.campaign and (each.is_incident or not self._is_usual_lead(each))
        ]

    def snapshot(self) -> dict[str, Any]:
        open_findings = [tracked.snapshot() for tracked in self._open.values()]
        return {"open": open_findings, "ids": list(self._ids), "dropped": self.dropped}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._ids, self.dropped = dict.fromkeys(snapshot["ids"]), int(snapshot["dropped"])
        for stored in snapshot["open"]:
            self._keep(OpenFinding.restored(stored))

    def _take(self, row: _Row, matched: Matches) -> OpenFinding:
        tracked, decides = self._open.get(row.key), row.decides
        if tracked is None:
            tracked, decides = self._begin(matched, row.place), True
        shown = self._open.get(tracked.campaign, tracked)
        for each in (tracked,) if shown is tracked else (tracked, shown):
            each.count(matched.analyzer.name, row.flows, row.end, row.now, row.order)
        tracked.consider(Peak(row.score, row.size, partial(matched.describe, row.place)), decides)
        if decides:
            for earlier in matched.earlier.get(row.order, ()):
                shown.list_event(1, *earlier)
            shown.list_event(int(row.stands_for), row.start, *row.listed)
            self._decide(tracked, row.score, row.order, known_at(row.now, row.end))
        return tracked

    def _end_quiet(self, now: float) -> None:
        while self._deadlines and self._deadlines[0][0] < now:
            _, key, identity = heappop(self._deadlines)
            if (tracked := self._open.get(key)) and tracked.finding.id == identity:
                if tracked.deadline < now:
                    self._end(tracked)
                else:
                    heappush(self._deadlines, (tracked.deadline, key, identity))

    def _begin(self, matched: Matches, place: int) -> OpenFinding:
        if len(self._open) >= MOST_OPEN:
            # Leads go first, and then the incidents that have been quiet longest.
            open_findings = sorted(self._open.values(), key=lambda e: (e.is_incident, e.last_match))
            for tracked in open_findings[: MOST_OPEN // 10]:
                if tracked.key in self._open:
                    self._end(tracked)
                    self.dropped += 1
        row = matched.rows.row(place, named=True)
        identity = f"{row['key']} {row['first'] // HOUR:.0f}"
        while (identity := hashlib.sha256(identity.encode()).hexdigest()[:16]) in self._ids:
            pass  # an ended finding had this id, and the new one must not share it
        self._ids[identity] = None
        if len(self._ids) > MOST_OPEN:
            del self._ids[next(iter(self._ids))]
        tracked = OpenFinding.opened(identity, matched.analyzer, row)
        tracked.finding.usual = bool(self._baseline and self._baseline.knows(row))
        self._keep(tracked)
        self._index(tracked)
        return tracked

    def _keep(self, tracked: OpenFinding) -> None:
        self._open[tracked.key] = tracked
        heappush(self._deadlines, (tracked.deadline, tracked.key, tracked.finding.id))
        if tracked.indexed:
            self._by_host.setdefault(tracked.finding.host, {})[tracked.key] = tracked

    def _index(self, tracked: OpenFinding) -> None:
        """Count it among its host's findings, unless that has too many leads to compare."""
        if tracked.compromise and not tracked.finding.outsider:
            own = self._by_host.setdefault(tracked.finding.host, {})
            if tracked.is_incident or len(own) < _MOST_COMPARED:
                own[tracked.key], tracked.indexed = tracked, True

    def _unindex(self, tracked: OpenFinding) -> None:
        if tracked.indexed:
            own, tracked.indexed = self._by_host[tracked.finding.host], False
            del own[tracked.key]
            if not own:
                del self._by_host[tracked.finding.host]

    def _decide(self, tracked: OpenFinding, score: float, order: int, time: float) -> None:
        changed = score > tracked.own_score or abs(time - tracked.decided) > HOUR / 2
        tracked.own_score = max(tracked.own_score, score)
        self._grade(tracked, tracked.own_score, order, time)
        if changed:
            tracked.decided = time
            if tracked.indexed:
                others = self._by_host[tracked.finding.host].values()
                for each, combined in corroborated(tracked, others, time):
                    self._grade(each, combined, order, time)

    def _grade(self, tracked: OpenFinding, score: float, order: int, time: float) -> None:
        was_incident = tracked.is_incident
        tracked.grade(score, order, time)
        if tracked.is_incident and not was_incident:
            self._join_campaign(tracked)
        tracked = self._open.get(tracked.campaign, tracked)
        finding = tracked.finding
        worse = finding.severity < tracked.written_severity
        if self._live and (worse or finding.flows >= GROWTH * max(tracked.written_flows, 1)):
            self._write(tracked, "updated" if finding.alerts else "new")

    def _join_campaign(self, tracked: OpenFinding) -> None:
        """A botnet's host calls hundreds of peers. Past a few, they go into its latest incident."""
        self._index(tracked)
        alike = [
            each
            for each in self._by_host.get(tracked.finding.host, {}).values()
            if each.is_incident
            and each.finding.kind == tracked.finding.kind
            and each is not tracked
        ]
        if tracked.indexed and len(alike) >= MOST_ALIKE:
            if tracked.finding.alerts:  # it was written as a lead
                self._write(tracked, "ended")
            max(alike, key=attrgetter("raised_order")).absorb(tracked)
            self._unindex(tracked)

    def _end(self, tracked: OpenFinding) -> None:
        del self._open[tracked.key]
        self._unindex(tracked)
        for key in tracked.absorbed:
            if (each := self._open.get(key)) and each.campaign == tracked.key:
                self._end(each)
        if not tracked.campaign:
            self._write(tracked, "ended" if self._live else "new")

    def _shown(self, tracked: OpenFinding) -> bool:
        """A baseline drops usual leads only here, so that they still add up to incidents."""
        return tracked.is_incident or (self._leads and not self._is_usual_lead(tracked))

    def _is_usual_lead(self, tracked: OpenFinding) -> bool:
        baseline = self._baseline
        return bool(baseline and tracked.finding.usual and not baseline.had_incident(tracked.key))

    def _write(self, tracked: OpenFinding, status: Status) -> None:
        tracked.written_severity, tracked.written_flows = (
            tracked.finding.severity,
            tracked.finding.flows,
        )
        if self._shown(tracked):
            finding = deepcopy(tracked.to_finding()) if self._live else tracked.to_finding()
            finding.status = status
            self._due.append(finding)
            tracked.finding.alerts += self._live


def _rows(number: int, matched: Matches) -> Iterator[_Row]:
    columns = (_Row._fields[0], *_Row._fields[3:-1])
    both = zip(
        *(matched.rows.select(*names).iter_rows() for names in (columns, LISTED)), strict=True
    )
    for place, ((order, *rest), listed) in enumerate(both):
        yield _Row._make((order, number, place, *rest, listed))


def _incident_events(
    matches: Sequence[Matches], open_findings: Iterable[OpenFinding]
) -> pl.DataFrame:
    spans = [
        (each.key, each.finding.kind, each.raised_order, each.last_order)
        for each in open_findings
        if each.is_incident
    ]
    if not spans:
        return pl.DataFrame(schema={"order": pl.Int64, "score": pl.Float64, "kind": pl.String})
    schema = {"key": pl.UInt64, "kind": pl.String, "raised": pl.Int64, "last": pl.Int64}
    return (
        pl.concat(each.every for each in matches)
        .join(pl.DataFrame(spans, schema, orient="row"), on="key")
        .filter(pl.col("order").is_between("raised", "last"))
        .select("order", "score", "kind")
    )
