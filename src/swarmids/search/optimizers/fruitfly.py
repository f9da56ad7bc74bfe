"""Fruit fly optimization algorithm (Pan 2012)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from swarmids.search.swarm import Swarm


@dataclass(kw_only=True)
class FruitFlies(Swarm):
    """The fruit fly optimization algorithm: `fruitfly`.

    Each variable has a swarm location (X, Y). A fly adds a uniform draw from -1 to 1 to each, and
    its smell is ``S = 1 / sqrt(X² + Y²)``. The location moves to a fly that beats the best so far.

    Parameters
    ----------
    population : int, default=20
        The number of flies, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.
    span : float, default=20.0
        The box's width in flight ranges, at least 1. More means smaller steps.

    Notes
    -----
    S is always positive and crowds near zero, so the encoding is ours: ``x = 1 - 2 / (span S)``,
    which spreads distances from 0 to `span` evenly over the box. The papers write FFA for both
    fruit fly and firefly, so the name `ffa` is refused.

    References
    ----------
    Pan (2012), A new fruit fly optimization algorithm.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = FruitFlies(span=40)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    span: float = 20.0
    ranges: ClassVar = {"span": (1, 10**9)}

    def begin(self) -> None:
        self.bearing = self.rng.uniform(0, 2 * np.pi, len(self.best))
        self.record = self.best_cost

    def move(self) -> np.ndarray:
        distance = (1 - self.best) * (self.span / 2)
        self.X = distance * np.cos(self.bearing) + self.uniform(-1, 1)
        self.Y = distance * np.sin(self.bearing) + self.uniform(-1, 1)
        return 1 - np.sqrt(self.X**2 + self.Y**2) * (2 / self.span)

    def origins(self) -> np.ndarray:
        return self.best

    def settle(self, moved: np.ndarray, costs: np.ndarray) -> None:
        super().settle(moved, costs)
        fly = costs.argmin()
        if costs[fly] < self.record:
            self.bearing, self.record = np.arctan2(self.Y[fly], self.X[fly]), costs[fly]
