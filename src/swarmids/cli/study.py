"""`swarmids study`: rerun a paper, or any comparison of methods."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swarmids.cli import options as o
from swarmids.cli.terminal import say, show, show_json, show_table
from swarmids.support.errors import InputError
from swarmids.support.output import expand_user

if TYPE_CHECKING:
    from swarmids.studies.reporting import Summary

MAX_SHOWN = 5  # of the runs' warnings and failures; the report has them all

Name = Annotated[
    str,
    typer.Argument(
        metavar="NAME|FILE.toml",
        help="ffa-alo, hybrid-pairs, mabc-epso, goa-c45, geo-ssa-anfis, ranking, or a study file.",
    ),
]
Folder = Annotated[
    Path, typer.Option("--out", metavar="DIR", help="For the results. A study there is resumed.")
]
Replacements = Annotated[
    list[str] | None,
    typer.Option("--data", metavar="NAME=FILE", help="Read this file in place of a data set."),
]
Quick = Annotated[bool, typer.Option("--quick", help="Small samples and budgets, as a trial.")]
Full = Annotated[bool, typer.Option("--full", help="The paper's own budget, which may take hours.")]
Seeds = Annotated[
    int | None, typer.Option("--seeds", metavar="N", help="So many seeds, in place of the file's.")
]
Splits = Annotated[
    int | None, typer.Option("--splits", metavar="N", help="Only each protocol's first N splits.")
]
Only = Annotated[
    list[str] | None,
    typer.Option("--only", metavar="FACTOR=NAME", help="Do only these runs, as in data=kdd99."),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster that you trust."),
]


def study(
    name: Name,
    out: Folder,
    data: Replacements = None,
    quick: Quick = False,
    full: Full = False,
    seeds: Seeds = None,
    splits: Splits = None,
    only: Only = None,
    scheduler: Scheduler = None,
    jobs: o.Jobs = -1,
    json: o.Json = False,
) -> None:
    """Rerun a paper, or compare methods as a study file says."""
    replacements = _by_name(data or [], "--data takes NAME=FILE, as in unsw-nb15=test.csv")
    chosen = _by_name(only or [], "--only takes FACTOR=NAME, as in protocol=official")

    from swarmids.studies.running import run_study
    from swarmids.studies.study_file import read_study
    from swarmids.support.threads import thread_count

    out = expand_user(out)
    file = read_study(name, quick=quick, full=full, seeds=seeds, splits=splits)
    done = run_study(file, out, replacements, thread_count(jobs), scheduler, chosen)
    failed = [result for result in done.results if result.failed]
    results, report = out / "results.csv", out / "report.html"
    if json:
        counts = {"runs": len(done.results), "resumed": done.resumed, "failed": len(failed)}
        sampled = any(result.values["sampled"] for result in done.results)
        show_json(counts | {"sampled": sampled, "results": str(results), "report": str(report)})
    else:
        _show_summary(done.summary)
    for warning in (*done.warnings[:MAX_SHOWN], *done.summary.warnings):
        say(f"Warning: {warning}")
    for run, values in failed[:MAX_SHOWN]:
        say(f"Failed: {run.describe()}: {values['error']}")
    say(f"Wrote {results} and {report}")
    if failed:
        raise typer.Exit(1)


def _by_name(pairs: list[str], usage: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for pair in pairs:
        name, _, value = pair.partition("=")
        if not value:
            raise InputError(f"{usage}; not {pair!r}.")
        values.setdefault(name, []).append(value)
    return values


def _show_summary(summary: "Summary") -> None:
    from swarmids.report.page import ReportTable

    for block in summary.blocks:
        show()
        show(block.title)
        if isinstance(block, ReportTable):
            show_table(block.header, block.rows, block.left)
        for line in filter(None, [block.note]) if isinstance(block, ReportTable) else block.lines:
            show(f"- {line}")
