"""`swarmids train`: search, fit, set the threshold, evaluate, save."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from swarmids.cli import options as o
from swarmids.cli.results import show_model
from swarmids.cli.terminal import say, show_json

if TYPE_CHECKING:
    from swarmids.detector.job import Outcome

Baseline = Annotated[
    bool,
    typer.Option(
        "--baseline", help="Take unlabelled flow logs as normal, and learn simulated attacks."
    ),
]


def train(
    data: o.Data,
    out: o.ModelOut,
    baseline: Baseline = False,
    test: o.Test = None,
    label: o.Label = None,
    normal: o.Normal = None,
    ignore: o.Ignore = None,
    keep: o.Keep = None,
    target: o.Target = "binary",
    timezone: o.Timezone = None,
    optimizer: o.Optimizer = None,
    optimizer_settings: o.OptimizerSettings = None,
    evaluations: o.Evaluations = None,
    max_features: o.MaxFeatures = None,
    error_weight: o.ErrorWeight = 0.99,
    wrapper: o.Wrapper = "tree",
    checkpoint: o.Checkpoint = None,
    classifier: o.Classifier = "forest",
    classifier_settings: o.ClassifierSettings = None,
    false_alarms: o.FalseAlarms = None,
    report: o.Report = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = -1,
    json: o.Json = False,
) -> None:
    """Select features, train a detector on them, score it and save it."""
    from swarmids.selection.subsets import SearchPlan
    from swarmids.sources.training import train_from_files
    from swarmids.support.output import check_outputs
    from swarmids.support.threads import thread_count
    from swarmids.tables.named.store import with_set_files

    check_outputs([out, report, checkpoint], with_set_files([*data, *(test or ())]))
    plan = o.search_plan(
        optimizer, optimizer_settings, evaluations=evaluations, max_features=max_features,
        error_weight=error_weight, wrapper=wrapper, checkpoint=checkpoint,
    )  # fmt: skip
    choices: dict[str, Any] = {
        "classifier": classifier,
        "classifier_settings": o.parse_settings(classifier_settings),
        "seed": seed,
        "jobs": thread_count(jobs),
    }
    if optimizer or plan != SearchPlan():
        choices["search"] = plan
    if false_alarms is not None:
        choices["false_alarms"] = o.parse_rate(false_alarms)
    options = o.read_options(label, normal, ignore, keep, target)
    outcome = train_from_files(
        data, options, choices, test or (), baseline=baseline, timezone=o.parse_timezone(timezone)
    )
    save_and_show(outcome, out, report, choices["jobs"], json)


def save_and_show(
    outcome: "Outcome", out: Path, report: Path | None, jobs: int, json: bool
) -> None:
    from swarmids.detector import model_file

    model_file.save(outcome.model, out)
    if report:
        from swarmids.report.model_page import write_model_report

        write_model_report(outcome, report, jobs)
    if json:
        show_json(outcome.summary())
    else:
        show_model(outcome.model, outcome.selection.summary())
    say(f"Saved {out} and {report}" if report else f"Saved {out}")
