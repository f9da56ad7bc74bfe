"""Swarm clustering as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from swarmids.classifiers.clustering import find_centres, nearest
from swarmids.classifiers.contract import Instances
from swarmids.classifiers.parts.scaler import MEDIAN
from swarmids.classifiers.parts.scaling import learn_scaler
from swarmids.classifiers.parts.tuning import Tuner
from swarmids.estimators.inputs import TableEstimator, encode_by_position, seed_from
from swarmids.support.errors import InputError
from swarmids.support.settings import check_range, check_settings
from swarmids.tables.encoding import LARGEST, levels_of


class SwarmClustering(ClusterMixin, TableEstimator):
    """Centres with the least sum of plain, not squared, distances (Samadi Bonab and others 2020).

    Numbers are taken as given, unscaled. A missing one passes as its column's median, and an
    infinite one is refused. A text column becomes an indicator for each category, the commonest
    first. The swarm sees a sample of 2,000 records, or 20 for each centre if that is more.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of centres.
    optimizer : str, default="ffa-alo"
        Any optimizer or hybrid that searches real numbers, or "none" for k-means++ seeds.
    evaluations : int, default=2000
        The optimizer's budget.
    optimizer_settings : dict, default=None
        Such as ``{"population": 30}``.
    refine : bool, default=True
        Whether to go on with geometric medians and relocations of centres, which do about as
        well without the swarm. False gives the swarm's own result, as in the paper.
    random_state : int, RandomState instance or None, default=0
        The seed.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_columns)
        The centres, with a column for each number and each indicator.
    labels_ : ndarray of shape (n_samples,)
        Each training record's nearest centre.
    sum_of_distances_ : float
        The sum of the training records' distances to those centres.
    inertia_ : float
        The same, under the name that tools written for ``KMeans`` look for.
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from swarmids import SwarmClustering
    >>> round(SwarmClustering(3).fit(load_iris().data).sum_of_distances_, 2)
    96.54
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        optimizer: str = "ffa-alo",
        evaluations: int = 2000,
        optimizer_settings: Mapping[str, Any] | None = None,
        refine: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.optimizer = optimizer
        self.evaluations = evaluations
        self.optimizer_settings = optimizer_settings
        self.refine = refine
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the centres.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            NumPy, pandas, Polars or sparse, with at least `n_clusters` records.
        y : None
            Ignored.

        Returns
        -------
        self : SwarmClustering
        """
        seed = seed_from(self.random_state)
        tuner = Tuner(self.optimizer, self.evaluations, self.optimizer_settings, seed)
        check_range("n_clusters", self.n_clusters, 1, whole=True)
        check_settings("SwarmClustering", find_centres, {"refine": self.refine})
        matrix = self._learn_matrix(X)
        if len(matrix) < self.n_clusters:
            raise InputError(
                f"n_samples={len(matrix)} is too few for n_clusters={self.n_clusters}. "
                "Ask for fewer clusters."
            )
        unlabelled = Instances(matrix, np.zeros(len(matrix), np.int64), 1, levels_of(self.columns_))
        self._scaler = learn_scaler(unlabelled, "minmax")
        points = self._points(matrix)
        self.cluster_centers_ = find_centres(points, self.n_clusters, tuner, refine=self.refine)
        self.labels_, distances = nearest(points, self.cluster_centers_)
        self.sum_of_distances_ = self.inertia_ = float(distances.sum())
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Give each record's nearest centre.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Records with the columns that `fit` saw. They may hold new categories.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
        """
        return self._nearest(X)[0]

    def score(self, X: Any, y: Any = None) -> float:
        """Give the sum of the distances to the nearest centres, negated so that higher is better.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Records with the columns that `fit` saw. They may hold new categories.
        y : None
            Ignored.

        Returns
        -------
        score : float
        """
        return -float(self._nearest(X)[1].sum())

    def _nearest(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        table = self._table(X)
        if isinstance(table, np.ndarray) and not self._scaler.levels.any():
            # A missing or infinite value shows in its distance, which spares a search for them.
            found = nearest(np.require(table, np.float64, ["C", "W"]), self.cluster_centers_)
            if found[1].max() < LARGEST / 2:
                return found
        matrix = encode_by_position(table, self.columns_)
        return nearest(self._points(matrix), self.cluster_centers_)

    def _points(self, matrix: np.ndarray) -> np.ndarray:
        """The scaler's indicators for text, beside the numbers as they are."""
        scaler = self._scaler
        numeric = scaler.levels == 0
        if numeric.all() and matrix.min() > -LARGEST and matrix.max() < LARGEST:  # so no NaN
            return matrix
        infinite = np.flatnonzero(((matrix >= LARGEST) | (matrix <= -LARGEST)).any(axis=0))
        if len(infinite):
            raise InputError(
                f"Column {self.columns_[infinite[0]].name!r} holds an infinite value, "
                "which has no distance to any centre. Replace it, or mark it as missing."
            )
        filled = np.where(np.isnan(matrix), scaler.numbers[MEDIAN], matrix)
        points = scaler.transform(matrix)
        points[:, numeric[scaler.sources]] = filled[:, numeric]
        return points
