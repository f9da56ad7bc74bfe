"""What population optimizers share. Each adds its rule for one move."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from swarmids.search.optimizer import Optimizer, Task
from swarmids.search.space import Subsets, corners
from swarmids.search.transfer import TRANSFERS, land
from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name

Scored = tuple[np.ndarray, np.ndarray]  # positions, and the cost of each


@dataclass(kw_only=True)
class Swarm(Optimizer):
    """The base of an optimizer that moves a population through the box [-1, 1].

    A subclass writes `move`, from `positions` and `costs` (a row for each agent), `best`,
    `best_cost`, `progress` (the share of the budget spent) and `rng`. Its dataclass fields are its
    settings. On subsets, the `transfer` function turns each move into one.
    """

    population: int = 20
    transfer: str = "s2"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.transfer not in TRANSFERS:
            raise unknown_name("transfer function", self.transfer, TRANSFERS)

    def start(self, task: Task) -> None:
        super().start(task)
        self.positions, self.costs = self.nothing, np.empty(0)
        self.on_corners = isinstance(task.space, Subsets) and self.transfer != "threshold"

    def begin(self) -> None:
        """Set up what the rule remembers, once the first population is scored."""

    @abstractmethod
    def move(self) -> np.ndarray:
        """The next positions. They may lie outside the box."""

    def settle(self, moved: np.ndarray, costs: np.ndarray) -> None:
        """Keep the moves, or those of them that the rule accepts."""
        self.positions, self.costs = moved, costs

    def origins(self) -> np.ndarray:
        """Where each of the last moves began."""
        return self.positions

    @property
    def agents(self) -> int:
        return self.population

    def propose(self) -> np.ndarray:
        if not len(self.costs):
            return self._first_population()
        moved = np.asarray(self.move(), dtype=np.float64)
        if moved.shape[1:] != self.positions.shape[1:]:
            raise InputError(
                f"{type(self).__name__}.move must return a row for each agent, as self.positions "
                f"has: {self.positions.shape}, not {moved.shape}."
            )
        if not self.on_corners:
            return moved
        landed = land(self.transfer, moved, self.origins(), self.rng)
        # Over a size limit, the bits that the move leaned to least are the ones to go.
        leaning = (2 * landed + moved.clip(-1, 1)) / 3
        return corners(self.task.space.admit(leaning, self.rng) > 0)

    def learn(self, costs: np.ndarray) -> None:
        if len(self.costs):
            self.settle(self.batch, costs)
        else:
            self.positions, self.costs = fittest(self.agents, (self.batch, costs))
            self.begin()

    def adopt(self, position: np.ndarray, cost: float) -> None:
        super().adopt(position, cost)
        if len(self.costs):
            agent = self.costs.argmin()
            self.positions[agent], self.costs[agent] = position, cost

    def survivors(self) -> np.ndarray:
        """The last population, with the best so far in place of its worst agent if it lacks it."""
        if len(self.costs) and self.costs.min() <= self.best_cost:
            return self.positions
        return np.vstack([self.best, self.positions[self.costs.argsort(kind="stable")[:-1]]])

    def uniform(self, low: float = 0.0, high: float = 1.0) -> np.ndarray:
        """A fresh draw for each coordinate of each agent."""
        return self.rng.uniform(low, high, self.positions.shape)

    def _first_population(self) -> np.ndarray:
        given, space = self.task.opening, self.task.space
        first = np.vstack([given, space.draw(max(self.agents - len(given), 0), self.rng)])
        return corners(first > 0) if self.on_corners else first


def fittest(count: int, *sets: Scored) -> Scored:
    """The best `count` of these positions, best first. Of equals, the earlier wins."""
    positions, costs = (np.concatenate(parts) for parts in zip(*sets, strict=True))
    order = costs.argsort(kind="stable")[:count]
    return positions[order], costs[order]


def roulette(weights: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """For each uniform draw, an index with a chance in proportion to its weight."""
    wheel = weights.cumsum()
    return wheel[:-1].searchsorted(draws * wheel[-1], side="right")


def normalised(costs: np.ndarray) -> np.ndarray:
    """Costs from 0 for the best to 1 for the worst, whatever their sign and scale."""
    above = costs - costs.min()
    return above / (above.max() or 1.0)


def keep_better(memory: Scored, found: Scored) -> None:
    """Overwrite each agent's remembered position where it has found a better one."""
    better = found[1] < memory[1]
    np.copyto(memory[0], found[0], where=better[:, None])
    np.copyto(memory[1], found[1], where=better)


def spiral(x: np.ndarray, centre: np.ndarray, turn: np.ndarray, tightness: float) -> np.ndarray:
    """The point at `turn` on a logarithmic spiral from x around the centre."""
    return np.abs(centre - x) * (np.exp(tightness * turn) * np.cos(2 * np.pi * turn)) + centre
