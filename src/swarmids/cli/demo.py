"""`swarmids demo`: the whole job on simulated traffic, offline."""

from pathlib import Path
from typing import Annotated

import typer

from swarmids.cli import options as o
from swarmids.cli.detect import detect
from swarmids.cli.terminal import say, show
from swarmids.cli.train import save_and_show

Folder = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for its files.")]

NOTE = "The traffic is simulated. These figures say nothing about a real network."


def demo(
    out: Folder = Path("swarmids-demo"), seed: o.Seed = 0, jobs: o.Jobs = -1, json: o.Json = False
) -> None:
    """Run the whole job on simulated traffic, offline."""
    from swarmids.selection.subsets import SearchPlan
    from swarmids.sources.training import train_from_files
    from swarmids.support.threads import thread_count
    from swarmids.tables.records import ReadOptions
    from swarmids.traffic.simulator import write_demo_log

    out.mkdir(parents=True, exist_ok=True)
    log, model = out / "conn.log", out / "demo.swarmids"
    write_demo_log(log, seed)
    say(f"Wrote simulated traffic to {log}")
    threads = thread_count(jobs)
    choices = {"search": SearchPlan(), "seed": seed, "jobs": threads}
    outcome = train_from_files([str(log)], ReadOptions(target="attack"), choices)
    save_and_show(outcome.noted({"note": NOTE}), model, out / "report.html", threads, json)
    if not json:
        show()
        detect(model, [str(log)], jobs=jobs)
