"""Studies of the user's own code, on local workers and on a cluster on loopback."""

import json
import subprocess
import sys
from types import ModuleType

import numpy as np
import pytest

from swarmids.classifiers.contract import Instances
from swarmids.studies.custom_code import check_code
from swarmids.studies.sklearn_classifier import ScikitClassifier
from swarmids.support.code_digests import source_digest
from swarmids.support.errors import InputError

MINE = """
import numpy as np
from swarmids import GreyWolves

class Wolves(GreyWolves):
    pass

def draws(problem, budget, seed, density):
    import my_parts
    problem(np.random.default_rng(seed).random((999, problem.n_features)) < density * my_parts.K)
"""
STUDY = """
data = "traffic.csv"
optimizers = ["gwo", "mine:Wolves", "draws"]
classifiers = ["nb", "extra"]
fitness = "my_aims:fitness"
feature_costs = { x0 = 5 }
evaluations = 30

[optimizer.draws]
name = "mine:draws"
settings.density = 0.5

[classifier.extra]
name = "sklearn.ensemble:ExtraTreesClassifier"
settings.n_estimators = 5
"""


@pytest.fixture
def home(tmp_path, traffic):
    folder = tmp_path / "home"
    folder.mkdir()
    traffic().write_csv(folder / "traffic.csv")
    (folder / "study.toml").write_text(STUDY)
    (folder / "mine.py").write_text(MINE)
    (folder / "my_parts.py").write_text("K = 1")
    (folder / "my_aims.py").write_text("def fitness(m, s): return 7 - s.recall['attack'] + s.share")
    return folder


def study(home, out, *options):
    command = [sys.executable, "-P", "-m", "swarmids", "study", home / "study.toml", "--out", out]
    return subprocess.run(
        [*command, "--json", *options], cwd=home.parent, capture_output=True, text=True
    )


def test_own_code_runs_and_only_what_changed_runs_again(home, untimed):
    def counts():
        done = study(home, "out", "--jobs", "1")
        assert done.returncode == 0, done.stderr
        return [json.loads(done.stdout)[key] for key in ("runs", "resumed")]

    assert counts() == [12, 0]
    rows = {(row["optimizer"], row["classifier"]): row for row in untimed(home.parent / "out")}
    assert rows["gwo", "extra"] == rows["mine:Wolves", "extra"] | {"optimizer": "gwo"}
    assert int(rows["draws", "nb"]["evaluations"]) == 30
    assert float(rows["draws", "nb"]["fitness"]) > 6
    assert float(rows["none", "extra"]["accuracy"]) > 0.6
    record = (home.parent / "out" / "record.json").read_text()
    assert '"density": 0.5' in record and '"bootstrap": false' in record
    (home / "my_parts.py").write_text("K = 0.25")
    assert counts() == [12, 8]


def test_a_cluster_gives_the_local_results_or_says_what_it_lacks(home, untimed, tmp_path):
    distributed = pytest.importorskip("distributed")
    theirs = tmp_path / "theirs"
    theirs.mkdir()
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):

        def refusal():
            done = study(home, "there", "--scheduler", cluster.scheduler_address)
            assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
            return " ".join(done.stderr.split())

        client.run(exec, f"import os; os.chdir({str(theirs)!r})")
        assert "cannot load" in refusal()
        for module in home.glob("*.py"):
            (theirs / module.name).write_text(module.read_text())
        done = study(home, "there", "--scheduler", cluster.scheduler_address)
        assert done.returncode == 0, done.stderr
        assert study(home, "here", "--jobs", "1").returncode == 0
        assert untimed(tmp_path / "there") == untimed(tmp_path / "here")

        # The files agree again, but the worker still runs what it imported.
        for folder in (home, theirs):
            (folder / "my_parts.py").write_text("K = 0.25")
        assert "another version of mine" in refusal()

        (record := theirs / "swarmids-0.0.1.dist-info").mkdir()
        (record / "METADATA").write_text("Name: swarmids\nVersion: 0.0.1\n")
        client.run(exec, f"import sys; sys.path.insert(0, {str(theirs)!r})")
        assert "has swarmids 0.0.1" in refusal()


def test_a_notebooks_code_is_told_apart_without_a_file(monkeypatch):
    monkeypatch.setitem(sys.modules, "notebook", notebook := ModuleType("notebook"))
    digests = []
    for weight in (1, 2, 1):
        exec(f"def fitness(subset, scores): return {weight} * scores.error", vars(notebook))
        digests.append(source_digest("notebook:fitness"))
        check_code({"notebook:fitness": digests[-1]})
    assert digests[0] == digests[2] != digests[1]


@pytest.mark.parametrize("name", ["svm:LinearSVC", "naive_bayes:GaussianNB"])
def test_a_classifier_bears_gaps_new_categories_and_a_class_without_records(name):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=200), rng.integers(3, size=200)])
    data = Instances(X, 2 * (X[:, 0] > 0), 3, np.array([0, 4]))
    model = ScikitClassifier(f"sklearn.{name}").fit(data, 0, 1)
    found = model.probabilities(np.array([[-2, 3], [np.finfo(np.float32).max, 0], [np.nan] * 2]))
    assert found.argmax(axis=1)[:2].tolist() == [0, 2] and np.allclose(found.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('classifiers = "sklearn.svm:SVR"', "classifiers: .* not a scikit-learn classifier"),
        ('classifiers = "a"\nclassifier.a = {name = "sklearn.svm:SVC", settings.C = -1}', "'C'"),
        (
            'classifiers = "a"\nclassifier.a = {name = "sklearn.svm:SVC", settings.kernal = 1}',
            "mean kernel",
        ),
        ('optimizers = "nowhere:Hawks"', "optimizers: There is no module"),
        ('optimizers = "random:Hawks"', "Two modules are named random"),
        ('fitness = "error"', "fitness: Name code as module:name"),
    ],
)
def test_mistakes_are_named(study_file, tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "random.py").touch()
    with pytest.raises(InputError, match=message):
        study_file(f'data = "traffic.csv"\n{text}')
