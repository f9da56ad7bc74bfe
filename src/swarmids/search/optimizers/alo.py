"""Ant lion optimizer (Mirjalili 2015)."""

from dataclasses import dataclass

import numpy as np

from swarmids.search.swarm import Swarm, fittest, normalised, roulette

WALKS, MAX_WALK = 512, 256
# The exponent w by which the walks shrink, after each share p of the budget, as pairs (p, w).
SHRINKING = ((0.95, 6), (0.9, 5), (0.75, 4), (0.5, 3), (0.1, 2))


@dataclass(kw_only=True)
class AntLions(Swarm):
    """The ant lion optimizer: `alo`.

    An ant is the mean of two random walks, one around an antlion chosen by roulette and one around
    the best. Each is rescaled into the box shrunk by ``I = 1 + 10^w p``, where p is the share of
    the budget spent and w rises from 2 to 6 with it. The best of the ants and antlions survive.

    Parameters
    ----------
    population : int, default=20
        The number of ants, and of antlions, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.

    Notes
    -----
    Walks, of up to 256 steps, are drawn from a pool that is made once. Making each afresh, to read
    one step of it, would take time that grows with the square of the budget.

    References
    ----------
    Mirjalili (2015), The ant lion optimizer.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = AntLions(population=30)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    def begin(self) -> None:
        steps = min(max(self.task.budget // self.agents, 2), MAX_WALK)
        walks = np.zeros((steps + 1, WALKS))
        walks[1:] = np.where(self.rng.random((steps, WALKS)) > 0.5, 1, -1).cumsum(axis=0)
        self.walks = 2 * (walks - walks.min(axis=0)) / np.ptp(walks, axis=0) - 1

    def move(self) -> np.ndarray:
        p = self.progress
        shrink = next((1 + 10**w * p for past, w in SHRINKING if p > past), 1)
        self.traps = roulette(1 - normalised(self.costs), self.rng.random(self.agents))
        step = self.walks[round(p * (len(self.walks) - 1))]
        walked = step[(self.rng.random((2, *self.positions.shape)) * WALKS).astype(int)]
        return (self.origins() + self.best + (walked[0] + walked[1]) / shrink) / 2

    def origins(self) -> np.ndarray:
        return self.positions[self.traps]

    def settle(self, moved: np.ndarray, costs: np.ndarray) -> None:
        antlions = self.positions, self.costs
        self.positions, self.costs = fittest(self.agents, antlions, (moved, costs))
