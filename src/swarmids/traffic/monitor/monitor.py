"""One run of `detect` on traffic: the logs, the pipeline, and the state between runs."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.records import ATTACK
from swarmids.traffic.analyzers.registry import CLASSES, analyzers
from swarmids.traffic.context.home import Network
from swarmids.traffic.events import Events
from swarmids.traffic.findings import Finding
from swarmids.traffic.incidents.allow import AllowList
from swarmids.traffic.incidents.baseline import Baseline
from swarmids.traffic.incidents.verdicts import FlowVerdicts
from swarmids.traffic.inputs.reader import Reader
from swarmids.traffic.monitor.coverage import Coverage, passed_over
from swarmids.traffic.monitor.pipeline import Pipeline
from swarmids.traffic.monitor.silence import SilenceAlarm
from swarmids.traffic.outputs.metrics import write_metrics

if TYPE_CHECKING:
    from swarmids.detector.model import DetectorModel
    from swarmids.traffic.monitor.state import State

_METRICS_EVERY = 1.0  # seconds
# The state is saved soon after an alert, which a crash would otherwise repeat, and else now and
# then. Saving takes no more than a tenth of the time.
_SAVE_AFTER_ALERT, _SAVE_EVERY, _SAVING_SHARE = 1.0, 60.0, 0.1


@dataclass(frozen=True)
class Settings:
    model: "DetectorModel | Baseline | None" = None
    home: Sequence[Network] = ()
    timezone: tzinfo | None = None
    allow: Path | None = None
    follow: bool = False
    leads: bool = True
    verdicts: bool = False  # one for each flow, which also keeps the files in their order
    label: str | None = None
    metrics: Path | None = None
    jobs: int = 1


class Step(NamedTuple):
    """What one batch of events gave."""

    alerts: list[Finding]
    flows: pl.DataFrame  # the connections
    verdicts: pl.DataFrame  # a row for each of them, if they were asked for
    events: Events = Events()  # as the analyzers saw them
    incident_events: pl.DataFrame = pl.DataFrame()  # as the tracker gives them


class Monitor:
    """On a stream or with a state, a finding's alerts come as it grows. Otherwise each comes once.

    The caller writes a step's alerts before it calls `checkpoint` or `save`, so none is lost.
    """

    def __init__(
        self, sources: Sequence[str | Path], settings: Settings, state: "State | None" = None
    ) -> None:
        self._settings, self._state = settings, state
        snapshot = state.load() if state else None
        baseline = settings.model if isinstance(settings.model, Baseline) else None
        model = None if isinstance(settings.model, Baseline) else settings.model
        with _restoring(state if snapshot else None):
            self.reader = Reader(
                sources,
                follow=settings.follow,
                timezone=settings.timezone,
                label=settings.label,
                in_order=settings.verdicts,
                snapshot=snapshot and snapshot["reader"],
                resumable=state is not None,
                share=1 / 3 if model else 1,
                jobs=settings.jobs,
            )
        self.live = self.reader.is_stream or state is not None
        classes = tuple(dict.fromkeys((*CLASSES, *(model.classes[1:] if model else ()))))
        self.allow = AllowList(settings.allow, classes) if settings.allow else None
        self.pipeline = Pipeline(
            analyzers(),
            home=settings.home or (baseline.home if baseline else ()),
            baseline=baseline,
            allow=self.allow,
            live=self.live,
            leads=settings.leads or not self.live,
            jobs=settings.jobs,
        )
        self._model = None
        if model:
            from swarmids.traffic.model.analyzer import ModelAnalyzer

            self._model = ModelAnalyzer(
                model, self.pipeline.enricher.names, self.allow, settings.jobs
            )
            self.pipeline.include(self._model)
        self.coverage, self._silence, self._verdicts = Coverage(), SilenceAlarm(), FlowVerdicts()
        self.flagged = self._numbered = 0
        self._saved_at = self._metrics_at = time.monotonic()
        self._saving_took, self._unsaved, self._alerted = 0.0, False, False
        self._resumed = bool(snapshot)
        if snapshot:
            with _restoring(state):
                self._restore(snapshot)

    def steps(self) -> Iterator[Step]:
        nothing = pl.DataFrame()
        try:
            for events in self.reader:
                yield self._step(events) if len(events) else Step([], nothing, nothing)
                if time.monotonic() - self._metrics_at >= _METRICS_EVERY:
                    self._report_health()
        finally:
            self._report_health()
        if not self._state:
            self.pipeline.tracker.end_all()
            yield Step(self.pipeline.tracker.take_due(), nothing, nothing)
        self.reader.check()

    def checkpoint(self) -> None:
        """Save the state if it is time to."""
        pause = _SAVE_AFTER_ALERT if self._alerted else _SAVE_EVERY
        since = time.monotonic() - self._saved_at
        if self._unsaved and since >= max(pause, self._saving_took / _SAVING_SHARE):
            self.save()

    def save(self) -> None:
        if self._state:
            began = time.monotonic()
            own = {"numbered": self._numbered, "inputs": sorted(self.coverage.available)}
            parts = {"reader": self.reader, "pipeline": self.pipeline, "silence": self._silence}
            snapshot = {name: part.snapshot() for name, part in parts.items()}  # type: ignore[attr-defined]
            self._state.save(snapshot | own | {"marks": self._verdicts.aggregator.snapshot()})
            self._saved_at, self._unsaved, self._alerted = time.monotonic(), False, False
            self._saving_took = self._saved_at - began

    def summary(self) -> dict[str, Any]:
        """What `--json` says beside the findings."""
        enricher, inputs = self.pipeline.enricher, self.reader.inputs
        return {
            "rows": self.coverage.events["connections"],
            "flagged": self.flagged,
            "silenced": dict(self.allow.silenced) if self.allow else {},
            "resumed": self._resumed,
            "open_incidents": sum(
                each.is_incident for each in self.pipeline.tracker.open_findings()
            ),
            "read": self.coverage.read(inputs, enricher.hosts),
            "home": {"networks": enricher.home.networks, "assumed": enricher.home.assumed},
            "passed_over": passed_over(inputs),
            "not_looked_for": self.coverage.not_looked_for(
                self.pipeline.analyzers, enricher.home.assumed
            ),
        }

    def _step(self, events: Events) -> Step:
        enriched, incident_events = self.pipeline.add(events)
        self.coverage.add(events, enriched)
        flows, verdicts = enriched.connections, pl.DataFrame()
        if self._model:
            verdicts = self._model.verdicts
        elif self._settings.verdicts or (len(incident_events) and "dns" in self.coverage.available):
            verdicts = self._verdicts.verdicts(enriched, incident_events)
        else:
            self.flagged += int(flows["order"].is_in(incident_events["order"].implode()).sum())
        if len(verdicts):
            self.flagged += int((verdicts["verdict"] == ATTACK).sum())
            row = pl.int_range(self._numbered + 1, self._numbered + len(flows) + 1).alias("row")
            verdicts = verdicts.select(row, pl.exclude("row"))
        self._numbered += len(flows)
        alerts = self.pipeline.tracker.take_due()
        self._unsaved, self._alerted = True, self._alerted or bool(alerts)
        return Step(alerts, flows, verdicts, enriched, incident_events)

    def _restore(self, snapshot: dict[str, Any]) -> None:
        self.pipeline.restore(snapshot["pipeline"])
        self._silence.restore(snapshot["silence"])
        self._verdicts.aggregator.restore(snapshot["marks"])
        self._numbered = int(np.int64(snapshot["numbered"]))
        self.coverage.available = set(map(str, snapshot["inputs"]))

    def _report_health(self) -> None:
        self._metrics_at, now = time.monotonic(), time.time()
        if self.live:
            self._silence.update(self.reader.inputs, now)
        if self._settings.metrics:
            tracker = self.pipeline.tracker
            standing = Counter(each.is_incident for each in tracker.open_findings())
            dropped = {
                name: aggregator.dropped for name, aggregator in self.pipeline.aggregators.items()
            }
            write_metrics(
                self._settings.metrics,
                inputs=self.reader.inputs,
                last_event=self.pipeline.enricher.clock.latest,
                open_incidents=standing[True],
                open_leads=standing[False],
                dropped=dropped | {"findings": tracker.dropped},
                silent=self._silence.silent,
                now=now,
            )


@contextmanager
def _restoring(state: "State | None") -> Iterator[None]:
    """A valid checksum does not show that swarmids wrote the file, so any part may be amiss."""
    try:
        yield
    except Exception as error:
        if state is None or isinstance(error, InputError | OSError):
            raise
        raise state.refusal(f"cannot be used ({error!r:.80})") from None
