"""A forest's tree: grown on weighted rows, from a few random features at each node."""

from typing import NamedTuple

import numpy as np

from swarmids.classifiers.trees.kernels.bits import (
    Span,
    index,
    kernel,
    lowest_bit,
    signed,
)
from swarmids.classifiers.trees.kernels.histograms import (
    COLUMN,
    MARK,
    MARK_ROWS,
    START,
    Histograms,
    best_cut,
    list_classes,
    mark_all,
    subtract,
)
from swarmids.classifiers.trees.kernels.nodes import CHILD, CUT, FEATURE, LEAF, partition

BLOCK = 32  # features counted together, whose cells stay in the fastest cache


class TrainingRows(NamedTuple):
    by_row: np.ndarray
    by_column: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    rows: np.ndarray  # those to train on, reordered so that each node has a span of them


@kernel
def _fill(h: Histograms, among: Span, train: TrainingRows, span: Span) -> None:
    """Count a span of rows into the first histogram."""
    counts, marks, features = h.counts, h.marks, h.features
    by_row, y, weights, rows = train.by_row, train.y, train.weights, train.rows
    mark_each = span[1] - span[0] <= MARK_ROWS
    for first in range(among[0], among[1], BLOCK):
        block = range(index(first), index(min(first + BLOCK, among[1])))
        for i in range(index(span[0]), index(span[1])):
            row = rows[i]
            label, weight = y[row], weights[row]
            for j in block:
                found = index(by_row[row, features[j, COLUMN]])
                counts[0, label, features[j, START] + found] += weight
                if mark_each:
                    word = features[j, MARK] + (found >> index(6))
                    marks[0, word] |= 1 << signed(found & index(63))
    if not mark_each:
        for j in range(among[0], among[1]):
            mark_all(marks, signed(0), features, j)


@kernel
def _sum_left(h: Histograms, slot: int, j: int, cut: int, present: int, sums: np.ndarray) -> None:
    """Each class's weight in a feature's bins up to the cut."""
    counts, marks, features, classes = h.counts, h.marks, h.features, h.classes
    for k in range(len(sums)):
        sums[k] = 0
    for word in range(cut // 64 + 1):
        left = marks[slot, features[j, MARK] + word]
        while left and 64 * word + lowest_bit(left) <= cut:
            cell = features[j, START] + 64 * word + lowest_bit(left)
            left &= left - 1
            for k in range(present):
                sums[classes[k]] += counts[slot, classes[k], cell]


@kernel
def _swap(features: np.ndarray, one: int, other: int) -> None:
    for field in range(4):
        features[one, field], features[other, field] = features[other, field], features[one, field]


@kernel
def _draw(features: np.ndarray, among: Span, state: int) -> int:
    """Bring random features, of those not yet tried, into a span. Gives the generator's state."""
    for j in range(among[0], among[1]):
        state = state * 6364136223846793005 + 1  # Knuth's MMIX multiplier
        _swap(features, j, j + ((state >> 33) & 0x7FFFFFFF) % (len(features) - j))
    return state


@kernel
def grow_random(
    train: TrainingRows, out_of_bag: np.ndarray, h: Histograms, per_split: int, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Grow a tree to full depth, and send the out-of-bag rows down it on the way.

    Each node counts just the `per_split` features that it draws.
    Gives the nodes, the leaves' class shares, and each out-of-bag row's row of those shares.
    """
    rows, features, totals, classes = train.rows, h.features, h.totals, h.classes
    n_classes, n_features, zero = len(classes), len(features), signed(0)
    nodes = np.empty((2 * len(rows), 3), np.int32)
    shares = np.empty((n_classes + len(rows), n_classes), np.float32)
    reached = np.empty(len(train.by_row), np.int32)
    spare = np.empty(max(len(rows), len(out_of_bag)) + 1, np.uint32)
    below, left_totals = np.empty(n_classes), np.empty(n_classes)
    # The smaller child is grown first, so the stack is at most log2(rows) deep. A node's level
    # in it is also its row of `totals`.
    stack = [(zero, zero, len(rows), zero, len(out_of_bag), zero)]
    n_nodes, n_shares = 1, n_classes

    while stack:
        # The first `constant` features cannot split this node, nor any node below it.
        node, low, high, oob_low, oob_high, constant = stack.pop()
        level = len(stack)
        present, size = list_classes(h, level)

        # Find the best split. A constant feature does not count towards `per_split`.
        best, column, cut, tried = -1.0, LEAF, zero, constant
        while present > 1 and tried < min(constant + per_split, n_features):
            among = tried, min(constant + per_split, n_features)
            seed = _draw(features, among, seed)
            _fill(h, among, train, (low, high))
            for j in range(among[0], among[1]):
                score, found = best_cut(h, zero, j, level, present, below)
                earlier = per_split == n_features and features[j, COLUMN] < column
                if score > best or (score == best and earlier):
                    best, column, cut = score, signed(features[j, COLUMN]), found
                    _sum_left(h, zero, j, cut, present, left_totals)
                subtract(h, zero, j, present, zero)
                if found < 0:
                    _swap(features, j, constant)
                    constant += 1
            tried = among[1]

        if column == LEAF:
            share = signed(classes[0])
            if present > 1:
                share, n_shares = n_shares, n_shares + 1
                for k in range(n_classes):
                    shares[share, k] = totals[level, k] / size
            nodes[node, FEATURE], nodes[node, CUT], nodes[node, CHILD] = LEAF, 0, share
            for i in range(index(oob_low), index(oob_high)):
                reached[out_of_bag[i]] = share
            continue

        # Part the rows and the class weights between the children.
        nodes[node, FEATURE], nodes[node, CUT], nodes[node, CHILD] = column, cut, n_nodes
        bins = train.by_column[column]
        middle = partition(rows, low, high, bins, cut, spare)
        oob_middle = partition(out_of_bag, oob_low, oob_high, bins, cut, spare)
        left = (n_nodes, low, middle, oob_low, oob_middle, constant)
        right = (n_nodes + 1, middle, high, oob_middle, oob_high, constant)
        n_nodes += 2
        left_is_small = middle - low <= high - middle
        small, large = (left, right) if left_is_small else (right, left)
        for k in range(n_classes):
            part = left_totals[k] if left_is_small else totals[level, k] - left_totals[k]
            totals[level + 1, k] = part
            totals[level, k] -= part
        stack.append(large)
        stack.append(small)

    for k in range(n_classes):
        for other in range(n_classes):
            shares[k, other] = k == other
    return nodes[:n_nodes].copy(), shares[:n_shares].copy(), reached


# Digest of the files it calls: f2b1c0ca
