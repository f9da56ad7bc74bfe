"""Four ways to combine any two optimizers or rivals within one budget.

A hybrid is named wherever an optimizer is: "fallback:A,B", "relay:A,B", "islands:A,B" or
"cascade:A,B", where A and B are names or ``module:Class``. A setting goes to every part that has
it. Aim it at one member with "gwo.population", or with "first." and "second.".

Three hybrids of the papers have names of their own:

- "ffa-alo" is "fallback:fruitfly,alo".
- "geo-ssa" is "relay:geo,salp".
- "mabc-epso" is "islands:abc,pso" with `population` 40, `limit` 5 and `final_inertia` 0.7.
"""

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
class Sequential(Hybrid):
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
        return replace(rest, initial=self.best[None])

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
class Fallback(Sequential):
    """`fallback:A,B`: B takes over when A stalls.

    The best position so far is in B's first population.

    Parameters
    ----------
    patience : int, default=5
        The iterations without a better best after which A has stalled.

    Notes
    -----
    `ffa-alo` is this hybrid of `fruitfly` and `alo`. Its paper does not say how long a stall is, so
    five iterations is our reading.

    References
    ----------
    Samadi Bonab, Ghaffari, Soleimanian Gharehchopogh and Alemi (2020), A wrapper-based feature
    selection for improving performance of intrusion detection systems, doi:10.1002/dac.4434.

    Examples
    --------
    >>> from swarmids import minimize
    >>> f, bounds = lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2
    >>> minimize(f, bounds, "fallback:fruitfly,alo", settings={"patience": 3}).x.round()
    array([3., 3.])
    """

    _: KW_ONLY
    patience: int = 5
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
class Relay(Sequential):
    """`relay:A,B`: B goes on where A's share of the budget ends.

    A's last population, with its best position, is B's first.

    Parameters
    ----------
    share : float, default=0.25
        A's share of the budget.

    Notes
    -----
    `geo-ssa` is this hybrid of `geo` and `salp`. Its paper does not give the split of the budget,
    so a quarter is our reading. Half of the salps lead, as in the salp swarm's own code;
    ``leaders=1`` gives the paper's single leader.

    References
    ----------
    Al mrashde (2023), Improved adaptive neuro-fuzzy inference system based on modified salp swarm
    algorithm and golden eagle optimizer algorithm for intrusion detection in networks,
    doi:10.17993/3ctecno.2023.v12n3e44.364-386.

    Examples
    --------
    >>> from swarmids import minimize
    >>> f, bounds = lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2
    >>> minimize(f, bounds, "relay:gwo,pso", settings={"gwo.population": 10}).x.round()
    array([3., 3.])
    """

    _: KW_ONLY
    share: float = 0.25
    ranges: ClassVar = {"share": (0, 1)}

    def first_budget(self) -> int:
        share = max(round(self.share * self.task.budget), len(self.task.initial), 1)
        return min(share, self.task.budget)

    def second_task(self, rest: Task) -> Task:
        return replace(rest, initial=self.first.survivors())


@dataclass
class Cascade(Relay):
    """`cascade:A,B`: B searches within A's best subset. It searches subsets only.

    B starts from the whole of that subset.

    Parameters
    ----------
    share : float, default=0.5
        A's share of the budget.

    Notes
    -----
    Almomani does not say how a pair of optimizers combines, but their order matters in the paper's
    results. We read a pair as a cascade with half of the budget each. The paper's transfer function
    is "s1".

    References
    ----------
    Almomani (2021), A hybrid model using bio-inspired metaheuristic algorithms for network
    intrusion detection system, doi:10.32604/cmc.2021.016113.

    Examples
    --------
    >>> from swarmids import SwarmSelector
    >>> X = np.random.default_rng(0).random((200, 6))
    >>> selector = SwarmSelector(optimizer="cascade:pso,gwo", max_evaluations=100)
    >>> selector.fit(X, X[:, 2] > 0.5).get_support(indices=True)
    array([2])
    """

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
            return self.empty_batch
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
    """`islands:A,B`: both run side by side.

    After each round the better best position replaces the other member's. It has no settings of its
    own.

    Notes
    -----
    `mabc-epso` is this hybrid of `abc` and `pso`. Its paper has the bees select by the Rastrigin
    function, which says nothing of the data. Here they select by the objective.

    References
    ----------
    Amudha, Karthik and Sivakumari (2015), A hybrid swarm intelligence algorithm for intrusion
    detection using significant features, doi:10.1155/2015/574589.

    Examples
    --------
    >>> from swarmids import minimize
    >>> f, bounds = lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2
    >>> minimize(f, bounds, "islands:abc,pso", settings={"limit": 5}).x.round()
    array([3., 3.])
    """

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
        for member, member_costs in zip(self.members, (costs[:cut], costs[cut:]), strict=True):
            if len(member_costs):
                member.tell(member_costs)
            member.spent = self.spent  # both schedules follow the shared budget
            if self.best_cost < member.best_cost:
                member.adopt(self.best, self.best_cost)

    def cut_short(self) -> bool:
        return any(member.cut_short() for member in self.members)
