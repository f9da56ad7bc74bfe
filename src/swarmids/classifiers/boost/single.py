"""`boost`: gradient-boosted trees (Friedman 2001), with an output for each class.

LightGBM fits them on the forest's bins, so text and missing values are treated alike in both. Each
tree sees a random half of the features. A fit uses one thread, so that the number of jobs cannot
change its result, and several fits run side by side. The threshold comes from further fits that
each leave out a fifth of the records; the saved trees have learnt from all.

Settings
--------
rounds : int, default=80
    Each adds a tree or, with more than two classes, a tree for each class.
learning_rate : float, default=0.25
    The factor by which each tree's leaves are shrunk.
leaves : int, default=63
    The most that a tree may have.
"""

from typing import Any

import numpy as np

from swarmids.classifiers.boost import growing
from swarmids.classifiers.boost.growing import LEARNING_RATE, LEAVES, ROUNDS, Boosting
from swarmids.classifiers.boost.model import BoostModel
from swarmids.classifiers.contract import HeldOut, Instances
from swarmids.classifiers.trees.binning import learn_bins

RANGES = growing.RANGES


def fit(
    data: Instances,
    seed: int,
    jobs: int,
    *,
    rounds: int = ROUNDS,
    learning_rate: float = LEARNING_RATE,
    leaves: int = LEAVES,
) -> BoostModel:
    settings = {"rounds": rounds, "learning_rate": learning_rate, "leaves": leaves}
    return fit_out_of_bag(data, np.arange(len(data.y)), seed, jobs, settings)[0]


def fit_out_of_bag(
    data: Instances,
    groups: np.ndarray,
    seed: int,
    jobs: int,
    settings: dict[str, Any],
    enough: int = 0,
) -> tuple[BoostModel, HeldOut]:
    bins, binned = learn_bins(data, jobs)
    learnt = np.bincount(data.y, minlength=data.n_classes) > 0
    y = (np.cumsum(learnt) - 1)[data.y]
    trees, (rows, sums) = Boosting(binned, y, seed, **settings).cross_fit(groups, enough, jobs)
    model = BoostModel(bins, trees, learnt)
    return model, HeldOut(rows, model.of_sums(sums))
