"""ANFIS, the prototypes and the clustering against their papers, and what the swarm adds to each.

python -m benchmarks.swarm_classifiers [anfis] [prototype] [clustering] [growth]
"""

import json
import os
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from benchmarks.measure import run_sections, swarmids, timed
from benchmarks.problems import simulated
from swarmids import SwarmClustering, load_dataset
from swarmids.classifiers.registry import fit_classifier
from swarmids.detector.training_set import encode_records
from swarmids.tables.splits import folds, identical_groups

# The least sums of distances that the FFA-ALO paper prints for its hybrid.
UCI = {
    "iris": 96.788,
    "glass": 225.1251,
    "cmc": 5617.5816,
    "zoo": 169.8536,
    "balance-scale": 1425.5758,
    "ecoli": 78.1564,
    "lung-cancer": 140.846,
}
SHAPES = [(1_000, 30, 3), (50_000, 30, 3), (500_000, 30, 3), (2_000, 3_000, 2), (50_000, 30, 40)]


def data_file(name):
    return Path(os.environ["SWARMIDS_DATA"], name)


def anfis():
    print("ANFIS on an 80/20 split of KDDTrain+. Printed: 96.22%, 96.68%, 0.438%")
    every_feature = ["--optimizer", "none"]
    variants = {
        "least squares, then geo-ssa": every_feature,
        "least squares alone": [*every_feature, "--classifier-setting", "optimizer=none"],
        "geo-ssa alone": [*every_feature, "--classifier-setting", "least_squares=false"],
        "features selected by geo-ssa": ["--optimizer", "geo-ssa", "--max-features", 20],
    }
    with tempfile.TemporaryDirectory() as folder:
        for title, options in variants.items():
            seconds, _, output = swarmids(
                "train", data_file("nsl-kdd/KDDTrain+.txt"), "--classifier", "anfis", *options,
                "--false-alarms", 0.002, "--out", Path(folder, "model"), "--json",
            )  # fmt: skip
            result = json.loads(output)
            test = result["test"]
            print(
                f"  {title} ({len(result['features'])} features): accuracy {test['accuracy']:.2%}, "
                f"detection {test['detection_rate']:.2%}, "
                f"false alarms {test['false_alarm_rate']:.3%}; {seconds:.1f} s",
                flush=True,
            )


def paper_sets():
    """KDD99's distinct records, with a tenth of normal and neptune: normal against each family."""
    records = load_dataset("kdd99").train
    firsts = np.unique(identical_groups(records.X), return_index=True)[1]
    is_common = records.labels["attack"][firsts].is_in(["normal", "neptune"]).to_numpy()
    records = records.rows(
        firsts[~is_common | (np.random.default_rng(0).random(len(firsts)) < 0.1)]
    )
    families = records.labels["category"]
    return {
        family: encode_records(
            records.rows(np.flatnonzero(families.is_in(["normal", family])))
        ).data
        for family in sorted(set(families) - {"normal"})
    }


def cross_validated(data, count, classifier="prototype", **settings):
    """The accuracy, detection rate and false-alarm rate of the likeliest class, over the folds."""
    flagged = np.empty(len(data.y), bool)
    for train, held in folds(data.y, np.arange(len(data.y)), count, seed=0):
        model = fit_classifier(classifier, data.rows(train), 0, 1, settings)
        flagged[held] = model.probabilities(data.X[held]).argmax(axis=1)
    attacks = data.y == 1
    return np.mean(flagged == attacks), flagged[attacks].mean(), flagged[~attacks].mean()


def prototype():
    print("The MABC-EPSO paper's sets, all features, ten folds. Printed: 99.82%, 98.67%")
    sets = paper_sets()
    variants = {
        "prototypes by k-means alone": {"optimizer": "none"},
        "prototypes by abc": {"optimizer": "abc"},
        "prototypes by mabc-epso": {},
        "rbf-network": {"classifier": "rbf-network"},
    }
    for title, settings in variants.items():
        seconds, rates = timed(
            lambda s=settings: [cross_validated(x, 10, **s) for x in sets.values()]
        )
        accuracy, detection, false_alarms = np.mean(rates, axis=0)
        each = ", ".join(
            f"{name} {r[0]:.2%} / {r[1]:.1%}" for name, r in zip(sets, rates, strict=True)
        )
        print(
            f"  {title}: accuracy {accuracy:.2%}, detection {detection:.2%}, "
            f"false alarms {false_alarms:.3%} ({each}); {seconds / 40:.2f} s a fold",
            flush=True,
        )


def uci_set(name):
    """Its values, with a missing one as its column's median, and its number of classes."""
    records = load_dataset(data_file(f"uci/{name}.data"), "attack").train
    X = records.X.to_numpy()
    return np.where(np.isnan(X), np.nanmedian(X, axis=0), X), records.y.n_unique()


def clustering():
    print("Sums of distances: least, mean and greatest over 20 seeds")
    variants = {
        "ffa-alo, refined": {},
        "ffa-alo alone": {"refine": False},
        "refinement alone": {"optimizer": "none"},
    }
    for name, printed in UCI.items():
        X, clusters = uci_set(name)
        print(f"  {name}, printed {printed}")
        for title, settings in variants.items():
            fits = (SwarmClustering(clusters, random_state=s, **settings).fit(X) for s in range(20))
            show_sums(title, [fitted.sum_of_distances_ for fitted in fits])
        fits = (KMeans(clusters, n_init=10, random_state=seed).fit(X) for seed in range(20))
        show_sums("KMeans", [cdist(X, k.cluster_centers_).min(axis=1).sum() for k in fits])


def show_sums(title, sums):
    print(f"    {title}: {min(sums):.4f}, {np.mean(sums):.4f}, {max(sums):.4f}", flush=True)


def growth():
    print("Fit and predict on continuous simulated records, and the most memory that they take")
    for rows, columns, classes in SHAPES:
        data = simulated(rows, columns, classes)
        print(f"  {rows:,} x {columns:,}, {classes} classes ({data.X.nbytes / 1e6:.0f} MB)")
        for name in ("anfis", "prototype", "rbf-network", "clustering"):
            tracemalloc.start()
            took, _ = timed(partial(fit_and_predict, name, data))
            print(
                f"    {name}: {took:.1f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB",
                flush=True,
            )
            tracemalloc.stop()


def fit_and_predict(name, data):
    if name == "clustering":
        return SwarmClustering(data.n_classes).fit_predict(data.X)
    return fit_classifier(name, data, 0, 1, {}).probabilities(data.X)


if __name__ == "__main__":
    run_sections(anfis, prototype, clustering, growth)
