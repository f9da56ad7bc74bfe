"""The search for neighbours: by a k-d tree or, where that would prune little, by BLAS."""

import numpy as np

from swarmids.classifiers.knn.kernels import KDTree, Nearest, build, count_votes, scan, search
from swarmids.support.blas import one_blas_thread
from swarmids.support.threads import row_blocks

MOST_COLUMNS = 150  # for a tree
PROBES = 16
# A tree that visits more than this share of the points is slower than multiplying by them all.
MOST_VISITED = 0.1


class Neighbours:
    """Labelled points, given as float32 with a row for each column."""

    def __init__(
        self, points: np.ndarray, is_text: np.ndarray, labels: np.ndarray, n_classes: int, k: int
    ) -> None:
        self.is_text, self.labels, self.k = is_text, labels, min(k, len(labels))
        self.tree = _useful_tree(points, is_text, labels, n_classes, self.k)
        self.tallies = self.tree.tallies if self.tree else np.eye(n_classes)
        self.sizes = self.tree.sizes if self.tree else np.ones(n_classes)
        if not self.tree:
            # With the squared lengths as one more row, one product ranks the points.
            self.factors = points.take(np.append(np.flatnonzero(~is_text), 0), axis=0)
            numbers = self.factors[:-1]
            numbers -= np.float32(0.5)
            self.factors[-1] = np.einsum("ji,ji->i", numbers, numbers)
            self.codes = points[is_text]

    def votes(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each query's k votes by class, and its voters' mean distance.

        Many copies of a point share the votes that are left in proportion to their classes.
        """
        return count_votes(self._nearest(queries, False), self.tallies, self.sizes)

    def likeliest(self, queries: np.ndarray) -> np.ndarray:
        """The class with the most votes, which can often be told without finding the voters."""
        votes, _ = count_votes(self._nearest(queries, True), self.tallies, self.sizes)
        return votes.argmax(axis=1)

    def _nearest(self, queries: np.ndarray, class_only: bool) -> Nearest:
        nearest = Nearest.none(len(queries), self.k)
        if self.tree:
            search(self.tree, queries, nearest, class_only)
            return nearest
        with one_blas_thread():
            for rows in row_blocks(len(queries), 512):
                self._scan(queries[rows], Nearest(nearest.squares[rows], nearest.kinds[rows]))
        return nearest

    def _scan(self, queries: np.ndarray, nearest: Nearest) -> None:
        numbers = queries.compress(~self.is_text, axis=1) - np.float32(0.5)
        codes = queries[:, self.is_text].copy()
        factors = np.column_stack([-2 * numbers, np.ones(len(queries), np.float32)])
        for part in row_blocks(len(self.labels), 1024):
            squares = factors @ self.factors[:, part]
            scan(squares, codes, self.codes[:, part].copy(), self.labels[part], self.sizes, nearest)
        nearest.squares[:] += np.einsum("ij,ij->i", numbers, numbers)[:, None]


def _useful_tree(
    points: np.ndarray, is_text: np.ndarray, labels: np.ndarray, n_classes: int, k: int
) -> KDTree | None:
    """A k-d tree, or None if trial queries show that brute force would be faster."""
    if len(points) > MOST_COLUMNS:
        return None
    tree = KDTree._make([*build(points, labels, n_classes), is_text])
    probes = points[:, :: len(labels) // PROBES + 1].T.copy()
    visited = search(tree, probes, Nearest.none(len(probes), k + 1), False) / len(probes)
    return tree if visited <= max(MOST_VISITED * len(labels), 1000) else None
