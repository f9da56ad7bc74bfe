"""A study's folder: no result replaces an input, and one study at a time writes to it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from swarmids.studies.datasets import resolve_source
from swarmids.studies.study_file import StudyFile
from swarmids.support.errors import InputError
from swarmids.support.output import check_no_overwrite, expand_user
from swarmids.support.own_files import JOURNAL, LOCK, STUDY_FILES, STUDY_FOLDERS
from swarmids.tables.named.store import with_set_files

_ENDINGS = {"tables": (".md", ".tex"), "charts": (".svg", ".pdf", ".csv")}


def check_folder(folder: Path, file: StudyFile, replacements: Mapping[str, Sequence[str]]) -> None:
    """Refuse a folder in which the study would write over its inputs, or over others' files."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    written = [folder / name for name in STUDY_FILES]
    for name in STUDY_FOLDERS:
        written += (p for p in (folder / name).glob("*") if p.suffix in _ENDINGS[name])
    sources = (path for paths in sources_of(file, replacements).values() for path in paths)
    check_no_overwrite(written, [file.path, *sources])
    names = (name for name in (*STUDY_FILES, *STUDY_FOLDERS) if name != LOCK)
    foreign = [name for name in names if (folder / name).exists()]
    if foreign and not (folder / JOURNAL).exists():
        raise InputError(
            f"{folder / foreign[0]} is not from a study, and would be written to. "
            "Give --out another folder."
        )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder for this study. The system releases the lock when the process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK, blocking=False).acquire()
    except Timeout:
        raise InputError(
            f"Another study is writing to {folder}. Wait for it, or give --out another folder."
        ) from None
    with lock:
        yield


def sources_of(file: StudyFile, replacements: Mapping[str, Sequence[str]]) -> dict[str, list[Path]]:
    """The files and folders of each data set."""

    def paths(entry: str) -> Iterator[Path]:
        for source in replacements.get(entry) or [resolve_source(file.path, entry)]:
            # A named set means its stored files, even if a folder here happens to have its name.
            _, *of_set = with_set_files([source])
            yield from map(
                expand_user, of_set if of_set and not Path(source).is_file() else [source]
            )

    study, found = file.study, {}
    scored = [name for experiment in study.experiments().values() for name in experiment.data]
    for name in (*scored, *(study.clustering.data if study.clustering else ())):
        spec = study.dataset_of(name)
        entries = [*([name] if name in replacements else spec.source), *spec.test]
        found[name] = [path for entry in entries for path in paths(entry)]
    return found
