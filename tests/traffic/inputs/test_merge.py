import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmids.traffic.inputs import merge
from swarmids.traffic.inputs.listing import InputFile
from swarmids.traffic.inputs.reader import Reader
from tests.traffic.inputs.logs import header, log, numbers, read, row, table, write

DAY = 86_400


@given(st.lists(st.sampled_from([0.0, 5.0, 700.0, 1400.0, 1e6]), min_size=1, max_size=40))
def test_keys_agree_with_a_plain_loop(starts):
    clock, keys = 3.0, []
    for i, start in enumerate(starts):
        least = min(starts[i : i + merge.AGREEING])
        clock = max(clock, start if start <= least + merge.TRUSTED else least)
        keys.append(clock)
    assert merge.sort_keys(np.array(starts), 3.0).tolist() == keys


def disordered(random, numbers, kind="conn"):
    """Rows that start up to a minute before the row above, and a few that are a day ahead."""
    shifts = random.choice([0, -2, -60, DAY], len(numbers), p=[0.58, 0.3, 0.11, 0.01])
    return [row(n, n + shift, kind) for n, shift in zip(numbers, shifts, strict=True)]


def test_the_order_does_not_depend_on_blocks_or_threads(tmp_path, in_blocks):
    random = np.random.default_rng(0)
    for first, kind in enumerate(["conn", "conn", "dns"]):
        lines = disordered(random, range(first, 900, 3), kind)
        write(tmp_path / f"{first}.log", header(kind) + b"".join(lines))
    whole = read(tmp_path)
    assert all([n for n in whole if n % 3 == i] == list(range(i, 900, 3)) for i in range(3))
    assert np.abs(np.array(whole) - np.arange(900)).max() < 100
    for block, batch, jobs in [(1500, 40, 1), (4000, 7, 2)]:
        in_blocks(block, batch)
        batches = list(Reader([tmp_path], jobs=jobs))
        assert numbers(batches) == whole
        assert table(batches)["order"].to_list() == list(range(900))
        assert all(0 < len(events) <= batch for events in batches)


def test_a_log_cut_into_pieces_gives_its_own_order(tmp_path):
    lines = disordered(np.random.default_rng(1), range(1000))
    lines[99::100] = map(row, range(99, 1000, 100))  # nothing shows that a last row strays
    for i in range(10):
        write(tmp_path / f"conn.log.{9 - i}", header() + b"".join(lines[100 * i : 100 * i + 100]))
    assert read(tmp_path) == list(range(1000))


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize("gap", [1, 3600])
def test_names_come_just_before_the_connections_that_use_them(tmp_path, in_order, gap):
    times = [20 * gap * i for i in range(100)]
    flows = [row(2 * i + 1, time) for i, time in enumerate(times)]
    names = [row(2 * i, time + 1, "dns") for i, time in enumerate(times)]
    write(tmp_path / "conn.log", header() + b"".join(flows))
    write(tmp_path / "dns.log", header("dns") + b"".join(names))
    place = {number: i for i, number in enumerate(read(tmp_path, in_order=in_order))}
    assert all(place[2 * i] < place[2 * i + 1] for i in range(100))
    assert all(place[2 * i + 1] < place[2 * i + 2] for i in range(merge.FIRST_ROWS, 90))


@pytest.mark.parametrize("step", [-DAY, DAY])
def test_a_clock_that_steps_loses_nothing(tmp_path, in_blocks, step):
    in_blocks(3000, 50)
    lines = [row(n, n + step * (n >= 200)) for n in range(0, 400, 2)]
    write(tmp_path / "a.log", header() + b"".join(lines))
    write(tmp_path / "b.log", log(range(1, 400, 2)))
    found = read(tmp_path)
    assert [n for n in found if n % 2 == 0] == list(range(0, 400, 2))
    assert sorted(found) == list(range(400))


def test_in_order_files_follow_one_another_as_named_or_by_time(tmp_path):
    late = write(tmp_path / "a.log", log(range(101, 300, 2)))
    early = write(tmp_path / "b.log", log(range(0, 200, 2)))
    assert read(late, early, in_order=True) == [*range(101, 300, 2), *range(0, 200, 2)]
    assert read(tmp_path, in_order=True) == [*range(0, 200, 2), *range(101, 300, 2)]


def test_a_file_is_open_only_in_its_time(tmp_path, monkeypatch, in_blocks):
    monkeypatch.setattr("swarmids.traffic.inputs.schedule.SMALL", 0)
    in_blocks(3000, 50)
    for i in range(12):
        write(tmp_path / f"{i}.log", log(range(100 * i, 100 * i + 100)))
    streams, counts, opened = [], [], InputFile.open

    def counting(file):
        streams.append(opened(file))
        counts.append(sum(not stream.closed for stream in streams))
        return streams[-1]

    monkeypatch.setattr(InputFile, "open", counting)
    assert read(tmp_path) == list(range(1200))
    assert max(counts) == 1 and all(stream.closed for stream in streams)
