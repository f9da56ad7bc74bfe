import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from swarmids.traffic.model.features import FEATURES, Extractor
from swarmids.traffic.model.windows import COUNTS, GROUPS, HISTORY, NO_RHYTHM, SPANS, Windows
from swarmids.traffic.simulator.demo import simulate_day
from tests.flow_logs import PROBE, featured, port_scan, row

# Of a flow's (source, target, port): what a group shares, and what is distinct within it.
SHARED = {"channel": (0, 1, 2), "pair": (0, 1), "port": (0, 2), "source": (0,), "target": (1,)}
DISTINCT = {"channel": 2, "pair": 2, "port": 1, "source": 1, "target": 0}
few = st.integers(0, 2)
FLOWS = st.lists(
    st.tuples(
        st.integers(0, 400) | st.integers(0, 9000),
        st.tuples(few, few, few),
        st.booleans(),
    ),
    min_size=1,
    max_size=60,
)


def counted(flows, counters=1 << 14):
    start, ends, failed = zip(*flows, strict=True)
    keys = [[hash((*(end[i] for i in SHARED[g]), 0.5)) % 2**64 for g in GROUPS] for end in ends]
    return Windows(counters).add(
        np.array(start, float), np.array(keys, np.uint64), np.array(failed), np.ones(len(flows))
    )


def naive_counts(flows, at, group, span):
    def half(flow):
        return (flow[0] - flows[0][0]) // (span // 2)

    fellows = [
        flow
        for flow in flows[: at + 1]
        if half(flows[at]) - half(flow) in (0, 1)
        and all(flow[1][i] == flows[at][1][i] for i in SHARED[group])
    ]
    first_failed = {flow[1][DISTINCT[group]]: flow[2] for flow in reversed(fellows)}
    failures = sum(flow[2] for flow in fellows)
    return [len(fellows), failures, len(first_failed), sum(first_failed.values())]


@given(FLOWS)
def test_counts_equal_naive_ones_in_any_order(flows):
    counts, _ = counted(flows)
    for at in range(len(flows)):
        naive = [[naive_counts(flows, at, g, span) for span in SPANS.values()] for g in GROUPS]
        assert counts[..., at].tolist() == naive


@given(st.lists(st.integers(0, 5000), min_size=1, max_size=30))
def test_rhythm_equals_a_naive_one_in_any_order(starts):
    _, rhythm = counted([(start, (0, 0, 0), False) for start in starts])
    latest = np.sort(starts)[-HISTORY:]
    gaps = np.diff(latest[latest >= latest[-1] - 3600])
    expected = NO_RHYTHM[:2]
    if len(gaps) >= 3:
        expected = gaps.mean(), min(gaps.std() / max(gaps.mean(), 0.001), NO_RHYTHM[1])
    assert rhythm[:2, -1] == pytest.approx(expected, abs=1e-6)


def test_a_victims_count_outlasts_a_full_table():
    flood = [(i / 1000, (i + 1, 0, 80), True) for i in range(20_000)]
    counts, _ = counted(flood, counters=1 << 10)
    assert counts[GROUPS.index("target"), 0, COUNTS.index("distinct"), -1] == 20_000


@pytest.fixture(scope="module")
def day():
    return simulate_day(1).head(4000)


def test_batches_do_not_matter(day):
    extract = Extractor()
    pieces = [extract(day[a:b]) for a, b in [(0, 0), (0, 1), (1, 1500), (1500, 4000)]]
    assert_frame_equal(pl.concat(pieces), Extractor()(day), check_exact=True)


def test_neither_addresses_nor_the_date_matter(day):
    day = day.with_columns(pl.col("start").round(3))
    moved = day.with_columns(pl.col("src", "dst").str.reverse() + "::1", pl.col("start") - 123_457)
    assert_frame_equal(Extractor()(moved).select(FEATURES), Extractor()(day).select(FEATURES))


def test_features_count_in_their_own_units():
    last = featured(port_scan(ports=50) * 2).row(-1, named=True)
    assert (last["ports_5m"], last["closed_ports_1h"], last["source_flows_1h"]) == (50, 50, 100)
    beacon = featured("".join(row(3 * i) for i in range(20))).row(-1, named=True)
    assert (beacon["gap"], beacon["gap_spread"], beacon["steady_repeats_5m"]) == (3, 0, 20)


def test_unanswered_housekeeping_is_no_failure():
    last = featured("".join(row(i, port=123, proto="udp", **PROBE) for i in range(9)))[-1]
    assert last.select("service", "source_failed_1h").row(0) == ("housekeeping", 0)
