import errno
import os
import signal
from contextlib import contextmanager

import pytest

from swarmids.support.errors import InputError
from swarmids.traffic.outputs.appending import Appender

FIRST, SECOND = b'{"alert": 1}\n', b'{"alert": [2, "two"]}\n'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "alerts.json"


def append(path, data):
    with Appender(path) as out:
        out.write(data)


def test_only_whole_lines_reach_the_file(path):
    append(path, FIRST)
    with Appender(path) as out:
        out.write(FIRST + SECOND[:5])
        out.flush()
        assert path.read_bytes() == FIRST * 2
        out.write(SECOND[5:])
    assert path.read_bytes() == FIRST * 2 + SECOND


@pytest.mark.parametrize(
    "rotate",
    [lambda path: path.rename(f"{path}.1"), os.unlink, lambda path: os.truncate(path, 0)],
    ids=["renamed", "deleted", "truncated"],
)
def test_a_rotated_file_begins_again(path, rotate):
    with Appender(path, header=b"header\n") as out:
        for _ in range(2):
            out.write(FIRST)
            out.flush()
        assert path.read_bytes() == b"header\n" + FIRST * 2
        rotate(path)
        out.write(SECOND)
    assert path.read_bytes() == b"header\n" + SECOND


@pytest.mark.parametrize("before", [b"", FIRST])
def test_an_alert_that_a_kill_cut_anywhere_is_taken_back(path, before):
    for cut in range(len(SECOND) - 1):
        path.write_bytes(before + SECOND[:cut])
        append(path, SECOND)
        assert path.read_bytes() == before + SECOND


@pytest.mark.parametrize("last", [FIRST.strip(), b"my notes"])
def test_any_other_last_line_is_kept(path, last):
    path.write_bytes(last)
    append(path, SECOND)
    assert path.read_bytes() == last + b"\n" + SECOND


@contextmanager
def room_for(size):
    """A limit on the size of files cuts a write short, as a full disk does."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("room", [0, 5, len(FIRST), len(FIRST) + 5])
def test_a_full_disk_leaves_whole_lines_and_loses_none(path, room):
    with Appender(path) as out:
        out.write(FIRST + SECOND)
        with room_for(room), pytest.raises(OSError) as raised:
            out.flush()
        assert raised.value.errno == errno.EFBIG
        assert path.read_bytes() == (FIRST if room >= len(FIRST) else b"")
    assert path.read_bytes() == FIRST + SECOND


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_stays_open_between_flushes(path):
    os.mkfifo(path)
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader:
        with Appender(path) as out:
            out.write(FIRST)
            out.flush()
            assert (reader.read(99), reader.read(99)) == (FIRST, None)
        assert reader.read(99) == b""


def test_a_path_that_cannot_be_written_is_refused_at_once(tmp_path):
    for path in (tmp_path, tmp_path / "missing" / "alerts.json"):
        with pytest.raises(InputError, match="cannot be written"), Appender(path):
            pass
