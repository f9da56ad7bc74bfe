"""Fitted trees as flat arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from swarmids.classifiers.contract import Model, check_array
from swarmids.classifiers.trees.binning import Bins
from swarmids.classifiers.trees.growing import Tree
from swarmids.classifiers.trees.kernels.nodes import CHILD, FEATURE, LEAF
from swarmids.classifiers.trees.kernels.voting import vote
from swarmids.support.threads import map_threads, row_blocks


@dataclass(frozen=True)
class TreeModel(Model):
    """Trees that vote with their leaves' class shares. `kernels/nodes.py` describes `nodes`."""

    bins: Bins
    nodes: np.ndarray
    roots: np.ndarray
    shares: np.ndarray

    @staticmethod
    def of(bins: Bins, trees: Sequence[Tree]) -> "TreeModel":
        n_classes = trees[0].shares.shape[1]
        roots = np.cumsum([0, *(len(tree.nodes) for tree in trees)])
        nodes = np.vstack([tree.nodes for tree in trees])
        shares = [trees[0].shares[:n_classes], *(tree.shares[n_classes:] for tree in trees)]
        mixed_leaves = 0
        for tree, root in zip(trees, roots, strict=False):
            own = nodes[root : root + len(tree.nodes)]
            is_mixed = own[:, CHILD] >= n_classes
            own[:, CHILD] += np.where(own[:, FEATURE] == LEAF, is_mixed * mixed_leaves, root)
            mixed_leaves += len(tree.shares) - n_classes
        return TreeModel(bins, nodes, roots[:-1], np.vstack(shares))

    def probabilities(self, X: np.ndarray, jobs: int = 1) -> np.ndarray:
        return in_blocks(self.of_binned, self.bins, X, self.shares.shape[1], jobs)

    def of_binned(self, binned: np.ndarray) -> np.ndarray:
        return vote(binned, self.nodes, self.roots, self.shares) / len(self.roots)

    def check(self, levels: np.ndarray, n_classes: int) -> None:
        self.bins.check(levels)
        check_array("roots", self.roots, np.int64, None)
        check_array("shares", self.shares, np.float32, None, n_classes)
        check_nodes(self.nodes, self.roots, len(levels), len(self.shares))
        if not ((self.shares >= 0) & (self.shares <= 1)).all():
            raise ValueError("a leaf's class shares are not shares")


def in_blocks(
    of_binned: Callable[[np.ndarray], np.ndarray], bins: Bins, X: np.ndarray, width: int, jobs: int
) -> np.ndarray:
    """The probabilities of these records, binned and scored a block at a time on threads."""
    found = np.empty((len(X), width))

    def run(rows: slice) -> None:
        found[rows] = of_binned(bins.apply(X[rows]))

    map_threads(run, row_blocks(len(X), min(32768, len(X) // jobs + 256)), jobs)
    return found


def check_nodes(nodes: np.ndarray, roots: np.ndarray, n_features: int, n_leaves: int) -> None:
    """Raise ValueError unless every walk from a root ends at one of the leaves."""
    check_array("nodes", nodes, np.int32, None, 3)
    feature, child, count = nodes[:, FEATURE], nodes[:, CHILD], len(nodes)
    # Children come after their parent, so every walk ends.
    inner = (
        (feature >= 0) & (feature < n_features) & (child > np.arange(count)) & (child < count - 1)
    )
    leaf = (feature == LEAF) & (child >= 0) & (child < n_leaves)
    rooted = roots.size and ((roots >= 0) & (roots < count)).all()
    if not (rooted and (inner | leaf).all()):
        raise ValueError("a tree points outside itself")
