"""`knn`: the k nearest neighbours, exactly.

Distance is Euclidean, in single precision, and two categories that differ are √2 apart, as their
indicators would be. A k-d tree finds the neighbours or, where a trial shows that it would prune
little, a matrix product does. Where a record has many copies, they vote in proportion to their
classes. Of two records with the same votes, the one farther from its neighbours gets the less
certain probabilities.

The model holds every training record, scaled, so its file is as sensitive as they are.

Settings
--------
neighbours : int, default=5
    How many training records vote.
scaling : {"log", "minmax", "rank"}, default="log"
    See `parts/scaling.py`. The papers use "minmax".
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swarmids.classifiers.contract import Instances, Model, check_array
from swarmids.classifiers.knn.neighbours import Neighbours
from swarmids.classifiers.parts.scaler import REACH, Scaler
from swarmids.classifiers.parts.scaling import learn_scaler
from swarmids.support.threads import map_threads, row_blocks

NEIGHBOURS = 5
MOST_NEIGHBOURS = 1000
RANGES = {"neighbours": (1, MOST_NEIGHBOURS)}


@dataclass(frozen=True)
class KnnModel(Model):
    scaler: Scaler
    points: np.ndarray  # the scaled training records as float32, with a row for each column
    labels: np.ndarray
    n_classes: int
    neighbours: int

    @cached_property
    def _index(self) -> Neighbours:
        """Built on first use, so that the file holds nothing that a search must trust."""
        is_text = self.scaler.levels > 0
        return Neighbours(self.points, is_text, self.labels, self.n_classes, self.neighbours)

    def probabilities(self, X: np.ndarray, jobs: int = 1) -> np.ndarray:
        shares, index = np.empty((len(X), self.n_classes)), self._index

        def run(rows: slice) -> None:
            votes, distance = index.votes(self.scaler.compact(X[rows]).astype(np.float32))
            # Many records have equal votes. To rank those, a fraction of a vote, which grows with
            # the distance to the neighbours, is spread evenly over the classes.
            smoothing = (distance / (1 + distance))[:, None]
            votes += smoothing / self.n_classes
            shares[rows] = votes / votes.sum(axis=1, keepdims=True)

        map_threads(run, row_blocks(len(X), 2048), jobs)
        return shares

    def check(self, levels: np.ndarray, n_classes: int) -> None:
        self.scaler.check(levels)
        check_array("labels", self.labels, np.int64, None)
        check_array("points", self.points, np.float32, len(levels), len(self.labels))
        known = len(self.labels) and 0 <= self.labels.min() <= self.labels.max() < n_classes
        if not known or self.n_classes != n_classes:
            raise ValueError("the neighbours' classes are not the model's")
        if (np.abs(self.points).max(axis=1) > levels + 1 + REACH).any():
            raise ValueError("a neighbour is not a scaled record")
        if not 1 <= self.neighbours <= MOST_NEIGHBOURS:
            raise ValueError("the number of neighbours is out of range")


def fit(
    data: Instances, seed: int, jobs: int, *, neighbours: int = NEIGHBOURS, scaling: str = "log"
) -> KnnModel:
    scaler = learn_scaler(data, scaling)
    points = np.empty(data.X.shape[::-1], np.float32)
    for rows in scaler.blocks(len(data.y)):
        points[:, rows] = scaler.by_column(data.X[rows])
    return KnnModel(scaler, points, data.y.astype(np.int64), int(data.n_classes), int(neighbours))


class Wrapper:
    """Scales once, and builds a k-d tree for each subset."""

    def __init__(self, train: Instances, valid: np.ndarray, jobs: int = 1) -> None:
        self.model = fit(train, 0, jobs)
        self.valid = self.model.scaler.compact(valid).astype(np.float32)

    def predict(self, columns: np.ndarray) -> np.ndarray:
        model, is_text = self.model, self.model.scaler.levels[columns] > 0
        index = Neighbours(
            model.points[columns], is_text, model.labels, model.n_classes, NEIGHBOURS
        )
        return index.likeliest(self.valid.take(columns, axis=1))
