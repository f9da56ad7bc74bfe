"""Learns a baseline: runs `detect` over a site's logs, and notes what it meets on the way."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.reading.inputs import title_of
from swarmids.traffic.analyzers.analyzer import LEAD_SCORE
from swarmids.traffic.events import Events
from swarmids.traffic.findings import Finding, ranked
from swarmids.traffic.incidents.baseline import Baseline, polling
from swarmids.traffic.monitor.monitor import Monitor, Settings
from swarmids.traffic.monitor.pipeline import Pipeline
from swarmids.traffic.outputs.eve import as_eve

USUAL_SHARE = 0.99
MOST_SERVERS = 1_000_000  # the busiest are kept
MOST_FINDINGS = 100_000
MOST_SUBJECTS = 50_000  # of one analyzer; beyond that, its limit is a sample's
MOST_ON_CARD = 1000  # incidents

_c = pl.col


class Learnt(NamedTuple):
    baseline: Baseline
    findings: list[Finding]  # ranked
    summary: dict[str, Any]  # as `detect` gives it for these logs


def learn_baseline(sources: Sequence[str | Path], settings: Settings) -> Learnt:
    monitor, usual = Monitor(sources, settings), _Observations()
    found: dict[str, Finding] = {}
    for step in monitor.steps():
        if step.events:
            usual.add(step.events, step.incident_events, monitor.pipeline)
        found.update((each.id, each) for each in step.alerts)
        if len(found) > MOST_FINDINGS:
            found = {each.id: each for each in ranked(found.values())[: MOST_FINDINGS // 2]}
    findings, summary, source = ranked(found.values()), monitor.summary(), title_of(sources)
    if not len(servers := usual.servers.ids()):
        raise InputError(f"{source} holds no flows or DNS queries to learn from. Give longer logs.")

    incidents, limits = [each for each in findings if each.is_incident], usual.limits()
    card = {
        "swarmids": version("swarmids"),
        "source": source,
        **summary,
        "usual": {"servers": len(servers), "limits": limits},
        "found": {"incidents": len(incidents), "leads": len(findings) - len(incidents)},
        "incidents": [as_eve(each) for each in incidents[:MOST_ON_CARD]],
    }
    baseline = Baseline(
        servers=servers,
        leads=usual.keys.ids(~_c("incident")),
        incidents=usual.keys.ids(_c("incident")),
        polled=usual.polled.ids(~_c("incident")),
        limits=limits,
        home=tuple(settings.home),
        card=card,
    )
    return Learnt(baseline, findings, summary)


class _TopIds:
    """Figures for each `id`, merged as `how` says. Past `most` ids, the highest in `rank` stay."""

    def __init__(self, how: pl.Expr, rank: pl.Expr, most: int) -> None:
        self._how, self._rank, self._most = how, rank, most
        self._parts: list[pl.DataFrame] = []

    def add(self, rows: pl.DataFrame) -> None:
        self._parts.append(rows.drop_nulls("id").group_by("id").agg(self._how))
        if sum(map(len, self._parts)) > 2 * self._most or len(self._parts) > 100:
            self._parts = [self.table()]

    def table(self) -> pl.DataFrame:
        merged = pl.concat(self._parts).group_by("id").agg(self._how)
        return merged.top_k(self._most, by=[self._rank, _c("id")])

    def ids(self, where: pl.Expr | bool = True) -> np.ndarray:
        ids = self.table().filter(where)["id"].sort() if self._parts else ()
        return np.asarray(ids, np.uint64)


class _Observations:
    def __init__(self) -> None:
        self.servers = _TopIds(_c("events").sum(), _c("events"), MOST_SERVERS)
        self.keys = _TopIds(_c("incident").any(), _c("incident"), MOST_FINDINGS)
        self.polled = _TopIds(_c("incident").any(), _c("incident"), MOST_FINDINGS)
        self._sizes: dict[str, _TopIds] = {}

    def add(self, events: Events, incident_events: pl.DataFrame, pipeline: Pipeline) -> None:
        """Notes the batch that the pipeline has just taken."""
        for calls in (events.connections, events.ongoing, events.dns):
            self.servers.add(calls.select(id="server", events=pl.lit(1, pl.Int64)))
        for matched in pipeline.matches:
            kind = matched.analyzer.kind
            raised = matched.every.join(incident_events.filter(kind=kind), on="order", how="semi")[
                "key"
            ]
            rows = matched.rows.with_columns(incident=_c("key").is_in(raised.implode()))
            self.keys.add(rows.select("incident", id="key"))
            # Only where the server is what a finding is about, and not, say, a scan's victim.
            if "server" in matched.analyzer.group:
                ids = polling(kind, rows["server"].to_numpy())
                self.polled.add(rows.select("incident", id=ids))
        for scorer in pipeline.scorers:
            if scorer.analyzer.counts and len(scorer.measured):
                # Ids are hashes, so the highest are an even sample.
                new = _TopIds(_c("size", "score").max(), _c("id"), MOST_SUBJECTS)
                sizes = self._sizes.setdefault(scorer.analyzer.name, new)
                sizes.add(scorer.measured.select("size", "score", id="subject"))

    def limits(self) -> dict[str, float]:
        limits = {}
        for name, sizes in sorted(self._sizes.items()):
            quiet = sizes.table().filter(_c("score") < LEAD_SCORE, _c("size").is_finite())["size"]
            if len(quiet):
                limits[name] = float(np.quantile(quiet, USUAL_SHARE, method="higher"))
        return limits
