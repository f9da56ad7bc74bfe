"""The table that a user's classifier is shown: as the user passed it, or as numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils import get_tags

from swarmids.classifiers.contract import Sample
from swarmids.tables.encoding import LARGEST

ENCODERS = (ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)
MOST_INDICATORS = 64  # for one text column; its rarer values share the row of zeros


def take_columns(table: Any, columns: np.ndarray) -> Any:
    return getattr(table, "iloc", table)[:, columns.tolist()]


def take_rows(table: Any, rows: np.ndarray) -> Any:
    return getattr(table, "iloc", table)[rows]


def table_for(estimator: Any, X: Any, sample: Sample) -> tuple[Any, np.ndarray]:
    """The table, and for each of its columns the one of `X` that it came from.

    A classifier that encodes text itself gets `X`. Any other gets an indicator for each value of a
    text column and, unless some step of it takes missing values, the median in their place.
    A frame without text stays a frame, with its names.
    """
    source = np.arange(len(sample.levels))
    parts = _parts(estimator)
    accepted = [get_tags(part).input_tags for part in parts]
    if any(isinstance(part, ENCODERS) for part in parts) or any(tags.string for tags in accepted):
        return X, source
    keep_missing = any(tags.allow_nan for tags in accepted)
    blocks = [
        _as_numbers(values, levels, keep_missing)
        for values, levels in zip(sample.X.T, sample.levels, strict=True)
    ]
    table = np.hstack(blocks, dtype=np.float64)
    if hasattr(X, "columns") and not sample.levels.any():
        return type(X)(dict(zip(X.columns, table.T, strict=True))), source
    return table, source.repeat([block.shape[1] for block in blocks])


def narrowed(estimator: Any, table: Any, columns: np.ndarray) -> Any:
    """A copy whose first ColumnTransformer, if it has one, asks only for these columns."""
    estimator = clone(estimator)
    router = next((p for p in _parts(estimator) if isinstance(p, ColumnTransformer)), None)
    if router is not None:
        names = list(getattr(table, "columns", range(table.shape[1])))
        router.transformers = [
            (name, step, _among(wanted, names, columns.tolist()))
            for name, step, wanted in router.transformers
        ]
    return estimator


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


def _as_numbers(values: np.ndarray, levels: int, keep_missing: bool) -> np.ndarray:
    missing = np.isnan(values)
    if levels:
        counts = np.bincount(values[~missing].astype(np.int64))
        return values[:, None] == np.sort(np.argsort(-counts, kind="stable")[:MOST_INDICATORS])
    finite = values[np.abs(values) < LARGEST]
    if len(finite) < len(values):  # one infinity would flatten any scale that a classifier learns
        finite = finite if len(finite) else np.zeros(1)
        gap = np.nan if keep_missing else np.median(finite)
        values = np.where(missing, gap, values.clip(finite.min(), finite.max()))
    return values[:, None]
