"""Each value as its rank in its column, so that the records are sorted once for all trees."""

from typing import NamedTuple

import numpy as np

from swarmids.classifiers.contract import Instances
from swarmids.support.threads import map_threads, row_blocks

MISSING = 0  # the rank of a missing value; a category's rank is its code plus one
# J48 never cuts between numbers that lie closer than this. In a column of tiny or very dense
# values that would leave next to no cuts, so there we allow them all.
GAP = 1e-5
FEWEST_CUTS = 0.1


class Ranked(NamedTuple):
    ranks: np.ndarray  # uint32, a row for each column
    values: np.ndarray  # the number that each rank stands for, column after column
    starts: np.ndarray  # where each column's values start
    gaps: np.ndarray  # per column, how far apart two numbers must lie to be parted
    levels: np.ndarray
    y: np.ndarray
    n_classes: int
    incomplete: np.ndarray  # per record, whether it lacks any value
    xlogx: np.ndarray  # x log2 x for the whole numbers up to the number of records


def rank(data: Instances, jobs: int = 1) -> Ranked:
    count, width = data.X.shape
    ranks = np.empty((width, count), np.uint32)
    values = [np.zeros(1)] * width

    def rank_block(block: slice) -> None:
        for column, cells in enumerate(data.X[:, block].T.copy(), block.start):
            if data.levels[column]:
                ranks[column] = np.nan_to_num(cells + 1, nan=MISSING)
            else:
                values[column] = _rank_numbers(cells, ranks[column])

    map_threads(rank_block, row_blocks(width, 8), jobs)
    gaps = [GAP * ((np.diff(v[1:]) > GAP).sum() >= FEWEST_CUTS * (len(v) - 2)) for v in values]
    whole = np.arange(count + 2.0)
    return Ranked(
        ranks=ranks,
        values=np.concatenate(values),
        starts=np.cumsum([0, *map(len, values)]),
        gaps=np.array(gaps),
        levels=np.array(data.levels, np.int64),
        y=data.y.astype(np.uint32),
        n_classes=int(data.n_classes),
        incomplete=ranks.min(axis=0) == MISSING,
        xlogx=whole * np.log2(np.maximum(whole, 1)),
    )


def _rank_numbers(cells: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Fill in the ranks, and give the value of each."""
    # Most columns of counts are mostly zero, and only the rest needs sorting.
    others = np.flatnonzero((cells != 0) & (cells == cells))
    zeros = cells == 0
    values, places = np.unique(np.append(cells[others], cells[zeros][:1]), return_inverse=True)
    ranks[:] = zeros * np.uint32(np.searchsorted(values, 0) + 1)
    ranks[others] = places[: len(others)] + 1
    return np.append(0.0, values)
