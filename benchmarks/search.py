"""The search on KDDTrain+ (80/20), beside scikit-learn and the Python peers.

python -m benchmarks.search [evaluation] [whole] [released] [train]

`whole` runs the peers in the interpreter that $SWARMIDS_PEERS names. `released` needs
$SWARMIDS_RELEASED to name a checkout of an earlier version.
"""

import json
import os
import sys
import tempfile
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from benchmarks.measure import compare, peers, process, run_sections, seconds, swarmids, timed
from swarmids import SwarmSelector, load_dataset
from swarmids.classifiers.trees.single import Wrapper
from swarmids.detector.training_set import encode_records
from swarmids.tables.named.catalog import SETS
from swarmids.tables.named.store import locate
from swarmids.tables.splits import holdout, identical_groups

BUDGET = 600
PEERS = ("mealpy", "mealpy on two threads", "NiaPy", "sklearn-genetic-opt")


@cache
def kdd():
    records = load_dataset("nsl-kdd").train
    data = encode_records(records).data
    return records, data, holdout(data.y, identical_groups(data.X), 0.2, 0)


def our_search():
    records, _, split = kdd()
    return SwarmSelector(max_evaluations=BUDGET, cv=[split], n_jobs=2).fit(records.X, records.y)


def peer_error(train, valid, columns):
    tree = DecisionTreeClassifier(random_state=0).fit(train.X[:, columns], train.y)
    return 1 - tree.score(valid.X[:, columns], valid.y)


def evaluation():
    _, data, split = kdd()
    train, valid = map(data.rows, split)
    wrapper = Wrapper(train, valid.X)
    for kind, masks in {
        "subsets that the search tried": our_search().subsets_[::10],
        "random subsets of about half": np.random.default_rng(0).random((30, 41)) < 0.5,
    }.items():
        subsets = [np.flatnonzero(mask) for mask in masks]
        ours, errors = timed(lambda s=subsets: [np.mean(wrapper.predict(c) != valid.y) for c in s])
        theirs, expected = timed(lambda s=subsets: [peer_error(train, valid, c) for c in s])
        each = 1000 / len(subsets)
        compare(f"One evaluation, {kind}", ours * each, "scikit-learn", theirs * each, "ms")
        print(f"  mean difference in error: {np.abs(np.subtract(errors, expected)).mean():.5f}")


def whole():
    _, data, split = kdd()

    # A peer searched with the very tree and split that re-score it, so fresh splits are fairer.
    splits = [split, *(holdout(data.y, identical_groups(data.X), 0.2, k) for k in range(1, 6))]

    def rescored(support):
        errors = np.array([peer_error(*map(data.rows, each), support) for each in splits])
        same, *fresh = 0.99 * errors + 0.01 * np.mean(support)
        return f"{sum(support)} features, fitness {same:.5f}, on fresh splits {np.mean(fresh):.5f}"

    ours = seconds(our_search)
    print(f"Ours, re-scored by scikit-learn: {rescored(our_search().support_)}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "split.npz")
        np.savez(path, X=data.X, y=data.y, train=split[0], valid=split[1])
        for peer in PEERS:
            run = peers("search_peers.py", peer, path, BUDGET)
            compare(f"{BUDGET} evaluations", ours, peer, run["seconds"])
            print(f"  {run['evaluations']} evaluations, {rescored(run['support'])}")


def released():
    if "SWARMIDS_RELEASED" not in os.environ:
        print("SWARMIDS_RELEASED is not set, so no earlier version is timed.")
        return
    checkouts = Path(__file__).parents[1], Path(os.environ["SWARMIDS_RELEASED"])
    script, unsw = Path(__file__).with_name("search_version.py"), SETS["unsw-nb15"]
    for name, source in {"KDDTrain+": "nsl-kdd", "UNSW-NB15": locate(unsw, unsw.test)}.items():
        data = encode_records(load_dataset(source).train).data
        split = holdout(data.y, identical_groups(data.X), 0.2, 0)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "split.npz")
            np.savez(path, train=split[0], valid=split[1])
            for optimizer, jobs in product(("auto", "gwo"), (1, 2)):
                arguments = source, path, optimizer, BUDGET, jobs
                ours, theirs = (
                    json.loads(process(sys.executable, script, checkout, *arguments)[2])
                    for checkout in checkouts
                )
                task = f"{name}, {optimizer}, n_jobs={jobs}"
                compare(task, median(ours["seconds"]), "released", median(theirs["seconds"]))
                compare("  CPU time", median(ours["cpu"]), "released", median(theirs["cpu"]))
                fitness = [np.mean(run["fitness"]) for run in (ours, theirs)]
                print("  mean fitness: {:.5f}; released: {:.5f}".format(*fitness))


def train():
    _, data, _ = kdd()
    with tempfile.TemporaryDirectory() as folder:
        command = partial(swarmids, "train", "nsl-kdd", "--out", Path(folder, "model"))
        command()
        ours, memory, _ = command()
    theirs, _ = timed(lambda: [DecisionTreeClassifier().fit(data.X, data.y) for _ in range(50)])
    compare(f"swarmids train nsl-kdd ({memory:.0f} MB)", ours, "50 scikit-learn trees", theirs)


if __name__ == "__main__":
    run_sections(evaluation, whole, released, train)
