"""The records and splits on which subsets are scored, when the user gives none."""

import logging

import numpy as np

from swarmids.classifiers.contract import Instances
from swarmids.tables.reading.sample import occurrence, stratified_sample
from swarmids.tables.splits import Split, first_seen_order, folds, holdout

logger = logging.getLogger(__name__)

MOST_RECORDS = 250_000  # distinct ones; past this the search works on a sample
RARE_RECORDS = 2_000  # a sample keeps this many of each class, or all that it has
SMALL = 2_000  # with fewer distinct records or groups, one split is too noisy
MOST_COPIES = 8  # of one record, as a multiple of what the median record has


def draw_splits(data: Instances, seed: int, groups: np.ndarray | None = None) -> list[Split]:
    """One stratified 80/20 split, or five folds on small data.

    Neither identical records nor the records of one of the user's `groups` sit on both sides.
    """
    identical = data.groups
    rows = _thinned(identical, data.y)
    rows = rows[_sampled(identical[rows], data.y[rows], seed)]
    y, twins = data.y[rows], identical[rows]
    units = first_seen_order(twins if groups is None else groups[rows])
    drawn = [holdout(y, units, 0.2, seed)] if units.max() + 1 >= SMALL else folds(y, units, 5, seed)
    unseen = [(train, valid[~np.isin(twins[valid], twins[train])]) for train, valid in drawn]
    splits = [(rows[train], rows[valid]) for train, valid in unseen if len(valid)]
    if not splits:
        logger.warning(
            "There are too few distinct records or groups to hold any out, so subsets are scored "
            "on the records that they were trained on."
        )
    return splits or [(rows, rows)]


def _thinned(identical: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The rows left when surplus copies go, so that no one record decides the fitness.

    Copies that disagree on their label keep their proportions.
    """
    copies = np.bincount(identical)
    most = min(MOST_COPIES * np.median(copies), max(MOST_COPIES, MOST_RECORDS / len(copies)))
    crowded = np.flatnonzero(copies[identical] > most)
    kept = np.ones(len(y), dtype=bool)
    if len(crowded):
        labelled = first_seen_order(identical[crowded] * (y.max() + 1) + y[crowded])
        quota = np.bincount(labelled)[labelled] * most / copies[identical[crowded]]
        kept[crowded] = occurrence(labelled) < quota
    return np.flatnonzero(kept)


def _sampled(identical: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    distinct = identical.max() + 1
    if distinct <= MOST_RECORDS:
        return np.ones(len(y), dtype=bool)
    labels = np.empty(distinct, dtype=np.int64)
    labels[identical] = y
    kept = stratified_sample(labels, MOST_RECORDS, RARE_RECORDS, seed)
    logger.warning(
        f"The search works on {kept.sum():,} of the {distinct:,} distinct records, "
        "with every rare class kept whole."
    )
    return kept[identical]
