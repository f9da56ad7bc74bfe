"""`swarmids demo`: the whole job on simulated traffic, offline."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from swarmids.cli import options as o
from swarmids.cli.terminal import say, show
from swarmids.cli.train import save_and_show
from swarmids.support.errors import InputError
from swarmids.support.output import check_outputs, expand_user

Folder = Annotated[
    Path, typer.Option("--out", metavar="DIR", help="The folder for its logs, model and reports.")
]

NOTE = "The traffic is simulated. These figures say nothing about a real network."


def demo(
    out: Folder = Path("swarmids-demo"), seed: o.Seed = 0, jobs: o.Jobs = -1, json: o.Json = False
) -> None:
    """Run the whole job on simulated traffic, offline."""
    from swarmids.selection.subsets import SearchPlan
    from swarmids.sources.records import read_dataset
    from swarmids.sources.training import train_and_score
    from swarmids.support.threads import thread_count
    from swarmids.tables.records import ReadOptions
    from swarmids.traffic.simulator.demo import OFFICE_LOGS, write_demo_log, write_demo_office

    out = expand_user(out)
    log, model, report = out / "conn.log", out / "demo.swarmids", out / "report.html"
    office, traffic_report = out / "office", out / "traffic.html"
    office_logs = [office / f"{name}.log" for name in OFFICE_LOGS]
    outputs = [log, model, report, traffic_report, *office_logs]
    for path in outputs:
        if path.exists() and not _is_from_a_demo(path):
            raise InputError(
                f"{path} is not from a demo, and would be lost. Give --out another folder."
            )
    office.mkdir(parents=True, exist_ok=True)
    check_outputs(outputs)

    write_demo_log(log, seed)
    say(f"Wrote simulated traffic, with labels, to {log}")
    threads = thread_count(jobs)
    dataset = read_dataset([log], ReadOptions(target="attack"))
    run = train_and_score(dataset, search=SearchPlan(), seed=seed, jobs=threads)
    save_and_show(run._replace(model=run.model.with_card(note=NOTE)), model, report, threads, json)

    planted = write_demo_office(office, seed)
    truth = " and ".join(f"{name} on {case['hosts'][0]}" for name, case in planted.items())
    say(f"Wrote a simulated office's logs, with {truth}, to {office}")
    if not json:
        show()
        show(f"With no training, swarmids detect {office} finds:")
    _detect(office_logs, traffic_report, jobs, quietly=json)
    say(f"Saved {traffic_report}")


def _detect(logs: Sequence[Path], report: Path, jobs: int, quietly: bool) -> None:
    from swarmids.cli.findings import print_summary, show_findings
    from swarmids.report.traffic_page import write_traffic_report
    from swarmids.traffic.findings import ranked
    from swarmids.traffic.monitor.monitor import Monitor

    monitor = Monitor(logs, o.watch_settings(None, None, jobs))
    findings = ranked(each for step in monitor.steps() for each in step.alerts)
    write_traffic_report(report, findings, summary := monitor.summary(), NOTE)
    if not quietly:
        show_findings(findings)
        show()
    print_summary(summary, Counter(each.is_incident for each in findings), say if quietly else show)


def _is_from_a_demo(path: Path) -> bool:
    """Its logs have uids of a form that a sensor's never have, and its other files the note."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if path.suffix == ".log":
            return re.search(rb"\tCsim\d{8}", file.read(1 << 16)) is not None
        return NOTE.encode() in file.read(1 << 24)
