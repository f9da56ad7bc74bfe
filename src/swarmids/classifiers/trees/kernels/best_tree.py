"""The tree that tries every feature at each node. A search grows one for each subset.

A node's rows are a bitset, so one vector comparison parts 64 of them, or counts those of a bin.
"""

from typing import NamedTuple

import numpy as np

from swarmids.classifiers.trees.kernels.bits import (
    Span,
    at_most,
    equal,
    index,
    inlined,
    kernel,
    lowest_bit,
    popcount,
    signed,
)
from swarmids.classifiers.trees.kernels.histograms import (
    COLUMN,
    MARK,
    MARK_ROWS,
    SIZE,
    START,
    WORDS,
    Histograms,
    best_cut,
    list_classes,
    mark_all,
    subtract,
)
from swarmids.classifiers.trees.kernels.memo import extend_path, recall, remember
from swarmids.classifiers.trees.kernels.nodes import CHILD, CUT, FEATURE, LEAF

DENSE = 12  # rows in a word, from which it pays to compare all 64 at once
MEMO_ROWS = 32  # a smaller node is scanned sooner than its scans are fetched


class Bitsets(NamedTuple):
    """Sets of rows, each a list of the 64-row words that hold any. A word has rows of one class.

    Validation rows come last, as a class of their own.
    """

    firsts: np.ndarray  # set, entry: the word's first row
    masks: np.ndarray  # set, entry: a bit for each row in the set
    starts: np.ndarray  # set, class: where its entries start, and the last end


@inlined
def _split(
    sets: Bitsets, left: int, right: int, bins: np.ndarray, offset: int, cut: int, sizes: np.ndarray
) -> None:
    """Move the rows whose bin is above `cut` from set `left` to set `right`. Counts those moved."""
    firsts, masks, starts = sets
    one, other = index(left), index(right)
    low, n_left, n_right = index(0), index(0), index(0)
    for k in range(len(sizes)):
        high, moved = index(starts[one, k + 1]), 0
        for i in range(low, high):
            first, mask = firsts[one, i], masks[one, i]
            kept = mask & at_most(bins, index(offset) + first, cut)
            firsts[one, n_left], masks[one, n_left] = first, kept
            firsts[other, n_right], masks[other, n_right] = first, mask ^ kept
            n_left += index(kept != 0)
            n_right += index(kept != mask)
            moved += popcount(mask ^ kept)
        low, starts[one, k + 1], starts[other, k + 1], sizes[k] = high, n_left, n_right, moved


@inlined
def _count(
    h: Histograms,
    slot: int,
    chosen: np.ndarray,
    among: Span,
    bins: np.ndarray,
    sets: Bitsets,
    rows: int,
    size: float,
) -> None:
    """Add the set `rows` to the histograms of a span of `chosen`; if `size` < 0, take it out."""
    counts, marks, features = h.counts, h.marks, h.features
    firsts, masks, starts = sets
    sign, mark_each = 1 if size > 0 else -1, 0 < size <= MARK_ROWS
    at, span, height = index(slot), range(index(among[0]), index(among[1])), index(bins.shape[1])
    for k in range(index(len(h.classes))):
        for i in range(index(starts[rows, k]), index(starts[rows, k + index(1)])):
            first, mask = index(firsts[index(rows), i]), masks[index(rows), i]
            if mark_each or popcount(mask) < DENSE:
                while mask:
                    row = first + index(lowest_bit(mask))
                    mask &= mask - 1
                    for place in span:
                        j = chosen[place]
                        found = index(bins[features[j, COLUMN], row])
                        counts[at, k, features[j, START] + found] += sign
                        if mark_each:
                            word = features[j, MARK] + (found >> index(6))
                            marks[at, word] |= 1 << signed(found & index(63))
                continue
            # Neighbours are alike, so most of them share the first one's bin.
            lowest = first + index(lowest_bit(mask))
            for place in span:
                column, start = features[chosen[place], COLUMN], features[chosen[place], START]
                found = index(bins[column, lowest])
                same = mask & equal(bins, column * height + first, found)
                counts[at, k, start + found] += sign * popcount(same)
                rest = mask ^ same
                while rest:
                    counts[at, k, start + bins[column, first + index(lowest_bit(rest))]] += sign
                    rest &= rest - 1
    if size > MARK_ROWS:
        for place in span:
            mark_all(marks, slot, features, signed(chosen[place]))


@kernel
def _is_open(totals: np.ndarray, level: int, whole: bool) -> bool:
    """Whether a node is worth splitting: it mixes classes, and a validation row reaches it."""
    present = 0
    for k in range(totals.shape[1] - 1):
        present += totals[level, k] > 0
    return present > 1 and (whole or totals[level, -1] > 0)


@kernel
def grow_best(
    bins: np.ndarray,
    sizes: np.ndarray,
    masks: np.ndarray,
    starts: np.ndarray,
    memo: np.ndarray,
    columns: np.ndarray,
    most_cells: int,
    origins: np.ndarray,
    predicted: np.ndarray,
    nodes: np.ndarray,
    leaves: np.ndarray,
) -> int:
    """Grow the Gini tree of these columns, and write each validation row's class to `predicted`.

    `masks` and `starts` are the root's bitset, and `origins` the validation rows' own positions.
    Given room in `nodes`, it grows the whole tree, writes each leaf's class counts to `leaves` and
    gives the number of nodes. Otherwise it grows only the branches that validation rows reach.

    A node's path decides its rows, so a column's best cut there is the same in every tree, and
    `memo` keeps it. From the node where a column is first missed, its histogram is handed down:
    the smaller child is counted, and the larger gets its own by subtraction.
    """
    n_classes, n_features, whole, zero = len(starts) - 2, len(columns), len(nodes) > 0, signed(0)
    features, cells = np.empty((n_features, 4), np.uint32), 0
    for j, column in enumerate(columns):
        features[j, COLUMN], features[j, START] = column, cells
        features[j, SIZE], features[j, MARK] = sizes[column], WORDS * j
        cells += sizes[column]
    # The smaller child is grown first, which bounds the stack. A node's level in the stack is its
    # row of `totals` and of `chosen`, and its histogram's slot.
    depth = int(np.log2(bins.shape[1])) + 2
    inherit = depth * n_classes * cells <= most_cells
    slots = depth if inherit else 1
    totals = np.zeros((depth, n_classes + 1))
    h = Histograms(
        np.zeros((slots, n_classes, cells), np.int32),
        np.zeros((slots, WORDS * n_features), np.int64),
        features,
        totals,
        np.empty(n_classes, np.uint32),
    )
    sets = Bitsets(
        np.empty((depth, len(masks) + 1), np.uint32),
        np.empty((depth, len(masks) + 1), np.int64),
        np.zeros((depth, n_classes + 2), np.int64),
    )
    for k in range(n_classes + 1):
        sets.starts[0, k + 1], count = starts[k + 1], 0
        for i in range(starts[k], starts[k + 1]):
            sets.firsts[0, i], sets.masks[0, i] = 64 * i, masks[i]
            count += popcount(masks[i])
        totals[0, k] = count
    set_of, first_valid = np.arange(depth), 64 * starts[n_classes]
    # A node's first `live` features may still split it, and the first `held` have histograms.
    by_level = np.empty((depth, n_features), np.uint32)
    for j in range(n_features):
        by_level[0, j] = j
    below, moved = np.empty(n_classes), np.empty(n_classes + 1)
    stack = [(zero, extend_path(np.uint64(0), zero), zero, n_features)]
    n_nodes, n_leaves = 1, 0

    while stack:
        node, path, held, live = stack.pop()
        level = len(stack)
        slot, rows, chosen = level * inherit, set_of[level], by_level[level]
        present, size = list_classes(h, level)
        best, column, cut = -1.0, LEAF, zero

        if _is_open(totals, level, whole):
            remembers, inherited, place = size >= MEMO_ROWS and len(memo) > 0, held, held
            while remembers and place < live:
                j = chosen[place]
                known, score, found = recall(memo, path, columns[j])
                if not known:
                    chosen[place], chosen[held] = chosen[held], j
                    held += 1
                elif found < 0:
                    live -= 1
                    chosen[place] = chosen[live]
                    continue
                elif score > best or (score == best and columns[j] < column):
                    best, column, cut = score, columns[j], found
                place += 1
            held = held if remembers else live
            if held > inherited:
                _count(h, slot, chosen, (inherited, held), bins, sets, rows, size)
            for place in range(held - 1, -1, -1):
                j = chosen[place]
                score, found = best_cut(h, slot, signed(j), level, present, below)
                if remembers:
                    remember(memo, path, columns[j], score, found)
                if score > best or (score == best and columns[j] < column):
                    best, column, cut = score, columns[j], found
                if found < 0 or not inherit:
                    subtract(h, slot, signed(j), present, slot)
                    held -= 1
                    chosen[place], chosen[held] = chosen[held], j
                if found < 0:
                    live -= 1
                    chosen[held] = chosen[live]

        if column == LEAF:
            label = 0
            for k in range(n_classes):
                label = k if totals[level, k] > totals[level, label] else label
            low, high = sets.starts[rows, n_classes], sets.starts[rows, n_classes + 1]
            for i in range(low, high if label else low):  # `predicted` starts as zeros
                first, mask = sets.firsts[rows, i] - first_valid, sets.masks[rows, i]
                while mask:
                    predicted[origins[index(first + lowest_bit(mask))]] = label
                    mask &= mask - 1
            if whole:
                nodes[node, FEATURE], nodes[node, CUT] = LEAF, 0
                nodes[node, CHILD] = n_classes + n_leaves
                for k in range(n_classes):
                    leaves[n_leaves, k] = totals[level, k]
                n_leaves += 1
            continue

        # Part the rows. The smaller child goes one level up the stack, and the larger stays.
        if whole:
            nodes[node, FEATURE], nodes[node, CUT], nodes[node, CHILD] = column, cut, n_nodes
        _split(sets, rows, set_of[level + 1], bins, column * bins.shape[1], cut, moved)
        right_size = 0.0
        for k in range(n_classes):
            right_size += moved[k]
        small = signed(2 * right_size < size)  # 1 if it is the right child
        if not small:
            set_of[level], set_of[level + 1] = set_of[level + 1], rows
        for k in range(n_classes + 1):
            totals[level + 1, k] = moved[k] if small else totals[level, k] - moved[k]
            totals[level, k] -= totals[level + 1, k]
        for place in range(live):
            by_level[level + 1, place] = chosen[place]
        for side in (1 - small, small):
            stack.append((n_nodes + side, extend_path(path, 2 * column + side), held, live))
        n_nodes += 2

        # Hand the histograms down to those children that will be split.
        if held:
            small_open = _is_open(totals, level + 1, whole)
            large_open = _is_open(totals, level, whole)
            rows, size = set_of[level + 1], min(right_size, size - right_size)
            if small_open:
                _count(h, slot + 1, chosen, (zero, held), bins, sets, rows, size)
            elif large_open:
                _count(h, slot, chosen, (zero, held), bins, sets, rows, -size)
            if small_open or not large_open:
                for place in range(held):
                    subtract(h, slot + large_open, signed(chosen[place]), present, slot)
    return n_nodes


# Digest of the files it calls: 525a83a0
