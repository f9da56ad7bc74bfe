"""Records as points in a Euclidean space, so that distances between them mean something."""

from dataclasses import dataclass

import numpy as np

from swarmids.classifiers.contract import check_array

MOST_INDICATORS = 64  # of one text feature


@dataclass(frozen=True)
class Embedding:
    """An axis is a scaled logarithm, since counts span many powers of ten, or a one-hot code."""

    features: np.ndarray  # per axis, its column
    codes: np.ndarray  # per axis, the category that it marks, or -1 for a number
    scales: np.ndarray

    @staticmethod
    def fit(X: np.ndarray, levels: np.ndarray) -> "Embedding":
        """The embedding in which these records spread about equally along each number."""
        axes = [
            (column, code)
            for column, count in enumerate(levels)
            for code in (commonest(X[:, column], MOST_INDICATORS) if count else [-1]) or [0]
        ]
        features, codes = np.array(axes, np.int64).T.copy()
        logs = signed_log(X[:, features[codes < 0]])
        scales = np.ones(len(axes))
        # A tenth of the range keeps a feature that is seldom set from outweighing all others.
        spread = logs.std(axis=0) + np.ptp(logs, axis=0) / 10
        scales[codes < 0] = 1 / np.where(spread > 1e-9, spread, 1)
        return Embedding(features, codes, scales)

    def transform(self, X: np.ndarray) -> np.ndarray:
        values, numeric = X[:, self.features], self.codes < 0
        points = (values == self.codes).astype(np.float32, order="C")
        points[:, numeric] = signed_log(values[:, numeric]) * self.scales[numeric]
        return points

    def check(self, width: int) -> None:
        check_array("features", self.features, np.int64, None)
        check_array("codes", self.codes, np.int64, len(self.features))
        check_array("scales", self.scales, np.float64, len(self.features))
        if not ((self.features >= 0) & (self.features < width) & (abs(self.scales) <= 1e9)).all():
            raise ValueError("an axis is not one of its features")


def signed_log(values: np.ndarray) -> np.ndarray:
    """A logarithm that keeps zero and the sign. A missing value counts as zero."""
    return np.nan_to_num(np.copysign(np.log1p(np.abs(values)), values), copy=False)


def signed_exp(logs: np.ndarray) -> np.ndarray:
    return np.copysign(np.expm1(np.abs(logs)), logs)


def commonest(codes: np.ndarray, most: int) -> list[int]:
    found, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    return found[np.argsort(-counts, kind="stable")[:most]].astype(int).tolist()
