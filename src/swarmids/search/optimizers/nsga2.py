"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002), on a subset's error and its cost."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from swarmids.search.optimizer import SubsetSearch
from swarmids.search.space import corners

MAX_ATTEMPTS = 20  # to breed new subsets in a generation; if none comes, the search ends


@dataclass(kw_only=True)
class Nsga2(SubsetSearch):
    """NSGA-II on a subset's error and its cost: `nsga2`. It searches subsets only.

    Parents and children survive by non-dominated front, then by crowding distance, and binary
    tournaments pick the parents. The front that it finds is the selector's `pareto_front_`.

    Parameters
    ----------
    population : int, default=20
        The number of parents, from 2 to 2,000.
    crossover : float, default=0.9
        The chance that a child has two parents.

    Notes
    -----
    The ranking is the paper's, and the operators are ours. The first population spans the sizes,
    the small ones most densely, and half of it holds the most relevant features. A mutation adds,
    drops or swaps one feature, since flipping each bit would mostly add. Half of the children
    descend from the more accurate parents, as that end of the front is the hard one. No subset is
    proposed twice.

    References
    ----------
    Deb, Pratap, Agarwal and Meyarivan (2002), A fast and elitist multiobjective genetic algorithm:
    NSGA-II.

    Examples
    --------
    >>> from swarmids import SwarmSelector
    >>> X = np.random.default_rng(0).random((200, 6))
    >>> selector = SwarmSelector(optimizer=Nsga2(population=10), max_evaluations=60)
    >>> selector.fit(X, X[:, 2] > 0.5).get_support(indices=True)
    array([2])
    """

    population: int = 20
    crossover: float = 0.9
    ranges: ClassVar = {"crossover": (0, 1)}

    def steps(self) -> Iterator[np.ndarray]:
        parents = self.masks
        self.seen = {mask.tobytes() for mask in parents}
        self.ranking = self.space.ranking()
        offspring = self._new(self._first_population())
        while len(offspring):
            yield offspring
            pool = np.vstack([parents, self.masks])
            prices = self.space.prices
            costs = pool.sum(axis=1) if prices is None else pool @ prices
            errors = np.nan_to_num(self.space.losses(pool)[:, 0], nan=np.inf)
            kept = crowded_order(np.column_stack([errors, costs]))[: self.population]
            by_error = kept[np.lexsort((costs[kept], errors[kept]))]
            parents, accurate = pool[kept], pool[by_error[: (len(kept) + 1) // 2]]
            offspring = pool[:0]
            for attempt in range(MAX_ATTEMPTS):
                children = self._children(parents, 1 + attempt // 4)
                children[::2] = self._children(accurate, 1 + attempt // 4)[::2]
                offspring = np.vstack(
                    [offspring, self._new(children, self.population - len(offspring))]
                )
                if len(offspring) == self.population:
                    break

    def _first_population(self) -> np.ndarray:
        """Half are the most relevant features, and half are drawn at random."""
        space = self.space
        ranked = space.prefixes(self.ranking, space.sizes(self.population // 2))
        count = self.population - len(ranked)
        sizes = np.geomspace(max(space.smallest, 1), max(space.largest, 1), count).round()
        places = self.rng.random((count, space.dimensions)).argsort(axis=1)
        return np.vstack([ranked, places < sizes[:, None]])

    def _children(self, parents: np.ndarray, mutations: int) -> np.ndarray:
        count, rng = self.population, self.rng
        # The parents are sorted, so a tournament's winner is its lower index.
        mothers, fathers = parents[rng.integers(len(parents), size=(2, 2, count)).min(axis=0)]
        crossed = (rng.random((count, 1)) < self.crossover) & (rng.random(mothers.shape) < 0.5)
        children = np.where(crossed, fathers, mothers)
        rows = np.flatnonzero((children == mothers).all(axis=1) | (rng.random(count) < 0.5))
        for _ in range(mutations):
            draws, kinds = rng.random((len(rows), children.shape[1])), rng.random(len(rows))
            dropped = (draws * children[rows]).argmax(axis=1)
            added = (draws * ~children[rows]).argmax(axis=1)
            children[rows[kinds < 2 / 3], dropped[kinds < 2 / 3]] = False
            children[rows[kinds > 1 / 3], added[kinds > 1 / 3]] = True
        return children

    def _new(self, masks: np.ndarray, most: int | None = None) -> np.ndarray:
        allowed = self.space.repair(corners(masks), self.rng) > 0
        fresh = {key: row for row, m in enumerate(allowed) if (key := m.tobytes()) not in self.seen}
        self.seen.update(list(fresh)[:most])
        return allowed[list(fresh.values())[:most]]


def crowded_order(points: np.ndarray) -> np.ndarray:
    """Rows of objectives to minimise: front by front, and within one the least crowded first."""
    no_worse = np.asarray((points[:, None] <= points).all(axis=2))
    dominates = no_worse & ~no_worse.T
    order: list[int] = []
    left = np.ones(len(points), dtype=bool)
    while left.any():
        front = np.flatnonzero(left & ~dominates[left].any(axis=0))
        crowding_distance = np.zeros(len(front))
        for values in np.nan_to_num(points[front]).T:
            rising = values.argsort(kind="stable")
            gaps = values[rising[2:]] - values[rising[:-2]]
            crowding_distance[rising[1:-1]] += gaps / (np.ptp(values) or 1)
            crowding_distance[rising[[0, -1]]] = np.inf
        order += front[np.argsort(-crowding_distance, kind="stable")].tolist()
        left[front] = False
    return np.array(order)
