"""What a checkpoint must match, so that it never hands on a score that would differ now."""

import hashlib
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from swarmids.search.checkpoint import Checkpoint
from swarmids.search.custom import SearchFunction
from swarmids.search.optimizer import Optimizer
from swarmids.search.registry import references_in
from swarmids.selection.problem import SelectionProblem
from swarmids.support.code_digests import live_digest
from swarmids.support.output import expand_user
from swarmids.support.user_code import load


def checkpoint_of(
    problem: SelectionProblem, optimizer: Optimizer | SearchFunction
) -> Checkpoint | None:
    plan, data = problem.plan, problem.data
    if plan.checkpoint is None:
        return None
    settings = replace(plan, checkpoint=None, feature_costs=None).described()
    named = plan.optimizer
    code = [*map(load, references_in(named))] if isinstance(named, str) else type(optimizer)
    # No score depends on the variables that an optimizer reads, as it does on a fitness's.
    searcher = live_digest((code, getattr(optimizer, "search", None)), variables=False)
    scorer = live_digest(
        (settings, problem.own_fitness, list(problem.classes), problem.evaluator.identity())
    )
    arrays = [data.X, data.y, data.levels, problem.prices]
    arrays += [rows for split in problem.splits for rows in split]
    arrays += [] if problem.weights is None else [problem.weights]
    shapes = [array.shape for array in arrays]
    digest = hashlib.sha256(repr((searcher, scorer, problem.seed, shapes)).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return Checkpoint(expand_user(plan.checkpoint), digest.hexdigest(), _scoring_code())


@cache
def _scoring_code() -> str:
    """A digest of what computes scores. A version number alone misses unreleased changes."""
    versions = [version(name) for name in ("swarmids", "numpy", "numba", "scipy", "scikit-learn")]
    digest, package = hashlib.sha256(repr(versions).encode()), Path(__file__).parents[1]
    for folder in ("selection", "classifiers", "estimators", "metrics"):
        for path in sorted((package / folder).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
