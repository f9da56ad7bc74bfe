"""The report on one trained detector."""

from pathlib import Path

import numpy as np

from swarmids.detector.model import DetectorModel
from swarmids.report import charts
from swarmids.report.detection import Detection, confusion_table, detection_charts, roc_curve
from swarmids.report.formats import html, write_text
from swarmids.report.measures import MEASURES, summary_rows, with_baselines
from swarmids.report.page import Block, Chart, Page, ReportTable, Section, Tile
from swarmids.selection.subsets import Selection
from swarmids.sources.training import TrainingRun
from swarmids.tables.records import NORMAL

FITTEST_SHARE = 0.1  # of the subsets tried, among which features are counted
MAX_TAGS = 24


def write_model_report(run: TrainingRun, path: Path, jobs: int) -> None:
    model, selection = run.model, run.selection
    card, features = model.card, model.features
    searched = [Section("The search", _search(model, selection))] if selection.evaluations else []
    estimated = "Counts are estimated from a sample." * ("sampled_from" in card["test"])
    confusion = confusion_table("Confusion matrix", card["test"]["confusion"], estimated)
    page = Page(
        f"A detector on {len(features):,} of {len(model.offered):,} features",
        f"Trained on {card['data']['rows']:,} records from {card['data']['source']}, "
        f"and tested on {card['test']['rows']:,} from {card['tested_on']}.",
        [*([card["note"]] if "note" in card else []), *card["caveats"]],
        features[:MAX_TAGS]
        + [f"and {len(features) - MAX_TAGS:,} more"] * (len(features) > MAX_TAGS),
        _tiles(model, selection),
        [
            *searched,
            Section("On the test records", [_recall(model), *_curves(run, jobs)]),
            Section("In detail", [confusion, _baselines(model), _settings(model)]),
        ],
    )
    write_text(path, html(page))


def _tiles(model: DetectorModel, selection: Selection) -> list[Tile]:
    figures, on_all = model.card["test"], model.card["all_features"]
    tiles = []
    for key in ("detection_rate", "false_alarm_rate", "accuracy", "precision"):
        title, spell = MEASURES[key].title, MEASURES[key].spell
        fewer = len(model.columns) < len(model.offered)
        note = f"{spell(on_all[key])} with all features" * fewer
        tiles.append(Tile(title, spell(figures[key]), note))
    if selection.evaluations:
        note = f"by {selection.optimizer}, in {selection.seconds:.1f} s"
        tiles.append(Tile("Subsets tried", f"{selection.distinct:,}", note))
    return tiles


def _search(model: DetectorModel, selection: Selection) -> list[Block]:
    front = {size: best.error for size, best in selection.best_by_size().items()}
    chosen = np.flatnonzero((selection.subsets == selection.support).all(axis=1))[0]
    tried = np.roll(np.column_stack([selection.sizes, selection.errors]), -chosen, axis=0)
    order = np.argsort(selection.fitnesses, kind="stable")
    fittest = selection.subsets[order[: int(len(order) * FITTEST_SHARE) + 1]]
    shares = sorted(zip(model.offered, fittest.mean(axis=0), strict=True), key=lambda s: -s[1])
    stand_ins = len(model.card["stand_ins"])
    added = f" Stand-ins, added to the fittest subset: {stand_ins}." * bool(stand_ins)
    return [
        Chart(
            "Convergence",
            "Fitness weighs the validation error against the number of features. Lower is better.",
            charts.convergence({selection.optimizer: [selection.history]}),
        ),
        Chart(
            "Error against number of features",
            f"A dot for each subset, scored on held-out training records.{added}",
            charts.error_by_size({"Lowest": front}, tried),
        ),
        Chart(
            "How often each feature is chosen",
            f"The commonest features in the {len(fittest):,} fittest subsets that were tried.",
            charts.bars(shares[: charts.MAX_BARS], "Share of subsets"),
        ),
    ]


def _recall(model: DetectorModel) -> Chart:
    figures = model.card["test"]
    parts = dict(figures["classes"])
    if model.options.target == "binary" and figures["families"]:
        parts = {name: part for name, part in parts.items() if name == NORMAL} | figures["families"]
    largest = sorted(parts.items(), key=lambda item: -item[1]["rows"])[: charts.MAX_BARS - 1]
    largest += [("unseen types", figures["unseen"])] if "unseen" in figures else []
    shares = [(f"{name} ({part['rows']:,})", part["recall"]) for name, part in largest]
    note = "The share of each kind of record that gets the right verdict, commonest first."
    return Chart("Recall", note, charts.bars(shares, "Recall"))


def _curves(run: TrainingRun, jobs: int) -> list[Block]:
    is_attack = (run.test.labels["attack"] != NORMAL).to_numpy()
    score = run.model.predict(run.test.X, jobs).score
    found = roc_curve(is_attack, score, run.test.weights)
    if found is None:
        return []
    figures, normal_rows = run.model.card["test"], int((~is_attack).sum())
    detector = Detection(
        found[0], figures["false_alarm_rate"], figures["detection_rate"], normal_rows
    )
    return detection_charts({run.model.classifier: detector}, note=f"Area: {found[1]:.4f}.")


def _baselines(model: DetectorModel) -> ReportTable:
    on_all = model.card["all_features"] if len(model.columns) < len(model.offered) else None
    columns = with_baselines(model.card["test"], on_all, model.threshold is not None)
    title = "What selection and the threshold each bought"
    return ReportTable(title, ["", *columns], summary_rows(columns), wide=False)


def _settings(model: DetectorModel) -> ReportTable:
    card = model.card
    decision = "the likeliest class" if model.threshold is None else f"{model.threshold:.4g}"
    rows = [
        ["Features", ", ".join(model.features)],
        ["Stand-ins among them", ", ".join(card["stand_ins"]) or "none"],
        ["Classifier", model.classifier],
        ["Threshold", f"{decision}: {card['threshold_reason']}"],
        ["Seed", str(card["seed"])],
        *([f"Left out: {name}", reason] for name, reason in card["data"]["excluded"].items()),
    ]
    return ReportTable("The model", ["Item", "Value"], rows, left=2)
