"""Splits that keep identical records on one side, and each class in proportion."""

import numpy as np
import polars as pl

from swarmids.support.threads import row_blocks

Split = tuple[np.ndarray, np.ndarray]  # positions of the rows to train on and to score on


def identical_groups(X: np.ndarray | pl.DataFrame) -> np.ndarray:
    """A number for each row, shared by identical rows and counted in order of first appearance."""
    if isinstance(X, pl.DataFrame):
        hashes = X.hash_rows().to_numpy()
    else:
        blocks = (pl.DataFrame(X[rows], orient="row") for rows in row_blocks(len(X), 32768))
        hashes = np.concatenate([block.hash_rows().to_numpy() for block in blocks])
    return first_seen_order(hashes)


def first_seen_order(keys: np.ndarray) -> np.ndarray:
    """Number the keys from 0 as they first appear, so that nothing depends on a hash's value."""
    rows = pl.DataFrame({"key": keys}).with_row_index()
    first = rows.select(pl.col("index").min().over("key")).to_series().to_numpy()
    return (np.cumsum(first == np.arange(len(first))) - 1)[first]


def holdout(y: np.ndarray, groups: np.ndarray, share: float, seed: int) -> Split:
    """Hold out about `share` of each class. A class of one distinct record stays in training."""
    place, first = _places(y, groups, seed)
    held = (place >= 1 - share) & ~first
    return np.flatnonzero(~held), np.flatnonzero(held)


def folds(y: np.ndarray, groups: np.ndarray, count: int, seed: int) -> list[Split]:
    """Up to `count` folds; fewer where there are too few distinct records to fill them."""
    place, _ = _places(y, groups, seed)
    fold = (place * count).astype(np.int64)
    splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]
    return [(train, valid) for train, valid in splits if len(train) and len(valid)]


def _places(y: np.ndarray, groups: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Shuffle each class's groups along [0, 1). Gives each row's place, and if it comes first.

    Groups are spaced evenly, whatever their size: were they spaced by rows, one record with
    100,000 copies could take up a whole side.
    """
    _, labels = np.unique(y, return_inverse=True)
    group_label = np.zeros(groups.max() + 1, dtype=np.int64)
    group_label[groups] = labels
    present = np.flatnonzero(np.bincount(groups))
    rng = np.random.default_rng(seed)
    order = rng.permutation(present)
    order = order[np.argsort(group_label[order], kind="stable")]
    sizes = np.bincount(group_label[order])
    rank = np.zeros(len(group_label))
    rank[order] = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    place = (rank + 0.5) / np.maximum(sizes[np.minimum(group_label, len(sizes) - 1)], 1)
    return place[groups], rank[groups] == 0
