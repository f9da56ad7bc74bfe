"""From events to findings: the one path that files and streams both take."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from swarmids.support.threads import map_threads
from swarmids.traffic.aggregates import Aggregator
from swarmids.traffic.analyzers.analyzer import Analyzer
from swarmids.traffic.context.enricher import Enricher
from swarmids.traffic.context.home import Network
from swarmids.traffic.events import Events
from swarmids.traffic.incidents.allow import AllowList
from swarmids.traffic.incidents.baseline import Baseline
from swarmids.traffic.incidents.matches import Matches, Scorer
from swarmids.traffic.incidents.tracker import Tracker

_WORTH_THREADS = 10_000  # events


class Pipeline:
    def __init__(
        self,
        analyzers: Sequence[Analyzer],
        *,
        home: Sequence[Network] = (),
        baseline: Baseline | None = None,
        allow: AllowList | None = None,
        live: bool = False,
        leads: bool = True,
        jobs: int = 1,
    ) -> None:
        self.enricher, self.tracker = Enricher(home), Tracker(baseline, live=live, leads=leads)
        self._baseline, self._allow = baseline, allow
        self._jobs = jobs
        self.scorers: list[Scorer] = []
        for analyzer in analyzers:
            self.include(analyzer)
        self.matches: list[Matches] = []  # of the latest batch

    @property
    def analyzers(self) -> list[Analyzer]:
        return [scorer.analyzer for scorer in self.scorers]

    def include(self, analyzer: Analyzer) -> None:
        self.scorers.append(Scorer(analyzer, self.enricher, self._baseline))

    def add(self, events: Events) -> tuple[Events, pl.DataFrame]:
        """Gives the events as the analyzers saw them, and those that belong to incidents."""
        enriched = self.enricher.enrich(events)
        # Twice as many threads as cores, since each spends much of its time waiting for Polars'.
        jobs = 2 * self._jobs if self._jobs > 1 and len(events) >= _WORTH_THREADS else 1
        # The busiest go first, so that the threads finish together.
        queue = sorted(self.scorers, key=lambda each: -each.candidates)
        found = map_threads(lambda each: each.score(enriched, self._allow), queue, jobs)
        if self._allow:
            self._allow.count_batch()
        by_scorer = dict(zip(queue, found, strict=True))
        self.matches = [matched for each in self.scorers if (matched := by_scorer[each])]
        return enriched, self.tracker.add(self.matches, self.enricher.clock.now or 0.0)

    @property
    def aggregators(self) -> dict[str, Aggregator]:
        return self.enricher.aggregators | {
            scorer.analyzer.name + f".{name}" * (name != "own"): aggregator
            for scorer in self.scorers
            for name, aggregator in scorer.analyzer.aggregators.items()
        }

    def snapshot(self) -> dict[str, Any]:
        scorers = {each.analyzer.name: each.snapshot() for each in self.scorers}
        return {
            "site": self.enricher.snapshot(),
            "ledger": self.tracker.snapshot(),
            "watchers": scorers,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.enricher.restore(snapshot["site"])
        self.tracker.restore(snapshot["ledger"])
        for scorer in self.scorers:  # one that is new since then starts afresh
            if stored := snapshot["watchers"].get(scorer.analyzer.name):
                scorer.restore(stored)
