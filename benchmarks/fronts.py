"""`nsga2` at 600 evaluations against pymoo's NSGA-II at 1,200, by the hypervolume of their fronts.

    python -m benchmarks.fronts [DATA...] [--seeds N] [--rows N]

Both minimise the same validation error, on training records only, and the number of features.
Each front holds the best of every subset tried. pymoo has the operators of its manual for binary
problems, and runs with a small population and with its default one.
"""

import argparse

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.indicators.hv import HV
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize

from swarmids import SwarmSelector, load_dataset


def pymoo_search(problem, budget, seed, *, population=20):
    class Subsets(Problem):
        def _evaluate(self, masks, out):
            out["F"] = np.column_stack([problem.error(masks), masks.sum(axis=1).clip(1)])

    algorithm = NSGA2(
        population,
        sampling=BinaryRandomSampling(),
        crossover=TwoPointCrossover(),
        mutation=BitflipMutation(),
    )
    subsets = Subsets(n_var=problem.n_features, n_obj=2, xl=0, xu=1, vtype=bool)
    minimize(subsets, algorithm, ("n_eval", budget), seed=seed)


METHODS = {
    "nsga2, 600": ("nsga2", {}, 600),
    "pymoo 20, 1,200": (pymoo_search, {"population": 20}, 1200),
    "pymoo 100, 1,200": (pymoo_search, {"population": 100}, 1200),
}


def hypervolumes(X, y, seed):
    """For each method, up to an error of 1, and up to twice the lowest error that any found.

    The first mostly rewards small subsets, and the second low errors.
    """
    fronts = []
    for optimizer, settings, budget in METHODS.values():
        selector = SwarmSelector(
            optimizer=optimizer, optimizer_settings=settings, max_evaluations=budget,
            random_state=seed,
        )  # fmt: skip
        front = selector.fit(X, y).pareto_front_
        fronts.append(np.array([(item.error, item.cost / X.shape[1]) for item in front]))
    near = 2 * min(front[:, 0].min() for front in fronts) or 1
    volume = HV(ref_point=np.ones(2))
    return [[volume(front / [worst, 1]) for worst in (1, near)] for front in fronts]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=["nsl-kdd"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rows", type=int, help="a random sample of the training records")
    options = parser.parse_args()
    print("| Data | Method | Hypervolume | Near the lowest error | Seeds where nsga2 is no worse |")
    print("|---|---|---|---|---|")
    for name in options.data:
        train = load_dataset(name).train
        rows = np.sort(np.random.default_rng(0).permutation(len(train.y))[: options.rows])
        X, y = train.X[rows], train.y[rows]
        found = np.array([hypervolumes(X, y, seed) for seed in range(options.seeds)])
        for method, own in zip(METHODS, found.swapaxes(0, 1), strict=True):
            (whole, near), wins = own.mean(axis=0), (found[:, 0] >= own).sum(axis=0)
            print(f"| {name} | {method} | {whole:.4f} | {near:.4f} | {wins[0]} and {wins[1]} |")


if __name__ == "__main__":
    main()
