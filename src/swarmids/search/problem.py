"""The fitness as a plain callable, for optimizers that keep the loop to themselves."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import numpy as np

from swarmids.search.custom import SearchFunction
from swarmids.search.driver import WORST
from swarmids.search.space import Subsets
from swarmids.support.errors import InputError
from swarmids.support.progress import Advance, track
from swarmids.support.user_code import reference_to


class Problem(ABC):
    """A mask has an entry for each feature, which is in where that is true or above one half."""

    n_features: int

    def __call__(self, mask: Any) -> Any:
        """The fitness of a mask, or of each row of a matrix of them. Lower is better."""
        return self._evaluate(mask, 0)

    def error(self, mask: Any) -> Any:
        """Give the validation error, without the charge for features.

        Parameters
        ----------
        mask : array-like of shape (n_features,) or (n_masks, n_features)
            As the problem is called with.

        Returns
        -------
        error : float or ndarray of shape (n_masks,)
        """
        return self._evaluate(mask, 1)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Libraries copy their problems. A copy must share the memory and the budget."""
        return self

    @abstractmethod
    def _values(self, rows: np.ndarray, column: int) -> np.ndarray:
        """For each row of numbers, its fitness (column 0) or its error (1)."""

    def _rows(self, mask: Any) -> np.ndarray:
        message = f"A mask has {self.n_features} entries, one for each feature: true, or above 0.5"
        try:
            rows = np.array(mask, dtype=np.float64, ndmin=2)
        except (TypeError, ValueError):
            raise InputError(f"{message}, where it is in.") from None
        if rows.shape[1:] != (self.n_features,):
            raise InputError(f"{message}, where it is in. This has the shape {np.shape(mask)}.")
        return np.nan_to_num(rows)

    def _evaluate(self, mask: Any, column: int) -> Any:
        rows = self._rows(mask)
        values = self._values(rows, column) if len(rows) else np.empty(0)
        return values if np.ndim(mask) == 2 else float(values[0])


class _BudgetExhausted(BaseException):
    """Ends the user's loop. It is no Exception, which that loop might catch and pass over."""


class _BudgetedProblem(Problem):
    def __init__(
        self,
        space: Subsets,
        budget: int,
        seed: int,
        score: Callable[[np.ndarray], np.ndarray],
        exhausted: Callable[[], bool],
        advance: Advance,
    ) -> None:
        self.n_features = space.dimensions
        self._space, self._left, self._seed = space, budget, seed
        self._score, self._exhausted, self._advance = score, exhausted, advance
        self._lock = threading.Lock()
        # The last call's masks, each with the column (fitness or error) that was not asked for.
        self._prepaid: set[tuple[bytes, int]] = set()
        self.batch_costs: list[np.ndarray] = []
        self.failure: BaseException | None = None

    def __reduce__(self) -> Any:
        raise InputError("The problem keeps the budget, so it cannot go to another process.")

    def _values(self, rows: np.ndarray, column: int) -> np.ndarray:
        with self._lock:
            masks = self._repaired(rows)
            keys = [mask.tobytes() for mask in masks]
            # A subset's fitness and its error, asked for in turn, are one evaluation.
            if self._prepaid.issuperset(asked := {(key, column) for key in keys}):
                self._prepaid -= asked
                costs = self._score(masks)
            else:
                costs = self._spend(masks)
                self._prepaid = {(key, 1 - column) for key in keys}
            values = self._space.losses(masks)[:, 0] if column else costs
        return np.maximum(np.fmin(values, WORST), -WORST)

    def _spend(self, masks: np.ndarray) -> np.ndarray:
        if not self._left or self.failure or self._exhausted():
            raise _BudgetExhausted
        try:
            costs = self._score(masks[: self._left])
        except BaseException as error:
            self.failure = error  # NiaPy, for one, swallows errors in a worker process
            raise
        self.batch_costs.append(costs)
        self._left -= len(costs)
        self._advance(len(costs))
        if len(costs) < len(masks):
            raise _BudgetExhausted
        return costs

    def _repaired(self, rows: np.ndarray) -> np.ndarray:
        """Subsets of a wrong size are repaired as any optimizer's are, the same way each time."""
        masks, space = rows > 0.5, self._space
        sizes = masks.sum(axis=1)
        for row in np.flatnonzero((sizes < space.smallest) | (sizes > space.largest)):
            rng = np.random.default_rng([self._seed, *np.packbits(masks[row]).tolist()])
            masks[row] = space.repair(rows[[row]] - 0.5, rng)[0] > 0
        return masks


def drive_function(
    function: SearchFunction,
    space: Subsets,
    budget: int,
    seed: int,
    start: np.ndarray | None,
    score: Callable[[np.ndarray], np.ndarray],
    exhausted: Callable[[], bool],
) -> np.ndarray:
    """Run until the budget, the function or the space is spent. Gives the best cost over time."""
    with track("Searching", budget) as advance:
        problem = _BudgetedProblem(space, budget, seed, score, exhausted, advance)
        if start is not None:
            problem(start)
        if left := budget - len(problem.batch_costs):
            with suppress(_BudgetExhausted):
                function.search(problem, left, seed, **function.settings)
    if problem.failure:
        raise problem.failure
    if not problem.batch_costs:
        raise InputError(f"{reference_to(function.search)} returned without calling the problem.")
    return np.fmin.accumulate(np.concatenate(problem.batch_costs))
