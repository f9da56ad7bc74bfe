"""What a model remembers of its training records: summaries, and never a record."""

from dataclasses import dataclass

import numpy as np

from swarmids.classifiers.contract import check_array
from swarmids.tables.encoding import LARGEST, Column

EDGES = 30
BINS = EDGES + 2  # the last is for missing and unseen values


@dataclass(frozen=True)
class Profile:
    # For adapting and explaining. A new attack may show only in a feature that was not chosen.
    columns: tuple[Column, ...]  # the chosen features and others
    prototypes: np.ndarray  # the mean of each cluster of records, encoded as a record is
    is_attack: np.ndarray  # per prototype
    usual: np.ndarray  # per column, the 1st and 99th percentile of normal records
    # For drift.
    edges: np.ndarray  # per column, quantiles or the commonest categories; padded with infinity
    counts: np.ndarray  # (groups, columns, BINS): the normal records, then each group of attacks

    def positions(self, columns: tuple[Column, ...]) -> list[int]:
        return positions(columns, self.columns)

    def check(self, needed: tuple[Column, ...]) -> None:
        width = len(self.columns)
        if not set(needed) <= set(self.columns):
            raise ValueError("its profile is of other features")
        check_array("is_attack", self.is_attack, np.bool_, None)
        check_array("prototypes", self.prototypes, np.float64, len(self.is_attack), width)
        check_array("usual", self.usual, np.float64, width, 2)
        check_array("edges", self.edges, np.float64, width, EDGES)
        check_array("counts", self.counts, np.int32, None, width, BINS)
        if not len(self.counts) or (self.counts < 0).any():
            raise ValueError("its profile's counts are not counts")
        if (abs(self.prototypes) > LARGEST).any() or (abs(self.usual) > LARGEST).any():
            raise ValueError("its profile holds a value that no record has")
        for column, edges in zip(self.columns, self.edges, strict=True):
            if column.categories and not set(edges) <= {*range(len(column.categories)), np.inf}:
                raise ValueError("its profile counts categories that it does not have")


def positions(columns: tuple[Column, ...], among: tuple[Column, ...]) -> list[int]:
    position = {column.name: i for i, column in enumerate(among)}
    return [position[column.name] for column in columns]


def histograms(X: np.ndarray, columns: tuple[Column, ...], edges: np.ndarray) -> np.ndarray:
    """For each column, how many of these records fall into each bin."""
    return np.array(
        [np.bincount(row, minlength=BINS) for row in binned(X, columns, edges)], np.int32
    )


def binned(X: np.ndarray, columns: tuple[Column, ...], edges: np.ndarray) -> np.ndarray:
    """The bins of these records, with a row for each column."""
    found = np.empty((len(columns), len(X)), np.uint8)
    for i, column in enumerate(columns):
        values = X[:, i]
        bins = np.searchsorted(edges[i], values)
        if column.categories is not None:
            bins[edges[i].take(bins, mode="clip") != values] = EDGES
        bins[np.isnan(values)] = BINS - 1
        found[i] = bins
    return found
