"""The labels that Python users pass, read by the rule that the command reads files by."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from swarmids.classifiers.contract import Instances
from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name
from swarmids.tables.labels import LabelRule, label_key
from swarmids.tables.records import NORMAL, ReadOptions

log = logging.getLogger(__name__)


def read_classes(labels: np.ndarray, normal: Any, y: Any) -> list[bool | None]:
    """For each distinct label of `y`: True if normal, False if an attack, None if no label."""
    known = labels.tolist()
    if normal in known:
        normal = known[known.index(normal)]  # 0 may be given for False
    elif normal is not None and label_key(str(normal)) not in (label_key(str(k)) for k in known):
        raise unknown_name("normal class", normal, map(str, known))
    rule = LabelRule(normal, str(getattr(y, "name", None) or ""))
    return [rule.is_normal(label) for label in known]


def normal_first(
    data: Instances, labels: np.ndarray, marks: list[bool | None]
) -> tuple[Instances, np.ndarray]:
    """The labelled records and their classes, with all normal labels as one class, the first."""
    normal = [i for i, mark in enumerate(marks) if mark]
    commonest = sorted(normal, key=np.bincount(data.y).__getitem__)[-1:]
    order = commonest + [i for i, mark in enumerate(marks) if mark is False]
    if len(order) < 2:
        raise InputError("y holds one class only. A detector needs normal records and attacks.")
    codes = np.full(len(labels), -1)
    codes[normal], codes[order] = 0, np.arange(len(order))
    data = replace(data, y=codes[data.y], n_classes=len(order))
    warn_of_unlabelled(kept := data.y >= 0)
    return data if kept.all() else data.rows(np.flatnonzero(kept)), labels[order]


def warn_of_unlabelled(labelled: np.ndarray) -> None:
    if not labelled.all():
        log.warning("%d record(s) have no label and are skipped.", np.count_nonzero(~labelled))


def unevident_normal(options: ReadOptions) -> str | None:
    """A file's normal label, if it would have to be named."""
    return None if LabelRule().is_normal(options.normal or NORMAL) else options.normal
