"""Studies from Python."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import polars as pl

from swarmids.studies import running
from swarmids.studies.results import as_frame
from swarmids.studies.study_file import read_study
from swarmids.support.output import at_home
from swarmids.support.threads import thread_count


def run_study(
    study: str | PathLike[str] | Mapping[str, Any],
    out: str | PathLike[str],
    *,
    data: Mapping[str, Any] | None = None,
    quick: bool = False,
    full: bool = False,
    seeds: int | list[int] | None = None,
    splits: int | None = None,
    only: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """Do what `swarmids study` does, and return a row for each run.

    Parameters
    ----------
    study : a shipped study's name, a study file, or a dict with a study file's keys.
    out : the folder for the journal and the report. A study that is already there is resumed.
    data : for a data set's name, the file or files to read in its place.
    quick, full, seeds, splits, scheduler : as the command's options.
    only : for a factor such as "protocol", the value or values whose runs are to be done now.
    n_jobs : worker processes, or -1 for one a core. They import the calling script, which then
        needs an ``if __name__ == "__main__":`` guard. By default the runs are done in this process.

    Returns
    -------
    A Polars frame with the columns of `results.csv`, and `distance` if the study clusters.
    A run that failed has its cause in `error`.
    """
    source = study if isinstance(study, Mapping) else str(study)
    file = read_study(source, quick=quick, full=full, seeds=seeds, splits=splits)
    jobs = None if n_jobs in (None, 1) else thread_count(n_jobs)
    done = running.run_study(file, at_home(str(out)), _lists(data), jobs, scheduler, _lists(only))
    for warning in done.summary.warnings:
        running.log.warning("%s", warning)
    return as_frame(done.results)


def _lists(given: Mapping[str, Any] | None) -> dict[str, list[str]]:
    def several(value: Any) -> Sequence[Any]:
        return value if isinstance(value, list | tuple | range) else [value]

    return {key: list(map(str, several(value))) for key, value in (given or {}).items()}
