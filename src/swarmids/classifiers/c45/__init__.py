"""C4.5 (Quinlan 1993, with the 1996 correction for numbers), deciding as Weka's J48 does."""

from statistics import NormalDist

import numpy as np

from swarmids.classifiers.c45.growing import Pruning, grow
from swarmids.classifiers.c45.model import C45Model
from swarmids.classifiers.c45.ranking import Ranked, rank
from swarmids.classifiers.contract import Instances

CONFIDENCE = 0.25
MIN_LEAF = 2
RANGES = {"confidence": (1e-9, 0.5), "min_leaf": (1, 10**9)}


def fit(
    data: Instances,
    seed: int,
    jobs: int,
    *,
    confidence: float = CONFIDENCE,
    min_leaf: int = MIN_LEAF,
    prune: bool = True,
    subtree_raising: bool = True,
) -> C45Model:
    columns = np.arange(len(data.levels))
    return _tree(rank(data, jobs), columns, confidence, min_leaf, prune, subtree_raising)


class Wrapper:
    """Sorts each column once. Every subset's tree is then grown and pruned on the ranks."""

    def __init__(self, train: Instances, valid: np.ndarray, jobs: int = 1) -> None:
        self.ranked, self.valid = rank(train, jobs), valid

    def predict(self, columns: np.ndarray) -> np.ndarray:
        tree = _tree(self.ranked, columns, CONFIDENCE, MIN_LEAF, True, True)
        return tree.probabilities(self.valid).argmax(axis=1)


def _tree(
    ranked: Ranked,
    columns: np.ndarray,
    confidence: float,
    min_leaf: int,
    prune: bool,
    raising: bool,
) -> C45Model:
    pruning = Pruning(prune, raising, float(confidence), NormalDist().inv_cdf(1 - confidence))
    table, counts = grow(ranked, np.array(columns, np.int64), float(min_leaf), pruning)
    return C45Model.of(table, counts, ranked)
