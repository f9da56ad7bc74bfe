"""Samples that keep rare classes, with the weights that restore the input's mix in any figure."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from swarmids.tables.records import Records

MAX_CELLS = 50_000_000
RARE_RECORDS = 10_000  # a class keeps this many, or all that it has
_SLACK = 1.2


class Sampler:
    """Reservoir sampling of a stream, by `draw`.

    A record's key depends on its position alone, so the same input gives the same sample.
    """

    def __init__(self, width: int, *, keep_rare: bool, size: int | None = None) -> None:
        # In a narrow table the labels take most of the memory.
        self.size = size or max(1, MAX_CELLS // max(width, 10))
        self.keep_rare = keep_rare
        self.seen = 0
        self._seen_of: Counter[int] = Counter()  # by class
        self._rng = np.random.default_rng(0)
        self._features: list[pl.DataFrame] = []
        self._labels: list[pl.DataFrame] = []

    def add(self, features: pl.DataFrame, labels: pl.DataFrame) -> None:
        self.seen += labels.height
        self._features.append(features.rechunk())
        classes = (
            labels.drop("file").hash_rows() if self.keep_rare else pl.zeros(len(labels), eager=True)
        )
        self._seen_of.update(dict(classes.value_counts().iter_rows()))
        keys = self._rng.random(labels.height)
        self._labels.append(labels.with_columns(key=keys, stratum=classes))
        if sum(map(len, self._labels)) > _SLACK * self.size:
            self._thin()

    def result(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The features and labels that were kept, in their order."""
        if sum(map(len, self._labels)) > self.size:
            self._thin()
        features, self._features = self._features, []
        labels = pl.concat(self._labels, rechunk=True).drop("key", "stratum")
        return pl.concat(features, rechunk=True), labels

    def weights(self) -> np.ndarray | None:
        """How many records each of the `result` stands for, or None if all were kept."""
        if self.seen <= self.size:
            return None
        strata = pl.concat(block["stratum"] for block in self._labels).to_numpy()
        keys, kept = np.unique(strata, return_inverse=True)
        return _weights(np.array([self._seen_of[key] for key in keys.tolist()]), kept)

    def _thin(self) -> None:
        labels = pl.concat(self._labels)
        strata = labels["stratum"].rank("dense").to_numpy()
        # The classes get equal reserves: half of the sample in all, or else one record each.
        each = self.size // len(self._seen_of)
        reserved = min(RARE_RECORDS, each // 2 or each) if self.keep_rare else 0
        kept = draw(strata, labels["key"].arg_sort().to_numpy(), reserved, self.size)
        ends = np.cumsum([len(block) for block in self._labels])
        # Block by block, so that no second copy of the whole is made.
        for i, mask in enumerate(np.split(kept, ends[:-1])):
            self._features[i] = self._features[i].filter(mask)
            self._labels[i] = self._labels[i].filter(mask)


def sample_of(records: Records, size: int, rare: int, seed: int) -> Records:
    """About `size` of the records, with `rare` or more of each attack type that has so many."""
    if len(records) <= size:
        return records
    kept, weights = sampled_rows(records, size, rare, seed, records.weights)
    return replace(records.rows(kept), sampled_from=round(weights.sum()), weights=weights)


def sampled_rows(
    records: Records, size: int, rare: int, seed: int, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of such a sample, and its weights, given any that the records have already."""
    types = records.labels["attack"].rank("dense").to_numpy()
    kept = np.flatnonzero(stratified_sample(types, size, rare, seed))
    earlier = None if weights is None else weights[kept]
    return kept, _weights(np.bincount(types, weights), types[kept], earlier)


def stratified_sample(y: np.ndarray, size: int, rare: int, seed: int) -> np.ndarray:
    """A mask of about `size` records, with `rare` or more of each class that has so many."""
    reserved = np.maximum(np.bincount(y) * (size / len(y)), rare)
    order = np.random.default_rng(seed).permutation(len(y))
    return draw(y, order, reserved[y], size)


def draw(y: np.ndarray, order: np.ndarray, reserved: np.ndarray | int, size: int) -> np.ndarray:
    """A mask of the records that get a place, when they queue in this random `order`.

    The first of each class take the places `reserved` for it, and the first of all the others fill
    the sample up to `size`.
    """
    kept = np.empty(len(y), dtype=bool)
    kept[order] = occurrence(y[order]) < np.broadcast_to(reserved, len(y))[order]
    kept[order[~kept[order]][: max(size - kept.sum(), 0)]] = True
    return kept


def occurrence(keys: np.ndarray) -> np.ndarray:
    """For each key, how often it has appeared before."""
    counts = np.bincount(keys)
    earlier = np.empty(len(keys), dtype=np.int64)
    starts = np.repeat(counts.cumsum() - counts, counts)
    earlier[keys.argsort(kind="stable")] = np.arange(len(keys)) - starts
    return earlier


def _weights(totals: np.ndarray, kept: np.ndarray, earlier: np.ndarray | None = None) -> np.ndarray:
    """Share each class's total among its `kept` records, in proportion to any `earlier` weights."""
    return totals[kept] / np.bincount(kept, earlier)[kept] * (1 if earlier is None else earlier)
