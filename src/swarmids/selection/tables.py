"""The table that a user's classifier is shown: as the user passed it, or as numbers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils import get_tags

from swarmids.classifiers.contract import Instances
from swarmids.tables.encoding import LARGEST

ENCODERS = (ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)
# The parameters in which category_encoders, feature-engine and their like name columns.
COLUMN_LISTS = ("cols", "variables", "columns", "cat_features", "categorical_features")
MOST_INDICATORS = 64  # for one text column; its rarer values share the row of zeros


def take_columns(table: Any, columns: np.ndarray) -> Any:
    return getattr(table, "iloc", table)[:, columns.tolist()]


def take_rows(table: Any, rows: np.ndarray) -> Any:
    return getattr(table, "iloc", table)[rows]


def table_for(estimator: Any, X: Any, data: Instances) -> tuple[Any, np.ndarray]:
    """The table, and for each of its columns the one of `X` that it came from.

    A classifier that encodes text itself gets `X`. Any other gets an indicator for each value of a
    text column and, unless some step of it takes missing values, the median in their place.
    A frame without text stays a frame, with its names.
    """
    source = np.arange(len(data.levels))
    parts = _parts(estimator)
    if any(_encodes(part, X) for part in parts) or any(_takes(part, "string") for part in parts):
        return X, source
    if issparse(X) and get_tags(estimator).input_tags.sparse and np.isfinite(X.data).all():
        return X, source
    numbers = Numbers(estimator, data)
    table = numbers.of(data.X)
    if hasattr(X, "columns") and not data.levels.any():
        return type(X)(dict(zip(X.columns, table.T, strict=True))), source
    return table, source.repeat([rule(np.zeros(1)).shape[1] for rule in numbers.rules])


class Numbers:
    """Turns encoded records into numbers that any estimator takes, by what `data` holds."""

    def __init__(self, estimator: Any, data: Instances) -> None:
        keep_missing = any(_takes(part, "allow_nan") for part in _parts(estimator))
        columns = zip(data.X.T, data.levels, strict=True)
        self.rules = [_rule(values, levels, keep_missing) for values, levels in columns]

    def of(self, X: np.ndarray) -> np.ndarray:
        blocks = [rule(values) for rule, values in zip(self.rules, X.T, strict=True)]
        return np.hstack(blocks, dtype=np.float64)


def narrowed(estimator: Any, table: Any, columns: np.ndarray) -> Any:
    """A copy whose first ColumnTransformer, and steps that name columns, ask only for these."""
    estimator = clone(estimator)
    _narrow_names(estimator, table, columns)
    router = next((p for p in _parts(estimator) if isinstance(p, ColumnTransformer)), None)
    if router is not None:
        names = list(getattr(table, "columns", range(table.shape[1])))
        router.transformers = [
            (name, step, _among(wanted, names, columns.tolist()))
            for name, step, wanted in router.transformers
        ]
    return estimator


def _narrow_names(estimator: Any, table: Any, columns: np.ndarray) -> None:
    names = list(getattr(table, "columns", ()))
    gone, parts = set(names) - {names[i] for i in columns if names}, _parts(estimator)
    for part in parts:
        for key, listed in _named_columns(part, table).items():
            left = [name for name in listed if name not in gone]
            part.set_params(**{key: left or None})
            # To an encoder, no list means every text column. So one with nothing to do must go.
            if not left and hasattr(part, "transform") and not hasattr(part, "predict"):
                for line in (line for line in parts if isinstance(line, Pipeline)):
                    line.steps = [(n, "passthrough" if s is part else s) for n, s in line.steps]


def _named_columns(part: Any, table: Any) -> dict[str, list[Any]]:
    """Each parameter of this step that lists some of the table's columns by name."""
    found, names = {}, set(getattr(table, "columns", ()))
    for key in COLUMN_LISTS:
        value: Any = part.get_params(deep=False).get(key)
        listed = [value] if isinstance(value, str) else list(value) if np.iterable(value) else []
        if any(isinstance(name, str) and name in names for name in listed):
            found[key] = listed
    return found


def _encodes(part: Any, table: Any) -> bool:
    lists = part.get_params(deep=False).keys() & COLUMN_LISTS
    finds_text = bool(lists) and type(part).__name__.endswith("Encoder")
    return isinstance(part, ENCODERS) or finds_text or bool(_named_columns(part, table))


def _takes(part: Any, tag: str) -> bool:
    return getattr(get_tags(part).input_tags, tag)


def _among(wanted: Any, names: Sequence[Any], kept: list[int]) -> Any:
    """A list of names or positions, or a mask, as positions among the kept columns."""
    if np.ndim(wanted) == 0:  # such as a function, which sees the columns for itself
        return wanted
    listed = [names.index(key) if isinstance(key, str) else key for key in wanted]
    places = np.arange(len(names))[listed].tolist()
    return [kept.index(place) for place in places if place in kept]


def _parts(estimator: Any) -> list[Any]:
    nested = estimator.get_params().values()
    return [estimator, *(part for part in nested if isinstance(part, BaseEstimator))]


def _rule(known: np.ndarray, levels: int, keep_missing: bool) -> Callable[[np.ndarray], np.ndarray]:
    if levels:
        counts = np.bincount(known[~np.isnan(known)].astype(np.int64))
        common = np.sort(np.argsort(-counts, kind="stable")[:MOST_INDICATORS])
        return lambda values: values[:, None] == common
    finite = known[np.abs(known) < LARGEST]
    finite = finite if len(finite) else np.zeros(1)
    low, high, gap = finite.min(), finite.max(), np.nan if keep_missing else np.median(finite)

    def filled(values: np.ndarray) -> np.ndarray:
        # One infinity would flatten any scale that a classifier learns.
        bounded = np.where(np.abs(values) < LARGEST, values, values.clip(low, high))
        return np.where(np.isnan(values), gap, bounded)[:, None]

    return filled
