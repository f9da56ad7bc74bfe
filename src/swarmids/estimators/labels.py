"""The labels that Python users pass, read by the rule that the command reads files by."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from sklearn.utils.validation import column_or_1d

from swarmids.classifiers.contract import Sample
from swarmids.detector.model import DetectorModel
from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name
from swarmids.tables.labels import LabelRule, label_key
from swarmids.tables.layouts.registry import layout_naming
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
    sample: Sample, labels: np.ndarray, marks: list[bool | None]
) -> tuple[Sample, np.ndarray]:
    """The labelled records and their classes, with all normal labels as one class, the first."""
    normal = [i for i, mark in enumerate(marks) if mark]
    commonest = sorted(normal, key=np.bincount(sample.y).__getitem__)[-1:]
    order = commonest + [i for i, mark in enumerate(marks) if mark is False]
    if len(order) < 2:
        raise InputError("y holds one class only. A detector needs normal records and attacks.")
    codes = np.full(len(labels), -1)
    codes[normal], codes[order] = 0, np.arange(len(order))
    sample = replace(sample, y=codes[sample.y], n_classes=len(order))
    tell_unlabelled(kept := sample.y >= 0)
    return sample if kept.all() else sample.rows(np.flatnonzero(kept)), labels[order]


def tell_unlabelled(labelled: np.ndarray) -> None:
    if not labelled.all():
        log.warning("%d record(s) have no label and are skipped.", np.count_nonzero(~labelled))


def unevident_normal(options: ReadOptions) -> str | None:
    """A file's normal label, if it would have to be named."""
    return None if LabelRule().is_normal(options.normal or NORMAL) else options.normal


def as_in_training(model: DetectorModel, y: Any) -> pl.DataFrame:
    """The `attack` and `category` of labels as a file spells them; null where there is none."""
    rule = LabelRule(model.options.normal, model.options.label or "")
    layout = layout_naming(model.classes)
    published = layout.families if layout else {}
    families = {label_key(name): family for family, names in published.items() for name in names}
    families |= {label_key(k): family for k, family in model.card.get("families", {}).items()}
    spellings = {label_key(name): name for name in (*model.attack_types, *model.classes)}

    def names(label: str) -> tuple[str | None, str | None]:
        if (normal := rule.is_normal(label)) is not False:
            return (NORMAL, NORMAL) if normal else (None, None)
        attack = spellings.get(key := label_key(label), label)
        return attack, families.get(key, attack)

    texts = pl.Series([str(label) for label in column_or_1d(y).tolist()], dtype=pl.String)
    distinct = texts.unique()
    schema = {"attack": pl.String, "category": pl.String}
    read = pl.DataFrame([names(label) for label in distinct], schema, orient="row")
    return read[texts.cast(pl.Enum(distinct)).to_physical()]
