"""Counts what a log's parser passes over, and says why when nothing could be read."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.sensors.building import BAD_TIME
from swarmids.traffic.sensors.lines import Spans
from swarmids.traffic.sensors.sensor import Sensor

_MOST_TITLES = 100  # lines above the first header or record
_MOST_KINDS = 200
_ADDRESS = re.compile(rb"\d\.\d{1,3}\.\d{1,3}\.\d|::|(?::[0-9a-f]{1,4}){7}")
_UNKNOWN = (
    "It is not a flow log. Give a log of Zeek, Suricata, Argus, nfdump, goflow2, AWS VPC or "
    "Elastic ECS, from its header line on if it has one, or a capture."
)


class SkipCounter:
    """Places are offsets in the block that lies between `begin` and `end`."""

    def __init__(self, stats: InputStats, lines: int, known: bool) -> None:
        self.stats, self.lines = stats, lines
        self._known = known  # whether a header or a record has been met
        self._titles = 0  # lines above the first header or record, no fault if a log follows
        self._problem = self._refusal = self._lack = ""

    def begin(self, lines: Spans) -> None:
        self._block: Spans | None = lines
        self._first_skipped = len(lines.block)
        self._known_from = -1 if self._known else len(lines.block)

    def end(self, done: int) -> None:
        assert self._block is not None
        lines, first, self._block = self._block, self._first_skipped, None
        if first < len(lines.block) and not self.stats.first_skipped:
            number = self.lines + int(np.searchsorted(lines.ends, first)) + 1
            self._quote(number, lines.block[first : first + 240].partition(b"\n")[0])
        self.lines += int(np.searchsorted(lines.ends, done))
        self._explain()

    def finish(self, rest: bytes) -> None:
        if rest:
            self.stats.skipped["broken JSON"] += 1
            self._quote(self.lines + 1, rest[:240])
        if self._titles and not self._known:
            self.stats.skipped["not a record"] += self._titles
        self._explain()
        self._titles = 0

    def recognise(self, sensor: Sensor, place: int) -> None:
        if place < self._known_from:
            self.stats.sensor, self._known, self._known_from = sensor.name, True, place

    def count_unused(self, kinds: pl.Series) -> None:
        unused = self.stats.unused
        for kind, count in sorted(kinds.fill_null("other").str.slice(0, 40).value_counts().rows()):
            known = kind in unused or (len(unused) < _MOST_KINDS and kind.isprintable())
            unused[kind if known else "other"] += count

    def skip(self, cause: str, places: np.ndarray) -> None:
        if len(places):
            self.stats.skipped[cause] += len(places)
            self._first_skipped = min(self._first_skipped, int(places.min()))

    def skip_lines(self, cause: str, lines: Spans) -> None:
        """Skips them, but for a title above the log."""
        faulty = np.ones(len(lines), bool)
        for place in range(min(len(lines), _MOST_TITLES)):
            above = lines.begins[place] < self._known_from and self._titles < _MOST_TITLES
            if above and not _ADDRESS.search(lines.text(place)):
                faulty[place] = False
                self._titles += 1
        self.skip(cause, lines.begins[faulty])

    def skip_lacking(self, sensor: Sensor, fields: Sequence[str], places: np.ndarray) -> None:
        self._lack = _lack(sensor, fields)
        self.skip(f"no {fields[0]}", places)

    def refuse(self, sensor: Sensor, fields: Sequence[str]) -> None:
        """Notes a header whose rows cannot be read."""
        self._refusal = _lack(sensor, fields)

    def _quote(self, number: int, text: bytes) -> None:
        excerpt = " ".join(text.decode(errors="replace").split())[:60]
        self.stats.first_skipped = self.stats.first_skipped or f"line {number} ({excerpt!r})"

    def _explain(self) -> None:
        stats, problem = self.stats, self._refusal
        if not stats.sensor:
            problem = _UNKNOWN if stats.skipped or self._titles else ""
        elif not problem and not stats.used and stats.skipped.total() > stats.unused.total():
            problem = self._lack or f"None of its rows can be read, from {stats.first_skipped}."
            if stats.skipped.most_common(1)[0][0] == BAD_TIME:
                problem += " Give times in seconds since 1970, or as dates with the year first."
        if stats.problem == self._problem:  # else the file's reader has one of its own
            stats.problem = self._problem = problem


def _lack(sensor: Sensor, fields: Sequence[str]) -> str:
    return f"It is a log of {sensor.name}, but lacks fields that are needed: {', '.join(fields)}."
