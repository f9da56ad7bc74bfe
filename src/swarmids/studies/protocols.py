"""The ways to part records into those to learn from and those to score on."""

from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.records import NORMAL, Dataset, Records
from swarmids.tables.splits import Split, folds, holdout, identical_groups, strata, train_test_split

_TITLES = {
    "official": "Official split",
    "holdout": "Hold-out",
    "k-fold": "Cross-validation",
    "leave-one-attack-out": "One attack type left out",
    "leave-one-file-out": "One file left out",
    "swarm alone": "Swarm alone",
    "refined": "Refined",
}


@dataclass(frozen=True)
class Partition:
    """One split of a protocol. It is drawn where it is used, so that no rows need to travel."""

    protocol: str
    number: int
    seed: int
    test_share: float
    folds: int

    def of(self, dataset: Dataset) -> tuple[Records, Records]:
        records = dataset.train
        if self.protocol == "official" and dataset.test is not None:
            return records, dataset.test
        if self.protocol == "holdout":
            return train_test_split(records, self.test_share, self.seed)
        if self.protocol == "k-fold":
            kept, held = _folds(records, self.folds, self.seed)[self.number]
        elif self.protocol == "leave-one-file-out":
            kept, held = _sides((records.labels["file"] == _files(records)[self.number]).to_numpy())
        else:
            kept, held = self._without_attack(records)
            return records.rows(kept), _with_all_normal(records, held)
        return records.rows(kept), records.rows(held)

    def _without_attack(self, records: Records) -> Split:
        """All records of one attack type are scored, with a share of the normal ones."""
        names, groups = records.labels["attack"], identical_groups(records.X)
        held = (names == _attacks(records)[self.number]).to_numpy(writable=True)
        normal = np.flatnonzero((names == NORMAL).to_numpy())
        if records.latest is None:
            _, share = holdout(np.zeros(len(normal)), groups[normal], self.test_share, self.seed)
        else:
            share = records.latest[normal]
        held[normal[share]] = True
        # A copy of a scored record may bear another label, and must not be learnt either.
        return np.flatnonzero(~np.isin(groups, groups[held])), np.flatnonzero(held)


def _with_all_normal(records: Records, held: np.ndarray) -> Records:
    """The held records, whose normal ones stand for all, so that the classes mix as in the data."""
    weights = np.ones(len(records)) if records.weights is None else records.weights
    normal = (records.labels["attack"] == NORMAL).to_numpy()
    scored = weights[held][normal[held]].sum()
    factor = np.where(normal[held], weights[normal].sum() / (scored or 1), 1)
    return replace(records.rows(held), weights=weights[held] * factor)


def title_of(protocol: str) -> str:
    return _TITLES[protocol]


def split_names(dataset: Dataset, protocol: str, fold_count: int) -> list[str]:
    """A name for each split that the protocol makes of these records."""
    records = dataset.train
    if protocol == "official" and dataset.test is None:
        raise InputError("It has no official split. Give it test files, or take another protocol.")
    if protocol in ("official", "holdout"):
        return [""]
    if protocol == "k-fold":
        names = [str(number + 1) for number in range(len(_folds(records, fold_count, 0)))]
        if len(names) < fold_count:
            raise InputError(f"It has too few distinct records for {fold_count} folds.")
        return names
    by_file = protocol == "leave-one-file-out"
    names = _short(_files(records)) if by_file else _attacks(records)
    if len(names) < 2:
        kind = "file" if by_file else "attack type"
        raise InputError(f"It has only one {kind}, so none can be left out. Take another protocol.")
    return names


def _folds(records: Records, count: int, seed: int) -> list[Split]:
    if records.latest is not None:
        # Neighbouring flows share their windows, so each fold is one stretch of each file.
        block = (pl.int_range(pl.len()) * count // pl.len()).over("file")
        fold = records.labels.select(block).to_series().to_numpy()
        return [_sides(fold == number) for number in np.unique(fold) if (fold != number).any()]
    groups = identical_groups(records.X)
    return folds(strata(records, groups), groups, count, seed)


def _sides(held: np.ndarray) -> Split:
    return np.flatnonzero(~held), np.flatnonzero(held)


def _files(records: Records) -> list[str]:
    return records.labels["file"].unique(maintain_order=True).to_list()


def _attacks(records: Records) -> list[str]:
    """The commonest first, so that a study of the first few splits has the most to score on."""
    counts = (
        records.labels["attack"].value_counts().sort("count", "attack", descending=[True, False])
    )
    return [name for name in counts["attack"] if name != NORMAL]


def _short(paths: list[str]) -> list[str]:
    """The ends of the paths that tell them apart: results must not depend on where files lie."""
    parts = [PurePath(path).parts for path in paths]
    for depth in range(1, max(map(len, parts)) + 1):
        ends = ["/".join(steps[-depth:]) for steps in parts]
        if len(set(ends)) == len(ends):
            return ends
    return paths
