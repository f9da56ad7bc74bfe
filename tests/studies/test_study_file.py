from itertools import permutations

import numpy as np
import pytest

from swarmids.classifiers.contract import Instances
from swarmids.classifiers.registry import fit_classifier
from swarmids.cli.study import Name
from swarmids.search.optimizers.bees import BeeColony
from swarmids.search.registry import NAMES
from swarmids.studies.datasets import load_data
from swarmids.studies.filters import check_filters
from swarmids.studies.plan import plan_study
from swarmids.studies.running import run_study
from swarmids.studies.study_file import read_study, shipped
from swarmids.support.errors import InputError

DATA = 'data = "traffic.csv"\n'
PRINTED = '[[printed]]\nsource = "1"\nwhere = {}\nfigures.accuracy = 0.9\n'
OWN = 'data = "t"\n[dataset.t]\nsource = "traffic.csv"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "data: This key is missing"),
        ("data = [", "not valid TOML"),
        (DATA + 'optimisers = "pso"', "optimisers: Unknown key .* Did you mean optimizers"),
        (DATA + 'optimizers = ["pso", "wolf"]', "optimizers: Unknown optimizer 'wolf'"),
        (DATA + 'optimizers = ["pso", "pso"]', "optimizers: 'pso' is listed twice"),
        (DATA + "optimizers = []", "optimizers: .*at least 1"),
        (DATA + 'protocols = ["holdout", "cv"]', r"protocols\[2\]: .*'k-fold'.*not 'cv'"),
        ('datasets = ["a"]\nbudget = 5', r"datasets: .*mean data\?\n  budget: .*mean evaluations"),
        ('dataset = "traffic.csv"', r'dataset: .* data = \["NAME"\]'),
        (DATA + 'optimizer = ["pso"]', r'optimizer: .* optimizers = \["NAME"\]'),
        (DATA + '[classifier]\nname = "tree"', r"classifier.name: .*\[classifier.NAME\]"),
        (DATA + "[classifier.forest]\ntrees = 5", "forest.trees: .* write settings.trees"),
        (DATA + '[claim]\ntext = "a"', r"claim: .* starts with \[\[claim\]\]"),
        ("[study]\n" + DATA, r"study: .* Delete the line \[study\]"),
        (DATA + 'label = "x"', r"label: This key belongs in a \[dataset.NAME\]"),
        (OWN + "seeds = 3", "dataset.t.seeds: .* Move this one above all tables"),
        (OWN + 'label = "x0"', "dataset.t: .* is the key (label|normal) of a"),
        (DATA + PRINTED + 'of_class = "flod"', "Unknown class 'flod'. Did you mean flood"),
        (DATA + "[[comparison]]\nwhere.false_alarms = 0.5", "Unknown false_alarms '0.5'.*0.01"),
        (DATA + 'evaluations = "many"', "evaluations: .*integer, not 'many'"),
        (DATA + "seeds = 0", "seeds: must be a list of seeds"),
        (DATA + "false_alarms = 5", r"false_alarms\[1\]: .*less than 1"),
        (DATA + 'rows = "some"', 'rows: must be a number or "all"'),
        (DATA + 'wrapper = "forest"', "wrapper: Unknown wrapper"),
        (DATA + "features = 3\nmax_features = 4", "features: Give this or max_features"),
        (DATA + "features = 30", "features: traffic.csv has only 8"),
        (DATA + '[experiment.a]\nclassifiers = "j48"', "experiment.a.classifiers: Unknown"),
        (DATA + "[experiment.a]\nfold = 3", "experiment.a.fold: .*Did you mean folds"),
        (DATA + 'optimizers = "ga"\noptimizer_settings.size = 3', "optimizer_settings: Unknown"),
        (DATA + "[optimizer.pso]\nsettings.population = 5", "optimizer.pso: Nothing uses it"),
        (DATA + "[classifier.forest]\nsettings.trees = 0", "classifier.forest: trees must be"),
        (DATA + "[full]\nevaluations = -1", "full: evaluations: "),
        (DATA + 'protocols = "official"', "protocols: official on traffic.csv: It has no"),
        (DATA + 'protocols = "leave-one-file-out"', "protocols: .* only one file"),
        (DATA + 'protocols = "k-fold"\nfolds = 900', "too few distinct records for 900 folds"),
        (DATA + '[[comparison]]\nmeasure = "speed"', r"comparison\[1\]: Unknown measure"),
        (DATA + '[[comparison]]\nwhere.optimizer = "pso"', r"comparison\[1\]: Unknown optimizer"),
        (DATA + '[[printed]]\nsource = "1"\nwhere = {}\nfigures.accuracy = 99', "is a fraction"),
        (DATA + '[[printed]]\nsource = "1"\nwhere = {}', r"printed\[1\].figures: Field required"),
        (OWN + 'families = "worm"', "dataset.t: Unknown family 'worm'"),
        (OWN + "thin.worm = 0.5", "dataset.t: Unknown attack type 'worm'"),
        ('data = "lost.csv"', "lost.csv: There is no file"),
    ],
)
def test_a_mistake_is_reported_with_its_key_before_anything_runs(
    study_file, tmp_path, text, message
):
    with pytest.raises(InputError, match=f"study.toml: .*{message}"):
        run_study(study_file(text), tmp_path / "out", {}, 1)
    assert not (tmp_path / "out").exists()


def test_a_protocol_may_be_spelt_as_people_do(study_file):
    study = study_file(DATA + 'protocols = ["Hold-out", "kfold", "leave_one_file_out"]').study
    assert study.protocols == ["holdout", "k-fold", "leave-one-file-out"]


def test_a_file_saved_on_windows_reads_the_same(study_file):
    text = DATA + 'title = "Zürich"\n'
    assert study_file("\ufeff" + text.replace("\n", "\r\n")).study == study_file(text).study


def test_experiments_inherit_and_the_rivals_always_run(study_file):
    file = study_file(
        DATA + 'optimizers = "ga"\noptimizer_settings.population = 7\nevaluations = 50\n'
        "[experiment.small]\nfeatures = 2\n[experiment.long]\nevaluations = 90"
    )
    plan = plan_study(file.study, load_data(file, {}))
    searches = {
        (r.experiment, r.optimizer): plan.tasks[key].plan for r, (key, _) in plan.runs.items()
    }
    assert [name for _, name in searches] == ["ga", "none", "random", "greedy"] * 2
    for name in ("ga", "random", "greedy"):
        small, long = searches["small", name], searches["long", name]
        assert (small.evaluations, small.n_features, long.evaluations) == (50, 2, 90)
        assert small.settings == ({"population": 7} if name == "ga" else {})
    assert len(plan.tasks) == 7  # the experiments share the run on all features


def test_full_and_quick_change_the_budget(study_file, caplog):
    text = DATA + "evaluations = 500\nrows = 9000\nseeds = 4\n[experiment.a]\nfolds = 3\n"
    text += '[full]\nrows = "all"\nexperiment.a.evaluations = 8000'

    def size(**options):
        own = study_file(text, **options).study.experiments()["a"]
        return own.evaluations, own.rows, len(own.seeds), own.folds

    assert size() == (500, 9000, 4, 3)
    assert size(full=True) == (8000, None, 4, 3)
    assert size(quick=True) == (60, 3000, 1, 3)
    study_file(DATA, full=True)
    assert "--full changes nothing" in caplog.text


def test_the_shipped_studies_cover_what_they_promise():
    assert all(name in Name.__metadata__[0].help for name in shipped())
    assert set(NAMES) - {"nsga2"} <= set(read_study("ranking").study.optimizers)
    seven = ["pso", "mvo", "gwo", "mfo", "woa", "firefly", "bat"]
    pairs = [f"cascade:{a},{b}" for a, b in permutations(seven, 2)]
    assert read_study("hybrid-pairs").study.optimizers == pairs
    with pytest.raises(InputError, match="Did you mean goa-c45"):
        read_study("goa")


@pytest.mark.parametrize("name", shipped())
def test_every_printed_figure_of_a_shipped_study_has_runs(name, real):
    small = [str(real("nsl-kdd/KDDTest-21.txt"))]
    unsw = [str(real("unsw-nb15/UNSW-NB15_1.first3000.csv"))]
    if name == "hybrid-pairs":
        unsw = [str(real("unsw-nb15/UNSW_NB15_testing-set.csv"))]
    real("uci")
    file = read_study(name, quick=True)
    data = load_data(file, {"kdd99": small, "nsl-kdd": small, "unsw-nb15": unsw})
    plan = plan_study(file.study, data)
    check_filters(file.study, plan, data)
    for each in (*file.study.printed, *file.study.claim, *file.study.comparison):
        assert any(run.matches(each.where) for run in plan.runs), each


@pytest.mark.parametrize("label", ["mabc-epso", "abc"])
def test_in_full_one_bee_colony_runs_the_papers_500_cycles(label, monkeypatch):
    colonies, move = [], BeeColony.move
    monkeypatch.setattr(BeeColony, "move", lambda self: colonies.append(self) or move(self))
    name, settings = read_study("mabc-epso", full=True).study.classifier_of(label)
    X = np.random.default_rng(0).random((30, 2))
    instances = Instances(X, (X[:, 0] > 0.5).astype(np.int64), 2, np.zeros(2, np.int64))
    fit_classifier(name, instances, 0, 1, settings)
    assert len(colonies) == 2 * 500  # the employed bees' moves, and the onlookers'
    assert all(colony is colonies[0] for colony in colonies)
    assert (colonies[0].population, colonies[0].limit) == (40, 5)
