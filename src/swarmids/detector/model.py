"""A trained detector: the columns it needs, a classifier, and the threshold on its score."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from swarmids.classifiers.contract import Model
from swarmids.detector.adaptation.correction import Correction, relative_score
from swarmids.detector.profile import Profile, positions
from swarmids.tables.encoding import Column, encode
from swarmids.tables.records import ReadOptions

_FIGURES = ("test", "all_features", "tested_on", "caveats")  # keys of the card


class Verdicts(NamedTuple):
    """A model's predictions, an entry for each record. Classes are positions in `classes`."""

    score: np.ndarray  # the probability of any attack
    flagged: np.ndarray
    predicted: np.ndarray  # the likeliest attack class if flagged, or else the normal class
    likeliest: np.ndarray  # the class that it would be without the threshold
    probabilities: np.ndarray


@dataclass(frozen=True)
class DetectorModel:
    columns: tuple[Column, ...]
    classes: tuple[str, ...]  # the normal class comes first
    classifier: str
    fitted: Model
    threshold: float | None  # a score above it is flagged; None takes the likeliest class
    options: ReadOptions = field(default_factory=ReadOptions)  # how to read labelled records
    layout: str | None = None
    offered: tuple[str, ...] = ()  # every feature of the training records, chosen or not
    attack_types: tuple[str, ...] = ()  # those that training saw
    card: dict[str, Any] = field(default_factory=dict)  # for people: data, settings and figures
    profile: Profile | None = None  # none in format 1, or for flow logs
    correction: Correction | None = None  # in an adapted model

    @property
    def features(self) -> list[str]:
        return [column.name for column in self.columns]

    def with_card(self, **entries: Any) -> "DetectorModel":
        return replace(self, card=self.card | entries)

    @property
    def unscored_card(self) -> dict[str, Any]:
        """The card without its test figures, which no longer hold once the model is changed."""
        return {key: value for key, value in self.card.items() if key not in _FIGURES}

    @property
    def fitted_columns(self) -> tuple[Column, ...]:
        """The columns that the classifier reads. An adapted model may read more."""
        if self.correction is None:
            return self.columns
        return tuple(self.columns[i] for i in self.correction.fitted_on)

    @property
    def fitted_threshold(self) -> float:
        """The threshold before any adaptation, or -1 for none."""
        if self.correction is not None:
            return self.correction.threshold
        return -1.0 if self.threshold is None else self.threshold

    def fitted_part(self, X: np.ndarray) -> np.ndarray:
        """The `fitted_columns` of records that are encoded in `columns`."""
        return X if self.correction is None else X.take(self.correction.fitted_on, axis=1)

    def relative_score(self, X: np.ndarray, columns: tuple[Column, ...]) -> np.ndarray:
        """The classifier's own score, with its threshold at a half. `X` is encoded in `columns`."""
        own = X.take(positions(self.fitted_columns, columns), axis=1)
        if not len(X):
            return np.empty(0)
        return relative_score(self.fitted.probabilities(own), self.fitted_threshold)

    def predict(self, table: pl.DataFrame, jobs: int = 1) -> Verdicts:
        """The verdicts on a table that has the model's columns, among any others."""
        return self.predict_encoded(encode(table, self.columns), jobs)

    def predict_encoded(self, X: np.ndarray, jobs: int = 1) -> Verdicts:
        probabilities = np.empty((0, len(self.classes)))
        if len(X):
            probabilities = self.fitted.probabilities(self.fitted_part(X), jobs)
        if self.correction is not None:
            probabilities = self.correction.probabilities(X, probabilities, jobs)
        score = attack_score(probabilities)
        likeliest = probabilities.argmax(axis=1)
        flagged = likeliest > 0 if self.threshold is None else score > self.threshold
        predicted = flagged * (1 + probabilities[:, 1:].argmax(axis=1))
        return Verdicts(score, flagged, predicted, likeliest, probabilities)


def attack_score(probabilities: np.ndarray) -> np.ndarray:
    # A sum keeps the small scores apart that 1 - P(normal) would round to 0.
    return np.minimum(probabilities[:, 1:].sum(axis=1, dtype=np.float64), 1.0)
