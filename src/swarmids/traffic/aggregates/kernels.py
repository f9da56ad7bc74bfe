"""The hash tables behind an aggregate.

A key may lie in any of eight places. When all are taken, the key that is worth least gives way:
the one unused longest, where many events count as recent use. So the one-off sources of a spoofed
flood displace one another, and a slow beacon's key outlasts them.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

SUM, DISTINCT, MAX, MIN, FIRST, LAST, PREVIOUS, MEAN = range(8)
WAYS = 8
# A key's record begins with these, and then has its windows and each `Distinct`'s latest value.
TOUCHED, TOTAL, HEAD = 0, 1, 2
# A window begins with the time and the order of its first event, and then has its statistics.
BEGAN, BEGAN_ORDER, WINDOW_HEAD = 0, 1, 2
USED, DROPPED = 0, 1  # counters

_WORTH_OF_AN_EVENT = 6 * 3600.0  # seconds of recency, for each of a key's first few events
_MEAN_STEP = 0.125
_AHEAD = 6  # events


@njit(cache=True, nogil=True)
def accumulate(
    keys: np.ndarray,
    worth: np.ndarray,
    slots: np.ndarray,
    records: np.ndarray,
    seen: np.ndarray,
    counters: np.ndarray,
    operations: np.ndarray,
    span: float,
    idle: float,
    sequence: np.ndarray,
    subject: np.ndarray,
    moments: np.ndarray,
    values: np.ndarray,
    out: np.ndarray,
    out_slots: np.ndarray,
) -> None:
    """Takes the events in `sequence`, and writes each one's statistics and total to `out`.

    `moments` has each event's order, clock and time. Events past the end of `values` only read.
    """
    count = len(operations)
    width = WINDOW_HEAD + count
    windows = 2 if span else 1
    for step in range(len(sequence)):
        # Nearly all of the time is spent waiting for memory, so it is asked for ahead of its use:
        # first a key's places, and then its record and its values.
        if step + 2 * _AHEAD < len(sequence):
            first = _first_place(keys, subject[sequence[step + 2 * _AHEAD]])
            _prefetch(keys, first)
            _prefetch(worth, first)
            _prefetch(slots, first)
            coming = sequence[step + _AHEAD]
            first = _first_place(keys, subject[coming])
            for place in range(first, first + WAYS):
                if keys[place] == subject[coming]:
                    for column in range(0, records.shape[1] + 7, 8):
                        _prefetch(records, slots[place] * records.shape[1] + column)
                    for k in range(count if coming < values.shape[1] else 0):
                        if operations[k] == DISTINCT and not np.isnan(values[k, coming]):
                            tag = _tag(subject[coming], k, values[k, coming])
                            _prefetch(seen, (tag & (len(seen) - 1)) * 8)
                    break

        i = sequence[step]
        order, clock, time = moments[0, i], moments[1, i], moments[2, i]
        writes = i < values.shape[1]
        first = _first_place(keys, subject[i])
        place = cheapest = first
        while place < first + WAYS and keys[place] != subject[i] and keys[place] != 0:
            if worth[place] < worth[cheapest]:
                cheapest = place
            place += 1
        known = place < first + WAYS and keys[place] != 0
        if known:
            known = clock - records[slots[place], TOUCHED] <= idle
        elif not writes:
            continue
        elif place < first + WAYS:
            slots[place] = counters[USED]
            counters[USED] += 1
        else:
            place = cheapest
            counters[DROPPED] += clock - records[slots[place], TOUCHED] <= idle
        if not (known or writes):
            continue

        slot = slots[place]
        keys[place] = subject[i]
        if not known:
            for column in range(records.shape[1]):
                records[slot, column] = np.nan
            records[slot, TOTAL] = 0
        records[slot, TOUCHED] = clock
        records[slot, TOTAL] += writes
        worth[place] = clock + min(_WORTH_OF_AN_EVENT * (min(records[slot, TOTAL], 5) - 1), idle)
        out[count, i], out_slots[i] = records[slot, TOTAL], slot
        if not writes:
            for k in range(count):
                out[k, i] = records[slot, HEAD + WINDOW_HEAD + k]
            continue

        # A second window opens when the first is half through, and takes over when that is past.
        opening = 0 if known else HEAD
        newer = HEAD + width
        if span and known:
            if abs(time - records[slot, HEAD + BEGAN]) > span:
                for column in range(width):
                    records[slot, HEAD + column] = records[slot, newer + column]
                records[slot, newer + BEGAN] = np.nan
                if not abs(time - records[slot, HEAD + BEGAN]) <= span:
                    opening = HEAD
            half_through = abs(time - records[slot, HEAD + BEGAN]) > span / 2
            if not opening and half_through and np.isnan(records[slot, newer + BEGAN]):
                opening = newer
        if opening:
            records[slot, opening + BEGAN], records[slot, opening + BEGAN_ORDER] = time, order
            for k in range(count):
                records[slot, opening + WINDOW_HEAD + k] = (
                    0 if operations[k] <= DISTINCT else np.nan
                )

        open_windows = 2 if span and not np.isnan(records[slot, newer + BEGAN]) else 1
        latest = HEAD + windows * width
        for k in range(count):
            value, operation = values[k, i], operations[k]
            before = records[slot, HEAD + WINDOW_HEAD + k]
            if not np.isnan(value):
                last_order = -1.0
                if operation == DISTINCT:
                    # Most keys only ever have one value, and so never need the table of values.
                    # The latest is held in the record, with its order negated if `seen` has it.
                    held, held_order = records[slot, latest], records[slot, latest + 1]
                    records[slot, latest], records[slot, latest + 1] = value, order
                    if held == value:
                        last_order = abs(held_order)
                    elif not np.isnan(held):
                        if held_order >= 0:
                            _exchange(seen, _tag(subject[i], k, held), held_order)
                        last_order = _exchange(seen, _tag(subject[i], k, value), order)
                        records[slot, latest + 1] = -order
                for number in range(open_windows):
                    window = HEAD + number * width
                    at = window + WINDOW_HEAD + k
                    if operation == DISTINCT:
                        records[slot, at] += last_order < records[slot, window + BEGAN_ORDER]
                    else:
                        records[slot, at] = _updated(operation, records[slot, at], value)
            latest += 2 * (operation == DISTINCT)
            out[k, i] = before if operation == PREVIOUS else records[slot, HEAD + WINDOW_HEAD + k]


@njit(inline="always")
def _updated(operation: int, old: float, value: float) -> float:
    if operation == SUM:
        return old + value
    if np.isnan(old) or operation in (LAST, PREVIOUS):
        return value
    if operation == MAX:
        return max(old, value)
    if operation == MIN:
        return min(old, value)
    if operation == MEAN:
        return old + (value - old) * _MEAN_STEP
    return old


@njit(inline="always")
def _first_place(keys: np.ndarray, subject: Any) -> Any:
    return np.int64(subject & np.uint64(len(keys) // WAYS - 1)) * WAYS


@njit(inline="always")
def _tag(subject: Any, statistic: int, value: float) -> Any:
    mixed = (subject + np.uint64(statistic)) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(value)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0x94D049BB133111EB)
    return np.int64((mixed ^ (mixed >> np.uint64(29))) >> np.uint64(1))


@njit(inline="always")
def _exchange(seen: np.ndarray, tag: int, order: float) -> float:
    """Stores that a value is seen at this order, and gives when it last was, or -1.

    A row of `seen` has four tags, each followed by its order plus one.
    """
    row, chosen, found = tag & (len(seen) - 1), 0, -1.0
    for way in range(0, 8, 2):
        if seen[row, way] == tag:
            chosen, found = way, seen[row, way + 1] - 1.0
            break
        if seen[row, way + 1] < seen[row, chosen + 1]:
            chosen = way
    seen[row, chosen], seen[row, chosen + 1] = tag, np.int64(order) + 1
    return found


@intrinsic
def _prefetch(typing: Any, array: Any, place: Any) -> Any:
    """Asks the processor for an item of a flattened array. A place past its end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_writing, keep_near, is_data = map(cgutils.int32_t, (1, 3, 1))
        builder.call(hint, [address, for_writing, keep_near, is_data])

    return types.void(array, types.intp), generate
