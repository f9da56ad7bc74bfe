"""docs/alerts.md against the alerts, and its settings against their programs' own checkers."""

import re
import shutil
import socket
import subprocess
import sys

import pytest

from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.outputs.formats import FORMATS
from swarmids.traffic.outputs.metrics import write_metrics
from tests.findings import finding
from tests.test_docs import BLOCK, ROOT

PAGE = (ROOT / "docs" / "alerts.md").read_text()
FILES = {title: body for _, title, body in BLOCK.findall(PAGE)}


def run(program, *arguments):
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not on PATH")
    return subprocess.run([program, *arguments], capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize(("column", "form"), list(enumerate(FORMATS, 2)))
def test_the_keys_in_the_table_are_in_an_alert(column, form):
    table = PAGE[PAGE.index("| Meaning | `eve`") :].partition("\n\n")[0].splitlines()[2:]
    keys = [key for row in table for key in re.findall("`(.+?)`", row.split("|")[column])]
    assert len(keys) > 25
    for key in keys:
        value = FORMATS[form](finding())
        for part in key.split("."):
            value = (value[0] if isinstance(value, list) else value)[part]


def test_the_metrics_named_are_those_written(tmp_path):
    watch = {"last_event": 1, "open_incidents": 0, "open_leads": 0, "dropped": {}, "silent": {}}
    write_metrics(tmp_path / "m.prom", inputs=[InputStats("conn.log")], now=2, **watch)
    written = re.findall(r"# TYPE (\w+)", (tmp_path / "m.prom").read_text())
    section = PAGE[PAGE.index("## Metrics") : PAGE.index("## As a service")]
    assert set(re.findall(r"swarmids_\w+", section)) == set(written)


def test_prometheus_takes_the_rules(tmp_path):
    (tmp_path / "rules.yml").write_text(FILES["swarmids.rules.yml"])
    done = run("promtool", "check", "rules", tmp_path / "rules.yml")
    assert done.returncode == 0, done.stderr
    assert "2 rules found" in done.stdout


def test_systemd_takes_the_unit(tmp_path):
    unit = tmp_path / "swarmids.service"
    # The checker wants the program to exist.
    unit.write_text(FILES[unit.name].replace("/usr/local/bin/swarmids", sys.executable))
    done = run("systemd-analyze", "verify", unit)
    assert done.returncode == 0, done.stderr
    assert unit.name not in done.stderr  # an unknown key is only a warning


def test_cron_takes_the_line(tmp_path):
    if "dry run" not in run("crontab", "-h").stderr:
        pytest.skip("only Debian's crontab takes -n for a dry run")
    (tmp_path / "crontab").write_text(FILES["crontab"])
    done = run("crontab", "-n", tmp_path / "crontab")
    assert done.returncode == 0, done.stderr


def test_rsyslog_takes_the_settings(tmp_path):
    # Later versions call the server as they read its name, so it becomes a port of this test's.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = 'server="{}" serverport="{}"'.format(*closed.getsockname())
        settings, found = re.subn('server=".+?" serverport=".+?"', server, FILES["swarmids.conf"])
        assert found == 1
        main = f'global(workDirectory="{tmp_path}")\n'  # as a system's rsyslog.conf sets it
        (tmp_path / "swarmids.conf").write_text(main + settings)
        done = run("rsyslogd", "-N1", "-f", tmp_path / "swarmids.conf")
    if re.search("could not load module '.*omelasticsearch", done.stderr):
        pytest.skip("rsyslog's Elasticsearch module is not installed")
    assert done.returncode == 0, done.stderr
    assert not re.search("error|warning", done.stderr, re.IGNORECASE)


def test_the_service_and_the_cron_line_use_real_options(swarmids):
    used = set(re.findall(r"--\w+", FILES["swarmids.service"] + FILES["crontab"]))
    assert used <= set(re.findall(r"--\w+", swarmids("detect", "--help").stdout))
