import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from swarmids.detector import model_file
from swarmids.detector.evaluation import evaluate
from swarmids.sources.records import read_dataset
from swarmids.tables.records import ReadOptions
from swarmids.traffic.model.baseline import train_baseline
from swarmids.traffic.model.training import flow_recipe, train_labelled
from swarmids.traffic.simulator.demo import simulate_day
from swarmids.traffic.simulator.zeek_logs import zeek_log
from swarmids.traffic.watch import Watch
from tests.flow_logs import HEADER, PROBE, featured, port_scan, queries, row

RECIPE = flow_recipe(jobs=2)
SCANNER = "203.0.113.9"
DATAGRAM = PROBE | {"proto": "udp", "orig_ip_bytes": 540}
HALF_OPEN = PROBE | {"conn_state": "S1", "orig_ip_bytes": 80, "resp_pkts": 1, "resp_ip_bytes": 80}


@pytest.fixture(scope="module")
def site(swarmids, tmp_path_factory):
    """A baseline from a few hundred flows and one scan: the model, and what training said."""
    folder = tmp_path_factory.mktemp("site")
    rng = np.random.default_rng(0)
    rows = (
        row(at, dst=f"192.0.2.{rng.integers(40)}", resp_ip_bytes=rng.integers(500, 90_000))
        for at in range(0, 9000, 30)
    )
    (folder / "conn.log").write_text(HEADER + "".join(rows) + port_scan())
    done = swarmids("train", folder / "conn.log", "--baseline", "--out", folder / "m", "--json")
    return folder / "m", done


@pytest.fixture
def scan(tmp_path):
    (tmp_path / "conn.log").write_text(HEADER + row() + port_scan() + row(9))
    return tmp_path / "conn.log"


def incidents(model, path):
    return [alert["incident"] for alerts in Watch(model, [path]).alerts() for alert in alerts]


def test_a_baseline_says_what_it_left_out_and_what_was_simulated(site):
    path, done = site
    summary = json.loads(done.stdout)
    assert f"{SCANNER}: 60 flow(s); scanned ports" in done.stderr
    assert (summary["threshold"], summary["search"]["optimizer"]) == (0.9, "none")
    assert "of 240 held-out normal" in summary["threshold_reason"]  # the site's own, and no others
    assert "attacks were simulated" in model_file.load(path).card["note"]


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        ("port-scan", port_scan("2001:db8::9", "2001:db8::7")),
        ("port-scan", port_scan(gap=60)),
        ("host-scan", "".join(row(i, dst=f"10.9.0.{i}", port=445, **PROBE) for i in range(80))),
        ("password-guessing", "".join(row(i * i % 7 + i // 8 * 7, port=22) for i in range(80))),
        ("beacon", "".join(row(5 * i + i % 3 / 2) for i in range(60))),
        ("flood", "".join(row(i / 500, port=9999, **DATAGRAM) for i in range(2000))),
        ("flood", "".join(row(i / 500, f"h{i}", port=53, **DATAGRAM) for i in range(2000))),
        ("flood", "".join(row(i / 500, f"2001:db8::{i}", **HALF_OPEN) for i in range(2000))),
        (None, queries()),
        (None, "".join(row(2 * i, dst=f"h{i // 2}", resp_ip_bytes=i**2) for i in range(30, 1500))),
        (None, "".join(row(16 * i, port=123, proto="udp", **PROBE) for i in range(400))),
        (None, "".join(row(i / 2, port=53, proto="udp", resp_ip_bytes=90) for i in range(900))),
        (None, "".join(row(10 * i, port=5222, conn_state="OTH") for i in range(400))),
        (None, "".join(row(60 * i) for i in range(200))),
        (None, "".join(row(i / 20, dst=f"h{i // 2}", resp_ip_bytes=i**2) for i in range(30, 400))),
    ],
    ids=lambda value: (value or "ordinary")[:9],
)
def test_attacks_raise_one_incident_and_ordinary_traffic_none(site, tmp_path, kind, rows):
    (tmp_path / "log").write_text(HEADER + rows)
    found = incidents(model_file.load(site[0]), tmp_path / "log")
    assert [incident["class"] for incident in found] == ([kind] if kind else [])


def test_a_long_scan_is_flagged_to_its_end(site):
    scan = "".join(row(i / 20, SCANNER, f"h{i}", 445, **PROBE) for i in range(5000))
    assert model_file.load(site[0]).judge(featured(scan)).flagged[50:].all()


def test_a_users_choice_wins_over_the_defaults_for_flows():
    recipe = flow_recipe(classifier_settings={"trees": 5}, false_alarms=None)
    assert recipe.classifier_settings == {"trees": 5, "features_per_split": 16}
    assert recipe.false_alarms is None
    assert flow_recipe(classifier="nb").classifier_settings == {}


def test_inspect_needs_no_labels(swarmids, scan):
    summary = json.loads(swarmids("inspect", scan, "--json").stdout)
    assert (summary["rows"], summary["classes"]) == (62, {"unlabelled": 62})
    assert (summary["features"]["state"], summary["features"]["bytes"]) == ("category", "number")
    assert "addresses" in summary["excluded"]
    assert "--keep" in swarmids("inspect", scan, "--keep", "id.orig_h", status=2).stderr


def test_standard_input_gives_the_files_verdicts(swarmids, site, tmp_path):
    log = zeek_log(simulate_day(2).head(5000))
    (tmp_path / "log").write_bytes(log)
    from_file = swarmids("detect", site[0], tmp_path / "log", "--format", "csv").stdout
    assert (
        swarmids("detect", site[0], "-", "--format", "csv", input=log.decode()).stdout == from_file
    )
    verdicts = pl.read_csv(from_file.encode())
    assert verdicts["row"].to_list() == list(range(1, 5001))
    assert set(verdicts["verdict"]) == {"normal", "attack"}


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_following_through_rotation_until_a_signal(site, scan, stop):
    command = [sys.executable, "-m", "swarmids", "detect", site[0], scan, "--follow"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([*command, "--format", "eve"], **pipes) as child,
        ThreadPoolExecutor() as pool,
    ):
        try:
            first = json.loads(pool.submit(child.stdout.readline).result(300))
            scan.rename(scan.with_suffix(".1"))
            scan.write_text(HEADER + port_scan(at=20) + port_scan("203.0.113.10", at=20) + "bad\n")
            assert "skipped 1 bad row" in pool.submit(child.stderr.readline).result(300)
            child.send_signal(stop)
            rest, _ = child.communicate(timeout=300)
        finally:
            child.kill()
    assert first["src_ip"] == SCANNER
    assert [json.loads(line)["src_ip"] for line in rest.splitlines()] == ["203.0.113.10"]
    assert child.returncode == 0


def test_the_table_keeps_a_logs_text_as_text(swarmids, site, tmp_path):
    (tmp_path / "log").write_text(HEADER + port_scan("\x1b[2J[red]"))
    table = swarmids("detect", site[0], tmp_path / "log").stdout
    assert "\\x1b[2J[red]" in table
    assert "60 distinct ports in 5 minutes; usually at most 1. See uid Cscan" in table


def test_the_allow_file_silences_and_counts(swarmids, site, scan, tmp_path):
    (tmp_path / "allow.toml").write_text(f'[[allow]]\nsource = "{SCANNER}"\nreason = "audit"')
    done = swarmids("detect", site[0], scan, "--allow", tmp_path / "allow.toml", "--json")
    summary = json.loads(done.stdout)
    (silenced,) = incidents(model_file.load(site[0]), scan)
    assert summary["incidents"] == []
    assert summary["silenced"] == {"audit": silenced["flows"]}


def test_models_refuse_the_other_kind_of_input_and_calibrate(swarmids, site, scan, tmp_path):
    rng = np.random.default_rng(0)
    attack = np.arange(2000) % 2
    table = pl.DataFrame({"hot": rng.normal(attack), "label": np.where(attack, "dos", "normal")})
    table.write_csv(csv := tmp_path / "table.csv")
    swarmids("train", csv, "--optimizer", "none", "--classifier", "nb", "--out", tmp_path / "m")
    assert "needs: hot" in swarmids("detect", tmp_path / "m", scan, status=2).stderr
    for records in (csv, "nsl-kdd"):
        assert "ports_5m" in swarmids("detect", site[0], records, status=2).stderr

    swarmids("calibrate", tmp_path / "m", csv, "--false-alarms", "0.2", "--out", tmp_path / "c")
    model = model_file.load(tmp_path / "c")
    assert model.judge(table.filter(label="normal")).flagged.mean() == 0.2
    assert "test" not in model.card


def test_calibration_keeps_to_its_rate_and_names_whom_it_cannot_quiet(swarmids, site, tmp_path):
    beacon = "".join(row(10 * i + i % 3, "10.0.0.66") for i in range(300))
    polling = "".join(row(30 * i + i % 11, f"10.0.1.{n}") for i in range(90) for n in range(9))
    (tmp_path / "log").write_text(HEADER + beacon + polling + port_scan())
    model = model_file.load(site[0])
    lowered = replace(model, threshold=0.01, card=model.card | {"settings": {}})
    model_file.save(lowered, tmp_path / "m")
    options = ("--false-alarms", "0.05", "--out", tmp_path / "c", "--json")
    done = swarmids("calibrate", tmp_path / "m", tmp_path / "log", *options)
    summary = json.loads(done.stdout)
    assert summary["screening"]["hosts"][0]["host"] == SCANNER
    assert "from attacks: 10.0.0.66" in done.stderr
    before, after = (
        each.judge(featured(polling)).flagged.mean()
        for each in (lowered, model_file.load(tmp_path / "c"))
    )
    assert after <= 0.055 < before


def test_a_real_baseline_finds_real_attacks(real):
    log = real("flows/zeek/ctu-normal-43.conn.log.labeled")
    model = train_baseline([log], ReadOptions(), RECIPE).model
    for name, expected in {
        "zeek/vertical-scan.json.conn.log": [("192.168.1.9", "port-scan")],
        "pcap/icmp-sweep.pcap": [("192.168.1.109", "ping-sweep")],
        "pcap/ssh-bruteforce.pcap": [("147.32.80.40", "password-guessing")],
        "pcap/beacon-simulated.pcap": [("147.32.80.37", "beacon")],
        "pcap/browsing-espn.pcapng": [],
        "one-capture/suricata.eve.json": [("192.168.2.16", "host-scan")],
        "argus/normal-2013-10-21.binetflow": [],
    }.items():
        found = incidents(model, real(f"flows/{name}"))
        assert [(each["host"], each["class"]) for each in found] == expected, name


def test_labelled_training_carries_over_to_other_hosts_and_sensors(real):
    logs = [real(f"flows/zeek/ctu-normal-{number}.conn.log.labeled") for number in (40, 42, 43)]
    model = train_labelled(read_dataset(logs[:2], ReadOptions()), RECIPE).model
    figures = evaluate(model, [read_dataset(logs[2:], ReadOptions()).train])
    assert figures["detection_rate"] >= 0.95
    assert figures["false_alarm_rate"] <= 0.005
    assert incidents(model, real("flows/one-capture/argus.csv"))[0]["host"] == "192.168.2.16"
