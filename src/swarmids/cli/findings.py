"""How findings, and what they rest on, read on a terminal."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from swarmids.cli.terminal import say, show, show_table
from swarmids.support.output import printable
from swarmids.traffic.analyzers.wording import counted
from swarmids.traffic.findings import SEVERITY_NAMES, Finding, busiest
from swarmids.traffic.outputs.values import moment

MOST_INCIDENTS, MOST_LEADS = 40, 15
_HEADER = ("Severity", "Host", "Class", "Peer", "Port", "Flows", "When (UTC)", "Why")
_EVENTS = {"connections": "flows", "dns": "DNS", "tls": "TLS", "http": "HTTP"}


def show_findings(findings: Sequence[Finding]) -> None:
    """Ranked findings, as a table of incidents and one of leads."""
    for word, most in (("incident", MOST_INCIDENTS), ("lead", MOST_LEADS)):
        chosen = [each for each in findings if each.is_incident == (word == "incident")]
        if chosen:
            rows = [_row(each) for each in chosen[:most]]
            if sys.stdout.isatty():
                _show_with_reasons_below(rows)
            else:
                show_table(_HEADER, rows, left=len(_HEADER))
        if len(chosen) > most:
            show(f"... and {counted(len(chosen) - most, f'more {word}')}, which --json lists.")


def print_summary(
    summary: dict[str, Any], counts: Counter[bool], write: Callable[[str], None]
) -> None:
    """`counts` has the number of incidents under True, and of leads under False."""
    read, home = summary["read"], summary["home"]
    if events := [f"{n:,} {_EVENTS[kind]}" for kind, n in read["events"].items() if n]:
        first, last = (read[end][:19].replace("T", " ") for end in ("first", "last"))
        files, hosts = counted(read["files"], "file"), counted(read["hosts"], "host")
        write(f"Read {files}: {', '.join(events)}; {hosts}; {first} to {last} UTC.")
        if home["assumed"]:
            networks = ", ".join(home["networks"][:8]) + ", ..." * (len(home["networks"]) > 8)
            known = f"Assumed {networks} to be home" if networks else "No home network is evident"
            write(f"{known}; --home names the site's networks.")
    passed = summary["passed_over"]
    if unused := [each for each in passed if each["understood"]]:
        write("Not used: " + "; ".join(f"{e['records']:,} {e['reason']}" for e in unused[:8]) + ".")
    faults = {each["source"] for each in passed if not each["understood"]}
    for sentence in summary["not_looked_for"] if events else ():
        write(sentence)
    still = f"; {counted(summary['open_incidents'], 'incident')} still open"
    still *= bool(summary["open_incidents"])
    if not events:
        write(f"No {'new ' * summary['resumed']}events to judge{still}.")
        return
    none = "No new alerts of incidents" if summary["resumed"] else "No incidents"
    found = counted(counts[True], "incident") if counts[True] else none
    found += f" and {counted(counts[False], 'lead')}" if counts[False] else ""
    found += f" in what could be read ({counted(len(faults), 'file')} not in full)" * bool(faults)
    write(f"{found}; {summary['flagged']:,} of {summary['rows']:,} flows flagged{still}.")


def say_silenced(silenced: dict[str, int]) -> None:
    say(f"The allow file silenced {sum(silenced.values()):,} flagged flow(s).")
    for reason, count in Counter(silenced).most_common():
        say(f"  {count:,}: {' '.join(reason.split())}")


def _show_with_reasons_below(rows: list[list[str]]) -> None:
    """A terminal has no room for a sentence beside seven columns."""
    widths = [max(map(len, column)) for column in zip(_HEADER, *rows, strict=True)]
    show()
    for *cells, reason in (_HEADER, *rows):
        show("  ".join(map(str.ljust, cells, widths)).rstrip())
        if cells[0] != _HEADER[0]:
            for line in textwrap.wrap(printable(reason), shutil.get_terminal_size().columns - 4):
                show(f"    {line}")


def _row(finding: Finding) -> list[str]:
    severity = SEVERITY_NAMES[finding.severity]
    first, last = (
        f"{moment(each):%Y-%m-%d %H:%M:%S}" for each in (finding.first_seen, finding.last_seen)
    )
    return [
        severity + f" ({finding.status})" * (finding.status != "new"),
        finding.host + " (victim)" * (finding.role == "victim"),
        finding.kind,
        _first_of(finding.peers),
        _first_of(finding.ports),
        f"{finding.flows:,}",
        f"{first} to {last[11:] if last[:10] == first[:10] else last}",
        finding.reason + "".join(f". See {each}" for each in finding.ids[:1]),
    ]


def _first_of(counts: Counter[str]) -> str:
    return "".join(busiest(counts)[:1]) + ", ..." * (len(counts) > 1) or "-"
