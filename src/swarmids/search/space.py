"""Where optimizers search. Every problem is the box [-1, 1]^D, whatever the user's bounds.

On a subset problem the positive coordinates of a position are its subset.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb

import numpy as np


def corners(masks: np.ndarray) -> np.ndarray:
    """The corners of the box that spell these subsets."""
    return np.where(masks, 1.0, -1.0)


@dataclass(frozen=True)
class Box:
    dimensions: int

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return 2 * rng.random((count, self.dimensions)) - 1

    def repair(self, positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The nearest positions that may be scored."""
        return np.minimum(np.maximum(positions, -1.0), 1.0)


@dataclass(frozen=True)
class Subsets(Box):
    """Subsets of `smallest` to `largest` features."""

    smallest: int
    largest: int
    relevance: Callable[[], np.ndarray]  # how promising each feature looks alone
    losses: Callable[[np.ndarray], np.ndarray]  # for scored masks, a row each: the error, and so on
    prices: np.ndarray | None = None  # of each feature; by default 1

    def repair(self, positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A subset of the wrong size loses its lowest coordinates, or gains its highest."""
        positions = super().repair(positions, rng)
        sizes = (positions > 0).sum(axis=1)
        wanted = sizes.clip(self.smallest, self.largest)
        for row in np.flatnonzero(sizes != wanted):
            order = np.lexsort((rng.random(self.dimensions), -positions[row]))
            positions[row] = -np.abs(positions[row])
            kept = order[: wanted[row]]
            positions[row, kept] = np.maximum(-positions[row, kept], np.finfo(float).eps)
        return positions

    def count(self, ceiling: int) -> int:
        """How many subsets there are, or `ceiling` if that is fewer."""
        total = 0
        for size in range(self.smallest, self.largest + 1):
            total += comb(self.dimensions, size)
            if total >= ceiling:
                return ceiling
        return total

    def ranking(self) -> np.ndarray:
        """The features, the most relevant first."""
        return np.argsort(-self.relevance(), kind="stable")

    def prefixes(self, order: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """For each size, the mask of that many features from the start of `order`."""
        return np.argsort(order) < sizes[:, None]

    def sizes(self, most: int) -> np.ndarray:
        """Up to `most` allowed sizes, rising. If some must be skipped, they are large ones."""
        span = self.largest - self.smallest + 1
        if span <= most:
            return self.smallest + np.arange(span)
        steps = np.geomspace(1, span - most + 1, most).round().astype(int) - 1
        return self.smallest + np.arange(most) + steps

    def within(self, mask: np.ndarray) -> "Subsets":
        """The subsets of this subset."""
        size = int(mask.sum())
        return Subsets(
            size,
            self.smallest,
            size,
            lambda: self.relevance()[mask],
            lambda masks: self.losses(widen(masks, mask, False)),
            None if self.prices is None else self.prices[mask],
        )


def widen(rows: np.ndarray, mask: np.ndarray, fill: float) -> np.ndarray:
    """Rows over the features of `mask`, as rows over all features."""
    wide = np.full((len(rows), len(mask)), fill, dtype=rows.dtype)
    wide[:, mask] = rows
    return wide
