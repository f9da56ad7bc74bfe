"""The report on traffic: the hosts to look at, each finding, and what was and was not read."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from swarmids.report.finding_cards import Card, card, clock, counted
from swarmids.report.formats import html, write_text
from swarmids.report.page import Block, Notes, Page, ReportTable, Section, Tile
from swarmids.traffic.findings import Finding


def write_traffic_report(
    path: str | Path, findings: Sequence[Finding], summary: Mapping[str, Any], note: str = ""
) -> None:
    """`findings` are ranked, and `summary` is what `detect --json` says beside them."""
    read = summary["read"]
    times = [
        datetime.fromisoformat(read[end]).timestamp() for end in ("first", "last") if read[end]
    ]
    # A finding may have begun in the logs of an earlier run.
    reach = times + [time for each in findings for time in (each.first_seen, each.last_seen)]
    start, end = min(reach, default=0), max(reach, default=0)
    cards = [card(number, each, start, end) for number, each in enumerate(findings, 1)]
    incidents = [each for each in cards if each.finding.is_incident]
    leads = [each for each in cards if not each.finding.is_incident]
    hosts: dict[str, list[Card]] = {}  # in the order of each one's worst finding
    for each in cards:
        hosts.setdefault(each.finding.host, []).append(each)

    events = sum(read["events"].values())
    during = f", from {clock(times[0])} to {clock(times[-1])} UTC" if times else ""
    page = Page(
        title=_title(len(incidents), len(leads), events, bool(summary["passed_over"])),
        lead=f"Read {counted(events, 'event')} in {counted(read['files'], 'file')}{during}.",
        warnings=[note] * bool(note) + _warnings(summary),
        tiles=[
            Tile("Incidents", f"{len(incidents):,}", "worth paging someone"),
            Tile("Leads", f"{len(leads):,}", "worth a hunter's look"),
            Tile("Hosts to look at", f"{len(hosts):,}", f"{read['hosts']:,} were seen"),
            Tile("Events", f"{events:,}", f"in {counted(read['files'], 'file')}"),
        ],
        sections=[Section("What was read", _coverage(summary))],
    )
    groups = {"Incidents": incidents, "Leads": leads}
    write_text(Path(path), html(page, "traffic.html", hosts=list(hosts.items()), groups=groups))


def _title(incidents: int, leads: int, events: int, passed_over: bool) -> str:
    if incidents or leads:
        return f"{counted(incidents, 'incident')} and {counted(leads, 'lead')}"
    if not events:
        return "No events to judge"
    return "No incident or lead" + " in what could be read" * passed_over


def _warnings(summary: Mapping[str, Any]) -> list[str]:
    warnings = list(summary["not_looked_for"])
    if summary["passed_over"]:
        warnings.append('Some of the input was passed over: see "What was read", below.')
    if silenced := sum(summary["silenced"].values()):
        warnings.append(f"Allow rules silenced {counted(silenced, 'flow')}.")
    return warnings


def _coverage(summary: Mapping[str, Any]) -> list[Block]:
    home = summary["home"]
    events = [(kind, f"{count:,}") for kind, count in summary["read"]["events"].items()]
    passed_over = [
        (each["source"], each["reason"], f"{each['records']:,}" if each["records"] else "")
        for each in summary["passed_over"]
    ]
    silenced = [(reason, f"{count:,}") for reason, count in summary["silenced"].items()]
    tables = [
        ReportTable("Events", ("Kind", "Events"), events, wide=False),
        ReportTable("Silenced", ("The rule's reason", "Flows"), silenced, wide=False),
        ReportTable("Passed over", ("Input", "Why", "Records"), passed_over, left=2),
    ]
    title = "Home networks" + ", assumed without --home" * home["assumed"]
    networks = Notes(title, home["networks"] or ["None"], wide=False)
    return [networks, *(table for table in tables if table.rows)]
