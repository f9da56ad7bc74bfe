"""Whale optimization algorithm (Mirjalili and Lewis 2016)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from swarmids.search.swarm import Swarm, spiral


@dataclass(kw_only=True)
class Whales(Swarm):
    """The whale optimization algorithm: `woa`.

    Half of the time a whale spirals to ``|best - x| exp(b l) cos(2 pi l) + best``, with l drawn
    from -1 to 1. Otherwise it moves to ``Z - A |C Z - x|``, where ``A = a (2U - 1)``, ``C = 2U``,
    and Z is the best position if ``|A| < 1`` and a random whale if not. U is a fresh uniform draw
    from 0 to 1.

    Parameters
    ----------
    population : int, default=20
        The number of whales, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.
    spread : float, default=2.0
        a at the start. It falls linearly to 0 as the budget is spent.
    spiral : float, default=1.0
        b, the shape of the spiral, from 0 to 100.

    Notes
    -----
    As in the authors' code, the random whale is drawn anew for each coordinate. With one for all,
    the pod moves along the box's diagonal and does no better than random search.

    References
    ----------
    Mirjalili and Lewis (2016), The whale optimization algorithm.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = Whales(spiral=0.5)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    spread: float = 2.0
    spiral: float = 1.0
    ranges: ClassVar = {"spiral": (0, 100)}

    def move(self) -> np.ndarray:
        x = self.positions
        draws = self.rng.random((4, len(x), 1))
        A = self.spread * (1 - self.progress) * (2 * draws[0] - 1)
        C, turn = 2 * draws[1], 2 * draws[2] - 1
        others = x[self.uniform(0, len(x)).astype(int), np.arange(x.shape[1])]
        target = np.where(np.abs(A) < 1, self.best, others)
        encircling = target - A * np.abs(C * target - x)
        return np.where(draws[3] < 0.5, encircling, spiral(x, self.best, turn, self.spiral))
