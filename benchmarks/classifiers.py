"""C4.5 against Weka's J48, and kNN, naive Bayes and the SVMs against scikit-learn.

    python -m benchmarks.classifiers [svm] [c45] [paper] [evaluation] [predict] [shapes]

They run on NSL-KDD and on continuous simulated records without repeats. In one
evaluation scikit-learn is handed our scaled matrix, made outside its time. To fit and predict, both
sides start from the same unscaled records. `svm` alone gives scikit-learn a head start: a bare
`LinearSVC` predicts from records that are already scaled. Everything runs on one thread.
"""

import json
import os
import tempfile
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from benchmarks.j48 import INSTALLED, Case, j48
from benchmarks.measure import compare, run_sections, seconds, swarmids, timed
from benchmarks.problems import simulated
from swarmids import load_dataset
from swarmids.classifiers.contract import Instances
from swarmids.classifiers.parts.scaling import learn_scaler
from swarmids.classifiers.registry import fit_classifier, wrapper_class
from swarmids.tables.encoding import encode, learn_columns, levels_of

PEERS = {"knn": KNeighborsClassifier, "nb": GaussianNB, "svm": LinearSVC, "svm-rbf": SVC}
SUBSET_SIZES = (5, 10, 20)
SHAPES = [(1_000, 20, 2), (2_000, 1_500, 2), (50_000, 8, 40)]  # records, columns, classes
SVM_SHAPES = [*SHAPES, (200_000, 5, 2), (100_000, 30, 3), (50_000, 40, 40)]
SVC_ROWS = 20_000  # the exact machine's time grows with the square of the records


def nsl_kdd():
    data = load_dataset("nsl-kdd")
    columns = learn_columns(data.train.X)

    def instances(records):
        y = (records.y != "normal").to_numpy().astype(np.int64)
        return Instances(encode(records.X, columns), y, 2, levels_of(columns))

    return instances(data.train), instances(data.test)


@cache
def inputs():
    return [("NSL-KDD", *nsl_kdd()), ("simulated", *split(simulated(125_000, 30, 3)))]


def split(instances):
    order = np.random.default_rng(0).permutation(len(instances.y))
    return instances.rows(order[len(order) // 5 :]), instances.rows(order[: len(order) // 5])


def warmed(work):
    """As `timed`, but quick work runs twice, so that the peer is as warm as we are."""
    first = timed(work)
    return timed(work) if first[0] < 0.5 else first


def accuracy(predicted, test):
    return f"{np.mean(predicted == test.y):.4f}"


def against_j48(title, train, test):
    if not INSTALLED:
        raise SystemExit("Install Debian's weka package to compare with J48.")
    build = partial(fit_classifier, "c45", train, 0, 1, {})
    [answer] = j48([Case(train, test.X)])
    compare(f"{title}, build c45", seconds(build), "J48", answer.seconds)
    ours = build().probabilities(test.X).argmax(axis=1)
    print(
        f"  accuracy {accuracy(ours, test)}, J48 {accuracy(answer.predicted, test)}; "
        f"they agree on {np.mean(ours == answer.predicted):.4f}"
    )


def paper():
    """The FFA-ALO paper's figure for a tree: selected features, and a random split."""
    file = Path(os.environ["SWARMIDS_DATA"], "nsl-kdd", "KDDTrain+_20Percent.txt")
    for seed in range(3):
        with tempfile.TemporaryDirectory() as folder:
            options = f"--classifier c45 --false-alarms off --seed {seed} --json --out".split()
            result = json.loads(swarmids("train", file, *options, Path(folder, "model"))[2])
        print(
            f"c45 on {len(result['features'])} selected features, seed {seed}: "
            f"accuracy {result['test']['accuracy']:.5f}; the FFA-ALO paper: 0.99316"
        )


def evaluations(title, instances, sizes):
    train, valid = split(instances)
    rng = np.random.default_rng(0)
    subsets = [np.sort(rng.choice(len(train.levels), size, False)) for size in sizes]
    for name in ("knn", "nb", "svm"):
        wrapper = wrapper_class(name)(train, valid.X)
        for columns in subsets:
            peer = peer_evaluation(name, train.columns(columns), valid.columns(columns))
            time, theirs = warmed(peer)
            ours = partial(wrapper.predict, columns)
            task = f"{title}, one {name} evaluation of {len(columns)} features"
            compare(task, seconds(ours, 1), "scikit-learn", time)
            print(f"  accuracy {accuracy(ours(), valid)}, scikit-learn {accuracy(theirs, valid)}")


def peer_evaluation(name, train, valid):
    """scikit-learn's fit and prediction, with text as categories in its own way."""
    scaler, is_text = learn_scaler(train), train.levels > 0
    if name != "nb" or not is_text.any():
        X, held = scaler.transform(train.X), scaler.transform(valid.X)
        return lambda: PEERS[name]().fit(X, train.y).predict(held)
    counted = CategoricalNB(fit_prior=False, min_categories=train.levels[is_text])
    parts = [
        (GaussianNB(), *(scaler.compact(part.X).compress(~is_text, 1) for part in (train, valid))),
        (counted, *(part.X.compress(is_text, 1).astype(int) for part in (train, valid))),
    ]
    return lambda: sum(
        model.fit(X, train.y).predict_joint_log_proba(held) for model, X, held in parts
    ).argmax(axis=1)


def fits(title, whole, test, names):
    test = test.rows(slice(5000))
    for name in names:
        train = whole.rows(np.arange(SVC_ROWS)) if name == "svm-rbf" else whole
        build = partial(fit_classifier, name, train, 0, 1, {})
        peer = make_pipeline(preparation(train), PEERS[name]())
        peer_time, _ = warmed(partial(peer.fit, train.X, train.y))
        task = f"{title}, fit {name} on {len(train.y):,} records"
        model = build()
        compare(task, timed(build)[0], "scikit-learn", peer_time)
        ours, theirs = partial(model.probabilities, test.X), partial(peer.predict, test.X)
        compare(f"{title}, predict {name}", seconds(ours, 1), "scikit-learn", seconds(theirs, 1))
        print(
            f"  accuracy {accuracy(ours().argmax(axis=1), test)}, "
            f"scikit-learn after min-max {accuracy(theirs(), test)}"
        )


def preparation(instances):
    text = np.flatnonzero(instances.levels)
    if not len(text):
        return MinMaxScaler()
    indicators = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((indicators, text), remainder=MinMaxScaler())


def svm():
    cases = [("{:,} x {:,}, {} classes".format(*shape), simulated(*shape)) for shape in SVM_SHAPES]
    for title, data in [*cases, ("NSL-KDD", nsl_kdd()[0])]:
        train = data.rows(np.arange(min(len(data.y), 2000)))
        model = fit_classifier("svm", train, 0, 1, {})
        scaled = model.scaler.transform(data.X)
        peer = LinearSVC(dual=False).fit(scaled[: len(train.y)], train.y)
        ours, theirs = partial(model.probabilities, data.X), partial(peer.predict, scaled)
        compare(f"{title}, predict svm", seconds(ours, 9), "a bare LinearSVC", seconds(theirs, 9))
        print(f"  they agree on {np.mean(ours().argmax(axis=1) == theirs()):.4f}")


def c45():
    for case in inputs():
        against_j48(*case)


def evaluation():
    for title, train, _ in inputs():
        evaluations(title, train, SUBSET_SIZES)


def predict():
    for case in inputs():
        fits(*case, PEERS)


def shapes():
    for shape in SHAPES:
        title, instances = "{:,} x {:,}, {} classes".format(*shape), simulated(*shape)
        evaluations(title, instances, [shape[1]])
        fits(title, *split(instances), ["knn", "nb", "svm"])


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        run_sections(svm, paper, c45, evaluation, predict, shapes)
