import gzip
import os
import subprocess
import sys
from threading import Thread

import pytest

from swarmids.support.errors import InputError
from swarmids.traffic.inputs import pipes
from swarmids.traffic.inputs.reader import Reader
from tests.traffic.inputs.logs import log, numbers, read, row, write

pytestmark = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")


def piped(path, content):
    os.mkfifo(path)
    Thread(target=path.write_bytes, args=[content], daemon=True).start()
    return path


def until(batches, count):
    found = []
    while len(found) < count:
        found += numbers([next(batches)])
    return found


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bytes.rstrip])
def test_a_pipe_gives_what_the_file_would(tmp_path, pack):
    assert read(piped(tmp_path / "pipe", pack(log(range(3000)))), jobs=2) == list(range(3000))


def test_a_pipe_may_carry_a_capture(tmp_path, real):
    capture = real("flows/one-capture/capture.pcap")
    pipe = piped(tmp_path / "pipe", capture.read_bytes())
    starts = [
        [t for each in Reader([path]) for t in each.connections["start"]]
        for path in (capture, pipe)
    ]
    assert starts[0] == starts[1] != []


def test_pipes_are_merged_by_time(tmp_path, monkeypatch):
    monkeypatch.setattr(pipes, "SILENCE", 600)
    paths = [piped(tmp_path / f"{i}", log(range(i, 400, 2))) for i in range(2)]
    assert read(*paths) == list(range(400))


@pytest.mark.parametrize("beside_a_file", [False, True])
def test_an_open_pipe_holds_nothing_back_and_ends_at_a_stop(tmp_path, monkeypatch, beside_a_file):
    monkeypatch.setattr(pipes, "SILENCE", 0.2)
    os.mkfifo(pipe := tmp_path / "pipe")
    others = [write(tmp_path / "conn.log", log([9]))] * beside_a_file
    reader = Reader([pipe, *others])
    assert reader.is_stream
    batches = iter(reader)
    assert until(batches, len(others)) == [9] * beside_a_file
    assert len(next(batches)) == 0
    with pipe.open("wb", buffering=0) as writer:
        writer.write(log([0, 1]) + row(2)[:-2])
        assert until(batches, 2) == [0, 1]
        reader.stop.set()
        assert numbers(batches) == []


def test_junk_in_a_pipe_is_an_error(tmp_path):
    with pytest.raises(InputError, match="not a flow log"):
        read(piped(tmp_path / "pipe", b"junk\n" * 100))


def test_standard_input_is_a_pipe():
    program = "from swarmids.traffic.inputs.reader import Reader; print(sum(map(len, Reader('-'))))"
    done = subprocess.run([sys.executable, "-c", program], input=log(range(9)), capture_output=True)
    assert (done.stdout.strip(), done.stderr) == (b"9", b"")
