"""The error of a subset on held-out records, and its fitness."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from swarmids.classifiers.contract import Instances, Wrapper
from swarmids.classifiers.registry import wrapper_class
from swarmids.support.threads import map_threads
from swarmids.tables.splits import Split

Losses = tuple[float, ...]  # the error, the part of it that is missed attacks, and perhaps more
Measure = Callable[[Sequence[np.ndarray]], list[Losses]]  # of each set of column positions


@dataclass(frozen=True)
class Fold:
    train: np.ndarray
    valid: np.ndarray
    actual: np.ndarray  # the class of each validation record
    weights: np.ndarray  # of a record of each class: 1 unless the class is rare
    attacks: np.ndarray  # marks every class but the commonest
    sample_weight: np.ndarray | None = None  # in a sample, each validation record's weight

    def losses(self, wrong: np.ndarray) -> Losses:
        """From a mark on each validation record that was classed wrongly."""
        own, rows = self.sample_weight, wrong.nonzero()[0]
        counted, total = (None, len(wrong)) if own is None else (own[rows], own.sum())
        mistakes = np.bincount(self.actual[rows], counted, len(self.weights))
        return (mistakes * self.weights).sum() / total, mistakes[self.attacks].sum() / total


class Evaluator(Protocol):
    """Trains a classifier on subsets of the columns and measures it."""

    def identity(self) -> object:
        """What a checkpoint must know of it: names, settings and code."""

    def session(self, data: Instances, folds: list[Fold]) -> AbstractContextManager[Measure]: ...


@dataclass(frozen=True)
class WrapperEvaluator:
    """A built-in wrapper, prepared once for each fold and run on threads."""

    name: str
    jobs: int

    def identity(self) -> object:
        return self.name

    def losses(self, wrapper: Wrapper, fold: Fold, columns: np.ndarray) -> Losses:
        return fold.losses(wrapper.predict(columns) != fold.actual)

    @contextmanager
    def session(self, data: Instances, folds: list[Fold]) -> Iterator[Measure]:
        kind = wrapper_class(self.name)
        each = max(self.jobs // len(folds), 1)
        wrappers = map_threads(
            lambda fold: kind(data.rows(fold.train), data.X[fold.valid], each), folds, self.jobs
        )
        pairs = list(zip(wrappers, folds, strict=True))

        def measure(columns: np.ndarray) -> Losses:
            return mean_losses([self.losses(*pair, columns) for pair in pairs])

        with ThreadPoolExecutor(self.jobs) as pool:
            yield lambda subsets: _measure_on_threads(measure, subsets, pool, self.jobs)


def _measure_on_threads(
    measure: Callable[[np.ndarray], Losses],
    subsets: Sequence[np.ndarray],
    pool: ThreadPoolExecutor,
    jobs: int,
) -> list[Losses]:
    """Each thread, the caller's too, takes subsets until none is left.

    A tree takes under a millisecond, so a task for each, or a caller that slept, would show.
    """
    waiting, found = list(enumerate(subsets)), {}
    queue = iter(waiting)

    def work() -> None:
        try:
            for number, columns in queue:
                found[number] = measure(columns)
        finally:
            waiting.clear()  # after Ctrl-C or an error, the other threads start no more

    others = [pool.submit(work) for _ in range(jobs - 1)]
    work()
    for other in others:
        other.result()
    return [found[number] for number in range(len(subsets))]


def mean_losses(of_folds: list[Losses]) -> Losses:
    return tuple(sum(each) / len(each) for each in zip(*of_folds, strict=True))


def fitness(errors: np.ndarray, shares: np.ndarray, error_weight: float) -> np.ndarray:
    return error_weight * errors + (1 - error_weight) * shares


def weigh_folds(
    data: Instances,
    splits: list[Split],
    features: int,
    error_weight: float,
    sample_weight: np.ndarray | None = None,
) -> list[Fold]:
    def own(rows: np.ndarray) -> np.ndarray | None:
        return None if sample_weight is None else sample_weight[rows]

    held = np.concatenate([valid for _, valid in splits])
    counts = np.bincount(data.y[held], own(held), data.n_classes)
    weights = class_weights(counts, features, error_weight)
    attacks = np.arange(data.n_classes) != counts.argmax()
    y = data.y.astype(np.int32)  # as the tree predicts, so that comparing needs no cast
    return [Fold(train, valid, y[valid], weights, attacks, own(valid)) for train, valid in splits]


def class_weights(counts: np.ndarray, features: int, error_weight: float) -> np.ndarray:
    """The weight of a validation record of each class. All are exactly 1 unless a class is rare.

    A class of n records is worth at least 2 sqrt(n) features, up to twice all of them. So losing
    it always costs more than a feature saves, while its chance errors, which also grow as sqrt(n),
    stay worth a feature or two. A class with half of an equal share is never rare.
    """
    present = counts > 0
    shares = counts / counts.sum()
    all_features = (1 - error_weight) / max(error_weight, 1e-9)  # as an error
    worth = 2 * all_features * np.minimum(np.sqrt(counts) / features, 1)
    raised = np.maximum(shares, np.minimum(worth, 0.5 / present.sum()))
    if (raised == shares).all():
        return np.ones(len(counts))
    return raised / raised.sum() / np.where(present, shares, 1)
