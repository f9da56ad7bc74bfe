"""`SwarmSelector`: the search as a scikit-learn transformer."""

from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier, is_regressor
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import get_scorer
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from swarmids.estimators.inputs import TableEstimator, seed_from
from swarmids.estimators.validation import regression_instances, splits_for
from swarmids.estimators.weights import read_weights
from swarmids.selection.fitness import Evaluator
from swarmids.selection.plan import SearchPlan
from swarmids.selection.problem import SelectionProblem
from swarmids.selection.sklearn_evaluators import (
    EstimatorEvaluator,
    ScoredWrapperEvaluator,
    named_estimator,
)
from swarmids.selection.subsets import search
from swarmids.selection.tables import take_columns, take_rows
from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name
from swarmids.support.threads import thread_count
from swarmids.tables.encoding import levels_of


class SwarmSelector(SelectorMixin, TableEstimator):
    """Choose the columns on which a classifier does best, with a small charge for each.

    Fitness is `error_weight * error + (1 - error_weight) * share of features`; lower is better.

    Parameters
    ----------
    estimator : a built-in wrapper (`tree`, `c45`, `knn`, `nb`, `svm`), or any classifier or
        regressor. A regressor's error is one less its R².
    optimizer : a name such as `gwo`, `nsga2` or `cascade:mvo,bat`; or your own: a `Swarm` subclass,
        its instance, a function `search(problem, budget, seed)`, or the `module:name` of one.
    optimizer_settings : such as `{"population": 30, "transfer": "v2"}`.
    max_evaluations : the budget. By default 1,000, or two for each feature if that is more.
    max_features, n_features : choose at most, or exactly, this many.
    force, start : columns in every subset; a subset to score first. Names, positions or a mask.
    together : lists of columns, each of which counts as one feature.
    feature_costs : by name, or one for each column. The share of features is then that of the cost.
    fitness : your own function of `(subset, scores)`, in place of the formula above.
    scoring : as in scikit-learn; the error is then one less the score.
    cv : as in scikit-learn. By default one stratified 80/20 split, or five folds on small data.
    checkpoint : a file from which a killed search resumes.

    Attributes
    ----------
    support_, fitness_ : the best subset as a mask, and the fitness that it earned.
    subsets_, fitnesses_, errors_ : every distinct subset tried, in order.
    history_, n_evaluations_ : the best fitness after each evaluation, and their number.
    best_by_size_ : from each size tried to its best subset's `support`, `error` and `fitness`.
    pareto_front_ : likewise, with `cost`, the subsets that no other beats in both error and cost.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 4))
    >>> SwarmSelector().fit(X, (X[:, 1] > 0) & (X[:, 3] > 0)).get_feature_names_out().tolist()
    ['x1', 'x3']
    """

    def __init__(
        self,
        estimator: Any = "tree",
        *,
        optimizer: Any = "auto",
        optimizer_settings: Mapping[str, Any] | None = None,
        max_evaluations: int | None = None,
        max_features: int | None = None,
        n_features: int | None = None,
        force: Any = None,
        together: Any = None,
        start: Any = None,
        error_weight: float = 0.99,
        feature_costs: Any = None,
        fitness: Any = None,
        scoring: Any = None,
        cv: Any = None,
        checkpoint: str | Path | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.optimizer = optimizer
        self.optimizer_settings = optimizer_settings
        self.max_evaluations = max_evaluations
        self.max_features = max_features
        self.n_features = n_features
        self.force = force
        self.together = together
        self.start = start
        self.error_weight = error_weight
        self.feature_costs = feature_costs
        self.fitness = fitness
        self.scoring = scoring
        self.cv = cv
        self.checkpoint = checkpoint
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Search. Records of one of the `groups` never sit on both sides of a default split."""
        found = search(self._problem(X, y, groups, sample_weight))
        self.support_, self.fitness_ = found.support, found.fitness
        self.subsets_, self.fitnesses_, self.errors_ = found.subsets, found.fitnesses, found.errors
        self.history_, self.n_evaluations_ = found.history, found.evaluations
        self.best_by_size_ = found.best_by_size()
        self.pareto_front_ = found.pareto_front()
        return self

    def transform(self, X: Any) -> Any:
        """The chosen columns, untouched: an array stays an array, and a frame a frame."""
        check_is_fitted(self)
        X = _indexable(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        return take_columns(X, np.flatnonzero(self.support_))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def _problem(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> SelectionProblem:
        estimator = self._estimator()
        if regression := not isinstance(estimator, str) and is_regressor(estimator):
            data, target = regression_instances(self._learn_matrix(X), y, levels_of(self.columns_))
            classes = np.arange(0)
        else:
            data, classes = self._learn_instances(X, y)
            target = classes[data.y]
        X, seed, plan = _indexable(X), seed_from(self.random_state), self._plan()
        plan.check()
        rows, weights, copies = read_weights(sample_weight, len(target))
        splits = splits_for(self.cv, X, data, target, groups, rows, seed, regression=regression)
        if len(rows) < len(target):
            X, data, target = take_rows(X, rows), data.rows(rows), target[rows]
        scorer = self._scorer("r2" if regression else None)
        evaluator: Evaluator | None = None
        jobs, names = thread_count(self.n_jobs), [column.name for column in self.columns_]
        if not isinstance(estimator, str):
            given = None if weights is None else np.asarray(sample_weight, np.float64)[rows]
            evaluator = EstimatorEvaluator(estimator, scorer, X, target, seed, self.n_jobs, given)
        elif scorer:
            evaluator = ScoredWrapperEvaluator(estimator, jobs, scorer, data, classes)
        labels = classes.tolist()
        return SelectionProblem(
            data, plan, seed, jobs, weights, copies, names, labels, splits, evaluator
        )

    def _plan(self) -> SearchPlan:
        together = () if self.together is None else self.together
        groups = together.values() if isinstance(together, Mapping) else together
        if not isinstance(groups, Iterable) or any(np.isscalar(group) for group in groups):
            raise InputError("together must be a list of lists of columns, such as [['a', 'b']].")
        return SearchPlan(
            optimizer=self.optimizer,
            settings={} if self.optimizer_settings is None else self.optimizer_settings,
            evaluations=self.max_evaluations,
            wrapper=self.estimator if isinstance(self.estimator, str) else "tree",
            max_features=self.max_features,
            error_weight=self.error_weight,
            checkpoint=self.checkpoint,
            n_features=self.n_features,
            force=self._positions(self.force),
            together=[self._positions(group) for group in groups],
            start=self._positions(self.start),
            fitness=self.fitness,
            feature_costs=self.feature_costs,
        )

    def _positions(self, columns: Any) -> list[int]:
        """Columns given by name, by position or as a mask."""
        if columns is None:
            return []
        given: list[Any] = [columns] if np.isscalar(columns) else list(columns)
        names = [column.name for column in self.columns_]
        if given and all(isinstance(column, bool | np.bool_) for column in given):
            if len(given) != len(names):
                raise InputError(f"A mask needs {len(names)} entries, not {len(given)}.")
            return np.flatnonzero(given).tolist()
        places: dict[Any, int] = {key: i for i, name in enumerate(names) for key in (i, name)}
        for column in given:
            if not isinstance(column, Hashable) or column not in places:
                raise unknown_name("column", column, names)
        return sorted(places[column] for column in given)

    def _scorer(self, usual: str | None) -> Any:
        if not (self.scoring is None or isinstance(self.scoring, str) or callable(self.scoring)):
            raise InputError(
                "scoring must be one scorer: a name such as 'f1_macro', or a function."
            )
        return get_scorer(self.scoring or usual)

    def _estimator(self) -> Any:
        given = self.estimator
        if isinstance(given, str):
            return named_estimator(given, {}) if ":" in given else given
        is_estimator = hasattr(given, "__sklearn_tags__") and not isinstance(given, type)
        if not (is_estimator and (is_classifier(given) or is_regressor(given))):
            raise InputError(
                f"estimator must be a wrapper's name, a regressor or a classifier, not {given!r}."
            )
        return given


def _indexable(X: Any) -> Any:
    if hasattr(X, "columns"):
        return X
    if issparse(X):
        return X if X.format in ("csr", "csc") else X.tocsr()
    array = check_array(X, dtype=None, ensure_all_finite=False)
    # NumPy would turn the numbers in a list of mixed rows into text.
    return np.array(X, dtype=object) if isinstance(X, list) and array.dtype.kind == "U" else array
