"""The run's health, as a text file that Prometheus' node exporter serves."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePath

from swarmids.support.output import atomic_write, printable
from swarmids.traffic.input_stats import InputStats

MOST_LABELS = 100  # each value of a label is a series that Prometheus must keep


def write_metrics(
    path: str | Path,
    *,
    inputs: Iterable[InputStats],
    last_event: float | None,
    open_incidents: int,
    open_leads: int,
    dropped: Mapping[str, int],
    silent: Mapping[str, bool],
    now: float,
) -> None:
    """`last_event` is by the log's clock, and None before any; `now` is by this machine's."""
    read, unused, skipped, problems = (Counter[str]() for _ in range(4))
    for stats in inputs:
        source = source_of(stats)
        if source not in read and len(read) >= MOST_LABELS:
            source = "other"
        read[source] += stats.used
        unused[source] += stats.unused.total()
        skipped[source] += stats.skipped.total()
        problems[source] += bool(stats.problem)
    lag = None if last_event is None else now - last_event
    quietest = dict(sorted(silent.items(), key=lambda sensor: not sensor[1])[:MOST_LABELS])
    lines = [
        *_series("events_read_total", "Records that became events.", "source", read),
        *_series("events_unused_total", "Records of a known kind but no use.", "source", unused),
        *_series("events_skipped_total", "Records that were not understood.", "source", skipped),
        *_series("inputs_failed_total", "Inputs not read to their end.", "source", problems),
        *_series("aggregates_dropped_total", "Dropped for lack of room.", "aggregate", dropped),
        *_series("sensor_silent", "1 if the sensor has fallen silent.", "sensor", quietest),
        *_single("last_event_timestamp_seconds", "The latest event's time.", last_event),
        *_single("lag_seconds", "This machine's time less the latest event's.", lag),
        *_single("open_incidents", "Incidents that have not ended.", open_incidents),
        *_single("open_leads", "Leads that have not ended.", open_leads),
        *_single("last_update_timestamp_seconds", "When this file was written.", now),
    ]
    with atomic_write(path) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())


def source_of(stats: InputStats) -> str:
    """The words that a file's name begins with, which rotation leaves as they are.

    >>> source_of(InputStats("logs/2027-01-03/conn_long.09:00:00-10:00:00.log.gz"))
    'conn_long'
    """
    words = re.match(r"[^\W\d_]+(?:[-_ ][^\W\d_]+)*", PurePath(stats.name).name)
    return words[0] if words else stats.sensor or "other"


def _series(name: str, meaning: str, label: str, values: Mapping[str, int]) -> Iterator[str]:
    yield from _heading(name, meaning)
    spelt = Counter[str]()  # two names may be spelt alike, and a series must not come twice
    for key, value in values.items():
        spelt[printable(key).replace("\\", "\\\\").replace('"', '\\"')] += int(value)
    for key, value in spelt.items():
        yield f'swarmids_{name}{{{label}="{key}"}} {value}'


def _single(name: str, meaning: str, value: float | None) -> Iterator[str]:
    if value is not None:
        yield from _heading(name, meaning)
        yield f"swarmids_{name} {round(value, 3)}"


def _heading(name: str, meaning: str) -> Iterator[str]:
    yield f"# HELP swarmids_{name} {meaning}"
    yield f"# TYPE swarmids_{name} {'counter' if name.endswith('_total') else 'gauge'}"
