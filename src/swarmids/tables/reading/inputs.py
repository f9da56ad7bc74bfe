"""The tables in a list of files, each with its layout."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from swarmids.tables.formats.files import CHUNK_BYTES, is_pipe, name_of, opened, spooled
from swarmids.tables.formats.forms import open_tables
from swarmids.tables.formats.table import Table
from swarmids.tables.layouts.layout import Layout
from swarmids.tables.layouts.registry import recognise
from swarmids.tables.reading.label_columns import listing
from swarmids.tables.reading.named_files import labelled_by_name

Inputs = Mapping[Path, str]  # each file, and its name in messages


def named(paths: Sequence[Path]) -> Inputs:
    return {path: name_of(path) for path in paths}


def title_of(sources: Sequence[str | Path]) -> str:
    return listing([Path(name_of(Path(source))).resolve().name for source in sources], 5)


def tables_in(inputs: Inputs) -> Iterator[tuple[Table, Layout | None]]:
    for path, name in inputs.items():
        for table, layout in map(recognise, open_tables(path, name)):
            yield labelled_by_name(table, layout), layout


@contextmanager
def rereadable(paths: Sequence[Path]) -> Iterator[Inputs]:
    """The files, with a copy on disk in the place of each pipe."""
    with ExitStack() as copies:
        inputs = {}
        for path, name in named(paths).items():
            if is_pipe(path):
                with opened(path) as pipe:
                    path = copies.enter_context(spooled(iter(partial(pipe.read, CHUNK_BYTES), b"")))
            inputs[path] = name
        yield inputs
