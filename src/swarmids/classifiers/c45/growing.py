"""Growing and pruning a C4.5 tree in one walk, without recursion.

A node's children lie side by side in the node table, in the order of their `BRANCH`: 1 and 2 for
the sides of a cut, or a category's rank. A category without records has no child. A record that
lacks the tested value goes down every branch with a part of its weight.
The kernels share this file because Numba's cache does not notice a change in another.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from swarmids.classifiers.c45.ranking import MISSING, Ranked

FEATURE, CUT, CHILD, CHILDREN, BRANCH = range(5)
LEAF = -1
# A node's row of `counts` holds its class weights, and then these errors of its subtree.
ESTIMATED, UNPRUNED = -2, -1
# What a step of the walk does: enter a new or a raised node, or leave one.
GROW, REFILL, LEAVE_GROWN, LEAVE_REFILLED = range(4)
TIE = 1e-6  # J48 takes quantities this close as equal, and that decides its ties
ALLOWANCE = 0.1 + TIE  # the smaller tree wins unless it is worse by this many errors
Branch = tuple[int, int, int, float]  # its `BRANCH`, where its rows start and end, and their weight

kernel = njit(cache=True, nogil=True, error_model="numpy")
index: Any = np.uint32  # unsigned, which spares the hot loops a test for negative indices
signed: Any = np.int64  # also for constants, or Numba would compile a callee once for each


class Pruning(NamedTuple):
    enabled: bool
    raising: bool
    confidence: float
    deviate: float  # the normal deviate that is exceeded with this confidence


@kernel
def _xlogx(x: float, table: np.ndarray) -> float:
    whole = signed(x)
    if whole == x:
        return table[index(whole)]
    return x * np.log2(x) if x >= TIE else 0.0


@kernel
def _sort(keys: np.ndarray, count: int, low: int, high: int) -> int:
    """Order the pairs in `keys[0]` by their first number, stably. Gives the row they end up in."""
    if count <= 24:
        for i in range(1, count):
            key, place, j = keys[0, i, 0], keys[0, i, 1], i
            while j and keys[0, j - 1, 0] > key:
                keys[0, j, 0], keys[0, j, 1] = keys[0, j - 1, 0], keys[0, j - 1, 1]
                j -= 1
            keys[0, j, 0], keys[0, j, 1] = key, place
        return 0
    bits = int(np.log2(high - low + 0.5)) + 1
    passes = -(-bits // min(11, int(np.log2(count)) + 1))
    digit = -(-bits // passes)
    mask = (1 << digit) - 1
    for turn in range(passes):
        source, target, shift = keys[turn & 1], keys[1 - (turn & 1)], turn * digit
        ends = np.zeros(mask + 2, np.uint32)
        for i in range(index(count)):
            ends[index(((source[i, 0] - low) >> shift & mask) + 1)] += 1
        for bucket in range(mask):
            ends[bucket + 1] += ends[bucket]
        for i in range(index(count)):
            bucket = index((source[i, 0] - low) >> shift & mask)
            to = ends[bucket]
            target[to, 0], target[to, 1] = source[i, 0], source[i, 1]
            ends[bucket] = to + 1
    return passes & 1


@kernel
def _histogram(
    ranks: np.ndarray, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, present: int,
    keys: np.ndarray, cells: np.ndarray, masses: np.ndarray,
) -> int:  # fmt: skip
    """List a column's (rank, class) pairs by rank in `keys[2]`, and their weights in `masses`.

    Gives how many there are, or 0 if the column is constant. Few ranks are counted, many sorted.
    """
    count, found = len(rows), keys[0]
    low = high = ranks[rows[0]]
    for i in range(index(count)):
        rank = ranks[rows[i]]
        found[i, 0], found[i, 1] = rank, i
        low, high = min(low, rank), max(high, rank)
    if low == high:
        return 0
    size, pairs = (signed(high) - low + 1) * present, keys[2]
    if size > 2 * count:
        found = keys[_sort(keys, count, signed(low), signed(high))]
        for i in range(index(count)):
            pairs[i, 0], pairs[i, 1] = found[i, 0], labels[found[i, 1]]
            masses[i] = weights[found[i, 1]]
        return count
    # Each cell has four lanes, so that a run of equal values does not wait on one sum.
    cells[: 4 * size] = 0
    for i in range(index(count)):
        cell = np.uintp((found[i, 0] - low) * present + labels[i])
        cells[cell * np.uintp(4) + np.uintp(i & 3)] += weights[i]
    listed, lane = 0, 0
    for rank in range(low, high + 1):
        for label in range(present):
            mass = cells[lane] + cells[lane + 1] + cells[lane + 2] + cells[lane + 3]
            pairs[listed, 0], pairs[listed, 1], masses[listed] = rank, label, mass
            listed += mass > 0
            lane += 4
    return listed


@kernel
def _category_entropy(
    pairs: np.ndarray, masses: np.ndarray, sums: np.ndarray, min_leaf: float, table: np.ndarray
) -> tuple[float, float]:
    """The entropy that a branch for each category leaves, and the sum of the branches' x log x."""
    entropy, sizes, size, large = 0.0, 0.0, 0.0, 0
    for i in range(len(pairs)):
        sums[pairs[i, 1]] += masses[i]
        size += masses[i]
        if i + 1 == len(pairs) or pairs[i + 1, 0] != pairs[i, 0]:
            for k in range(len(sums)):
                entropy -= _xlogx(sums[k], table)
                sums[k] = 0
            sizes += _xlogx(size, table)
            large, size = large + (size > min_leaf - TIE), 0.0
    return (entropy + sizes if large > 1 else np.inf), sizes


@kernel
def _gain_ratio(
    data: Ranked, column: int, pairs: np.ndarray, masses: np.ndarray, totals: np.ndarray,
    min_leaf: float, sums: np.ndarray,
) -> tuple[float, float, int]:  # fmt: skip
    """A column's gain, gain ratio and first pair above its best cut. No split: a negative gain."""
    table, present, first = data.xlogx, len(totals), 0
    below, above, terms = sums[0, :present], sums[1], sums[2]
    total = known = mixed = size = 0.0
    for k in range(present):
        below[k], above[k], total = 0, totals[k], total + totals[k]
    while pairs[first, 0] == MISSING:
        above[pairs[first, 1]] -= masses[first]
        first += 1
    for k in range(present):
        terms[k] = _xlogx(above[k], table)
        known, mixed = known + above[k], mixed + terms[k]
    # Entropies are in bits times weight, until they are divided by the total.
    before = _xlogx(known, table) - mixed
    spread = _xlogx(total, table) - _xlogx(total - known, table)
    if data.levels[column]:
        after, sizes = _category_entropy(pairs[first:], masses[first:], below, min_leaf, table)
        gain = before - after if abs(before - after) >= TIE else 0.0
        return gain / total, (gain / (spread - sizes) if spread - sizes >= TIE else 0.0), 0

    values, gap = data.values[data.starts[column] :], data.gaps[column]
    least = 0.1 * known / data.n_classes
    least = (min_leaf if least < min_leaf + TIE else min(least, 25.0)) - TIE
    best, best_size, cut, cuts, previous = 0.0, 0.0, 0, 0, np.inf
    for i in range(index(first), index(len(pairs))):
        value, label = values[pairs[i, 0]], pairs[i, 1]
        allowed = (previous + gap < value) & (size > least) & (known - size > least)
        gain = before + mixed - _xlogx(size, table) - _xlogx(known - size, table)
        cuts += allowed
        if allowed & (gain - best > TIE * total):
            best, best_size, cut = gain, size, signed(i)
        below[label] += masses[i]
        above[label] -= masses[i]
        term = _xlogx(below[label], table) + _xlogx(above[label], table)
        mixed += term - terms[label]
        terms[label], previous = term, value
        size += masses[i]
    gain = best - np.log2(max(cuts, 1))  # the cost of saying which cut it is
    spread -= _xlogx(best_size, table) + _xlogx(known - best_size, table)
    return (gain / total if gain >= TIE * total else -1.0), gain / spread, cut


@kernel
def _best_split(
    data: Ranked, columns: np.ndarray, order: np.ndarray, constant: int, rows: np.ndarray,
    weights: np.ndarray, counts: np.ndarray, min_leaf: float, keys: np.ndarray, cells: np.ndarray,
) -> tuple[int, int, int]:  # fmt: skip
    """The column and cut with the best gain ratio, among those of at least average gain.

    The first `constant` places in `order` hold columns that cannot split this node. Others that
    cannot are moved there, and the new number is given too.
    """
    local, sums = np.empty(data.n_classes, np.uint32), np.empty((4, data.n_classes))
    present, total, most = 0, 0.0, 0.0
    for k in range(data.n_classes):
        local[k], sums[3, present] = present, counts[k]
        present += counts[k] > 0
        total, most = total + counts[k], max(most, counts[k])
    if total < 2 * min_leaf - TIE or total - most < TIE:
        return LEAF, 0, constant
    labels, masses = np.empty(len(rows), np.uint32), np.empty(len(rows) + 1)
    for i in range(len(rows)):
        labels[i] = local[data.y[rows[i]]]
    rated = np.full((len(columns), 4), -1.0)
    for place in range(constant, len(columns)):
        j = order[place]
        listed = _histogram(
            data.ranks[columns[j]], rows, labels, weights, present, keys, cells, masses
        )
        if listed:
            pairs, totals = keys[2, :listed], sums[3, :present]
            rated[j, 0], rated[j, 1], cut = _gain_ratio(
                data, columns[j], pairs, masses, totals, min_leaf, sums
            )
            rated[j, 2], rated[j, 3] = pairs[cut - 1, 0], pairs[cut, 0]
        else:
            order[place], order[constant] = order[constant], j
            constant += 1

    # A column with nearly a category per record stays out of the average, unless all are such.
    many, all_many, gains, averaged = 0.3 * len(data.y) - TIE, True, 0.0, 0
    for column in columns:
        all_many &= data.levels[column] >= many
    for j in range(len(columns)):
        if rated[j, 0] >= 0 and (all_many or data.levels[columns[j]] < many):
            gains, averaged = gains + rated[j, 0], averaged + 1
    chosen, best = LEAF, 0.0
    for j in range(len(columns) if averaged else 0):
        if rated[j, 0] >= gains / averaged - 1e-3 and rated[j, 1] - best > TIE:
            chosen, best = j, rated[j, 1]
    if chosen == LEAF:
        return LEAF, 0, constant

    # The cut is the greatest value of any training record that does not pass the midpoint.
    column, low, high = columns[chosen], int(rated[chosen, 2]), int(rated[chosen, 3])
    if not data.levels[column]:
        values = data.values[data.starts[column] :]
        limit = (values[low] + values[high]) / 2 + data.gaps[column] / 10
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if values[middle] <= limit else (low, middle)
    return column, low, constant


@kernel
def _partition(
    data: Ranked, node: np.ndarray, rows: np.ndarray, weights: np.ndarray, keys: np.ndarray
) -> tuple[int, list[Branch], float]:
    """Order the rows by branch, in place, with those that lack the value first.

    Gives how many lack it, the branches, and the sum of their weights.
    """
    ranks, level, count = data.ranks[node[FEATURE]], data.levels[node[FEATURE]], len(rows)
    copied, cut = weights.copy(), node[CUT]
    for i in range(index(count)):
        rank = signed(ranks[rows[i]])
        keys[0, i, 0] = rank if level else signed(rank != MISSING) + (rank > cut)
        keys[0, i, 1], keys[2, i, 0] = i, rows[i]
    found = keys[_sort(keys, count, signed(MISSING), max(level, 2))]
    branches = [(0, 0, 0, 0.0) for _ in range(0)]
    missing, start, size, known = 0, 0, 0.0, 0.0
    for i in range(count):
        rows[i], weights[i] = keys[2, found[i, 1], 0], copied[found[i, 1]]
        size += weights[i]
        if i + 1 == count or found[i + 1, 0] != found[i, 0]:
            if found[i, 0] == MISSING:
                missing = i + 1
            else:
                branches.append((signed(found[i, 0]), start, i + 1, size))
                known += size
            start, size = i + 1, 0.0
    return missing, branches, known


@kernel
def _take(
    rows: np.ndarray, weights: np.ndarray, start: int, end: int, shared: int, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """The rows from `start` to `end`, and the first `shared` with this share of their weight."""
    if not shared or share <= TIE:
        return rows[start:end], weights[start:end]
    taken, masses = np.empty(shared + end - start, np.uint32), np.empty(shared + end - start)
    for i in range(len(taken)):
        source = i if i < shared else i - shared + start
        taken[i], masses[i] = rows[source], weights[source] * (share if i < shared else 1.0)
    return taken, masses


@kernel
def _child(table: np.ndarray, first: int, count: int, branch: int) -> int:
    """The node on this branch, among `count` from `first`; -1 if there is none."""
    while count > 1:
        half = count // 2
        first += half * (table[first + half, BRANCH] <= branch)
        count -= half
    return first if count and table[first, BRANCH] == branch else -1


@kernel
def _leaf_errors(counts: np.ndarray, pruning: Pruning) -> tuple[float, float]:
    """A leaf's errors at the upper confidence limit, and on its training records."""
    size = most = 0.0
    for k in range(len(counts) + ESTIMATED):
        size, most = size + counts[k], max(most, counts[k])
    wrong, z = size - most, pruning.deviate
    if size < TIE:
        return 0.0, wrong
    errors = max(wrong, 1.0)
    limit = max(size, errors)
    if errors + 0.5 < size:
        rate = (errors + 0.5) / size
        root = np.sqrt(rate * (1 - rate) / size + (z / (2 * size)) ** 2)
        limit = size * (rate + z * z / (2 * size) + z * root) / (1 + z * z / size)
    if wrong < 1:  # the normal curve fits badly here: interpolate from the exact limit for none
        exact = size * (1 - pruning.confidence ** (1 / size))
        limit = wrong + exact + wrong * (limit - 1 - exact)
    return limit, wrong


@kernel
def _raised_errors(
    data: Ranked, table: np.ndarray, counts: np.ndarray, top: int, rows: np.ndarray,
    weights: np.ndarray, start: int, end: int, pruning: Pruning, keys: np.ndarray,
) -> float:  # fmt: skip
    """The estimated errors of the subtree `top`, were it given all of its parent's rows.

    Its own lie from `start` to `end`. Unless values are missing they would land where they are,
    so only the others are sent down, and added to what the leaves hold.
    """
    adding = True
    for row in rows:
        adding &= not data.incomplete[row]
    errors, leaf, zero = counts[top, ESTIMATED] * adding, np.empty(counts.shape[1]), signed(0)
    steps = [(top, rows, weights, end * adding, len(rows), start * adding, 1.0)]
    while steps:
        node, rows, weights, start, end, missing, share = steps.pop()
        rows, weights = _take(rows, weights, start, end, missing, share)
        if node >= 0 and table[node, FEATURE] != LEAF:
            missing, branches, known = _partition(data, table[node], rows, weights, keys)
            for branch, start, end, size in branches:
                child = _child(table, table[node, CHILD], table[node, CHILDREN], branch)
                steps.append((child, rows, weights, start, end, missing, size / known))
            continue
        for k in range(len(leaf)):
            leaf[k] = counts[max(node, zero), k] * (adding and node >= 0)
        for i in range(len(rows)):
            leaf[data.y[rows[i]]] += weights[i]
        errors += _leaf_errors(leaf, pruning)[0] - leaf[ESTIMATED]
    return errors


@kernel
def _prune(
    data: Ranked, table: np.ndarray, counts: np.ndarray, node: int, largest: int, rows: np.ndarray,
    weights: np.ndarray, start: int, end: int, pruning: Pruning, keys: np.ndarray,
) -> bool:  # fmt: skip
    """Keep a node, make it a leaf, or raise its largest child to its place. Gives if it raised."""
    estimated, raised = 0.0, np.inf
    for child in range(table[node, CHILD], table[node, CHILD] + table[node, CHILDREN]):
        estimated += counts[child, ESTIMATED]
    if pruning.raising and table[largest, FEATURE] != LEAF:
        raised = _raised_errors(
            data, table, counts, largest, rows, weights, start, end, pruning, keys
        )
    if counts[node, ESTIMATED] < min(estimated, raised) + ALLOWANCE:
        table[node, FEATURE] = LEAF
        return False
    counts[node, ESTIMATED] = estimated
    for field in range(BRANCH if raised < estimated + ALLOWANCE else 0):
        table[node, field] = table[largest, field]
    return raised < estimated + ALLOWANCE


@kernel
def _add_children(table: np.ndarray, node: int, first: int, branches: list[Branch]) -> int:
    """Put a node's children at `first`, with the subtrees they had. Gives the largest's place."""
    largest, most = 0, 0.0
    for i in range(len(branches)):
        branch, _, _, size = branches[i]
        former = _child(table, table[node, CHILD], table[node, CHILDREN], branch)
        for field in range(BRANCH):
            table[first + i, field] = (
                table[former, field] if former >= 0 else LEAF * (field == FEATURE)
            )
        table[first + i, BRANCH] = branch
        if size > most - TIE:
            largest, most = i, size
    table[node, CHILD], table[node, CHILDREN] = first, len(branches)
    return largest


@kernel
def grow(
    data: Ranked, columns: np.ndarray, min_leaf: float, pruning: Pruning
) -> tuple[np.ndarray, np.ndarray]:
    """The node table and the counts of the tree on these columns, with pruned nodes among them."""
    count, zero = len(data.y), signed(0)
    keys, cells = np.empty((3, count + 1, 2), np.uint32), np.empty(8 * count)
    table, counts = np.zeros((64, 5), np.int64), np.zeros((64, data.n_classes + 2))
    rows, weights = np.arange(count).astype(np.uint32), np.ones(count)
    order, used = np.arange(len(columns)), 1
    # To enter a node: its constant columns, then what `_take` needs to get its rows.
    # To leave one: its largest child, its own rows, and where that child's lie among them.
    steps = [(zero + GROW, zero, zero, rows, weights, zero, count, zero, 1.0)]
    while steps:
        step, node, other, rows, weights, start, end, missing, share = steps.pop()
        if step in (LEAVE_GROWN, LEAVE_REFILLED):
            first, wrong = table[node, CHILD], counts[node, UNPRUNED]
            if step == LEAVE_GROWN:
                counts[node, UNPRUNED] = counts[first:, UNPRUNED][: table[node, CHILDREN]].sum()
            if step == LEAVE_GROWN and counts[node, UNPRUNED] >= wrong - 1e-3:
                table[node, FEATURE] = LEAF  # it does no better than a leaf even in training
            elif pruning.enabled and _prune(
                data, table, counts, node, other, rows, weights, start, end, pruning, keys
            ):
                steps.append((zero + REFILL, node, zero, rows, weights, zero, len(rows), zero, 1.0))
            if table[node, FEATURE] == LEAF:
                table[node, CHILDREN], used = 0, first
            continue

        rows, weights = _take(rows, weights, start, end, missing, share)
        counts[node, :ESTIMATED] = 0
        for i in range(len(rows)):
            counts[node, data.y[rows[i]]] += weights[i]
        counts[node, ESTIMATED], wrong = _leaf_errors(counts[node], pruning)
        if step == GROW:
            counts[node, UNPRUNED] = wrong
            table[node, FEATURE], table[node, CUT], other = _best_split(
                data, columns, order, other, rows, weights, counts[node], min_leaf, keys, cells
            )
        if table[node, FEATURE] == LEAF:
            continue
        missing, branches, known = _partition(data, table[node], rows, weights, keys)
        if not branches:
            table[node, FEATURE], table[node, CHILDREN] = LEAF, 0
            continue
        while used + len(branches) > len(table):
            table, counts = np.concatenate((table, table)), np.concatenate((counts, counts))
        largest = _add_children(table, node, used, branches)
        _, start, end, _ = branches[largest]
        steps.append((step + LEAVE_GROWN, node, used + largest, rows, weights, start, end, 0, 1.0))
        for _, start, end, size in branches:
            steps.append((step, used, other, rows, weights, start, end, missing, size / known))
            used += 1
    return table, counts
