"""A study's units of work. A task's outcome is plain JSON, and depends on the task alone."""

import hashlib
import json
import time
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from swarmids.detector.config import TrainingConfig
from swarmids.selection.subsets import SearchPlan, Selection, select_features
from swarmids.sources.kinds import kind_of
from swarmids.studies.custom_code import references
from swarmids.studies.datasets import RARE_RECORDS, DataKey
from swarmids.studies.protocols import Partition
from swarmids.studies.scoring import (
    EncodedSplit,
    fit_and_score,
    search_summary,
    split_digest,
    warm_up_classifier,
    warm_up_wrapper,
)
from swarmids.support.code_digests import source_digest
from swarmids.support.errors import InputError
from swarmids.support.user_code import describe_error
from swarmids.tables.reading.sample import sampled_rows
from swarmids.tables.records import Records

Outcome = dict[str, Any]  # `search` and `fits`, or `error`; and `warnings`


class Fit(NamedTuple):
    classifier: str
    settings: dict[str, Any]
    false_alarms: float | None


@dataclass(frozen=True)
class SelectionTask:
    """One search, and every classifier and threshold that is scored on its features."""

    data: DataKey
    partition: Partition
    plan: SearchPlan
    search_rows: int | None
    fits: dict[str, Fit] = field(default_factory=dict)
    code: dict[str, str] = field(default_factory=dict)  # a digest for each `module:name`

    def execute(self, split: EncodedSplit) -> Outcome:
        instances, seed = split.encoded.data, self.partition.seed
        weights = split.encoded.weights
        if self.search_rows:
            rows, weights = sampled_rows(split.train, self.search_rows, RARE_RECORDS, seed, weights)
            instances = instances.rows(rows)
        if not self.plan.keeps_all:
            warm_up_wrapper(self.plan.wrapper)
        selection = select_features(
            instances, self.plan, seed, 1,
            weights=weights, names=split.encoded.names, classes=split.encoded.classes,
        )  # fmt: skip
        return {"search": search_summary(selection, split), "fits": self.fitted(split, selection)}

    def fitted(self, split: EncodedSplit, selection: Selection) -> dict[str, Outcome]:
        floor, seed = kind_of(split.train.layout).config().lowest_threshold, self.partition.seed
        fits = {}
        for key, (classifier, settings, false_alarms) in self.fits.items():
            config = TrainingConfig(self.plan, classifier, settings, false_alarms, floor, seed)
            try:
                warm_up_classifier(classifier)
                fits[key] = fit_and_score(split, config, selection)
            except Exception as error:
                fits[key] = failure(error)
        return fits


@dataclass(frozen=True)
class RefitTask(SelectionTask):
    """A search that the journal holds, with the classifiers that are still to be scored on it."""

    earlier: Outcome = field(default_factory=dict)

    def execute(self, split: EncodedSplit) -> Outcome:
        search, fits = self.earlier["search"], self.earlier["fits"]
        # Another version's search may have seen these test records, or scored in another way.
        same = self.earlier["swarmids"] == version("swarmids")
        if not same or search.get("split_digest") != split.digest:
            return super().execute(split)
        support, empty = np.isin(split.train.X.columns, search["selected"]), np.empty(0)
        selection = Selection(
            support, search["fitness"], self.plan.optimizer, 0.0, support[None][:0],
            empty, empty, empty, empty,
        )  # fmt: skip
        left = {
            key: fit for key, fit in self.fits.items() if key not in fits or "error" in fits[key]
        }
        return self.earlier | {"fits": fits | replace(self, fits=left).fitted(split, selection)}


@dataclass(frozen=True)
class ClusteringTask:
    """One clustering, into as many clusters as the data has classes."""

    data: DataKey
    optimizer: str
    settings: dict[str, Any]
    evaluations: int
    refine: bool
    seed: int
    code: dict[str, str] = field(default_factory=dict)

    def execute(self, records: Records) -> Outcome:
        from swarmids.estimators.clustering import SwarmClustering

        began = time.perf_counter()
        fitted = SwarmClustering(
            records.labels["attack"].n_unique(), optimizer=self.optimizer, refine=self.refine,
            optimizer_settings=self.settings, evaluations=self.evaluations,
            random_state=self.seed,
        ).fit(records.X)  # fmt: skip
        seconds = time.perf_counter() - began
        found = {"distance": fitted.sum_of_distances_, "search_seconds": seconds}
        return {"search": found | {"split_digest": split_digest(records, None)}}


StudyTask = SelectionTask | ClusteringTask


def fingerprint(work: StudyTask | Fit, code: dict[str, str]) -> str:
    """Its key in a journal. Stored folders hold these keys, so no release may change them.

    The key also covers the user's code that the work names, whose digests are added to `code`.
    """
    described: Any = work
    if not isinstance(work, Fit):
        described = {key: value for key, value in asdict(work).items() if key != "code"}
    if isinstance(work, SelectionTask):
        described["plan"] = work.plan.described()
    named = sorted(set(references(work._asdict() if isinstance(work, Fit) else described)))
    code |= {reference: source_digest(reference) for reference in named if reference not in code}
    text = json.dumps(described, sort_keys=True) + "".join(code[reference] for reference in named)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def failure(error: BaseException) -> Outcome:
    return {"error": str(error) if isinstance(error, InputError) else describe_error(error)}
