"""Simulated problems that the tests and the benchmarks share."""

import numpy as np

from swarmids.classifiers.contract import Instances
from swarmids.search.discrete import SubsetObjective, search_subsets
from swarmids.search.registry import build_optimizer

SHIFT = np.array([3.1, -2.4, 1.7, -3.6, 2.2, 0.9, -1.3, 3.8, -2.9, 1.1])
BOUNDS = [(-5.12, 5.12)] * 10


def sphere(x):
    return ((x - SHIFT) ** 2).sum(axis=-1)


def rastrigin(x):
    return sphere(x) + 10 * (1 - np.cos(2 * np.pi * (x - SHIFT))).sum(axis=-1)


def hidden_subset(seed, features=41, size=10):
    return np.random.default_rng([seed, 1]).permutation(features) < size


def search_masks(cost, features, name, budget, seed=0, *, settings=None, sizes=None, **more):
    """Search a cost of masks. No feature looks better than another beforehand."""
    problem = SubsetObjective(
        features,
        *(sizes or (1, features)),
        score=lambda masks: np.column_stack([cost(masks)] * 2).astype(float),
        relevance=lambda: np.zeros(features),
        start=more.pop("start", None),
    )
    return search_subsets(problem, build_optimizer(name, settings or {}), budget, seed, **more)


def wrong_bits(name, seed, complement=False, settings=None):
    """How far 600 evaluations end from a hidden subset of ten of 41, or from its complement."""
    target = hidden_subset(seed) ^ complement
    found = search_masks(
        lambda m: (m != target).sum(axis=1), 41, name, 600, seed, settings=settings
    )
    return found.scores[found.best, 0]


def simulated(rows, columns, classes):
    """Continuous records without repeats, with noisy labels."""
    from sklearn.datasets import make_classification

    X, y = make_classification(
        rows, columns, n_informative=min(columns, 12), n_redundant=0, n_classes=classes,
        class_sep=1.5, random_state=0,
    )  # fmt: skip
    return Instances(np.ascontiguousarray(X), y, classes, np.zeros(columns, np.int64))


def parity(seed, rows=2000, features=18, binary=True):
    """Records whose class is the parity of three features, and the positions of those."""
    rng = np.random.default_rng([seed, 2])
    X = rng.normal(size=(rows, features))
    triple = np.sort(rng.choice(features, 3, replace=False))
    return (X > 0).astype(float) if binary else X, (X[:, triple] > 0).sum(axis=1) % 2, triple
