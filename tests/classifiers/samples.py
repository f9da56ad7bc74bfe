"""Simulated samples whose classes can be learnt."""

import numpy as np

from swarmids.classifiers.contract import Instances


def numeric(rows, columns, n_classes, seed):
    """A bell curve for each class."""
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=rows)
    X = rng.normal(size=(rows, columns)) + 2 * rng.normal(size=(n_classes, columns))[y]
    return Instances(X, y, n_classes, np.zeros(columns, np.int64))


def mixed(rows, n_classes, seed, missing=0.0, noise=0.0):
    """A measure, a heavy-tailed count, a small count, and text of 3, 12 and 40 categories."""
    rng = np.random.default_rng(seed)
    plain = numeric(rows, 6, n_classes, seed)
    X, levels = plain.X, np.array([0, 0, 0, 3, 12, 40])
    X[:, 1] = np.floor(np.exp(2 * X[:, 1] + 8))
    X[:, 2] = np.maximum(np.round(X[:, 2]), 0)
    X[:, 3:] = np.floor(X[:, 3:] * levels[3:] / 8) % levels[3:]
    X[rng.random(X.shape) < missing] = np.nan
    y = np.where(rng.random(rows) < noise, rng.integers(n_classes, size=rows), plain.y)
    return Instances(X, y, n_classes, levels)
