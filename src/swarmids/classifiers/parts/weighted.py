"""Training records, scaled and sampled down to a bounded number of weighted rows."""

from typing import NamedTuple

import numpy as np

from swarmids.classifiers.contract import Instances
from swarmids.classifiers.parts.scaler import Scaler
from swarmids.tables.splits import first_seen_order

MOST_CELLS = 20_000_000  # rows times scaled columns


class Weighted(NamedTuple):
    """Scaled records, each of which stands for `weights` training records."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    n_classes: int

    def rows(self, index: np.ndarray | slice) -> "Weighted":
        return Weighted(self.X[index], self.y[index], self.weights[index], self.n_classes)

    def subsample(self, most: int, rng: np.random.Generator) -> "Weighted":
        """About `most` of the rows at most, weighted to stand for all."""
        kept, weights = _balanced_sample(self.y, self.weights, most, rng)
        return self.rows(kept)._replace(weights=weights)

    def targets(self) -> np.ndarray:
        """Class indicators less their mean, so that an output of zero favours no class."""
        return np.eye(self.n_classes)[self.y] - 1 / self.n_classes


def weighted_sample(
    data: Instances, scaler: Scaler, most: int, rng: np.random.Generator
) -> Weighted:
    """Merge identical records, and sample from the commonest classes if over `most` remain."""
    merged = first_seen_order(data.groups * data.n_classes + data.y)
    _, firsts, copies = np.unique(merged, return_index=True, return_counts=True)
    most = min(most, MOST_CELLS // scaler.width)
    kept, weights = _balanced_sample(data.y[firsts], copies.astype(np.float64), most, rng)
    rows = firsts[kept]
    return Weighted(scaler.transform(data.X[rows]), data.y[rows], weights, data.n_classes)


def priority_sample(
    priority: np.ndarray, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Priority sampling (Duffield, Lund and Thorup 2007) of up to `most` positions.

    Also gives the factors that make a sum over them an unbiased estimate of the whole sum.
    """
    if len(priority) <= most:
        return np.arange(len(priority)), np.ones(len(priority))
    keys = priority / (1 - rng.random(len(priority)))
    threshold = np.partition(keys, -most - 1)[-most - 1]
    kept = np.flatnonzero(keys > threshold)
    return kept, np.maximum(threshold / priority[kept], 1)


def _balanced_sample(
    y: np.ndarray, weights: np.ndarray, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Give each class an equal claim on the rows, so that a rare class keeps all of its own."""
    kept, factors = priority_sample(weights / np.bincount(y, weights)[y], most, rng)
    return kept, weights[kept] * factors
