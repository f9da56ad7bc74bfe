"""`swarmids evaluate`: a saved model, or the flows that `detect` marks, against labels."""

from typing import Annotated

import typer

from swarmids.cli import options as o
from swarmids.cli import tuning
from swarmids.cli.results import show_figures
from swarmids.cli.terminal import show, show_json
from swarmids.support.errors import InputError

Arguments = Annotated[
    list[str],
    typer.Argument(
        metavar="[MODEL] DATA...",
        help="Labelled files or folders, or a data set's name, which means its test split. "
        "Flow logs need no model: what detect finds in them is scored.",
    ),
]


def evaluate(
    inputs: Arguments,
    label: o.Label = None,
    normal: o.Normal = None,
    home: o.Home = None,
    timezone: o.Timezone = None,
    jobs: o.Jobs = -1,
    json: o.Json = False,
) -> None:
    """Score a saved model on labelled records."""
    from dataclasses import replace

    from swarmids.detector import evaluation
    from swarmids.detector.model import DetectorModel
    from swarmids.sources.models import load_model
    from swarmids.sources.records import names_traffic, stream_records
    from swarmids.support.threads import thread_count
    from swarmids.tables.records import ReadOptions

    tuning.spare_numba_scipy()
    model = None if names_traffic(inputs[0]) else load_model(inputs[0])
    data = inputs[1:] if model else inputs
    if not data:
        raise InputError(f"Name the labelled records to score {inputs[0]} on, after it.")
    if not isinstance(model, DetectorModel):
        from swarmids.traffic.monitor.evaluation import MARKER, evaluate_marks

        settings = o.watch_settings(home, timezone, jobs, model=model)
        model, figures = MARKER, evaluate_marks(data, settings, ReadOptions(label, normal))
    elif home:
        raise InputError(f"--home does not change the verdicts of {inputs[0]}. Leave it out.")
    else:
        saved, zone = model.options, o.parse_timezone(timezone)
        options = replace(saved, label=label or saved.label, normal=normal or saved.normal)
        batches = stream_records(
            data, model.columns, options, model.classes,
            label_required=bool(label), normal_required=bool(normal), timezone=zone,
        )  # fmt: skip
        figures = evaluation.evaluate_saved(model, batches, thread_count(jobs))
    if json:
        show_json(figures)
    else:
        show(f"{figures['rows']:,} records")
        show_figures(model, figures)
