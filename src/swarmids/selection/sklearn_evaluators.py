"""Evaluators that need scikit-learn: the user's own classifier, and the user's own scoring."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter

from swarmids.classifiers.contract import Instances, Model, Wrapper
from swarmids.classifiers.registry import fit_classifier
from swarmids.selection.fitness import Fold, Losses, Measure, WrapperEvaluator, mean_losses
from swarmids.selection.tables import narrowed, table_for, take_columns, take_rows
from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name
from swarmids.support.user_code import describe_error, load

Scorer = Callable[..., float]  # of a fitted model, records and their targets


@dataclass(frozen=True)
class ScoredWrapperEvaluator(WrapperEvaluator):
    """A built-in wrapper whose error is one less the user's score."""

    scorer: Scorer
    data: Instances
    classes: np.ndarray

    def identity(self) -> object:
        return self.name, self.scorer

    def losses(self, wrapper: Wrapper, fold: Fold, columns: np.ndarray) -> Losses:
        fitted = _FittedWrapper(self, wrapper, fold, columns)
        return _scored(self.scorer, fitted, fitted.held_out, self.classes[fold.actual], fold)


class _FittedWrapper(ClassifierMixin, BaseEstimator):
    """What a scorer sees. A whole model is fitted only if it asks for more than the wrapper has."""

    def __init__(
        self, evaluator: ScoredWrapperEvaluator, wrapper: Wrapper, fold: Fold, columns: np.ndarray
    ) -> None:
        self.evaluator, self.wrapper, self.fold, self.columns = evaluator, wrapper, fold, columns
        self.classes_ = evaluator.classes
        self.held_out = evaluator.data.X[np.ix_(fold.valid, columns)]

    @cached_property
    def _model(self) -> Model:
        train = self.evaluator.data.columns(self.columns).rows(self.fold.train)
        return fit_classifier(self.evaluator.name, train, 0, 1, {})

    def predict(self, X: np.ndarray) -> np.ndarray:
        if X is self.held_out:
            return self.classes_[self.wrapper.predict(self.columns)]
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._model.probabilities(np.ascontiguousarray(X, dtype=np.float64))


@dataclass(frozen=True)
class EstimatorEvaluator:
    """The user's classifier or regressor, run through joblib."""

    estimator: Any
    scorer: Scorer | None
    X: Any
    target: np.ndarray  # each record's label or number, as the user gave it
    seed: int
    n_jobs: int | None
    weights: np.ndarray | None = None  # the user's, of each record

    def identity(self) -> object:
        return self.estimator, self.scorer, self.target, self.weights

    @contextmanager
    def session(self, data: Instances, folds: list[Fold]) -> Iterator[Measure]:
        estimator = seeded(self.estimator, self.seed)
        table, source = table_for(estimator, self.X, data)
        job = delayed(_fit_and_measure)
        shared = (estimator, self.scorer, table, self.target, self.weights, folds)
        with Parallel(n_jobs=self.n_jobs) as parallel:
            yield lambda subsets: parallel(
                job(*shared, np.flatnonzero(np.isin(source, columns))) for columns in subsets
            )


def _fit_and_measure(
    estimator: Any,
    scorer: Scorer | None,
    table: Any,
    target: np.ndarray,
    weights: np.ndarray | None,
    folds: list[Fold],
    columns: np.ndarray,
) -> Losses:
    X, estimator = take_columns(table, columns), narrowed(estimator, table, columns)
    found = []
    for fold in folds:
        rows, options = fold.train, {}
        if weights is not None and (keyword := _weight_keyword(estimator)):
            rows = np.unique(rows)  # the weights themselves, in place of copies
            options = {keyword: weights[rows]}
        model = clone(estimator).fit(take_rows(X, rows), target[rows], **options)
        held_out, actual = take_rows(X, fold.valid), target[fold.valid]
        if scorer is None:
            found.append(fold.losses(np.ravel(model.predict(held_out)) != actual))
        else:
            found.append(_scored(scorer, model, held_out, actual, fold))
    return mean_losses(found)


def _scored(scorer: Scorer, model: Any, X: Any, actual: np.ndarray, fold: Fold) -> Losses:
    options = {} if fold.sample_weight is None else {"sample_weight": fold.sample_weight}
    error = 1 - float(scorer(model, X, actual, **options))
    return error, error


def _weight_keyword(estimator: Any) -> str | None:
    if not isinstance(estimator, Pipeline):
        return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
    name, last = estimator.steps[-1]
    return (inner := _weight_keyword(last)) and f"{name}__{inner}"


def named_estimator(reference: str, settings: Mapping[str, Any]) -> Any:
    """The classifier that `module:name` names: a class, an instance, or a function giving one."""
    named = load(reference)
    is_estimator = hasattr(named, "get_params")
    try:
        if not is_estimator:
            estimator = named(**settings) if callable(named) else named
        elif isinstance(named, type):
            estimator = named(**settings)
        else:
            estimator = clone(named).set_params(**settings)
        if hasattr(estimator, "_parameter_constraints"):  # else only `fit` would say, much later
            estimator._validate_params()
    except (TypeError, ValueError) as error:
        known = named._get_param_names() if hasattr(named, "_get_param_names") else settings
        for key in settings:
            if key.partition("__")[0] not in known:
                raise unknown_name(f"{reference} setting", key, known) from None
        raise InputError(f"{reference} cannot be made. {describe_error(error)}") from None
    if not (hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)):
        raise InputError(f"{reference} is not a scikit-learn classifier.")
    return estimator


def seeded(estimator: Any, seed: int) -> Any:
    """A copy with every seed that the user left open set, so that one seed gives one result."""
    unset = [
        key
        for key, value in estimator.get_params().items()
        if key.rpartition("__")[2] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed % 2**32))
