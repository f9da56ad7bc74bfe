"""`swarmids detect`: verdicts and alerts for new records."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, Literal

import typer

from swarmids.cli import incidents
from swarmids.cli import options as o
from swarmids.cli.terminal import show, show_json, show_table
from swarmids.support.errors import InputError
from swarmids.support.output import check_writable, written_whole

if TYPE_CHECKING:
    from swarmids.traffic.watch import Watch

Files = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Files or folders; - is standard input.")
]
Format = Annotated[
    Literal["table", "eve", "csv"] | None,
    typer.Option(
        "--format",
        case_sensitive=False,
        help="Incidents or a summary (default); an EVE alert per incident; a verdict per record.",
    ),
]
Out = Annotated[
    Path | None, typer.Option("--out", metavar="FILE", help="Write to a file, whole or not at all.")
]
Follow = Annotated[
    bool, typer.Option("--follow", help="Keep reading the last flow log as it grows and rotates.")
]
Allow = Annotated[
    Path | None,
    typer.Option("--allow", metavar="FILE", help="TOML rules that silence flagged flows."),
]


def detect(
    model_path: o.ModelPath,
    files: Files,
    form: Format = None,
    out: Out = None,
    follow: Follow = False,
    allow: Allow = None,
    jobs: o.Jobs = -1,
    json: o.Json = False,
) -> None:
    """Run a saved model on new records, flow logs or captures."""
    from swarmids.detector import model_file, verdicts
    from swarmids.support.threads import thread_count
    from swarmids.tables.named.store import with_set_files
    from swarmids.traffic.model.records import LAYOUT

    form = form or ("csv" if out else "table")
    if form == "table" and out:
        raise InputError("--out writes records, not the table. Add --format csv or --format eve.")
    if form != "table" and json:
        raise InputError("--json prints the summary. Leave out --format and --out, or --json.")
    if follow and out:
        raise InputError("--out would appear only when --follow ends. Redirect with >> instead.")
    if out:
        check_writable(out, [model_path, *with_set_files(files), *([allow] if allow else [])])
    model = model_file.load(model_path)

    if model.layout == LAYOUT:
        from swarmids.traffic.allow import AllowList
        from swarmids.traffic.inputs.files import flow_files
        from swarmids.traffic.sensors.logs import needing
        from swarmids.traffic.watch import Watch

        rules = AllowList(allow, model.classes[1:]) if allow else None
        with needing(model.features):
            watch = Watch(model, flow_files(files), follow, rules, thread_count(jobs))
            _watch(watch, form, out, json)
        return

    from swarmids.sources.records import stream_features

    batches = stream_features(files, model.columns, marked=True)
    if follow or allow or form == "eve":
        raise InputError(
            f"--follow, --allow and --format eve are for flow logs, but {model_path} was trained "
            "on a table. Leave them out, or train a model on flow logs."
        )
    tables = verdicts.verdict_tables(model, batches, thread_count(jobs))
    if form == "csv":
        with _output(out) as file:
            verdicts.write_csv(model, tables, file)
    else:
        (show_json if json else _show_summary)(verdicts.summarise(tables))


def _watch(watch: "Watch", form: str, out: Path | None, json: bool) -> None:
    from swarmids.detector.verdicts import write_csv

    with incidents.ended_by_signals(watch), _output(out) as file:
        if form == "csv":
            write_csv(watch.model, watch.verdicts(), file)
        elif form == "eve":
            incidents.write_eve(watch, file)
        else:
            (incidents.show_incidents_json if json else incidents.show_incidents)(watch)
    incidents.say_silenced(watch)


def _output(out: Path | None) -> AbstractContextManager[BinaryIO]:
    return written_whole(out) if out else nullcontext(sys.stdout.buffer)


def _show_summary(summary: dict[str, Any]) -> None:
    show(f"{summary['flagged']:,} of {summary['rows']:,} records flagged; see --format csv.")
    unreadable = [("(unreadable)", summary["unreadable"])] if summary["unreadable"] else []
    show_table(["Class", "Records"], [*summary["classes"].items(), *unreadable])
    if summary["highest"]:
        rows = [[each["class"], each["row"], f"{each['score']:.3f}"] for each in summary["highest"]]
        show_table(["Highest scores", "Row", "Score"], rows)
