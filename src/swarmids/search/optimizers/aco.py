"""Ant colony optimization for subsets, after Dorigo's ant system."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from swarmids.search.optimizer import SubsetSearch
from swarmids.search.swarm import normalised

MIN_PHEROMONE = 0.02  # no trail vanishes, so any feature can come back


@dataclass(kw_only=True)
class AntColony(SubsetSearch):
    """Ant colony optimization, after Dorigo's ant system: `aco`. It searches subsets only.

    An ant picks features in proportion to their pheromone, which starts at 1 and evaporates. Ants
    deposit pheromone by their subset's quality, and the best subset so far deposits twice as much.

    Parameters
    ----------
    population : int, default=20
        The number of ants, from 2 to 2,000.
    evaporation : float, default=0.2
        The share of the pheromone that is lost each round.

    Notes
    -----
    The grasshopper paper (doi:10.18280/ijsse.100307) names this rival but gives no rule. Here an
    ant picks about as many features as the best subset has, and quality falls steeply from the
    round's best cost to its worst.

    Examples
    --------
    >>> from swarmids import SwarmSelector
    >>> X = np.random.default_rng(0).random((200, 6))
    >>> selector = SwarmSelector(optimizer=AntColony(population=10), max_evaluations=60)
    >>> selector.fit(X, X[:, 2] > 0.5).get_support(indices=True)
    array([2])
    """

    population: int = 20
    evaporation: float = 0.2
    ranges: ClassVar = {"evaporation": (0, 1)}

    def steps(self) -> Iterator[np.ndarray]:
        space = self.space
        self.pheromone = np.ones(space.dimensions)
        sizes = self.rng.integers(space.smallest, space.largest + 1, self.population)
        while True:
            # Sorting exponential draws over their weights gives a draw without replacement.
            keys = self.rng.exponential(size=(len(sizes), space.dimensions)) / self.pheromone
            yield keys.argsort(axis=1).argsort(axis=1) < sizes[:, None]
            self.deposit()
            size = (self.best > 0).sum()
            sizes = np.rint(self.rng.normal(size, 1 + size / 20, self.population))
            sizes = sizes.clip(space.smallest, space.largest)

    def deposit(self) -> None:
        quality = (1 - normalised(self.costs)) ** 4
        laid = (quality[:, None] * self.masks).sum(axis=0) + 2 * (self.best > 0)
        self.pheromone = np.maximum((1 - self.evaporation) * self.pheromone + laid, MIN_PHEROMONE)
