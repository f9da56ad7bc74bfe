"""`forest`: a random forest (Breiman 2001) of full-depth Gini trees, on the same bins as `tree`.

Its bootstrap keeps identical records together, so no record is out of bag while its copy is in.
The threshold comes from the trees that did not see a record, so no training records are set aside.

Settings
--------
trees : int, default=100
    The number of trees.
features_per_split : int, default=0
    How many random features each split tries. 0 is the square root of their number.
"""

from math import isqrt
from typing import Any

import numpy as np

from swarmids.classifiers.contract import HeldOut, Instances
from swarmids.classifiers.trees.binning import Bins, learn_bins
from swarmids.classifiers.trees.growing import Tree, TreeGrower
from swarmids.classifiers.trees.model import TreeModel
from swarmids.support.progress import track
from swarmids.support.settings import defaults_of
from swarmids.support.threads import map_threads, row_blocks
from swarmids.tables.splits import first_seen_order

RANGES = {"trees": (1, 10_000), "features_per_split": (0, 1_000_000)}


def fit(
    data: Instances, seed: int, jobs: int, *, trees: int = 100, features_per_split: int = 0
) -> TreeModel:
    settings = {"trees": trees, "features_per_split": features_per_split}
    return fit_out_of_bag(data, data.groups, seed, jobs, settings)[0]


def fit_out_of_bag(
    data: Instances,
    groups: np.ndarray,
    seed: int,
    jobs: int,
    settings: dict[str, Any],
    enough: int = 0,
) -> tuple[TreeModel, HeldOut]:
    """The forest, and each record's probabilities from the trees that saw none of its group."""
    return grow_forest(data, *learn_bins(data, jobs), groups, seed, jobs, settings)


def grow_forest(
    data: Instances,
    bins: Bins,
    binned: np.ndarray,
    groups: np.ndarray,
    seed: int,
    jobs: int,
    settings: dict[str, Any],
) -> tuple[TreeModel, HeldOut]:
    settings = defaults_of(fit) | settings
    count, tried = settings["trees"], settings["features_per_split"]
    # Copies of a record become one row with a weight.
    merged = first_seen_order(groups * data.n_classes + data.y)
    _, firsts, copies = np.unique(merged, return_index=True, return_counts=True)
    grower = TreeGrower(binned.take(firsts, axis=1), bins.sizes, data.y[firsts], data.n_classes)
    group_of, n_groups = groups[firsts], groups.max() + 1
    per_split = min(tried, len(data.levels)) or isqrt(len(data.levels))

    def grow(number: int) -> tuple[Tree, np.ndarray, np.ndarray]:
        rng = np.random.default_rng([seed, number])
        drawn = np.bincount(
            group_of[rng.integers(len(firsts), size=len(firsts))], minlength=n_groups
        )
        weights = (drawn[group_of] * copies).astype(np.int32)
        unseen = np.flatnonzero(weights == 0)
        tree, reached = grower.grow(weights, unseen, per_split, int(rng.integers(2**62)))
        return tree, unseen, reached

    grown = []
    votes = np.zeros((len(firsts), data.n_classes), np.float32)
    with track("Growing trees", count) as advance:
        for block in row_blocks(count, 10 * jobs):
            for tree, unseen, reached in map_threads(grow, range(count)[block], jobs):
                votes[unseen] += tree.shares[reached]
                grown.append(tree)
                advance(1)
    voters = votes.sum(axis=1, dtype=np.float64).round()
    scored = np.flatnonzero(voters[merged])
    probabilities = votes[merged[scored]] / voters[merged[scored], None]
    return TreeModel.of(bins, grown), HeldOut(scored, probabilities)
