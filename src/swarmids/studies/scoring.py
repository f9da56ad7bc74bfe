"""What a task measures: a search's summary, and a classifier's figures on test records."""

import time
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from swarmids.classifiers.contract import Instances
from swarmids.classifiers.registry import WRAPPERS, OwnClassifier, fit_classifier
from swarmids.detector.config import TrainingConfig
from swarmids.detector.evaluation import figures
from swarmids.detector.training import train
from swarmids.detector.training_set import TrainingSet, encode_records
from swarmids.metrics.curves import average_precision
from swarmids.report.detection import roc_curve
from swarmids.selection.subsets import SearchPlan, Selection, select_features
from swarmids.sources.kinds import kind_of
from swarmids.studies.datasets import digest_of
from swarmids.studies.protocols import Partition
from swarmids.tables.records import NORMAL, Dataset, Records


class EncodedSplit(NamedTuple):
    train: Records
    test: Records
    encoded: TrainingSet
    digest: str  # of the records on each side


def encode_split(dataset: Dataset, partition: Partition) -> EncodedSplit:
    records, test = partition.of(dataset)
    digest = split_digest(records, test)
    if with_simulated := kind_of(records.layout).with_simulated:
        # Simulated scans would teach the very attack that may have been left out.
        scans = partition.protocol != "leave-one-attack-out"
        records = with_simulated(records, partition.seed, scans)
    return EncodedSplit(records, test, encode_records(records), digest)


def split_digest(train: Records, test: Records | None) -> str:
    return digest_of(Dataset(train, test))[:16]


def search_summary(selection: Selection, split: EncodedSplit) -> dict[str, Any]:
    history, records = selection.history, split.train
    steps = np.flatnonzero(np.diff(history, prepend=np.inf))
    return {
        "selected": np.array(records.X.columns)[selection.support].tolist(),
        "features": int(selection.support.sum()),
        "evaluations": selection.evaluations,
        "distinct": selection.distinct,
        "cut_short": selection.cut_short,
        "split_digest": split.digest,
        "fitness": selection.fitness,
        "search_seconds": selection.seconds,
        "train_rows": len(records) - records.simulated,
        "improvements": [[int(step), float(history[step])] for step in steps],
        "error_by_size": [[size, best.error] for size, best in selection.best_by_size().items()],
    }


def fit_and_score(
    split: EncodedSplit, config: TrainingConfig, selection: Selection
) -> dict[str, Any]:
    began = time.perf_counter()
    model, _ = train(split.encoded, config, selection)
    fitted = time.perf_counter()
    verdicts = model.predict(split.test.X)
    predicted = time.perf_counter()
    result = figures(model, [(split.test, verdicts)])
    del result["likeliest"]
    actual, weights = split.test.y.str.to_lowercase(), split.test.weights
    for name, of_class in result["classes"].items():
        known = name in model.classes
        probability = verdicts.probabilities[:, model.classes.index(name)] if known else 0.0
        truth = (actual == name.lower()).to_numpy()
        of_class["squared_error"] = _brier(probability, truth, weights)
        ranked = np.broadcast_to(probability, truth.shape)
        of_class["average_precision"] = average_precision(truth, ranked, weights)
    is_attack = (actual != NORMAL).to_numpy()
    if found := roc_curve(is_attack, verdicts.score, weights):
        result |= {"roc": found[0].round(5).tolist(), "auc": found[1]}
    return result | {
        "test_rows": result.pop("rows"),
        "threshold": model.threshold,
        "squared_error": _brier(verdicts.score, is_attack, weights),
        "average_precision": average_precision(is_attack, verdicts.score, weights),
        "fit_seconds": fitted - began,
        "predict_seconds": predicted - fitted,
    }


def _brier(probability: np.ndarray | float, truth: np.ndarray, weights: np.ndarray | None) -> float:
    return float(np.average((probability - truth.astype(np.float64)) ** 2, weights=weights))


@cache
def warm_up_classifier(name: str) -> None:
    """Its first use loads or compiles its kernels, which must not count as some run's time."""
    if not isinstance(name, OwnClassifier):
        fit_classifier(name, toy := _toy(), 0, 1, {}).probabilities(toy.X, 1)


@cache
def warm_up_wrapper(name: str) -> None:
    if name in WRAPPERS:
        select_features(_toy(), SearchPlan("random", evaluations=2, wrapper=name), 0, 1)


def _toy() -> Instances:
    X = np.random.default_rng(0).random((40, 2))
    return Instances(X, (X[:, 0] > 0.5).astype(np.int64), 2, np.zeros(2, np.int64))
