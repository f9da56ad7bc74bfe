"""Feature selection on encoded records. It needs no scikit-learn."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmids.classifiers.contract import Instances
from swarmids.search.discrete import search_subsets
from swarmids.search.registry import build_optimizer
from swarmids.selection.checkpoints import checkpoint_of
from swarmids.selection.features import Features
from swarmids.selection.plan import SearchPlan
from swarmids.selection.problem import SelectionProblem
from swarmids.support.errors import InputError
from swarmids.support.user_code import reference_to

USUAL_BUDGET = 1000  # or two evaluations a feature, if that is more


@dataclass(frozen=True)
class Selection:
    """The chosen columns, and every distinct subset tried, in order."""

    support: np.ndarray
    fitness: float | None
    optimizer: str
    seconds: float
    subsets: np.ndarray  # a mask over the columns for each
    sizes: np.ndarray  # in features: columns that are kept together count once
    fitnesses: np.ndarray
    errors: np.ndarray
    history: np.ndarray  # the best fitness after each evaluation
    cut_short: bool = False  # the budget ended before the method did
    costs: np.ndarray | None = None  # where features have costs of their own; else the sizes

    @property
    def evaluations(self) -> int:
        return len(self.history)

    @property
    def distinct(self) -> int:
        return len(self.subsets)

    def best_by_size(self) -> dict[int, "Candidate"]:
        """The trade-off between size and error: the best subset tried of each size, rising."""
        order = np.lexsort((self.fitnesses, self.sizes))
        order = order[~np.isnan(self.fitnesses[order])]
        firsts = order[np.unique(self.sizes[order], return_index=True)[1]]
        return {int(self.sizes[i]): self._candidate(i) for i in firsts}

    def pareto_front(self) -> list["Candidate"]:
        """The subsets tried that no other beats in both error and cost, the cheapest first."""
        order = np.lexsort((self.errors, self._costs))
        lowest = np.fmin.accumulate(np.append(np.inf, self.errors[order]))
        return [self._candidate(i) for i in order[lowest[1:] < lowest[:-1]]]

    @property
    def _costs(self) -> np.ndarray:
        return self.sizes if self.costs is None else self.costs

    def _candidate(self, row: int) -> "Candidate":
        figures = (self.errors, self.fitnesses, self._costs)
        return Candidate(self.subsets[row], *(float(each[row]) for each in figures))

    def summary(self) -> dict[str, Any]:
        keys = ("optimizer", "evaluations", "distinct", "fitness", "seconds")
        return {key: getattr(self, key) for key in keys}


@dataclass(frozen=True)
class Candidate:
    support: np.ndarray
    error: float
    fitness: float
    cost: float  # of its features: their number, unless they have costs of their own


def select_features(
    data: Instances,
    plan: SearchPlan,
    seed: int,
    jobs: int,
    *,
    weights: np.ndarray | None = None,
    copies: np.ndarray | None = None,
    names: Sequence[str] = (),
    classes: Sequence[Any] = (),
) -> Selection:
    """Search for the fittest columns. `SelectionProblem` explains the options."""
    return search(SelectionProblem(data, plan, seed, jobs, weights, copies, names, classes))


def search(problem: SelectionProblem) -> Selection:
    began, plan = time.perf_counter(), problem.plan
    plan.check()
    features = problem.features
    if plan.keeps_all:
        return _everything(features, features.limits(plan.max_features, plan.n_features)[1])
    optimizer = build_optimizer(plan.optimizer, plan.settings)
    budget = int(plan.evaluations or max(USUAL_BUDGET, 2 * features.count))
    with problem.objective() as objective:
        checkpoint = checkpoint_of(problem, optimizer)
        found = search_subsets(objective, optimizer, budget, problem.seed, checkpoint)
    subsets = features.columns(found.masks)
    return Selection(
        support=subsets[found.best].copy(),
        fitness=float(found.scores[found.best, 0]),
        optimizer=reference_to(plan.optimizer),
        seconds=time.perf_counter() - began,
        subsets=subsets,
        sizes=found.masks.sum(axis=1) + features.forced,
        fitnesses=found.scores[:, 0],
        errors=found.scores[:, 1],
        history=found.history,
        cut_short=found.cut_short,
        costs=None if plan.feature_costs is None else problem.costs(found.masks),
    )


def _everything(features: Features, largest: int) -> Selection:
    if largest + features.forced < features.count:
        raise InputError(
            f"The optimizer 'none' keeps all {features.count} features, which is over the limit. "
            "Name an optimizer, or drop the limit."
        )
    support, empty = np.ones(len(features.of_column), dtype=bool), np.empty(0)
    return Selection(support, None, "none", 0.0, support[None][:0], empty, empty, empty, empty)
