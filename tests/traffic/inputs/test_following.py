from threading import Event

import pytest

from swarmids.traffic.inputs import following


@pytest.fixture
def log(tmp_path, monkeypatch):
    """A followed file, a function that gives its new lines, and the means to stop it."""
    monkeypatch.setattr(following, "PAUSE", 0)
    path, stop = tmp_path / "conn.log", Event()
    path.write_bytes(b"one\n")
    pieces = following.follow_file(path, stop)

    def news():
        return b"".join(next(pieces, b"") for _ in range(5)).split()

    assert news() == [b"one"]
    return path, news, stop


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def test_a_renamed_log_is_read_until_the_new_one_begins(log):
    path, news, _ = log
    old = path.rename(path.with_suffix(".1"))
    assert news() == []
    path.touch()
    assert news() == []
    append(old, b"two\ncut")
    append(path, b"three\n")
    assert news() == [b"two", b"cut", b"three"]


@pytest.mark.parametrize("refilled", [b"2\n", b"two\n", b"longer-than-before\n"])
def test_a_truncated_log_is_read_from_its_beginning(log, refilled):
    path, news, _ = log
    path.write_bytes(refilled)
    assert news() == refilled.split()


def test_what_was_written_before_the_stop_is_read(log):
    path, news, stop = log
    append(path, b"two\n")
    stop.set()
    assert news() == [b"two"]
    append(path, b"three\n")
    assert news() == []


@pytest.mark.parametrize("renamed", [False, True])
def test_a_stop_just_after_a_rotation_loses_no_row(tmp_path, renamed):
    path, stop = tmp_path / "log", Event()
    path.write_bytes(b"old\n")
    pieces = following.follow_file(path, stop)
    assert next(pieces) == b"old\n"
    if renamed:
        path.rename(tmp_path / "log.1")
    path.write_bytes(b"new\n")
    stop.set()
    assert b"".join(pieces).split() == [b"new"]
