"""A genetic algorithm: tournaments, uniform crossover, mutation and elitism."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from swarmids.search.swarm import Swarm, fittest


@dataclass(kw_only=True)
class Genetic(Swarm):
    """A genetic algorithm with tournaments, uniform crossover and elitism: `ga`.

    A mutation shifts a gene by up to half of the box's width, and by less as the budget runs out.
    On subsets it is the S-shaped transfer function that flips bits, one or two in each child.

    Parameters
    ----------
    population : int, default=20
        The number of individuals, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.
    tournament : int, default=3
        How many compete to be a parent, from 1 to 1,000.
    crossover : float, default=0.9
        The chance that a child has two parents.
    mutations : float, default=1.0
        The mean number of mutated genes in a child.
    elite : int, default=2
        How many of the best parents may outlive their generation.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = Genetic(tournament=2)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    tournament: int = 3
    crossover: float = 0.9
    mutations: float = 1.0
    elite: int = 2
    ranges: ClassVar = {"tournament": (1, 1000), "crossover": (0, 1)}

    def move(self) -> np.ndarray:
        count, dimensions = self.positions.shape
        # The population is sorted, so a tournament's winner is its lowest index.
        entrants = self.rng.random((self.tournament, 2, count))
        self.mothers, fathers = self.positions[(entrants.min(axis=0) * count).astype(int)]
        crossed = (self.rng.random((count, 1)) < self.crossover) & (self.uniform() < 0.5)
        mutated = self.uniform() < self.mutations / dimensions
        reach = (1 - self.progress) ** 2
        return np.where(crossed, fathers, self.mothers) + mutated * self.uniform(-reach, reach)

    def origins(self) -> np.ndarray:
        return self.mothers

    def settle(self, moved: np.ndarray, costs: np.ndarray) -> None:
        elite = self.positions[: self.elite], self.costs[: self.elite]
        self.positions, self.costs = fittest(self.agents, (moved, costs), elite)
