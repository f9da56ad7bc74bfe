"""Where the rules lie, how many there are, and how closely they may follow the records."""

from typing import NamedTuple

import numpy as np

from swarmids.classifiers.anfis.consequents import fit_ridge
from swarmids.classifiers.anfis.model import Firing, fire, rule_outputs
from swarmids.classifiers.parts.centres import c_means
from swarmids.classifiers.parts.least_squares import squared_hinge
from swarmids.classifiers.parts.weighted import Weighted
from swarmids.tables.splits import holdout

FUZZIFIER = 1.3  # with the customary 2, centres in tens of dimensions run together
# Bounds on the number of rules, where it is not given.
MOST_RULES = 256
MOST_TERMS = 4096  # rules times (inputs + 1): the side of the Gram matrix
ROWS_PER_RULE = 10
NARROW_BELLS = {"smoothing": 0.05, "shrinkage": 0.03}  # suits many records of few features


class Premises(NamedTuple):
    """One rule for each cluster of fuzzy c-means."""

    centres: np.ndarray
    variances: np.ndarray
    smoothing: float = 0.2  # added to a cluster's spread, which in most columns of traffic is none
    shrinkage: float = 1.0  # scales the ridge of least squares

    @property
    def widths(self) -> np.ndarray:
        return 2 * np.sqrt(self.variances + self.smoothing**2)

    def fire(self, X: np.ndarray) -> Firing:
        return fire(X, self.centres, self.widths)


def choose(data: Weighted, count: int | None, rng: np.random.Generator, jobs: int) -> Premises:
    """The rules that best predict a held-out quarter of the records."""
    split = holdout(data.y, np.arange(len(data.y)), 0.25, int(rng.integers(2**31)))
    train, held = map(data.rows, split)
    tried: list[Premises] = []
    errors: list[float] = []

    def attempt(rules: Premises) -> None:
        consequents = fit_ridge(train, rules.fire(train.X), rules.centres, rules.shrinkage, jobs)
        outputs = rule_outputs(held.X, rules.fire(held.X), rules.centres, consequents).sum(axis=1)
        tried.append(rules)
        errors.append(held.weights @ squared_hinge(outputs, held.targets()))

    for clusters in [count] if count else _counts(*data.X.shape):
        attempt(Premises(*c_means(train.X, train.weights, clusters, rng, FUZZIFIER)))
        if np.argmin(errors) < len(errors) - 2:  # two finer clusterings did no better
            break
    best = tried[np.argmin(errors)]
    attempt(Premises(best.centres, best.variances, **NARROW_BELLS))
    return tried[np.argmin(errors)]


def _counts(rows: int, inputs: int) -> list[int]:
    """Numbers of rules to try, each three times the one before."""
    most = min(MOST_RULES, MOST_TERMS // (inputs + 1), rows // ROWS_PER_RULE)
    return sorted({max(2, round(most / 3**step)) for step in range(6)})
