"""`swarmids detect`: findings in traffic, or a model's verdicts on the records of a table."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from swarmids.cli import options as o
from swarmids.cli import tuning
from swarmids.support.errors import InputError
from swarmids.support.output import check_outputs
from swarmids.support.own_files import STATE_FILE

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="[MODEL] FILE...",
        help="Files or folders; - is standard input. Flow logs and captures need no model.",
    ),
]
Format = Annotated[
    Literal["table", "eve", "ecs", "ocsf", "csv"] | None,
    typer.Option(
        "--format",
        case_sensitive=False,
        help="Findings or a summary (default); an alert a line; or csv, a verdict per record.",
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(
        "--out",
        metavar="FILE",
        help="Write to a file, whole or not at all. With --follow or --state, append to it.",
    ),
]
Explain = Annotated[
    bool, typer.Option("--explain", help="Say which features of a table's record weighed most.")
]
Leads = Annotated[bool, typer.Option("--leads", help="Write alerts for leads too.")]
Follow = Annotated[
    bool, typer.Option("--follow", help="Keep reading the live logs as they grow and rotate.")
]
Allow = Annotated[
    Path | None, typer.Option("--allow", metavar="FILE", help="TOML rules that silence findings.")
]
StateFolder = Annotated[
    Path | None,
    typer.Option("--state", metavar="DIR", help="Go on from where the last run with it stopped."),
]
Metrics = Annotated[
    Path | None,
    typer.Option("--metrics", metavar="FILE", help="Keep a Prometheus text file up to date."),
]


def detect(
    inputs: Inputs,
    form: Format = None,
    out: Out = None,
    report: o.Report = None,
    explain: Explain = False,
    leads: Leads = False,
    home: o.Home = None,
    timezone: o.Timezone = None,
    allow: Allow = None,
    follow: Follow = False,
    state: StateFolder = None,
    metrics: Metrics = None,
    jobs: o.Jobs = -1,
    json: o.Json = False,
) -> None:
    """Find attacks in flow logs or captures, or run a saved model on new records."""
    tuning.reuse_memory(saving=state is not None)
    from swarmids.sources.models import is_for_tables, load_model, names_model
    from swarmids.support.threads import thread_count
    from swarmids.tables.named.store import with_set_files

    shown: str = form or ("csv" if out else "table")
    if shown == "table" and out:
        raise InputError("--out writes records, not the table. Add --format csv or --format eve.")
    if shown != "table" and json:
        raise InputError("--json prints the summary. Leave out --format and --out, or --json.")
    shown = "json" if json else shown
    also_read = filter(None, [allow, state and state / STATE_FILE])
    check_outputs([out, report, metrics], [*with_set_files(inputs), *also_read])
    tuning.spare_numba_scipy()
    model = load_model(inputs[0]) if names_model(inputs[0]) else None
    files = inputs[1:] if model else inputs
    if not files:
        raise InputError(f"Name the records or logs to run {inputs[0]} on, after it.")

    if is_for_tables(model):
        from swarmids.cli.verdicts import detect_in_tables

        for_traffic = {
            "--report": report, "--leads": leads, "--home": home, "--timezone": timezone,
            "--allow": allow, "--follow": follow, "--state": state, "--metrics": metrics,
            f"--format {shown}": shown not in ("table", "json", "csv"),
        }  # fmt: skip
        if given := [name for name, value in for_traffic.items() if value]:
            raise InputError(
                f"{inputs[0]} was trained on a table, and these are for flow logs: "
                f"{', '.join(given)}. Leave them out, or leave the model out to read flow logs."
            )
        tuning.freeze_imports()
        detect_in_tables(model, files, shown, out, thread_count(jobs), explain)
        return
    if explain:
        raise InputError("--explain is for tables. A finding in traffic always gives its reason.")

    from swarmids.cli.traffic import detect_in_traffic
    from swarmids.traffic.input_stats import needing

    settings = o.watch_settings(
        home,
        timezone,
        jobs,
        model=model,
        allow=allow,
        follow=follow,
        leads=leads or shown in ("table", "json"),
        verdicts=shown == "csv",
        metrics=metrics,
    )
    with needing(getattr(model, "features", ())):
        detect_in_traffic(files, settings, shown, out=out, report=report, state=state, leads=leads)
