"""Splits that keep identical records on one side, and each class in proportion."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from swarmids.support.errors import InputError
from swarmids.support.threads import row_blocks
from swarmids.tables.records import Records

Split = tuple[np.ndarray, np.ndarray]  # positions of the rows to train on and to score on

_LARGE = 0.05  # a group that would fill more than this of a part is placed on its own
_FEWEST_IN_STRATUM = 5  # distinct records


def identical_groups(X: np.ndarray | pl.DataFrame) -> np.ndarray:
    """A number for each row, shared by identical rows and counted in order of first appearance."""
    if isinstance(X, pl.DataFrame):
        hashes = X.hash_rows().to_numpy()
    else:
        blocks = (pl.DataFrame(X[rows], orient="row") for rows in row_blocks(len(X), 32768))
        hashes = np.concatenate([block.hash_rows().to_numpy() for block in blocks])
    return first_seen_order(hashes)


def first_seen_order(keys: np.ndarray) -> np.ndarray:
    """Number the keys from 0 as they first appear, so that nothing depends on a hash's value."""
    rows = pl.DataFrame({"key": keys}).with_row_index()
    first = rows.select(pl.col("index").min().over("key")).to_series().to_numpy()
    return (np.cumsum(first == np.arange(len(first))) - 1)[first]


def strata(records: Records, groups: np.ndarray) -> np.ndarray:
    """A number for each attack type, to split by. Types too small to split join their class.

    A flood's identical records stay on one side. Split by class alone, the other side would then be
    filled with too many of the other attacks.
    """
    types, classes = (
        first_seen_order(names.hash().to_numpy()) for names in (records.labels["attack"], records.y)
    )
    distinct = pl.Series(groups * (types.max() + 1) + types).is_first_distinct().to_numpy()
    small = np.bincount(types[distinct]) < _FEWEST_IN_STRATUM
    return np.where(small[types], classes, classes.max() + 1 + types)


def train_test_split(records: Records, share: float, seed: int) -> tuple[Records, Records]:
    """Records to train on and to test on: the latest where they are in time, or else at random."""
    if records.latest is None:
        groups = identical_groups(records.X)
        kept, held = holdout(strata(records, groups), groups, share, seed)
        part = "a held-out part"
    else:
        kept, held = np.flatnonzero(~records.latest), np.flatnonzero(records.latest)
        part = "the latest part"
    if not len(held):
        raise InputError(
            f"{records.source} has too few distinct records to hold any out for testing. "
            "Add records, or name test records with --test."
        )
    return records.rows(kept), replace(records.rows(held), source=f"{part} of {records.source}")


def holdout(y: np.ndarray, groups: np.ndarray, share: float, seed: int) -> Split:
    """Hold out about `share` of each class's rows. Every class keeps a group in training."""
    held = _assign(y, groups, [1 - share, share], seed, keep_first=True)[groups] == 1
    return np.flatnonzero(~held), np.flatnonzero(held)


def folds(y: np.ndarray, groups: np.ndarray, count: int, seed: int) -> list[Split]:
    """Up to `count` folds; fewer where there are too few distinct records to fill them."""
    of_group = _assign(y, groups, [1 / count] * count, seed)
    present = np.flatnonzero(np.bincount(groups))
    # Give each empty fold a group, unless every class is one group and so cannot be validated.
    if len(present) >= count and len(present) > len(np.unique(y)):
        for empty in np.setdiff1d(np.arange(count), of_group[present]):
            fullest = np.bincount(of_group[present]).argmax()
            of_group[present[of_group[present] == fullest][0]] = empty
    fold = of_group[groups]
    splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]
    return [(train, valid) for train, valid in splits if len(train) and len(valid)]


def _assign(
    y: np.ndarray, groups: np.ndarray, shares: Sequence[float], seed: int, keep_first: bool = False
) -> np.ndarray:
    """The part that each group goes to. With `keep_first`, part 0 has a group of every class."""
    sizes, classes = np.bincount(groups), _commonest_class(y, groups)
    rng = np.random.default_rng(seed)
    order = rng.permutation(np.flatnonzero(sizes))
    order = order[np.argsort(classes[order], kind="stable")]
    parts = np.zeros(len(sizes), dtype=np.int64)
    for members in np.split(order, np.flatnonzero(np.diff(classes[order])) + 1):
        parts[members] = _assign_class(sizes[members], np.array(shares), rng)
        if keep_first and parts[members].all():
            parts[members[0]] = 0
    return parts


def _assign_class(sizes: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Parts for one class's shuffled groups, so that each part has about its share of the rows.

    Large groups go first, to a part that has room, and the small ones even out what is left.
    Half of the small ones are assigned by share regardless, so no part is all copies of one record.
    """
    large = sizes > max(_LARGE * shares.min() * sizes.sum(), sizes.min())
    small = sizes[~large]
    room = shares * (sizes.sum() - small.sum() / 2)
    parts = np.empty(len(sizes), dtype=np.int64)
    for group in np.flatnonzero(large)[np.argsort(-sizes[large], kind="stable")]:
        chances = room * (room >= min(sizes[group], room.max()))
        parts[group] = rng.choice(len(shares), p=chances / chances.sum())
        room[parts[group]] -= sizes[group]
    room = np.maximum(room, 0)
    ends = np.cumsum(shares + room / room.sum())[:-1] / 2
    middles = (np.cumsum(small) - small / 2) / small.sum()
    parts[~large] = np.searchsorted(ends, middles + 1e-12)
    return parts


def _commonest_class(y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each group's commonest class: identical records may differ in their labels."""
    _, labels = np.unique(y, return_inverse=True)
    classes = np.zeros(groups.max() + 1, dtype=np.int64)
    classes[groups] = labels
    mixed = np.isin(groups, groups[classes[groups] != labels])
    width = labels.max() + 1
    pairs, counts = np.unique(groups[mixed] * width + labels[mixed], return_counts=True)
    pairs = pairs[np.argsort(-counts, kind="stable")]
    owners, commonest = np.unique(pairs // width, return_index=True)
    classes[owners] = pairs[commonest] % width
    return classes
