"""`tree`: one decision tree, as a classifier and as the default wrapper. It has no settings.

Each column is cut into at most 256 bins, and a text column's categories are ordered by their mix
of classes. The tree takes the split that lowers Gini impurity most, and grows to full depth
without pruning. A leaf's probabilities are its class shares, with Laplace's correction.
"""

import numpy as np

from swarmids.classifiers.contract import Instances
from swarmids.classifiers.trees.binning import learn_bins
from swarmids.classifiers.trees.growing import Tree
from swarmids.classifiers.trees.kernels.best_tree import grow_best
from swarmids.classifiers.trees.model import TreeModel

# Histograms are handed down from node to node only if all their slots fit in this many cells.
INHERITED_CELLS = 50_000_000
MEMO_ENTRIES = 2**20  # of 16 bytes, at most; a power of two
# Records are sorted by the columns that part the classes best: five and the class fill 64 bits.
SORT_COLUMNS = 5
PURITY_ROWS = 4_000  # those columns are judged on about this many records


def fit(data: Instances, seed: int, jobs: int) -> TreeModel:
    wrapper, n_classes = Wrapper(data, data.X[:0], jobs), data.n_classes
    nodes = np.empty((2 * len(data.y), 3), np.int32)
    leaves = np.empty((len(data.y), n_classes))
    count, _ = wrapper.grow(np.arange(len(data.levels)), wrapper.memo[:0], nodes, leaves)
    # Laplace's correction ranks pure leaves by size, which gives a threshold something to part.
    smoothed = leaves[: (count + 1) // 2] + 1
    shares = np.vstack([np.eye(n_classes), smoothed / smoothed.sum(axis=1, keepdims=True)])
    return TreeModel.of(wrapper.bins, [Tree(nodes[:count], shares.astype(np.float32))])


class Wrapper:
    """Bins a split once, and remembers the cuts that its trees have found. Threads may share it."""

    def __init__(self, train: Instances, valid: np.ndarray, jobs: int = 1) -> None:
        self.bins, binned = learn_bins(train, jobs)
        self.sizes = self.bins.sizes
        both = np.hstack([binned, self.bins.apply(valid)])
        kinds = np.append(train.y, np.full(len(valid), train.n_classes))
        # Order changes no tree. With like rows side by side, a node's rows fill few words.
        keys = kinds
        for column in _most_telling(binned, train):
            keys = keys << 8 | both[column]
        order = np.argsort(keys)
        self.origins = (order[len(train.y) :] - len(train.y)).astype(np.uint32)
        # Each class, and then the validation rows, are padded to whole words of 64 rows.
        counts = np.bincount(kinds, minlength=train.n_classes + 1)
        self.starts = np.append(0, np.cumsum(-(-counts // 64)))
        is_row = np.concatenate([np.arange(count + -count % 64) < count for count in counts])
        self.masks = np.packbits(is_row, bitorder="little").view(np.int64)
        self.by_column = both.take(order[np.cumsum(is_row) - 1], axis=1)
        self.memo = np.zeros((min(MEMO_ENTRIES, 16 << len(train.y).bit_length()), 2), np.uint64)

    def predict(self, columns: np.ndarray) -> np.ndarray:
        return self.grow(columns, self.memo, np.empty((0, 3), np.int32), np.empty((0, 0)))[1]

    def grow(
        self, columns: np.ndarray, memo: np.ndarray, nodes: np.ndarray, leaves: np.ndarray
    ) -> tuple[int, np.ndarray]:
        """The number of nodes, and each validation row's class. Fills `nodes` and `leaves`."""
        predicted = np.zeros(len(self.origins), np.int32)
        count = grow_best(
            self.by_column, self.sizes, self.masks, self.starts, memo, columns,
            INHERITED_CELLS, self.origins, predicted, nodes, leaves,
        )  # fmt: skip
        return count, predicted


def _most_telling(binned: np.ndarray, train: Instances) -> np.ndarray:
    """The few columns whose bins are purest, the best first."""
    spaced = slice(None, None, len(train.y) // PURITY_ROWS + 1)
    purity = []
    for bins in binned[:, spaced]:
        counts = np.bincount(train.y[spaced] * 256 + bins, minlength=train.n_classes * 256)
        counts = counts.reshape(-1, 256)
        purity.append(((counts**2).sum(axis=0) / np.maximum(counts.sum(axis=0), 1)).sum())
    return np.argsort(purity)[::-1][:SORT_COLUMNS]
