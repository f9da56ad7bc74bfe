"""The job of `swarmids train` as a scikit-learn classifier."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from swarmids.detector import model_file
from swarmids.detector.model import DetectorModel, Verdicts
from swarmids.detector.training import Encoded, Recipe, train_encoded
from swarmids.estimators.inputs import (
    TableEstimator,
    as_table,
    encode_by_position,
    seed_from,
)
from swarmids.selection.subsets import SearchPlan
from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name
from swarmids.support.threads import thread_count
from swarmids.tables.encoding import check_present
from swarmids.tables.labels import FALSE_WORDS, NORMAL_WORDS, label_key
from swarmids.tables.layouts.registry import find_columns
from swarmids.tables.records import ATTACK, NORMAL, ReadOptions

log = logging.getLogger(__name__)


class Detector(ClassifierMixin, TableEstimator):
    """Select features, fit a classifier on them, and flag records above a false-alarm threshold.

    The parameters are the options of `swarmids train`. `normal` is the label of normal records;
    by default it is the one spelt "normal" or "benign", 0 or False, or else the first class.
    `false_alarms=None` takes the likeliest class.

    Of two classes the normal one comes first in `classes_`, so that a positive
    `decision_function` means both an attack and `classes_[1]`. Scorers that sort the labels
    themselves, such as "roc_auc" and "neg_log_loss", need it to sort first too: use 0 and 1.

    >>> X = np.random.default_rng(0).random((1000, 6))
    >>> y = np.where(X[:, 2] > 0.7, "scan", "normal")
    >>> Detector(normal="normal").fit(X, y).features_
    ['x2']
    """

    def __init__(
        self,
        normal: Any = None,
        *,
        optimizer: str = "auto",
        optimizer_settings: dict[str, Any] | None = None,
        max_evaluations: int | None = None,
        max_features: int | None = None,
        wrapper: str = "tree",
        classifier: str = "forest",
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
        self.wrapper = wrapper
        self.classifier = classifier
        self.classifier_settings = classifier_settings
        self.false_alarms = false_alarms
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        sample, labels = self._learn_sample(X, y)
        if len(labels) < 2:
            raise InputError("y holds one class only. A detector needs normal records and attacks.")
        order = np.argsort(np.arange(len(labels)) != self._normal_among(labels), kind="stable")
        labels, binary = labels[order], len(labels) == 2
        classes = (NORMAL, ATTACK) if binary else (NORMAL, *map(str, labels[1:]))
        if NORMAL in classes[1:]:
            raise InputError(
                f"y has an attack class named {NORMAL!r}. Rename it, or set normal to it."
            )
        sample = replace(sample, y=order.argsort()[sample.y])
        model, _ = train_encoded(Encoded(sample, self.columns_, classes), self._recipe())
        options = ReadOptions(normal=str(labels[0]), target="binary" if binary else "attack")
        python = {"labels": labels.tolist(), "named": hasattr(self, "feature_names_in_")}
        return self._adopt(replace(model, options=options, card=model.card | {"python": python}))

    def predict(self, X: Any) -> np.ndarray:
        predicted = self._judge(X).predicted
        return self._labels[predicted]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The classifier's probabilities, which the threshold does not change."""
        return self._judge(X).probabilities[:, self._order]

    def decision_function(self, X: Any) -> np.ndarray:
        """The score less the threshold: positive just where `predict` gives an attack.

        With more than two classes there is a column for each, as scikit-learn expects. The
        likeliest attack's holds that margin, and the largest in a row is the predicted class.
        """
        verdicts = self._judge(X)
        normal, attacks = verdicts.probabilities[:, 0], verdicts.probabilities[:, 1:]
        top = attacks.max(axis=1)
        margin = (top - normal) / 2 if self.threshold_ is None else verdicts.score - self.threshold_
        if len(self.classes_) == 2:
            return margin
        unflagged = np.where(margin == 0, np.finfo(float).tiny, -margin)
        return np.column_stack([unflagged, attacks - top[:, None] + margin[:, None]])[
            :, self._order
        ]

    def save(self, path: str | Path) -> Self:
        """Write the model file that `Detector.load` and the command read."""
        check_is_fitted(self)
        model_file.save(self.model_, path)
        return self

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """A detector from a file written by `save` or by `swarmids train`."""
        model = model_file.load(path)
        detector = cls(classifier=model.classifier)._adopt(model)
        detector.normal = detector._labels.tolist()[0]
        detector.n_features_in_ = len(model.offered)
        if model.card.get("python", {}).get("named", True):
            detector.feature_names_in_ = np.array(model.offered, dtype=object)
        return detector

    def _recipe(self) -> Recipe:
        search = SearchPlan(
            optimizer=self.optimizer,
            settings=self.optimizer_settings or {},
            evaluations=self.max_evaluations,
            wrapper=self.wrapper,
            max_features=self.max_features,
        )
        rate: Any = None if self.false_alarms == "off" else self.false_alarms
        return Recipe(
            search, self.classifier, self.classifier_settings or {}, rate,
            seed=seed_from(self.random_state), jobs=thread_count(self.n_jobs),
        )  # fmt: skip

    def _normal_among(self, labels: np.ndarray) -> int:
        known = labels.tolist()
        if self.normal is None:
            spelt = [label_key(str(label)) in NORMAL_WORDS | FALSE_WORDS for label in known]
            if not any(spelt):
                log.warning("%r is taken as the normal class. Set `normal` for another.", known[0])
            return int(np.argmax(spelt))
        if self.normal not in known:
            raise unknown_name("normal class", self.normal, map(str, known))
        return known.index(self.normal)

    def _adopt(self, model: DetectorModel) -> Self:
        self.model_ = model
        self.features_ = model.features
        self.support_ = np.isin(model.offered, model.features)
        self.threshold_ = model.threshold
        self._labels = np.array(model.card.get("python", {}).get("labels", model.classes))
        self._order = np.arange(2) if len(self._labels) == 2 else self._labels.argsort()
        self.classes_ = self._labels[self._order]
        return self

    def _judge(self, X: Any) -> Verdicts:
        """Frames need only the chosen columns, in any order; arrays need all, as in training."""
        check_is_fitted(self)
        if hasattr(X, "columns") and hasattr(self, "feature_names_in_"):
            names = list(X.columns)
            found = find_columns(self.features_, list(map(str, names)))
            check_present(found, self.model_.columns)
            table = as_table(X[[names[position] for position in found.values()]])
        else:
            table = self._table(X)
            if not self.support_.all():
                table = table[:, np.flatnonzero(self.support_)]
        matrix = encode_by_position(table, self.model_.columns)
        return self.model_.judge_encoded(matrix, thread_count(self.n_jobs))
