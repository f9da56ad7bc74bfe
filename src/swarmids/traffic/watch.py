"""A model on flow logs, finished or growing: a verdict for each flow, or alerts."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

import polars as pl

from swarmids.detector.model import DetectorModel
from swarmids.detector.verdicts import FIELDS, verdict_table
from swarmids.support.errors import InputError
from swarmids.tables.formats.files import is_pipe, name_of
from swarmids.tables.records import ATTACK, NORMAL
from swarmids.traffic.allow import AllowList
from swarmids.traffic.incidents import Incidents
from swarmids.traffic.inputs.files import read_flows
from swarmids.traffic.inputs.following import follow_file, follow_pipe
from swarmids.traffic.model.features import Extractor
from swarmids.traffic.outputs.eve import as_alert
from swarmids.traffic.sensors.logs import parse_log

# On a stream an incident waits this many seconds, to be written with more than its first flows.
SETTLING = 2.0
BATCH = 60_000  # flows at most, which bounds the memory that their features take


@dataclass
class Watch:
    model: DetectorModel
    paths: Sequence[Path]
    follow: bool = False  # the last of the paths
    allow: AllowList | None = None
    jobs: int = 1

    def __post_init__(self) -> None:
        self.stop = Event()  # ends a stream as if it had been closed
        self.rows = self.flagged = 0

    @property
    def is_stream(self) -> bool:
        return self.follow or any(map(is_pipe, self.paths))

    def verdicts(self) -> Iterator[pl.DataFrame]:
        return (judged.select(FIELDS) for judged in self._judged() if len(judged))

    def alerts(self) -> Iterator[list[dict[str, Any]]]:
        """Each incident once, worst first: all at the end or, on a stream, as they are found."""
        incidents, live, write_at = Incidents(), self.is_stream, None
        try:
            for judged in self._judged():
                if len(judged):
                    incidents.add(judged.filter(pl.col("verdict") == ATTACK))
                if live and write_at is None and incidents.any_due():
                    write_at = time.monotonic() + SETTLING
                if write_at is not None and time.monotonic() >= write_at:
                    write_at = None
                    yield self._alerts(incidents)
        except (InputError, OSError):
            if live:  # a stream cannot be read again
                yield self._alerts(incidents)
            raise
        yield self._alerts(incidents)

    def _alerts(self, incidents: Incidents) -> list[dict[str, Any]]:
        usual = self.model.card.get("usual", {})
        return [as_alert(each, usual) for each in incidents.take_due().iter_rows(named=True)]

    def _judged(self) -> Iterator[pl.DataFrame]:
        """Batches of flows with their features and verdicts; an empty one when a stream is idle."""
        extract = Extractor()
        # Reading, windows and the forest each take about a third of the time, and so overlap.
        ahead = iter if self.is_stream or self.jobs == 1 else _one_ahead
        parts = (part for flows in ahead(self._flows()) for part in _batches(flows))
        for flows in ahead(extract(part) if len(part) else part for part in parts):
            if len(flows):
                flows = flows.hstack(verdict_table(self.model, flows, self.rows, self.jobs))
                flows = self._silenced(flows)
                self.rows += len(flows)
                self.flagged += int((flows["verdict"] == ATTACK).sum())
            yield flows

    def _silenced(self, judged: pl.DataFrame) -> pl.DataFrame:
        if self.allow is None:
            return judged
        flagged = judged.filter(pl.col("verdict") == ATTACK)
        allowed = pl.col("row").is_in(flagged["row"].filter(self.allow.matches(flagged)).implode())
        return judged.with_columns(
            pl.when(allowed).then(pl.lit(NORMAL, kind)).otherwise(name).alias(name)
            for name, kind in judged.select("verdict", "class").schema.items()
        )

    def _flows(self) -> Iterator[pl.DataFrame]:
        for path in self.paths:
            if is_pipe(path):
                yield from parse_log(name_of(path), follow_pipe(path, self.stop))
            elif self.follow and path == self.paths[-1]:
                yield from parse_log(name_of(path), follow_file(path, self.stop))
            else:
                yield from read_flows(path)


def _batches(flows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Parts of one size, so that no thread waits long for another; an empty one for no flows."""
    size = len(flows) // (len(flows) // BATCH + 1) + 1
    return (flows[at : at + size] for at in range(0, len(flows) or 1, size))


def _one_ahead(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Prepares each batch on a thread while the one before is in use."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, batches, None)
            yield batch
