"""What `swarmids detect` does with flow logs: incidents, on a terminal or as EVE alerts."""

import json
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

from swarmids.cli.terminal import say, show, show_json, show_table

if TYPE_CHECKING:
    from swarmids.traffic.watch import Watch

Alert = dict[str, Any]

MOST_SHOWN = 40


@contextmanager
def ended_by_signals(watch: "Watch") -> Iterator[None]:
    """On a stream, let SIGTERM or Ctrl-C end the input, so that open incidents are written."""
    numbers = (signal.SIGTERM, signal.SIGINT) if watch.is_stream else ()
    before = {number: signal.getsignal(number) for number in numbers}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def end_input(number: int, frame: object) -> None:
        restore()  # a second signal ends the program at once
        watch.stop.set()

    for number in numbers:
        signal.signal(number, end_input)
    try:
        yield
    finally:
        restore()


def write_eve(watch: "Watch", file: BinaryIO) -> None:
    count = 0
    for alerts in watch.alerts():
        file.writelines(
            f"{json.dumps(alert, separators=(',', ':'))}\n".encode() for alert in alerts
        )
        file.flush()
        count += len(alerts)
    say(_totals(watch, count))


def show_incidents(watch: "Watch") -> None:
    count = 0
    for alerts in watch.alerts():
        if alerts:
            _show_alerts(alerts)
        count += len(alerts)
    if count:
        show()
    show(_totals(watch, count))


def show_incidents_json(watch: "Watch") -> None:
    alerts = [alert for batch in watch.alerts() for alert in batch]
    silenced = dict(watch.allow.silenced) if watch.allow else {}
    show_json(
        {"rows": watch.rows, "flagged": watch.flagged, "silenced": silenced, "incidents": alerts}
    )


def say_silenced(watch: "Watch") -> None:
    if watch.allow:
        say(f"The allow file silenced {watch.allow.silenced.total():,} flagged flow(s).")
        for reason, count in watch.allow.silenced.most_common():
            say(f"  {count:,}: {' '.join(reason.split())}")


def _show_alerts(alerts: list[Alert]) -> None:
    header = ["Host", "Class", "Flows", "Since (UTC)", "Why"]
    show_table(header, map(_row, alerts[:MOST_SHOWN]), left=len(header))
    if len(alerts) > MOST_SHOWN:
        show(f"... and {len(alerts) - MOST_SHOWN:,} smaller ones, which --format eve lists.")


def _row(alert: Alert) -> list[object]:
    incident = alert["incident"]
    host = incident["host"] + " (victim)" * (incident["role"] == "victim")
    keys = [
        f". See {key} {alert[key]}" for key in ("uid", "flow_id", "community_id") if key in alert
    ]
    since = incident["first_seen"][:19].replace("T", " ")
    return [
        host,
        incident["class"],
        incident["flows"],
        since,
        incident["reason"] + "".join(keys[:1]),
    ]


def _totals(watch: "Watch", count: int) -> str:
    incidents = f"{count:,} incident{'s' * (count != 1)}" if count else "No incidents"
    return f"{incidents}; {watch.flagged:,} of {watch.rows:,} flows flagged."
