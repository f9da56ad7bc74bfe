"""A study from Python, and the tables, charts and record that a paper needs of it."""

import json
import re
from importlib.metadata import version

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import swarmids
from swarmids.detector.model import DetectorModel
from swarmids.report.styles import styles_of
from swarmids.studies import scoring

STUDY = {
    "data": "t",
    "optimizers": ["pso", "ffa-alo"],
    "classifiers": ["tree", "nb"],
    "false_alarms": "off",
    "evaluations": 30,
    "rows": 200,
    "dataset": {"t": {"source": "traffic.csv", "target": "attack"}},
    "optimizer": {"pso": {"settings": {"population": 6}}},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory, traffic):
    """The frame, the folder, and each run's classes, test records and verdicts."""
    folder, judged, figures = tmp_path_factory.mktemp("library"), [], scoring.figures

    def overheard(model: DetectorModel, pairs):
        judged.append((model.classes, *pairs[0]))
        return figures(model, pairs)

    # The guesses are few, so that a sample keeps more of them than their share.
    table = traffic(3000).filter((pl.col("label") != "guess") | (pl.int_range(pl.len()) < 150))
    table.write_csv(folder / "traffic.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(scoring, "figures", overheard)
        return swarmids.run_study(STUDY, "out", seeds=2), folder / "out", judged


def test_the_frame_has_the_rows_of_the_results(study):
    frame, out, _ = study
    written = pl.read_csv(out / "results.csv")
    assert frame.columns == written.columns and len(frame) == 2 * 5 * 2
    assert frame["macro_f1"].to_list() == written["macro_f1"].to_list()
    assert (frame["selected"].list.len() == frame["features"]).all()
    assert frame.schema["cost"] == pl.Float64 and frame["cost"].is_null().all()


def test_a_samples_measures_are_weighted_as_scikit_learn_would(study):
    frame, _, judged = study
    for row, (classes, test, verdicts) in zip(frame.to_dicts(), judged, strict=True):
        actual, answers = test.y.to_numpy(), np.array(classes)[verdicts.predicted]
        weights = {"sample_weight": test.weights}
        assert np.ptp(test.weights) > 1
        expected = {
            "macro_f1": metrics.f1_score(actual, answers, average="macro", **weights),
            "balanced_accuracy": metrics.balanced_accuracy_score(actual, answers, **weights),
            "average_precision": metrics.average_precision_score(
                actual != "normal", verdicts.score, **weights
            ),
        }
        assert {key: row[key] for key in expected} == pytest.approx(expected, rel=1e-5)


def test_the_fitness_table_and_the_convergence_data_agree_with_the_runs(study):
    frame, out, _ = study
    fitness = frame.filter(optimizer="pso", classifier="tree")["fitness"]
    expected = (fitness.min(), fitness.mean(), fitness.max())
    table = (out / "tables" / "t-fitness-and-stability-hold-out.md").read_text(encoding="utf-8")
    assert "| pso | 2 | {:.5f} | {:.5f} | {:.5f} |".format(*expected) in table
    curve = pl.read_csv(out / "charts" / "t-convergence-hold-out.csv").filter(method="pso")
    assert curve.select("best", "mean", "worst").row(-1) == pytest.approx(expected)


def test_every_method_has_a_confusion_matrix(study):
    frame, out, _ = study
    text = (out / "tables" / "t-every-method-s-confusion-matrix-hold-out.md").read_text("utf-8")
    header, _, *rows = (line[2:-2].split(" | ") for line in text.splitlines() if line[:1] == "|")
    own = [row for row in rows if row[0] == "none, nb"]
    assert len(rows) == 10 * 4 and [row[1] for row in own] == header[2:]
    counts = np.array([[int(cell.replace(",", "")) for cell in row[2:]] for row in own])
    accuracy = frame.filter(optimizer="none", classifier="nb")["accuracy"].mean()
    assert counts.trace() / counts.sum() == pytest.approx(accuracy, abs=0.01)


def test_each_chart_is_also_a_pdf_and_its_numbers_and_keeps_a_methods_colour(study):
    _, out, _ = study
    styles = styles_of(["pso", "ffa-alo", "none", "random", "greedy"])
    checked = 0
    for path in out.glob("charts/*.svg"):
        pdf = path.with_suffix(".pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
        numbers = pl.read_csv(path.with_suffix(".csv"))
        if "method" in numbers.columns and not path.name.startswith("classifiers"):
            names = numbers["method"].unique(maintain_order=True)
            wanted = [styles[re.split("[ ,]", name)[0]].color for name in names]
            strokes = re.findall(r"stroke: (#\w+)", path.read_text(encoding="utf-8"))
            assert [c for c in dict.fromkeys(strokes) if c in wanted] == [*dict.fromkeys(wanted)]
            checked += 1
    assert checked == 5


def test_no_two_of_many_methods_look_alike():
    assert len(set(styles_of([*map(str, range(48)), "none", "random", "greedy"]).values())) == 51


def test_the_record_has_versions_hardware_and_resolved_settings(study):
    record = json.loads((study[1] / "record.json").read_text())
    ((machine, runs),) = (own.values() for own in record["environments"])
    assert runs == 20 and machine["numpy"] == version("numpy") and machine["cores"] >= 1
    optimizers = {own["optimizer"]: own["settings"] for own in record["optimizers"]}
    assert (optimizers["pso"]["population"], optimizers["pso"]["inertia"]) == (6, 0.9)
    assert optimizers["ffa-alo"]["patience"] == 5
    assert optimizers["ffa-alo"]["second"]["population"] == 20
    assert record["classifiers"][1]["settings"]["scaling"] == "log"
    assert record["study"]["experiment.main.seeds"] == [0, 1]


def test_a_mistake_in_a_dict_is_said_with_its_key(tmp_path):
    with pytest.raises(swarmids.InputError, match=r"The study: optimisers: .*optimizers"):
        swarmids.run_study({"data": "x.csv", "optimisers": "pso"}, tmp_path)


def test_the_record_covers_the_users_own_methods(traffic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    traffic().write_csv("traffic.csv")
    (tmp_path / "recorded_search.py").write_text(
        "from joblib import Parallel\n"
        "def search(problem, budget, seed, first=1, step=1):\n"
        "    import threadpoolctl\n"
        "    problem([i >= first and i % step == 0 for i in range(problem.n_features)])\n"
    )
    study = {
        "data": "traffic.csv",
        "optimizers": "recorded_search:search",
        "optimizer_settings": {"step": 2},
        "classifiers": ["sklearn.naive_bayes:GaussianNB", "sklearn.tree:ExtraTreeClassifier"],
    }
    frame = swarmids.run_study(study, "out", only={"optimizer": "recorded_search:search"})
    assert frame["selected"].to_list() == [["x2", "x4", "x6"]] * 2
    record = json.loads((tmp_path / "out" / "record.json").read_text())
    assert record["optimizers"][0]["settings"] == {
        "name": study["optimizers"],
        "first": 1,
        "step": 2,
    }
    assert record["classifiers"][0]["settings"]["var_smoothing"] == 1e-9
    assert record["classifiers"][1]["settings"]["random_state"] == "the run's seed"
    assert record["environments"][0]["environment"]["joblib"] == version("joblib")
    assert record["environments"][0]["environment"]["threadpoolctl"] == version("threadpoolctl")
