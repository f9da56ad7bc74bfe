"""Random search."""

from dataclasses import dataclass

import numpy as np

from swarmids.search.optimizer import Optimizer


@dataclass(kw_only=True)
class RandomSearch(Optimizer):
    """Random search: `random`.

    It draws uniformly from the box. On subsets that is a fair coin for each feature.

    Parameters
    ----------
    population : int, default=20
        The number of draws scored side by side, from 2 to 2,000.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = RandomSearch(population=50)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    population: int = 20

    def propose(self) -> np.ndarray:
        given = self.empty_batch if self.spent else self.task.initial
        return np.vstack([given, self.task.space.draw(self.population, self.rng)])

    def learn(self, costs: np.ndarray) -> None:
        """It learns nothing."""
