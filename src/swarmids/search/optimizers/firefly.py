"""Firefly algorithm (Yang 2009)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numba import njit

from swarmids.search.swarm import Swarm


@dataclass(kw_only=True)
class Fireflies(Swarm):
    """The firefly algorithm: `firefly`.

    For each brighter firefly j, a firefly moves by ``b exp(-g r²) (x_j - x) + a (U - 0.5) (ub -
    lb)``, where r is their distance and ub - lb the box's width. U is a fresh uniform draw from 0
    to 1. One that sees none brighter takes the random step alone.

    Parameters
    ----------
    population : int, default=20
        The number of fireflies, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.
    attraction : float, default=1.0
        b, the attraction at no distance.
    absorption : float, default=1.0
        g, how fast attraction fades with distance.
    randomness : float, default=0.2
        a, the size of the random step, at the start.
    decay : float, default=0.01
        The share of a that is left when the budget is spent, from 0 to 1.

    Notes
    -----
    r² is the mean squared difference, not the sum, or attraction would vanish at 41 dimensions. A
    firefly is scored once an iteration, not once a pair.

    References
    ----------
    Yang (2009), Firefly algorithms for multimodal optimization.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = Fireflies(absorption=0.5)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    attraction: float = 1.0
    absorption: float = 1.0
    randomness: float = 0.2
    decay: float = 0.01
    ranges: ClassVar = {"decay": (0, 1)}

    def move(self) -> np.ndarray:
        order = self.costs.argsort(kind="stable")
        brighter = self.costs[order].searchsorted(self.costs)
        step = self.randomness * self.decay**self.progress
        noise = self.rng.uniform(-step, step, (np.maximum(brighter, 1).sum(), len(self.best)))
        pull, fade = float(self.attraction), float(self.absorption)
        return _fly(self.positions, order, brighter, noise, pull, fade)


@njit(cache=True, nogil=True)
def _fly(
    x: np.ndarray,
    order: np.ndarray,
    brighter: np.ndarray,
    noise: np.ndarray,
    attraction: float,
    absorption: float,
) -> np.ndarray:
    moved = x.copy()
    agents, dimensions = x.shape
    draw = 0
    for i in range(agents):
        for rank in range(max(brighter[i], 1) - 1, -1, -1):  # the brightest pulls last
            j = order[rank] if brighter[i] else i
            squares = 0.0
            for d in range(dimensions):
                squares += (x[j, d] - moved[i, d]) ** 2
            pull = attraction * np.exp(-absorption * squares / dimensions)
            for d in range(dimensions):
                moved[i, d] += pull * (x[j, d] - moved[i, d]) + noise[draw, d]
            draw += 1
    return moved
