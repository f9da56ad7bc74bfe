"""Artificial bee colony (Karaboga 2005)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from swarmids.search.swarm import Swarm, roulette


@dataclass(kw_only=True)
class BeeColony(Swarm):
    """The artificial bee colony: `abc`.

    A bee tries ``x_j + φ (x_j - x_kj)`` in one coordinate j of a food source, with another source k
    and φ drawn from -1 to 1, and keeps an improvement. Employed bees, one a source, alternate with
    onlookers, who choose sources by their quality ``1 / (1 + cost)``. There are half as many
    sources as bees, and at least two.

    Parameters
    ----------
    population : int, default=20
        The number of bees, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.
    limit : int, default=100
        A source that has failed so many times, at least 1, is redrawn in its employed bee's turn.

    Notes
    -----
    Every source that reaches `limit` is redrawn, not just one a cycle.

    References
    ----------
    Karaboga (2005), An idea based on honey bee swarm for numerical optimization.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = BeeColony(limit=20)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    limit: int = 100
    ranges: ClassVar = {"limit": (1, 10**9)}

    @property
    def agents(self) -> int:
        return max(self.population // 2, 2)  # the food sources

    def begin(self) -> None:
        self.failures = np.zeros(self.agents, dtype=np.int64)
        self.employed = False

    def move(self) -> np.ndarray:
        count, dimensions = self.positions.shape
        self.employed = not self.employed
        bees = np.arange(count)
        choice, partner, coordinate, phi = self.rng.random((4, count))
        self.sources = bees if self.employed else roulette(self._quality(), choice)
        others = (self.sources + 1 + (partner * (count - 1)).astype(int)) % count
        j = (coordinate * dimensions).astype(int)
        moved = self.origins()
        current = moved[bees, j]
        moved[bees, j] = current + (2 * phi - 1) * (current - self.positions[others, j])
        if self.employed and self.failures.max() >= self.limit:
            abandoned = self.failures >= self.limit
            moved[abandoned] = self.task.space.draw(abandoned.sum(), self.rng)
            self.costs[abandoned] = np.inf  # whatever the scout finds is kept
        return moved

    def origins(self) -> np.ndarray:
        return self.positions[self.sources]

    def settle(self, moved: np.ndarray, costs: np.ndarray) -> None:
        self.failures += np.bincount(self.sources, minlength=len(costs))
        for bee in (costs < self.costs[self.sources]).nonzero()[0].tolist():
            source = self.sources[bee]
            if costs[bee] < self.costs[source]:  # another onlooker may have done better
                self.positions[source], self.costs[source] = moved[bee], costs[bee]
                self.failures[source] = 0

    def _quality(self) -> np.ndarray:
        above_one = 1 + np.abs(self.costs)
        return np.where(self.costs >= 0, 1 / above_one, above_one)
