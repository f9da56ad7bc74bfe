"""Any scikit-learn classifier in a study, behind the interface of the built-in ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmids.classifiers.contract import Instances, Model
from swarmids.classifiers.registry import OwnClassifier


class ScikitClassifier(OwnClassifier):
    def check(self, settings: Mapping[str, Any]) -> None:
        from swarmids.selection.sklearn_evaluators import named_estimator

        named_estimator(str(self), settings)

    def fit(self, data: Instances, seed: int, jobs: int, /, **settings: Any) -> Model:
        from swarmids.selection.sklearn_evaluators import named_estimator, seeded
        from swarmids.selection.tables import Numbers

        estimator = seeded(named_estimator(str(self), settings), seed)
        numbers = Numbers(estimator, data)
        seen_classes, y = np.unique(data.y, return_inverse=True)
        return _Fitted(estimator.fit(numbers.of(data.X), y), numbers, seen_classes, data.n_classes)


@dataclass(frozen=True)
class _Fitted(Model):
    estimator: Any
    numbers: Any
    seen_classes: np.ndarray  # the classes that had training records
    n_classes: int

    def probabilities(self, X: np.ndarray, jobs: int = 1) -> np.ndarray:
        found = np.zeros((len(X), self.n_classes))
        found[:, self.seen_classes] = self._seen_probabilities(self.numbers.of(X))
        return found

    def check(self, levels: np.ndarray, n_classes: int) -> None:
        raise ValueError("no model file holds a scikit-learn classifier")

    def _seen_probabilities(self, table: np.ndarray) -> np.ndarray:
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(table)
        if not hasattr(self.estimator, "decision_function"):
            return np.eye(len(self.seen_classes))[self.estimator.predict(table)]
        from scipy.special import softmax

        margins = self.estimator.decision_function(table)
        margins = np.column_stack([0 * margins, margins]) if margins.ndim == 1 else margins
        # Shrunk, so that wide margins keep their order and do not all round to 1.
        return softmax(np.arcsinh(margins), axis=1)
