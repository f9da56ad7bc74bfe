"""Feature selection on encoded records. It needs no scikit-learn."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from swarmids.classifiers.contract import Sample
from swarmids.classifiers.registry import WRAPPERS
from swarmids.search.discrete import SubsetProblem, search_subsets
from swarmids.search.journal import Checkpoint
from swarmids.search.registry import build_optimizer, check_optimizer
from swarmids.selection.features import Features
from swarmids.selection.fitness import Judge, Measure, WrapperJudge, fitness, weigh_folds
from swarmids.selection.relevance import mutual_information
from swarmids.selection.validation import draw_splits
from swarmids.support.errors import InputError
from swarmids.support.settings import check_range, unknown_name
from swarmids.tables.splits import Split

USUAL_BUDGET = 1000  # or two evaluations a feature, if that is more


@dataclass(frozen=True)
class SearchPlan:
    """How to search. `force`, `together` and `start` hold column positions."""

    optimizer: str = "auto"
    settings: Mapping[str, Any] = field(default_factory=dict)
    evaluations: int | None = None
    wrapper: str = "tree"
    max_features: int | None = None
    error_weight: float = 0.99
    checkpoint: str | Path | None = None
    n_features: int | None = None
    force: Sequence[int] = ()
    together: Sequence[Sequence[int]] = ()
    start: Sequence[int] = ()

    @property
    def keeps_all(self) -> bool:
        return str(self.optimizer).lower() == "none"

    def check(self) -> None:
        """Raise InputError for whatever is wrong regardless of the data."""
        if not self.keeps_all:
            check_optimizer(self.optimizer, self.settings)
        elif self.settings:
            raise InputError("The optimizer 'none' has no settings. Name an optimizer.")
        if self.wrapper not in WRAPPERS:
            raise unknown_name("wrapper", self.wrapper, WRAPPERS)
        if not isinstance(self.checkpoint, str | PathLike | None):
            raise InputError(f"checkpoint must be a file's path, not {self.checkpoint!r}.")
        check_range("error_weight", self.error_weight, 0, 1)
        for name in ("evaluations", "max_features", "n_features"):
            if getattr(self, name) is not None:
                check_range(name, getattr(self, name), 1, whole=True)
        if self.n_features and self.max_features and self.n_features > self.max_features:
            raise InputError("n_features is above max_features. Give only one of them.")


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
        return {
            int(self.sizes[i]): Candidate(
                self.subsets[i], float(self.errors[i]), float(self.fitnesses[i])
            )
            for i in firsts
        }

    def summary(self) -> dict[str, Any]:
        keys = ("optimizer", "evaluations", "distinct", "fitness", "seconds")
        return {key: getattr(self, key) for key in keys}


@dataclass(frozen=True)
class Candidate:
    support: np.ndarray
    error: float
    fitness: float


def select_features(
    sample: Sample,
    plan: SearchPlan,
    seed: int,
    jobs: int,
    *,
    splits: list[Split] | None = None,
    judge: Judge | None = None,
    weights: np.ndarray | None = None,
) -> Selection:
    """Search for the fittest columns. `splits` and `judge` replace the plan's usual ones.

    `weights` are those of a sample's records, with which errors estimate its input's.
    """
    began = time.perf_counter()
    plan.check()
    features = Features.arrange(len(sample.levels), plan.together, plan.force)
    smallest, largest = features.limits(plan.max_features, plan.n_features)
    if plan.keeps_all:
        return _everything(features, largest)
    if sample.y.min() == sample.y.max():
        raise InputError("The records hold only one class. Selecting features needs two or more.")
    splits = splits or draw_splits(sample, seed)
    judge = judge or WrapperJudge(plan.wrapper, jobs)
    start = np.isin(np.arange(len(sample.levels)), plan.start)
    folds = weigh_folds(sample, splits, features.count, plan.error_weight, weights)
    with judge.session(sample, folds) as measure:
        problem = SubsetProblem(
            features.count - features.forced,
            smallest,
            largest,
            lambda masks: _score(masks, features, measure, plan.error_weight),
            lambda: features.highest(mutual_information(sample, splits[0][0], seed)),
            features.highest(start) if start.any() else None,
        )
        found = search_subsets(
            problem,
            build_optimizer(plan.optimizer, plan.settings),
            int(plan.evaluations or max(USUAL_BUDGET, 2 * features.count)),
            seed,
            _checkpoint(sample, plan, seed, splits, judge),
        )
    subsets = features.columns(found.masks)
    return Selection(
        support=subsets[found.best].copy(),
        fitness=float(found.scores[found.best, 0]),
        optimizer=plan.optimizer,
        seconds=time.perf_counter() - began,
        subsets=subsets,
        sizes=found.masks.sum(axis=1) + features.forced,
        fitnesses=found.scores[:, 0],
        errors=found.scores[:, 1],
        history=found.history,
        cut_short=found.cut_short,
    )


def _score(
    masks: np.ndarray, features: Features, measure: Measure, error_weight: float
) -> np.ndarray:
    columns = features.columns(masks)
    order = np.argsort(-columns.sum(axis=1))  # slowest first, so that threads finish together
    losses = np.empty((len(masks), 2))
    losses[order] = measure([np.flatnonzero(mask) for mask in columns[order]])
    shares = (masks.sum(axis=1) + features.forced) / features.count
    return np.column_stack([fitness(losses[:, 0], shares, error_weight), losses])


def _everything(features: Features, largest: int) -> Selection:
    if largest + features.forced < features.count:
        raise InputError(
            f"The optimizer 'none' keeps all {features.count} features, which is over the limit. "
            "Name an optimizer, or drop the limit."
        )
    support, empty = np.ones(len(features.of_column), dtype=bool), np.empty(0)
    return Selection(support, None, "none", 0.0, support[None][:0], empty, empty, empty, empty)


def _checkpoint(
    sample: Sample, plan: SearchPlan, seed: int, splits: list[Split], judge: Judge
) -> Checkpoint | None:
    if plan.checkpoint is None:
        return None
    settings = replace(plan, checkpoint=None, settings=dict(sorted(plan.settings.items())))
    sizes = [sample.X.shape, *(len(rows) for split in splits for rows in split)]
    digest = hashlib.sha256(repr((settings, seed, judge.identity(), sizes)).encode())
    for array in (sample.X, sample.y, sample.levels, *(rows for split in splits for rows in split)):
        digest.update(np.ascontiguousarray(array).data)
    return Checkpoint(Path(plan.checkpoint).expanduser(), digest.hexdigest(), _scoring_code())


@cache
def _scoring_code() -> str:
    """A digest of what computes scores. A version number alone misses unreleased changes."""
    versions = [version(name) for name in ("swarmids", "numpy", "numba", "scipy", "scikit-learn")]
    digest, package = hashlib.sha256(repr(versions).encode()), Path(__file__).parents[1]
    for folder in ("selection", "classifiers", "estimators", "metrics"):
        for path in sorted((package / folder).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
