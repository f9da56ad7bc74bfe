"""How much each column alone says of the class."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from swarmids.classifiers.contract import Instances
from swarmids.tables.reading.sample import stratified_sample

BINS = 32
CELLS = 1_000_000  # a ranking needs no more of the table than this
FEWEST_ROWS = 3_000
BY_CHANCE = 0.01  # how often any of a table's columns of pure noise may pass for relevant


def mutual_information(data: Instances, rows: np.ndarray, seed: int) -> np.ndarray:
    """Between each column and the class on these rows, in nats. Numbers are cut at quantiles."""
    size = max(CELLS // len(data.levels), FEWEST_ROWS)
    data = data.rows(rows[stratified_sample(data.y[rows], size, 50, seed)])
    found = [_entropy(table.sum(axis=1)) - _entropy(table) for table in _contingency_tables(data)]
    return np.array(found) + _entropy(np.bincount(data.y))


def is_relevant(data: Instances) -> np.ndarray:
    """For each column, whether a G-test finds that it depends on the class."""
    from scipy.special import chdtrc, xlogy

    # Copies of a record are no further evidence.
    data = data.rows(np.unique(data.groups, return_index=True)[1])
    p_values = []
    for table in _contingency_tables(data):
        table = table[table.any(axis=1)][:, table.any(axis=0)]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(data.y)
        freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
        p_values.append(chdtrc(freedom, 2 * xlogy(table, table / expected).sum()) if freedom else 1)
    return np.array(p_values) < BY_CHANCE / len(p_values)


def _contingency_tables(data: Instances) -> Iterator[np.ndarray]:
    """For each column, the number of records by category or bin (rows) and class (columns)."""
    bins = int(np.clip(np.sqrt(len(data.y) / 5), 2, BINS))
    cuts = np.arange(1, bins) * len(data.y) // bins
    for values, levels in zip(data.X.T.copy(), data.levels, strict=True):
        if levels:
            codes = np.nan_to_num(values, nan=levels).astype(np.int64)
        else:
            codes = _binned(values, np.unique(np.sort(values)[cuts]))
        cells = (codes.max() + 1) * data.n_classes
        yield np.bincount(codes * data.n_classes + data.y, None, cells).reshape(-1, data.n_classes)


@njit(cache=True, nogil=True)
def _binned(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """A value that lies on an edge gets a bin of its own, since it may be most of the column."""
    codes = np.empty(len(values), np.int64)
    for i in range(len(values)):
        codes[i] = 2 * BINS if np.isnan(values[i]) else 0
    for edge in edges:  # so few that comparing with each is quicker than a binary search
        for i in range(len(values)):
            codes[i] += (values[i] > edge) + (values[i] >= edge)
    return codes


def _entropy(counts: np.ndarray) -> float:
    """With the Miller-Madow correction, so that a column gains little by having many values."""
    total = counts.sum()
    shares = counts[counts > 0] / total
    return float(-(shares * np.log(shares)).sum() + (len(shares) - 1) / (2 * total))
