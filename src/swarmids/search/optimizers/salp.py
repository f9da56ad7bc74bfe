"""Salp swarm algorithm (Mirjalili and others 2017)."""

from dataclasses import dataclass

import numpy as np

from swarmids.search.swarm import Swarm


@dataclass(kw_only=True)
class SalpChain(Swarm):
    """The salp swarm algorithm: `salp`.

    A leader moves to ``best ± c1 U``, with ``c1 = 2 exp(-(4p)²)``. U is a fresh uniform draw from 0
    to 1, and p is the share of the budget spent. Each follower moves to the mean of itself and the
    salp before it.

    Parameters
    ----------
    population : int, default=20
        The number of salps, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.
    leaders : int, default=0
        How many salps lead. 0 means half of the chain, as in the authors' code; the GEO-SSA paper
        has 1.

    References
    ----------
    Mirjalili and others (2017), Salp swarm algorithm.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = SalpChain(leaders=5)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    leaders: int = 0

    def move(self) -> np.ndarray:
        leaders = min(self.leaders or self.agents // 2, self.agents)
        c1 = 2 * np.exp(-((4 * self.progress) ** 2))
        moved = self.positions.copy()
        moved[:leaders] = self.best + self.rng.uniform(-c1, c1, moved[:leaders].shape)
        for salp in range(leaders, self.agents):
            moved[salp] = (moved[salp] + moved[salp - 1]) / 2
        return moved
