"""The user's own fitness: a function of a subset and its scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmids.selection.fitness import Fold, Losses
from swarmids.support.errors import InputError
from swarmids.support.user_code import reference_to


@dataclass(frozen=True)
class Scores:
    error: float  # as in the usual fitness
    recall: dict[Any, float]  # of each class that has validation records; empty with `scoring`
    size: int  # in features
    cost: float  # the sum of their costs
    share: float  # of the cost of all features


class _FoldByClass(Fold):
    """After the usual losses, each class's mistakes as a share of all validation records."""

    def losses(self, wrong: np.ndarray) -> Losses:
        return (*super().losses(wrong), *_class_shares(self, wrong))


def by_class(folds: list[Fold]) -> list[Fold]:
    return [_FoldByClass(**vars(fold)) for fold in folds]


def _class_shares(fold: Fold, marked: np.ndarray | bool) -> np.ndarray:
    own = np.ones(len(fold.actual)) if fold.sample_weight is None else fold.sample_weight
    return np.bincount(fold.actual, own * marked, len(fold.weights)) / own.sum()


class OwnFitness:
    def __init__(
        self, function: Callable[..., float], labels: Sequence[Any], folds: list[Fold]
    ) -> None:
        self.function, self.labels = function, labels
        self.present = np.mean([_class_shares(fold, True) for fold in folds], axis=0)

    def __call__(
        self, subset: np.ndarray, losses: np.ndarray, size: int, cost: float, share: float
    ) -> float:
        classes = zip(self.labels, losses[2:], self.present, strict=False)
        recall = {label: float(1 - wrong / whole) for label, wrong, whole in classes if whole}
        scores = Scores(float(losses[0]), recall, int(size), float(cost), float(share))
        value = self.function(subset.copy(), scores)
        try:
            return float(value)
        except (TypeError, ValueError):
            raise InputError(
                f"The fitness {reference_to(self.function)} must return a number, not {value!r}."
            ) from None
