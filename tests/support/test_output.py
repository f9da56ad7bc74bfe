import os

import pytest

from swarmids.support.errors import InputError
from swarmids.support.output import (
    atomic_write,
    check_outputs,
    check_writable,
    printable,
    spreadsheet_text,
)


def test_an_interrupted_write_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    target = tmp_path / "model"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(target) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_output_may_not_be_an_input_a_folder_or_nowhere(tmp_path):
    data = tmp_path / "data.csv"
    data.touch()
    for path, cause in [(data, "also an input"), (tmp_path, "folder"), (data / "x", "cannot be")]:
        with pytest.raises(InputError, match=cause):
            check_writable(path, [data])


@pytest.mark.parametrize(
    "output", ["in/deep/a.csv", "~/in/deep/a.csv", "soft", "hard", "door/a.csv"]
)
@pytest.mark.parametrize(
    "source", ["in", "~/in", "in/../in/deep/a.csv", "soft", "hard", "links", "hall"]
)
def test_an_input_is_known_however_it_is_reached(output, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    data = tmp_path / "in" / "deep" / "a.csv"
    data.parent.mkdir(parents=True)
    data.write_text("x,label\n")
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / "b.csv").symlink_to(data)
    (tmp_path / "hall").mkdir()
    (tmp_path / "hall" / "door").symlink_to(data.parent)
    (tmp_path / "soft").symlink_to(data)
    (tmp_path / "door").symlink_to(data.parent)
    (tmp_path / "hard").hardlink_to(data)
    with pytest.raises(InputError, match="would be lost"):
        check_writable(output, [source])
    check_writable("~/in/new.csv", [source])


def test_two_outputs_may_share_a_device_but_not_a_file(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "new")
    with pytest.raises(InputError, match="the same file"):
        check_outputs([tmp_path / "new", None, tmp_path / "link"])
    check_outputs([os.devnull, os.devnull], [os.devnull])


def test_alerts_that_were_joined_with_a_sensors_log_are_data(tmp_path):
    alert, log = '{"alert": {"signature": "swarmids scan"}}\n', tmp_path / "eve.json"
    log.write_text(alert * 2)
    check_writable(log, [tmp_path])
    log.write_text(alert + '{"event_type": "flow", "host": "swarmids"}\n')
    with pytest.raises(InputError, match="would be lost"):
        check_writable(log, [tmp_path])


def test_text_stays_text():
    assert printable("é\x1b[2J\n") == "é\\x1b[2J\\n"
    assert [spreadsheet_text(cell) for cell in ("=cmd()", "dos")] == ["'=cmd()", "dos"]


def test_no_output_replaces_code_that_a_run_may_import(tmp_path):
    (tmp_path / "hho.py").write_text("class Hawks: ...")
    with pytest.raises(InputError, match="is Python code"):
        check_writable(tmp_path / "hho.py")


def test_questions_in_an_input_folder_may_be_replaced_until_they_are_answered(tmp_path):
    (sheet := tmp_path / "q.csv").write_text("row,label,verdict,stands_for\n7,,normal,12\n")
    check_writable(sheet, [tmp_path])
    sheet.write_text("row,label,verdict,stands_for\n7,scan,normal,12\n")
    with pytest.raises(InputError, match="would be lost"):
        check_writable(sheet, [tmp_path])


@pytest.mark.parametrize("command", ["inspect", "detect"])
def test_a_tilde_that_names_no_user_is_part_of_the_name(swarmids, tmp_path, command):
    done = swarmids(command, "~$flows.csv", status=2, cwd=tmp_path)
    assert "~$flows.csv" in done.stderr
