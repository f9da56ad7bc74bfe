"""What a run read, what it passed over, and what it therefore could not look for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from swarmids.traffic.account import Account
from swarmids.traffic.analyzers.analyzer import Analyzer
from swarmids.traffic.events import Events

_KINDS = {"connections": "connection", "dns": "DNS"}


class Coverage:
    def __init__(self) -> None:
        self.events: Counter[str] = Counter(dict.fromkeys(("connections", "dns", "tls", "http"), 0))
        self.first: float | None = None
        self.last: float | None = None
        self.inputs: set[str] = set()  # that analyzers have had, in this run or an earlier one

    def add(self, events: Events) -> None:
        for kind, table in events.items():
            if kind in self.events and len(table):
                self.events[kind] += len(table)
                self.inputs.add(kind)
                start = table["start"].to_numpy()
                first, last = float(start.min()), float(start.max())
                self.first = first if self.first is None else min(self.first, first)
                self.last = last if self.last is None else max(self.last, last)
        for column in ("bytes", "sent_bytes"):
            if events.connections[column].null_count() < len(events.connections):
                self.inputs.add(column)

    def read(self, accounts: Sequence[Account], hosts: int) -> dict[str, Any]:
        return {
            "files": sum(account.understood > 0 for account in accounts),
            "events": dict(self.events),
            "hosts": hosts,
            "first": _iso(self.first),
            "last": _iso(self.last),
        }

    def not_looked_for(self, analyzers: Iterable[Analyzer]) -> list[str]:
        sentences = []
        for kind, word in _KINDS.items():
            if kind not in self.inputs:
                sought = dict.fromkeys(each.sought for each in analyzers if each.on == kind)
                sentences.append(f"No {word} records: {_joined(list(sought))} were not looked for.")
        if "connections" in self.inputs:
            if not self.inputs & {"tls", "http"}:
                names = "" if "dns" in self.inputs else "names, "
                sentences.append(
                    f"No TLS or HTTP records: servers' {names}certificates and clients were not "
                    "weighed, so quiet beacons are harder to tell from polling."
                )
            if "bytes" not in self.inputs:
                sentences.append(
                    "No byte counts: password guessing, ICMP tunnels, lateral movement and "
                    "exfiltration were not looked for."
                )
            elif "sent_bytes" not in self.inputs:
                sentences.append("No byte counts by direction: exfiltration was not looked for.")
        return sentences


def passed_over(accounts: Iterable[Account]) -> list[dict[str, Any]]:
    """Each input's fault and its skipped records; and unused ones, summed over all inputs."""
    rows: list[dict[str, Any]] = []
    unused: dict[str, list[Account]] = {}
    for account in accounts:
        faults = {account.problem: None} if account.problem else {}
        rows += [
            {"source": account.name, "reason": reason, "records": records, "understood": False}
            for reason, records in (faults | account.skipped).items()
        ]
        for reason in account.unused:
            unused.setdefault(reason, []).append(account)
    for reason, sources in unused.items():
        source = sources[0].name if len(sources) == 1 else f"{len(sources):,} files"
        records = sum(each.unused[reason] for each in sources)
        rows.append({"source": source, "reason": reason, "records": records, "understood": True})
    return rows


def _joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def _iso(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    return moment.isoformat(timespec="seconds")
