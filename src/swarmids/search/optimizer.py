"""What every optimizer is: it proposes a batch (`ask`) and is told its costs (`tell`).

An optimizer is a dataclass whose keyword-only fields are its settings. It never sees the
objective, and the costs it is told are finite.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from swarmids.search.space import Box, Subsets, corners
from swarmids.support.settings import check_range, defaults_of

MAX_AGENTS = 2000  # some rules weigh every pair of them


@dataclass(frozen=True)
class Task:
    """What an optimizer is given as a search starts."""

    space: Box
    budget: int
    rng: np.random.Generator
    initial: np.ndarray  # positions to score first; it may have no rows


@dataclass(kw_only=True)
class Optimizer(ABC):
    continuous: ClassVar[bool] = True  # whether it can also search a box of real numbers
    ranges: ClassVar[dict[str, tuple[float, float]]] = {}  # the bounds of numeric settings

    def __post_init__(self) -> None:
        for name, default in defaults_of(type(self)).items():
            if type(default) in (int, float) and hasattr(self, name):
                # Without an entry in `ranges`, a setting may be negative only if its default is.
                bounds = (0, 10**9) if 0 <= default <= 10**9 else (-np.inf, np.inf)
                bounds = (2, MAX_AGENTS) if name == "population" else bounds
                check_range(name, getattr(self, name), *self.ranges.get(name, bounds))

    def start(self, task: Task) -> None:
        self.task, self.rng, self.spent = task, task.rng, 0
        self.best, self.best_cost = np.zeros(task.space.dimensions), np.inf
        self.batch = self.empty_batch = task.initial[:0]

    @abstractmethod
    def propose(self) -> np.ndarray:
        """The next positions, or no rows when there is nothing left to try."""

    @abstractmethod
    def learn(self, costs: np.ndarray) -> None:
        """Take in the costs of `self.batch`, which is the proposal as it was scored."""

    def ask(self) -> np.ndarray:
        left = self.task.budget - self.spent
        if left <= 0:
            return self.empty_batch
        self.batch = self.task.space.repair(self.propose(), self.rng)
        return self.batch[:left]

    def tell(self, costs: np.ndarray) -> None:
        self.spent += len(costs)
        winner = costs.argmin()
        if costs[winner] < self.best_cost:
            self.best, self.best_cost = self.batch[winner].copy(), costs[winner]
        if len(costs) == len(self.batch):  # a batch that the budget cut short is the last
            self.learn(costs)

    def adopt(self, position: np.ndarray, cost: float) -> None:
        """Take another optimizer's better best in place of this one's."""
        self.best, self.best_cost = position.copy(), cost

    def survivors(self) -> np.ndarray:
        """The positions that a successor should start from."""
        return self.best[None]

    def chosen_subset(self) -> np.ndarray | None:
        """The subset to return, where a rule of the method overrides the lowest cost."""
        return None

    def cut_short(self) -> bool:
        """Whether the budget ended before the method did. A swarm has no end but its budget."""
        return False

    @property
    def progress(self) -> float:
        """The share of the budget spent, from 0 to 1."""
        return self.spent / self.task.budget


@dataclass(kw_only=True)
class SubsetSearch(Optimizer):
    """An optimizer for subsets only, written as a generator of masks.

    After each `yield`, `self.masks` and `self.costs` hold what was scored.
    """

    continuous: ClassVar[bool] = False

    def start(self, task: Task) -> None:
        super().start(task)
        assert isinstance(task.space, Subsets)
        self.space = task.space
        self.masks, self.costs = self.empty_batch > 0, np.empty(0)
        self._batches = self._all_steps()

    @abstractmethod
    def steps(self) -> Iterator[np.ndarray]:
        """Yield batches of masks. The task's initial subsets have been scored by now."""

    def propose(self) -> np.ndarray:
        return corners(next(self._batches, self.masks[:0]))

    def learn(self, costs: np.ndarray) -> None:
        self.masks, self.costs = self.batch > 0, costs

    def lacks_budget_for_each_size(self) -> bool:
        sizes = self.space.largest - self.space.smallest + 1
        return self.task.budget - len(self.task.initial) < sizes

    def _all_steps(self) -> Iterator[np.ndarray]:
        if len(self.task.initial):
            yield self.task.initial > 0
        yield from self.steps()
