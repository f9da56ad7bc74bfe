"""The job of `swarmids train` as a scikit-learn classifier."""

import logging
from copy import copy
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted, column_or_1d

from swarmids.detector import model_file
from swarmids.detector.adaptation import learning, questions
from swarmids.detector.adaptation.labels import answers_from
from swarmids.detector.config import TrainingConfig
from swarmids.detector.drift import drift
from swarmids.detector.evaluation import figures
from swarmids.detector.labels import as_in_training, rule_of
from swarmids.detector.model import DetectorModel, Verdicts
from swarmids.detector.profiling import with_profile
from swarmids.detector.threshold import FEWEST_ALARMS
from swarmids.detector.training import train
from swarmids.detector.training_set import TrainingSet
from swarmids.estimators.inputs import (
    TableEstimator,
    encode_by_position,
    encode_labels,
    even_sample,
    features_of,
    positions_in,
    rows_of,
    seed_from,
)
from swarmids.estimators.labels import (
    normal_first,
    read_classes,
    unevident_normal,
    warn_of_unlabelled,
)
from swarmids.estimators.weights import read_weights
from swarmids.selection.subsets import SearchPlan
from swarmids.support.errors import InputError
from swarmids.support.threads import thread_count
from swarmids.tables.encoding import Column, check_present
from swarmids.tables.labels import LabelRule
from swarmids.tables.reading.features import find_features
from swarmids.tables.reading.label_columns import listing
from swarmids.tables.records import ATTACK, NORMAL, ReadOptions, Records

log = logging.getLogger(__name__)


class Detector(ClassifierMixin, TableEstimator):
    """Select features, fit a classifier on them, and flag records above a false-alarm threshold.

    Parameters
    ----------
    normal : the label of normal records, unless it is evident, as "BENIGN", 0 or False are.
    optimizer, optimizer_settings : the search, as for `SwarmSelector`; `none` keeps all features.
    max_evaluations : its budget. By default 1,000, or two for each feature if that is more.
    max_features : choose at most this many.
    error_weight : the weight of the error in the fitness, against the share of features.
    feature_costs, fitness : a cost for each feature, or your own fitness, as for `SwarmSelector`.
    wrapper : the classifier that scores subsets: `tree`, `c45`, `knn`, `nb` or `svm`.
    classifier, classifier_settings : the one that is kept, such as `blend`, `{"trees": 50}`.
    false_alarms : the share of normal records that may be flagged. None takes the likeliest class.
    random_state, n_jobs : the seed; the threads, which do not change the result.

    Attributes
    ----------
    classes_ : the labels, sorted, wherever that puts the normal one.
    features_, support_ : the chosen features, by name and as a mask.
    threshold_ : a record whose `attack_score` is above it is flagged. None if there is none.
    contradictions_ : after `adapt`, those of its `rows` whose labels contradict their neighbours.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((1000, 6))
    >>> y = np.where(X[:, 2] > 0.7, "scan", "normal")
    >>> Detector().fit(X, y).features_
    ['x2']
    """

    def __init__(
        self,
        normal: Any = None,
        *,
        optimizer: Any = "auto",
        optimizer_settings: dict[str, Any] | None = None,
        max_evaluations: int | None = None,
        max_features: int | None = None,
        error_weight: float = 0.99,
        feature_costs: Any = None,
        fitness: Any = None,
        wrapper: str = "tree",
        classifier: str = "blend",
        classifier_settings: dict[str, Any] | None = None,
        false_alarms: float | str | None = 0.01,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.normal = normal
        self.optimizer = optimizer
        self.optimizer_settings = optimizer_settings
        self.max_evaluations = max_evaluations
        self.max_features = max_features
        self.error_weight = error_weight
        self.feature_costs = feature_costs
        self.fitness = fitness
        self.wrapper = wrapper
        self.classifier = classifier
        self.classifier_settings = classifier_settings
        self.false_alarms = false_alarms
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """The weights count in the search, the classifier and the false-alarm rate."""
        config = self._config()
        config.check()
        data, labels = self._learn_instances(X, y)
        marks = read_classes(labels, self.normal, y)
        weights = copies = None
        if sample_weight is not None:
            rows, weights, copies = read_weights(sample_weight, len(data.y))
            data = data.rows(rows)
            if weights is not None and copies is not None:
                labelled = np.array([mark is not None for mark in marks])[data.y]
                weights, copies = weights[labelled], copies[labelled]
        data, labels = normal_first(data, labels, marks)
        has_normal = True in marks
        if not has_normal:
            # Only a threshold tells the normal class from the others.
            rate = config.false_alarms
            if rate and np.bincount(data.y).max() >= ceil(FEWEST_ALARMS / rate):
                raise _no_normal(labels)
            if rate:
                log.warning("The detector takes the likeliest class: none is evidently normal.")
            config = replace(config, false_alarms=None)
        binary = len(labels) == 2
        classes = (NORMAL, ATTACK) if binary else (NORMAL, *map(str, labels[1:]))
        training = TrainingSet(data, self.columns_, classes, weights=weights, copies=copies)
        model = with_profile(train(training, config).model, training, config.seed)
        options = ReadOptions(normal=str(labels[0]), target="binary" if binary else "attack")
        python = {
            "labels": labels.tolist(),
            "named": hasattr(self, "feature_names_in_"),
            "normal": self.normal.item() if isinstance(self.normal, np.generic) else self.normal,
        }
        self._has_normal = has_normal
        model = replace(model, options=options, card=model.card | {"python": python})
        return self._adopt(model, labels)

    def predict(self, X: Any) -> np.ndarray:
        predicted = self._judge(X).predicted
        return self._labels[predicted]

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`. The threshold does not change them."""
        shares = self._judge(X).probabilities[:, self._order].astype(np.float64)
        return shares / shares.sum(axis=1, keepdims=True)

    def attack_score(self, X: Any) -> np.ndarray:
        """The probability of any attack, whatever the labels: the `score` of `swarmids detect`."""
        self._check_normal()
        return self._judge(X).score

    def decision_function(self, X: Any) -> np.ndarray:
        """How far a record is from the threshold: positive just where it is `classes_[1]`.

        With more than two classes there is a column for each, and the largest is the predicted.
        """
        verdicts = self._judge(X)
        normal, attacks = verdicts.probabilities[:, 0], verdicts.probabilities[:, 1:]
        top = attacks.max(axis=1)
        margin = (top - normal) / 2 if self.threshold_ is None else verdicts.score - self.threshold_
        unflagged = np.where(margin == 0, np.finfo(float).tiny, -margin.astype(np.float64))
        margins = np.column_stack([unflagged, attacks - top[:, None] + margin[:, None]])
        return margins[:, self._order[1] if len(self._order) == 2 else self._order]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. A model of `swarmids train` reads `y` as `swarmids evaluate` would."""
        check_is_fitted(self)
        if "python" in self.model_.card:
            return self._accuracy(X, y, sample_weight)
        verdicts = self._judge(X)
        labels = as_in_training(self.model_, column_or_1d(y).tolist(), rule_of(self.model_))
        check_consistent_length(verdicts.score, labels, sample_weight)
        kept = labels["attack"].is_not_null().to_numpy()
        warn_of_unlabelled(kept)
        weights = None
        if sample_weight is not None:
            weights = np.asarray(sample_weight, np.float64)[kept]
            weights /= weights.mean()
        records = Records(pl.DataFrame(), labels.filter(kept), weights=weights)
        judged = records, Verdicts(*(part[kept] for part in verdicts))
        return figures(self.model_, [judged])["accuracy"]

    def drift(self, X: Any) -> dict[str, Any] | None:
        """Whether these records have `shifted` from the training ones, and in which `features`.

        None for a model of format 1, which has nothing to compare with.
        """
        check_is_fitted(self)
        return drift(self.model_, self._encoded(even_sample(X)[1])[1])

    def ask(self, X: Any, count: int = 25) -> np.ndarray:
        """The positions of the records most worth a label, the most useful first.

        No two are alike and none has been answered, so there may be fewer than `count`.
        """
        self._check_normal()
        rows, data = even_sample(X)
        columns, matrix = self._encoded(data, learning.useful_columns(self.model_))
        return rows[questions.ask(self.model_, columns, matrix, count).positions]

    def adapt(self, X: Any, rows: Any, labels: Any) -> Self:
        """A new detector that has learnt the `labels` of the records at `rows`, and keeps earlier
        answers. It reads all the training features that `X` has, and None is no answer.
        """
        self._check_normal()
        model, rows, labels = self.model_, positions_in(X, rows), np.asarray(labels, object).ravel()
        if len(rows) != len(labels):
            raise InputError(f"There are {len(rows)} rows and {len(labels)} labels. Give one each.")
        columns, data = self._encoded(even_sample(X)[1], learning.useful_columns(model))
        answered = self._encoded(rows_of(X, rows), columns)[1] if len(rows) else data[:0]
        answers = answers_from(model, answered, rows, labels.tolist(), rule_of(model))
        model = learning.adapt(model, columns, data, answers)
        learning.warn_of_contradictions(model, "position", 0)
        adapted = copy(self)._adopt(model, self._labels)
        adapted.contradictions_ = np.array(model.card["adaptation"]["contradictions"], int) - 1
        return adapted

    def save(self, path: str | Path) -> Self:
        """Write the model file that `Detector.load` and the command read."""
        self._check_normal()
        model_file.save(self.model_, path)
        return self

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """A detector from a file written by `save` or by `swarmids train`, with its parameters."""
        model = model_file.load(path)
        python, settings = model.card.get("python", {}), model.card.get("settings", {})
        labels, search = python.get("labels", model.classes), settings.get("search", {})
        stored = {
            "optimizer": search.get("optimizer"),
            "optimizer_settings": search.get("settings") or None,
            "max_evaluations": search.get("evaluations"),
            **{key: search.get(key) for key in ("max_features", "error_weight", "wrapper")},
            **{key: search.get(key) for key in ("feature_costs", "fitness")},
            "classifier_settings": settings.get("classifier_settings") or None,
            "random_state": model.card.get("seed"),
        }
        detector = cls(
            python.get("normal", labels[0]) if python else unevident_normal(model.options),
            classifier=model.classifier,
            false_alarms=settings.get("false_alarms"),
            **{key: value for key, value in stored.items() if value is not None},
        )._adopt(model, np.array(labels))
        detector._has_normal = True
        detector.n_features_in_ = len(model.offered)
        if python.get("named", True):
            detector.feature_names_in_ = np.array(model.offered, dtype=object)
        return detector

    def _accuracy(self, X: Any, y: Any, weights: Any) -> float:
        """As in `fit`, all normal labels are one class, and a placeholder is no label."""
        predicted = self.predict(X)
        check_consistent_length(predicted, y, weights)
        if not self._has_normal or self._labels.dtype.kind not in "OU":
            return float(accuracy_score(y, predicted, sample_weight=weights))
        labels, codes = encode_labels(y)
        if labels.dtype.kind not in "OU":
            raise InputError("y holds numbers, but the detector learnt names. Give such labels.")
        rule = LabelRule(self.normal, str(getattr(y, "name", None) or ""))
        marks = [rule.is_normal(label) for label in labels]
        actual = np.where([mark is True for mark in marks], self._labels[0], labels)[codes]
        warn_of_unlabelled(kept := np.array([mark is not None for mark in marks])[codes])
        weights = None if weights is None else np.asarray(weights)[kept]
        return float(accuracy_score(actual[kept], predicted[kept], sample_weight=weights))

    def _config(self) -> TrainingConfig:
        search = SearchPlan(
            optimizer=self.optimizer,
            settings=self.optimizer_settings or {},
            evaluations=self.max_evaluations,
            wrapper=self.wrapper,
            max_features=self.max_features,
            error_weight=self.error_weight,
            fitness=self.fitness,
            feature_costs=self.feature_costs,
        )
        rate: Any = None if self.false_alarms == "off" else self.false_alarms
        return TrainingConfig(
            search, self.classifier, self.classifier_settings or {}, rate,
            seed=seed_from(self.random_state), jobs=thread_count(self.n_jobs),
        )  # fmt: skip

    def _check_normal(self) -> None:
        check_is_fitted(self)
        if not self._has_normal:
            raise _no_normal(self.classes_)

    def _adopt(self, model: DetectorModel, labels: np.ndarray) -> Self:
        """`labels` are the user's names for the model's classes, of which the first is normal."""
        self.model_ = model
        self.features_ = model.features
        self.support_ = np.isin(model.offered, model.features)
        self.threshold_ = model.threshold
        self._labels, self._order = labels, labels.argsort()
        self.classes_ = labels[self._order]
        return self

    def _judge(self, X: Any) -> Verdicts:
        check_is_fitted(self)
        return self.model_.predict_encoded(self._encoded(X)[1], thread_count(self.n_jobs))

    def _encoded(
        self, X: Any, useful: tuple[Column, ...] = ()
    ) -> tuple[tuple[Column, ...], np.ndarray]:
        """The model's columns, or those of the `useful` ones that `X` has, and the records in them.

        Frames need only the chosen columns, in any order; arrays need all, as in training.
        """
        columns = useful or self.model_.columns
        names = list(getattr(X, "columns", ())) if hasattr(self, "feature_names_in_") else []
        found = find_features([column.name for column in columns], list(map(str, names)))
        table: pl.DataFrame | np.ndarray
        # pandas numbers the columns of a file without a header: such a frame counts as an array.
        if found or any(isinstance(name, str) for name in names):
            check_present(found, self.model_.columns)
            columns = tuple(column for column in columns if column.name in found)
            table = features_of(X, found)
        else:
            table = self._table(X)
            if len(columns) < len(self.model_.offered):
                wanted = np.isin(self.model_.offered, [column.name for column in columns])
                table = table[:, np.flatnonzero(wanted)]
        return columns, encode_by_position(table, columns)


def _no_normal(labels: np.ndarray) -> InputError:
    names = listing(list(map(str, labels)), 10)
    return InputError(
        f"y has no evident normal class among {names}. Name it: Detector(normal=...)."
    )
