"""Grey wolf optimizer (Mirjalili, Mirjalili and Lewis 2014)."""

from dataclasses import dataclass

import numpy as np

from swarmids.search.swarm import Swarm, fittest


@dataclass(kw_only=True)
class GreyWolves(Swarm):
    """The grey wolf optimizer: `gwo`.

    A wolf moves to the mean of ``L - A |C L - x|`` over the three best positions L so far, where
    ``A = a (2U - 1)`` and ``C = 2U``. U is a fresh uniform draw from 0 to 1.

    Parameters
    ----------
    population : int, default=20
        The number of wolves, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.
    spread : float, default=2.0
        a at the start. It falls linearly to 0 as the budget is spent.

    References
    ----------
    Mirjalili, Mirjalili and Lewis (2014), Grey wolf optimizer.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = GreyWolves(population=30)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    spread: float = 2.0

    def begin(self) -> None:
        self.leaders = self.positions[:0], self.costs[:0]

    def move(self) -> np.ndarray:
        self.leaders = fittest(3, self.leaders, (self.positions, self.costs))
        leaders = self.leaders[0][:, None]
        a = self.spread * (1 - self.progress)
        shape = (len(leaders), *self.positions.shape)
        A, C = self.rng.uniform(-a, a, shape), self.rng.uniform(0, 2, shape)
        return (leaders - A * np.abs(C * leaders - self.positions)).sum(axis=0) / len(leaders)
