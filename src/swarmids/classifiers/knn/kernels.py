"""A k-d tree in which many copies of a record are one point, and a scan that stands in for it.

A point's kind is its row of `tallies`, which counts its records by class. The first rows stand
for a single record of each class.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

LEAF_SIZE = 64
LANES = 8  # a leaf is padded to a multiple of this many points, for vector instructions
SAMPLED = 24  # rows that choose a node's split
# A node's row: its first child (0 in a leaf), the column it splits, its points, and its one class.
CHILD, COLUMN, START, END, CLASS = range(5)
MIXED = -1
MISMATCH = np.float32(2)  # the squared distance between two categories
FAR = np.float32(1e30)

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class KDTree(NamedTuple):
    nodes: np.ndarray
    boxes: np.ndarray  # (nodes, 2, columns): the least and greatest values below each node
    cells: np.ndarray  # leaf after leaf, and in a leaf column after column
    kinds: np.ndarray
    tallies: np.ndarray
    sizes: np.ndarray  # the sum of each tally
    is_text: np.ndarray


class Nearest(NamedTuple):
    """A row for each query: the squared distances and kinds of its nearest points, in order."""

    squares: np.ndarray
    kinds: np.ndarray

    @staticmethod
    def none(queries: int, k: int) -> "Nearest":
        return Nearest(np.full((queries, k), FAR), np.zeros((queries, k), np.int64))


@kernel
def _widest(points: np.ndarray, rows: np.ndarray, step: int) -> tuple[int, float]:
    """The column in which every `step`th row varies most (-1 if in none), and a value to cut at."""
    column, cut, widest = -1, 0.0, -1.0
    for j in range(len(points)):
        low = high = points[j, rows[0]]
        total = squares = count = 0.0
        for i in range(0, len(rows), step):
            value = points[j, rows[i]]
            low, high = min(low, value), max(high, value)
            total, squares, count = total + value, squares + np.float64(value) ** 2, count + 1
        spread = max(squares - total * total / count, 0.0)
        if low < high and spread > widest:
            column, widest = j, spread
            cut = total / count if low <= total / count < high else low
    return column, cut


@kernel
def _split_up(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The nodes, each with its range of the reordered rows. Only copies make a leaf too large."""
    nodes, used, node = np.zeros((2 * len(rows), 5), np.int32), 1, 0
    nodes[0, END], spare = len(rows), np.empty(len(rows) + 1, np.uint32)
    while node < used:
        start, end = nodes[node, START], nodes[node, END]
        own, column, cut = rows[start:end], -1, 0.0
        for step in (len(own) // SAMPLED, 1):
            if column < 0 and len(own) > LEAF_SIZE:
                column, cut = _widest(points, own, step)
        if column >= 0:
            left = right = np.uintp(0)
            for row in own:
                own[left], spare[right] = row, row
                goes_left = points[column, row] <= cut
                left, right = left + np.uintp(goes_left), right + np.uintp(not goes_left)
            for i in range(right):
                own[left + i] = spare[i]
            nodes[node, CHILD], nodes[node, COLUMN] = used, column
            nodes[used, START], nodes[used, END] = start, start + np.int64(left)
            nodes[used + 1, START], nodes[used + 1, END] = start + np.int64(left), end
            used += 2
        node += 1
    return nodes[:used].copy()


@kernel
def build(points: np.ndarray, labels: np.ndarray, n_classes: int) -> tuple[np.ndarray, ...]:
    """The fields of a `KDTree`, but for the last."""
    width, rows = len(points), np.arange(len(labels)).astype(np.uint32)
    nodes = _split_up(points, rows)
    room = len(rows) + LANES * len(nodes)
    cells, kinds = np.empty(room * width, np.float32), np.empty(room, np.int64)
    boxes = np.empty((len(nodes), 2, width), np.float32)
    tallies = np.zeros((n_classes + len(rows) // LEAF_SIZE, n_classes))
    sizes, used, n_kinds = np.ones(len(tallies)), 0, n_classes
    for k in range(n_classes):
        tallies[k, k] = 1
    for node in range(len(nodes) - 1, -1, -1):
        child, own = nodes[node, CHILD], rows[nodes[node, START] : nodes[node, END]]
        if child:
            for j in range(width):
                boxes[node, 0, j] = min(boxes[child, 0, j], boxes[child + 1, 0, j])
                boxes[node, 1, j] = max(boxes[child, 1, j], boxes[child + 1, 1, j])
            agree = nodes[child, CLASS] == nodes[child + 1, CLASS]
            nodes[node, CLASS] = nodes[child, CLASS] if agree else MIXED
            continue
        nodes[node, CLASS] = labels[own[0]]
        for row in own:
            if labels[row] != labels[own[0]]:
                nodes[node, CLASS] = MIXED
        if len(own) > LEAF_SIZE:
            for row in own:
                tallies[n_kinds, labels[row]] += 1
            kinds[used], sizes[n_kinds], own = n_kinds, len(own), own[:1]
            n_kinds += 1
        else:
            for i in range(len(own)):
                kinds[used + i] = labels[own[i]]
        padded = -(-len(own) // LANES) * LANES
        for j in range(width):
            low = high = points[j, own[0]]
            for i in range(padded):
                value = points[j, own[min(i, len(own) - 1)]]
                cells[used * width + j * padded + i] = value
                low, high = min(low, value), max(high, value)
            boxes[node, 0, j], boxes[node, 1, j] = low, high
        nodes[node, START], nodes[node, END] = used, used + len(own)
        used += padded
    return nodes, boxes, cells, kinds, tallies, sizes


@njit(cache=True, nogil=True, inline="always")
def _insert(
    nearest: Nearest, query: int, square: float, kind: int, sizes: np.ndarray
) -> np.float32:
    """Put a point among a query's nearest. Gives the squared distance that holds k records."""
    squares, kinds = nearest
    place = k = squares.shape[1]
    while place and squares[query, place - 1] > square:
        place -= 1
        if place + 1 < k:
            squares[query, place + 1] = squares[query, place]
            kinds[query, place + 1] = kinds[query, place]
    if place < k:
        squares[query, place], kinds[query, place] = square, kind
    last, records = 0, sizes[kinds[query, 0]]
    while records < k:
        last += 1
        records += sizes[kinds[query, last]]
    return squares[query, last]


@kernel
def search(tree: KDTree, queries: np.ndarray, nearest: Nearest, class_only: bool) -> int:
    """Fill in each query's nearest points. Gives how many points were looked at.

    With `class_only`, while all those found are of one class, nodes of just that class wait:
    they matter only if a point of another class turns out to be near too.
    """
    nodes, boxes, cells, kinds, tallies, sizes, is_text = tree
    width, k, visited = len(is_text), nearest.kinds.shape[1], 0
    # Codes differ by at least one, so a stretch and a cap make all their differences alike.
    stretch, caps = np.ones(width, np.float32), np.full(width, FAR)
    for j in range(width):
        if is_text[j]:
            stretch[j], caps[j] = MISMATCH, MISMATCH
    waiting, floors = np.empty(len(nodes) + 1, np.int64), np.empty(len(nodes) + 1, np.float32)
    deferred, sums = np.empty(len(nodes) + 1, np.int64), np.empty(LEAF_SIZE, np.float32)
    for q in range(len(queries)):
        radius, unanimous, n_deferred = FAR, MIXED, 0
        waiting[0], floors[0], pending = 0, 0, 1
        while pending or (n_deferred and unanimous == MIXED):
            if n_deferred and unanimous == MIXED:
                n_deferred -= 1
                node = deferred[n_deferred]
            else:
                pending -= 1
                node = waiting[pending]
                if floors[pending] >= radius:
                    continue
            if unanimous != MIXED and nodes[node, CLASS] == unanimous:
                deferred[n_deferred] = node
                n_deferred += 1
                continue
            floor = np.float32(0)
            for j in range(width if radius < FAR else 0):
                gap = max(boxes[node, 0, j] - queries[q, j], queries[q, j] - boxes[node, 1, j])
                floor += min((max(gap, np.float32(0)) * stretch[j]) ** 2, caps[j])
            if floor >= radius:
                continue
            child, j = nodes[node, CHILD], nodes[node, COLUMN]
            if child:
                left, right = (
                    queries[q, j] - boxes[child, 1, j],
                    boxes[child + 1, 0, j] - queries[q, j],
                )
                waiting[pending], waiting[pending + 1] = (
                    child + (left <= right),
                    child + (left > right),
                )
                floors[pending] = min((max(left, right) * stretch[j]) ** 2, caps[j])
                floors[pending + 1] = floor
                pending += 2
                continue

            start, count = nodes[node, START], nodes[node, END] - nodes[node, START]
            padded = np.uintp(-(-count // LANES) * LANES)
            sums[:] = 0
            for j in range(width):
                value, factor, cap = queries[q, j], stretch[j], caps[j]
                first = np.uintp(start * width + j * np.int64(padded))
                for i in range(padded):
                    sums[i] += min(((cells[first + i] - value) * factor) ** 2, cap)
            visited += count
            for i in range(count):
                if sums[i] < radius:
                    radius = _insert(nearest, q, sums[i], kinds[start + i], sizes)
            if class_only and radius < FAR:
                unanimous = nodes[node, CLASS] if unanimous == MIXED else unanimous
                for i in range(k if unanimous != MIXED else 0):
                    kind = nearest.kinds[q, i]
                    if nearest.squares[q, i] <= radius and tallies[kind, unanimous] < sizes[kind]:
                        unanimous = MIXED
                        break
    return visited


@kernel
def scan(
    squares: np.ndarray, query_codes: np.ndarray, codes: np.ndarray, labels: np.ndarray,
    sizes: np.ndarray, nearest: Nearest,
) -> None:  # fmt: skip
    """Offer each query these points, given their squared distances in all but the text columns."""
    for q in range(len(squares)):
        row, radius = squares[q], nearest.squares[q, -1]
        for j in range(len(codes)):
            code = query_codes[q, j]
            for i in range(len(row)):
                row[i] += MISMATCH * np.float32(codes[j, i] != code)
        nearer = np.int32(0)
        for i in range(len(row)):  # this loop vectorises, and mostly spares the next
            nearer = np.int32(nearer + (row[i] < radius))
        for i in range(len(row) if nearer else 0):
            if row[i] < radius:
                radius = _insert(nearest, q, row[i], labels[i], sizes)


@kernel
def count_votes(
    nearest: Nearest, tallies: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    queries, k = nearest.kinds.shape
    votes, distance = np.zeros((queries, tallies.shape[1])), np.zeros(queries)
    for q in range(queries):
        place, records = 0, 0.0
        while records < k:
            kind = nearest.kinds[q, place]
            taken = min(sizes[kind], k - records)
            for label in range(tallies.shape[1]):
                votes[q, label] += taken * tallies[kind, label] / sizes[kind]
            distance[q] += taken / k * np.sqrt(max(nearest.squares[q, place], 0.0))
            place, records = place + 1, records + sizes[kind]
        distance[q] += 1e-4 / records  # of two exact matches, the one seen more often is nearer
    return votes, distance
