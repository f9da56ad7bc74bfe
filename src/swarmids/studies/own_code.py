"""The user's own optimizers, classifiers and fitness in a study."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmids.classifiers.contract import Instances, Model
from swarmids.classifiers.registry import OwnClassifier
from swarmids.search.registry import references_in
from swarmids.support.code_digests import source_digest
from swarmids.support.errors import InputError
from swarmids.support.user_code import load

_NAMING_CODE = (
    "optimizer",
    "optimizers",
    "classifier",
    "classifiers",
    "wrapper",
    "fitness",
    "name",
)
_first_seen: dict[str, tuple[object, str]] = {}  # a reference's module as imported, and its digest


def references(settings: Any, key: str = "") -> Iterator[str]:
    """Each `module:name` in a study's tables, or in a task's."""
    if isinstance(settings, Mapping):
        for inner, value in settings.items():
            yield from references(value, inner)
            if key in ("optimizer", "classifier"):  # a table may be named after its code
                yield from references_in(inner)
    elif isinstance(settings, list):
        for value in settings:
            yield from references(value, key)
    elif isinstance(settings, str) and key in _NAMING_CODE:
        yield from references_in(settings)


def check_code(digests: Mapping[str, str]) -> None:
    """Raise InputError unless this process runs the code that the study's client has."""
    for reference, wanted in digests.items():
        module = reference.partition(":")[0]
        try:
            load(reference)
        except InputError as error:
            raise InputError(
                f"A worker cannot load {reference}. Every worker needs {module}, installed or in "
                f"its working folder. The worker says: {error}"
            ) from None
        if not hasattr(sys.modules[module], "__file__"):
            continue  # a notebook's code, which only its own process can have loaded
        # A worker that has long been running holds a module as it was, whatever its file says now.
        imported = sys.modules[module].__spec__
        if reference not in _first_seen or _first_seen[reference][0] is not imported:
            _first_seen[reference] = imported, source_digest(reference)
        if _first_seen[reference][1] != wanted:
            raise InputError(
                f"A worker has another version of {module}, or of something that it imports. "
                "Give every worker the same, and restart them."
            )


class ScikitClassifier(OwnClassifier):
    def check(self, settings: Mapping[str, Any]) -> None:
        from swarmids.selection.sklearn_evaluators import named_estimator

        named_estimator(str(self), settings)

    def fit(self, data: Instances, seed: int, jobs: int, /, **settings: Any) -> Model:
        from swarmids.selection.sklearn_evaluators import named_estimator, seeded
        from swarmids.selection.tables import Numbers

        estimator = seeded(named_estimator(str(self), settings), seed)
        numbers = Numbers(estimator, data)
        learnt, y = np.unique(data.y, return_inverse=True)
        return _Fitted(estimator.fit(numbers.of(data.X), y), numbers, learnt, data.n_classes)


@dataclass(frozen=True)
class _Fitted(Model):
    estimator: Any
    numbers: Any
    learnt: np.ndarray  # the classes that had training records
    n_classes: int

    def probabilities(self, X: np.ndarray, jobs: int = 1) -> np.ndarray:
        found = np.zeros((len(X), self.n_classes))
        found[:, self.learnt] = self._of_learnt(self.numbers.of(X))
        return found

    def check(self, levels: np.ndarray, n_classes: int) -> None:
        raise ValueError("no model file holds a scikit-learn classifier")

    def _of_learnt(self, table: np.ndarray) -> np.ndarray:
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(table)
        if not hasattr(self.estimator, "decision_function"):
            return np.eye(len(self.learnt))[self.estimator.predict(table)]
        from scipy.special import softmax

        margins = self.estimator.decision_function(table)
        margins = np.column_stack([0 * margins, margins]) if margins.ndim == 1 else margins
        # Shrunk, so that wide margins keep their order and do not all round to 1.
        return softmax(np.arcsinh(margins), axis=1)
