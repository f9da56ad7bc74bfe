"""scikit-learn's `sample_weight`, for classifiers that learn from whole records."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array

from swarmids.support.errors import InputError

# Copies are kept to this many a record, or to this many in all if that is more.
MEAN_COPIES, FEW_RECORDS = 4, 100_000


class SampleWeights(NamedTuple):
    rows: np.ndarray  # the records whose weight is not 0
    exact: np.ndarray | None  # of those, for errors and thresholds; None if all are equal
    copies: np.ndarray | None  # how often each is trained on


def read_weights(sample_weight: Any, records: int) -> SampleWeights:
    """A whole number counts as so many copies. Other weights are scaled, and rounded to copies."""
    if sample_weight is None:
        return SampleWeights(np.arange(records), None, None)
    given = np.full(records, sample_weight) if np.isscalar(sample_weight) else sample_weight
    given = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if given.shape != (records,):
        raise InputError(f"sample_weight needs one number for each of the {records:,} records.")
    if given.min() < 0 or not given.any():
        raise InputError("A sample_weight may not be negative, nor all weights zero.")
    rows = np.flatnonzero(given)
    weights = given[rows]
    if weights.min() == weights.max():
        return SampleWeights(rows, None, None)
    most = max(MEAN_COPIES * len(rows), FEW_RECORDS)
    if weights.sum() <= most and (weights == weights.round()).all():
        return SampleWeights(rows, weights, weights.astype(np.int64))
    weights = weights / weights.mean()
    # Enough copies that the lightest record has about two, as far as the limit allows.
    scale = min(2 / weights.min(), most / len(rows), 100)
    return SampleWeights(rows, weights, np.maximum((scale * weights).round(), 1).astype(np.int64))
