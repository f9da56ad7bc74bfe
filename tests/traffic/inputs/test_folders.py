import bz2
import gzip
import json
import logging
import shutil
import tarfile
import zlib

import pytest

from swarmids.support.archive import write_archive
from swarmids.support.errors import InputError
from swarmids.traffic.inputs import splitting
from swarmids.traffic.inputs.files import is_traffic
from swarmids.traffic.inputs.reader import Reader
from tests.traffic.inputs.logs import header, log, read, rows, write


def inputs(*sources):
    reader = Reader(sources)
    list(reader)
    return {stats.name.rpartition("/")[2]: stats for stats in reader.inputs}


def test_a_sensor_s_folder_is_read_in_order_of_time(tmp_path):
    logs = tmp_path / "logs"
    write(logs / "2027-01-03" / "conn.23:00:00-00:00:00.log.gz", log(range(100)))
    write(logs / "license-server" / "conn.log.2.gz", log(range(100, 200)))
    write(logs / ".old" / "conn.log.1", bz2.compress(log(range(200, 300)), 1))
    write(tmp_path / "spool" / "conn.log", log(range(300, 400)))
    (logs / "current").symlink_to(tmp_path / "spool")
    (tmp_path / "spool" / "loop").symlink_to(logs)
    (logs / "dangling").symlink_to(tmp_path / "nothing")
    assert read(logs, logs / "current" / "conn.log") == list(range(400))
    assert len(Reader([logs]).files) == 4


@pytest.mark.parametrize("form", ["zip", "gztar"])
def test_a_packed_folder_is_merged_like_the_folder(tmp_path, form):
    write(tmp_path / "logs" / "a.log.gz", log(range(1, 200, 2)))
    write(tmp_path / "logs" / "b.log", log(range(0, 200, 2)))
    write(tmp_path / "logs" / "notes.txt", b"Nothing of interest\n")
    bundle = shutil.make_archive(tmp_path / "bundle", form, tmp_path / "logs")
    assert read(bundle) == read(tmp_path / "logs")
    assert is_traffic(bundle)


def test_a_packed_table_is_refused(tmp_path):
    with tarfile.open(tmp_path / "table.tar", "w") as bundle:
        bundle.add(write(tmp_path / "table.csv", b"a,b\n1,2\n"), "table.csv")
    assert not is_traffic(tmp_path / "table.tar")
    with pytest.raises(InputError, match="flow log"):
        read(tmp_path / "table.tar")


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.decode().encode("utf-16"),
        lambda text: text.decode().encode("utf-8-sig"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: gzip.compress(gzip.compress(text)),
        lambda text: text.rstrip(),
    ],
)
def test_a_log_that_was_saved_anew_gives_the_same(tmp_path, resave):
    write(tmp_path / "conn.log", resave(log(range(2000))))
    assert read(tmp_path) == list(range(2000))
    assert is_traffic(tmp_path / "conn.log")


def test_a_cut_gzip_is_read_as_far_as_it_goes(tmp_path, caplog):
    cut = gzip.compress(log(range(3000)))[:-4000]
    whole_rows = zlib.decompressobj(31).decompress(cut).count(b"\n") - header().count(b"\n")
    (tmp_path / "conn.1.log.gz").write_bytes(cut)
    write(tmp_path / "conn.log", log(range(3000, 3100)))
    assert read(tmp_path) == [*range(whole_rows), *range(3000, 3100)]
    assert caplog.text.count("conn.1.log.gz is cut short") == 1


def test_other_files_are_passed_over_and_our_own_are_not_input(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    write(tmp_path / "conn.log", log(range(3)))
    write(tmp_path / "weird.log", log(range(5000), "weird"))
    write(tmp_path / "notes.txt", b"word\n" * 1000)
    write(tmp_path / "picture", bytes(range(256)) * 99)
    alert = {"timestamp": "2027-01-03T00:00:00", "event_type": "alert", "incident": {"id": "1"}}
    write(tmp_path / "alerts.json", json.dumps(alert).encode() + b"\n")
    write_archive(tmp_path / "model", {}, {})
    assert read(tmp_path) == [0, 1, 2]
    assert "Passed over" in caplog.text and "notes.txt" in caplog.text
    found = inputs(tmp_path)
    assert found.keys() == {"conn.log", "weird.log", "notes.txt", "picture"}
    assert found["weird.log"].unused and not found["weird.log"].problem
    assert "not a flow log" in found["picture"].problem


def test_logs_joined_behind_one_of_no_use_are_read(tmp_path):
    write(tmp_path / "all.log", log(range(5000), "weird") + log(range(3)))
    assert read(tmp_path) == [0, 1, 2]


@pytest.mark.parametrize("at", [0, 50])
def test_a_huge_line_costs_only_itself(tmp_path, monkeypatch, in_blocks, at):
    monkeypatch.setattr(splitting, "LONGEST_LINE", 200_000)
    in_blocks(10_000, 1000)
    huge = b"x" * 300_000 + b"\n"
    write(tmp_path / "conn.log", log(range(at)) + huge + rows(range(at, 100)))
    assert read(tmp_path) == list(range(100))
    assert inputs(tmp_path)["conn.log"].skipped.total() == 1


def test_a_file_that_cannot_be_read_costs_only_itself(tmp_path, caplog):
    gone = write(tmp_path / "a.log", log(range(10)))
    write(tmp_path / "b.log", log(range(10, 20)))
    (tmp_path / "c.log.gz").write_bytes(b"\x1f\x8b" + bytes(50))
    (tmp_path / "d.log").symlink_to("d.log")
    assert read(tmp_path) == list(range(20))
    assert "c.log.gz cannot be read" in caplog.text and "d.log cannot be read" in caplog.text
    with pytest.raises(InputError, match=r"c\.log\.gz cannot be read"):
        read(tmp_path / "c.log.gz")
    gone.unlink()
    with pytest.raises(InputError, match="There is no file"):
        read(gone)


@pytest.mark.parametrize("content", [b"", b"\n\n", header(), header()[:20]])
@pytest.mark.parametrize("named", [False, True])
def test_an_empty_log_says_so(tmp_path, caplog, content, named):
    path = write(tmp_path / "conn.log", content)
    assert read(path if named else tmp_path) == []
    assert "conn.log is empty" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b\n1,2\n", "not a flow log"),
        (rows(range(10)), "not a flow log|header"),
        (header() + b"junk\n" * 10, "No record can be read"),
        (log(range(10)) + b"junk\n" * 90, "Only 10 of 100 records"),
    ],
)
def test_input_that_was_hardly_understood_is_an_error(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path / "conn.log", content))


def test_a_folder_without_logs_is_an_error(tmp_path):
    with pytest.raises(InputError, match="holds no flow logs"):
        read(tmp_path)
    write(tmp_path / "table.csv", b"a,b\n1,2\n")
    assert not is_traffic(tmp_path)
    with pytest.raises(InputError, match="holds no flow logs"):
        read(tmp_path)


def test_a_record_of_many_lines_is_found_in_a_folder(tmp_path, real):
    copy = shutil.copy(real("flow-formats/ecs-zeek-connection.json"), tmp_path)
    assert sum(map(len, Reader([tmp_path]))) == sum(map(len, Reader([copy]))) > 0
    assert is_traffic(real("flow-formats/ecs-netflow-event.json"))
