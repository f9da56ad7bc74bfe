"""Clustering by the sum of plain distances to the nearest centre (Samadi Bonab and others 2020).

A swarm searches the centres' coordinates. `SwarmClustering` documents the parameters.

Our reading of the paper
------------------------
- Its Eq. 17 squares the distances, but its figures are sums of plain ones, so we minimise those.
- Its 20 agents and 100 "repetitions", read as iterations, make 2,000 evaluations.
- It does not say where its agents start. Twenty of ours start on records chosen by k-means++.
- The refinement is ours. It alternates assignment with steps towards each cluster's geometric
  median. Then, 150 times or twice for each centre if that is more, it moves one centre to a far
  record, descends again, and keeps what is better. It does about as well without the swarm.
- The swarm and the relocations see a sample of 2,000 records, or 20 for each centre if that is
  more. The last descent sees all.
"""

import numpy as np
from numba import njit

from swarmids.classifiers.parts.centres import kmeans_plusplus
from swarmids.classifiers.parts.tiles import TILE, fill_tile, index
from swarmids.classifiers.parts.tuning import Tuner
from swarmids.classifiers.parts.weighted import priority_sample

SEARCH_ROWS = 2000  # the swarm and the relocations see at most this many, or 20 a centre
SEEDED_AGENTS = 20  # they start on records, since most of the box lies far from any
RELOCATIONS = 150
ROUGH, FINE = 1e-4, 1e-10  # a descent ends once a step gains less than this share


def find_centres(X: np.ndarray, count: int, tuner: Tuner, *, refine: bool = True) -> np.ndarray:
    """`count` centres for the rows of a finite matrix."""
    rng = np.random.default_rng(tuner.seed)
    part = X[priority_sample(np.ones(len(X)), max(SEARCH_ROWS, 20 * count), rng)[0]]
    centres = _seeds(part, count, rng) if tuner.is_off else _search(part, count, tuner, rng)
    if not refine:
        return centres
    centres = _relocate(part, centres, rng)
    return _descend(X, centres, FINE if len(part) == len(X) else ROUGH / 100)[0]


def _seeds(X: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Records far from each other, repeated if too few are distinct."""
    return np.resize(kmeans_plusplus(X, np.ones(len(X)), count, rng), (count, X.shape[1]))


def _search(X: np.ndarray, count: int, tuner: Tuner, rng: np.random.Generator) -> np.ndarray:
    def cost(agents: np.ndarray) -> np.ndarray:
        return np.array([nearest(X, agent.reshape(count, -1))[1].sum() for agent in agents])

    low, high = np.tile(X.min(axis=0), count), np.tile(X.max(axis=0), count)
    starts = np.array([_seeds(X, count, rng).ravel() for _ in range(SEEDED_AGENTS)])
    return tuner.search(cost, low, high, starts).reshape(count, -1)


def _relocate(X: np.ndarray, centres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Leave local minima: move one centre to a far record, descend, and keep what is better."""
    best, least = _descend(X, centres, ROUGH)
    distances = nearest(X, best)[1]
    for attempt in range(max(RELOCATIONS, 2 * len(best))):
        if not distances.any():
            break
        trial = best.copy()
        trial[attempt % len(best)] = X[rng.choice(len(X), p=distances / distances.sum())]
        trial, total = _descend(X, trial, ROUGH)
        if total < least:
            best, least, distances = trial, total, nearest(X, trial)[1]
    return best


@njit(cache=True, nogil=True)
def nearest(X: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest centre, and its distance from it. `X` is float64."""
    X = np.ascontiguousarray(X)
    labels, distances = np.empty(len(X), np.int64), np.empty(len(X))
    tile, squares = np.zeros((max(X.shape[1], 8), TILE)), np.empty(TILE)
    least, best = np.empty(TILE), np.empty(TILE, np.int64)
    in_fours = X.shape[1] // 4 * 4
    for first in range(0, len(X), TILE):
        fill_tile(X, index(first), index(0), index(X.shape[1]), tile)
        least[:], best[:] = np.inf, 0
        for k in range(len(centres)):
            squares[:] = 0
            # Four columns at a time give the same sums with a quarter of the stores.
            for j in range(0, in_fours, 4):
                a, b, c, d = centres[k, j], centres[k, j + 1], centres[k, j + 2], centres[k, j + 3]
                for i in range(TILE):
                    half = squares[i] + (tile[j, i] - a) ** 2 + (tile[j + 1, i] - b) ** 2
                    squares[i] = half + (tile[j + 2, i] - c) ** 2 + (tile[j + 3, i] - d) ** 2
            for j in range(in_fours, X.shape[1]):
                centre = centres[k, j]
                for i in range(TILE):
                    squares[i] += (tile[j, i] - centre) ** 2
            for i in range(TILE):
                square, before, label = squares[i], least[i], best[i]
                least[i] = square if square < before else before
                best[i] = k if square < before else label
        for i in range(min(TILE, len(X) - first)):
            labels[first + i], distances[first + i] = best[i], np.sqrt(least[i])
    return labels, distances


@njit(cache=True, nogil=True)
def _descend(X: np.ndarray, start: np.ndarray, tolerance: float) -> tuple[np.ndarray, float]:
    """Alternate assignment with steps towards each cluster's geometric median. Gives the sum."""
    centres, previous = start.copy(), np.inf
    while True:
        labels, distances = nearest(X, centres)
        total = distances.sum()
        if not previous - total > tolerance * total:
            return centres, total
        previous = total
        _weiszfeld_step(X, labels, distances, centres)


@njit(cache=True, nogil=True)
def _weiszfeld_step(
    X: np.ndarray, labels: np.ndarray, distances: np.ndarray, centres: np.ndarray
) -> None:
    """Weiszfeld's step, as Vardi and Zhang (2000) modify it for a centre that lies on a record."""
    directions = np.zeros(centres.shape)
    weights, coinciding = np.zeros(len(centres)), np.zeros(len(centres))
    for i in range(len(X)):
        k = labels[i]
        if distances[i] == 0:
            coinciding[k] += 1
            continue
        weight = 1 / distances[i]
        weights[k] += weight
        for j in range(X.shape[1]):
            directions[k, j] += (X[i, j] - centres[k, j]) * weight
    for k in range(len(centres)):
        norm = 0.0
        for j in range(X.shape[1]):
            norm += directions[k, j] ** 2
        norm = np.sqrt(norm)
        if norm > coinciding[k]:
            for j in range(X.shape[1]):
                centres[k, j] += (1 - coinciding[k] / norm) * directions[k, j] / weights[k]


# Digest of the files it calls: 94d3bb5e
