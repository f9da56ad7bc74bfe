"""Growing and running trees on binned records.

A tree is a table of nodes (`FEATURE`, `CUT`, `CHILD`). A record goes to node `CHILD` if its bin is
at most `CUT`, and to the next node if not. A leaf has the feature `LEAF`, and its `CHILD` is a row
of class shares; the first rows stand for the pure leaves, one for each class.

A histogram holds a node's weight for each class, feature and bin. Beside it a bit marks each bin
that may be occupied, so that work follows the node's size and not the number of bins.

`grow_random` grows a forest's tree from a list of weighted rows. `grow_best` grows the tree that
tries every feature, from a bitset of rows. They share a file because they share the scan for a cut.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

FEATURE, CUT, CHILD = range(3)
LEAF = -1
# A row of `Histograms.features`: its column, its first cell, its number of bins, its first mark.
COLUMN, START, SIZE, MARK = range(4)
WORDS = 4  # 64-bit words of marks for a feature's 256 bins
MARK_ROWS = 200  # past this it is cheaper to mark every bin than the bin of each row
BLOCK = 32  # features counted together, whose cells stay in the fastest cache
DENSE = 12  # rows in a word, from which it pays to compare all 64 at once
MEMO_ROWS = 32  # a smaller node is scanned sooner than its scans are fetched
CUT_BITS = np.uint64(511)  # of a memo entry's first word

kernel = njit(cache=True, nogil=True, error_model="numpy")
# For what runs once a node or more: passing all the arrays would cost as much as the work.
inlined = njit(cache=True, nogil=True, error_model="numpy", forceinline=True)
index: Any = np.uintp  # unsigned, which spares the hot loops a test for negative indices
signed: Any = np.int64  # also for constants, or Numba would compile a callee once for each
Span = tuple[int, int]


class Table(NamedTuple):
    by_row: np.ndarray
    by_column: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    rows: np.ndarray  # those to train on, reordered so that each node has a span of them


class Histograms(NamedTuple):
    counts: np.ndarray  # slot, class, cell
    marks: np.ndarray  # slot, word
    features: np.ndarray
    totals: np.ndarray  # for each level of the stack, its node's weight by class
    classes: np.ndarray  # those present in the current node come first


class Bitsets(NamedTuple):
    """Sets of rows, each a list of the 64-row words that hold any. A word has rows of one class.

    Validation rows come last, as a class of their own.
    """

    firsts: np.ndarray  # set, entry: the word's first row
    masks: np.ndarray  # set, entry: a bit for each row in the set
    starts: np.ndarray  # set, class: where its entries start, and the last end


def _count_trailing_zeros(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(types.int64), generate


def _count_ones(context: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


def _comparison(operator: str) -> Any:
    """`(bins, first, value)` gives a bit for each of 64 bins, by what vectors the CPU has."""

    def compare(context: Any, bins: Any, first: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            lanes, places = (ir.VectorType(ir.IntType(bits), 64) for bits in (8, 32))
            data = context.make_array(bins)(context, builder, arguments[0]).data
            address = builder.bitcast(builder.gep(data, [arguments[1]]), lanes.as_pointer())
            one = builder.insert_element(lanes(None), arguments[2], ir.IntType(32)(0))
            each = builder.shuffle_vector(one, one, places(None))
            found = builder.icmp_unsigned(operator, builder.load(address, align=1), each)
            return builder.bitcast(found, ir.IntType(64))

        return types.int64(bins, types.uintp, types.uint8), generate

    return intrinsic(compare)


_lowest_bit: Any = intrinsic(_count_trailing_zeros)
_ones: Any = intrinsic(_count_ones)
_at_most, _equal = _comparison("<="), _comparison("==")


@kernel
def _partition(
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


@kernel
def _fill(h: Histograms, among: Span, table: Table, span: Span) -> None:
    """Count a span of rows into the first histogram."""
    counts, marks, features = h.counts, h.marks, h.features
    by_row, y, weights, rows = table.by_row, table.y, table.weights, table.rows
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
            _mark_all(marks, signed(0), features, j)


@inlined
def _mark_all(marks: np.ndarray, slot: int, features: np.ndarray, j: int) -> None:
    for word in range(WORDS):
        bins = signed(features[j, SIZE]) - 64 * word
        marks[slot, features[j, MARK] + word] = -1 if bins >= 64 else (1 << max(bins, 0)) - 1


@inlined
def _drain(h: Histograms, slot: int, j: int, present: int, parent: int) -> None:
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
            cell = start + index(64) * word + index(_lowest_bit(left))
            left &= left - 1
            counts[other, one, cell] -= counts[own, one, cell]
            counts[other, two, cell] -= counts[own, two, cell]
            for k in range(index(2), index(present)):
                counts[other, classes[k], cell] -= counts[own, classes[k], cell]


@inlined
def _best_cut(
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
            bit = _lowest_bit(left)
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
def _sum_left(h: Histograms, slot: int, j: int, cut: int, present: int, sums: np.ndarray) -> None:
    """Each class's weight in a feature's bins up to the cut."""
    counts, marks, features, classes = h.counts, h.marks, h.features, h.classes
    for k in range(len(sums)):
        sums[k] = 0
    for word in range(cut // 64 + 1):
        left = marks[slot, features[j, MARK] + word]
        while left and 64 * word + _lowest_bit(left) <= cut:
            cell = features[j, START] + 64 * word + _lowest_bit(left)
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
def _list_classes(h: Histograms, level: int) -> tuple[int, float]:
    """Put a node's classes first in `h.classes`. Gives their number and the node's weight."""
    present, size = 0, 0.0
    for k in range(len(h.classes)):
        h.classes[present] = k
        present += h.totals[level, k] > 0
        size += h.totals[level, k]
    return present, size


@kernel
def grow_random(
    table: Table, carried: np.ndarray, h: Histograms, per_split: int, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Grow a tree to full depth, and carry other rows down it on the way.

    Each node counts just the `per_split` features that it draws.
    Gives the nodes, the leaves' class shares, and each carried row's row of those shares.
    """
    rows, features, totals, classes = table.rows, h.features, h.totals, h.classes
    n_classes, n_features, zero = len(classes), len(features), signed(0)
    nodes = np.empty((2 * len(rows), 3), np.int32)
    shares = np.empty((n_classes + len(rows), n_classes), np.float32)
    reached = np.empty(len(table.by_row), np.int32)
    spare = np.empty(max(len(rows), len(carried)) + 1, np.uint32)
    below, left_totals = np.empty(n_classes), np.empty(n_classes)
    # The smaller child is grown first, so the stack is at most log2(rows) deep. A node's level
    # in it is also its row of `totals`.
    stack = [(zero, zero, len(rows), zero, len(carried), zero)]
    n_nodes, n_shares = 1, n_classes

    while stack:
        # The first `constant` features cannot split this node, nor any node below it.
        node, low, high, carried_low, carried_high, constant = stack.pop()
        level = len(stack)
        present, size = _list_classes(h, level)

        # Find the best split. A constant feature does not count towards `per_split`.
        best, column, cut, tried = -1.0, LEAF, zero, constant
        while present > 1 and tried < min(constant + per_split, n_features):
            among = tried, min(constant + per_split, n_features)
            seed = _draw(features, among, seed)
            _fill(h, among, table, (low, high))
            for j in range(among[0], among[1]):
                score, found = _best_cut(h, zero, j, level, present, below)
                earlier = per_split == n_features and features[j, COLUMN] < column
                if score > best or (score == best and earlier):
                    best, column, cut = score, signed(features[j, COLUMN]), found
                    _sum_left(h, zero, j, cut, present, left_totals)
                _drain(h, zero, j, present, zero)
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
            for i in range(index(carried_low), index(carried_high)):
                reached[carried[i]] = share
            continue

        # Part the rows and the class weights between the children.
        nodes[node, FEATURE], nodes[node, CUT], nodes[node, CHILD] = column, cut, n_nodes
        bins = table.by_column[column]
        middle = _partition(rows, low, high, bins, cut, spare)
        carried_middle = _partition(carried, carried_low, carried_high, bins, cut, spare)
        left = (n_nodes, low, middle, carried_low, carried_middle, constant)
        right = (n_nodes + 1, middle, high, carried_middle, carried_high, constant)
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
            kept = mask & _at_most(bins, index(offset) + first, cut)
            firsts[one, n_left], masks[one, n_left] = first, kept
            firsts[other, n_right], masks[other, n_right] = first, mask ^ kept
            n_left += index(kept != 0)
            n_right += index(kept != mask)
            moved += _ones(mask ^ kept)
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
            if mark_each or _ones(mask) < DENSE:
                while mask:
                    row = first + index(_lowest_bit(mask))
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
            lowest = first + index(_lowest_bit(mask))
            for place in span:
                column, start = features[chosen[place], COLUMN], features[chosen[place], START]
                found = index(bins[column, lowest])
                same = mask & _equal(bins, column * height + first, found)
                counts[at, k, start + found] += sign * _ones(same)
                rest = mask ^ same
                while rest:
                    counts[at, k, start + bins[column, first + index(_lowest_bit(rest))]] += sign
                    rest &= rest - 1
    if size > MARK_ROWS:
        for place in span:
            _mark_all(marks, slot, features, signed(chosen[place]))


@kernel
def _extend(key: np.uint64, step: int) -> np.uint64:
    """The hash of a path with one more step: SplitMix64 (Steele, Lea and Flood 2014)."""
    key += np.uint64(step + 1) * np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@kernel
def _remember(memo: np.ndarray, path: np.uint64, column: int, score: float, cut: int) -> None:
    """Overwrite an entry with a seal of the path, column and score, the cut, and the score.

    Threads take no lock. An entry that two of them wrote at once fails its seal, like another's.
    """
    entry, bits = (path + index(column)) & index(len(memo) - 1), np.float64(score).view(np.uint64)
    memo[entry, 0] = _extend(path ^ bits, column) & ~CUT_BITS | np.uint64(cut + 1)
    memo[entry, 1] = bits


@kernel
def _recall(memo: np.ndarray, path: np.uint64, column: int) -> tuple[bool, float, int]:
    """Whether this column's scan at this node is remembered, and if so its score and cut."""
    entry = (path + index(column)) & index(len(memo) - 1)
    seal, bits = memo[entry, 0], memo[entry, 1]
    known = (seal ^ _extend(path ^ bits, column)) <= CUT_BITS
    return known, np.uint64(bits).view(np.float64), signed(seal & CUT_BITS) - 1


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
            count += _ones(masks[i])
        totals[0, k] = count
    set_of, first_valid = np.arange(depth), 64 * starts[n_classes]
    # A node's first `live` features may still split it, and the first `held` have histograms.
    by_level = np.empty((depth, n_features), np.uint32)
    for j in range(n_features):
        by_level[0, j] = j
    below, moved = np.empty(n_classes), np.empty(n_classes + 1)
    stack = [(zero, _extend(np.uint64(0), zero), zero, n_features)]
    n_nodes, n_leaves = 1, 0

    while stack:
        node, path, held, live = stack.pop()
        level = len(stack)
        slot, rows, chosen = level * inherit, set_of[level], by_level[level]
        present, size = _list_classes(h, level)
        best, column, cut = -1.0, LEAF, zero

        if _is_open(totals, level, whole):
            remembers, inherited, place = size >= MEMO_ROWS and len(memo) > 0, held, held
            while remembers and place < live:
                j = chosen[place]
                known, score, found = _recall(memo, path, columns[j])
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
                score, found = _best_cut(h, slot, signed(j), level, present, below)
                if remembers:
                    _remember(memo, path, columns[j], score, found)
                if score > best or (score == best and columns[j] < column):
                    best, column, cut = score, columns[j], found
                if found < 0 or not inherit:
                    _drain(h, slot, signed(j), present, slot)
                    held -= 1
                    chosen[place], chosen[held] = chosen[held], j
                if found < 0:
                    live -= 1
                    chosen[held] = chosen[live]

        if column == LEAF:
            label = 0
            for k in range(n_classes):
                label = k if totals[level, k] > totals[level, label] else label
            for i in range(sets.starts[rows, n_classes], sets.starts[rows, n_classes + 1]):
                first, mask = sets.firsts[rows, i] - first_valid, sets.masks[rows, i]
                while mask:
                    predicted[origins[index(first + _lowest_bit(mask))]] = label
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
            stack.append((n_nodes + side, _extend(path, 2 * column + side), held, live))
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
                    _drain(h, slot + large_open, signed(chosen[place]), present, slot)
    return n_nodes


@kernel
def vote(
    by_column: np.ndarray, nodes: np.ndarray, roots: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The sum over the trees of each record's class shares.

    The records go down a tree together, parted at each node, which leaves no branch to mispredict.
    """
    count, n_classes = by_column.shape[1], shares.shape[1]
    votes = np.zeros((count, n_classes))
    rows, spare = np.empty(count, np.uint32), np.empty(count + 1, np.uint32)
    stack = np.empty((count + 1, 3), np.int64)
    for root in roots:
        for i in range(count):
            rows[i] = i
        stack[0, 0], stack[0, 1], stack[0, 2] = root, 0, count
        depth = 1
        while depth:
            depth -= 1
            node, low, high = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            while nodes[node, FEATURE] != LEAF:
                bins, child = by_column[nodes[node, FEATURE]], nodes[node, CHILD]
                middle = _partition(rows, low, high, bins, signed(nodes[node, CUT]), spare)
                if low < middle < high:
                    stack[depth, 0], stack[depth, 1], stack[depth, 2] = child + 1, middle, high
                    depth += 1
                    high = middle
                node = child + (middle == low)
            share = index(nodes[node, CHILD])
            for i in range(index(low), index(high)):
                if share < n_classes:
                    votes[rows[i], share] += 1
                else:
                    for k in range(n_classes):
                        votes[rows[i], k] += shares[share, k]
    return votes
