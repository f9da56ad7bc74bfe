"""Labelled records, encoded for training."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from swarmids.classifiers.contract import Instances
from swarmids.selection.plan import SearchPlan
from swarmids.selection.subsets import Selection, select_features
from swarmids.support.errors import InputError
from swarmids.tables.encoding import Column, encode, learn_columns, levels_of
from swarmids.tables.records import NORMAL, Records

MOST_CLASSES = 256


@dataclass(frozen=True)
class TrainingSet:
    """Training records as numbers, with the names that the numbers stand for."""

    data: Instances
    columns: tuple[Column, ...]
    classes: tuple[str, ...]  # the normal class, if there is one, comes first
    weights: np.ndarray | None = None  # of each record, in errors and the false-alarm rate
    copies: np.ndarray | None = None  # how often each record is trained on
    records: Records | None = None  # as they were read, if they came from files

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def n_simulated(self) -> int:
        """So many records at the end are simulated."""
        return 0 if self.records is None else self.records.simulated

    def repeated(self) -> "TrainingSet":
        """With a row for each copy, among which the record's weight is shared."""
        if self.copies is None or self.weights is None:
            return self
        rows = np.arange(len(self.copies)).repeat(self.copies)
        weights = (self.weights / self.copies)[rows]
        return replace(self, data=self.data.rows(rows), weights=weights, copies=None)

    def select_features(self, plan: SearchPlan, seed: int, jobs: int) -> Selection:
        return select_features(
            self.data, plan, seed, jobs,
            weights=self.weights, copies=self.copies, names=self.names, classes=self.classes,
        )  # fmt: skip


def encode_records(records: Records) -> TrainingSet:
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
    return TrainingSet(instances, columns, classes, weights, records=records)


def check_has_normal(records: Records) -> None:
    """Selecting features needs no normal class, but a detector does."""
    names = records.labels["attack"].unique().sort()
    if len(names) > 1 and NORMAL not in names:
        raise InputError(
            f"{records.source} has no evident normal class among {', '.join(names.head(20))}. "
            "Name it with --normal VALUE."
        )
