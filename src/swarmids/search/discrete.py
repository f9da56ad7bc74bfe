"""The search for the best subset, with a cache of those already scored."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from swarmids.search.checkpoint import Checkpoint, SaveScores, Scores, saved_scores
from swarmids.search.custom import SearchFunction
from swarmids.search.driver import drive
from swarmids.search.optimizer import Optimizer, Task
from swarmids.search.problem import drive_function
from swarmids.search.space import Subsets, corners
from swarmids.support.errors import InputError


@dataclass(frozen=True)
class SubsetObjective:
    features: int
    smallest: int
    largest: int
    # Gives a row for each mask: its cost, then its losses, of which the first is the error.
    score: Callable[[np.ndarray], np.ndarray]
    relevance: Callable[[], np.ndarray]
    start: np.ndarray | None = None  # a mask to score first
    prices: np.ndarray | None = None  # of each feature, where they differ


@dataclass(frozen=True)
class SubsetResult:
    masks: np.ndarray  # each distinct subset, in order of first proposal
    scores: np.ndarray
    best: int  # the chosen subset's row in `masks` and `scores`
    history: np.ndarray  # the lowest cost after each evaluation
    cut_short: bool = False  # the budget ended before the method did


def search_subsets(
    problem: SubsetObjective,
    optimizer: Optimizer | SearchFunction,
    budget: int,
    seed: int,
    checkpoint: Checkpoint | None = None,
) -> SubsetResult:
    with saved_scores(checkpoint) as (known, save):
        cache = _ScoreCache(problem, known, save)
        try:
            return _search(problem, optimizer, budget, seed, cache)
        finally:
            # An optimizer with a generator refers to itself, and so outlives the search until the
            # next garbage collection. It must not keep the training records in memory too.
            del cache.problem


def _search(
    problem: SubsetObjective,
    optimizer: Optimizer | SearchFunction,
    budget: int,
    seed: int,
    cache: "_ScoreCache",
) -> SubsetResult:
    space = Subsets(
        problem.features,
        problem.smallest,
        problem.largest,
        functools.cache(lambda: cache.problem.relevance()),
        lambda masks: cache.lookup(masks)[:, 1:],
        problem.prices,
    )
    total, chosen, cut_short = space.count(budget + 1), None, False

    def exhausted() -> bool:
        return len(cache.proposed) == total

    if total == 1:  # the only subset allowed has all of the features, or none
        history = cache.costs(np.full((1, problem.features), problem.largest))
    elif isinstance(optimizer, SearchFunction):
        history = drive_function(
            optimizer, space, budget, seed, problem.start, cache.costs, exhausted
        )
    else:
        initial = np.empty((0, problem.features)) if problem.start is None else problem.start[None]
        task = Task(space, budget, np.random.default_rng(seed), corners(initial))
        history = drive(optimizer, task, cache.costs, "Searching", exhausted)
        chosen = optimizer.chosen_subset()
        cut_short = not exhausted() and optimizer.cut_short()
    return replace(cache.result(problem.features, history, chosen), cut_short=cut_short)


class _ScoreCache:
    """Scores each subset once. A repeat still counts as an evaluation, but takes no time."""

    def __init__(self, problem: SubsetObjective, known: Scores, save: SaveScores) -> None:
        self.problem, self.known, self.save = problem, known, save
        # A checkpoint's scores count only once this run has proposed their subsets again.
        self.proposed: Scores = {}

    def costs(self, positions: np.ndarray) -> np.ndarray:
        masks = positions > 0
        keys = _keys(masks)
        new = {key: row for row, key in enumerate(keys) if key not in self.known}
        if new:
            scores = self.problem.score(masks[list(new.values())])
            fresh = dict(zip(new, scores.tolist(), strict=True))
            self.save(fresh)
            self.known.update(fresh)
        self.proposed.update((key, self.known[key]) for key in keys)
        return np.array([self.proposed[key][0] for key in keys])

    def lookup(self, masks: np.ndarray) -> np.ndarray:
        return np.array([self.proposed[key] for key in _keys(masks)])

    def result(self, features: int, history: np.ndarray, chosen: np.ndarray | None) -> SubsetResult:
        packed = np.frombuffer(b"".join(self.proposed), np.uint8).reshape(len(self.proposed), -1)
        masks = np.unpackbits(packed, axis=1, count=features).astype(bool)
        scores = np.array(list(self.proposed.values()))
        # Of equal costs the smaller subset wins, and NaN sorts last.
        best = np.lexsort((masks.sum(axis=1), scores[:, 0]))[0]
        if np.isnan(scores[best, 0]):
            raise InputError("Every subset scored NaN. Check the scoring and the splits.")
        if chosen is not None:
            best = (masks == chosen).all(axis=1).argmax()
        return SubsetResult(masks, scores, int(best), history)


def _keys(masks: np.ndarray) -> list[bytes]:
    return [row.tobytes() for row in np.packbits(masks, axis=1)]
