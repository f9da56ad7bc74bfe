"""`swarmids evaluate`: a saved model against labelled records."""

from swarmids.cli import options as o
from swarmids.cli.results import show_figures
from swarmids.cli.terminal import show, show_json


def evaluate(
    model_path: o.ModelPath,
    data: o.Data,
    label: o.Label = None,
    normal: o.Normal = None,
    timezone: o.Timezone = None,
    jobs: o.Jobs = -1,
    json: o.Json = False,
) -> None:
    """Score a saved model on labelled records."""
    from dataclasses import replace

    from swarmids.detector import evaluation, model_file
    from swarmids.sources.records import stream_records
    from swarmids.support.threads import thread_count

    model = model_file.load(model_path)
    saved = model.options
    options = replace(saved, label=label or saved.label, normal=normal or saved.normal)
    batches = stream_records(
        data,
        model.columns,
        options,
        model.classes,
        label_required=bool(label),
        timezone=o.parse_timezone(timezone),
    )
    figures = evaluation.evaluate_saved(model, batches, thread_count(jobs))
    if json:
        show_json(figures)
    else:
        show(f"{figures['rows']:,} records")
        show_figures(model, figures)
