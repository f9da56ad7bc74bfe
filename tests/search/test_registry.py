"""What must hold for every optimizer, hybrid and rival."""

import ast
import inspect
import re
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.problems import BOUNDS, hidden_subset, rastrigin, search_masks, sphere, wrong_bits
from swarmids import InputError, minimize
from swarmids.search.registry import (
    COMBINERS,
    NAMED_HYBRIDS,
    NAMES,
    OPTIMIZERS,
    RIVALS,
    build_optimizer,
)
from swarmids.search.transfer import TRANSFERS
from swarmids.support.settings import defaults_of

PAIRS = ["cascade:mvo,bat", "cascade:auto,greedy", "fallback:aco,auto", "relay:auto,gwo"]
PAIRS += ["islands:auto,geo", "islands:filter,firefly", "relay:pso,abc", "fallback:woa,mfo"]
EVERY = [*NAMES, *PAIRS]
CONTINUOUS = [n for n in EVERY if not any(word in n for word in ("aco", "auto", "filter"))]
CONTINUOUS = [n for n in CONTINUOUS if build_optimizer(n, {}).continuous]
SWARMS = [name for name in (*OPTIMIZERS, *NAMED_HYBRIDS) if name != "nsga2"]  # it has two aims


def rugged(masks):
    return 1.5 + np.sin((masks * np.arange(1, masks.shape[1] + 1) ** 1.5).sum(axis=1))


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize(("features", "budget"), [(1, 50), (2, 50), (20, 1), (20, 137), (3000, 70)])
def test_the_subset_earns_its_cost_within_the_budget(name, features, budget):
    scored = []
    found = search_masks(lambda m: scored.extend(m) or rugged(m), features, name, budget)
    assert np.array_equal(scored, found.masks)
    assert len(np.unique(found.masks, axis=0)) == len(scored) <= len(found.history) <= budget
    assert found.masks.any(axis=1).all()
    assert rugged(found.masks[[found.best]])[0] == found.scores[:, 0].min() == found.history[-1]
    assert (np.diff(found.history) <= 0).all()


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("sizes", [(1, 1), (1, 3), (4, 4), (0, 2)])
def test_size_limits_hold(name, sizes):
    found = search_masks(rugged, 30, name, 90, sizes=sizes, start=np.arange(30) < 7)
    assert set(found.masks.sum(axis=1)) <= set(range(sizes[0], sizes[1] + 1))


@pytest.mark.parametrize("name", EVERY)
def test_a_search_stops_when_no_subset_is_left(name):
    assert len(search_masks(rugged, 3, name, 10**9).history) < 5000


@pytest.mark.parametrize("name", EVERY)
def test_a_start_is_scored_first(name):
    start = hidden_subset(0)
    found = search_masks(lambda m: (m != start).sum(axis=1), 41, name, 45, start=start)
    assert found.history[0] == 0 and np.array_equal(found.masks[found.best], start)


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.filterwarnings("error")
def test_nan_never_wins(name):
    found = search_masks(lambda m: np.where(m[:, 0] & m[:, 1], np.nan, rugged(m)), 10, name, 150)
    assert not found.masks[found.best, :2].all()
    with pytest.raises(InputError, match="NaN"):
        search_masks(lambda m: np.full(len(m), np.nan), 10, name, 90)


@pytest.mark.parametrize("name", CONTINUOUS)
@pytest.mark.parametrize("dimensions", [1, 3])
@pytest.mark.filterwarnings("error")
def test_minimize_keeps_to_far_bounds_and_its_budget(name, dimensions):
    bounds = np.array([(1e6, 1e6 + 1), (-7.0, -7.0), (-3e-9, -1e-9)])[:dimensions]
    points = []

    def f(x):
        points.append(x.copy())
        value = np.nan if x[0] > 1e6 + 0.8 else np.inf if x[0] > 1e6 + 0.7 else -x.sum()
        x[:] = 0  # a careless function must not corrupt the search
        return value

    found = minimize(f, bounds, name, 333)
    assert found.nfev == len(points) == len(found.history) == 333
    assert ((bounds[:, 0] <= points) & (points <= bounds[:, 1])).all()
    assert found.fun == -found.x.sum() == found.history[-1]


@pytest.mark.parametrize("name", CONTINUOUS)
def test_threads_and_vectorizing_change_nothing(name):
    plain = minimize(sphere, BOUNDS, name, 120, 3, settings={"population": 2})
    for options in ({"n_jobs": 3}, {"vectorized": True}):
        other = minimize(sphere, BOUNDS, name, 120, 3, settings={"population": 2}, **options)
        assert np.array_equal(plain.history, other.history)


@pytest.mark.parametrize("name", CONTINUOUS)
def test_an_error_in_a_thread_reaches_the_caller(name):
    with pytest.raises(ZeroDivisionError):
        minimize(lambda x: 1 / 0, BOUNDS, name, n_jobs=2)


def test_another_process_gets_the_same_results():
    program = (
        "from benchmarks.problems import *\n"
        f"target = hidden_subset(1)\nfor name in {EVERY}:\n"
        "    found = search_masks(lambda m: (m != target).sum(axis=1), 41, name, 150, 5)\n"
        "    print(found.masks.sum(axis=0).tolist())"
    )
    command = [sys.executable, "-c", program]
    there = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    target = hidden_subset(1)
    here = [search_masks(lambda m: (m != target).sum(axis=1), 41, n, 150, 5) for n in EVERY]
    assert there.splitlines() == [str(found.masks.sum(axis=0).tolist()) for found in here]


@pytest.mark.parametrize("name", SWARMS)
@pytest.mark.parametrize("complement", [False, True])
def test_it_beats_random_search_on_a_hidden_subset(name, complement):
    def median(name):
        return np.median([wrong_bits(name, seed, complement) for seed in range(5)])

    assert median(name) < median("random") - 2


@pytest.mark.parametrize(
    ("name", "f"), [*((n, sphere) for n in SWARMS if n != "aco"), ("mabc-epso", rastrigin)]
)
def test_it_beats_random_search_on_a_shifted_function(name, f):
    def median(name):
        runs = (minimize(f, BOUNDS, name, 5000, seed, vectorized=True) for seed in range(10))
        return np.median([found.fun for found in runs])

    assert median(name) < median("random") / 2


@pytest.mark.parametrize("name", [name for name in SWARMS if name != "aco"])
def test_no_swarm_sticks_to_a_wall_that_is_near_the_optimum(name):
    centre = np.linspace(0.79, 0.95, 10)
    runs = (
        minimize(lambda x: ((x - centre) ** 2).sum(axis=1), [(0, 1)] * 10, name, 5000, seed,
                 vectorized=True)
        for seed in range(3)
    )  # fmt: skip
    limit = 1e-5 if name in ("pso", "mfo") else 0.02  # random search ends near 0.2
    assert np.median([found.fun for found in runs]) < limit


@pytest.mark.parametrize("transfer", TRANSFERS)
def test_every_transfer_function_beats_random_search(transfer):
    assert wrong_bits("gwo", 0, settings={"transfer": transfer}) < wrong_bits("random", 0)


@pytest.mark.parametrize("name", ["goa", "bat", "woa", "alo"])
def test_swarms_do_not_collapse_on_a_few_subsets(name):
    assert len(search_masks(rugged, 41, name, 420).masks) > 210


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("FFA", {}, "fruitfly or firefly"),
        ("gow", {}, "Did you mean gwo"),
        ("relay:gwo", {}, "two plain optimizers"),
        ("rely:gwo,pso", {}, "Did you mean relay"),
        ("pso", {"inerta": 1}, "Did you mean inertia"),
        ("pso", {"population": 1}, "population must be"),
        ("goa", {"population": 10**8}, "population must be"),
        ("pso", "population=30", "must map names to values"),
        ("ga", {"tournament": True}, "tournament must be"),
        ("pso", {"population": 2.5}, "whole number"),
        ("pso", {"inertia": float("nan")}, "inertia must be"),
        ("gwo", {"transfer": "s9"}, "transfer function"),
        ("geo-ssa", {"gwo.population": 5}, "gwo.population"),
        ("geo-ssa", {"share": 2}, "share must be"),
    ],
)
def test_mistakes_are_named(name, settings, message):
    with pytest.raises(InputError, match=message):
        build_optimizer(name, settings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimizer": "aco"}, "only searches subsets"),
        ({"optimizer": "cascade:gwo,pso"}, "only searches subsets"),
        ({"optimizer": "relay:gwo,greedy"}, "only searches subsets"),
        ({"bounds": [(1, 0)]}, "bounds must"),
        ({"bounds": (0, 1)}, "bounds must"),
        ({"bounds": []}, "bounds must"),
        ({"bounds": [(0, None)]}, "bounds must"),
        ({"max_evaluations": 0}, "max_evaluations"),
        ({"x0": np.full(10, 6.0)}, "x0 must"),
        ({"x0": "middle"}, "x0 must"),
        ({"seed": -1}, "seed must"),
        ({"n_jobs": 1.5}, "n_jobs must"),
        ({"f": lambda x: x}, "one number for each"),
        ({"f": lambda x: np.nan}, "NaN at every point"),
    ],
)
def test_minimize_refuses(options, message):
    with pytest.raises(InputError, match=message):
        minimize(**{"f": sphere, "bounds": BOUNDS, "max_evaluations": 50, **options})


@pytest.mark.parametrize("name", CONTINUOUS)
def test_x0_opens_the_search_exactly(name):
    x0 = np.random.default_rng(0).uniform(0.1, 0.7, (45, 3))
    found = minimize(lambda x: np.abs(x - x0[-1]).sum(), [(0.1, 0.7)] * 3, name, 60, x0=x0)
    assert found.history[44] == 0 and np.array_equal(found.x, x0[-1])


@pytest.mark.parametrize("name", [*OPTIMIZERS, *RIVALS, *(f"{way}:gwo,pso" for way in COMBINERS)])
def test_the_docstring_gives_each_setting_with_its_default(name):
    kind = type(build_optimizer(name, {}))
    documented = re.findall(r"(?m)^(\w+) : \w+, default=(.+)$", inspect.getdoc(kind))
    assert {key: ast.literal_eval(value) for key, value in documented} == defaults_of(kind)
