"""What was read, and what in it would make a score look better than it is."""

from typing import Any

import numpy as np
import polars as pl

from swarmids.tables.records import NORMAL, Dataset, Records

GIVEAWAY = 0.95  # the balanced accuracy at which one feature nearly is the label
_RECORDS_TRIED = 40_000
_ENOUGH_IN_CLASS = 5  # in each half


def inspect_dataset(dataset: Dataset) -> dict[str, Any]:
    train, test = dataset.train, dataset.test
    hashes = train.X.hash_rows()
    summary = {
        **_account(train, hashes),
        "layout": train.layout,
        "label": train.options.label,
        "normal": train.options.normal,
        "target": train.target,
        "features": {c.name: "category" if c.dtype == pl.String else "number" for c in train.X},
        "excluded": train.excluded,
        "missing": {column.name: column.null_count() for column in train.X if column.has_nulls()},
        "giveaways": giveaways(train),
        "test": None,
    }
    if test is not None:
        test_hashes = test.X.hash_rows()
        attacks, seen = test.labels["attack"], set(train.labels["attack"].unique())
        summary["test"] = {
            **_account(test, test_hashes),
            "overlap": overlap(test_hashes, hashes),
            "unseen_attacks": {
                name: count for name, count in _counts(attacks, test).items() if name not in seen
            },
        }
    return summary


def overlap(test_hashes: pl.Series, hashes: pl.Series) -> int:
    """How many test records have the features of a training record."""
    return int(test_hashes.is_in(hashes.implode()).sum())


def conflicts(records: Records, hashes: pl.Series) -> int:
    """How many records have an identical twin of another class."""
    rows = pl.DataFrame({"features": hashes, "class": records.y.hash()})
    disagree = pl.col("class").min() != pl.col("class").max()
    groups = rows.group_by("features").agg(pl.len(), disagree)
    return int(groups.filter("class")["len"].sum())


def _account(records: Records, hashes: pl.Series) -> dict[str, Any]:
    return {
        "source": records.source,
        "rows": len(records),
        "sampled_from": records.sampled_from,
        "classes": _counts(records.y, records),
        "categories": _counts(records.labels["category"], records),
        "attacks": _counts(records.labels["attack"], records),
        "duplicates": len(records) - hashes.n_unique(),
        "conflicting": conflicts(records, hashes),
    }


def _counts(labels: pl.Series, records: Records) -> dict[str, int]:
    """The commonest first. Of a sample, these are the counts in its input."""
    weights = 1.0 if records.weights is None else records.weights
    counts = labels.to_frame("name").with_columns(count=weights).group_by("name").sum()
    counts = counts.with_columns(pl.col("count").round().cast(pl.Int64))
    return dict(counts.sort("count", "name", descending=[True, False]).iter_rows())


def giveaways(records: Records) -> dict[str, float]:
    """The features that alone tell attacks from normal records, or else the classes apart."""
    attacks = records.labels["attack"]
    classes = attacks == NORMAL if (attacks == NORMAL).any() else attacks
    y = classes.rank("dense").to_numpy().astype(np.int64) - 1
    # Each class gives the same number of records, so that a rare one is not drowned.
    order = np.random.default_rng(0).permutation(len(y))
    share = _RECORDS_TRIED // (y.max() + 1)
    members = [order[y[order] == label][:share] for label in range(y.max() + 1)]
    members = [rows for rows in members if len(rows) >= 2 * _ENOUGH_IN_CLASS]
    if len(members) < 2:
        return {}
    rows = np.concatenate(members)
    y = np.repeat(np.arange(len(members)), list(map(len, members)))
    scores = {column.name: _lookup_accuracy(_bins(column[rows]), y) for column in records.X}
    ranked = sorted(scores.items(), key=lambda item: -item[1])
    return {name: score for name, score in ranked if score >= GIVEAWAY}


def _bins(column: pl.Series) -> np.ndarray:
    """Categories as they are, and numbers by quantile or, if they are few, by value."""
    if column.dtype == pl.String:
        return column.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    values = column.to_numpy()
    count = int(np.sqrt(len(values)))
    edges = np.unique(values)
    if len(edges) > count:
        edges = np.sort(values)[:: len(values) // (2 * count)][1:]
    return np.searchsorted(edges, values, "right")


def _lookup_accuracy(bins: np.ndarray, y: np.ndarray) -> float:
    """The balanced accuracy of a table from bin to class, learnt on one half of the records."""
    shape = (bins.max() + 1, y.max() + 1)
    halves = [
        np.bincount(bins[half::2] * shape[1] + y[half::2], minlength=np.prod(shape)).reshape(shape)
        for half in (0, 1)
    ]
    first, second = (counts / counts.sum(axis=0) for counts in halves)
    every = np.arange(shape[0])
    right = second[every, first.argmax(axis=1)].sum() + first[every, second.argmax(axis=1)].sum()
    return round(float(right / (2 * shape[1])), 4)
