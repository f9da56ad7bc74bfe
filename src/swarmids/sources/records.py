"""The way in for all records: files, folders and the names of data sets."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path
from typing import get_args

import polars as pl

from swarmids.support.archive import is_archive
from swarmids.support.errors import InputError
from swarmids.support.output import expand_user
from swarmids.support.settings import unknown_name
from swarmids.tables.encoding import Column, learn_columns
from swarmids.tables.formats.files import STDIN, is_pipe, list_files, name_of
from swarmids.tables.named.catalog import SETS, NamedSet
from swarmids.tables.named.store import locate
from swarmids.tables.reading import scoring
from swarmids.tables.reading.features import find_features
from swarmids.tables.reading.inputs import Inputs, named, rereadable, tables_in, title_of
from swarmids.tables.reading.training import read_training
from swarmids.tables.records import Dataset, ReadOptions, Records, Target
from swarmids.traffic.inputs.files import is_traffic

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
    timezone: tzinfo | None = None,
) -> Dataset:
    r"""Read labelled records from files or a named data set, as ``swarmids train`` does.

    Columns that would let a model learn the data set and not the attacks, such as addresses, times
    and second labels, are left out. A table of over 50 million cells is sampled, with rare classes
    kept, and so are over 2 million flows, evenly.

    Parameters
    ----------
    name_or_path : str, path, or list of them
        Tables, labelled flow logs or folders of either. Or a name: "nsl-kdd", "nsl-kdd-20",
        "nsl-kdd-21", "kdd99", "kdd99-full", "unsw-nb15", or a small UCI set such as "iris". A named
        set is downloaded when missing, into ``$SWARMIDS_DATA`` or else your cache folder.
    target : {"binary", "category", "attack"}, default="binary"
        What `y` holds: "normal" or "attack", the attack's family, or its own name.
    test : str, path, or list of them, default=()
        Test records, in place of a named set's official split.
    label : str, default=None
        The column of labels, by name or by number from 1, unless it is evident.
    normal : str or int, default=None
        The label of normal records, unless it is evident, as "BENIGN" and 0 are.
    ignore : str or list of str, default=()
        Further columns to leave out.
    keep : str or list of str, default=()
        Columns to keep that would be left out.
    timezone : datetime.tzinfo, default=None
        The time zone of flow logs that state none.

    Returns
    -------
    dataset : Dataset
        With the records ``train`` and ``test``, which is None where there is neither `test` nor
        an official split. Each has the Polars frame ``X``, the series ``y``, and ``excluded``,
        which says why each column was left out. A sample has ``weights`` too.

    Raises
    ------
    InputError
        If the records cannot be read, or their labels are not evident.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from swarmids import load_dataset
    >>> lines = ["Source IP,Bytes,Label", "10.0.0.5,1480,BENIGN", "10.0.0.9,40,PortScan"]
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "traffic.csv").write_text("\n".join(lines))
    ...     records = load_dataset(Path(folder, "traffic.csv"), target="attack").train
    >>> records.X.columns, records.y.to_list(), list(records.excluded)
    (['Bytes'], ['normal', 'PortScan'], ['Source IP'])
    """

    def several(values: Source | Sequence[Source]) -> Sequence[Source]:
        return [values] if isinstance(values, str | Path) else values

    ignored, kept = (tuple(map(str, several(names))) for names in (ignore, keep))
    options = ReadOptions(label, None if normal is None else str(normal), ignored, kept, target)
    return read_dataset(several(name_or_path), options, several(test), timezone=timezone)


def read_dataset(
    sources: Sequence[Source],
    options: ReadOptions,
    test: Sequence[Source] = (),
    *,
    need_labels: bool = True,
    timezone: tzinfo | None = None,
) -> Dataset:
    """Training records, and those of `test` or else of a named set's official test split.

    Tables always need labels. Flow logs do only with `need_labels`.
    """
    if options.target not in get_args(Target):
        raise unknown_name("target", options.target, get_args(Target))
    sets = [found for source in sources if (found := _named_set(source))]
    for found in sets:
        log.info("The data set is by %s. Terms: %s.", found.credit, found.terms)
    paths = _paths(sources, for_test=False)
    test = test or [source for source in sources if (found := _named_set(source)) and found.test]
    if test:  # a missing test file is reported before the long read
        _paths(test, for_test=True)
    with rereadable(paths) as inputs:
        if _are_flows(inputs):
            from swarmids.traffic.model.records import Logs, read_flow_records  # brings in Numba

            logs = Logs(list(inputs), timezone)
            train = read_flow_records(logs, options, need_labels=need_labels)
        else:
            train = read_training(_tables(inputs), options, title_of(sources))
    if not test:
        return Dataset(train)
    classes = (
        train.labels["category" if train.target == "category" else "attack"].unique().to_list()
    )
    blocks = stream_records(test, learn_columns(train.X), train.options, classes, timezone=timezone)
    return Dataset(train, replace(scoring.gathered(blocks), excluded=train.excluded))


def stream_features(
    sources: Sequence[Source], columns: Sequence[Column], *, marked: bool = False
) -> Iterator[pl.DataFrame]:
    """Just these columns of tables, a row for each record, in order. A name means its test split.

    If `marked`, a block with records that cannot be read has the column `UNREADABLE` too.
    """
    with _streamable(_paths(sources, for_test=True), columns) as inputs:
        yield from scoring.feature_blocks(_only_tables(inputs, columns), columns, marked)


def stream_available_features(
    sources: Sequence[Source], needed: Sequence[Column], useful: Sequence[Column]
) -> Iterator[pl.DataFrame]:
    """As `stream_features`, marked, with those of the `useful` columns that every table has."""
    with rereadable(_paths(sources, for_test=True)) as found:
        inputs = _only_tables(found, needed)
        names = [column.name for column in useful]
        for table, _ in tables_in(inputs):
            names = list(find_features(names, table.columns))
        present = {*names, *(column.name for column in needed)}
        columns = [column for column in useful if column.name in present]
        yield from scoring.feature_blocks(inputs, columns, marked=True)


def stream_marked_tables(
    sources: Sequence[Source], columns: Sequence[Column], options: ReadOptions
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Readable records of tables that may lack labels, and the `file` and `normal` of each."""
    with _streamable(_paths(sources, for_test=True), columns) as inputs:
        yield from scoring.blocks_with_marks(_only_tables(inputs, columns), columns, options)


def stream_records(
    sources: Sequence[Source],
    columns: Sequence[Column],
    options: ReadOptions,
    classes: Sequence[str] = (),
    *,
    label_required: bool = False,
    normal_required: bool = False,
    timezone: tzinfo | None = None,
) -> Iterator[Records]:
    """Records of tables or flow logs, with labels that are spelt as in `classes` if there.

    A table that lacks the column `options.label` gives its evident one, unless `label_required`.
    Likewise evidently normal labels do in place of `options.normal`, unless `normal_required`.
    """
    with _streamable(_paths(sources, for_test=True), columns) as inputs:
        if _are_flows(inputs):
            from swarmids.traffic.model.records import Logs, stream_flow_records

            logs = Logs(list(inputs), timezone)
            yield from stream_flow_records(logs, columns, options, normal_required)
        else:
            title = title_of(sources)
            yield from scoring.record_blocks(
                _tables(inputs), columns, options, title, classes, label_required, normal_required
            )


def names_traffic(name: str) -> bool:
    """Whether an argument that may name a model is a log instead, or standard input."""
    path = expand_user(name)
    return path == STDIN or (path.exists() and not is_archive(path) and is_traffic(path))


def _streamable(paths: list[Path], columns: Sequence[Column]) -> AbstractContextManager[Inputs]:
    """A table streams from a pipe. If the model could be for flows, the pipe is saved first.

    Telling a flow log from a table takes a look at its start, which a pipe allows only once.
    """
    if any(map(is_pipe, paths)):
        from swarmids.traffic.model.features import FEATURES  # brings in Numba

        if all(column.name in FEATURES for column in columns):
            return rereadable(paths)
    return nullcontext(named(paths))


def _named_set(source: Source) -> NamedSet | None:
    """A file of the same name wins over a set. A folder does not: sets are kept in such folders."""
    found = SETS.get(str(source).lower().replace("_", "-"))
    return None if found is None or Path(source).is_file() else found


def _paths(sources: Sequence[Source], *, for_test: bool) -> list[Path]:
    """The files, folders and pipes that the sources stand for."""
    if not sources:
        raise InputError("No records were given. Name a file, a folder or a data set.")
    paths = []
    for source in sources:
        path = expand_user(source)
        if found := _named_set(source):
            path = locate(found, found.test if for_test and found.test else found.train)
        elif not source or (path != STDIN and not path.exists()):
            raise InputError(
                f"There is no file or folder {str(source)!r}. Check the path, or name a data "
                f"set: {', '.join(SETS)}."
            )
        paths.append(path)
    return paths


def _tables(inputs: Inputs) -> Inputs:
    """Each file once, with a folder's files in its place."""
    files: dict[Path, tuple[Path, str]] = {}
    for path, name in inputs.items():
        for file in list_files(path):
            if file.resolve() in files:
                log.warning("%s is given twice, and is read once.", file)
            files[file.resolve()] = file, name if file == path else name_of(file)
    return dict(files.values())


def _only_tables(inputs: Inputs, columns: Sequence[Column]) -> Inputs:
    if _are_flows(inputs):
        from swarmids.traffic.model.records import Logs, check_columns

        check_columns(logs := Logs(list(inputs)), columns)
        raise InputError(f"{logs.title} holds flows, but the model is one for tables.")
    return _tables(inputs)


def _are_flows(inputs: Inputs) -> bool:
    """A folder with any log in it is a sensor's. An empty file may be of either kind."""
    logs = {
        not is_pipe(path) and is_traffic(path): name
        for path, name in inputs.items()
        if not path.is_file() or path.stat().st_size
    }
    if len(logs) > 1:
        raise InputError(
            f"{logs[True]} is a flow log and {logs[False]} is not. Give files of one kind."
        )
    return True in logs
