"""Four ways to combine any two optimizers within one budget."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import numpy as np

from swarmids.search.optimizer import Optimizer, Task
from swarmids.search.space import Subsets, widen


@dataclass
class Hybrid(Optimizer):
    first: Optimizer
    second: Optimizer


@dataclass
class Succession(Hybrid):
    """The first member runs, and then the second has all that is left of the budget."""

    def start(self, task: Task) -> None:
        super().start(task)
        self.active = self.first
        self.first.start(replace(task, budget=self.first_budget()))

    def first_budget(self) -> int:
        return self.task.budget

    def stalled(self) -> bool:
        return False

    def second_task(self, rest: Task) -> Task:
        return replace(rest, opening=self.best[None])

    def propose(self) -> np.ndarray:
        if self.active is self.first:
            if not self.stalled() and len(batch := self.first.ask()):
                return batch
            self.active = self.second
            rest = replace(self.task, budget=self.task.budget - self.spent)
            self.second.start(self.second_task(rest))
        return self.second.ask()

    def learn(self, costs: np.ndarray) -> None:
        self.active.tell(costs)

    def cut_short(self) -> bool:
        return self.active is self.first or self.first.cut_short() or self.second.cut_short()


@dataclass
class Fallback(Succession):
    """The second takes over, with the best so far as its elite, when the first stalls."""

    _: KW_ONLY
    patience: int = 5  # batches without a better best
    ranges: ClassVar = {"patience": (1, 10**9)}

    def start(self, task: Task) -> None:
        super().start(task)
        self.idle, self.record = 0, np.inf

    def stalled(self) -> bool:
        return self.idle >= self.patience

    def learn(self, costs: np.ndarray) -> None:
        super().learn(costs)
        self.idle = 0 if self.best_cost < self.record else self.idle + 1
        self.record = self.best_cost


@dataclass
class Relay(Succession):
    """The first one's last population is the second one's first."""

    _: KW_ONLY
    share: float = 0.25  # of the budget, for the first
    ranges: ClassVar = {"share": (0, 1)}

    def first_budget(self) -> int:
        share = max(round(self.share * self.task.budget), len(self.task.opening), 1)
        return min(share, self.task.budget)

    def second_task(self, rest: Task) -> Task:
        return replace(rest, opening=self.first.survivors())


@dataclass
class Cascade(Relay):
    """The second searches within the first one's subset, starting from the whole of it."""

    _: KW_ONLY
    share: float = 0.5
    continuous: ClassVar[bool] = False

    def second_task(self, rest: Task) -> Task:
        assert isinstance(rest.space, Subsets)
        self.kept = self.best > 0
        self.tried: set[bytes] = set()
        inner = rest.space.within(self.kept)
        self.total = inner.count(rest.budget + 1)
        budget = rest.budget if self.total > 1 else 0
        return Task(inner, budget, rest.rng, np.ones((1, inner.dimensions)))

    def propose(self) -> np.ndarray:
        if self.active is self.second and len(self.tried) == self.total:
            return self.nothing
        batch = super().propose()
        if self.active is self.first:
            return batch
        self.tried.update(mask.tobytes() for mask in batch > 0)
        return widen(batch, self.kept, -1.0)

    def cut_short(self) -> bool:
        if self.active is self.second and self.total in (1, len(self.tried)):
            return self.first.cut_short()  # the second had nothing left to try
        return super().cut_short()


@dataclass
class Islands(Hybrid):
    """Both run side by side, and after each round the better best replaces the other's."""

    def start(self, task: Task) -> None:
        super().start(task)
        self.members = (self.first, self.second)
        for member in self.members:
            member.start(task)

    def propose(self) -> np.ndarray:
        self.batches = [member.ask() for member in self.members]
        return np.concatenate(self.batches)

    def learn(self, costs: np.ndarray) -> None:
        cut = len(self.batches[0])
        for member, own in zip(self.members, (costs[:cut], costs[cut:]), strict=True):
            if len(own):
                member.tell(own)
            member.spent = self.spent  # both schedules follow the shared budget
            if self.best_cost < member.best_cost:
                member.adopt(self.best, self.best_cost)

    def cut_short(self) -> bool:
        return any(member.cut_short() for member in self.members)
