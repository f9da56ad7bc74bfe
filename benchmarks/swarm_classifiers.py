"""ANFIS, the prototypes, the RBF network and the clustering against peers and their papers.

    python -m benchmarks.swarm_classifiers [peers] [anfis] [prototype] [clustering] [growth]

`peers` times the estimators beside those of `classifier_peers.py`, on one thread, on a random four
fifths of KDDTrain+ and of continuous simulated records. Both sides start from the same frame.
"""

import json
import os
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, TargetEncoder
from threadpoolctl import threadpool_limits

from benchmarks.classifier_peers import Anfis, Prototypes, RbfNetwork, SwarmCentres
from benchmarks.measure import compare, run_sections, seconds, swarmids, timed
from benchmarks.problems import simulated
from swarmids import (
    AnfisClassifier,
    PrototypeClassifier,
    RbfNetworkClassifier,
    SwarmClustering,
    load_dataset,
)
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


def peers():
    kdd, noisy = load_dataset("nsl-kdd").train, simulated(50_000, 30, 3)
    with threadpool_limits(1):
        classifiers_against_peers("KDDTrain+", kdd.X, (kdd.y == "attack").to_numpy())
        classifiers_against_peers("simulated", pl.DataFrame(noisy.X), noisy.y)
        clustering_against_peers("cmc", *uci_set("cmc"))
        clustering_against_peers("simulated", noisy.X, 8)


def classifiers_against_peers(title, X, y):
    held, kept = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) // 5])
    text = [column.name for column in X if column.dtype == pl.String]

    def prepared(peer, encoder):
        columns = make_column_transformer((encoder, text), remainder="passthrough")
        return make_pipeline(*[columns] * bool(text), MinMaxScaler(), peer)

    indicators = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    pairs = {
        "anfis of 32 rules, no swarm": (AnfisClassifier(32, optimizer="none"), Anfis(32)),
        "anfis of 32 rules": (AnfisClassifier(32), Anfis(32, 600)),
        "prototypes, no swarm": (PrototypeClassifier(optimizer="none"), Prototypes()),
        "prototypes": (PrototypeClassifier(), Prototypes(2000)),
        "rbf-network": (RbfNetworkClassifier(), RbfNetwork()),
    }
    for name, (ours, peer) in pairs.items():
        theirs = prepared(peer, TargetEncoder() if isinstance(peer, Anfis) else indicators)
        side_by_side(f"{title}, {name}", ours, "peer", theirs, X[kept], y[kept], X[held])
        right = [np.mean(model.predict(X[held]) == y[held]) for model in (ours, theirs)]
        print("  accuracy {:.4f}, peer {:.4f}".format(*right))


def clustering_against_peers(title, X, count):
    others = {"NiaPy": SwarmCentres(count), "KMeans": KMeans(count, n_init=10, random_state=0)}
    for name, theirs in others.items():
        ours = SwarmClustering(count)
        side_by_side(f"{title}, clustering", ours, name, theirs, X, None, X)
        sums = [cdist(X, model.cluster_centers_).min(axis=1).sum() for model in (ours, theirs)]
        print(f"  sum of distances {sums[0]:.1f}, {name} {sums[1]:.1f}")


def side_by_side(task, ours, peer, theirs, X, y, new):
    ours.fit(X[:300], None if y is None else y[:300])  # loads the kernels
    fits = [timed(partial(model.fit, X, y))[0] for model in (ours, theirs)]
    compare(f"{task}, fit", fits[0], peer, fits[1])
    predictions = [seconds(partial(model.predict, new)) for model in (ours, theirs)]
    compare(f"{task}, predict", predictions[0], peer, predictions[1])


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
            took, _, output = swarmids(
                "train", data_file("nsl-kdd/KDDTrain+.txt"), "--classifier", "anfis", *options,
                "--false-alarms", 0.002, "--out", Path(folder, "model"), "--json",
            )  # fmt: skip
            result = json.loads(output)
            test = result["test"]
            print(
                f"  {title} ({len(result['features'])} features): accuracy {test['accuracy']:.2%}, "
                f"detection {test['detection_rate']:.2%}, "
                f"false alarms {test['false_alarm_rate']:.3%}; {took:.1f} s",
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
        took, rates = timed(lambda s=settings: [cross_validated(x, 10, **s) for x in sets.values()])
        accuracy, detection, false_alarms = np.mean(rates, axis=0)
        each = ", ".join(
            f"{name} {r[0]:.2%} / {r[1]:.1%}" for name, r in zip(sets, rates, strict=True)
        )
        print(
            f"  {title}: accuracy {accuracy:.2%}, detection {detection:.2%}, "
            f"false alarms {false_alarms:.3%} ({each}); {took / 40:.2f} s a fold",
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
    run_sections(peers, anfis, prototype, clustering, growth)
