"""Many classes as binary problems, each of one class against the rest."""

from collections.abc import Iterator

import numpy as np

from swarmids.classifiers.parts.additive import ABSENT


def binary_targets(y: np.ndarray, learnt: np.ndarray) -> Iterator[np.ndarray]:
    """For each class, 1 for its records and -1 for the rest. Of two classes, only the second."""
    classes = np.flatnonzero(learnt)
    return (2.0 * (y == label) - 1 for label in classes[int(len(classes) == 2) :])


def by_class(weights: np.ndarray, learnt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's weights and bias, from a row for each binary problem that ends in its bias."""
    table = np.zeros((len(learnt), weights.shape[1]))
    table[:, -1] = ABSENT
    table[learnt] = np.vstack([-weights, weights]) if learnt.sum() == 2 else weights
    return table[:, :-1].copy(), table[:, -1].copy()
