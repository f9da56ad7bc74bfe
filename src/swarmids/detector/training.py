"""Training a detector. The command, `Detector` and studies all call `train`."""

import logging
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from math import ceil
from typing import NamedTuple

import numpy as np

from swarmids.classifiers.contract import HeldOut, Model
from swarmids.classifiers.registry import classifier_module
from swarmids.detector.config import TrainingConfig
from swarmids.detector.model import DetectorModel, attack_score
from swarmids.detector.threshold import ENOUGH_ALARMS, Threshold, choose_threshold
from swarmids.detector.training_set import TrainingSet, check_has_normal
from swarmids.selection.stand_ins import with_stand_ins
from swarmids.selection.subsets import Selection
from swarmids.tables.records import Records
from swarmids.tables.splits import holdout

log = logging.getLogger(__name__)

CALIBRATION_SHARE = 0.2


class Trained(NamedTuple):
    model: DetectorModel
    selection: Selection


def train(
    training: TrainingSet, config: TrainingConfig, selection: Selection | None = None
) -> Trained:
    """Select features, fit the classifier on them, and set its threshold.

    A given `selection` takes the place of the search, so that several classifiers can share one.
    """
    config.check()
    if training.records is not None:
        check_has_normal(training.records)
    if selection is None:
        selection = training.select_features(config.search, config.seed, config.jobs)
        chosen = np.flatnonzero(_final_support(training, config, selection))
    else:
        chosen = np.flatnonzero(selection.support)
    fitted, threshold = _fit_with_threshold(training.repeated(), chosen, config)
    if threshold.value is None and config.false_alarms is not None:
        log.warning("The detector takes the likeliest class: %s.", threshold.reason)
    model = DetectorModel(
        columns=tuple(training.columns[i] for i in chosen),
        classes=training.classes,
        classifier=config.classifier,
        fitted=fitted,
        threshold=threshold.value,
        offered=tuple(training.names),
        card={
            "swarmids": version("swarmids"),
            "seed": config.seed,
            "settings": config.described(),
            # Without the time taken, one seed gives one file.
            "search": {k: v for k, v in selection.summary().items() if k != "seconds"},
            "threshold_reason": threshold.reason,
            "stand_ins": [training.columns[i].name for i in chosen if not selection.support[i]],
        },
    )
    if training.records is not None:
        model = _with_provenance(model, training.records)
    return Trained(model, selection)


def _final_support(
    training: TrainingSet, config: TrainingConfig, selection: Selection
) -> np.ndarray:
    """The subset plus stand-ins, unless the user chose the optimizer, fitness or costs."""
    plan = config.search
    if plan.optimizer != "auto" or plan.fitness is not None or plan.feature_costs is not None:
        return selection.support
    fit = partial(config.fit_classifier, jobs=1)  # the fits themselves run side by side
    return with_stand_ins(training.data, selection, plan, fit, config.seed, config.jobs)


def _fit_with_threshold(
    training: TrainingSet, chosen: np.ndarray, config: TrainingConfig
) -> tuple[Model, Threshold]:
    """The classifier on the chosen columns, and a threshold from records that it did not see."""
    data, rate = training.data, config.false_alarms
    narrow = data if len(chosen) == len(data.levels) else data.columns(chosen)
    if fit_out_of_bag := getattr(classifier_module(config.classifier), "fit_out_of_bag", None):
        enough = ceil(ENOUGH_ALARMS / rate) if rate else 0
        fitted, held = fit_out_of_bag(
            narrow, data.groups, config.seed, config.jobs, config.classifier_settings, enough
        )
        return fitted, _threshold(training, held, config)

    fit = partial(config.fit_classifier, jobs=config.jobs)
    kept, rows = holdout(data.y, data.groups, CALIBRATION_SHARE, config.seed)
    if rate is None or not len(rows):
        nothing = HeldOut(rows[:0], np.empty((0, data.n_classes)))
        return fit(narrow), _threshold(training, nothing, config)
    fitted = fit(narrow.rows(kept))
    held = HeldOut(rows, fitted.probabilities(narrow.X[rows], config.jobs))
    threshold = _threshold(training, held, config)
    # Without a threshold there is nothing to hold records back for.
    return (fit(narrow) if threshold.value is None else fitted), threshold


def _threshold(training: TrainingSet, held: HeldOut, config: TrainingConfig) -> Threshold:
    if config.false_alarms is None:
        return Threshold(None, "the false-alarm threshold is off")
    data, weights = training.data, training.weights
    real = held.rows < len(data.y) - training.n_simulated
    rows, score = held.rows[real], attack_score(held.probabilities[real])
    normal = data.y[rows] == 0
    return choose_threshold(
        score[normal],
        score[~normal],
        config.false_alarms,
        distinct=int(np.count_nonzero(np.bincount(data.groups[rows[normal]]))),
        lowest=config.lowest_threshold,
        weights=None if weights is None else weights[rows[normal]],
    )


def _with_provenance(model: DetectorModel, records: Records) -> DetectorModel:
    """The model with how its records were read, so that later files are read alike."""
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
    return replace(
        model,
        options=replace(records.options, target=records.target),
        layout=records.layout,
        attack_types=tuple(records.labels["attack"].unique().sort()),
        card=card,
    )
