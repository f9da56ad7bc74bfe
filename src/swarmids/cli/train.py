"""`swarmids train`: search, fit, set the threshold, evaluate, save."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from swarmids.cli import options as o
from swarmids.cli import tuning
from swarmids.cli.results import show_model
from swarmids.cli.terminal import say, show_json
from swarmids.support.errors import InputError

if TYPE_CHECKING:
    from swarmids.sources.training import TrainingRun

AsBaseline = Annotated[
    bool,
    typer.Option(
        "--baseline",
        help="Train no classifier: record what is usual in a site's flow logs, which need no "
        "labels, so that detect can tell what is new.",
    ),
]


def train(
    data: o.Data,
    out: o.ModelOut,
    baseline: AsBaseline = False,
    test: o.Test = None,
    label: o.Label = None,
    normal: o.Normal = None,
    ignore: o.Ignore = None,
    keep: o.Keep = None,
    target: o.Target = "binary",
    home: o.Home = None,
    timezone: o.Timezone = None,
    optimizer: o.Optimizer = None,
    optimizer_settings: o.OptimizerSettings = None,
    evaluations: o.Evaluations = None,
    max_features: o.MaxFeatures = None,
    error_weight: o.ErrorWeight = 0.99,
    fitness: o.Fitness = None,
    feature_costs: o.FeatureCosts = None,
    wrapper: o.Wrapper = "tree",
    checkpoint: o.Checkpoint = None,
    classifier: o.Classifier = None,
    classifier_settings: o.ClassifierSettings = None,
    false_alarms: o.FalseAlarms = None,
    report: o.Report = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = -1,
    json: o.Json = False,
) -> None:
    """Select features, train a detector on them, score it and save it."""
    from swarmids.support.output import check_outputs
    from swarmids.support.threads import thread_count
    from swarmids.tables.named.store import with_set_files

    check_outputs([out, report, checkpoint], with_set_files([*data, *(test or ())]))
    tuning.spare_numba_scipy()
    if baseline:
        from swarmids.cli.baseline import learn_and_show, say_without_effect

        if test or label or normal:
            raise InputError(
                "--baseline reads no labels. Leave out --test, --label and --normal, and score "
                "the saved model with swarmids evaluate."
            )
        say_without_effect({
            "--ignore": ignore, "--keep": keep, "--target": target != "binary",
            "--optimizer": optimizer, "--optimizer-setting": optimizer_settings,
            "--evaluations": evaluations, "--max-features": max_features,
            "--error-weight": error_weight != 0.99, "--wrapper": wrapper != "tree",
            "--checkpoint": checkpoint, "--classifier": classifier,
            "--classifier-setting": classifier_settings, "--false-alarms": false_alarms,
            "--seed": seed, "--fitness": fitness, "--feature-cost": feature_costs,
        })  # fmt: skip
        learn_and_show(data, o.watch_settings(home, timezone, jobs), out, report, json)
        return
    if home:
        raise InputError("--home is for a baseline. Add --baseline, or leave it out.")

    from swarmids.detector.config import TrainingConfig
    from swarmids.selection.subsets import SearchPlan
    from swarmids.sources.records import read_dataset
    from swarmids.sources.training import train_and_score
    from swarmids.tables.records import FLOWS

    plan = o.search_plan(
        optimizer, optimizer_settings, evaluations=evaluations, max_features=max_features,
        error_weight=error_weight, wrapper=wrapper, checkpoint=checkpoint,
        fitness=fitness, feature_costs=o.parse_settings(feature_costs) or None,
    )  # fmt: skip
    settings: dict[str, Any] = {
        "classifier_settings": o.parse_settings(classifier_settings),
        "seed": seed,
        "jobs": thread_count(jobs),
    }
    if optimizer or plan != SearchPlan():
        settings["search"] = plan
    if classifier is not None:
        settings["classifier"] = classifier
    if false_alarms is not None:
        settings["false_alarms"] = o.parse_rate(false_alarms)
    options = o.read_options(label, normal, ignore, keep, target)
    (config := TrainingConfig(**settings)).check()  # before the long read
    dataset = read_dataset(data, options, test or (), timezone=o.parse_timezone(timezone))
    boosts = config.classifier in ("blend", "boost") or plan.optimizer == "auto"
    runs_own_code = fitness or ":" in f"{optimizer}{wrapper}{classifier_settings}"
    if boosts and not runs_own_code and dataset.train.layout != FLOWS:
        tuning.spare_lightgbm_sklearn()
    save_and_show(train_and_score(dataset, **settings), out, report, settings["jobs"], json)


def save_and_show(
    run: "TrainingRun", out: Path, report: Path | None, jobs: int, json: bool
) -> None:
    from swarmids.detector import model_file

    model_file.save(run.model, out)
    if report:
        from swarmids.report.model_page import write_model_report

        write_model_report(run, report, jobs)
    if json:
        show_json(run.summary())
    else:
        show_model(run.model, run.selection.summary())
    say(f"Saved {out} and {report}" if report else f"Saved {out}")
