"""Golden eagle optimizer (Mohammadi-Balani and others 2021)."""

from dataclasses import dataclass

import numpy as np

from swarmids.search.swarm import Swarm, keep_better


@dataclass(kw_only=True)
class GoldenEagles(Swarm):
    """The golden eagle optimizer: `geo`.

    An eagle moves by ``|A| (U pa A/|A| + U pc C/|C|)``. U is a fresh uniform draw from 0 to 1. The
    attack vector A points to the best position of an eagle drawn by a random permutation, and the
    cruise vector C is a random one perpendicular to it. In one dimension there is no cruise.

    Parameters
    ----------
    population : int, default=20
        The number of eagles, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.
    attack : float, default=0.5
        pa, the propensity to attack, at the start.
    final_attack : float, default=2.0
        pa when the budget is spent.
    cruise : float, default=1.0
        pc, the propensity to cruise, at the start.
    final_cruise : float, default=0.5
        pc when the budget is spent.

    References
    ----------
    Mohammadi-Balani and others (2021), Golden eagle optimizer.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = GoldenEagles(attack=1.0)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    attack: float = 0.5
    final_attack: float = 2.0
    cruise: float = 1.0
    final_cruise: float = 0.5

    def begin(self) -> None:
        self.personal_best, self.personal_costs = self.positions.copy(), self.costs.copy()

    def move(self) -> np.ndarray:
        x = self.positions
        keep_better((self.personal_best, self.personal_costs), (x, self.costs))
        attack = self.personal_best[self.rng.permutation(len(x))] - x
        pa = self.attack + (self.final_attack - self.attack) * self.progress
        pc = self.cruise + (self.final_cruise - self.cruise) * self.progress
        pull, drift = self.rng.random((2, len(x), 1))
        moved = x + pull * pa * attack
        if x.shape[1] == 1:
            return moved
        squares, cruise = _dot(attack, attack) + 1e-300, self.uniform(-1, 1)
        cruise -= attack * (_dot(cruise, attack) / squares)
        return moved + drift * pc * np.sqrt(squares / (_dot(cruise, cruise) + 1e-300)) * cruise


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a * b).sum(axis=1, keepdims=True)
