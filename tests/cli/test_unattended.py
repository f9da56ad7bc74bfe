"""`--state`, `--follow` and `--metrics`: restarts lose and repeat nothing."""

import gzip
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.monitor import silence
from tests.traffic.analyzers.test_contract import ATTACKS
from tests.traffic.scenes import scan, slow_beacon, text_of

ROWS = [
    *slow_beacon(80),
    *(row for hour in range(6) for row in scan(60, 3600 * hour + 500, f"198.18.0.{hour % 3 + 1}")),
    *ATTACKS["dns-tunnel"][0],
    *scan(250, 20_000, "10.0.0.66", gap=2),
]
LINES = text_of(ROWS).splitlines(keepends=True)
# Dies as kill -9 would, just before or after its nth call that makes something durable.
DYING = """
import os, sys
from math import inf
from swarmids.cli.app import main
from swarmids.traffic.monitor import monitor
monitor._SAVE_AFTER_ALERT, monitor._SAVE_EVERY, monitor._SAVING_SHARE = 0, inf, inf
left = int(sys.argv.pop(1))
def killing(function):
    def call(*arguments):
        global left
        left -= 2
        if left == -2:
            os.kill(os.getpid(), 9)
        result = function(*arguments)
        if left == -1:
            os.kill(os.getpid(), 9)
        return result
    return call
os.fsync, os.replace = killing(os.fsync), killing(os.replace)
main()
"""


def arguments(folder, *more):
    state, out = folder / "state", folder / "alerts.json"
    return ["detect", folder / "logs", "--state", state, "--format", "eve", "--out", out, *more]


def alerts_in(folder):
    path = folder / "alerts.json"
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    alerts = [json.loads(line) for line in lines if line.endswith("\n")]
    keys = ("id", "status", "class", "host", "flows", "raised")
    return [(alert["alert"]["rev"], *(alert["incident"][key] for key in keys)) for alert in alerts]


def append(folder, lines):
    (folder / "logs").mkdir(exist_ok=True)
    with (folder / "logs/conn.log").open("a") as file:
        file.writelines(lines)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)


@pytest.fixture(scope="module")
def at_once(swarmids, tmp_path_factory):
    folder = tmp_path_factory.mktemp("at-once")
    append(folder, LINES)
    swarmids(*arguments(folder))
    plain = json.loads(swarmids("detect", folder / "logs", "--json").stdout)["incidents"]
    assert len(plain) == 6
    assert {alert[1] for alert in alerts_in(folder)} == {each["incident"]["id"] for each in plain}
    return alerts_in(folder)


def test_ten_pieces_with_rotation_give_the_alerts_of_the_whole(swarmids, at_once, tmp_path):
    live = tmp_path / "logs/conn.log"
    for number, piece in enumerate(np.array_split(LINES, 10)):
        append(tmp_path, piece[:9])
        if number % 4 == 1:
            live.rename(live.with_name(f"conn.log.{number}"))
        elif number % 4 == 3:
            live.with_name(f"conn.{number}.log.gz").write_bytes(gzip.compress(live.read_bytes()))
            live.write_text("")
        append(tmp_path, piece[9:])
        swarmids(*arguments(tmp_path))
    assert "No new events" in swarmids(*arguments(tmp_path)).stderr
    assert alerts_in(tmp_path) == at_once


def test_kills_at_random_points_lose_no_alert(swarmids, at_once, tmp_path):
    rng, killed = np.random.default_rng(0), 0
    for piece in np.array_split(LINES, 8):
        append(tmp_path, piece)
        command = [sys.executable, "-c", DYING, str(rng.integers(6)), *arguments(tmp_path)]
        status = subprocess.run(command, capture_output=True).returncode
        assert status in (0, -signal.SIGKILL)
        killed += status != 0
    swarmids(*arguments(tmp_path))
    assert killed >= 5
    assert set(alerts_in(tmp_path)) == set(at_once)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_full_disk_loses_no_alert(swarmids, at_once, tmp_path, stream):
    append(tmp_path, [*LINES, "junk\n"])
    command = [sys.executable, "-m", "swarmids", *arguments(tmp_path)[:-2]]
    with Path("/dev/full").open("w") as full:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: full}
        first = subprocess.run(command, **pipes)
    assert b"Traceback" not in (first.stderr or b"")
    assert bool(first.returncode) == (stream == "stdout")
    (tmp_path / "alerts.json").write_bytes(first.stdout or b"")
    swarmids(*arguments(tmp_path))
    assert alerts_in(tmp_path) == at_once


def test_following_with_a_restart_a_lock_and_metrics(swarmids, at_once, tmp_path):
    metrics = tmp_path / "swarmids.prom"
    command = [
        sys.executable,
        "-m",
        "swarmids",
        *arguments(tmp_path, "--follow", "--metrics", metrics),
    ]
    (tmp_path / "logs").mkdir()
    for piece in (LINES[:400], LINES[400:]):
        metrics.unlink(missing_ok=True)
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            try:
                wait_for(metrics.exists, process)
                assert "Another swarmids" in swarmids(*arguments(tmp_path), status=2).stderr
                append(tmp_path, piece)
                read = f'swarmids_events_read_total{{source="conn"}} {len(piece)}\n'
                wait_for(lambda read=read: read in metrics.read_text(), process)
            finally:
                process.send_signal(signal.SIGTERM)
            assert process.wait() == 0
    assert alerts_in(tmp_path) == at_once
    assert "swarmids_open_incidents 6\n" in metrics.read_text()


def test_a_damaged_state_is_refused_with_what_to_do(swarmids, tmp_path):
    append(tmp_path, LINES)
    swarmids(*arguments(tmp_path))
    stored = max((tmp_path / "state").iterdir(), key=os.path.getsize)
    stored.write_bytes(stored.read_bytes()[:-999])
    assert "damaged" in swarmids(*arguments(tmp_path), status=2).stderr


def test_a_sensor_that_falls_silent_is_reported_once_and_across_runs(caplog):
    before, after = silence.SilenceAlarm(), silence.SilenceAlarm()
    before.update([InputStats("logs/conn.log", used=5)], 1000)
    before.update([InputStats("logs/conn.log", used=9)], 1010)
    after.restore(before.snapshot())
    for now in (1100, 1400, 1500):
        after.update([], now)
        assert after.silent == {"conn": now > 1310}
    assert [record.getMessage() for record in caplog.records] == [
        "The sensor has written nothing to conn for 390 s."
    ]
    after.update([InputStats("logs/conn.10:00:00-11:00:00.log.gz", used=1)], 1600)
    assert after.silent == {"conn": False}
