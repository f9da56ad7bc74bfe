"""From scikit-learn's `cv`, `groups` and a regressor's target to the search's splits."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import column_or_1d

from swarmids.classifiers.contract import Instances
from swarmids.selection.validation import draw_splits
from swarmids.support.errors import InputError
from swarmids.tables.splits import Split

STRATA = 10


def regression_instances(
    matrix: np.ndarray, y: Any, levels: np.ndarray
) -> tuple[Instances, np.ndarray]:
    """The records and the target, whose deciles serve as classes to split and rank by."""
    if y is None:
        raise ValueError("SwarmSelector requires y to be passed, but the target y is None")
    target = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=float, input_name="y")
    check_consistent_length(matrix, target)
    count = int(np.clip(len(target) // 10, 2, STRATA))
    edges = np.quantile(target, np.arange(1, count) / count)
    # A value that lies on an edge gets a stratum of its own: it may be most of the target.
    places = edges.searchsorted(target, "left") + edges.searchsorted(target, "right")
    strata, codes = np.unique(places, return_inverse=True)
    return Instances(matrix, codes, len(strata), levels), target


def splits_for(
    cv: Any,
    X: Any,
    data: Instances,
    target: np.ndarray,
    groups: Any,
    kept: np.ndarray,
    seed: int,
    *,
    regression: bool,
) -> list[Split] | None:
    """Splits of the `kept` rows, as positions among them. None stands for the usual ones."""
    if groups is not None:
        groups = column_or_1d(groups)
        check_consistent_length(groups, target)
    if cv is None:
        if groups is None:
            return None
        codes = np.unique(groups[kept].astype(str), return_inverse=True)[1]
        return draw_splits(data if len(kept) == len(target) else data.rows(kept), seed, codes)
    if groups is not None and isinstance(cv, Integral):
        cv = GroupKFold(cv) if regression else StratifiedGroupKFold(cv)
    place = np.full(len(target), -1)
    place[kept] = np.arange(len(kept))
    drawn = check_cv(cv, target, classifier=not regression).split(X, target, groups)
    placed = [(place[train], place[valid]) for train, valid in drawn]
    splits = [(train[train >= 0], valid[valid >= 0]) for train, valid in placed]
    if not splits or not all(len(side) for split in splits for side in split):
        raise InputError("cv must give at least one split, with records on both sides.")
    return splits
