"""`blend`: a forest and boosted trees together. The default for tables.

Boosting errs less on attacks like those in training, and the forest flags more of those that
training never saw. The mean of their scores keeps both gains. Boosting only tells attack from
normal, so its cost does not grow with the classes; the forest names the attack.

The settings are those of `forest` (`trees/forest.py`) and of `boost` (`single.py`).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmids.classifiers.boost import growing
from swarmids.classifiers.boost.growing import LEARNING_RATE, LEAVES, ROUNDS, Boosting
from swarmids.classifiers.boost.model import MOST_LOG_ODDS, BoostedTrees
from swarmids.classifiers.contract import HeldOut, Instances, Model, check_array
from swarmids.classifiers.trees import forest
from swarmids.classifiers.trees.binning import learn_bins
from swarmids.classifiers.trees.model import TreeModel, in_blocks

RANGES = forest.RANGES | growing.RANGES


@dataclass(frozen=True)
class BlendModel(Model):
    forest: TreeModel
    boosted: BoostedTrees  # the log-odds of any attack, from the forest's bins
    attack_shares: np.ndarray  # in training; they name an attack for which no tree votes

    def probabilities(self, X: np.ndarray, jobs: int = 1) -> np.ndarray:
        def of_binned(binned: np.ndarray) -> np.ndarray:
            return self.blend(self.forest.of_binned(binned), self.boosted.sums(binned))

        return in_blocks(of_binned, self.forest.bins, X, 1 + len(self.attack_shares), jobs)

    def blend(self, votes: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        boosted = 1 / (1 + np.exp(-log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)))
        score = (np.minimum(votes[:, 1:].sum(axis=1, keepdims=True), 1) + boosted) / 2
        named = votes[:, 1:] + 1e-9 * self.attack_shares
        return np.hstack([1 - score, score * (named / named.sum(axis=1, keepdims=True))])

    def check(self, levels: np.ndarray, n_classes: int) -> None:
        self.forest.check(levels, n_classes)
        self.boosted.check(len(levels), 1)
        check_array("attack_shares", self.attack_shares, np.float64, n_classes - 1)
        if not ((self.attack_shares >= 0).all() and np.isclose(self.attack_shares.sum(), 1)):
            raise ValueError("the attacks' shares are not shares")


def fit(
    data: Instances,
    seed: int,
    jobs: int,
    *,
    trees: int = 100,
    features_per_split: int = 0,
    rounds: int = ROUNDS,
    learning_rate: float = LEARNING_RATE,
    leaves: int = LEAVES,
) -> BlendModel:
    settings = {"trees": trees, "features_per_split": features_per_split}
    boosting = {"rounds": rounds, "learning_rate": learning_rate, "leaves": leaves}
    return fit_out_of_bag(data, data.groups, seed, jobs, settings | boosting)[0]


def fit_out_of_bag(
    data: Instances,
    groups: np.ndarray,
    seed: int,
    jobs: int,
    settings: dict[str, Any],
    enough: int = 0,
) -> tuple[BlendModel, HeldOut]:
    of_forest, of_boost = (
        {key: settings[key] for key in settings if key in part.RANGES} for part in (forest, growing)
    )
    bins, binned = learn_bins(data, jobs)
    grown, voted = forest.grow_forest(data, bins, binned, groups, seed, jobs, of_forest)
    boosting = Boosting(binned, np.minimum(data.y, 1), seed, **of_boost)
    boosted, (rows, log_odds) = boosting.cross_fit(groups, enough, jobs)
    attacks = np.bincount(data.y, minlength=data.n_classes)[1:] + 1e-9
    model = BlendModel(grown, boosted, attacks / attacks.sum())
    rows, in_forest, in_boost = np.intersect1d(voted.rows, rows, True, return_indices=True)
    return model, HeldOut(rows, model.blend(voted.probabilities[in_forest], log_odds[in_boost]))
