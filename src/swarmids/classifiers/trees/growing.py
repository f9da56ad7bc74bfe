"""Binned records, set up once for growing a forest's trees."""

from typing import NamedTuple

import numpy as np

from swarmids.classifiers.trees.kernels.histograms import WORDS, Histograms
from swarmids.classifiers.trees.kernels.random_tree import TrainingRows, grow_random


class Tree(NamedTuple):
    nodes: np.ndarray
    shares: np.ndarray


class TreeGrower:
    """Grows trees on weighted rows of one binned table. Threads may share it."""

    def __init__(self, by_column: np.ndarray, sizes: np.ndarray, y: np.ndarray, n_classes: int):
        self.by_column = np.ascontiguousarray(by_column)
        self.by_row = np.ascontiguousarray(by_column.T)
        self.sizes = sizes
        self.y = y.astype(np.uint32)
        self.n_classes = n_classes

    def grow(
        self, weights: np.ndarray, out_of_bag: np.ndarray, per_split: int, seed: int
    ) -> tuple[Tree, np.ndarray]:
        """The tree of these int32 `weights`, and the leaf that each out-of-bag row reaches."""
        sizes, columns = self.sizes, np.arange(len(self.sizes))
        features = np.array(
            [columns, np.cumsum(sizes) - sizes, sizes, WORDS * columns], np.uint32
        ).T.copy()
        rows = np.flatnonzero(weights).astype(np.uint32)
        totals = np.zeros((len(rows).bit_length() + 1, self.n_classes))
        totals[0] = np.bincount(self.y, weights, self.n_classes)
        histograms = Histograms(
            np.zeros((1, self.n_classes, sizes.sum()), np.int32),
            np.zeros((1, WORDS * len(columns)), np.int64),
            features,
            totals,
            np.empty(self.n_classes, np.uint32),
        )
        train = TrainingRows(self.by_row, self.by_column, self.y, weights, rows)
        nodes, shares, reached = grow_random(
            train, out_of_bag.astype(np.uint32), histograms, per_split, seed
        )
        return Tree(nodes, shares), reached[out_of_bag]
