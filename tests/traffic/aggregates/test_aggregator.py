import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmids.traffic.aggregates import (
    Aggregate,
    Aggregator,
    Distinct,
    First,
    Last,
    Max,
    Mean,
    Min,
    Previous,
    Sum,
)

HOW = {kind.__name__: kind("value") for kind in (Sum, Distinct, Max, Min, First, Last, Mean)}
EVENTS = st.lists(
    st.tuples(st.integers(0, 2), st.sampled_from([0, 1, 7, 30, 80]), st.none() | st.integers(0, 5)),
    min_size=1,
    max_size=80,
)


def frame(keys, clock, values, first=0):
    order = np.arange(first, first + len(keys))
    columns = {"key": keys, "clock": np.array(clock, float), "order": order}
    return pl.DataFrame(columns).with_columns(value=pl.Series(values, dtype=pl.Float64))


def naive(events, span, idle):
    """Each key keeps its open windows as plain lists of values."""
    windows, touched = {}, {}
    for key, clock, value in events.select("key", "clock", "value").iter_rows():
        own = windows[key] if clock - touched.get(key, -np.inf) <= idle else []
        own = [(began, values) for began, values in own if not span or clock - began <= span]
        if not own or (span and len(own) == 1 and clock - own[0][0] > span / 2):
            own.append((clock, []))
        for _, values in own if value is not None else ():
            values.append(value)
        windows[key], touched[key], values = own, clock, own[0][1]
        mean = None
        for each in values:
            mean = each if mean is None else mean + (each - mean) / 8
        ends = (max(values), min(values), values[0], values[-1]) if values else [None] * 4
        yield sum(values), len(set(values)), *ends, mean


@given(EVENTS, st.sampled_from([0, 60]), st.integers(0, 80))
def test_statistics_are_those_of_plain_lists_across_batches_and_a_restart(events, span, cut):
    keys, steps, values = zip(*events, strict=True)
    events = frame(keys, np.cumsum(steps), values)
    aggregate = Aggregate(("key",), HOW, span=span, idle=100, capacity=64)
    before, after = Aggregator(aggregate), Aggregator(aggregate)
    first = before.add(events[:cut])
    after.restore(before.snapshot())
    result = pl.concat([first, after.add(events[cut:])])
    assert result.select(*HOW).rows() == list(naive(events, span, 100))


def test_previous_is_the_value_before_an_events_own():
    table = Aggregator(Aggregate(("key",), {"before": Previous("value")}))
    result = table.add(frame([1, 2, 1, 1, 1], [0] * 5, [5, 6, None, 7, 8]))
    assert result["before"].to_list() == [None, None, 5, 5, 7]


def test_readers_see_only_what_came_before_them():
    table = Aggregator(Aggregate(("key",), {"last": Last("value")}))
    events = frame([1, 1, 1, 1, 2], [0] * 5, [0, 5, 0, 6, 0])
    _, read = table.join(events[[1, 3]], events[[0, 2, 4]])
    assert read["last"].to_list() == [None, 5, None]


def test_a_key_with_a_few_events_outlasts_a_flood_of_new_ones():
    table = Aggregator(Aggregate(("key",), {"sum": Sum("value")}, capacity=256))
    table.add(frame([0, 0, 0], [0, 1800, 3600], [1] * 3))
    flood = np.arange(1, 50_001)
    table.add(frame(flood, 3700 + flood / 100, np.ones(len(flood)), 3))
    assert table.add(frame([0], [5400], [1], 60_000))["sum"].item() == 4
    assert table.dropped == 50_001 - 256


def test_idle_keys_leave_their_records_to_new_ones():
    table, keys = Aggregator(Aggregate(("key",), HOW, idle=10, capacity=1024)), np.arange(20_000)
    table.add(frame(keys, keys * 1.0, np.ones(len(keys))))
    assert len(table.snapshot()["records"]) < 400
    assert table.dropped == 0


def test_a_memory_whose_slots_point_outside_is_refused():
    table = Aggregator(Aggregate(("key",), HOW, capacity=64))
    table.add(frame([1, 2], [0, 0], [1, 1]))
    with pytest.raises(ValueError, match="do not match"):
        Aggregator(table.aggregate).restore(
            table.snapshot() | {"slots": np.array([0, 99], np.int32)}
        )
