"""From records and a plan to the function that a search minimises."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from swarmids.classifiers.contract import Instances
from swarmids.classifiers.registry import WRAPPERS
from swarmids.search.discrete import SubsetObjective
from swarmids.selection.features import Features
from swarmids.selection.fitness import (
    Evaluator,
    Fold,
    Measure,
    WrapperEvaluator,
    fitness,
    weigh_folds,
)
from swarmids.selection.own_fitness import OwnFitness, by_class
from swarmids.selection.plan import SearchPlan
from swarmids.selection.relevance import mutual_information
from swarmids.selection.validation import draw_splits
from swarmids.support.errors import InputError
from swarmids.support.settings import check_range, unknown_name
from swarmids.support.user_code import load
from swarmids.tables.splits import Split


@dataclass
class SelectionProblem:
    """All that decides the fitness of a subset."""

    data: Instances
    plan: SearchPlan
    seed: int
    jobs: int
    weights: np.ndarray | None = None  # of each record, in the error
    copies: np.ndarray | None = None  # how often each record is trained on
    names: Sequence[str] = ()  # of the columns
    classes: Sequence[Any] = ()  # the labels that the codes stand for
    own_splits: list[Split] | None = None
    own_evaluator: Evaluator | None = None

    @cached_property
    def features(self) -> Features:
        return Features.arrange(len(self.data.levels), self.plan.together, self.plan.force)

    @cached_property
    def splits(self) -> list[Split]:
        splits = self.own_splits or draw_splits(self.data, self.seed)
        if self.copies is None:
            return splits
        return [(train.repeat(self.copies[train]), valid) for train, valid in splits]

    @cached_property
    def evaluator(self) -> Evaluator:
        if self.own_evaluator or self.plan.wrapper in WRAPPERS:
            return self.own_evaluator or WrapperEvaluator(self.plan.wrapper, self.jobs)
        from swarmids.selection.sklearn_evaluators import EstimatorEvaluator, named_estimator

        estimator, data = named_estimator(self.plan.wrapper, {}), self.data
        return EstimatorEvaluator(estimator, None, data.X, data.y, self.seed, self.jobs)

    @cached_property
    def own_fitness(self) -> Callable[..., float] | None:
        named = self.plan.fitness
        return load(named) if isinstance(named, str) else named

    @cached_property
    def prices(self) -> np.ndarray:
        """Each feature's cost. Columns that are kept together cost what the dearest does."""
        given, columns = self.plan.feature_costs, len(self.data.levels)
        if given is None:
            return np.ones(self.features.count)
        if hasattr(given, "keys"):
            given = self._in_order(dict(given))
        if np.shape(given) != (columns,):
            raise InputError(f"feature_costs must map names to costs, or list all {columns}.")
        for cost in np.asarray(given, dtype=object).tolist():
            check_range("A feature's cost", cost, 0, 1e100)
        prices = np.zeros(self.features.count)
        np.maximum.at(prices, self.features.of_column, np.asarray(given, dtype=np.float64))
        if not prices.any():
            raise InputError("feature_costs are all 0. To charge nothing, set error_weight to 1.")
        return prices

    def costs(self, masks: np.ndarray) -> np.ndarray:
        """Of each mask over the free features, with the forced ones."""
        free = self.features.free
        # Not a matrix product, whose rounding may depend on the other masks of the batch.
        return (masks * self.prices[free]).sum(axis=1) + self.prices[~free].sum()

    @contextmanager
    def objective(self) -> Iterator[SubsetObjective]:
        data, plan, features = self.data, self.plan, self.features
        limits = features.limits(plan.max_features, plan.n_features)
        if data.y.min() == data.y.max():
            raise InputError(
                "The records hold only one class. Selecting features needs two or more."
            )
        prices = self.prices[features.free]
        start = np.isin(np.arange(len(data.levels)), plan.start)
        folds = weigh_folds(data, self.splits, features.count, plan.error_weight, self.weights)
        with self.evaluator.session(
            data, by_class(folds) if self.own_fitness else folds
        ) as measure:
            yield SubsetObjective(
                features.count - features.forced,
                *limits,
                self._scorer(measure, folds),
                lambda: features.highest(mutual_information(data, self.splits[0][0], self.seed)),
                features.highest(start) if start.any() else None,
                None if plan.feature_costs is None else prices,
            )

    def _scorer(self, measure: Measure, folds: list[Fold]) -> Callable[[np.ndarray], np.ndarray]:
        labels = list(self.classes) or list(range(self.data.n_classes))
        own = OwnFitness(self.own_fitness, labels, folds) if self.own_fitness else None

        def score(masks: np.ndarray) -> np.ndarray:
            columns = self.features.columns(masks)
            order = np.argsort(-columns.sum(axis=1))  # slowest first, so threads finish together
            measured = measure([np.flatnonzero(mask) for mask in columns[order]])
            losses = np.array(measured, dtype=np.float64)[order.argsort()]
            costs = self.costs(masks)
            shares = costs / self.prices.sum()
            if own:
                sizes = masks.sum(axis=1) + self.features.forced
                values = np.array(list(map(own, columns, losses, sizes, costs, shares)))
            else:
                values = fitness(losses[:, 0], shares, self.plan.error_weight)
            return np.column_stack([values, losses[:, :2]])

        return score

    def _in_order(self, costs: Mapping[Any, float]) -> list[float]:
        """Costs by a column's name or position. A column that is not named costs 1."""
        places = {key: i for i, name in enumerate(self.names) for key in (i, name)}
        ordered = [1.0] * len(self.data.levels)
        for key, cost in costs.items():
            if key not in places:
                raise unknown_name("feature with a cost", key, self.names)
            ordered[places[key]] = cost
        return ordered
