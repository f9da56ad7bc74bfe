"""The swarm that tunes a classifier's own parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmids.support.settings import check_range

Objective = Callable[[np.ndarray], np.ndarray]  # from (agents, parameters) to a cost for each


@dataclass(frozen=True)
class Tuner:
    """An optimizer with its budget. Its imports wait, since running a model needs none of them."""

    optimizer: str
    evaluations: int
    settings: Mapping[str, Any] | None
    seed: int

    def __post_init__(self) -> None:
        from swarmids.search.registry import build_optimizer

        check_range("evaluations", self.evaluations, 1, whole=True)
        if not self.is_off:
            build_optimizer(self.optimizer, self.settings, continuous=True)

    @property
    def is_off(self) -> bool:
        return str(self.optimizer).lower() == "none"

    def search(
        self, cost: Objective, low: np.ndarray, high: np.ndarray, start: np.ndarray | None = None
    ) -> np.ndarray:
        """The best point found in the box; `start` holds one or more points to try first."""
        from swarmids.search.continuous import minimize

        return minimize(
            cost, np.column_stack([low, high]), self.optimizer, self.evaluations, self.seed,
            x0=start, vectorized=True, settings=self.settings,
        ).x  # fmt: skip

    def improve(self, cost: Objective, start: np.ndarray, reach: np.ndarray | float) -> np.ndarray:
        """The best point found within `reach` of `start` in each parameter."""
        return self.search(cost, start - reach, start + reach, start)
