"""Finds a named set's files on disk, by their content."""

import hashlib
import logging
import os
from collections.abc import Iterable
from pathlib import Path

from swarmids.support.errors import InputError
from swarmids.support.output import expand_user
from swarmids.tables.formats.files import opened
from swarmids.tables.formats.forms import open_tables
from swarmids.tables.named.catalog import SETS, DataFile, NamedSet

log = logging.getLogger(__name__)


def data_folder() -> Path:
    if folder := os.environ.get("SWARMIDS_DATA"):
        return expand_user(folder)
    import pooch

    return Path(pooch.os_cache("swarmids"))


def with_set_files(sources: Iterable[str | Path]) -> list[str | Path]:
    """The sources and, for those that name a set, the paths where its files are kept."""
    paths = list(sources)
    for named in filter(None, [SETS.get(str(name).lower().replace("_", "-")) for name in paths]):
        files = filter(None, (named.train, named.test))
        paths += [data_folder() / named.folder / file.name for file in files]
    return paths


def locate(named: NamedSet, file: DataFile) -> Path:
    """The path of one of a set's files, which is downloaded if need be.

    Many copies of UNSW-NB15 swap the names of its two files, so either name may hold either.
    """
    folder = data_folder() / named.folder
    own = folder / file.name
    other = named.train if file == named.test else named.test
    paths = [own, folder / other.name] if other else [own]
    for path in paths:
        if path.is_file() and _holds(path, file):
            if path != own:
                log.warning("%s holds the records of %s, and is read as such.", path, file.name)
            return path
    swapped = other is not None and own.is_file() and _holds(own, other)
    target = paths[-1] if swapped else own
    if target.exists():
        raise InputError(
            f"{target} is not the official {file.name}, which has {file.records:,} records. "
            "Remove it to have that downloaded, or give its path to read it as it is."
        )
    from swarmids.tables.named.download import download

    download(file, target)
    return target


def _holds(path: Path, file: DataFile) -> bool:
    """A copy saved with other line ends has another checksum, but as many records."""
    with opened(path) as stream:
        if hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256:
            return True
    tables = open_tables(path, str(path))
    if sum(block.height for table in tables for block in table.blocks({0: False})) != file.records:
        return False
    log.warning("%s has as many records as the official %s, but not its checksum.", path, file.name)
    return True
