"""How much each column alone says of the class."""

from collections.abc import Iterator

import numpy as np

from swarmids.classifiers.contract import Instances
from swarmids.tables.reading.sample import stratified_sample
from swarmids.tables.splits import identical_groups

BINS = 32
CELLS = 1_000_000  # a ranking needs no more of the table than this
FEWEST_ROWS = 3_000
BY_CHANCE = 0.01  # how often any of a table's columns of pure noise may pass for relevant


def mutual_information(data: Instances, rows: np.ndarray, seed: int) -> np.ndarray:
    """Between each column and the class on these rows, in nats. Numbers are cut at quantiles."""
    size = max(CELLS // len(data.levels), FEWEST_ROWS)
    data = data.rows(rows[stratified_sample(data.y[rows], size, 50, seed)])
    found = [_entropy(codes) - _entropy(codes * data.n_classes + data.y) for codes in _coded(data)]
    return np.array(found) + _entropy(data.y)


def is_relevant(data: Instances) -> np.ndarray:
    """For each column, whether a G-test finds that it depends on the class."""
    from scipy.special import chdtrc, xlogy

    # Copies of a record are no further evidence.
    data = data.rows(np.unique(identical_groups(data.X), return_index=True)[1])
    chances = []
    for codes in _coded(data):
        cells = codes * data.n_classes + data.y
        table = np.bincount(cells, minlength=(codes.max() + 1) * data.n_classes)
        table = table.reshape(-1, data.n_classes)
        table = table[table.any(axis=1)][:, table.any(axis=0)]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(codes)
        freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
        chances.append(chdtrc(freedom, 2 * xlogy(table, table / expected).sum()) if freedom else 1)
    return np.array(chances) < BY_CHANCE / len(chances)


def _coded(data: Instances) -> Iterator[np.ndarray]:
    """Each column as small whole numbers."""
    bins = int(np.clip(np.sqrt(len(data.y) / 5), 2, BINS))
    cuts = np.arange(1, bins) * len(data.y) // bins
    for values, levels in zip(data.X.T.copy(), data.levels, strict=True):
        if levels:
            codes = np.nan_to_num(values, nan=levels).astype(np.int64)
        else:
            edges = np.unique(np.sort(values)[cuts])
            # A value that lies on an edge gets a bin of its own: it may be most of the column.
            codes = edges.searchsorted(values)
            codes += codes + (edges.take(codes, mode="clip") == values)
            codes[np.isnan(values)] = 2 * bins
        yield codes


def _entropy(codes: np.ndarray) -> float:
    """With the Miller-Madow correction, so that a column gains little by having many values."""
    counts = np.bincount(codes)
    shares = counts[counts > 0] / len(codes)
    return float(-(shares * np.log(shares)).sum() + (len(shares) - 1) / (2 * len(codes)))
