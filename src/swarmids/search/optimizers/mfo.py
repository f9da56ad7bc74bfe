"""Moth-flame optimization (Mirjalili 2015)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from swarmids.search.swarm import Swarm, fittest, spiral


@dataclass(kw_only=True)
class MothFlame(Swarm):
    """Moth-flame optimization: `mfo`.

    A moth spirals around its flame F, to ``|F - x| exp(b q) cos(2 pi q) + F``, with q drawn from -1
    - p to 1. p is the share of the budget spent. The flames are the best N positions so far. Moth i
    circles flame min(i, K), and K falls from N to 1.

    Parameters
    ----------
    population : int, default=20
        The number of moths, N, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.
    spiral : float, default=1.0
        b, the shape of the spiral, from 0 to 100.

    Notes
    -----
    A moth that would leave the box goes halfway to the wall. On the wall, with its flame there too,
    it would never move again.

    References
    ----------
    Mirjalili (2015), Moth-flame optimization algorithm.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = MothFlame(spiral=0.5)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    spiral: float = 1.0
    ranges: ClassVar = {"spiral": (0, 100)}

    def begin(self) -> None:
        self.flames = self.positions[:0], self.costs[:0]

    def move(self) -> np.ndarray:
        count = self.agents
        self.flames = fittest(count, self.flames, (self.positions, self.costs))
        active = round(count - self.progress * (count - 1))
        flames = self.flames[0][np.minimum(np.arange(count), active - 1)]
        moved = spiral(self.positions, flames, self.uniform(-1 - self.progress, 1), self.spiral)
        if self.is_binary:
            return moved
        return np.where(np.abs(moved) > 1, (self.positions + np.sign(moved)) / 2, moved)
