"""Every table and chart says what it is of."""

from xml.etree import ElementTree

import numpy as np
import pytest

from swarmids.report.charts import rank_groups
from swarmids.studies.running import run_study
from swarmids.studies.sections.captions import basis, caption
from swarmids.studies.sections.differences import differences
from swarmids.studies.sections.printed import reproduce
from swarmids.studies.specification import Study
from tests.studies.test_statistics import result


def at_rate(run, rate, threshold):
    return run._replace(
        run=run.run._replace(false_alarms=rate), values=run.values | {"threshold": threshold}
    )


def test_each_file_names_its_threshold_and_what_it_averages(unbroken):
    out = unbroken / "out"
    texts = {path.name: path.read_text(encoding="utf-8") for path in out.glob("tables/*")}
    for path in out.glob("charts/*.svg"):
        texts[path.name] = " ".join(" ".join(ElementTree.parse(path).getroot().itertext()).split())
    for name, text in texts.items():
        if not name.startswith("what-was-run"):
            assert "Threshold: " in text or "No threshold applies" in text, name
            assert "2 seeds" in text, name
    said = "2 classifiers (tree, forest), 2 thresholds (off, 5%), 3 splits and 2 seeds"
    assert said in texts["optimizers-by-accuracy-cross-validation-ranking.md"]
    assert said in texts["optimizers-by-accuracy-cross-validation-critical-difference.svg"]
    assert r"set for 5\% false alarms" in texts["traffic-hold-out.tex"]


def test_a_threshold_that_could_not_be_set_is_not_claimed():
    runs = [
        at_rate(result("pso", seed, 0.9, classifier), "0.01", threshold)
        for classifier, threshold in (("tree", None), ("nb", 0.7))
        for seed in range(2)
    ]
    assert "2 of 4 runs (tree) could set none" in caption(runs, "accuracy")
    assert basis(runs[:2], "accuracy") == "no threshold; mean over 2 seeds"
    assert basis(runs[2:3], "accuracy") == "1% threshold"
    assert basis(runs, "features") == "mean over 2 seeds"


def test_a_search_that_its_budget_cut_short_is_marked(study_file, untimed, tmp_path):
    # Greedy search needs 8 evaluations for its first step, and at most 8 for each of 9 steps.
    file = study_file(
        'data = "traffic.csv"\noptimizers = "pso"\nclassifiers = "tree"\nrows = 300\n'
        "experiment.short.evaluations = 10\nexperiment.long.evaluations = 100"
    )
    done = run_study(file, tmp_path / "out", {}, 1)
    rows = untimed(tmp_path / "out")
    cut = [(row["experiment"], row["optimizer"]) for row in rows if row["cut_short"] == "True"]
    assert cut == [("short", "greedy")]
    short, long = done.summary.blocks
    assert "greedy †" in [row[0] for row in short.rows] and "† The budget ran out" in short.note
    assert "†" not in str(long)
    latex = (tmp_path / "out" / "tables" / "short-traffic-csv-hold-out.tex").read_text()
    assert r"greedy $\dagger$ &" in latex
    assert {row["sampled"] for row in rows} == {"True"} and "From a sample of traffic" in long.note


@pytest.mark.parametrize(("blocks", "methods"), [(4, 2), (8, 2), (3, 3), (5, 4), (12, 6)])
def test_the_text_finds_a_difference_exactly_where_the_chart_shows_one(blocks, methods):
    rng = np.random.default_rng(0)
    for gap in np.linspace(0, 1.5, 16):
        scores = rng.normal(size=(blocks, methods)) + gap * np.arange(methods)
        found = differences(scores, list("abcdef"[:methods]), 0)
        ranks = sorted(found.mean_ranks)
        bars = rank_groups(ranks, found.critical if found.applies else np.inf)
        assert ("the methods differ" in found.verdict) == (bars != [(ranks[0], ranks[-1])])


def test_four_wins_of_four_are_no_difference_and_eight_of_eight_are():
    scores = np.column_stack([np.arange(8.0), np.arange(8.0) ** 2 + 1])
    few, many = (differences(scores[:count], ["a", "b"], 0) for count in (4, 8))
    assert few.critical < 1 and not few.applies and "does not apply" in few.verdict
    assert "differ at the 5% level: b is ahead of a." in many.verdict


def test_a_claim_comes_with_its_test():
    claim = {"text": "Best", "where": {"optimizer": "pso"}, "against": {"optimizer": "ga"}}
    runs = [result("pso", seed, 0.9 + seed / 100) for seed in range(5)]
    runs += [result("ga", seed, 0.8) for seed in range(5)]
    (table,) = reproduce(Study.model_validate({"claim": [claim]}), runs).tables
    assert table.rows[0][1:] == [
        "Accuracy (1)",
        "92.00% against 80.00% (ga), p = 0.062",  # 2 / 2 ** 5
        "holds",
    ]
    assert "(1) No threshold; mean over 5 seeds." in table.note
    assert "Threshold: none, so the likeliest class is taken." in table.note


def test_the_report_warns_of_what_inspect_does(study_file, tmp_path):
    file = study_file(
        'data = "t"\noptimizers = "none"\nclassifiers = "tree"\nevaluations = 5\n'
        'dataset.t = { source = "traffic.csv", test = "traffic.csv" }'
    )
    (warning,) = run_study(file, tmp_path / "out", {}, 1).summary.warnings
    assert warning.startswith("t: 600 of the 600 test records (100.00%) are also among")
    assert warning in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
