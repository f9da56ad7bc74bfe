import shutil
from dataclasses import replace

import polars as pl
import pytest

from swarmids import load_dataset
from swarmids.selection.subsets import SearchPlan
from swarmids.sources.training import train_and_score
from swarmids.studies import scoring, tasks
from swarmids.studies.averaging import mean
from swarmids.studies.datasets import DataKey, load_data
from swarmids.studies.plan import plan_study
from swarmids.studies.protocols import Partition, split_names
from swarmids.studies.results import matching
from swarmids.studies.running import run_study
from swarmids.studies.tasks import Fit, SelectionTask
from swarmids.studies.worker import Worker
from swarmids.traffic.model.training import (
    FALSE_ALARMS,
    LOWEST_THRESHOLD,
)
from swarmids.traffic.simulator import write_demo_log
from tests.flow_logs import HEADER, row

KEY = DataKey("traffic", None)
PLAN = SearchPlan("pso", evaluations=30)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory, traffic):
    """Two files of one name, in which every record has a copy."""
    folder = tmp_path_factory.mktemp("files")
    paths = [folder / day / "flows.csv" for day in ("monday", "tuesday")]
    for seed, path in enumerate(paths):
        path.parent.mkdir()
        pl.concat([traffic(200, seed)] * 2).write_csv(path)
    return load_dataset(paths)


def parts(dataset, protocol):
    names = split_names(dataset, protocol, 4)
    return {name: Partition(protocol, i, 0, 0.2, 4).of(dataset) for i, name in enumerate(names)}


@pytest.mark.parametrize(
    "protocol", ["holdout", "k-fold", "leave-one-attack-out", "leave-one-file-out"]
)
def test_no_record_is_on_both_sides_or_lost(dataset, protocol):
    for train, test in parts(dataset, protocol).values():
        assert len(train) + len(test) == len(dataset.train)
        assert len(test) and not set(train.X.rows()) & set(test.X.rows())


def test_folds_score_each_record_once(dataset):
    scored = [row for _, test in parts(dataset, "k-fold").values() for row in test.X.rows()]
    assert sorted(scored) == sorted(dataset.train.X.rows())


def test_what_is_left_out_is_never_learnt(dataset):
    by_attack = parts(dataset, "leave-one-attack-out")
    assert set(by_attack) == {"flood", "scan", "guess"}
    for name, (train, test) in by_attack.items():
        assert name not in train.labels["attack"]
        assert set(test.labels["attack"]) == {name, "normal"}
    by_file = parts(dataset, "leave-one-file-out")
    assert list(by_file) == ["monday/flows.csv", "tuesday/flows.csv"]
    assert all(set(a.labels["file"]).isdisjoint(b.labels["file"]) for a, b in by_file.values())


def execute(dataset, protocol, **fits):
    task = SelectionTask(KEY, Partition(protocol, 0, 3, 0.2, 4), PLAN, None, fits)
    return Worker({KEY: dataset}).execute(task)


def test_a_run_equals_the_train_command(dataset):
    outcome = execute(dataset, "holdout", own=Fit("forest", {"trees": 30}, 0.1))
    forest = {"classifier": "forest", "classifier_settings": {"trees": 30}}
    model = train_and_score(dataset, search=PLAN, false_alarms=0.1, seed=3, **forest).model
    assert outcome["search"]["selected"] == model.features
    assert outcome["fits"]["own"]["threshold"] == model.threshold is not None
    assert outcome["fits"]["own"]["confusion"] == model.card["test"]["confusion"]


def test_a_run_on_flow_logs_equals_the_train_command(study_file, tmp_path):
    write_demo_log(tmp_path / "conn.log", 0)
    text = 'data = "conn.log"\nrows = 2000\nclassifier.forest.settings.trees = 10\n'
    file = study_file(text + "[experiment.lax]\nfalse_alarms = 0.3\n[experiment.usual]")
    data = load_data(file, {})
    plan = plan_study(file.study, data)
    key, fit = next(keys for run, keys in plan.runs.items() if run.optimizer == "none")
    outcome = Worker(data.sets).execute(plan.tasks[key])
    (dataset,) = data.sets.values()
    model = train_and_score(dataset, classifier_settings={"trees": 10}, false_alarms=0.3).model
    own = outcome["fits"][fit]
    assert [fit.false_alarms for fit in plan.tasks[key].fits.values()] == [0.3, FALSE_ALARMS]
    assert own["threshold"] == model.threshold >= LOWEST_THRESHOLD
    assert plan.tasks[key].fits[fit].settings == model.card["settings"]["classifier_settings"]
    assert own["confusion"] == model.card["test"]["confusion"]
    assert outcome["search"]["train_rows"] + own["test_rows"] == len(dataset.train)


def test_no_simulated_attack_is_learnt_where_an_attack_type_is_left_out(study_file, tmp_path):
    write_demo_log(tmp_path / "conn.log", 0)
    (dataset,) = load_data(study_file('data = "conn.log"\nrows = 2000'), {}).sets.values()
    train = scoring.encode_split(dataset, Partition("leave-one-attack-out", 0, 0, 0.2, 4)).train
    assert set(train.labels["attack"].tail(train.simulated)) == {"normal"}


def test_flow_logs_are_split_in_blocks_of_time(tmp_path):
    for file in range(2):
        labels = ("Benign", "scan", "Benign", "flood")
        rows = (
            f"{row(100 * file + i, duration=100 * file + i).rstrip()}\t{labels[i % 4]}\n"
            for i in range(40)
        )
        (tmp_path / f"{file}.log").write_text(f"{HEADER.rstrip()}\tlabel\n{''.join(rows)}")
    flows = load_dataset(tmp_path)
    for fold, (train, test) in enumerate(parts(flows, "k-fold").values()):
        block = range(10 * fold, 10 * fold + 10)
        assert test.X["duration"].to_list() == [*block, *(100 + i for i in block)]
        assert len(train) == 60
    _, test = parts(flows, "leave-one-attack-out")["scan"]
    normal = test.X["duration"].filter(test.y == "normal")
    assert normal.to_list() == [32, 34, 36, 38, 132, 134, 136, 138]


def test_test_records_guide_neither_the_search_nor_the_threshold(dataset):
    train, test = parts(dataset, "holdout")[""]
    one, other = (
        execute(replace(dataset, train=train, test=own), "official", own=Fit("nb", {}, 0.1))
        for own in (test, replace(test, X=test.X.reverse().with_columns(pl.col("x0") * 50)))
    )
    assert one["search"]["improvements"] == other["search"]["improvements"]
    assert one["fits"]["own"]["threshold"] == other["fits"]["own"]["threshold"] is not None
    assert one["fits"]["own"]["accuracy"] > other["fits"]["own"]["accuracy"]


def test_one_search_serves_all_fits_and_one_that_fails_spares_the_rest(dataset, monkeypatch):
    searched = []
    scoring.warm_up_wrapper(PLAN.wrapper)
    search = tasks.select_features
    monkeypatch.setattr(
        tasks, "select_features", lambda *a, **k: searched.append(1) or search(*a, **k)
    )
    monkeypatch.setattr("swarmids.detector.training_set.select_features", None)
    outcome = execute(
        dataset, "holdout", bad=Fit("forest", {"trees": 0}, None), good=Fit("tree", {}, 1e-4)
    )
    assert "trees must be" in outcome["fits"]["bad"]["error"]
    assert outcome["fits"]["good"]["accuracy"] > 0.6 and len(searched) == 1
    assert "takes the likeliest class" in outcome["warnings"][0]


def test_a_data_set_is_cut_as_declared(study_file, traffic, tmp_path):
    file = study_file(
        'data = "t"\n[dataset.t]\nsource = "twice.csv"\ntest = "traffic.csv"\n'
        'distinct = true\nfamilies = "Scan"\nthin.normal = 0.5'
    )
    pl.concat([traffic()] * 2).write_csv(tmp_path / "twice.csv")
    (cut,) = load_data(file, {}).sets.values()
    whole = dict(traffic()["label"].value_counts().rows())
    kept = dict(cut.train.labels["attack"].value_counts().rows())
    assert kept == {"scan": whole["scan"], "normal": (whole["normal"] + 1) // 2}
    assert len(cut.test) == whole["scan"] + whole["normal"]


def test_replacing_one_of_several_files_keeps_the_others(study_file, traffic, tmp_path):
    file = study_file('data = "t"\ndataset.t.source = ["traffic.csv", "absent.csv"]')
    traffic(50, 1).write_csv(tmp_path / "other.csv")
    data = load_data(file, {"absent.csv": [str(tmp_path / "other.csv")]})
    assert [len(own.train) for own in data.sets.values()] == [650]
    assert data.replaced["t"].startswith("absent.csv was replaced by other.csv.")


def test_the_digest_follows_the_values_and_not_the_path(study_file, traffic, tmp_path):
    file = study_file('data = "traffic.csv"\nrows = 50')
    shutil.copy(tmp_path / "traffic.csv", tmp_path / "moved.csv")
    traffic()[:-1].write_csv(tmp_path / "shorter.csv")
    digests = [
        load_data(file, {"traffic.csv": [str(tmp_path / f"{name}.csv")]}).digests
        for name in ("traffic", "moved", "shorter")
    ]
    assert digests[0] == digests[1] != digests[2]


def test_a_left_out_attack_is_mixed_with_normal_records_as_in_the_data(dataset):
    names = dataset.train.labels["attack"]
    for name, (_, test) in parts(dataset, "leave-one-attack-out").items():
        for own in (name, "normal"):
            weight = test.weights[(test.labels["attack"] == own).to_numpy()].sum()
            assert weight == pytest.approx((names == own).sum())


def test_a_mean_over_unequal_folds_counts_every_record_alike(study_file, traffic, tmp_path):
    file = study_file(
        'data = "traffic.csv"\nprotocols = "k-fold"\nfolds = 4\nseeds = 1\n'
        'optimizers = "none"\nclassifiers = "nb"\nfalse_alarms = "off"\n'
    )
    usual = traffic()
    # One attack that palette normal, in many copies, which must all share a fold.
    copied = usual.filter(label="normal")[:1].with_columns(
        pl.col("x6") + 0.01, label=pl.lit("flood")
    )
    pl.concat([usual, *[copied] * 900]).write_csv(tmp_path / "traffic.csv")
    done = run_study(file, tmp_path / "out", {}, 1)
    runs = matching(done.results, {"classifier": ["nb"], "optimizer": ["none"]})
    right = sum(run.values["accuracy"] * run.values["test_rows"] for run in runs)
    assert mean(runs, "accuracy") == pytest.approx(right / 1500)
    assert right / 1500 + 0.1 < sum(run.values["accuracy"] for run in runs) / 4
    assert mean(runs, "detection_rate", "flood") < 0.2
    assert f"{right / 1500:.2%}" in next(r for r in done.summary.blocks[0].rows if r[0] == "none")
    assert "pools folds of unequal size" in (tmp_path / "out" / "report.html").read_text("utf-8")
