"""What a run read, what it passed over, and what it therefore could not look for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from swarmids.traffic.analyzers.analyzer import Analyzer
from swarmids.traffic.events import Events
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.outputs.values import moment

_KINDS = {"connections": "connection", "dns": "DNS"}
_c = pl.col
# What else analyzers need: the kind of event, what shows that it is there, and the cost if not.
_FIELDS = {
    "state": (
        "connections",
        _c("failed") | _c("opened"),
        "No connection says whether it was answered: scans, floods, password guessing and lateral "
        "movement were not looked for.",
    ),
    "bytes": (
        "connections",
        _c("bytes").is_not_null(),
        "No byte counts: password guessing, ICMP tunnels, lateral movement and exfiltration were "
        "not looked for.",
    ),
    "sent_bytes": (
        "connections",
        _c("sent_bytes").is_not_null(),
        "No byte counts by direction: exfiltration was not looked for.",
    ),
    "duration": (
        "connections",
        (_c("duration") > 0),
        "No durations: long connections were not looked for.",
    ),
    "rcode": (
        "dns",
        _c("rcode").is_not_null(),
        "No DNS answers: generated domains were not looked for.",
    ),
    "home": (
        "connections",
        _c("src_home") | _c("dst_home"),
        "No address lies in the --home networks: lateral movement was not looked for.",
    ),
}


class Coverage:
    def __init__(self) -> None:
        self.events: Counter[str] = Counter(dict.fromkeys(("connections", "dns", "tls", "http"), 0))
        self.first: float | None = None
        self.last: float | None = None
        self.available: set[str] = set()  # kinds of event and `_FIELDS` seen, in any run so far

    def add(self, events: Events, enriched: Events) -> None:
        for kind, table in events.items():
            if kind in self.events and len(table):
                self.events[kind] += len(table)
                self.available.add(kind)
                start = table["start"].to_numpy()
                first, last = float(start.min()), float(start.max())
                self.first = first if self.first is None else min(self.first, first)
                self.last = last if self.last is None else max(self.last, last)
        for name, (kind, sign, _) in _FIELDS.items():
            if name not in self.available and getattr(enriched, kind).select(sign.any()).item():
                self.available.add(name)

    def read(self, inputs: Sequence[InputStats], hosts: int) -> dict[str, Any]:
        return {
            "files": sum(stats.understood > 0 for stats in inputs),
            "events": dict(self.events),
            "hosts": hosts,
            "first": _iso(self.first),
            "last": _iso(self.last),
        }

    def not_looked_for(self, analyzers: Iterable[Analyzer], home_assumed: bool) -> list[str]:
        sentences = []
        for kind, word in _KINDS.items():
            if kind not in self.available:
                sought = dict.fromkeys(each.sought for each in analyzers if each.on == kind)
                sentences.append(f"No {word} records: {_joined(list(sought))} were not looked for.")
        if "connections" in self.available and not self.available & {"tls", "http"}:
            names = "" if "dns" in self.available else "names, "
            sentences.append(
                f"No TLS or HTTP records: servers' {names}certificates and clients were not "
                "weighed, so quiet beacons are harder to tell from polling."
            )
        lacking = _FIELDS.keys() - self.available - {"home" * home_assumed}
        sentences += [
            sentence
            for name, (kind, _, sentence) in _FIELDS.items()
            if name in lacking
            and kind in self.available
            and (name != "sent_bytes" or "bytes" not in lacking)
        ]
        return sentences


def passed_over(inputs: Iterable[InputStats]) -> list[dict[str, Any]]:
    """Each input's fault and its skipped records; and unused ones, summed over all inputs."""
    rows: list[dict[str, Any]] = []
    unused: dict[str, list[InputStats]] = {}
    for stats in inputs:
        faults = {stats.problem: None} if stats.problem else {}
        rows += [
            {"source": stats.name, "reason": reason, "records": records, "understood": False}
            for reason, records in (faults | stats.skipped).items()
        ]
        for reason in stats.unused:
            unused.setdefault(reason, []).append(stats)
    for reason, sources in unused.items():
        source = sources[0].name if len(sources) == 1 else f"{len(sources):,} files"
        records = sum(each.unused[reason] for each in sources)
        rows.append({"source": source, "reason": reason, "records": records, "understood": True})
    return rows


def _joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def _iso(seconds: float | None) -> str | None:
    return None if seconds is None else moment(seconds).isoformat(timespec="seconds")
