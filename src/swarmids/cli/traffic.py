"""What `swarmids detect` does with flow logs and captures."""

import signal
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast

import polars as pl

from swarmids.cli.findings import print_summary, say_silenced, show_findings
from swarmids.cli.terminal import say, show, show_json
from swarmids.support.errors import InputError
from swarmids.support.output import atomic_write, spreadsheet_text
from swarmids.traffic.findings import Finding, in_brief, ranked
from swarmids.traffic.monitor.monitor import Monitor, Settings, Step
from swarmids.traffic.outputs.appending import Appender
from swarmids.traffic.outputs.eve import as_eve
from swarmids.traffic.outputs.formats import FORMATS, alert_line

MOST_KEPT = 100_000  # findings of a stream that wait for --json or --report


def detect_in_traffic(
    files: Sequence[str],
    settings: Settings,
    form: str,
    *,
    out: Path | None = None,
    report: Path | None = None,
    state: Path | None = None,
    leads: bool = False,
) -> None:
    """`form` is `table`, `json`, `csv` or an alert format."""
    with ExitStack() as stack:
        if state:
            from swarmids.traffic.monitor.state import State

        monitor = Monitor(files, settings, stack.enter_context(State(state)) if state else None)
        stack.enter_context(_ended_by_signals(monitor))
        header = _csv_header(settings) if form == "csv" else b""
        file: Any = sys.stdout.buffer
        if out and (settings.follow or state):
            file, header = stack.enter_context(Appender(out, header)), b""
        elif out:
            file = stack.enter_context(atomic_write(out))

        kept: dict[str, Finding] = {}
        refusals: list[InputError] = []
        for step in _steps(monitor, kept, refusals):
            kept.update((each.id, each if report else in_brief(each)) for each in step.alerts)
            if len(kept) > MOST_KEPT:
                for each in ranked(kept.values())[MOST_KEPT // 2 :]:
                    del kept[each.id]
            if len(step.verdicts) and form == "csv":
                # The header waits for the first records, so that a refused input leaves no output.
                file.write(header + _csv(step.verdicts))
                header = b""
            elif monitor.live and form != "json":
                _write(step.alerts, form, file, leads)
            file.flush()
            if form != "json":
                monitor.checkpoint()
            del step  # or its events would be held until the next ones are done

        findings, summary = ranked(kept.values()), monitor.summary()
        if not monitor.live and form != "json":
            _write(findings, form, file, leads)
        file.write(header)
        if form == "json":
            lists = {
                name: [as_eve(each) for each in findings if each.is_incident == wanted]
                for name, wanted in (("incidents", True), ("leads", False))
            }
            show_json(summary | lists)
        sys.stdout.flush()
        file.flush()
        if report:
            from swarmids.report.traffic_page import write_traffic_report

            standing = {each.id: each for each in monitor.pipeline.tracker.open_findings()}
            write_traffic_report(report, ranked((kept | standing).values()), summary)
        monitor.save()

    if form == "table" and findings:
        show()
    if form != "json":
        counts = Counter(each.is_incident for each in findings)
        print_summary(summary, counts, show if form == "table" else say)
    if settings.allow:
        say_silenced(summary["silenced"])
    if report:
        say(f"Saved {report}")
    if refusals:
        raise refusals[0]


def _steps(
    monitor: Monitor, kept: dict[str, Finding], refusals: list[InputError]
) -> Iterator[Step]:
    """Input that is mostly not understood is refused, but only after what was found is written."""
    try:
        yield from monitor.steps()
    except InputError as error:
        if not kept:
            raise
        refusals.append(error)


def _write(findings: Sequence[Finding], form: str, file: Any, leads: bool) -> None:
    if form in FORMATS:
        for finding in findings:
            if leads or finding.is_incident:
                file.write(alert_line(finding, form))
    elif form == "table":
        show_findings(ranked({each.id: each for each in findings}.values()))
        sys.stdout.flush()


def _csv_header(settings: Settings) -> bytes:
    return b"row,verdict,class,score" + b",id" * (not hasattr(settings.model, "classes")) + b"\n"


def _csv(verdicts: pl.DataFrame) -> bytes:
    names = [spreadsheet_text(name) for name in cast(pl.Enum, verdicts["class"].dtype).categories]
    safe = verdicts.with_columns(pl.Series("class", names).gather(verdicts["class"].to_physical()))
    if "id" in safe:  # any text may stand in a log
        safe = safe.with_columns(pl.col("id").str.replace(r"^(\s*[=+\-@])", "'$1"))
    return safe.write_csv(include_header=False).encode()


@contextmanager
def _ended_by_signals(monitor: Monitor) -> Iterator[None]:
    """On a stream, let SIGTERM or Ctrl-C end the input, so that open incidents are written."""
    numbers = (signal.SIGTERM, signal.SIGINT) if monitor.reader.is_stream else ()
    before = {number: signal.getsignal(number) for number in numbers}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def end_input(number: int, frame: object) -> None:
        restore()  # a second signal ends the program at once
        monitor.reader.stop.set()

    for number in numbers:
        signal.signal(number, end_input)
    try:
        yield
    finally:
        restore()
