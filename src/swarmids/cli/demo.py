"""`swarmids demo`: the whole job on simulated traffic, offline."""

from pathlib import Path
from typing import Annotated

import typer

from swarmids.cli import options as o
from swarmids.cli.detect import detect
from swarmids.cli.terminal import say, show
from swarmids.cli.train import save_and_show
from swarmids.support.errors import InputError
from swarmids.support.output import at_home, check_outputs
from swarmids.support.own_files import is_own_file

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

    out = at_home(out)
    out.mkdir(parents=True, exist_ok=True)
    log, model, report = out / "conn.log", out / "demo.swarmids", out / "report.html"
    check_outputs([log, model, report])
    for path, is_ours in ((log, _is_simulated), (model, is_own_file), (report, is_own_file)):
        if path.exists() and not is_ours(path):
            raise InputError(
                f"{path} is not from a demo, and would be lost. Give --out another folder."
            )
    write_demo_log(log, seed)
    say(f"Wrote simulated traffic to {log}")
    threads = thread_count(jobs)
    choices = {"search": SearchPlan(), "seed": seed, "jobs": threads}
    outcome = train_from_files([str(log)], ReadOptions(target="attack"), choices)
    save_and_show(outcome.noted({"note": NOTE}), model, report, threads, json)
    if not json:
        show()
        detect([str(out)], jobs=jobs)


def _is_simulated(log: Path) -> bool:
    """A sensor's conn.log has random uids, and the demo's counts them up from this one."""
    with log.open("rb") as file:
        return b"\tCsim00000000\t" in file.read(1 << 16)
