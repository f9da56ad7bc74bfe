"""Gradient-boosted trees (Friedman 2001), with an output for each class."""

from typing import Any

import numpy as np

from swarmids.classifiers.boost import growing
from swarmids.classifiers.boost.growing import LEARNING_RATE, LEAVES, ROUNDS, Boosting
from swarmids.classifiers.boost.model import BoostModel
from swarmids.classifiers.contract import HeldOut, Sample
from swarmids.classifiers.trees.binning import learn_bins

RANGES = growing.RANGES


def fit(
    sample: Sample,
    seed: int,
    jobs: int,
    *,
    rounds: int = ROUNDS,
    learning_rate: float = LEARNING_RATE,
    leaves: int = LEAVES,
) -> BoostModel:
    """Each round adds a tree of at most `leaves` leaves, or one for each class past two."""
    settings = {"rounds": rounds, "learning_rate": learning_rate, "leaves": leaves}
    return fit_out_of_bag(sample, np.arange(len(sample.y)), seed, jobs, settings)[0]


def fit_out_of_bag(
    sample: Sample,
    groups: np.ndarray,
    seed: int,
    jobs: int,
    settings: dict[str, Any],
    enough: int = 0,
) -> tuple[BoostModel, HeldOut]:
    bins, binned = learn_bins(sample, jobs)
    learnt = np.bincount(sample.y, minlength=sample.n_classes) > 0
    y = (np.cumsum(learnt) - 1)[sample.y]
    trees, (rows, sums) = Boosting(binned, y, seed, **settings).cross_fit(groups, enough, jobs)
    model = BoostModel(bins, trees, learnt)
    return model, HeldOut(rows, model.of_sums(sums))
