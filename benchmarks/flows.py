"""Models of labelled flows: accuracy on real captures.

python -m benchmarks.flows
"""

import os
from functools import cache
from pathlib import Path

import polars as pl

from benchmarks.measure import run_sections
from swarmids.sources.records import read_dataset
from swarmids.sources.training import train_and_score
from swarmids.support.threads import thread_count
from swarmids.tables.records import ReadOptions
from swarmids.traffic.model.records import Logs, featured_flows
from swarmids.traffic.monitor.monitor import Monitor, Settings

FLOWS = Path(os.environ["SWARMIDS_DATA"]) / "flows"
LABELLED = sorted(FLOWS.glob("zeek/*.labeled"))
QUIET = [FLOWS / "argus/normal-2013-10-21.binetflow", FLOWS / "argus/ctu-normal-7.binetflow"]
SETTINGS = {"seed": int(os.environ.get("SEED", 0)), "jobs": thread_count(-1)}


def labelled():
    """Leave one labelled capture out at a time."""
    for left_out in LABELLED:
        others = [path for path in LABELLED if path != left_out]
        model = train_and_score(read_dataset(others, ReadOptions()), **SETTINGS).model
        print(
            f"without {short(left_out)}: detection {flagged(model, left_out, 'Malicious'):.2%}, "
            f"false alarms {flagged(model, left_out, 'Benign'):.2%}; {on_quiet_hosts(model)}"
        )


def on_quiet_hosts(model):
    return ", ".join(
        f"{short(path)} {flagged(model, path):.2%} ({len(incidents(model, path))} incidents)"
        for path in QUIET
    )


@cache
def flows_of(path):
    return pl.concat(featured_flows(Logs([path])))


def flagged(model, path, label=None):
    flows = flows_of(path).filter(pl.col("label") == label) if label else flows_of(path)
    return model.predict(flows).flagged.mean()


def incidents(model, path):
    """Those of the analyzers too, which run beside any model."""
    steps = Monitor([path], Settings(model=model)).steps()
    return [each for step in steps for each in step.alerts if each.is_incident]


def short(path):
    return path.name.split(".")[0]


if __name__ == "__main__":
    run_sections(labelled)
