"""A filter: features are ranked without a classifier."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from swarmids.search.optimizer import SubsetSearch


@dataclass(kw_only=True)
class Filter(SubsetSearch):
    """Score the k most relevant features, for every k that the budget allows."""

    def steps(self) -> Iterator[np.ndarray]:
        sizes = self.space.sizes(self.task.budget - self.spent)
        yield self.space.prefixes(self.space.ranking(), sizes)

    def cut_short(self) -> bool:
        return self.lacks_budget_for_each_size()
