"""The hash tables behind an aggregate.

A table is set-associative, like a processor's cache: a key may lie in any of eight places. When
all are taken, the key of lowest priority is evicted. Priority is the time of a key's last use, plus
a bonus for each of its first few events. So the one-off sources of a spoofed flood evict one
another, and a slow beacon's key outlasts them.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types, uint64
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

SUM, DISTINCT, MAX, MIN, FIRST, LAST, PREVIOUS, MEAN = range(8)
WAYS = 8
# A key's record begins with these, and then has its windows and each `Distinct`'s latest value.
TOUCHED, TOTAL, HEAD = 0, 1, 2
# A window begins with the time and the order of its first event, and then has its statistics.
BEGAN, BEGAN_ORDER, WINDOW_HEAD = 0, 1, 2
USED, DROPPED = 0, 1  # counters

_PRIORITY_PER_EVENT = 6 * 3600.0  # seconds of recency, for each of a key's first few events
_MEAN_STEP = 0.125
_AHEAD, _RING = 10, 32  # events: how far ahead to prefetch, and the size of the ring of slots


@njit(cache=True, nogil=True)
def accumulate(
    keys: np.ndarray,
    priority: np.ndarray,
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
    second = width * (windows - 1)  # how far behind the older window the newer one lies
    stride, distinct = records.shape[1], np.flatnonzero(operations == DISTINCT)
    likely = np.zeros(_RING, np.int32)  # the slots of the events to come
    for step in range(len(sequence)):
        # Much of the time would be spent waiting for memory, so it is asked for ahead of its use:
        # first a key's places, then its record, and then the values that this leads to.
        if step + 3 * _AHEAD < len(sequence):
            first = _first_place(keys, subject[sequence[step + 3 * _AHEAD]])
            _prefetch(keys, first)
            _prefetch(priority, first)
            _prefetch(slots, first)
            place = _place_for(keys, priority, subject[sequence[step + 2 * _AHEAD]])
            slot = likely[(step + 2 * _AHEAD) % _RING] = slots[place]
            for column in range(0, stride + 7, 8):
                _prefetch(records, slot * stride + column)
            coming, slot = sequence[step + _AHEAD], likely[(step + _AHEAD) % _RING]
            for number in range(len(distinct) if coming < values.shape[1] else 0):
                k, latest = distinct[number], HEAD + windows * width + 2 * number
                value, held = values[k, coming], records[slot, latest]
                if value < held or value > held:
                    _prefetch(seen, (_tag(subject[coming], k, value) & (len(seen) - 1)) * 8)
                    if records[slot, latest + 1] >= 0:
                        _prefetch(seen, (_tag(subject[coming], k, held) & (len(seen) - 1)) * 8)

        i = sequence[step]
        order, clock, time = moments[0, i], moments[1, i], moments[2, i]
        writes = i < values.shape[1]
        place = _place_for(keys, priority, subject[i])
        known = keys[place] == subject[i]
        if known:
            known = clock - records[slots[place], TOUCHED] <= idle
        elif not writes:
            continue
        elif keys[place] == 0:
            # The record of a key that has gone idle is used again, or the table would only grow.
            for taken in range(_first_place(keys, subject[i]), place):
                if clock - priority[taken] > idle:
                    place = taken
                    break
            else:
                slots[place] = counters[USED]
                counters[USED] += 1
        else:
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
        priority[place] = clock + min(
            _PRIORITY_PER_EVENT * (min(records[slot, TOTAL], 5) - 1), idle
        )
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

        # Both windows are updated, which is quicker than asking whether the second is open.
        # With unsigned indices, Numba emits no test for negative ones.
        row, event, held_at = uint64(slot), uint64(i), uint64(HEAD + windows * width)
        began = records[row, HEAD + BEGAN_ORDER], records[row, HEAD + second + BEGAN_ORDER]
        for k in range(count):
            value, operation = values[uint64(k), event], operations[uint64(k)]
            older_at, newer_at = (
                uint64(HEAD + WINDOW_HEAD + k),
                uint64(HEAD + WINDOW_HEAD + k + second),
            )
            before = in_older = records[row, older_at]
            in_newer = records[row, newer_at]
            if operation == SUM:
                value = 0.0 if np.isnan(value) else value
                in_older, in_newer = in_older + value, in_newer + value
            elif operation == DISTINCT:
                if not np.isnan(value):
                    # Most keys only ever have one value, and so never need the table of values.
                    # The latest is held in the record, with its order negated if `seen` has it.
                    after = held_at + uint64(1)
                    held, held_order, last_order = records[row, held_at], records[row, after], -1.0
                    records[row, held_at], records[row, after] = value, order
                    if held == value:
                        last_order = abs(held_order)
                    elif not np.isnan(held):
                        if held_order >= 0:
                            _exchange(seen, _tag(subject[event], k, held), held_order)
                        last_order = _exchange(seen, _tag(subject[event], k, value), order)
                        records[row, after] = -order
                    in_older += last_order < began[0]
                    in_newer += last_order < began[1]
                held_at += uint64(2)
            elif not np.isnan(value):
                in_older = _updated(operation, in_older, value)
                in_newer = _updated(operation, in_newer, value)
            records[row, newer_at], records[row, older_at] = in_newer, in_older
            out[uint64(k), event] = before if operation == PREVIOUS else in_older


@njit(inline="always")
def _updated(operation: int, old: float, value: float) -> float:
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
    return np.int64(subject & uint64(len(keys) // WAYS - 1)) * WAYS


@njit(inline="always")
def _place_for(keys: np.ndarray, priority: np.ndarray, subject: Any) -> Any:
    """Where the key is, or else the first free place, or else the one of lowest priority."""
    first, matches = _first_place(keys, subject), 0
    for way in range(WAYS):  # without a branch, which the processor could not foresee
        key = keys[uint64(first + way)]
        matches |= int((key == subject) | (key == 0)) << way
    if matches:
        return first + trailing_zeros(matches)  # type: ignore[call-arg]
    cheapest, least = first, priority[first]
    for place in range(first + 1, first + WAYS):
        if priority[uint64(place)] < least:
            cheapest, least = place, priority[uint64(place)]
    return cheapest


@njit(inline="always")
def _tag(subject: Any, statistic: int, value: float) -> Any:
    mixed = (subject + uint64(statistic)) * uint64(0xBF58476D1CE4E5B9) + np.uint64(value)
    mixed = (mixed ^ (mixed >> uint64(31))) * uint64(0x94D049BB133111EB)
    return np.int64((mixed ^ (mixed >> uint64(29))) >> uint64(1))


@njit(inline="always")
def _exchange(seen: np.ndarray, tag: int, order: float) -> float:
    """Stores that a value is seen at this order, and gives when it last was, or -1.

    A row of `seen` has four tags, each followed by its order plus one.
    """
    row, best = uint64(tag & (len(seen) - 1)), 1 << 62
    for way in range(0, 8, 2):  # the tag itself ranks first, and then the oldest
        best = min(best, (-1 if seen[row, way] == tag else seen[row, way + 1]) * 8 + way)
    chosen = best & 7
    found = seen[row, chosen + 1] - 1.0 if best < 0 else -1.0
    seen[row, chosen], seen[row, chosen + 1] = tag, np.int64(order) + 1
    return found


def _prefetching(typing: Any, array: Any, place: Any) -> Any:
    """Asks the processor for an item of a flattened array. A place past its end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_writing, keep_near, is_data = map(cgutils.int32_t, (1, 3, 1))
        builder.call(hint, [address, for_writing, keep_near, is_data])

    return types.void(array, types.intp), generate


_prefetch: Any = intrinsic(_prefetching)
