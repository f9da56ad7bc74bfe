"""Boosted trees as flat arrays, which run without LightGBM."""

from dataclasses import dataclass

import numpy as np

from swarmids.classifiers.contract import Model, check_array
from swarmids.classifiers.trees.binning import Bins
from swarmids.classifiers.trees.kernels.voting import vote
from swarmids.classifiers.trees.model import check_nodes, in_blocks

MOST_LOG_ODDS = 30.0  # past this a probability would round to 1, and records would tie


@dataclass(frozen=True)
class BoostedTrees:
    """Trees whose leaves add up to log-odds. `trees/kernels/nodes.py` describes `nodes`."""

    nodes: np.ndarray
    roots: np.ndarray  # a row of trees for each output
    values: np.ndarray  # a column, with a row for each leaf

    def sums(self, binned: np.ndarray) -> np.ndarray:
        """A column for each output, from records that `Bins.apply` has binned."""
        return np.hstack([vote(binned, self.nodes, roots, self.values) for roots in self.roots])

    def check(self, n_features: int, n_outputs: int) -> None:
        check_array("roots", self.roots, np.int64, n_outputs, None)
        check_array("values", self.values, np.float32, None, 1)
        check_nodes(self.nodes, self.roots, n_features, len(self.values))
        if not np.isfinite(self.values).all():
            raise ValueError("a leaf's value is infinite")


@dataclass(frozen=True)
class BoostModel(Model):
    bins: Bins
    trees: BoostedTrees
    learnt: np.ndarray  # for each class, whether training had a record of it

    def probabilities(self, X: np.ndarray, jobs: int = 1) -> np.ndarray:
        def of_binned(binned: np.ndarray) -> np.ndarray:
            return self.of_sums(self.trees.sums(binned))

        return in_blocks(of_binned, self.bins, X, len(self.learnt), jobs)

    def of_sums(self, sums: np.ndarray) -> np.ndarray:
        if self.learnt.sum() == 2:  # one output: the second class against the first
            sums = np.hstack([np.zeros_like(sums), sums])
        odds = np.exp(np.maximum(sums - sums.max(axis=1, keepdims=True), -MOST_LOG_ODDS))
        found = np.zeros((len(sums), len(self.learnt)))
        found[:, self.learnt] = odds / odds.sum(axis=1, keepdims=True)
        return found

    def check(self, levels: np.ndarray, n_classes: int) -> None:
        self.bins.check(levels)
        check_array("learnt", self.learnt, np.bool_, n_classes)
        if not (count := int(self.learnt.sum())):
            raise ValueError("it has learnt no class")
        self.trees.check(len(levels), count if count > 2 else 1)
