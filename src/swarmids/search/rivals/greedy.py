"""Greedy add-or-drop search."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from swarmids.search.optimizer import SubsetSearch

BATCH = 128


@dataclass(kw_only=True)
class Greedy(SubsetSearch):
    """Greedy search by single additions and removals: `greedy`. It searches subsets only.

    From no features, or from the selector's `start`, it makes the best single change until none
    helps. Where the size is fixed, it starts from the most relevant features, and a change is a
    swap. It has no settings.

    Examples
    --------
    >>> from swarmids import SwarmSelector
    >>> X = np.random.default_rng(0).random((200, 6))
    >>> selector = SwarmSelector(optimizer=Greedy(), max_evaluations=60)
    >>> selector.fit(X, X[:, 2] > 0.5).get_support(indices=True)
    array([2])
    """

    def steps(self) -> Iterator[np.ndarray]:
        space = self.space
        if not self.spent and space.smallest != 1:
            yield space.prefixes(space.ranking(), np.array([space.smallest]))
        seen = {mask.tobytes() for mask in self.masks}
        while True:
            record = self.best_cost
            new = (mask for mask in self._neighbours(self.best > 0) if mask.tobytes() not in seen)
            while batch := list(islice(new, BATCH)):
                seen.update(mask.tobytes() for mask in batch)
                yield np.array(batch)
            if self.best_cost >= record:
                return

    def cut_short(self) -> bool:
        if not len(self.batch):  # its last proposal was empty, so it had finished
            return False
        last_batch_was_cut = not np.array_equal(self.masks, self.batch > 0)
        return last_batch_was_cut or len(self.propose()) > 0

    def _neighbours(self, mask: np.ndarray) -> Iterator[np.ndarray]:
        space = self.space
        inside, outside = np.flatnonzero(mask).tolist(), np.flatnonzero(~mask).tolist()
        changes: Iterable[tuple[int, ...]]
        if len(inside) == space.smallest == space.largest:
            changes = product(inside, outside)
        else:
            adds = outside if len(inside) < space.largest else []
            drops = inside if len(inside) > space.smallest else []
            changes = ((feature,) for feature in (*drops, *adds))
        for change in changes:
            neighbour = mask.copy()
            neighbour[list(change)] = ~mask[list(change)]
            yield neighbour
