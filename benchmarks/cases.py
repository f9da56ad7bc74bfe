"""Real attacks and benign traffic under $SWARMIDS_DATA, and the rule for "found".

A case is an entry of `traffic/cases.json`: its `kind`, and for an attack its `hosts`, `peers` and
`ports`. Findings are what `swarmids detect --json` prints: lists of `incidents` and of `leads`.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from swarmids.traffic.events import Events
from swarmids.traffic.inputs.reader import Reader

BENIGN = "benign"
INCIDENT, LEAD, MISSED = "incident", "lead", "missed"
_CHANNELS = {"beacon", "long-connection", "exfiltration"}
# The classes of alert that count for each kind of attack.
CLASSES = {
    "scan": {"port-scan", "host-scan", "ping-sweep"},
    "flood": {"flood"},
    "spam": {"spam"},
    "dns-tunnel": {"dns-tunnel"},
    "icmp-tunnel": {"icmp-tunnel"},
    "guessing": {"password-guessing"},
    "long-connection": _CHANNELS,
    "mining": _CHANNELS,
    "c2": _CHANNELS | {"dga", "dns-tunnel"},
    "exfiltration": {"exfiltration", "dns-tunnel"},
    "lateral": {"lateral-movement"},
    "worm": {"lateral-movement", "host-scan"},
}


def load_cases():
    """Every case, with its `folder` as a path."""
    root = Path(os.environ.get("SWARMIDS_DATA", "")) / "traffic"
    if not (root / "cases.json").exists():
        raise SystemExit("Set SWARMIDS_DATA to the folder that holds traffic/cases.json.")
    cases = json.loads((root / "cases.json").read_text(encoding="utf-8"))
    return [case | {"folder": root / case["folder"]} for case in cases]


def read(folder):
    """All of a folder's events."""
    return Events.concat(Reader([str(folder)]))


def detect(folder):
    """The command's findings, with no model and no option."""
    command = [sys.executable, "-m", "swarmids", "detect", str(folder), "--json"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(f"detect {folder} exited with {done.returncode}: {done.stderr.strip()}")
    return json.loads(done.stdout)


def finds(alert, case):
    """Whether the alert has the attack's host, a fitting class, and a peer and port of it."""
    incident = alert["incident"]
    return (
        incident["host"] in case["hosts"]
        and incident["class"] in CLASSES[case["kind"]]
        and all(
            not case.get(key) or not set(case[key]).isdisjoint(incident[key])
            for key in ("peers", "ports")
        )
    )


def best_score(alerts, case):
    """The highest score among the alerts that find the attack, or None."""
    return max((alert["incident"]["score"] for alert in alerts if finds(alert, case)), default=None)


def verdict(findings, case):
    """`incident`, `lead` or `missed`."""
    for name, key in ((INCIDENT, "incidents"), (LEAD, "leads")):
        if any(finds(alert, case) for alert in findings[key]):
            return name
    return MISSED


def totals(verdicts):
    """Counts of each verdict by kind, and under `all`, from pairs of a case and its verdict."""
    counts = {}
    for case, name in verdicts:
        counts.setdefault(case["kind"], Counter())[name] += 1
    return dict(sorted(counts.items())) | {"all": sum(counts.values(), Counter())}


def per_host_day(raised):
    """The pooled rate of alerts, from pairs of a benign case and the alerts raised on it."""
    raised = list(raised)
    days = sum(case["host_days"] for case, _ in raised)
    return sum(len(alerts) for _, alerts in raised) / days if days else float("nan")


def describe(alert):
    """An alert in one line."""
    incident = alert["incident"]
    ends = (",".join(map(str, incident[key][:3])) for key in ("peers", "ports", "names"))
    line = f"{incident['class']} {incident['host']} > {' '.join(ends)} ({incident['score']:.2f})"
    return line.encode("unicode_escape").decode()  # names come from traffic
