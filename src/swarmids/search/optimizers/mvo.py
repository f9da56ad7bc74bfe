"""Multi-verse optimizer (Mirjalili, Mirjalili and Hatamlou 2016)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from swarmids.search.swarm import Swarm, normalised, roulette


@dataclass(kw_only=True)
class MultiVerse(Swarm):
    """The multi-verse optimizer: `mvo`.

    Each coordinate of a universe is copied from a donor, with the universe's normalised cost as its
    chance. Then, with the wormhole existence probability WEP, it becomes ``best ± TDR U``. U is a
    fresh uniform draw from 0 to 1. The best universe stays.

    Parameters
    ----------
    population : int, default=20
        The number of universes, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.
    wormholes : float, default=0.2
        WEP at the start, from 0 to 1.
    final_wormholes : float, default=1.0
        WEP when the budget is spent, from 0 to 1.
    exploitation : float, default=6.0
        From 0.01 to 100. The travelling distance rate TDR is ``1 - p^(1 / exploitation)``, where p
        is the share of the budget spent.

    Notes
    -----
    Costs are normalised from the best to the worst, so they may be negative. Donors are drawn by a
    roulette that favours the better, as the paper says; that of the authors' code always picks the
    best.

    References
    ----------
    Mirjalili, Mirjalili and Hatamlou (2016), Multi-verse optimizer.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = MultiVerse(wormholes=0.3)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    wormholes: float = 0.2
    final_wormholes: float = 1.0
    exploitation: float = 6.0
    ranges: ClassVar = {"wormholes": (0, 1), "final_wormholes": (0, 1), "exploitation": (0.01, 100)}

    def move(self) -> np.ndarray:
        x, inflation = self.positions, normalised(self.costs)
        donors = roulette(1 - inflation, self.uniform())
        moved = np.where(self.uniform() < inflation[:, None], x[donors, np.arange(x.shape[1])], x)
        chance = self.wormholes + (self.final_wormholes - self.wormholes) * self.progress
        distance = 1 - self.progress ** (1 / self.exploitation)
        moved = np.where(
            self.uniform() < chance, self.best + self.uniform(-distance, distance), moved
        )
        stays = self.costs.argmin()
        moved[stays] = x[stays]
        return moved
