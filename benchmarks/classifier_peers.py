"""What a user would write in place of ANFIS, the prototypes, the RBF network and the clustering.

No library has these whole. Each is built from scikit-learn and NumPy, at our sizes, and NiaPy's
particle swarm tunes what ours tunes, on as many records and with as many evaluations.
"""

import numpy as np
from niapy.algorithms.basic import ParticleSwarmAlgorithm
from niapy.problems import Problem
from niapy.task import Task
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import euclidean_distances, pairwise_distances_argmin
from sklearn.metrics.pairwise import rbf_kernel

from swarmids.classifiers.anfis.consequents import GAIN_REACH, TUNING_ROWS
from swarmids.classifiers.clustering import SEARCH_ROWS
from swarmids.classifiers.prototype.placement import ROWS, SOFTNESS


def swarm(cost, low, high, evaluations, start=None):
    """The best point that NiaPy finds in the box, or `start` if that is better."""

    class Box(Problem):
        def _evaluate(self, x):
            return cost(x)

    task = Task(Box(len(low), low, high), max_evals=evaluations)
    best, least = ParticleSwarmAlgorithm(population_size=20, seed=0).run(task)
    return start if start is not None and cost(start) <= least else best


def some_rows(X, count):
    return np.random.default_rng(0).permutation(len(X))[:count]


def class_centres(X, y, count):
    classes = np.unique(y)
    centres = [KMeans(count, random_state=0).fit(X[y == k]).cluster_centers_ for k in classes]
    return np.vstack(centres), classes.repeat(count)


class Prototypes(ClassifierMixin, BaseEstimator):
    """k-means in each class, and the nearest centre. The swarm lowers our smoothed error."""

    def __init__(self, evaluations=0):
        self.evaluations = evaluations

    def fit(self, X, y):
        self.centres_, self.owners_ = class_centres(X, y, 32)
        if self.evaluations:
            rows, start = some_rows(X, ROWS), self.centres_.ravel()
            X, is_own = X[rows], y[rows, None] == self.owners_

            def error(point):
                squares = euclidean_distances(X, point.reshape(-1, X.shape[1]), squared=True)
                own, rival = (np.where(s, squares, np.inf).min(axis=1) for s in (is_own, ~is_own))
                lead = (own - rival) / (own + rival + 1e-6)
                return np.mean(lead / np.hypot(SOFTNESS, lead))

            best = swarm(error, start - 0.02, start + 0.02, self.evaluations, start)
            self.centres_ = best.reshape(self.centres_.shape)
        return self

    def predict(self, X):
        return self.owners_[pairwise_distances_argmin(X, self.centres_)]


class RbfNetwork(ClassifierMixin, BaseEstimator):
    """k-means in each class, Gaussian units and ridge regression."""

    def fit(self, X, y):
        self.centres_, self.gamma_ = class_centres(X, y, 64)[0], 1 / X.var(axis=0).sum()
        self.ridge_ = RidgeClassifier(1e-3).fit(rbf_kernel(X, self.centres_, self.gamma_), y)
        return self

    def predict(self, X):
        return self.ridge_.predict(rbf_kernel(X, self.centres_, self.gamma_))


class Anfis(ClassifierMixin, BaseEstimator):
    """Bells around k-means' centres, and ridge regression. The swarm weighs the rules."""

    def __init__(self, n_rules, evaluations=0):
        self.n_rules, self.evaluations = n_rules, evaluations

    def fit(self, X, y):
        clusters = KMeans(self.n_rules, random_state=0).fit(X)
        variances = np.array([X[clusters.labels_ == k].var(axis=0) for k in range(self.n_rules)])
        self.centres_, self.widths_ = clusters.cluster_centers_, 2 * np.sqrt(variances + 0.04)
        terms = self._terms(X)
        self.ridge_ = RidgeClassifier(0.01, fit_intercept=False).fit(terms.reshape(len(X), -1), y)
        if self.evaluations:
            rows, reach = some_rows(X, TUNING_ROWS), np.full(self.n_rules, GAIN_REACH)
            slopes = self.ridge_.coef_.reshape(-1, *terms.shape[1:])
            outputs = np.einsum("irt,crt->icr", terms[rows], slopes).reshape(-1, self.n_rules)
            signs = np.where(y[rows, None] == self.ridge_.classes_[-len(slopes) :], 1, -1).ravel()

            def loss(point):
                return (np.maximum(1 - signs * (outputs @ np.exp(point)), 0) ** 2).sum()

            gains = np.exp(swarm(loss, -reach, reach, self.evaluations, 0 * reach))
            self.ridge_.coef_ = self.ridge_.coef_ * gains.repeat(terms.shape[2])
        return self

    def predict(self, X):
        return self.ridge_.predict(self._terms(X).reshape(len(X), -1))

    def _terms(self, X):
        rules = zip(self.centres_, self.widths_, strict=True)
        firing = np.column_stack([1 / (1 + ((X - c) / a) ** 2).prod(axis=1) for c, a in rules])
        firing /= firing.sum(axis=1, keepdims=True)
        return firing[:, :, None] * np.column_stack([X, np.ones(len(X))])[:, None]


class SwarmCentres(BaseEstimator):
    """The swarm searches every centre's coordinates for the least sum of distances."""

    def __init__(self, n_clusters):
        self.n_clusters = n_clusters

    def fit(self, X, y=None):
        part = X[some_rows(X, SEARCH_ROWS)]

        def total(point):
            return euclidean_distances(part, point.reshape(self.n_clusters, -1)).min(axis=1).sum()

        low, high = (np.tile(end, self.n_clusters) for end in (X.min(axis=0), X.max(axis=0)))
        self.cluster_centers_ = swarm(total, low, high, 2000).reshape(self.n_clusters, -1)
        self.labels_ = self.predict(X)
        return self

    def predict(self, X):
        return pairwise_distances_argmin(X, self.cluster_centers_)
