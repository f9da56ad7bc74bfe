"""Each feature as one byte per record, so that a tree counts where it would otherwise sort."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from swarmids.classifiers.contract import Instances, check_array
from swarmids.classifiers.trees.edges import BINS, column_edges
from swarmids.support.threads import map_threads, row_blocks

# Edges are learnt from about this many records, evenly spaced, and from all of a rare class.
EDGE_ROWS, RARE_ROWS = 200_000, 2_000
# A text column is sparse past this many categories, if they average fewer records than that.
SPARSE = 32
SPARSE_FOLDS = 5
BLOCK = 256  # records binned together, which stay in the cache


@dataclass(frozen=True)
class Bins:
    """A value's bin is the number of its column's edges that lie below it."""

    edges: np.ndarray  # (columns, BINS), rising, padded with infinity
    missing: np.ndarray  # per column, the value that stands in for a missing or unseen one
    category_values: np.ndarray  # each category's place on its column's axis, column after column
    category_starts: np.ndarray  # where each column's categories start, and the last end

    @property
    def sizes(self) -> np.ndarray:
        return np.isfinite(self.edges).sum(axis=1) + 1

    def apply(self, X: np.ndarray) -> np.ndarray:
        """The bins of these records, with a row for each column."""
        return _bin(X, self.edges, self.missing, self.category_values, self.category_starts)

    def check(self, levels: np.ndarray) -> None:
        check_array("edges", self.edges, np.float64, len(levels), BINS)
        check_array("missing", self.missing, np.float64, len(levels))
        check_array("category_values", self.category_values, np.float64, int(levels.sum()))
        check_array("category_starts", self.category_starts, np.int64, len(levels) + 1)
        if not np.array_equal(self.category_starts, np.cumsum([0, *levels])):
            raise ValueError("the bins are for other categories than the columns have")


def learn_bins(data: Instances, jobs: int = 1) -> tuple[Bins, np.ndarray]:
    """The bins, and the sample in them with a row for each column."""
    X, levels = data.X, data.levels
    is_rare = (np.bincount(data.y) < RARE_ROWS)[data.y]
    spaced = np.arange(len(X)) % -(-len(X) // EDGE_ROWS) == 0
    learnt_from = slice(None) if spaced.all() else np.flatnonzero(spaced | is_rare)
    edges = np.full((len(levels), BINS), np.inf)
    missing = np.zeros(len(levels))
    places = [np.empty(0)] * len(levels)
    unleaked = {}

    def learn(column: int, values: np.ndarray) -> None:
        if levels[column]:
            codes = np.nan_to_num(X[:, column], nan=levels[column]).astype(np.int64)
            table, own = _category_places(data, codes, int(levels[column]))
            places[column], missing[column] = table[:-1], table[-1]
            if own is not None:
                unleaked[column] = own
            cuts, _ = column_edges(table[codes] if own is None else own, data.y)
        else:
            cuts, missing[column] = column_edges(values, data.y[learnt_from])
        edges[column, : len(cuts)] = cuts

    def learn_block(block: slice) -> None:
        for column, values in enumerate(X[learnt_from, block].T.copy(), block.start):
            learn(column, values)

    # Eight numbers share a cache line, so eight columns cost no more to fetch than one.
    map_threads(learn_block, row_blocks(len(levels), 8), jobs)
    bins = Bins(edges, missing, np.concatenate(places), np.cumsum([0, *levels]))
    binned = np.hstack(map_threads(lambda rows: bins.apply(X[rows]), row_blocks(len(X)), jobs))
    for column, values in unleaked.items():
        binned[column] = np.searchsorted(edges[column], values)
    return bins, binned


def _category_places(
    data: Instances, codes: np.ndarray, level: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """Set categories on a line, near those with a like mix of classes. The last is `missing`.

    In a sparse column a record's own label would decide its category's place, and leak. There
    the training records also get places of their own, each worked out without its fold.
    """

    def counted(rows: np.ndarray | slice) -> np.ndarray:
        cells = codes[rows] * data.n_classes + data.y[rows]
        return np.bincount(cells, minlength=(level + 1) * data.n_classes).reshape(level + 1, -1)

    def shares(counts: np.ndarray) -> np.ndarray:
        return (counts + prior) / (counts.sum(axis=1, keepdims=True) + 1) - prior

    counts = counted(slice(None))
    prior = counts.sum(axis=0) / len(codes)
    mix = shares(counts)
    # The first principal axis of the mixes (Coppersmith, Hong and Hosking 1999).
    axis = np.linalg.eigh(mix.T @ (mix * counts.sum(axis=1, keepdims=True)))[1][:, -1]
    axis *= np.sign(axis[np.abs(axis).round(9).argmax()])
    table = (mix @ axis).round(12)
    if level <= SPARSE or len(codes) >= SPARSE * level:
        # Ranks, so that categories with the same mix can still be told apart.
        return table.argsort(kind="stable").argsort().astype(np.float64), None
    # Copies share a fold, unless a category's records are all copies and it would be left nothing.
    groups = data.groups
    fold = (groups if groups.max() > 2 * level else np.arange(len(codes))) % SPARSE_FOLDS
    without = np.array([shares(counts - counted(fold == k)) @ axis for k in range(SPARSE_FOLDS)])
    return table, without[fold, codes].round(12)


@njit(cache=True, nogil=True)
def _bin(
    X: np.ndarray, edges: np.ndarray, missing: np.ndarray, places: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    rows, columns = X.shape
    binned = np.empty((columns, rows), np.uint8)
    values, found, others = np.empty(BLOCK), np.empty(BLOCK, np.uint32), np.empty(BLOCK, np.uint32)
    usual = [np.searchsorted(edges[column, :-1], missing[column]) for column in range(columns)]
    for first in range(0, rows, BLOCK):
        block = X[first : first + BLOCK]
        for column in range(columns):
            level, count = starts[column + 1] - starts[column], np.uintp(0)
            own, out = edges[column], binned[column, first : first + BLOCK]
            # The stand-in for a missing value is as a rule the median, and in traffic most values
            # share its bin. Only the others are searched for.
            low, high = own[usual[column] - 1] if usual[column] else -np.inf, own[usual[column]]
            out[:] = usual[column]
            for i in range(len(block)):
                value = block[i, column]
                if level:
                    value = places[starts[column] + int(value)] if 0 <= value < level else np.nan
                values[count], others[count] = value, i
                count += np.uintp((value <= low) | (value > high))
            found[:] = 0
            # A binary search, one step for all the rows at a time: no branch to mispredict.
            step = np.uint32(BINS // 2)
            while step:
                if own[step - 1] < np.inf:
                    last = np.uint32(step - 1)
                    for k in range(count):
                        found[k] += step * (own[found[k] + last] < values[k])
                step = np.uint32(step // 2)
            for k in range(count):
                out[others[k]] = found[k]
    return binned
