"""How a tree is stored, and how a node parts its rows.

A tree is a table of nodes (`FEATURE`, `CUT`, `CHILD`). A record goes to node `CHILD` if its bin is
at most `CUT`, and to the next node if not. A leaf has the feature `LEAF`, and its `CHILD` is a row
of class shares; the first rows stand for the pure leaves, one for each class.
"""

import numpy as np

from swarmids.classifiers.trees.kernels.bits import (
    index,
    kernel,
    signed,
)

FEATURE, CUT, CHILD = range(3)
LEAF = -1


@kernel
def partition(
    rows: np.ndarray, low: int, high: int, bins: np.ndarray, cut: int, spare: np.ndarray
) -> int:
    """Move the rows whose bin is at most `cut` to the front, in order. Gives where they end."""
    left, right = index(low), index(0)
    for i in range(index(low), index(high)):
        row = rows[i]
        goes_left = index(bins[row] <= cut)
        rows[left] = row
        spare[right] = row
        left += goes_left
        right += index(1) - goes_left
    for i in range(right):
        rows[left + i] = spare[i]
    return signed(left)


# Digest of the files it calls: 810c7619
