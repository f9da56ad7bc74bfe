"""Running fitted trees on binned records.

The records go down a tree together, which leaves no branch to mispredict. Those at a node are a
sparse bitset: pairs of a word's first record and its 64 bits, without the empty words. One vector
comparison parts a whole word.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from swarmids.classifiers.trees.kernels.bits import at_most, index, inlined, kernel, signed
from swarmids.classifiers.trees.kernels.nodes import CHILD, CUT, FEATURE, LEAF

FIRST, BITS = range(2)
SORTED_FROM = 1024  # records; fewer fill too few words for their order to matter


def vote(
    by_column: np.ndarray, nodes: np.ndarray, roots: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The sum over the trees of each record's class shares."""
    columns, count = by_column.shape
    bins = np.zeros(by_column.size + 64, np.uint8)  # a word may reach past the last record
    bins[:-64] = by_column.ravel()
    if count < SORTED_FROM or columns > len(roots):
        return _sum_shares(bins, count, nodes, roots, shares)
    # Records that share a leaf of one tree mostly stay together in the others. Side by side they
    # fill fewer words, which is worth a pass over the columns where the trees outnumber those.
    leaves = _find_leaves(bins, count, nodes, roots[0], np.True_)[:count]
    order = np.argsort(leaves.astype(np.uint16), kind="stable")
    by_column.take(order, axis=1, out=bins[:-64].reshape(columns, count), mode="clip")
    places = np.empty_like(order)
    places[order] = np.arange(count)
    return _sum_shares(bins, count, nodes, roots, shares).take(places, axis=0)


@kernel
def _sum_shares(
    bins: np.ndarray, count: int, nodes: np.ndarray, roots: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    n_classes = index(shares.shape[1])
    votes = np.zeros((count, shares.shape[1]))
    for root in roots:
        leaves = _find_leaves(bins, count, nodes, root, np.False_)
        if n_classes == 1:  # boosted trees, whose loop is quicker without the test for a pure leaf
            for i in range(index(count)):
                votes[i, 0] += shares[index(leaves[i]), 0]
            continue
        for i in range(index(count)):
            share = index(leaves[i])
            if share < n_classes:
                votes[i, share] += 1
            else:
                for k in range(n_classes):
                    votes[i, k] += shares[share, k]
    return votes


@kernel
def _find_leaves(
    bins: np.ndarray, count: int, nodes: np.ndarray, root: int, numbered: np.bool_
) -> np.ndarray:
    """Each record's leaf, as its row of shares or, if `numbered`, its place in the walk."""
    n_words = (count + 63) // 64
    leaves = np.zeros(64 * n_words, np.int32)
    # The bitsets of the nodes that wait, end to end. No record is in two, so they fit.
    words, spare = np.empty((count + 1, 2), np.int64), np.empty((n_words + 1, 2), np.int64)
    for w in range(n_words):
        words[w, FIRST], words[w, BITS] = 64 * w, -1
    if count % 64:
        words[n_words - 1, BITS] = ~(-1 << count % 64)
    stack = np.empty((count + 1, 3), np.int64)
    stack[0, 0], stack[0, 1], stack[0, 2] = root, 0, n_words
    depth, place = 1, 0
    while depth:
        depth -= 1
        node, low, high = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        while nodes[node, FEATURE] != LEAF:
            start, cut = nodes[node, FEATURE] * count, nodes[node, CUT]
            middle, high = _split(words, low, high, bins, start, cut, spare)
            node = nodes[node, CHILD]
            if low < middle < high:
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = node, low, middle
                depth += 1
            if middle < high:
                node, low = node + 1, middle
        leaf = np.int32(place if numbered else nodes[node, CHILD])
        for w in range(index(low), index(high)):
            _fill(leaves, words[w, FIRST], words[w, BITS], leaf)
        place += 1
    return leaves


@inlined
def _split(
    words: np.ndarray, low: int, high: int, bins: np.ndarray, start: int, cut: int,
    spare: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """Replace a bitset by those of its left and right child. Gives where each ends."""
    left, right = index(low), index(0)
    limit, reachable = np.uint8(min(cut, 255)), -signed(cut >= 0)  # a file may hold any cut
    for w in range(index(low), index(high)):
        first, bits = words[w, FIRST], words[w, BITS]
        goes_left = bits & reachable & at_most(bins, index(start + first), limit)
        words[left, FIRST], words[left, BITS] = first, goes_left
        spare[right, FIRST], spare[right, BITS] = first, bits ^ goes_left
        left += index(goes_left != 0)
        right += index(goes_left != bits)
    for w in range(right):
        words[left + w, FIRST], words[left + w, BITS] = spare[w, FIRST], spare[w, BITS]
    return signed(left), signed(left + right)


def _masked_fill(context: Any, array: Any, first: Any, bits: Any, value: Any) -> Any:
    """Set those of 64 places from `first` whose bit is set, by what vectors the CPU has."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = ir.VectorType(ir.IntType(32), 64)
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), lanes.as_pointer())
        mask = builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), 64))
        one = builder.insert_element(lanes(None), arguments[3], ir.IntType(32)(0))
        each = builder.shuffle_vector(one, one, lanes(None))
        builder.store(builder.select(mask, each, builder.load(address, align=4)), address, align=4)

    return types.void(array, types.int64, types.int64, types.int32), generate


_fill: Any = intrinsic(_masked_fill)

# Digest of the files it calls: da43a3fe
