"""`SubsetProblem`: the selector's fitness, for any other library's optimizer."""

import threading
import weakref
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from swarmids.estimators.selector import SwarmSelector
from swarmids.search.problem import Problem
from swarmids.selection.fitness import WrapperEvaluator
from swarmids.support.settings import defaults_of, unknown_name

_SEARCH_PARAMETERS = ("optimizer", "optimizer_settings", "max_evaluations", "start", "checkpoint")
UNFIT = 1e9  # stands for "worse than any", where a fitness has no known ceiling


class SubsetProblem(Problem):
    """The fitness that `SwarmSelector` minimises, as a function for any library's optimizer.

    ``problem(mask)`` gives the fitness, and ``problem.error(mask)`` the validation error alone. A
    mask has an entry for each column, which is in where that is true or above one half. A matrix
    of masks gives a value for each row. There is no budget, and each subset is scored once. One
    that is empty or outside the size limits gets a fitness worse than any other.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_samples, n_features)
        The records, as in `SwarmSelector.fit`.
    y : array-like of shape (n_samples,)
        The classes, or a regressor's target.
    estimator : str or estimator, default="tree"
        What scores a subset, as in `SwarmSelector`.
    groups, sample_weight : array-like of shape (n_samples,), default=None
        As in `SwarmSelector.fit`.
    **parameters : dict
        Any of `SwarmSelector`'s but those of the search itself: `optimizer`,
        `optimizer_settings`, `max_evaluations`, `start` and `checkpoint`.

    Attributes
    ----------
    n_features : int
        The length of a mask.

    Examples
    --------
    >>> import numpy as np
    >>> from swarmids import SubsetProblem
    >>> X = np.random.default_rng(0).integers(2, size=(500, 10))
    >>> problem = SubsetProblem(X, X[:, 1] & X[:, 3])
    >>> mask = np.isin(np.arange(10), [1, 3])
    >>> problem.error(mask), round(problem(mask), 6)
    (0.0, 0.002)
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        estimator: Any = "tree",
        *,
        groups: Any = None,
        sample_weight: Any = None,
        **parameters: Any,
    ) -> None:
        known = [name for name in defaults_of(SwarmSelector) if name not in _SEARCH_PARAMETERS]
        for name in parameters:
            if name not in known:
                raise unknown_name("SubsetProblem parameter", name, known)
        self._rebuild = partial(
            type(self), X, y, estimator, groups=groups, sample_weight=sample_weight, **parameters
        )
        problem = SwarmSelector(estimator, **parameters)._problem(X, y, groups, sample_weight)
        session = ExitStack()
        self._objective = session.enter_context(problem.objective())
        weakref.finalize(self, session.close)
        self._features, self.n_features = problem.features, len(problem.data.levels)
        is_bounded = type(problem.evaluator) is WrapperEvaluator and not problem.own_fitness
        self._worst = 1.0 if is_bounded else UNFIT
        self._scores: dict[bytes, np.ndarray] = {}
        self._lock = threading.Lock()

    def support(self, mask: Any) -> np.ndarray:
        """Give the columns that a mask stands for, with those forced in or kept together with them.

        Parameters
        ----------
        mask : array-like of shape (n_features,) or (n_masks, n_features)
            As the problem is called with.

        Returns
        -------
        support : ndarray of bool, of the same shape
        """
        columns = self._features.columns(self._free(self._rows(mask)))
        return columns if np.ndim(mask) == 2 else columns[0]

    def __reduce__(self) -> Any:
        return self._rebuild, ()

    def _free(self, rows: np.ndarray) -> np.ndarray:
        """Masks over the columns, as masks over the features that are not forced in."""
        return np.array([self._features.highest(row > 0.5) for row in rows])

    def _values(self, rows: np.ndarray, column: int) -> np.ndarray:
        masks, objective = self._free(rows), self._objective
        sizes = masks.sum(axis=1)
        outside = np.abs(sizes - sizes.clip(objective.smallest, objective.largest))
        # The further outside the limits, the worse: that leads an optimizer back within them.
        values = self._worst * (1 + (outside - 1) / self.n_features)
        keys = {row: np.packbits(masks[row]).tobytes() for row in np.flatnonzero(outside == 0)}
        with self._lock:
            if new := {key: row for row, key in keys.items() if key not in self._scores}:
                scores = objective.score(masks[list(new.values())])
                self._scores.update(zip(new, scores, strict=True))
        values[list(keys)] = [self._scores[key][column] for key in keys.values()]
        return np.where(np.isnan(values), self._worst, values)
