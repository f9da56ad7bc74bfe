"""Grasshopper optimization algorithm (Saremi, Mirjalili and Lewis 2017)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from swarmids.search.swarm import Swarm


@dataclass(kw_only=True)
class Grasshoppers(Swarm):
    """The grasshopper optimization algorithm: `goa`.

    Grasshopper i moves to ``best + c Σ_j c (ub - lb)/2 s(r_ij) (x_j - x_i) / d_ij``, where d is a
    distance, ``r = 2 + (d mod 2)``, ub - lb is the box's width, and ``s(r) = f exp(-r/l) -
    exp(-r)`` is the social force.

    Parameters
    ----------
    population : int, default=20
        The number of grasshoppers, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.
    c_max : float, default=1.0
        c at the start.
    c_min : float, default=0.00004
        c when the budget is spent. It falls linearly.
    attraction : float, default=0.5
        f, the strength of attraction.
    length : float, default=1.5
        l, the length scale of attraction, from 0.01 to 100.

    Notes
    -----
    The distance in r is taken on a box from -100 to 100, as in the paper's trials. On a small one
    all forces are alike, and the swarm freezes.

    References
    ----------
    Saremi, Mirjalili and Lewis (2017), Grasshopper optimisation algorithm: theory and application.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = Grasshoppers(attraction=0.6)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    c_max: float = 1.0
    c_min: float = 0.00004
    attraction: float = 0.5
    length: float = 1.5
    ranges: ClassVar = {"length": (0.01, 100)}

    def move(self) -> np.ndarray:
        c = self.c_max - (self.c_max - self.c_min) * self.progress
        gaps = self.positions - self.positions[:, None]
        distances = np.sqrt(np.einsum("ijd,ijd->ij", gaps, gaps))
        r = 2 + 100 * distances % 2
        force = self.attraction * np.exp(-r / self.length) - np.exp(-r)
        return self.best + c * c * np.einsum("ij,ijd->id", force / (distances + 1e-100), gaps)

    def origins(self) -> np.ndarray:
        return self.best
