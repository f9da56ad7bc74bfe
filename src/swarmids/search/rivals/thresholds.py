"""SFSM and RFSM, the two selection methods of the MABC-EPSO paper.

Both keep what reaches thresholds of accuracy and detection rate, which are a subset's losses here.
Like every search they return the fittest subset that they scored. With `strict` they return the
one that the paper's rule names, even if another was fitter.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from swarmids.search.optimizer import SubsetSearch, Task


@dataclass(kw_only=True)
class ThresholdMethod(SubsetSearch):
    strict: bool = False

    def start(self, task: Task) -> None:
        super().start(task)
        self.named: np.ndarray | None = None

    def verdict(self) -> np.ndarray | None:
        return self.named if self.strict else None

    def losses(self) -> np.ndarray:
        return np.nan_to_num(self.space.losses(self.masks), nan=np.inf)


@dataclass(kw_only=True)
class SingleFeature(ThresholdMethod):
    """Score each feature alone, and keep those that do as well as the median one on every loss.

    A budget too small for all features goes to the most relevant.
    """

    def steps(self) -> Iterator[np.ndarray]:
        space = self.space
        features = space.ranking()[: max(self.task.budget - self.spent - 1, 1)]
        yield features[:, None] == np.arange(space.dimensions)
        losses = self.losses()
        passed = (losses <= np.median(losses, axis=0)).all(axis=1)
        order = np.lexsort((losses[:, 0], ~passed))
        size = np.clip(passed.sum(), max(space.smallest, 1), space.largest)
        yield np.isin(np.arange(space.dimensions), features[order[:size]])[None]

    def learn(self, costs: np.ndarray) -> None:
        super().learn(costs)
        self.named = self.masks[costs.argmin()]

    def cut_short(self) -> bool:
        return self.task.budget - len(self.task.opening) <= self.space.dimensions


@dataclass(kw_only=True)
class RandomRemoval(ThresholdMethod):
    """Drop one random feature at a time, and keep the most accurate of the subsets that do as
    well as the whole on every loss; of equals, the smallest.

    A budget too small for every step skips some of the large subsets.
    """

    def steps(self) -> Iterator[np.ndarray]:
        sizes = self.space.sizes(self.task.budget - self.spent)[::-1]
        yield self.space.prefixes(self.rng.permutation(self.space.dimensions), sizes)

    def learn(self, costs: np.ndarray) -> None:
        super().learn(costs)
        losses = self.losses()
        passed = np.flatnonzero((losses <= losses[0]).all(axis=1))[::-1]
        self.named = self.masks[passed[losses[passed, 0].argmin()]]

    def cut_short(self) -> bool:
        return self.lacks_budget_for_each_size()
