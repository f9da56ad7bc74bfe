"""What `train --baseline`, `calibrate` and `inspect` do with a baseline."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from swarmids.cli.findings import MOST_INCIDENTS, print_summary, show_findings
from swarmids.cli.terminal import say, show, show_json, show_table
from swarmids.traffic.monitor.learning import learn_baseline
from swarmids.traffic.monitor.monitor import Settings
from swarmids.traffic.outputs.eve import as_eve


def learn_and_show(
    logs: Sequence[str], settings: Settings, out: Path, report: Path | None, json: bool
) -> None:
    baseline, findings, summary = learn_baseline(logs, settings)
    baseline.save(out)
    if report:
        from swarmids.report.traffic_page import write_traffic_report

        write_traffic_report(report, findings, summary)
    incidents = [each for each in findings if each.is_incident]
    if json:
        leads = [as_eve(each) for each in findings if not each.is_incident]
        show_json(baseline.card | {"incidents": list(map(as_eve, incidents)), "leads": leads})
    else:
        show_findings(incidents)
        _show_summary(baseline.card)
    say(f"Saved {out} and {report}" if report else f"Saved {out}")


def say_without_effect(options: Mapping[str, object]) -> None:
    """The options that were given, of those that only a trained model has a use for."""
    if given := [name for name, value in options.items() if value]:
        say(
            f"No effect on a baseline, which has no classifier or threshold: {', '.join(given)}. "
            "To silence an incident, use detect --allow."
        )


def show_card(card: dict[str, Any]) -> None:
    show(f"A baseline of {card['source']}, made by swarmids {card['swarmids']}")
    keys = ("host", "class", "flows", "reason")
    if rows := [[each["incident"][key] for key in keys] for each in card["incidents"]]:
        show_table(["Host", "Class", "Flows", "Why"], rows[:MOST_INCIDENTS], left=len(keys))
    if len(rows) > MOST_INCIDENTS:
        show(f"... and {len(rows) - MOST_INCIDENTS:,} more, which --json lists.")
    _show_summary(card)


def _show_summary(card: dict[str, Any]) -> None:
    found = card["found"]
    if found["incidents"]:
        show()
    print_summary(card, Counter({True: found["incidents"], False: found["leads"]}), show)
    show(f"Now usual: {card['usual']['servers']:,} server(s) and {found['leads']:,} lead(s).")
    if found["incidents"]:
        show("The incidents stay incidents. Look into them, and silence yours with detect --allow.")
