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
from sklearn.utils.validation import check_is_fitted

from swarmids.detector import model_file
from swarmids.detector.adaptation import learning, questions
from swarmids.detector.adaptation.labels import answers_from
from swarmids.detector.drift import drift
from swarmids.detector.labels import rule_of
from swarmids.detector.model import DetectorModel, Verdicts
from swarmids.detector.profiling import with_profile
from swarmids.detector.threshold import FEWEST_ALARMS
from swarmids.detector.training import train
from swarmids.estimators.accuracy import accuracy_as_in_evaluate, accuracy_as_in_fit
from swarmids.estimators.inputs import (
    TableEstimator,
    encode_by_position,
    even_sample,
    features_of,
    positions_in,
    rows_of,
)
from swarmids.estimators.labels import as_training_set, which_are_normal
from swarmids.estimators.parameters import config_from, parameters_of
from swarmids.support.errors import InputError
from swarmids.support.threads import thread_count
from swarmids.tables.encoding import Column, check_present
from swarmids.tables.reading.features import find_features
from swarmids.tables.reading.label_columns import listing
from swarmids.tables.records import ReadOptions

log = logging.getLogger(__name__)


class Detector(ClassifierMixin, TableEstimator):
    """Select features, fit a classifier on them, and flag records above a false-alarm threshold.

    This is the job of ``swarmids train`` without its test split: the same records and options give
    the same classifier and threshold. The options that say how files are read are those of
    `load_dataset`. For flow logs the command has other defaults, and adds simulated hosts.

    Parameters
    ----------
    normal : str, int or bool, default=None
        The label of normal records, unless it is evident, as "BENIGN", 0 and False are. With
        no normal class there is no threshold, and `attack_score`, `ask`, `adapt` and `save`
        are refused. So is `fit`, if there are enough records for a threshold.
    optimizer : str, Swarm or callable, default="auto"
        The search, as in `SwarmSelector`. "none" keeps all features. With "auto", and neither
        `fitness` nor `feature_costs`, stand-ins join the fittest subset, up to half of all
        features or `max_features`: they help on attacks that training never saw.
    optimizer_settings : dict, default=None
        Such as ``{"population": 30}``.
    max_evaluations : int, default=None
        The search's budget. None is 1,000, or two for each feature if that is more.
    max_features : int, default=None
        Keep at most this many features.
    error_weight : float, default=0.99
        The weight of the error in the fitness, from 0 to 1. The share of features gets the rest.
    feature_costs : dict or array-like of shape (n_features,), default=None
        As in `SwarmSelector`.
    fitness : callable or str, default=None
        As in `SwarmSelector`. Two classes are named "normal" and "attack" in its scores.
    wrapper : {"tree", "c45", "knn", "nb", "svm"} or str, default="tree"
        The classifier that scores subsets, or the ``module:name`` of a scikit-learn one.
    checkpoint : str or path, default=None
        A file from which a killed search resumes, as in `SwarmSelector`.
    classifier : str, default="blend"
        The classifier that is kept: "blend" (a forest with boosted trees), "forest", "boost",
        "tree", "c45", "knn", "nb", "svm", "svm-rbf", "anfis", "prototype" or "rbf-network".
    classifier_settings : dict, default=None
        Its settings, such as ``{"trees": 200}``. An unknown one is refused with the known ones.
    false_alarms : float, "off" or None, default=0.01
        The share of held-out normal training records that may be flagged. With None or "off"
        a record gets its likeliest class. So it does, with a warning, if there are fewer than
        ``2 / false_alarms`` distinct such records, or if too many tie at the highest score.
    random_state : int, RandomState instance or None, default=0
        The seed. One integer gives one model file, byte for byte.
    n_jobs : int, default=None
        The number of threads: None is one, and -1 all cores. It does not change the result.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted, so the normal one need not be first.
    features_ : list of str
        The features that it reads. The columns of an array are named "x0", "x1" and so on.
    support_ : ndarray of bool of shape (n_features_in_,)
        The same, as a mask.
    threshold_ : float or None
        A record is flagged if its `attack_score` is strictly above this.
    contradictions_ : ndarray of int
        Set by `adapt`: those of its `rows` whose labels contradict the records most like them.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they had any.

    Examples
    --------
    >>> import numpy as np
    >>> from swarmids import Detector
    >>> X = np.random.default_rng(0).random((1000, 6))
    >>> y = np.where(X[:, 2] > 0.7, "scan", "normal")
    >>> detector = Detector().fit(X, y)
    >>> detector.features_
    ['x2']
    >>> new = np.array([[0.1] * 6, [0.9] * 6])
    >>> detector.predict(new).tolist()
    ['normal', 'scan']
    >>> (detector.attack_score(new) > detector.threshold_).tolist()
    [False, True]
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
        checkpoint: str | Path | None = None,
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
        self.checkpoint = checkpoint
        self.classifier = classifier
        self.classifier_settings = classifier_settings
        self.false_alarms = false_alarms
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select features, fit the classifier, and set the threshold.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            NumPy, pandas, Polars or sparse. Text is categories, and values may be missing.
        y : array-like of shape (n_samples,)
            Labels, read as in files: all spellings of normal are one class, and among text
            labels a missing one, or a placeholder such as "?", has its record skipped.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights for the search, the classifier and the false-alarm rate. See
            `SwarmSelector.fit`.

        Returns
        -------
        self : Detector
        """
        config = config_from(self.get_params(deep=False))
        config.check()
        data, labels = self._learn_instances(X, y, missing="")
        is_normal = which_are_normal(labels, self.normal, y)
        training, labels = as_training_set(data, self.columns_, labels, is_normal, sample_weight)
        has_normal = True in is_normal
        if not has_normal and (rate := config.false_alarms):
            # With too few records for any threshold, it does not matter which class is normal.
            if np.bincount(training.data.y).max() >= ceil(FEWEST_ALARMS / rate):
                raise _no_normal(labels)
            log.warning("The detector takes the likeliest class: none is evidently normal.")
            config = replace(config, false_alarms=None)

        model = with_profile(train(training, config).model, training, config.seed)
        python = {
            "labels": labels.tolist(),
            "named": hasattr(self, "feature_names_in_"),
            "normal": self.normal.item() if isinstance(self.normal, np.generic) else self.normal,
        }
        options = ReadOptions(
            normal=str(labels[0]), target="attack" if len(labels) > 2 else "binary"
        )
        self._has_normal = has_normal
        return self._set_model(replace(model.with_card(python=python), options=options), labels)

    def predict(self, X: Any) -> np.ndarray:
        """Give each flagged record its likeliest attack class, and the others the normal one.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            A frame needs only the columns `features_`, in any order. An array needs all, as in
            training. A category that training never saw counts as missing.

        Returns
        -------
        y : ndarray of shape (n_samples,)
        """
        predicted = self._verdicts(X).predicted
        return self._labels[predicted]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Estimate each class's probability. They rank records well, but are not calibrated.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            As in `predict`.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            In the order of `classes_`. With a threshold, the largest need not be the predicted.
        """
        shares = self._verdicts(X).probabilities[:, self._order].astype(np.float64)
        return shares / shares.sum(axis=1, keepdims=True)

    def attack_score(self, X: Any) -> np.ndarray:
        """Estimate the probability of any attack, which is the ``score`` of ``swarmids detect``.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            As in `predict`.

        Returns
        -------
        score : ndarray of shape (n_samples,)
        """
        self._check_normal()
        return self._verdicts(X).score

    def decision_function(self, X: Any) -> np.ndarray:
        """Measure how far each record is from the threshold.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            As in `predict`.

        Returns
        -------
        margins : ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, positive just where `predict` gives ``classes_[1]``. With more, a
            column for each, of which the predicted one's is the largest.
        """
        verdicts = self._verdicts(X)
        normal, attacks = verdicts.probabilities[:, 0], verdicts.probabilities[:, 1:]
        top = attacks.max(axis=1)
        margin = (top - normal) / 2 if self.threshold_ is None else verdicts.score - self.threshold_
        unflagged = np.where(margin == 0, np.finfo(float).tiny, -margin.astype(np.float64))
        margins = np.column_stack([unflagged, attacks - top[:, None] + margin[:, None]])
        return margins[:, self._order[1] if len(self._order) == 2 else self._order]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure the accuracy.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            As in `predict`.
        y : array-like of shape (n_samples,)
            Labels, read as in `fit`. A model of ``swarmids train`` takes them as its file spelt
            them, or as `load_dataset` does.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each record.

        Returns
        -------
        accuracy : float
        """
        check_is_fitted(self)
        if "python" not in self.model_.card:
            return accuracy_as_in_evaluate(y, self._verdicts(X), sample_weight, self.model_)
        if self._has_normal and self._labels.dtype.kind in "OU":
            normal_class = self._labels[0]
            return accuracy_as_in_fit(y, self.predict(X), sample_weight, self.normal, normal_class)
        return float(super().score(X, y, sample_weight))

    def drift(self, X: Any) -> dict[str, Any] | None:
        """Tell whether records no longer look like the training ones.

        Each of the classifier's features is compared with the mix of normal records and attacks
        that fits best, so more attacks or fewer are no drift. A feature has shifted if over 2% of
        the records moved, beyond what chance explains. A rare new attack moves too few.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            As in `predict`.

        Returns
        -------
        drift : dict or None
            ``shifted``, and up to five ``features``, the one that moved most first. None for a
            model of flow logs or of swarmids 0.1.0, which has nothing to compare with.

        Examples
        --------
        >>> import numpy as np
        >>> from swarmids import Detector
        >>> X = np.random.default_rng(0).random((1000, 2))
        >>> detector = Detector(optimizer="none", classifier="tree").fit(X, X[:, 0] > 0.7)
        >>> detector.drift(X + [0, 0.5])
        {'shifted': True, 'features': ['x1']}
        """
        check_is_fitted(self)
        return drift(self.model_, self._encoded(even_sample(X)[1])[1])

    def ask(self, X: Any, count: int = 25) -> np.ndarray:
        """Pick the records that are most worth a label, for `adapt`, which has an example.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The new network's records. Of over 20,000, an even sample is considered.
        count : int, default=25
            How many to pick, up to 1,000.

        Returns
        -------
        rows : ndarray of int
            Positions in `X`, the most useful first. No two records are alike and none has been
            answered, so there may be fewer than `count`.
        """
        self._check_normal()
        rows, data = even_sample(X)
        columns, matrix = self._encoded(data, learning.useful_columns(self.model_))
        return rows[questions.ask(self.model_, columns, matrix, count).positions]

    def adapt(self, X: Any, rows: Any, labels: Any) -> Self:
        """Learn from a few labels on a new network. Rounds add up, to at most 5,000 answers.

        Near an answer, trees that learnt the answers decide, and far from all the classifier
        still does. No class is added. The threshold becomes 0.5, and keeps to no false-alarm rate.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The new network's records. The result reads all the training features that the first
            round's `X` had, since a new attack may show in one that was not chosen.
        rows : array-like of int
            Positions in `X`, such as `ask` gives. A record's new answer replaces its old one.
        labels : array-like of shape (len(rows),)
            The normal label, "attack", or an attack's name. None is no answer.

        Returns
        -------
        detector : Detector
            A new detector, which holds the answered records. This one is left as it was.

        Examples
        --------
        >>> import numpy as np
        >>> from swarmids import Detector
        >>> X = np.random.default_rng(0).random((1000, 2))
        >>> detector = Detector(optimizer="none", classifier="tree").fit(X, X[:, 0] > 0.7)
        >>> y_new = (X[:, 0] > 0.7) | (X[:, 1] > 0.7)  # there is a new attack
        >>> rows = detector.ask(X, count=50)
        >>> adapted = detector.adapt(X, rows, y_new[rows])
        >>> detector.score(X, y_new) < 0.8 and adapted.score(X, y_new) > 0.9
        True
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
        adapted = copy(self)._set_model(model, self._labels)
        adapted.contradictions_ = np.array(model.card["adaptation"]["contradictions"], int) - 1
        return adapted

    def save(self, path: str | Path) -> Self:
        """Write the model file that `load` and the command read. It holds no code and no pickle.

        Parameters
        ----------
        path : str or path
            The file, which is written whole or not at all.

        Returns
        -------
        self : Detector
        """
        self._check_normal()
        model_file.save(self.model_, path)
        return self

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a file that `save` or ``swarmids train`` wrote.

        Parameters
        ----------
        path : str or path
            The model file.

        Returns
        -------
        detector : Detector
            With the parameters that it was trained with, but for `n_jobs` and `checkpoint`. Your
            own optimizer, wrapper or fitness is only named, never imported: set it to fit again.

        Examples
        --------
        >>> import numpy as np
        >>> from swarmids import Detector
        >>> X = np.random.default_rng(0).random((1000, 2))
        >>> detector = Detector(optimizer="none", classifier="tree").fit(X, X[:, 0] > 0.7)
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     _ = detector.save(f"{folder}/model.swarmids")
        ...     Detector.load(f"{folder}/model.swarmids")
        Detector(classifier='tree', optimizer='none')
        """
        model = model_file.load(path)
        python = model.card.get("python", {})
        detector = cls(**parameters_of(model))
        detector._set_model(model, np.array(python.get("labels", model.classes)))
        detector._has_normal = True
        detector.n_features_in_ = len(model.offered)
        if python.get("named", True):
            detector.feature_names_in_ = np.array(model.offered, dtype=object)
        return detector

    def _check_normal(self) -> None:
        check_is_fitted(self)
        if not self._has_normal:
            raise _no_normal(self.classes_)

    def _set_model(self, model: DetectorModel, labels: np.ndarray) -> Self:
        """`labels` are the user's names for the model's classes, of which the first is normal."""
        self.model_ = model
        self.features_ = model.features
        self.support_ = np.isin(model.offered, model.features)
        self.threshold_ = model.threshold
        self._labels, self._order = labels, labels.argsort()
        self.classes_ = labels[self._order]
        return self

    def _verdicts(self, X: Any) -> Verdicts:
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
        wanted = [column.name for column in columns]
        found = find_features(wanted, list(map(str, names))) if names else {}
        table: pl.DataFrame | np.ndarray
        # pandas numbers the columns of a file without a header: such a frame counts as an array.
        if found or any(isinstance(name, str) for name in names):
            check_present(found, self.model_.columns)
            columns = tuple(column for column in columns if column.name in found)
            table = features_of(X, found)
        else:
            table = self._table(X)
            if len(columns) < len(self.model_.offered):
                table = table[:, np.flatnonzero(np.isin(self.model_.offered, wanted))]
        return columns, encode_by_position(table, columns)


def _no_normal(labels: np.ndarray) -> InputError:
    names = listing(list(map(str, labels)), 10)
    return InputError(
        f"y has no evident normal class among {names}. Name it: Detector(normal=...)."
    )
