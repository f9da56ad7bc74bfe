"""How much each column alone says of the class."""

import numpy as np

from swarmids.classifiers.contract import Sample
from swarmids.tables.reading.sample import stratified_sample

BINS = 32
CELLS = 1_000_000  # a ranking needs no more of the table than this
FEWEST_ROWS = 3_000


def mutual_information(sample: Sample, rows: np.ndarray, seed: int) -> np.ndarray:
    """Between each column and the class on these rows, in nats. Numbers are cut at quantiles."""
    size = max(CELLS // len(sample.levels), FEWEST_ROWS)
    sample = sample.rows(rows[stratified_sample(sample.y[rows], size, 50, seed)])
    bins = int(np.clip(np.sqrt(len(sample.y) / 5), 2, BINS))
    cuts = np.arange(1, bins) * len(sample.y) // bins
    found = np.empty(len(sample.levels))
    for i, (values, levels) in enumerate(zip(sample.X.T.copy(), sample.levels, strict=True)):
        if levels:
            codes = np.nan_to_num(values, nan=levels).astype(np.int64)
        else:
            edges = np.sort(values)[cuts]
            # A value that lies on an edge gets a bin of its own: it may be most of the column.
            codes = edges.searchsorted(values, "left") + edges.searchsorted(values, "right")
            codes[np.isnan(values)] = 2 * bins
        joint = codes * sample.n_classes + sample.y
        found[i] = _entropy(codes) - _entropy(joint)
    return found + _entropy(sample.y)


def _entropy(codes: np.ndarray) -> float:
    """With the Miller-Madow correction, so that a column gains little by having many values."""
    counts = np.bincount(codes)
    shares = counts[counts > 0] / len(codes)
    return float(-(shares * np.log(shares)).sum() + (len(shares) - 1) / (2 * len(codes)))
