"""A hash table of the best cut of each column at each node, shared by all trees of a search.

A node's path from the root decides its rows, so a column's best cut there is the same whichever
other columns a tree may use. Threads share the table without a lock. An entry that was overwritten
or torn fails its checksum and is worked out again, so scores do not depend on the threads. The
checksum has 55 bits: a wrong entry passes less than once in 10^13 look-ups.
"""

import numpy as np

from swarmids.classifiers.trees.kernels.bits import (
    index,
    kernel,
    signed,
)

CUT_BITS = np.uint64(511)  # of a memo entry's first word


@kernel
def extend_path(key: np.uint64, step: int) -> np.uint64:
    """The hash of a path with one more step: SplitMix64 (Steele, Lea and Flood 2014)."""
    key += np.uint64(step + 1) * np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@kernel
def remember(memo: np.ndarray, path: np.uint64, column: int, score: float, cut: int) -> None:
    """Overwrite an entry with a checksum of the path, column and score, the cut, and the score."""
    entry, bits = (path + index(column)) & index(len(memo) - 1), np.float64(score).view(np.uint64)
    memo[entry, 0] = extend_path(path ^ bits, column) & ~CUT_BITS | np.uint64(cut + 1)
    memo[entry, 1] = bits


@kernel
def recall(memo: np.ndarray, path: np.uint64, column: int) -> tuple[bool, float, int]:
    """Whether this column's scan at this node is remembered, and if so its score and cut."""
    entry = (path + index(column)) & index(len(memo) - 1)
    checksum, bits = memo[entry, 0], memo[entry, 1]
    known = (checksum ^ extend_path(path ^ bits, column)) <= CUT_BITS
    return known, np.uint64(bits).view(np.float64), signed(checksum & CUT_BITS) - 1


# Digest of the files it calls: 810c7619
