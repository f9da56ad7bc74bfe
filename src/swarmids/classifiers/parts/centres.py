"""Centres that stand for records: k-means and fuzzy c-means."""

import numpy as np
from numba import njit

from swarmids.classifiers.parts.weighted import Weighted, priority_sample

ITERATIONS = 12  # centres are only a start, and later iterations hardly move them
ROWS_PER_CENTRE = 200
MOST_CENTRES = 2048  # of all classes together


@njit(cache=True, nogil=True)
def squared_distances(X: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """From each row to each centre. Unlike with BLAS, no row's rounding depends on the others."""
    by_column = centres.T.copy()
    squares = np.zeros((len(X), len(centres)))
    for i in range(len(X)):
        sums = squares[i]
        for j in range(X.shape[1]):
            value, column = X[i, j], by_column[j]
            for k in range(len(sums)):
                sums[k] += (value - column[k]) ** 2
    return squares


def kmeans_plusplus(
    X: np.ndarray, weights: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Rows far from each other (k-means++). Fewer than `count` if fewer are distinct."""
    chosen: list[int] = []
    nearest, chances = np.full(len(X), np.inf), weights
    while len(chosen) < count and chances.any():
        chosen.append(rng.choice(len(X), p=chances / chances.sum()))
        nearest = np.minimum(nearest, squared_distances(X[chosen[-1:]], X)[0])
        chances = weights * nearest
    return X[chosen]


def c_means(
    X: np.ndarray, weights: np.ndarray, count: int, rng: np.random.Generator, fuzzifier: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` centres, and the variance of each column around each.

    This is fuzzy c-means (Bezdek 1981), which a fuzzifier of 1 turns into k-means.
    """
    kept, factors = priority_sample(weights, min(count * ROWS_PER_CENTRE, 10_000), rng)
    X, weights = X[kept], weights[kept] * factors
    centres = kmeans_plusplus(X, weights, count, rng)
    lengths = (X**2).sum(axis=1)
    for _ in range(ITERATIONS):
        squares = np.maximum((centres**2).sum(axis=1)[:, None] - 2 * centres @ X.T + lengths, 1e-12)
        shares = _memberships(squares, fuzzifier) * weights
        shares = shares[shares.any(axis=1)]
        shares /= shares.sum(axis=1, keepdims=True)
        centres = shares @ X
    return centres, np.maximum(shares @ X**2 - centres**2, 0)


def class_centres(
    data: Weighted, counts: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """k-means within each class, for `counts[class]` centres. Gives their rising classes too."""
    classes = np.unique(data.y)
    counts = np.minimum(counts, max(MOST_CENTRES // len(classes), 1))
    parts = ((data.rows(data.y == label), counts[label]) for label in classes)
    centres = [c_means(part.X, part.weights, count, rng)[0] for part, count in parts]
    return np.vstack(centres), np.repeat(classes, list(map(len, centres)))


def _memberships(squares: np.ndarray, fuzzifier: float) -> np.ndarray:
    """Each row's membership of each centre (the first axis), to the power of the fuzzifier."""
    if fuzzifier == 1:
        return squares.argmin(axis=0) == np.arange(len(squares))[:, None]
    shares = (squares.min(axis=0) / squares).astype(np.float32) ** (1 / (fuzzifier - 1))
    return (shares / shares.sum(axis=0)) ** fuzzifier
