"""A filter: features are ranked without a classifier."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from swarmids.search.optimizer import SubsetSearch


@dataclass(kw_only=True)
class Filter(SubsetSearch):
    """A filter by mutual information: `filter`. It searches subsets only.

    It ranks the features by their mutual information with the class, and scores the first k for
    every k that the budget allows. It has no settings.

    Examples
    --------
    >>> from swarmids import SwarmSelector
    >>> X = np.random.default_rng(0).random((200, 6))
    >>> selector = SwarmSelector(optimizer=Filter(), max_evaluations=60)
    >>> selector.fit(X, X[:, 2] > 0.5).get_support(indices=True)
    array([2])
    """

    def steps(self) -> Iterator[np.ndarray]:
        sizes = self.space.sizes(self.task.budget - self.spent)
        yield self.space.prefixes(self.space.ranking(), sizes)

    def cut_short(self) -> bool:
        return self.lacks_budget_for_each_size()
