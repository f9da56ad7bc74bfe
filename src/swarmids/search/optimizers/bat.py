"""Bat algorithm (Yang 2010)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from swarmids.search.swarm import Swarm


@dataclass(kw_only=True)
class Bats(Swarm):
    """The bat algorithm: `bat`.

    A bat's velocity v gains ``(x - best) Q``, for a random frequency Q. It tries x + v or, when a
    uniform draw exceeds its pulse rate, a step around the best that scales with the mean loudness.
    It accepts an improvement with its loudness as the chance, and then grows quieter and pulses
    faster.

    Parameters
    ----------
    population : int, default=20
        The number of bats, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.
    max_frequency : float, default=2.0
        The greatest size of Q.
    loudness : float, default=1.0
        Each bat's loudness at the start.
    pulse_rate : float, default=0.5
        The rate towards which a bat's own rises, from 0 to 1.
    quieting : float, default=0.9
        The factor on a bat's loudness at each accepted move (alpha), from 0 to 1.
    quickening : float, default=0.9
        How fast the pulse rate rises with the iterations (gamma).
    step : float, default=0.1
        The step around the best at full loudness, as a share of the box's width.

    Notes
    -----
    Published code differs on the sign of Q. Here it is negative, which draws a bat towards the
    best.

    References
    ----------
    Yang (2010), A new metaheuristic bat-inspired algorithm.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = Bats(loudness=0.9)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    max_frequency: float = 2.0
    loudness: float = 1.0
    pulse_rate: float = 0.5
    quieting: float = 0.9
    quickening: float = 0.9
    step: float = 0.1
    ranges: ClassVar = {"pulse_rate": (0, 1), "quieting": (0, 1)}

    def begin(self) -> None:
        self.velocities = np.zeros_like(self.positions)
        self.loudnesses = np.full(self.agents, float(self.loudness))
        self.rates = np.zeros(self.agents)
        self.iteration = 0

    def move(self) -> np.ndarray:
        self.iteration += 1
        frequency, pulse = self.rng.random((2, self.agents, 1))
        self.velocities -= (self.positions - self.best) * (self.max_frequency * frequency)
        reach = 2 * self.step * self.loudnesses.sum() / self.agents
        nearby = self.best + self.uniform(-reach, reach)
        return np.where(pulse > self.rates[:, None], nearby, self.positions + self.velocities)

    def settle(self, moved: np.ndarray, costs: np.ndarray) -> None:
        accepted = (costs < self.costs) & (self.rng.random(self.agents) < self.loudnesses)
        self.positions[accepted], self.costs[accepted] = moved[accepted], costs[accepted]
        self.loudnesses[accepted] *= self.quieting
        self.rates[accepted] = self.pulse_rate * (1 - np.exp(-self.quickening * self.iteration))
