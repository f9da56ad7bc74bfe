"""The optimizers beside their rivals.

    python -m benchmarks.optimizers [against_random] [against_peers] [against_greedy] [on_parity]

`against_peers` runs mealpy and NiaPy in the interpreter that $SWARMIDS_PEERS names.
"""

import json
from functools import partial
from statistics import median

from benchmarks.measure import compare, peers, run_sections, seconds
from benchmarks.problems import BOUNDS, SHIFT, parity, rastrigin, sphere, wrong_bits
from swarmids import SwarmSelector, load_dataset, minimize
from swarmids.search.registry import NAMED_HYBRIDS, OPTIMIZERS, build_optimizer

SEEDS = range(10)
BUDGET, AGENTS = 5000, 20


def against_random():
    print("Median of ten seeds: wrong bits after 600 evaluations, lowest value after 5,000")
    print(f"{'':10}{'10 of 41':>12}{'31 of 41':>12}{'sphere':>12}{'Rastrigin':>12}")
    for name in ("random", *OPTIMIZERS, *NAMED_HYBRIDS):
        row = [median(wrong_bits(name, seed, flip) for seed in SEEDS) for flip in (False, True)]
        for f in (sphere, rastrigin) if build_optimizer(name, {}).continuous else ():
            runs = (minimize(f, BOUNDS, name, BUDGET, seed, vectorized=True) for seed in SEEDS)
            row.append(median(found.fun for found in runs))
        print(f"{name:10}" + "".join(f"{value:12.3g}" for value in row), flush=True)


def against_peers():
    problem = json.dumps([SHIFT.tolist(), BOUNDS[0], BUDGET, AGENTS])
    for peer, costs in peers("optimizer_peers.py", problem).items():
        for name, theirs in costs.items():
            settings = {"population": AGENTS}
            run = partial(minimize, sphere, BOUNDS, name, BUDGET, settings=settings)
            compare(f"{name}, per evaluation", seconds(run) * 1e6 / BUDGET, peer, theirs, "µs")


def against_greedy():
    train = load_dataset("nsl-kdd").train
    for name in ("auto", "greedy"):
        search = partial(SwarmSelector, optimizer=name, max_evaluations=600, n_jobs=-1)
        runs = [search(random_state=seed).fit(train.X, train.y) for seed in range(5)]
        each = ", ".join(f"{run.fitness_:.5f} ({run.support_.sum()})" for run in runs)
        middle = median(run.fitness_ for run in runs)
        print(f"KDDTrain+, {name}: median fitness {middle:.5f}; by seed (features): {each}")


def on_parity():
    for name in ("auto", "greedy"):
        found = 0
        for seed in SEEDS:
            X, y, triple = parity(seed, binary=False)
            search = SwarmSelector(optimizer=name, random_state=seed, n_jobs=-1)
            found += search.fit(X, y).support_[triple].all()
        print(f"Three of 18 features that matter only together, {name}: found {found} times of 10")


if __name__ == "__main__":
    run_sections(against_random, against_peers, against_greedy, on_parity)
