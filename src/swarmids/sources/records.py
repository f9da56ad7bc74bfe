"""The way in for all records: files, folders and the names of data sets."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import get_args

import polars as pl

from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name
from swarmids.tables.encoding import Column, learn_columns
from swarmids.tables.formats.files import STDIN, is_pipe, list_files, name_of
from swarmids.tables.named.catalog import SETS, NamedSet
from swarmids.tables.named.store import locate
from swarmids.tables.reading import scoring
from swarmids.tables.reading.inputs import Inputs, named, rereadable
from swarmids.tables.reading.label_columns import listing
from swarmids.tables.reading.training import read_training
from swarmids.tables.records import Dataset, ReadOptions, Records, Target
from swarmids.traffic.inputs.files import flow_files
from swarmids.traffic.model import records as flows

log = logging.getLogger(__name__)

Source = str | Path


def load_dataset(
    name_or_path: Source | Sequence[Source],
    target: Target = "binary",
    *,
    test: Source | Sequence[Source] = (),
    label: str | None = None,
    normal: str | int | None = None,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
) -> Dataset:
    """Read a named data set, or files, as the command does with the options of the same names.

    `data.train.X` and `data.train.y` are Polars objects. So are those of `data.test`, which is
    None where there is neither an official test split nor a `test`.
    """

    def several(values: Source | Sequence[Source]) -> Sequence[Source]:
        return [values] if isinstance(values, str | Path) else values

    ignored, kept = (tuple(map(str, several(names))) for names in (ignore, keep))
    options = ReadOptions(label, None if normal is None else str(normal), ignored, kept, target)
    return read_dataset(several(name_or_path), options, several(test))


def read_dataset(
    sources: Sequence[Source],
    options: ReadOptions,
    test: Sequence[Source] = (),
    *,
    need_labels: bool = True,
) -> Dataset:
    """Training records, and those of `test` or else of a named set's official test split.

    Tables always need labels. Flow logs do only with `need_labels`.
    """
    if options.target not in get_args(Target):
        raise unknown_name("target", options.target, get_args(Target))
    sets = [found for source in sources if (found := _named_set(source))]
    for found in sets:
        log.info("The data set is by %s. Terms: %s.", found.credit, found.terms)
    paths = _files(sources, for_test=False)
    test = test or [source for source in sources if (found := _named_set(source)) and found.test]
    if test:  # a missing test file is reported before the long read
        _files(test, for_test=True)
    with rereadable(paths) as inputs:
        if _are_flows(inputs):
            train = flows.read_flow_records(list(inputs), options, need_labels=need_labels)
        else:
            train = read_training(inputs, options, _title(sources))
    if not test:
        return Dataset(train)
    classes = (
        train.labels["category" if train.target == "category" else "attack"].unique().to_list()
    )
    blocks = stream_records(test, learn_columns(train.X), train.options, classes)
    return Dataset(train, replace(scoring.gathered(blocks), excluded=train.excluded))


def stream_features(
    sources: Sequence[Source], columns: Sequence[Column], *, marked: bool = False
) -> Iterator[pl.DataFrame]:
    """Just these columns, one row for each record and in order. A name means its test split.

    If `marked`, a block with records that cannot be read has the column `UNREADABLE` too.
    """
    with _streamable(_files(sources, for_test=True), columns) as inputs:
        if _are_flows(inputs):
            yield from flows.stream_flow_features(list(inputs), columns)
        else:
            yield from scoring.feature_blocks(inputs, columns, marked)


def stream_marked_tables(
    sources: Sequence[Source], columns: Sequence[Column], options: ReadOptions
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Readable records of tables that may lack labels, and the `file` and `normal` of each."""
    with _streamable(_files(sources, for_test=True), columns) as inputs:
        if _are_flows(inputs):
            raise InputError(f"{_title(sources)} holds flows, but the model is one for tables.")
        yield from scoring.blocks_with_marks(inputs, columns, options)


def stream_records(
    sources: Sequence[Source],
    columns: Sequence[Column],
    options: ReadOptions,
    classes: Sequence[str] = (),
    *,
    label_required: bool = False,
) -> Iterator[Records]:
    """As `stream_features`, with labels, which are spelt as in `classes` where they are there.

    A table that lacks the column `options.label` gives its evident one, unless `label_required`.
    """
    with _streamable(_files(sources, for_test=True), columns) as inputs:
        if _are_flows(inputs):
            yield from flows.stream_flow_records(list(inputs), columns, options)
        else:
            title = _title(sources)
            yield from scoring.record_blocks(
                inputs, columns, options, title, classes, label_required
            )


def _streamable(paths: list[Path], columns: Sequence[Column]) -> AbstractContextManager[Inputs]:
    """A table is read from a pipe as it comes. What may be a flow log must be looked into first."""
    if any(map(is_pipe, paths)):
        from swarmids.traffic.model.features import FEATURES  # brings in Numba

        if all(column.name in FEATURES for column in columns):
            return rereadable(paths)
    return nullcontext(named(paths))


def _named_set(source: Source) -> NamedSet | None:
    """A file of the same name wins over a set; a folder does not, since sets are kept in such."""
    found = SETS.get(str(source).lower().replace("_", "-"))
    return None if found is None or Path(source).is_file() else found


def _files(sources: Sequence[Source], *, for_test: bool) -> list[Path]:
    if not sources:
        raise InputError("No records were given. Name a file, a folder or a data set.")
    paths: dict[Path, Path] = {}
    for source in sources:
        path = Path(source).expanduser()
        if found := _named_set(source):
            path = locate(found, found.test if for_test and found.test else found.train)
        elif not source or (path != STDIN and not path.exists()):
            raise InputError(
                f"There is no file or folder {str(source)!r}. Check the path, or name a data "
                f"set: {', '.join(SETS)}."
            )
        files = list_files(path)
        if path.is_dir() and any(map(flows.is_flow_log, files)):
            files = flow_files([path])  # a sensor's folder holds other logs too
        for file in files:
            if file.resolve() in paths:
                log.warning("%s is given twice, and is read once.", file)
            paths[file.resolve()] = file
    return list(paths.values())


def _are_flows(inputs: Inputs) -> bool:
    logs = {not is_pipe(path) and flows.is_flow_log(path): name for path, name in inputs.items()}
    if len(logs) > 1:
        raise InputError(
            f"{logs[True]} is a flow log and {logs[False]} is not. Give files of one kind."
        )
    return True in logs


def _title(sources: Sequence[Source]) -> str:
    return listing([Path(name_of(Path(source))).resolve().name for source in sources], 5)
