"""The base of the classifiers that are offered as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from swarmids.classifiers.registry import check_classifier, fit_classifier
from swarmids.estimators.inputs import TableEstimator, seed_from
from swarmids.support.threads import thread_count


class RegisteredClassifier(ClassifierMixin, TableEstimator):
    """A classifier of the registry. A subclass names it, and its parameters are the settings."""

    name: str

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the classifier.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            NumPy, pandas, Polars or sparse. Text is categories, and values may be missing.
        y : array-like of shape (n_samples,)
            The classes, two or many.

        Returns
        -------
        self : object
        """
        settings = {  # a grid search may pass NumPy scalars
            key: value.item() if isinstance(value, np.generic) else value
            for key, value in self.get_params(deep=False).items()
        }
        seed = seed_from(settings.pop("random_state", 0))
        jobs = thread_count(settings.pop("n_jobs", None))
        check_classifier(self.name, settings)
        data, self.classes_ = self._learn_instances(X, y)
        self.model_ = fit_classifier(self.name, data, seed, jobs, settings)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def predict_proba(self, X: Any) -> np.ndarray:
        """Estimate each class's probability. They rank records well, but are not calibrated.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Records with the columns that `fit` saw. They may hold new categories.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        check_is_fitted(self)
        return self.model_.probabilities(
            self._matrix(X), thread_count(getattr(self, "n_jobs", None))
        )

    def predict(self, X: Any) -> np.ndarray:
        """Give each record its likeliest class.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Records with the columns that `fit` saw. They may hold new categories.

        Returns
        -------
        y : ndarray of shape (n_samples,)
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
