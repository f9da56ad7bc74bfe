"""Particle swarm optimization (Kennedy and Eberhart 1995), with a falling inertia weight."""

from dataclasses import dataclass

import numpy as np

from swarmids.search.swarm import Swarm, keep_better


@dataclass(kw_only=True)
class ParticleSwarm(Swarm):
    """Particle swarm optimization with a falling inertia weight: `pso`.

    A particle's velocity becomes ``v = w v + c1 U (own best - x) + c2 U (best - x)``, within a
    speed limit, and it moves by v. U is a fresh uniform draw from 0 to 1.

    Parameters
    ----------
    population : int, default=20
        The number of particles, from 2 to 2,000.
    transfer : str, default="s2"
        How a move becomes a subset. See `Swarm`.
    inertia : float, default=0.9
        w at the start.
    final_inertia : float, default=0.4
        w when the budget is spent.
    cognitive : float, default=2.0
        c1, the pull of the particle's own best position.
    social : float, default=2.0
        c2, the pull of the swarm's best position.
    max_speed : float, default=0.3
        The speed limit, as a share of the box's width. The MABC-EPSO paper's is 0.5.

    Notes
    -----
    On subsets the speed limit is doubled, since a particle must cross half the box to change a bit.
    Elsewhere a particle rebounds from a wall at half its speed, or the swarm would settle there.

    References
    ----------
    Kennedy and Eberhart (1995), Particle swarm optimization.

    Examples
    --------
    >>> from swarmids import minimize
    >>> optimizer = ParticleSwarm(inertia=0.7)
    >>> minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2, optimizer).x.round()
    array([3., 3.])
    """

    inertia: float = 0.9
    final_inertia: float = 0.4
    cognitive: float = 2.0
    social: float = 2.0
    max_speed: float = 0.3

    def begin(self) -> None:
        self.velocities = np.zeros_like(self.positions)
        self.personal_best, self.personal_costs = self.positions.copy(), self.costs.copy()

    def move(self) -> np.ndarray:
        x = self.positions
        keep_better((self.personal_best, self.personal_costs), (x, self.costs))
        inertia = self.inertia + (self.final_inertia - self.inertia) * self.progress
        velocities = (
            inertia * self.velocities
            + self.uniform(0, self.cognitive) * (self.personal_best - x)
            + self.uniform(0, self.social) * (self.best - x)
        )
        # From a corner, a particle must cross half the box in one step to change a bit.
        limit = self.max_speed * (4 if self.is_binary else 2)
        self.velocities = velocities.clip(-limit, limit)
        moved = x + self.velocities
        if not self.is_binary:
            self.velocities[np.abs(moved) > 1] *= -0.5
        return moved
