"""The labels that Python users pass, read by the rule that the command reads files by."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from swarmids.classifiers.contract import Instances
from swarmids.detector.training_set import TrainingSet
from swarmids.estimators.weights import read_weights
from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name
from swarmids.tables.encoding import Column
from swarmids.tables.labels import LabelRule, label_key
from swarmids.tables.records import ATTACK, NORMAL

log = logging.getLogger(__name__)


def label_rule(normal: Any, y: Any) -> LabelRule:
    """A series' name counts as a file's header does: under `is_normal`, 0 is not normal."""
    return LabelRule(normal, str(getattr(y, "name", None) or ""))


def which_are_normal(labels: np.ndarray, normal: Any, y: Any) -> list[bool | None]:
    """For each distinct label of `y`: True if normal, False if an attack, None if no label."""
    known = labels.tolist()
    if normal in known:
        normal = known[known.index(normal)]  # 0 may be given for False
    elif normal is not None and label_key(str(normal)) not in (label_key(str(k)) for k in known):
        raise unknown_name("normal class", normal, map(str, known))
    return list(map(label_rule(normal, y).is_normal, known))


def as_training_set(
    data: Instances,
    columns: tuple[Column, ...],
    labels: np.ndarray,
    is_normal: list[bool | None],
    sample_weight: Any,
) -> tuple[TrainingSet, np.ndarray]:
    """The records that have a label and a weight, and the user's label for each of their classes.

    All normal labels become one class, the first, which goes by the commonest of them.
    """
    rows, weights, copies = read_weights(sample_weight, len(data.y))
    if len(rows) < len(data.y):
        data = data.rows(rows)
    normal = [i for i, each in enumerate(is_normal) if each]
    commonest = sorted(normal, key=np.bincount(data.y, minlength=len(labels)).__getitem__)[-1:]
    order = commonest + [i for i, each in enumerate(is_normal) if each is False]
    if len(order) < 2:
        raise InputError("y holds one class only. A detector needs normal records and attacks.")
    codes = np.full(len(labels), -1)
    codes[normal], codes[order] = 0, np.arange(len(order))
    data, labels = replace(data, y=codes[data.y], n_classes=len(order)), labels[order]

    warn_of_unlabelled(kept := data.y >= 0)
    if not kept.all():
        data = data.rows(np.flatnonzero(kept))
        weights, copies = (None if each is None else each[kept] for each in (weights, copies))
    classes = (NORMAL, ATTACK) if len(labels) == 2 else (NORMAL, *map(str, labels[1:]))
    return TrainingSet(data, columns, classes, weights, copies), labels


def warn_of_unlabelled(labelled: np.ndarray) -> None:
    if not labelled.all():
        log.warning("%d record(s) have no label and are skipped.", np.count_nonzero(~labelled))
