import errno
import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from swarmids.support.archive import write_archive
from swarmids.support.errors import InputError
from swarmids.traffic.events import CONNECTION
from swarmids.traffic.monitor.state import FILE, FORMAT, LOCK, State


def saved(folder, parts):
    with State(folder) as state:
        state.save(parts)
    return folder / FILE


def loaded(folder):
    with State(folder) as state:
        return state.load()


def test_values_arrays_and_frames_come_back_as_they_were(tmp_path):
    frame = pl.DataFrame({"host": ["a", None], "ports": [[22], []], "key": [2**64 - 1, 0]})
    table = np.array([(1, 2.5)], [("count", "u8"), ("time", "f8")])
    values = {"clock": float("-inf"), "id": 2**64 - 1, "name": "é", "none": None, "on": True}
    saved(tmp_path, values | {"deep": [{"frame": frame}, table], "empty": CONNECTION.to_frame()})
    parts = loaded(tmp_path)
    assert_frame_equal(parts["deep"][0]["frame"], frame)
    assert parts["deep"][1].dtype == table.dtype and parts["deep"][1].tolist() == [(1, 2.5)]
    assert parts["empty"].schema == CONNECTION
    assert {key: parts[key] for key in values} == values


def test_a_new_folder_holds_nothing(tmp_path):
    assert loaded(tmp_path / "new" / "state") is None


@pytest.mark.parametrize("value", [{1, 2}, {1: "a"}, np.array([object()])])
def test_what_would_not_come_back_is_not_saved(tmp_path, value):
    with pytest.raises((TypeError, ValueError)):
        saved(tmp_path, {"odd": value})
    assert loaded(tmp_path) is None


def test_a_second_writer_is_refused_until_the_first_is_killed(tmp_path):
    program = (
        "import sys; from swarmids.traffic.monitor.state import State\n"
        "with State(sys.argv[1]): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, tmp_path], **pipes) as first:
        first.stdout.readline()
        with pytest.raises(InputError, match="Another swarmids is using"):
            loaded(tmp_path)
        first.kill()
    assert loaded(tmp_path) is None


def test_a_killed_run_s_draft_is_cleared_away(tmp_path):
    saved(tmp_path, {"run": 1})
    program = (
        "import os, sys; from swarmids.traffic.monitor.state import State\n"
        "os.fsync = lambda _: os._exit(9)\n"
        "with State(sys.argv[1]) as state: state.save({'run': 2})"
    )
    assert subprocess.run([sys.executable, "-c", program, tmp_path]).returncode == 9
    assert {path.name for path in tmp_path.iterdir()} - {FILE, LOCK}
    assert loaded(tmp_path) == {"run": 1}
    assert not {path.name for path in tmp_path.iterdir()} - {FILE, LOCK}


def test_a_full_disk_leaves_the_old_state_whole(tmp_path, monkeypatch):
    saved(tmp_path, {"run": 1})

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"cannot be saved.*No space"):
        saved(tmp_path, {"run": 2})
    assert not {path.name for path in tmp_path.iterdir()} - {FILE, LOCK}
    assert loaded(tmp_path) == {"run": 1}


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:99] + b[100:]])
def test_a_damaged_state_is_refused_with_what_to_do(tmp_path, damage):
    file = saved(tmp_path, {"counts": np.arange(100)})
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=r"is damaged.*delete it"):
        loaded(tmp_path)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ({"kind": "state", "format": FORMAT + 1}, "Upgrade swarmids"),
        ({"format": FORMAT}, "not a state"),
        ({"kind": "state", "format": FORMAT, "parts": {}, "routes": {"0.npy": ["a"]}}, "damaged"),
        ([], "damaged"),
    ],
)
def test_a_later_or_foreign_file_is_refused(tmp_path, manifest, message):
    write_archive(tmp_path / FILE, manifest, {})
    with pytest.raises(InputError, match=message):
        loaded(tmp_path)


def test_a_file_is_no_place_for_the_state(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is a file"):
        loaded(tmp_path / "file")
    with pytest.raises(InputError, match="cannot be kept"):
        loaded(tmp_path / "file" / "below")
