"""A node's histograms, and the scan of one for its best cut.

A histogram holds a node's weight for each class, feature and bin. Beside it a bit marks each bin
that may be occupied, so that work follows the node's size and not the number of bins.
"""

from typing import NamedTuple

import numpy as np

from swarmids.classifiers.trees.kernels.bits import (
    index,
    inlined,
    kernel,
    lowest_bit,
    signed,
)

# A row of `Histograms.features`: its column, its first cell, its number of bins, its first mark.
COLUMN, START, SIZE, MARK = range(4)
WORDS = 4  # 64-bit words of marks for a feature's 256 bins
MARK_ROWS = 200  # past this it is cheaper to mark every bin than the bin of each row


class Histograms(NamedTuple):
    counts: np.ndarray  # slot, class, cell
    marks: np.ndarray  # slot, word
    features: np.ndarray
    totals: np.ndarray  # for each level of the stack, its node's weight by class
    classes: np.ndarray  # those present in the current node come first


@inlined
def mark_all(marks: np.ndarray, slot: int, features: np.ndarray, j: int) -> None:
    for word in range(WORDS):
        bins = signed(features[j, SIZE]) - 64 * word
        marks[slot, features[j, MARK] + word] = -1 if bins >= 64 else (1 << max(bins, 0)) - 1


@inlined
def subtract(h: Histograms, slot: int, j: int, present: int, parent: int) -> None:
    """Take a feature's histogram out of the one in slot `parent`. Out of itself, it is blank."""
    counts, marks, features, classes = h.counts, h.marks, h.features, h.classes
    own, other = index(slot), index(parent)
    start, mark = index(features[index(j), START]), index(features[index(j), MARK])
    one, two = classes[0], classes[1]
    for word in range(index(WORDS)):
        left = marks[own, mark + word]
        if parent == slot:
            marks[own, mark + word] = 0
        while left:
            cell = start + index(64) * word + index(lowest_bit(left))
            left &= left - 1
            counts[other, one, cell] -= counts[own, one, cell]
            counts[other, two, cell] -= counts[own, two, cell]
            for k in range(index(2), index(present)):
                counts[other, classes[k], cell] -= counts[own, classes[k], cell]


@inlined
def best_cut(
    h: Histograms, slot: int, j: int, level: int, present: int, below: np.ndarray
) -> tuple[float, int]:
    """A feature's best Gini score and its cut, midway between two occupied bins; -1 if constant."""
    counts, marks, totals, classes = h.counts, h.marks, h.totals, h.classes
    start, mark = signed(h.features[j, START]), signed(h.features[j, MARK])
    best, cut, previous = -1.0, -1, -1
    size, squares_left, squares_right, size_left = 0.0, 0.0, 0.0, 0.0
    for k in range(present):
        below[k] = 0
        size += totals[level, classes[k]]
        squares_right += totals[level, classes[k]] ** 2
    one, other = classes[0], classes[1]
    left_one, total_one, total_other = 0.0, totals[level, one], totals[level, other]
    for word in range(WORDS):
        left = marks[slot, mark + word]
        while left:
            bit = lowest_bit(left)
            left &= left - 1
            current = 64 * word + bit
            cell = index(start + current)
            before, after = size_left, size - size_left
            score = (squares_left * after + squares_right * before) / (before * after)
            if present == 2:  # most nodes, also among many classes; their sums stay in registers
                left_one += counts[index(slot), one, cell]
                size_left += counts[index(slot), one, cell] + counts[index(slot), other, cell]
                left_other = size_left - left_one
                squares_left = left_one**2 + left_other**2
                squares_right = (total_one - left_one) ** 2 + (total_other - left_other) ** 2
            else:
                for k in range(present):
                    weight = float(counts[index(slot), classes[k], cell])
                    squares_left += weight * (2 * below[k] + weight)
                    squares_right += weight * (2 * (below[k] - totals[level, classes[k]]) + weight)
                    below[k] += weight
                    size_left += weight
            if size_left == before:
                marks[slot, mark + word] ^= 1 << bit
                continue
            if score > best:  # never for the first bin, whose score is 0 / 0
                best, cut = score, (previous + current - 1) // 2
            previous = current
    return best, cut


@kernel
def list_classes(h: Histograms, level: int) -> tuple[int, float]:
    """Put a node's classes first in `h.classes`. Gives their number and the node's weight."""
    present, size = 0, 0.0
    for k in range(len(h.classes)):
        h.classes[present] = k
        present += h.totals[level, k] > 0
        size += h.totals[level, k]
    return present, size


# Digest of the files it calls: 810c7619
