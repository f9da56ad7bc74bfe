"""The work that a worker does. What it gives back is plain JSON, and depends on the task alone."""

import hashlib
import json
import time
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from importlib.metadata import version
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
from swarmids.studies.datasets import RARE_RECORDS, DataKey, digest_of
from swarmids.studies.own_code import references
from swarmids.studies.protocols import Partition
from swarmids.support.code_digests import source_digest
from swarmids.support.errors import InputError
from swarmids.support.user_code import describe_error
from swarmids.tables.reading.sample import sampled_rows
from swarmids.tables.records import NORMAL, Dataset, Records

Outcome = dict[str, Any]  # `search` and `fits`, or `error`; and `warnings`


class Fit(NamedTuple):
    classifier: str
    settings: dict[str, Any]
    false_alarms: float | None


class Parts(NamedTuple):
    train: Records
    test: Records
    encoded: TrainingSet
    digest: str  # of the records on each side


@dataclass(frozen=True)
class SearchTask:
    """One search, and every classifier and threshold that is scored on its features."""

    data: DataKey
    partition: Partition
    plan: SearchPlan
    search_rows: int | None
    fits: dict[str, Fit] = field(default_factory=dict)
    code: dict[str, str] = field(default_factory=dict)  # a digest for each `module:name`

    def perform(self, parts: Parts) -> Outcome:
        instances, seed = parts.encoded.data, self.partition.seed
        weights = parts.encoded.weights
        if self.search_rows:
            rows, weights = sampled_rows(parts.train, self.search_rows, RARE_RECORDS, seed, weights)
            instances = instances.rows(rows)
        if not self.plan.keeps_all:
            _load_wrapper(self.plan.wrapper)
        selection = select_features(
            instances, self.plan, seed, 1,
            weights=weights, names=parts.encoded.names, classes=parts.encoded.classes,
        )  # fmt: skip
        return {"search": _searched(selection, parts), "fits": self.fitted(parts, selection)}

    def fitted(self, parts: Parts, selection: Selection) -> dict[str, Outcome]:
        floor, seed = kind_of(parts.train.layout).config().lowest_threshold, self.partition.seed
        fits = {}
        for key, (classifier, settings, false_alarms) in self.fits.items():
            config = TrainingConfig(self.plan, classifier, settings, false_alarms, floor, seed)
            try:
                _load_classifier(classifier)
                fits[key] = _scored(parts, config, selection)
            except Exception as error:
                fits[key] = failure(error)
        return fits


@dataclass(frozen=True)
class RefitTask(SearchTask):
    """A search that the journal holds, with the classifiers that are still to be scored on it."""

    earlier: Outcome = field(default_factory=dict)

    def perform(self, parts: Parts) -> Outcome:
        search, fits = self.earlier["search"], self.earlier["fits"]
        # Another version's search may have seen these test records, or scored in another way.
        same = self.earlier["swarmids"] == version("swarmids")
        if not same or search.get("split_digest") != parts.digest:
            return super().perform(parts)
        support, empty = np.isin(parts.train.X.columns, search["selected"]), np.empty(0)
        selection = Selection(
            support, search["fitness"], self.plan.optimizer, 0.0, support[None][:0],
            empty, empty, empty, empty,
        )  # fmt: skip
        left = {
            key: fit for key, fit in self.fits.items() if key not in fits or "error" in fits[key]
        }
        return self.earlier | {"fits": fits | replace(self, fits=left).fitted(parts, selection)}


@dataclass(frozen=True)
class ClusterTask:
    """One clustering, into as many clusters as the data has classes."""

    data: DataKey
    optimizer: str
    settings: dict[str, Any]
    evaluations: int
    refine: bool
    seed: int
    code: dict[str, str] = field(default_factory=dict)

    def perform(self, records: Records) -> Outcome:
        from swarmids.estimators.clustering import SwarmClustering

        began = time.perf_counter()
        fitted = SwarmClustering(
            records.labels["attack"].n_unique(), optimizer=self.optimizer, refine=self.refine,
            optimizer_settings=self.settings, evaluations=self.evaluations,
            random_state=self.seed,
        ).fit(records.X)  # fmt: skip
        seconds = time.perf_counter() - began
        found = {"distance": fitted.sum_of_distances_, "search_seconds": seconds}
        return {"search": found | {"split_digest": _split_digest(records, None)}}


Task = SearchTask | ClusterTask


def parts_of(dataset: Dataset, partition: Partition) -> Parts:
    records, test = partition.of(dataset)
    digest = _split_digest(records, test)
    if with_simulated := kind_of(records.layout).with_simulated:
        # Simulated scans would teach the very attack that may have been left out.
        scans = partition.protocol != "leave-one-attack-out"
        records = with_simulated(records, partition.seed, scans)
    return Parts(records, test, encode_records(records), digest)


def _split_digest(train: Records, test: Records | None) -> str:
    return digest_of(Dataset(train, test))[:16]


def fingerprint(work: Task | Fit, code: dict[str, str]) -> str:
    """Its key in a journal. Stored folders hold these keys, so no release may change them.

    The key also covers the user's code that the work names, whose digests are added to `code`.
    """
    described: Any = work
    if not isinstance(work, Fit):
        described = {key: value for key, value in asdict(work).items() if key != "code"}
    if isinstance(work, SearchTask):
        described["plan"] = work.plan.described()
    named = sorted(set(references(work._asdict() if isinstance(work, Fit) else described)))
    code |= {reference: source_digest(reference) for reference in named if reference not in code}
    text = json.dumps(described, sort_keys=True) + "".join(code[reference] for reference in named)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def failure(error: BaseException) -> Outcome:
    return {"error": str(error) if isinstance(error, InputError) else describe_error(error)}


def _searched(selection: Selection, parts: Parts) -> dict[str, Any]:
    history, records = selection.history, parts.train
    steps = np.flatnonzero(np.diff(history, prepend=np.inf))
    return {
        "selected": np.array(records.X.columns)[selection.support].tolist(),
        "features": int(selection.support.sum()),
        "evaluations": selection.evaluations,
        "distinct": selection.distinct,
        "cut_short": selection.cut_short,
        "split_digest": parts.digest,
        "fitness": selection.fitness,
        "search_seconds": selection.seconds,
        "train_rows": len(records) - records.simulated,
        "improvements": [[int(step), float(history[step])] for step in steps],
        "error_by_size": [[size, best.error] for size, best in selection.best_by_size().items()],
    }


def _scored(parts: Parts, config: TrainingConfig, selection: Selection) -> dict[str, Any]:
    began = time.perf_counter()
    model, _ = train(parts.encoded, config, selection)
    fitted = time.perf_counter()
    verdicts = model.predict(parts.test.X)
    judged = time.perf_counter()
    result = figures(model, [(parts.test, verdicts)])
    del result["likeliest"]
    actual, weights = parts.test.y.str.to_lowercase(), parts.test.weights
    for name, own in result["classes"].items():
        known = name in model.classes
        belief = verdicts.probabilities[:, model.classes.index(name)] if known else 0.0
        truth = (actual == name.lower()).to_numpy()
        own["squared_error"] = _brier(belief, truth, weights)
        ranked = np.broadcast_to(belief, truth.shape)
        own["average_precision"] = average_precision(truth, ranked, weights)
    is_attack = (actual != NORMAL).to_numpy()
    if found := roc_curve(is_attack, verdicts.score, weights):
        result |= {"roc": found[0].round(5).tolist(), "auc": found[1]}
    return result | {
        "test_rows": result.pop("rows"),
        "threshold": model.threshold,
        "squared_error": _brier(verdicts.score, is_attack, weights),
        "average_precision": average_precision(is_attack, verdicts.score, weights),
        "fit_seconds": fitted - began,
        "predict_seconds": judged - fitted,
    }


def _brier(belief: np.ndarray | float, truth: np.ndarray, weights: np.ndarray | None) -> float:
    return float(np.average((belief - truth.astype(np.float64)) ** 2, weights=weights))


@cache
def _load_classifier(name: str) -> None:
    """Its first use loads or compiles its kernels, which must not count as some run's time."""
    if not isinstance(name, OwnClassifier):
        fit_classifier(name, toy := _toy(), 0, 1, {}).probabilities(toy.X, 1)


@cache
def _load_wrapper(name: str) -> None:
    if name in WRAPPERS:
        select_features(_toy(), SearchPlan("random", evaluations=2, wrapper=name), 0, 1)


def _toy() -> Instances:
    X = np.random.default_rng(0).random((40, 2))
    return Instances(X, (X[:, 0] > 0.5).astype(np.int64), 2, np.zeros(2, np.int64))
