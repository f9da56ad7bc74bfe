"""`c45`: C4.5 (Quinlan 1993, with the 1996 correction for numbers), deciding as Weka's J48 does.

It splits by gain ratio, gives each category a branch, and sends a record that lacks the tested
value down every branch in part. It prunes by estimated error, with subtree raising.

Settings
--------
confidence : float, default=0.25
    Of the error estimates, up to 0.5. Less prunes more. J48's ``-C``.
min_leaf : int, default=2
    A split needs two branches with this many records. J48's ``-M``.
prune : bool, default=True
    False is J48's ``-U``.
subtree_raising : bool, default=True
    Whether a node's largest branch may take its place. False is J48's ``-S``.

Departures from J48
-------------------
The tests compare whole trees with those of Weka 3.6.14.

- Classes and categories are sorted, where J48 takes the order of the ARFF header. The order
  decides exact ties.
- A category that training never had counts as missing. Branches without records are not printed;
  a record that takes one gets the classes of the node above, as in J48.
- J48 never cuts between numbers that lie within 0.00001. Where that would rule out over nine
  tenths of a column's cuts, as with tiny units or millions of dense values, all are allowed.
- A leaf's probabilities include one more record, mixed like its parent's, so a large pure leaf is
  surer than a small one. The likeliest class stays J48's.
"""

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
