"""Notices when a sensor stops writing. It goes by this machine's clock, not the log's."""

import logging
from collections import Counter
from collections.abc import Iterable
from typing import Any

from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.outputs.metrics import source_of

log = logging.getLogger(__name__)

LEAST_SILENCE = 300.0  # seconds
_PATIENCE = 2  # times the source's longest pause so far, since some write only once an hour
_LONGEST_PAUSE = 3900.0


class SilenceAlarm:
    def __init__(self) -> None:
        self._sources: dict[str, list[float]] = {}  # each source's last write and longest pause
        self._records: Counter[str] = Counter()
        self.silent: dict[str, bool] = {}

    def update(self, inputs: Iterable[InputStats], now: float) -> None:
        records: Counter[str] = Counter()
        for stats in inputs:
            records[source_of(stats)] += stats.used
        for source in records - self._records:
            last, pause = self._sources.get(source, (now, 0.0))
            self._sources[source] = [now, min(max(pause, now - last), _LONGEST_PAUSE)]
        self._records = records
        for source, (last, pause) in self._sources.items():
            silent = now - last > max(LEAST_SILENCE, _PATIENCE * pause)
            if silent and not self.silent.get(source):
                log.warning(f"The sensor has written nothing to {source} for {now - last:,.0f} s.")
            elif self.silent.get(source) and not silent:
                log.info(f"The sensor writes to {source} again.")
            self.silent[source] = silent

    def snapshot(self) -> dict[str, Any]:
        return {"heard": list(self._sources.items())}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._sources = {
            name: [float(last), float(pause)] for name, (last, pause) in snapshot["heard"]
        }
