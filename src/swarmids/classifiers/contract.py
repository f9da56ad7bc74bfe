"""What every classifier takes and gives.

A classifier is a module named in `registry.py`. It has

- `fit(data, seed, jobs, *, setting=default, ...) -> Model`,
- `RANGES`, the bounds of its numeric settings, which are checked before any slow work,
- if it can score subsets, a class `Wrapper`, and
- if it scores its own training records fairly, `fit_out_of_bag`, as the forest has. It is told how
  many distinct normal records are `enough` to score.

Its model must load and run without scikit-learn, so `fit` imports that where it needs it.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from swarmids.tables.splits import identical_groups


@dataclass(frozen=True)
class Instances:
    """Encoded records. A class may have no record in them."""

    X: np.ndarray  # float64, row-major; finite, or NaN where missing; categories as codes
    y: np.ndarray  # int64, from 0 to n_classes - 1
    n_classes: int
    levels: np.ndarray  # int64 per column: how many categories it has, or 0 for a number

    @cached_property
    def groups(self) -> np.ndarray:
        """A number for each record, which identical ones share. They are hashed once."""
        return identical_groups(self.X)

    def rows(self, index: np.ndarray) -> "Instances":
        return replace(self, X=self.X[index], y=self.y[index])

    def columns(self, index: np.ndarray) -> "Instances":
        return replace(self, X=self.X.take(index, axis=1), levels=self.levels[index])


class Model(ABC):
    """A fitted classifier: a frozen dataclass that the model file stores field by field.

    A field is a numeric array, an int, float, bool or str, or another such dataclass.
    """

    @abstractmethod
    def probabilities(self, X: np.ndarray, jobs: int = 1) -> np.ndarray:
        """A row for each record and a column for each class, summing to one.

        The false-alarm threshold is a quantile of these, so they should rank records finely
        and not pile up at exactly 0 or 1.
        """

    @abstractmethod
    def check(self, levels: np.ndarray, n_classes: int) -> None:
        """Raise ValueError unless it is safe to run on such records: kernels check no bounds."""


class HeldOut(NamedTuple):
    """Training records, as scored by a model, or the part of one, that did not see them."""

    rows: np.ndarray
    probabilities: np.ndarray


class Wrapper(Protocol):
    """A classifier prepared once for one split, to be fitted on many subsets of its columns."""

    def __init__(self, train: Instances, valid: np.ndarray, jobs: int = 1) -> None: ...

    def predict(self, columns: np.ndarray) -> np.ndarray:
        """Fit on these columns (sorted int64 positions) and give each validation row's class.

        It is deterministic, and is called from several threads at once.
        """


def check_array(name: str, array: np.ndarray, dtype: type, *shape: int | None) -> None:
    """Raise ValueError unless the array has this type and shape (None: any length), and no NaN."""
    fits = array.ndim == len(shape) and all(
        wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    )
    if array.dtype != dtype or not fits:
        raise ValueError(f"{name} has the wrong type or shape")
    if array.dtype.kind == "f" and np.isnan(array).any():
        raise ValueError(f"{name} holds a value that is not a number")
