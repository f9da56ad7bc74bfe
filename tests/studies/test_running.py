import json
import os
import shutil
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from swarmids.studies.local import execute_in_workers
from swarmids.studies.running import run_study
from swarmids.studies.study_file import read_study
from swarmids.support.errors import InputError


def test_results_have_a_row_for_each_run_in_a_fixed_order(unbroken, untimed):
    rows = untimed(unbroken / "out")
    assert len(rows) == 4 * 2 * 5 * 2 * 2  # splits, seeds, optimizers, classifiers, thresholds
    assert [row["optimizer"] for row in rows[:20:4]] == ["pso", "ga", "none", "random", "greedy"]
    for row in rows:
        assert float(row["specificity"]) + float(row["false_alarm_rate"]) == pytest.approx(1)
        assert len(row["selected"].split(" | ")) == int(row["features"])
        assert int(row["train_rows"]) + int(row["test_rows"]) == 600
        assert 0 < float(row["squared_error"]) < 0.5 < float(row["accuracy"])
        assert int(row["evaluations"]) <= 30 and not row["error"]


def test_every_table_and_chart_has_a_file(unbroken):
    out = unbroken / "out"
    tables = {path.stem for path in out.glob("tables/*.md")}
    assert tables == {path.stem for path in out.glob("tables/*.tex")} >= {"traffic-hold-out"}
    charts = {path.stem: ElementTree.parse(path) for path in out.glob("charts/*.svg")}
    for kind in ("convergence", "number-of-features", "chosen", "roc", "precision", "critical"):
        assert any(kind in name for name in charts)
    assert (out / "report.html").read_text(encoding="utf-8").count("<svg") == len(charts)


def test_a_killed_study_resumes_to_the_same_results(
    unbroken, gated, held, untimed, swarmids, tmp_path
):
    psutil = pytest.importorskip("psutil")
    out, journal = tmp_path / "out", tmp_path / "out" / "journal.jsonl"
    with held(tmp_path / "gate", out, "--jobs", "2") as process:
        with pytest.raises(InputError, match="Another study is writing"):
            run_study(read_study(str(unbroken / "study.toml")), out, {}, 1)
        workers = psutil.Process(process.pid).children()
        process.kill()
        process.stderr.read()  # it ends when the last process that shares it does
    assert len(workers) >= 2
    before = journal.read_bytes().count(b"\n") - 1
    with journal.open("ab") as file:
        file.write(b'{"task": "torn')
    done = swarmids("study", gated, "--out", out, "--jobs", 2, "--json")
    counts = json.loads(done.stdout)
    assert 0 < counts["resumed"] == 4 * before < counts["runs"]
    assert journal.read_bytes().count(b"\n") - 1 == counts["runs"] / 4
    assert untimed(out) == untimed(unbroken / "out")


def test_a_change_is_noticed_unless_it_is_only_to_the_report(unbroken, traffic, tmp_path):
    folder = shutil.copytree(unbroken, tmp_path / "moved")
    path = folder / "study.toml"
    text = path.read_text()

    def run(changed):
        path.write_text(changed)
        return run_study(read_study(str(path)), folder / "out", {}, 1)

    with pytest.raises(InputError, match=r"has changed.*classifier\.forest\.settings\.trees"):
        run(text.replace("trees = 5", "trees = 6"))
    tables = folder / "out" / "tables"
    (tables / "mine.tex").write_text("mine")
    assert any(tables.glob("classifiers-by-accuracy*"))
    retitled = run(f'title = "A new title"\n{text}[[comparison]]\nmeasure = "mcc"')
    assert not any(tables.glob("classifiers-by-accuracy*"))
    assert (tables / "mine.tex").exists() and any(tables.glob("optimizers-by-mcc*"))
    assert retitled.resumed == len(retitled.results)
    assert "A new title" in (folder / "out" / "summary.md").read_text()
    traffic()[1:].write_csv(folder / "traffic.csv")
    with pytest.raises(InputError, match="data has changed"):
        run(text)


def test_a_failed_run_is_reported_and_stops_no_other(
    study_file, traffic, untimed, swarmids, tmp_path
):
    # With traffic.csv left out, only normal records remain to learn from.
    study_file(
        'data = "nsl-kdd"\nprotocols = ["official", "leave-one-file-out"]\n'
        'classifiers = "tree"\nevaluations = 10'
    )
    traffic(100, 1).filter(label="normal").write_csv(tmp_path / "quiet.csv")
    replaced = ["--data", "nsl-kdd=traffic.csv", "--data", "nsl-kdd=quiet.csv"]
    done = swarmids(
        "study", "study.toml", "--out", "out", "--jobs", 1, *replaced, status=1, cwd=tmp_path
    )
    failed = {
        (row["protocol"], row["split"]): bool(row["error"]) for row in untimed(tmp_path / "out")
    }
    assert failed == {
        ("holdout", ""): False,
        ("leave-one-file-out", "traffic.csv"): True,
        ("leave-one-file-out", "quiet.csv"): False,
    }
    for text in (done.stderr, (tmp_path / "out" / "report.html").read_text(encoding="utf-8")):
        assert "holds one class only" in text
        assert "nsl-kdd was replaced by traffic.csv" in text
    (each,) = (tmp_path / "out").glob("tables/*each-in-turn.md")
    assert "| quiet.csv | none | tree | - |" in each.read_text(encoding="utf-8")


class Fatal:
    """A task that ends the process that receives it."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_worker_that_dies_fails_one_task_and_is_replaced():
    outcomes = dict(execute_in_workers({"fatal": Fatal(), "next": SimpleNamespace(code={})}, {}, 1))
    assert "process died" in outcomes["fatal"]["error"]
    assert "AttributeError" in outcomes["next"]["error"]  # a live worker's answer to a non-task


def test_clustering_is_set_beside_a_printed_figure(study_file, real, tmp_path):
    real("uci/iris.data")
    file = study_file(
        '[clustering]\ndata = "iris"\noptimizers = "pso"\nevaluations = 40\n'
        "refine = [false, true]\n"
        '[[printed]]\nsource = "Table 8"\nwhere.data = "iris"\nfigures.distance = 96.788'
    )
    verdict, table = run_study(file, tmp_path / "out", {}, 1).summary.blocks
    assert table.rows[0][-2:] == ["96.655", "reached"]
    assert "Swarm alone: 0 of 1" in verdict.lines[0]
    assert len((tmp_path / "out" / "clustering.csv").read_text().splitlines()) == 3
