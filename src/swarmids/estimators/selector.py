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

    An optimizer proposes subsets, and the classifier is scored on held-out records with each. The
    fitness is ``error_weight * error + (1 - error_weight) * share of features``; lower is better.
    It is the best of many tries on the same records, so it flatters: test the subset on others.

    Parameters
    ----------
    estimator : {"tree", "c45", "knn", "nb", "svm"}, estimator or str, default="tree"
        A built-in classifier, which is far faster, or any scikit-learn classifier or regressor,
        or the ``module:name`` of one. A regressor's error is one less its R². See the notes.
    optimizer : str, Swarm or callable, default="auto"
        A name such as "gwo", "nsga2" or "greedy", a hybrid such as "cascade:mvo,bat", or "none"
        to keep all. Or your own: a `Swarm` subclass, its instance, a function
        ``search(problem, budget, seed)``, or the ``module:name`` of one.
    optimizer_settings : dict, default=None
        The parameters of the optimizer's class, such as ``{"population": 30, "transfer": "v2"}``.
    max_evaluations : int, default=None
        How many subsets may be proposed, repeats included. None is 1,000, or two for each
        feature if that is more.
    max_features : int, default=None
        Choose at most this many features.
    n_features : int, default=None
        Choose exactly this many.
    force : array-like of str, int or bool, default=None
        Columns that are in every subset, as names, positions or a mask.
    together : list of lists, default=None
        Groups of columns. Each is in or out as a whole, and counts as one feature.
    start : array-like of str, int or bool, default=None
        A subset to score first, given as `force` is.
    error_weight : float, default=0.99
        The weight of the error in the fitness, from 0 to 1.
    feature_costs : dict or array-like of shape (n_features,), default=None
        A cost for each column; one that a dict does not name costs 1. The fitness then charges
        the subset's share of the whole cost. Columns `together` cost what the dearest does.
    fitness : callable or str, default=None
        A function ``fitness(mask, scores)`` to minimise in place of the formula, or its
        ``module:name``. `scores` has ``error``, ``size``, ``cost``, ``share`` (of the whole
        cost), and ``recall``: a dict by label, which is empty with `scoring` or a regressor.
    scoring : str or callable, default=None
        One scikit-learn scorer. The error is then one less the score. By default it is the share
        of records classed wrongly, in which a very rare class weighs more.
    cv : int, cross-validation generator or iterable, default=None
        As in scikit-learn. None is one stratified 80/20 split, or five folds under 2,000 distinct
        records. Identical records then stay on one side, and over 250,000 distinct ones are
        sampled, with rare classes kept.
    checkpoint : str or path, default=None
        A file from which a killed search resumes, to the result of an unbroken one. A file from
        other data, settings or code of yours is refused. One from another version starts afresh.
    random_state : int, RandomState instance or None, default=0
        The seed, which also fills any that `estimator` leaves unset.
    n_jobs : int, default=None
        The number of workers: None is one, and -1 all cores. It does not change the result.

    Attributes
    ----------
    support_ : ndarray of bool of shape (n_features_in_,)
        The fittest subset.
    fitness_ : float or None
        Its fitness. None if the optimizer is "none".
    subsets_ : ndarray of bool of shape (n_subsets, n_features_in_)
        Every distinct subset tried, in order.
    fitnesses_, errors_ : ndarray of shape (n_subsets,)
        The fitness and the validation error of each.
    history_ : ndarray of shape (n_evaluations_,)
        The best fitness after each evaluation.
    n_evaluations_ : int
        Under the budget if the method finished, or if every allowed subset was scored.
    best_by_size_ : dict
        For each size tried, its fittest subset, with ``support``, ``error``, ``fitness`` and
        ``cost`` as attributes.
    pareto_front_ : list
        Likewise the subsets that no other beats in both error and cost, the cheapest first.
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they had any.

    Notes
    -----
    Your own estimator runs through joblib, so ``joblib.parallel_config(backend="dask")`` spreads
    it over a cluster. If it holds a ``ColumnTransformer`` or an encoder, it gets the columns as
    they are, and its lists of columns are narrowed to each subset. Any other gets an indicator for
    each of a text column's 64 commonest values, medians for missing numbers unless it takes them
    itself, and the column's greatest or least value for an infinite one.

    Examples
    --------
    >>> import numpy as np
    >>> from swarmids import SwarmSelector
    >>> X = np.random.default_rng(0).normal(size=(500, 4))
    >>> selector = SwarmSelector().fit(X, (X[:, 1] > 0) & (X[:, 3] > 0))
    >>> selector.get_feature_names_out().tolist()
    ['x1', 'x3']
    >>> selector.transform(X).shape
    (500, 2)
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
        """Search for the fittest subset.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            NumPy, pandas, Polars, or a sparse matrix of up to 250 million cells, which is held
            dense. Text is categories, and values may be missing.
        y : array-like of shape (n_samples,)
            The classes, or a regressor's target.
        groups : array-like of shape (n_samples,), default=None
            The records of one group stay on one side of a split. With groups, a number of folds
            means ``StratifiedGroupKFold``, or ``GroupKFold`` for a regressor.
        sample_weight : array-like of shape (n_samples,), default=None
            The weights of the records in the error; 0 drops a record. An estimator gets them if
            its ``fit`` takes them. Any other, as the built-in ones, trains on copies: as many as
            whole weights say, or else scaled and rounded, up to about four a record or 100,000 in
            all, whichever is more.

        Returns
        -------
        self : SwarmSelector
        """
        found = search(self._problem(X, y, groups, sample_weight))
        self.support_, self.fitness_ = found.support, found.fitness
        self.subsets_, self.fitnesses_, self.errors_ = found.subsets, found.fitnesses, found.errors
        self.history_, self.n_evaluations_ = found.history, found.evaluations
        self.best_by_size_ = found.best_by_size()
        self.pareto_front_ = found.pareto_front()
        return self

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Records with the columns that `fit` saw.

        Returns
        -------
        X_selected : array-like or DataFrame of shape (n_samples, n_selected)
            The columns untouched, in the kind of table that was given.
        """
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
