"""From events to findings: the one path that files and streams both take."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from swarmids.support.threads import map_threads
from swarmids.traffic.aggregates import Table
from swarmids.traffic.allow import AllowList
from swarmids.traffic.analyzers.analyzer import Analyzer
from swarmids.traffic.baseline import Baseline
from swarmids.traffic.context.home import Network
from swarmids.traffic.context.site import Site
from swarmids.traffic.events import Events
from swarmids.traffic.ledger import Ledger
from swarmids.traffic.sightings import Sightings, Watcher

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
        self.site, self.ledger = Site(home), Ledger(baseline, live=live, leads=leads)
        self._baseline, self._allow = baseline, allow
        self._jobs = jobs
        self.watchers: list[Watcher] = []
        for analyzer in analyzers:
            self.include(analyzer)
        self.sightings: list[Sightings] = []  # of the latest batch

    @property
    def analyzers(self) -> list[Analyzer]:
        return [watcher.analyzer for watcher in self.watchers]

    def include(self, analyzer: Analyzer) -> None:
        self.watchers.append(Watcher(analyzer, self.site, self._baseline))

    def add(self, events: Events) -> tuple[Events, pl.DataFrame]:
        """Gives the events as the analyzers saw them, and those that the ledger marks."""
        described = self.site.described(events)
        # Twice as many threads as cores, since each spends much of its time waiting for Polars'.
        jobs = 2 * self._jobs if self._jobs > 1 and len(events) >= _WORTH_THREADS else 1
        # The busiest go first, so that the threads finish together.
        queue = sorted(self.watchers, key=lambda each: -each.candidates)
        found = map_threads(lambda each: each.watch(described, self._allow), queue, jobs)
        by_watcher = dict(zip(queue, found, strict=True))
        self.sightings = [seen for each in self.watchers if (seen := by_watcher[each])]
        return described, self.ledger.add(self.sightings, self.site.clock.now or 0.0)

    @property
    def tables(self) -> dict[str, Table]:
        return self.site.tables | {
            watcher.analyzer.name + f".{name}" * (name != "own"): table
            for watcher in self.watchers
            for name, table in watcher.analyzer.tables.items()
        }

    def memory(self) -> dict[str, Any]:
        watchers = {each.analyzer.name: each.memory() for each in self.watchers}
        return {"site": self.site.memory(), "ledger": self.ledger.memory(), "watchers": watchers}

    def restore(self, memory: dict[str, Any]) -> None:
        self.site.restore(memory["site"])
        self.ledger.restore(memory["ledger"])
        for watcher in self.watchers:  # one that is new since then starts afresh
            if stored := memory["watchers"].get(watcher.analyzer.name):
                watcher.restore(stored)
