"""The user's own optimizer, of either kind."""

import sys
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
import pytest

import swarmids
from benchmarks.problems import BOUNDS, search_masks, sphere
from swarmids import GreyWolves, InputError, Swarm, check_optimizer, minimize
from swarmids.search.checkpoint import Checkpoint
from swarmids.search.optimizers.nsga2 import crowded_order
from swarmids.search.registry import NAMES, build_optimizer


@dataclass(kw_only=True)
class Drift(Swarm):
    width: float = 0.5
    bias: float = -0.01
    shape: tuple | None = None

    def move(self):
        return self.best + self.rng.normal(self.bias, self.width, self.positions.shape)


def climb(problem, budget, seed, flips=1):
    """It heeds neither the budget nor errors."""
    rng, best = np.random.default_rng(seed), np.zeros(problem.n_features, bool)
    lowest = problem(best)
    while True:
        tried = best ^ (rng.random((7, len(best))) < flips / len(best))
        try:
            costs = problem(tried)
        except Exception:
            continue
        if costs.min() <= lowest:
            best, lowest = tried[costs.argmin()], costs.min()


def wrong(masks):
    return (masks != (np.arange(masks.shape[1]) % 3 == 0)).sum(axis=1)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield tmp_path
    sys.modules.pop("Hawks", None)


def test_the_version_and_the_classes_are_exported():
    assert swarmids.__version__ == version("swarmids")
    assert all(hasattr(swarmids, name) for name in swarmids.__all__)
    assert type(build_optimizer("gwo", {})) is GreyWolves and Swarm in GreyWolves.__mro__


def test_every_way_to_give_a_class_searches_alike(folder):
    (folder / "Hawks.py").write_text("from swarmids import GreyWolves\nclass Hawk(GreyWolves): 0")
    instance, settings = GreyWolves(population=7), {"population": 7}
    ways = [(instance, {}), (instance, {}), (GreyWolves(), settings), (GreyWolves, settings)]
    expected = search_masks(wrong, 20, "gwo", 90, settings=settings).masks
    for optimizer, own in [*ways, ("Hawks:Hawk", settings)]:
        assert np.array_equal(search_masks(wrong, 20, optimizer, 90, settings=own).masks, expected)
    assert not hasattr(instance, "best")
    own, usual = (
        search_masks(wrong, 20, name, 90, settings={"first.population": 5}).masks
        for name in ("Relay:Hawks:Hawk, PSO", "relay:gwo,pso")
    )
    assert np.array_equal(own, usual)
    assert minimize(sphere, BOUNDS, Drift(width=0.02, bias=0.0), 2000).fun < 1


@pytest.mark.parametrize("optimizer", [Drift, climb])
@pytest.mark.parametrize("budget", [1, 45])
def test_the_budget_the_limits_and_the_start_bind(optimizer, budget):
    start = np.arange(30) < 3
    found = search_masks(wrong, 30, optimizer, budget, sizes=(2, 4), start=start)
    assert len(found.history) == budget and found.history[-1] == wrong(found.masks).min()
    assert set(found.masks.sum(axis=1)) <= {2, 3, 4} and np.array_equal(found.masks[0], start)
    assert len(search_masks(wrong, 3, optimizer, 10**9).masks) == 7


def test_a_class_cannot_reset_its_budget():
    class Forgetful(Drift):
        def move(self):
            self.spent = 0
            return super().move()

    assert len(search_masks(wrong, 30, Forgetful, 70).history) == 70


def test_a_subsets_fitness_and_error_are_one_evaluation():
    def both(problem, budget, seed):
        for mask in np.eye(problem.n_features):
            assert problem(mask) == problem.error(mask)

    assert len(search_masks(wrong, 30, both, 12).masks) == 12


@pytest.mark.parametrize("optimizer", [Drift, climb])
def test_a_killed_search_resumes(optimizer, tmp_path):
    scored, fails = [], True

    def cost(masks):
        if fails and len(scored) > 30:
            raise OSError("lost")
        scored.extend(masks)
        return wrong(masks)

    checkpoint = Checkpoint(tmp_path / "saved", "")
    with pytest.raises(OSError, match="lost"):
        search_masks(cost, 30, optimizer, 120, checkpoint=checkpoint)
    fails = False
    resumed = search_masks(cost, 30, optimizer, 120, checkpoint=checkpoint)
    assert np.array_equal(resumed.history, search_masks(wrong, 30, optimizer, 120).history)
    assert len(scored) == len(resumed.masks)


@pytest.mark.parametrize("optimizer", [*NAMES, Drift, climb])
@pytest.mark.filterwarnings("ignore:.*no better than random")
def test_the_contract_holds(optimizer):
    check_optimizer(optimizer)


def test_the_check_names_the_broken_promise():
    class Unseeded(Swarm):
        def move(self):
            return np.random.default_rng().normal(size=self.positions.shape)

    class Flat(Swarm):
        def move(self):
            return self.best

    class Undefined(Swarm):
        def move(self):
            return self.positions * np.nan

    for kind, message in ((Unseeded, "seed alone"), (Flat, "row for each"), (Undefined, "NaN")):
        with pytest.raises(AssertionError, match=message):
            check_optimizer(kind)
    with pytest.warns(UserWarning, match="no better than random"):
        check_optimizer("random")


@pytest.mark.parametrize(
    ("optimizer", "settings", "message"),
    [
        ("nowhere:Hawk", {}, "no module 'nowhere'"),
        ("Hawks.py:Hawk", {}, "without a folder or .py"),
        ("Hawks:Hawk", {}, r"No module named 'absent' \(Hawks.py, line 2\)"),
        ("json:Hawk", {}, "nothing named 'Hawk'"),
        ("json:JSONDecoder", {}, "a Swarm subclass"),
        ("relay:json:loads,gwo", {}, "must be a Swarm subclass"),
        (Swarm, {}, "lacks the method move"),
        (Drift, {"widht": 1}, "Did you mean width"),
        (Drift(), {"width": "wide"}, "must be a number"),
        (climb, {"flip": 2}, "Did you mean flips"),
        (lambda problem: 0, {}, "cannot be called with"),
        (lambda problem, budget, seed: 0, {}, "without calling"),
        (lambda problem, budget, seed: problem([1, 5]), {}, "has 9 entries"),
    ],
)
def test_mistakes_are_named(folder, optimizer, settings, message):
    (folder / "Hawks.py").write_text("\nimport absent")
    with pytest.raises(InputError, match=message):
        search_masks(wrong, 9, optimizer, 30, settings=settings)


def test_points_are_ordered_by_front_and_then_by_room():
    points = np.array([[9, 9], [1, 7], [0, 8], [4, 4], [8, 0], [5, 5]], dtype=float)
    assert crowded_order(points).tolist() == [2, 4, 3, 1, 5, 0]


@pytest.mark.parametrize("transfer", ["s2", "v2"])
def test_a_move_made_in_place_searches_as_one_made_on_a_copy(transfer):
    class Copying(Swarm):
        def move(self):
            return self.positions + self.uniform(-1, 1)

    class InPlace(Swarm):
        def move(self):
            self.positions += self.uniform(-1, 1)
            return self.positions

    found = [search_masks(wrong, 20, kind(transfer=transfer), 90) for kind in (Copying, InPlace)]
    assert np.array_equal(found[0].masks, found[1].masks)


def test_a_move_to_nan_is_an_error_and_not_a_dropped_feature():
    class Undefined(Swarm):
        def move(self):
            return np.where(self.positions == self.best, np.nan, self.best)

    with pytest.raises(InputError, match=r"Undefined\.move returned NaN"):
        search_masks(wrong, 20, Undefined, 90)


def test_settings_reach_any_dataclass_and_other_classes_are_told_how():
    @dataclass
    class Positional(GreyWolves):
        width: float = 0.5

    class Undecorated(GreyWolves):
        width: float = 0.5

    class OwnInit(GreyWolves):
        def __init__(self, width=0.5, population=20):
            super().__init__(population=population)
            self.width = width

    built = build_optimizer(Positional(spread=1.0), {"width": 0.1})
    assert (built.width, built.spread) == (0.1, 1.0)
    with pytest.raises(InputError, match="@dataclass"):
        build_optimizer(Undecorated, {"width": 0.1})
    with pytest.raises(InputError, match="its own __init__"):
        build_optimizer(OwnInit(0.1), {"population": 5})
    with pytest.raises(InputError, match="whole number"):
        build_optimizer(Positional, {"population": True})
