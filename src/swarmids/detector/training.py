"""From labelled records to a detector: search, fit, and set the threshold."""

import logging
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from importlib.metadata import version
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from swarmids.classifiers.contract import HeldOut, Instances, Model
from swarmids.classifiers.registry import check_classifier, classifier_module, fit_classifier
from swarmids.detector.model import DetectorModel, attack_score
from swarmids.detector.threshold import ENOUGH_ALARMS, Threshold, choose_threshold
from swarmids.selection.stand_ins import with_stand_ins
from swarmids.selection.subsets import SearchPlan, Selection, select_features
from swarmids.support.errors import InputError
from swarmids.support.settings import check_range
from swarmids.tables.encoding import Column, encode, learn_columns, levels_of
from swarmids.tables.records import NORMAL, Records
from swarmids.tables.splits import holdout, identical_groups

log = logging.getLogger(__name__)

CALIBRATION_SHARE = 0.2
MOST_CLASSES = 256


@dataclass(frozen=True)
class Recipe:
    """How to train a detector. The result depends on all of it but `jobs`."""

    search: SearchPlan = field(default_factory=SearchPlan)
    classifier: str = "blend"
    classifier_settings: dict[str, Any] = field(default_factory=dict)
    false_alarms: float | None = 0.01  # None takes the likeliest class
    lowest_threshold: float = 0.0
    seed: int = 0
    jobs: int = 1

    def check(self) -> None:
        self.search.check()
        check_classifier(self.classifier, self.classifier_settings)
        check_range("The seed", self.seed, 0, 2**32 - 1, whole=True)
        if self.false_alarms is not None:
            check_range("The false-alarm rate", self.false_alarms, 1e-9, 0.999)

    def fit(self, instances: Instances, jobs: int) -> Model:
        return fit_classifier(self.classifier, instances, self.seed, jobs, self.classifier_settings)


class Encoded(NamedTuple):
    """Training records as numbers, with the names that the numbers stand for."""

    data: Instances
    columns: tuple[Column, ...]
    classes: tuple[str, ...]  # the normal class, if there is one, comes first
    simulated: int = 0  # as in `Records`
    weights: np.ndarray | None = None  # likewise, and 1 for a simulated record
    copies: np.ndarray | None = None  # how often each record is trained on

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def repeated(self) -> "Encoded":
        """With a row for each copy, among which the record's weight is shared."""
        if self.copies is None or self.weights is None:
            return self
        rows = np.arange(len(self.copies)).repeat(self.copies)
        weights = (self.weights / self.copies)[rows]
        return self._replace(data=self.data.rows(rows), weights=weights, copies=None)


class Trained(NamedTuple):
    model: DetectorModel
    selection: Selection


def train(
    records: Records,
    recipe: Recipe,
    encoded: Encoded | None = None,
    selection: Selection | None = None,
) -> Trained:
    """Train on these records. Several recipes may share one `encoded`, and one `selection`."""
    check_has_normal(records)
    model, selection = train_encoded(encoded or encode_records(records), recipe, selection)
    data = {
        "source": records.source,
        "rows": len(records),
        "sampled_from": records.sampled_from,
        "classes": dict(sorted(records.y.value_counts().iter_rows())),
        "excluded": records.excluded,
    }
    card = {"data": data, **model.card}
    if records.target == "category":
        pairs = records.labels.select("attack", "category").unique().sort("attack", "category")
        card["families"] = dict(pairs.iter_rows())
    model = replace(
        model,
        options=replace(records.options, target=records.target),
        layout=records.layout,
        attack_types=tuple(records.labels["attack"].unique().sort()),
        card=card,
    )
    return Trained(model, selection)


def check_has_normal(records: Records) -> None:
    names = records.labels["attack"].unique().sort()
    if len(names) > 1 and NORMAL not in names:
        raise InputError(
            f"{records.source} has no evident normal class among {', '.join(names.head(20))}. "
            "Name it with --normal VALUE."
        )


def encode_records(records: Records) -> Encoded:
    y = records.y
    classes = tuple(sorted(y.unique(), key=lambda name: (name != NORMAL, name)))
    if len(classes) < 2:
        raise InputError(
            f"{records.source} holds one class only ({', '.join(classes)}). "
            "Training needs both normal records and attacks: add a file with the other."
        )
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"{records.source} has {len(classes):,} classes, past the limit of {MOST_CLASSES}. "
            "Check that --label names the class column, or use --target binary."
        )
    columns = learn_columns(records.X)
    codes = y.cast(pl.Enum(classes)).to_physical().to_numpy().astype(np.int64)
    instances = Instances(encode(records.X, columns), codes, len(classes), levels_of(columns))
    weights = records.weights
    if weights is not None:
        weights = np.append(weights, np.ones(records.simulated))
    return Encoded(instances, columns, classes, records.simulated, weights)


def train_encoded(encoded: Encoded, recipe: Recipe, selection: Selection | None = None) -> Trained:
    recipe.check()
    instances = encoded.data
    # Whoever names an optimizer, a fitness or costs, or brings a selection, wants just that subset.
    is_usual = recipe.search.fitness is None and recipe.search.feature_costs is None
    widens = selection is None and recipe.search.optimizer == "auto" and is_usual
    selection = selection or select_features(
        instances, recipe.search, recipe.seed, recipe.jobs, weights=encoded.weights,
        copies=encoded.copies, names=encoded.names, classes=encoded.classes,
    )  # fmt: skip
    support = selection.support
    if widens:
        fit = partial(recipe.fit, jobs=1)  # the trials run side by side
        support = with_stand_ins(instances, selection, recipe.search, fit, recipe.seed, recipe.jobs)
    chosen = np.flatnonzero(support)
    fitted, threshold = _fit(encoded.repeated(), chosen, recipe)
    if threshold.value is None and recipe.false_alarms is not None:
        log.warning("The detector takes the likeliest class: %s.", threshold.reason)
    stand_ins = [encoded.columns[i].name for i in chosen if not selection.support[i]]
    model = DetectorModel(
        columns=tuple(encoded.columns[i] for i in chosen),
        classes=encoded.classes,
        classifier=recipe.classifier,
        fitted=fitted,
        threshold=threshold.value,
        offered=tuple(column.name for column in encoded.columns),
        card=_card(recipe, selection, threshold) | {"stand_ins": stand_ins},
    )
    return Trained(model, selection)


def _fit(encoded: Encoded, chosen: np.ndarray, recipe: Recipe) -> tuple[Model, Threshold]:
    """The classifier on the chosen columns, and a threshold from records that it did not see."""
    instances, weights = encoded.data, encoded.weights
    narrow = instances if len(chosen) == len(instances.levels) else instances.columns(chosen)
    groups = identical_groups(instances.X)
    fit = partial(recipe.fit, jobs=recipe.jobs)

    def calibrate(held: HeldOut) -> Threshold:
        if recipe.false_alarms is None:
            return Threshold(None, "the false-alarm threshold is off")
        real = held.rows < len(instances.y) - encoded.simulated
        held = HeldOut(held.rows[real], held.probabilities[real])
        score, normal = attack_score(held.probabilities), instances.y[held.rows] == 0
        distinct = np.count_nonzero(np.bincount(groups[held.rows[normal]]))
        return choose_threshold(
            score[normal],
            score[~normal],
            recipe.false_alarms,
            int(distinct),
            recipe.lowest_threshold,
            None if weights is None else weights[held.rows[normal]],
        )

    if out_of_bag := getattr(classifier_module(recipe.classifier), "fit_out_of_bag", None):
        enough = ceil(ENOUGH_ALARMS / recipe.false_alarms) if recipe.false_alarms else 0
        fitted, held = out_of_bag(
            narrow, groups, recipe.seed, recipe.jobs, recipe.classifier_settings, enough
        )
        return fitted, calibrate(held)

    kept, rows = holdout(instances.y, groups, CALIBRATION_SHARE, recipe.seed)
    if recipe.false_alarms is None or not len(rows):
        return fit(narrow), calibrate(HeldOut(rows[:0], np.empty((0, instances.n_classes))))
    fitted = fit(narrow.rows(kept))
    threshold = calibrate(HeldOut(rows, fitted.probabilities(narrow.X[rows], recipe.jobs)))
    # Without a threshold there is nothing to hold records back for.
    return (fit(narrow) if threshold.value is None else fitted), threshold


def _card(recipe: Recipe, selection: Selection, threshold: Threshold) -> dict[str, Any]:
    # Times, threads and paths stay out, so that one seed gives one file.
    settings = asdict(replace(recipe, search=SearchPlan())) | {"search": recipe.search.described()}
    del settings["jobs"], settings["seed"], settings["search"]["checkpoint"]
    search = {key: value for key, value in selection.summary().items() if key != "seconds"}
    return {
        "swarmids": version("swarmids"),
        "seed": recipe.seed,
        "settings": settings,
        "search": search,
        "threshold_reason": threshold.reason,
    }
