"""Each kind of rotation, within a followed run and between runs that share a state."""

import gzip
import json
import os
import shutil

import numpy as np
import pytest

from swarmids.support.errors import InputError
from swarmids.traffic.inputs import bookmarks, diagnostics, open_files, reader, repeats
from swarmids.traffic.inputs.listing import InputFile
from swarmids.traffic.inputs.reader import Reader
from tests.traffic.inputs.logs import Runs, append, header, log, numbers, read, row, rows, write


@pytest.fixture(autouse=True)
def by_bookmark_alone(monkeypatch):
    """Without the table of repeats, a row that is read twice shows."""
    monkeypatch.setattr(repeats.Deduplicator, "seen", lambda _, hashes: np.zeros(len(hashes), bool))


@pytest.fixture(autouse=True)
def whatever_the_time(monkeypatch):
    """Each batch is one poll of the files, and a file stays recent however slowly the test runs."""
    monkeypatch.setattr(reader, "PAUSE", 0)
    monkeypatch.setattr(diagnostics, "BEING_WRITTEN", float("inf"))
    monkeypatch.setattr(open_files, "LINGERING", float("inf"))


class Follower:
    def __init__(self, *sources):
        self.reader = Reader(sources, follow=True)
        self.batches = iter(self.reader)

    def __call__(self):
        return numbers([next(self.batches) for _ in range(30)])


@pytest.fixture(params=["followed", "from cron"])
def watch(request, tmp_path):
    """Gives a function that gives the rows that are new in the sources."""
    if request.param == "followed":
        return Follower
    return lambda *sources: Runs(tmp_path / "state", *sources)


@pytest.fixture
def live(tmp_path):
    return tmp_path / "logs" / "conn.log"


def renamed(live, turn):
    live.rename(live.with_name(f"conn.log.{turn}"))
    live.write_bytes(header())


def compressed(live, turn):
    write(live.with_name(f"conn.2027-01-03-{turn:02}-00-00.log.gz"), live.read_bytes())
    live.unlink()
    live.write_bytes(header())


def truncated(live, turn):
    shutil.copy(live, live.with_name(f"conn.log-2027010{turn}"))
    live.write_bytes(b"")


def truncated_under_the_writer(live, turn):
    size = live.stat().st_size
    truncated(live, turn)
    os.truncate(live, size)


@pytest.mark.parametrize("rotate", [renamed, compressed, truncated, truncated_under_the_writer])
@pytest.mark.parametrize(("size", "folder"), [(2, True), (1000, False)])
def test_rotation_neither_skips_nor_repeats(watch, live, rotate, size, folder):
    pieces = [range(size * i, size * i + size) for i in range(7)]
    write(live, log(pieces[0]))
    news = watch(live.parent if folder else live)
    assert news() == list(pieces[0])
    for turn, piece in enumerate(pieces[1:4]):  # rotated twice between two looks
        append(live, rows(piece))
        if turn < 2:
            rotate(live, turn)
    assert news() == list(range(size, 4 * size))
    rotate(live, 2)
    assert news() == []
    append(live, rows(pieces[4]))
    assert news() == list(pieces[4])
    assert news() == []


def test_truncated_logs_take_the_header_of_their_archive(live):
    write(live.with_name("conn.log.2.gz"), log(range(10)))
    write(live.with_name("conn.log.1"), rows(range(10, 20)))
    write(live, rows(range(20, 30)))
    assert read(live.parent) == list(range(30))


def test_logs_that_begin_alike_are_told_apart(watch, live):
    write(live, header())
    news = watch(live.parent)
    assert news() == []
    append(live, rows(range(100)))
    write(live.with_name("other.log"), log(range(100, 150)))
    assert news() == list(range(150))
    write(live.with_name("third.log"), log([*range(50), *range(200, 300)]))
    assert news()[-100:] == list(range(200, 300))


def test_a_half_written_line_waits(watch, live):
    write(live, header()[:-9])
    news = watch(live)
    assert news() == []
    append(live, header()[-9:] + row(0) + row(1)[:-2])
    assert news() == [0]
    append(live, row(1)[-2:])
    assert news() == [1]
    assert not any(stats.skipped or stats.problem for stats in news.reader.inputs)


def test_a_whole_line_of_json_needs_no_line_end(watch, live):
    names = header().split()[7:]
    values = [
        json.loads(v) if v.replace(".", "", 1).isdigit() else v for v in row(7).decode().split()
    ]
    record = json.dumps(dict(zip(map(bytes.decode, names), values, strict=True))).encode()
    write(live, record[:-1])
    news = watch(live)
    assert news() == []
    append(live, record[-1:])
    assert news() == [7]
    append(live, b"\n")
    assert news() == []


@pytest.mark.parametrize("known", [0, 4000])
def test_an_archive_is_read_while_it_is_written(watch, live, known, caplog):
    write(live, log(range(known)))
    news = watch(live.parent)
    found, packed = news(), gzip.compress(log(range(5000)))
    live.unlink()
    for part in np.array_split(np.frombuffer(packed, np.uint8), 4):
        append(live.with_name("conn.1.log.gz"), part.tobytes())
        found += news()
    assert found == list(range(5000))
    assert not any(stats.skipped or stats.problem for stats in news.reader.inputs)


def test_a_finished_archive_is_not_opened_again(watch, live, monkeypatch):
    archive = write(live.with_name("conn.log.1.gz"), log(range(10)))
    news = watch(live.parent)
    assert news() == list(range(10))
    archive.rename(live.with_name("conn.log.2.gz"))
    monkeypatch.delattr(InputFile, "open")
    assert news() == []


def test_a_followed_log_is_read_to_its_end_wherever_it_is_moved(tmp_path, live):
    news = Follower(write(live, log([0])))
    assert news() == [0]
    moved = live.rename(tmp_path / "elsewhere")
    assert news() == []
    append(moved, row(1))
    moved.unlink()
    write(live, log([2]))
    assert news() == [1, 2]


def test_following_waits_for_files_and_a_quiet_one_holds_nothing_back(live, caplog):
    news = Follower(live, live.with_name("dns.log"))
    assert news() == []
    assert caplog.text.count(f"Waiting for {live}") == 1
    write(live.with_name("dns.log"), log([0], "dns"))
    write(live, log(range(1, 4)))
    assert news() == [0, 1, 2, 3]
    append(live, row(4) + b"junk\n")
    assert news() == [4]
    assert "skipped 1 bad row" in caplog.text


def test_what_was_written_before_the_stop_is_read(live):
    news = Follower(write(live, log([0])))
    assert news() == [0]
    append(live, row(1))
    renamed(live, 1)
    append(live, row(2))
    news.reader.stop.set()
    assert numbers(news.batches) == [1, 2]


def test_a_log_that_is_replaced_while_it_is_read_is_not_mixed_with_the_next(live, in_blocks):
    in_blocks(70_000, 100)
    news = Follower(write(live, log(range(5000))))
    found = numbers([next(news.batches)])
    truncated(live, 1)
    append(live, rows(range(5000, 10_000)))
    for _ in range(8):
        found += news()
    assert found == list(range(10_000))


@pytest.mark.parametrize("rotate", [renamed, compressed, truncated])
def test_a_log_may_be_rotated_while_it_waits_for_its_turn(live, in_blocks, rotate):
    in_blocks(3000, 50)
    write(live.with_name("earlier.log"), b"#note\n" + log(range(500)))
    news = Follower(write(live, log(range(500, 600))).parent)
    found = numbers([next(news.batches)])
    rotate(live, 1)
    append(live, rows(range(600, 800)))
    assert found + news() + news() == list(range(800))


@pytest.mark.parametrize("jobs", [1, 2])
def test_killed_runs_go_on_in_the_order_of_one_run(tmp_path, live, in_blocks, jobs):
    write(live.with_name("conn.log.1.gz"), log(range(0, 300, 2)))
    write(live, log(range(300, 600, 2)))
    write(live.with_name("dns.log"), log(range(1, 600, 2), "dns"))
    whole = read(live.parent)
    in_blocks(4000, 30)
    run, found = Runs(tmp_path / "state", live.parent, jobs=jobs), []
    while more := run(batches=3):
        found += more
    assert found == whole


def test_a_capture_is_not_read_twice(tmp_path, real):
    packets = real("flows/one-capture/capture.pcap").read_bytes()
    capture, snapshot, counts = write(tmp_path / "capture", packets), None, []
    for change in (capture.touch, lambda: write(tmp_path / "capture.gz", packets), capture.touch):
        change()
        run = Reader([tmp_path], snapshot=snapshot, resumable=True)
        counts.append(sum(map(len, run)))
        snapshot = run.snapshot()
    assert counts[0] > 0 and counts[1:] == [0, 0]


def test_what_is_remembered_stops_growing(tmp_path, live, monkeypatch):
    monkeypatch.setattr(bookmarks, "MOST_ABSENT", 3)
    run, sizes = Runs(tmp_path / "state", live.parent), []
    for turn in range(8):
        archive = write(live.with_name(f"conn.{turn}.log.gz"), log([turn]))
        assert run() == [turn]
        archive.unlink()
        sizes.append([len(part) for part in run.reader.snapshot()["places"].values()])
    assert sizes[4] == sizes[7]


def test_each_run_says_that_it_did_not_understand(tmp_path, live):
    run = Runs(tmp_path / "state", write(live, b"junk\n" * 5))
    for _ in range(2):
        with pytest.raises(InputError, match="not a flow log"):
            run()


def test_a_run_from_cron_says_when_there_is_nothing_to_read(tmp_path, live, caplog):
    live.parent.mkdir()
    assert Runs(tmp_path / "state", live.parent)() == []
    assert "There is no log" in caplog.text
    run = Runs(tmp_path / "state", write(live, log([0])))
    assert run() == [0]
    append(live.rename(archive := live.with_name("conn.log.1")), row(1))
    assert run() == [1]
    archive.unlink()
    with pytest.raises(InputError, match="There is no file"):
        run()
