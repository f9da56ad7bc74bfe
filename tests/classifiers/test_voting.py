import numpy as np
import pytest

from swarmids.classifiers.trees.kernels.nodes import LEAF
from swarmids.classifiers.trees.kernels.voting import SORTED_FROM, vote
from swarmids.classifiers.trees.model import check_nodes


def random_trees(rng, trees, columns, leaves):
    """Full trees of depth five. A model file may hold any cut, so some are no bin."""
    size, inner = 63, 31
    nodes = np.zeros((trees, size, 3), np.int32)
    nodes[:, :inner, 0], nodes[:, inner:, 0] = rng.integers(columns, size=(trees, inner)), LEAF
    nodes[:, :inner, 1] = rng.integers(-20, 276, (trees, inner))
    roots = size * np.arange(trees)
    nodes[:, :inner, 2] = roots[:, None] + 2 * np.arange(inner) + 1
    nodes[:, inner:, 2] = rng.integers(leaves, size=(trees, size - inner))
    return nodes.reshape(-1, 3), roots


@pytest.mark.parametrize("count", [0, 1, 63, 64, 65, SORTED_FROM + 37])
@pytest.mark.parametrize("outputs", [1, 3])
def test_votes_are_those_of_a_walk_for_each_record(count, outputs):
    rng = np.random.default_rng(count)
    nodes, roots = random_trees(rng, 6, 4, 10)
    check_nodes(nodes, roots, 4, 10)
    shares = rng.random((10, outputs), np.float32)
    shares[:outputs] = np.eye(outputs) if outputs > 1 else 0.5
    binned = rng.integers(256, size=(4, count), dtype=np.uint8)
    expected = np.zeros((count, outputs))
    for i in range(count):
        for node in roots:
            while nodes[node, 0] != LEAF:
                node = nodes[node, 2] + (binned[nodes[node, 0], i] > nodes[node, 1])
            expected[i] += shares[nodes[node, 2]]
    np.testing.assert_array_equal(vote(binned, nodes, roots, shares), expected)
