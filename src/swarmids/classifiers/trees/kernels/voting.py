"""Running fitted trees on binned records."""

import numpy as np

from swarmids.classifiers.trees.kernels.bits import (
    index,
    kernel,
    signed,
)
from swarmids.classifiers.trees.kernels.nodes import CHILD, CUT, FEATURE, LEAF, partition


@kernel
def vote(
    by_column: np.ndarray, nodes: np.ndarray, roots: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The sum over the trees of each record's class shares.

    The records go down a tree together, parted at each node, which leaves no branch to mispredict.
    """
    count, n_classes = by_column.shape[1], shares.shape[1]
    votes = np.zeros((count, n_classes))
    rows, spare = np.empty(count, np.uint32), np.empty(count + 1, np.uint32)
    stack = np.empty((count + 1, 3), np.int64)
    for root in roots:
        for i in range(count):
            rows[i] = i
        stack[0, 0], stack[0, 1], stack[0, 2] = root, 0, count
        depth = 1
        while depth:
            depth -= 1
            node, low, high = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            while nodes[node, FEATURE] != LEAF:
                bins, child = by_column[nodes[node, FEATURE]], nodes[node, CHILD]
                middle = partition(rows, low, high, bins, signed(nodes[node, CUT]), spare)
                if low < middle < high:
                    stack[depth, 0], stack[depth, 1], stack[depth, 2] = child + 1, middle, high
                    depth += 1
                    high = middle
                node = child + (middle == low)
            share = index(nodes[node, CHILD])
            for i in range(index(low), index(high)):
                if share < n_classes:
                    votes[rows[i], share] += 1
                else:
                    for k in range(n_classes):
                        votes[rows[i], k] += shares[share, k]
    return votes


# Digest of the files it calls: da43a3fe
