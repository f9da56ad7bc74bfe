"""Scoring a detector on labelled records."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from swarmids.detector.drift import check_drift
from swarmids.detector.model import DetectorModel, Verdicts
from swarmids.detector.sampling import EvenSample
from swarmids.metrics.confusion import confusion
from swarmids.metrics.rates import class_rates, kdd_cost, rates, share
from swarmids.support.errors import InputError
from swarmids.tables.caveats import fingerprints, giveaway_sentences
from swarmids.tables.reading.label_columns import listing
from swarmids.tables.reading.labels import is_nameless
from swarmids.tables.records import ATTACK, NORMAL, Records

log = logging.getLogger(__name__)

_KEYS = ("attack", "category", "predicted", "likeliest")
_MILLION = 1_000_000


def evaluate(model: DetectorModel, batches: Iterable[Records], jobs: int = 1) -> dict[str, Any]:
    """The figures of `swarmids evaluate`. Only counts are kept, so the records may be a stream."""
    return figures(model, ((records, model.predict(records.X, jobs)) for records in batches))


def evaluate_saved(model: DetectorModel, batches: Iterable[Records], jobs: int) -> dict[str, Any]:
    """As `evaluate`, with `drift`, and warnings of training files and of give-away features."""
    files: set[str] = set()
    sample = EvenSample()

    def observed(records: Records) -> Records:
        files.update(records.labels["file"].unique())
        if model.profile is not None:
            sample.add(records.X)
        return records

    result = evaluate(model, map(observed, batches), jobs)
    result["drift"] = check_drift(model, sample)
    learnt = model.card.get("fingerprints", [])
    if known := sorted(name for name, found in fingerprints(files).items() if found in learnt):
        result["trained_on"] = known
        log.warning(
            "The model was trained on %s, so these figures measure memory and not detection. "
            "Score it on other records.",
            listing(known, 5),
        )
    scores = model.card.get("warning_signs", {}).get("giveaways", {})
    for sentence in giveaway_sentences({n: s for n, s in scores.items() if n in model.features}):
        log.warning("%s", sentence)
    return result


def figures(
    model: DetectorModel, predictions: Iterable[tuple[Records, Verdicts]]
) -> dict[str, Any]:
    """The same figures, from batches of records and the predictions already made for them."""
    parts = [_counts(records, verdicts) for records, verdicts in predictions]
    if not any(len(part) for part in parts):
        raise InputError("There are no labelled records to evaluate on.")
    tally = pl.concat(parts).group_by(_KEYS).sum().sort(_KEYS)
    actual = [_class_of(model, *names) for names in tally.select("attack", "category").iter_rows()]
    if _only_one_side_names_attacks(set(model.classes[1:]), set(actual) - {NORMAL}):
        log.warning(
            "The model and the labels do not both name the attacks, so the figures are for "
            "attack or not."
        )
        model = replace(model, classes=(NORMAL, ATTACK))
        actual = [NORMAL if name == NORMAL else ATTACK for name in actual]
        tally = tally.with_columns(pl.col("predicted", "likeliest").clip(0, 1))
    classes = [*model.classes, *sorted(set(actual) - set(model.classes))]
    position = {name: i for i, name in enumerate(classes)}
    tally = tally.with_columns(actual=pl.Series([position[name] for name in actual]))
    result = _decision_figures(tally, "predicted", classes, model)
    return result | {"likeliest": _decision_figures(tally, "likeliest", classes, model)}


def _counts(records: Records, verdicts: Verdicts) -> pl.DataFrame:
    """The `rows` and their total `weight`, grouped by true label and predicted class."""
    decided = records.labels.with_columns(
        predicted=verdicts.predicted,
        likeliest=verdicts.likeliest,
        weight=1.0 if records.weights is None else records.weights,
    )
    # Weights are summed as integers: a sum of floats would depend on the order of the threads.
    weight = (pl.col("weight") * _MILLION).round().cast(pl.Int64).sum()
    return decided.group_by(_KEYS).agg(weight, rows=pl.len().cast(pl.Int64))


def _class_of(model: DetectorModel, attack: str, category: str) -> str:
    """A record's true class, in the model's own terms where it has a name for it."""
    if model.options.target == "binary":
        return NORMAL if attack == NORMAL else ATTACK
    names = (category, attack) if model.options.target == "category" else (attack, category)
    known = {name.casefold(): name for name in model.classes}
    return next((known[name.casefold()] for name in names if name.casefold() in known), names[0])


def _only_one_side_names_attacks(known: set[str], actual: set[str]) -> bool:
    """Whether just one of the model and the labels names attacks ("dos" against "anomaly")."""
    nameless = all(map(is_nameless, known)) or all(map(is_nameless, actual))
    return bool(actual) and known.isdisjoint(actual) and nameless


def _decision_figures(
    tally: pl.DataFrame, decision: str, classes: list[str], model: DetectorModel
) -> dict[str, Any]:
    actual, weights = tally["actual"].to_numpy(), tally["weight"].to_numpy() / _MILLION
    table = confusion(actual, tally[decision].to_numpy(), len(classes), weights)
    rows = np.bincount(actual, tally["rows"].to_numpy())
    counts = table.round().astype(np.int64)
    present = [(i, name) for i, name in enumerate(classes) if table[i].any()]
    result: dict[str, Any] = {"rows": int(rows.sum()), **rates(table)}
    if table.sum() > rows.sum():
        result["sampled_from"] = round(table.sum())
    if (cost := kdd_cost(table, [name.casefold() for name in classes])) is not None:
        result["cost"] = cost
    each = class_rates(table)
    result["classes"] = {name: {"rows": int(rows[i]), **each[i]} for i, name in present}
    result["confusion"] = {
        name: dict(zip(model.classes, counts[i].tolist(), strict=False)) for i, name in present
    }
    attacks = tally.filter(pl.col("attack") != NORMAL)
    result["families"] = {
        str(name): _attack_recall(part, decision)
        for (name,), part in attacks.sort("category").group_by("category", maintain_order=True)
    }
    seen = pl.col("attack").str.to_lowercase().is_in([name.lower() for name in model.attack_types])
    unseen = attacks.filter(~seen)
    if model.attack_types and len(unseen):
        result["unseen"] = _attack_recall(unseen, decision) | {
            "types": sorted(set(unseen["attack"]))
        }
    return result


def _attack_recall(attacks: pl.DataFrame, decision: str) -> dict[str, Any]:
    """How many of these attacks were flagged, as whichever class."""
    flagged = attacks.filter(pl.col(decision) > 0)
    return {
        "rows": int(attacks["rows"].sum()),
        "recall": share(int(flagged["weight"].sum()), int(attacks["weight"].sum())),
    }
