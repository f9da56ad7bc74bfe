import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from swarmids.detector import model_file
from swarmids.detector.evaluation import evaluate
from swarmids.sources.models import load_model
from swarmids.sources.records import read_dataset
from swarmids.sources.training import train_and_score
from swarmids.tables.records import ReadOptions
from swarmids.traffic.model.training import flow_config
from swarmids.traffic.monitor.monitor import Monitor, Settings
from swarmids.traffic.simulator.demo import simulate_day, write_demo_log
from swarmids.traffic.simulator.zeek_logs import zeek_log
from tests.flow_logs import HEADER, featured, port_scan, row

SETTINGS = {"jobs": 2}
SCANNER = "203.0.113.9"


@pytest.fixture(scope="module")
def trained(swarmids, tmp_path_factory):
    """A model of labelled flows, from the demo's simulated day."""
    folder = tmp_path_factory.mktemp("trained")
    write_demo_log(folder / "conn.log", 0)
    swarmids("train", folder, "--target", "attack", "--out", folder / "m")
    return folder / "m"


@pytest.fixture
def scan(tmp_path):
    (tmp_path / "conn.log").write_text(HEADER + row() + port_scan() + row(9))
    return tmp_path / "conn.log"


def incidents(model, path):
    steps = Monitor([path], Settings(model=model)).steps()
    return [each for step in steps for each in step.alerts if each.is_incident]


def test_a_baseline_says_what_it_read_and_which_incidents_stay(swarmids, scan, tmp_path):
    out, page = tmp_path / "m", tmp_path / "page.html"
    unused = ("--false-alarms", "0.01", "--optimizer", "pso")
    options = ("--home", "10.0.0.0/24", "--out", out, "--report", page, "--json")
    done = swarmids("train", scan, "--baseline", *unused, *options)
    assert "No effect on a baseline" in done.stderr and "--optimizer, --false-alarms" in done.stderr
    for command in (
        done,
        swarmids("inspect", out, "--json"),
        swarmids("detect", out, scan, "--json"),
    ):
        summary = json.loads(command.stdout)
        assert summary["read"]["events"]["connections"] == 62
        assert summary["home"] == {"networks": ["10.0.0.0/24"], "assumed": False}
        assert [each["incident"]["host"] for each in summary["incidents"]] == [SCANNER]
    assert SCANNER in page.read_text()
    card = swarmids("inspect", out).stdout
    assert SCANNER in card and "62 flows" in card and "stay incidents" in card
    assert "is a baseline" in swarmids("inspect", out, "--rules", status=2).stderr

    (tmp_path / "later").write_text(HEADER + "".join(row(i, dst=f"192.0.2.{i}") for i in range(5)))
    swarmids("calibrate", out, tmp_path / "later", "--false-alarms", "1%", "--out", tmp_path / "c")
    anew = load_model(tmp_path / "c")
    assert (len(anew.servers), len(anew.incidents), anew.home) == (5, 0, load_model(out).home)


def test_evaluate_scores_the_flows_that_detect_marks(swarmids, tmp_path):
    rows = [(row(-1), "Benign"), (row(-2), "Background")]
    rows += [(line, "Malicious") for line in port_scan(ports=200).splitlines()]
    text = "".join(f"{line.rstrip()}\t{label}\n" for line, label in rows)
    (log := tmp_path / "log").write_text(f"{HEADER.rstrip()}\ttruth\n{text}")
    swarmids("train", log, "--baseline", "--out", tmp_path / "m")
    marked = swarmids("detect", log, "--format", "csv").stdout.count(",attack,")
    assert 100 < marked < 200
    for model in ([], [tmp_path / "m"]):
        figures = json.loads(swarmids("evaluate", *model, log, "--label", "truth", "--json").stdout)
        assert figures["confusion"] == {
            "normal": {"normal": 1, "attack": 0},
            "attack": {"normal": 200 - marked, "attack": marked},
        }
    assert "no flow has a label" in swarmids("evaluate", log, status=2).stderr
    mistyped = swarmids("evaluate", log, "--label", "truth", "--normal", "Bening", status=2)
    assert "has the label 'Bening'" in mistyped.stderr


@pytest.mark.parametrize("form", ["csv", "eve", "ecs", "ocsf"])
def test_outputs_beside_the_logs_are_replaced_and_not_read(swarmids, scan, form):
    outputs = ("--out", scan.with_name("out"), "--report", scan.with_name("page"))
    first, second = (swarmids("detect", scan.parent, "--format", form, *outputs) for _ in range(2))
    assert scan.with_name("out").stat().st_size
    assert first.stderr == second.stderr


def test_a_users_choice_wins_over_the_defaults_for_flows():
    config = flow_config(classifier_settings={"trees": 5}, false_alarms=None)
    assert config.classifier_settings == {"trees": 5, "features_per_split": 16}
    assert config.false_alarms is None
    assert flow_config(classifier="nb").classifier_settings == {}


def test_inspect_needs_no_labels(swarmids, scan):
    summary = json.loads(swarmids("inspect", scan, "--json").stdout)
    assert (summary["rows"], summary["classes"]) == (62, {"unlabelled": 62})
    assert (summary["features"]["state"], summary["features"]["bytes"]) == ("category", "number")
    assert "addresses" in summary["excluded"]
    assert "--keep" in swarmids("inspect", scan, "--keep", "id.orig_h", status=2).stderr


def test_standard_input_gives_the_files_verdicts(swarmids, trained, tmp_path):
    log = zeek_log(simulate_day(2).head(5000))
    (tmp_path / "log").write_bytes(log)
    from_file = swarmids("detect", trained, tmp_path / "log", "--format", "csv").stdout
    assert (
        swarmids("detect", trained, "-", "--format", "csv", input=log.decode()).stdout == from_file
    )
    verdicts = pl.read_csv(from_file.encode())
    assert verdicts["row"].to_list() == list(range(1, 5001))
    assert set(verdicts["verdict"]) == {"normal", "attack"}


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_following_through_rotation_until_a_signal(scan, stop):
    command = [sys.executable, "-m", "swarmids", "detect", scan, "--follow"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([*command, "--format", "eve"], **pipes) as child,
        ThreadPoolExecutor() as pool,
    ):
        try:
            first = json.loads(pool.submit(child.stdout.readline).result(300))
            scan.rename(scan.with_suffix(".1"))
            scan.write_text(HEADER + port_scan(at=20) + port_scan("203.0.113.10", at=20) + "bad\n")
            # It may first say that it waits for the log, if it looked between those two lines.
            skipped = ("skipped 1 bad row" in line for line in child.stderr)
            assert pool.submit(any, skipped).result(300)
            child.send_signal(stop)
            rest, _ = child.communicate(timeout=300)
        finally:
            child.kill()
    assert first["src_ip"] == SCANNER
    alerts = map(json.loads, rest.splitlines())
    assert [a["src_ip"] for a in alerts if a["alert"]["rev"] == 1] == ["203.0.113.10"]
    assert child.returncode == 0


def test_the_allow_file_silences_and_counts(swarmids, trained, scan, tmp_path):
    (tmp_path / "allow.toml").write_text(f'[[allow]]\nsource = "{SCANNER}"\nreason = "audit"')
    done = swarmids("detect", trained, scan, "--allow", tmp_path / "allow.toml", "--json")
    summary = json.loads(done.stdout)
    assert {each.host for each in incidents(model_file.load(trained), scan)} == {SCANNER}
    assert summary["incidents"] == []
    assert summary["flagged"] == 0
    # The model and an analyzer both flag the scan, and each flow still counts once.
    marked = json.loads(swarmids("detect", trained, scan, "--json").stdout)["flagged"]
    assert 0 < marked <= summary["silenced"]["audit"] <= summary["rows"]


def test_models_refuse_the_other_kind_of_input_and_calibrate(swarmids, trained, scan, tmp_path):
    rng = np.random.default_rng(0)
    attack = np.arange(2000) % 2
    table = pl.DataFrame({"hot": rng.normal(attack), "label": np.where(attack, "dos", "normal")})
    table.write_csv(csv := tmp_path / "table.csv")
    swarmids("train", csv, "--optimizer", "none", "--classifier", "nb", "--out", tmp_path / "m")
    assert "needs: hot" in swarmids("detect", tmp_path / "m", scan, status=2).stderr
    for records in (csv, "nsl-kdd"):
        assert "ports_5m" in swarmids("detect", trained, records, status=2).stderr
    for command, *more in (("evaluate",), ("calibrate", "--out", tmp_path / "c")):
        assert "needs: hot" in swarmids(command, tmp_path / "m", scan, *more, status=2).stderr
        assert "ports_5m" in swarmids(command, trained, csv, *more, status=2).stderr

    swarmids("calibrate", tmp_path / "m", csv, "--false-alarms", "0.2", "--out", tmp_path / "c")
    model = model_file.load(tmp_path / "c")
    assert model.predict(table.filter(label="normal")).flagged.mean() == 0.2
    assert "test" not in model.card


def test_calibration_keeps_to_its_rate_and_names_whom_it_cannot_quiet(swarmids, tmp_path):
    beacon = "".join(row(10 * i + i % 3, "10.0.0.66") for i in range(300))
    polling = "".join(row(30 * i + i % 11, f"10.0.1.{n}") for i in range(90) for n in range(9))
    (tmp_path / "log").write_text(HEADER + beacon + polling + port_scan())
    model = model_file.load(Path(__file__).parents[1] / "released/0.1.0/baseline.swarmids")
    lowered = replace(model, threshold=0.01, card=model.card | {"settings": {}})
    model_file.save(lowered, tmp_path / "m")
    options = ("--false-alarms", "0.05", "--out", tmp_path / "c", "--json")
    done = swarmids("calibrate", tmp_path / "m", tmp_path / "log", *options)
    summary = json.loads(done.stdout)
    assert summary["screening"]["hosts"][0]["host"] == SCANNER
    assert "from attacks: 10.0.0.66" in done.stderr
    before, after = (
        each.predict(featured(polling)).flagged.mean()
        for each in (lowered, model_file.load(tmp_path / "c"))
    )
    assert after <= 0.055 < before


def test_labelled_training_carries_over_to_other_hosts_and_sensors(real):
    logs = [real(f"flows/zeek/ctu-normal-{number}.conn.log.labeled") for number in (40, 42, 43)]
    model = train_and_score(read_dataset(logs[:2], ReadOptions()), **SETTINGS).model
    figures = evaluate(model, [read_dataset(logs[2:], ReadOptions()).train])
    assert figures["detection_rate"] >= 0.95
    assert figures["false_alarm_rate"] <= 0.005
    log = real("flows/one-capture/argus.csv")
    assert ("192.168.2.16", "attack") in {(each.host, each.kind) for each in incidents(model, log)}
