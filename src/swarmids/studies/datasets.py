"""A study's data: read once, cut down as the file says, and fingerprinted."""

import hashlib
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from swarmids.detector.training_set import check_has_normal
from swarmids.sources.records import read_dataset
from swarmids.studies.specification import DatasetSpec
from swarmids.studies.study_file import StudyFile
from swarmids.studies.validation import located
from swarmids.support.errors import InputError
from swarmids.support.output import expand_user
from swarmids.support.settings import unknown_name
from swarmids.tables.named.catalog import SETS
from swarmids.tables.reading.sample import sample_of
from swarmids.tables.records import NORMAL, Dataset, ReadOptions, Records
from swarmids.tables.splits import first_seen_order, identical_groups

log = logging.getLogger(__name__)

RARE_RECORDS = 5  # a sample keeps this many of each attack type, or all that it has


class DataKey(NamedTuple):
    name: str
    rows: int | None


class StudyData(NamedTuple):
    sets: dict[DataKey, Dataset]
    digests: dict[str, str]  # of each set as it was read
    replaced: dict[str, str]  # for each set that files stand in for, a sentence that says so


def load_data(file: StudyFile, replacements: Mapping[str, Sequence[str]]) -> StudyData:
    study = file.study
    scored = [DataKey(name, e.rows) for e in study.experiments().values() for name in e.data]
    clustered = [DataKey(name, None) for name in study.clustering.data] if study.clustering else []
    declared = {key.name: study.dataset_of(key.name) for key in (*scored, *clustered)}
    _check_used(replacements, declared)

    @cache
    def read(source: tuple[str], options: ReadOptions, test: tuple[str]) -> tuple[Dataset, str]:
        dataset = read_dataset(source, options, test)
        return dataset, digest_of(dataset)

    def paths(entries: Sequence[str]) -> tuple[str, ...]:
        found = (replacements.get(entry) or [resolve_source(file.path, entry)] for entry in entries)
        return tuple(path for of_entry in found for path in of_entry)

    data = StudyData({}, {}, {})
    for key in dict.fromkeys([*scored, *clustered]):
        spec = declared[key.name]
        sources = [key.name] if key.name in replacements else spec.source
        options = ReadOptions(
            spec.label, spec.normal, tuple(spec.ignore), tuple(spec.keep), spec.target
        )
        place = "dataset." * (key.name in study.dataset) + key.name
        with located(f"{file.path}: {place}"), _options_as_keys():
            dataset, data.digests[key.name] = read(paths(sources), options, paths(spec.test))
            data.sets[key] = _subset(dataset, spec, key.rows)
            if key in scored:
                check_has_normal(dataset.train)
        if replaced := [name for name in (*sources, *spec.test) if name in replacements]:
            files = (Path(path).name for name in replaced for path in replacements[name])
            sentence = f"{', '.join(replaced)} was replaced by {', '.join(files)}."
            split = " Its figures come from splits of that, not from the official split."
            data.replaced[key.name] = sentence + split * (dataset.test is None)
    return data


def _check_used(
    replacements: Mapping[str, Sequence[str]], declared: dict[str, DatasetSpec]
) -> None:
    entries = (name for spec in declared.values() for name in (*spec.source, *spec.test))
    used = dict.fromkeys([*declared, *entries])
    for name in replacements:
        if name not in used and name not in SETS:
            raise InputError(f"--data: {unknown_name('data set', name, used)}")
        if name not in used:
            log.warning("The study does not use %s, so --data %s changes nothing.", name, name)


@contextmanager
def _options_as_keys() -> Iterator[None]:
    """The readers name the command's options as cures, and `swarmids study` has none of them."""
    try:
        yield
    except InputError as error:
        option = r"--(label|normal|ignore|keep|target|test)\b"
        if found := re.search(option, str(error)):
            key = f" In a study file, that is the key {found[1]} of a [dataset.NAME] table."
            raise InputError(f"{error}{key}") from None
        raise


def resolve_source(study_file: Path, entry: str) -> str:
    """A set's name, or a path that starts from the study file's folder."""
    named = entry.lower().replace("_", "-") in SETS
    return entry if named else str(study_file.parent / expand_user(entry))


def _subset(dataset: Dataset, spec: DatasetSpec, rows: int | None) -> Dataset:
    train, test = dataset.train, dataset.test
    kept = np.ones(len(train), dtype=bool)
    if spec.distinct:
        labelled = pl.DataFrame(
            [pl.Series("record", identical_groups(train.X)), train.labels["attack"]]
        )
        kept &= labelled.to_struct().is_first_distinct().to_numpy()
    for name, share in spec.thin.items():
        _check_known("attack type", name, train.labels["attack"])
        of_type = np.flatnonzero(kept & _among(train.labels["attack"], [name]))
        kept[np.random.default_rng(0).permutation(of_type)[ceil(share * len(of_type)) :]] = False
    if spec.families:
        for name in spec.families:
            _check_known("family", name, train.labels["category"])
        families = [NORMAL, *spec.families]
        kept &= _among(train.labels["category"], families)
        test = test and test.rows(np.flatnonzero(_among(test.labels["category"], families)))
    if not kept.all():
        train = train.rows(np.flatnonzero(kept))
    return Dataset(_sample(train, rows), _sample(test, rows) if test else None)


def _among(labels: pl.Series, names: Sequence[str]) -> np.ndarray:
    return labels.str.to_lowercase().is_in([name.lower() for name in names]).to_numpy()


def _check_known(kind: str, name: str, labels: pl.Series) -> None:
    if not _among(labels, [name]).any():
        raise unknown_name(kind, name, labels.unique().sort())


def _sample(records: Records, size: int | None) -> Records:
    return records if size is None else sample_of(records, size, RARE_RECORDS, 0)


def digest_of(dataset: Dataset) -> str:
    """Of the values alone, so that files may move. Polars' own hashes change between versions."""
    digest = hashlib.sha256()
    for records in filter(None, (dataset.train, dataset.test)):
        files = pl.Series("file", first_seen_order(records.labels["file"].hash().to_numpy()))
        for column in (*records.X, *records.labels.with_columns(files)):
            digest.update(f"{column.name}\0{len(column)}\0".encode())
            if column.dtype == pl.String:
                digest.update(column.fill_null("").str.join("\0").item().encode())
            else:
                digest.update(np.ascontiguousarray(column.to_numpy()).data)
    return digest.hexdigest()
