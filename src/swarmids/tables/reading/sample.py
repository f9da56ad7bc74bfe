"""A sample of bounded size from a stream of records."""

import numpy as np
import polars as pl

MAX_CELLS = 50_000_000
RARE_RECORDS = 10_000  # a class keeps this many, or all that it has
_SLACK = 1.2


class Sampler:
    """Keeps the records with the lowest lots, and each class's lowest whatever they are.

    A record's lot depends on its position alone, so the same input gives the same sample.
    """

    def __init__(self, width: int, *, keep_rare: bool, size: int | None = None) -> None:
        # Labels weigh more in a narrow table.
        self.size = size or max(1, MAX_CELLS // max(width, 10))
        self.keep_rare = keep_rare
        self.seen = 0
        self._lots = np.random.default_rng(0)
        self._features: list[pl.DataFrame] = []
        self._labels: list[pl.DataFrame] = []

    def add(self, features: pl.DataFrame, labels: pl.DataFrame) -> None:
        self.seen += labels.height
        self._features.append(features.rechunk())
        self._labels.append(labels.with_columns(lot=self._lots.random(labels.height)))
        if sum(map(len, self._labels)) > _SLACK * self.size:
            self._thin()

    def result(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The features and labels that were kept, in their order."""
        if sum(map(len, self._labels)) > self.size:
            self._thin()
        features, self._features = self._features, []
        return pl.concat(features, rechunk=True), pl.concat(self._labels, rechunk=True).drop("lot")

    def _thin(self) -> None:
        labels = pl.concat(self._labels)
        lots = labels["lot"].to_numpy()
        if self.keep_rare:
            classes = labels.drop("lot", "file").hash_rows()
            quota = min(RARE_RECORDS, max(1, self.size // (2 * classes.n_unique())))
            ranks = labels.select(pl.col("lot").rank("ordinal").over(classes)).to_series()
            lots = lots - (ranks.to_numpy() <= quota)
        kept = lots <= np.partition(lots, self.size - 1)[self.size - 1]
        ends = np.cumsum([len(block) for block in self._labels])
        # Block by block, so that no second copy of the whole is made.
        for i, mask in enumerate(np.split(kept, ends[:-1])):
            self._features[i] = self._features[i].filter(mask)
            self._labels[i] = self._labels[i].filter(mask)
