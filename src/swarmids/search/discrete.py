"""The search for the best subset, with a memory of those already scored."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from swarmids.search.driver import drive
from swarmids.search.journal import Checkpoint, Scores, opened
from swarmids.search.optimizer import Optimizer, Task
from swarmids.search.own import SearchFunction
from swarmids.search.problem import drive_function
from swarmids.search.space import Subsets, corners
from swarmids.support.errors import InputError


@dataclass(frozen=True)
class SubsetObjective:
    features: int
    smallest: int
    largest: int
    # For each mask a row: its cost, then the losses that a method may judge it by, such as error.
    score: Callable[[np.ndarray], np.ndarray]
    relevance: Callable[[], np.ndarray]
    start: np.ndarray | None = None  # a mask to score first
    prices: np.ndarray | None = None  # of each feature, where they differ


@dataclass(frozen=True)
class SubsetResult:
    masks: np.ndarray  # each distinct subset, in order of first proposal
    scores: np.ndarray
    best: int  # a row of both
    history: np.ndarray  # the lowest cost after each evaluation
    cut_short: bool = False  # the budget ended before the method did


def search_subsets(
    problem: SubsetObjective,
    optimizer: Optimizer | SearchFunction,
    budget: int,
    seed: int,
    checkpoint: Checkpoint | None = None,
) -> SubsetResult:
    with opened(checkpoint) as (saved, save):
        memory = _Memory(problem.score, saved, save)
        space = Subsets(
            problem.features,
            problem.smallest,
            problem.largest,
            cache(problem.relevance),
            lambda masks: memory.recall(masks)[:, 1:],
            problem.prices,
        )
        total, verdict, cut_short = space.count(budget + 1), None, False
        if total == 1:
            history = memory.costs(np.full((1, problem.features), problem.largest))
        elif isinstance(optimizer, SearchFunction):
            history = drive_function(
                optimizer, space, budget, seed, problem.start,
                memory.costs, lambda: len(memory.rows) == total,
            )  # fmt: skip
        else:
            given = (
                np.empty((0, problem.features)) if problem.start is None else problem.start[None]
            )
            task = Task(space, budget, np.random.default_rng(seed), corners(given))
            history = drive(
                optimizer, task, memory.costs, "Searching", lambda: len(memory.rows) == total
            )
            verdict = optimizer.verdict()
            cut_short = len(memory.rows) < total and optimizer.cut_short()
    return replace(memory.result(problem.features, history, verdict), cut_short=cut_short)


class _Memory:
    """Scores each subset once. A repeat still counts as an evaluation, but takes no time."""

    def __init__(
        self,
        score: Callable[[np.ndarray], np.ndarray],
        saved: Scores,
        save: Callable[[Scores], None],
    ) -> None:
        self.score, self.known, self.save = score, saved, save
        self.rows: Scores = {}

    def costs(self, positions: np.ndarray) -> np.ndarray:
        masks = positions > 0
        keys = _keys(masks)
        new = {key: row for row, key in enumerate(keys) if key not in self.known}
        if new:
            fresh = dict(zip(new, self.score(masks[list(new.values())]).tolist(), strict=True))
            self.save(fresh)
            self.known.update(fresh)
        self.rows.update((key, self.known[key]) for key in keys)
        return np.array([self.rows[key][0] for key in keys])

    def recall(self, masks: np.ndarray) -> np.ndarray:
        return np.array([self.rows[key] for key in _keys(masks)])

    def result(
        self, features: int, history: np.ndarray, verdict: np.ndarray | None
    ) -> SubsetResult:
        packed = np.frombuffer(b"".join(self.rows), np.uint8).reshape(len(self.rows), -1)
        masks = np.unpackbits(packed, axis=1, count=features).astype(bool)
        scores = np.array(list(self.rows.values()))
        # Of equal costs the smaller subset wins, and NaN sorts last.
        best = np.lexsort((masks.sum(axis=1), scores[:, 0]))[0]
        if np.isnan(scores[best, 0]):
            raise InputError("Every subset scored NaN. Check the scoring and the splits.")
        if verdict is not None:
            best = (masks == verdict).all(axis=1).argmax()
        return SubsetResult(masks, scores, int(best), history)


def _keys(masks: np.ndarray) -> list[bytes]:
    return [row.tobytes() for row in np.packbits(masks, axis=1)]
