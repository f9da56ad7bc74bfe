"""Labelled records, as every reader gives them."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

Target = Literal["binary", "category", "attack"]
NORMAL = "normal"
ATTACK = "attack"
FLOWS = "flows"  # the layout of any flow log or capture


@dataclass(frozen=True)
class ReadOptions:
    """What the user says of a table, where it is not evident."""

    label: str | None = None
    normal: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    target: Target = "binary"


@dataclass(frozen=True)
class Records:
    """Features and labels, row for row. Normal records are "normal", however their file spells it.

    Attributes
    ----------
    X : polars.DataFrame
        Float64 columns for numbers and String for categories, with null where a value is missing.
    y : polars.Series
        Each record's class, as `target` asks.
    labels : polars.DataFrame
        Each record's ``attack`` (its own name), ``category`` (its family) and ``file``.
    excluded : dict
        The reason for each column that was left out.
    sampled_from : int or None
        The number of records in the input, if these are a sample of it.
    weights : ndarray or None
        In a sample, how many of the input's records each stands for.
    """

    X: pl.DataFrame
    labels: pl.DataFrame
    target: Target = "binary"
    source: str = ""  # the files or the data set's name, for messages and the model's card
    layout: str | None = None  # a known layout's name, or `FLOWS`
    options: ReadOptions = ReadOptions()  # with the label column and normal value as found
    excluded: dict[str, str] = field(default_factory=dict)
    sampled_from: int | None = None
    latest: np.ndarray | None = None  # in records ordered by time, marks the part to hold out
    simulated: int = 0  # this many records at the end are simulated, and set no threshold
    weights: np.ndarray | None = None  # simulated records have none
    unlabelled: int = 0  # the table's records that were skipped for want of a label

    def __post_init__(self) -> None:
        if self.sampled_from and self.weights is None:  # an even sample
            object.__setattr__(self, "weights", np.full(len(self), self.sampled_from / len(self)))

    def __len__(self) -> int:
        return self.labels.height

    @property
    def y(self) -> pl.Series:
        """The class of each record under `target`."""
        if self.target != "binary":
            return self.labels[self.target].alias("class")
        verdict = pl.when(pl.col("attack") == NORMAL).then(pl.lit(NORMAL)).otherwise(pl.lit(ATTACK))
        return self.labels.select(verdict.alias("class")).to_series()

    def real(self) -> "Records":
        """The records that are not simulated."""
        return replace(self.rows(np.arange(len(self) - self.simulated)), simulated=0)

    def rows(self, index: np.ndarray) -> "Records":
        """The records at these positions."""
        latest, weights = (
            None if own is None else own[index] for own in (self.latest, self.weights)
        )
        return replace(
            self, X=self.X[index], labels=self.labels[index], latest=latest, weights=weights
        )


@dataclass(frozen=True)
class Dataset:
    """What `load_dataset` gives.

    Attributes
    ----------
    train : Records
        The training records.
    test : Records or None
        The test records that were named, or else the official split, if there is one.
    """

    train: Records
    test: Records | None = None
