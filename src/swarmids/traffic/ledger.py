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
from swarmids.traffic.baseline import Baseline
from swarmids.traffic.corroboration import corroborated
from swarmids.traffic.entries import Entry, Peak, moment
from swarmids.traffic.findings import Finding, Status
from swarmids.traffic.sightings import LISTED, Sightings

MOST_OPEN = 20_000
GROWTH = 10  # an alert is written again when its flows have grown by this factor
_MOST_WEIGHED = 50  # leads of one host
MOST_ALIKE = 3  # incidents of one class on one host


class _Row(NamedTuple):
    """What the ledger reads of a sighting. Rows sort by their first three fields."""

    order: int
    number: int  # of its `Sightings`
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


class Ledger:
    """Takes sightings in the order of their events. `live` keeps each alert as it falls due."""

    def __init__(self, baseline: Baseline | None, *, live: bool, leads: bool) -> None:
        self._baseline, self._live, self._leads = baseline, live, leads
        self._open: dict[int, Entry] = {}
        self._by_host: dict[str, dict[int, Entry]] = {}  # those that add up
        self._deadlines: list[tuple[float, int, str]] = []  # a heap; no finding ends before its own
        self._ids: dict[str, None] = {}  # the latest that were given
        self._due: list[Finding] = []
        self.dropped = 0  # findings that were ended early for lack of room

    def add(self, sightings: Sequence[Sightings], now: float) -> pl.DataFrame:
        """Gives the `order`, `score` and `kind` of each incident's events from its raising on."""
        touched: dict[int, Entry] = {}
        for row in merge(*(_rows(number, each) for number, each in enumerate(sightings))):
            self._end_quiet(row.now)
            entry = self._take(row, sightings[row.number])
            touched[id(entry)] = entry
        for entry in touched.values():
            entry.settle()
        self._end_quiet(now)
        return _marked(sightings, touched.values())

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
            each.described()
            for each in self._open.values()
            if not each.campaign and (each.is_incident or not self._is_usual_lead(each))
        ]

    def memory(self) -> dict[str, Any]:
        entries = [entry.memory() for entry in self._open.values()]
        return {"open": entries, "ids": list(self._ids), "dropped": self.dropped}

    def restore(self, memory: dict[str, Any]) -> None:
        self._ids, self.dropped = dict.fromkeys(memory["ids"]), int(memory["dropped"])
        for stored in memory["open"]:
            self._keep(Entry.restored(stored))

    def _take(self, row: _Row, seen: Sightings) -> Entry:
        entry, decides = self._open.get(row.key), row.decides
        if entry is None:
            entry, decides = self._begin(seen, row.place), True
        shown = self._open.get(entry.campaign, entry)
        for each in (entry,) if shown is entry else (entry, shown):
            each.count(seen.analyzer.name, row.flows, row.end, row.now, row.order)
        entry.consider(Peak(row.score, row.size, partial(seen.describe, row.place)), decides)
        if decides:
            for earlier in seen.earlier.get(row.order, ()):
                shown.tally(1, *earlier)
            shown.tally(int(row.stands_for), row.start, *row.listed)
            self._decide(entry, row.score, row.order, moment(row.now, row.end))
        return entry

    def _end_quiet(self, now: float) -> None:
        while self._deadlines and self._deadlines[0][0] < now:
            _, key, identity = heappop(self._deadlines)
            if (entry := self._open.get(key)) and entry.finding.id == identity:
                if entry.deadline < now:
                    self._end(entry)
                else:
                    heappush(self._deadlines, (entry.deadline, key, identity))

    def _begin(self, seen: Sightings, place: int) -> Entry:
        if len(self._open) >= MOST_OPEN:
            # Leads go first, and then the incidents that have been quiet longest.
            entries = sorted(self._open.values(), key=lambda e: (e.is_incident, e.last_sighting))
            for entry in entries[: MOST_OPEN // 10]:
                if entry.key in self._open:
                    self._end(entry)
                    self.dropped += 1
        row = seen.rows.row(place, named=True)
        identity = f"{row['key']} {row['first'] // HOUR:.0f}"
        while (identity := hashlib.sha256(identity.encode()).hexdigest()[:16]) in self._ids:
            pass  # it ended, and begins again on statistics that still reach as far back
        self._ids[identity] = None
        if len(self._ids) > MOST_OPEN:
            del self._ids[next(iter(self._ids))]
        entry = Entry.begun(identity, seen.analyzer, row)
        entry.finding.usual = bool(self._baseline and self._baseline.knows(row))
        self._keep(entry)
        self._weigh(entry)
        return entry

    def _keep(self, entry: Entry) -> None:
        self._open[entry.key] = entry
        heappush(self._deadlines, (entry.deadline, entry.key, entry.finding.id))
        if entry.weighed:
            self._by_host.setdefault(entry.finding.host, {})[entry.key] = entry

    def _weigh(self, entry: Entry) -> None:
        """Count it among its host's findings, unless that has too many leads to compare."""
        if entry.compromise and not entry.finding.outsider:
            own = self._by_host.setdefault(entry.finding.host, {})
            if entry.is_incident or len(own) < _MOST_WEIGHED:
                own[entry.key], entry.weighed = entry, True

    def _unweigh(self, entry: Entry) -> None:
        if entry.weighed:
            own, entry.weighed = self._by_host[entry.finding.host], False
            del own[entry.key]
            if not own:
                del self._by_host[entry.finding.host]

    def _decide(self, entry: Entry, score: float, order: int, time: float) -> None:
        changed = score > entry.own_score or abs(time - entry.decided) > HOUR / 2
        entry.own_score = max(entry.own_score, score)
        self._grade(entry, entry.own_score, order, time)
        if changed:
            entry.decided = time
            if entry.weighed:
                others = self._by_host[entry.finding.host].values()
                for each, combined in corroborated(entry, others, time):
                    self._grade(each, combined, order, time)

    def _grade(self, entry: Entry, score: float, order: int, time: float) -> None:
        was_incident = entry.is_incident
        entry.grade(score, order, time)
        if entry.is_incident and not was_incident:
            self._join_campaign(entry)
        entry = self._open.get(entry.campaign, entry)
        finding = entry.finding
        worse = finding.severity < entry.written_severity
        if self._live and (worse or finding.flows >= GROWTH * max(entry.written_flows, 1)):
            self._write(entry, "updated" if finding.alerts else "new")

    def _join_campaign(self, entry: Entry) -> None:
        """A botnet's host calls hundreds of peers. Past a few, they go into its latest incident."""
        self._weigh(entry)
        alike = [
            each
            for each in self._by_host.get(entry.finding.host, {}).values()
            if each.is_incident and each.finding.kind == entry.finding.kind and each is not entry
        ]
        if entry.weighed and len(alike) >= MOST_ALIKE:
            if entry.finding.alerts:  # it was written as a lead
                self._write(entry, "ended")
            max(alike, key=attrgetter("raised_order")).absorb(entry)
            self._unweigh(entry)

    def _end(self, entry: Entry) -> None:
        del self._open[entry.key]
        self._unweigh(entry)
        for key in entry.absorbed:
            if (each := self._open.get(key)) and each.campaign == entry.key:
                self._end(each)
        if not entry.campaign:
            self._write(entry, "ended" if self._live else "new")

    def _shown(self, entry: Entry) -> bool:
        """A baseline drops usual leads only here, so that they still add up to incidents."""
        return entry.is_incident or (self._leads and not self._is_usual_lead(entry))

    def _is_usual_lead(self, entry: Entry) -> bool:
        baseline = self._baseline
        return bool(baseline and entry.finding.usual and not baseline.held_incident(entry.key))

    def _write(self, entry: Entry, status: Status) -> None:
        entry.written_severity, entry.written_flows = entry.finding.severity, entry.finding.flows
        if self._shown(entry):
            finding = deepcopy(entry.described()) if self._live else entry.described()
            finding.status = status
            self._due.append(finding)
            entry.finding.alerts += self._live


def _rows(number: int, seen: Sightings) -> Iterator[_Row]:
    columns = (_Row._fields[0], *_Row._fields[3:-1])
    both = zip(*(seen.rows.select(*names).iter_rows() for names in (columns, LISTED)), strict=True)
    for place, ((order, *rest), listed) in enumerate(both):
        yield _Row._make((order, number, place, *rest, listed))


def _marked(sightings: Sequence[Sightings], entries: Iterable[Entry]) -> pl.DataFrame:
    spans = [
        (each.key, each.finding.kind, each.raised_order, each.last_order)
        for each in entries
        if each.is_incident
    ]
    if not spans:
        return pl.DataFrame(schema={"order": pl.Int64, "score": pl.Float64, "kind": pl.String})
    schema = {"key": pl.UInt64, "kind": pl.String, "raised": pl.Int64, "last": pl.Int64}
    return (
        pl.concat(each.every for each in sightings)
        .join(pl.DataFrame(spans, schema, orient="row"), on="key")
        .filter(pl.col("order").is_between("raised", "last"))
        .select("order", "score", "kind")
    )
