"""Studies from Python."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import polars as pl

from swarmids.studies import running
from swarmids.studies.export import as_frame
from swarmids.studies.study_file import read_study
from swarmids.support.output import expand_user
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
    """Run a study as `swarmids study` does, write its folder, and return a row for each run.

    Parameters
    ----------
    study : str, path-like or dict
        A shipped study's name, such as "goa-c45"; a study file; or a dict with a study file's keys.
    out : str or path-like
        The folder for the journal and the report. A study that is already there is resumed.
    data : dict of str to (path or list of paths), optional
        For a data set's name, the file or files to read in its place.
    quick : bool, default=False
        Make it a trial: at most 3,000 records, 60 evaluations, two splits and one seed.
    full : bool, default=False
        Apply the file's `[full]` table, which in a paper's study is the paper's own budget.
    seeds : int or list of int, optional
        How many seeds, counted from 0, or which, in place of the file's.
    splits : int, optional
        Run only the first so many splits of each protocol.
    only : dict of str to (value or list of values), optional
        For a factor such as "protocol" or "seed", the values whose runs are to be done now.
    scheduler : str, optional
        The address of a Dask scheduler that you trust, whose workers then do the runs.
    n_jobs : int, optional
        Worker processes, or -1 for one a core. They import the calling script, which then needs
        an ``if __name__ == "__main__":`` guard. By default the runs are done in this process.

    Returns
    -------
    polars.DataFrame
        The columns of `results.csv`, and `distance` if the study clusters. A run that failed has
        its cause in `error`.

    Raises
    ------
    InputError
        If the study or its data is wrong, or `out` holds a study of other settings or other data.

    Examples
    --------
    >>> import tempfile
    >>> import numpy as np
    >>> table = pl.DataFrame(np.random.default_rng(0).random((200, 3)), ["a", "b", "c"])
    >>> table = table.with_columns(label=np.where(table["b"] > 0.5, "scan", "normal"))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     table.write_csv(f"{folder}/site.csv")
    ...     study = {"data": f"{folder}/site.csv", "optimizers": "gwo", "classifiers": "nb"}
    ...     runs = run_study(study | {"false_alarms": "off"}, f"{folder}/out")
    >>> runs.filter(optimizer="gwo")["selected"].to_list()
    [['b']]
    """
    source = study if isinstance(study, Mapping) else str(study)
    file = read_study(source, quick=quick, full=full, seeds=seeds, splits=splits)
    jobs = None if n_jobs in (None, 1) else thread_count(n_jobs)
    done = running.run_study(
        file, expand_user(str(out)), _lists(data), jobs, scheduler, _lists(only)
    )
    for warning in done.summary.warnings:
        running.log.warning("%s", warning)
    return as_frame(done.results)


def _lists(given: Mapping[str, Any] | None) -> dict[str, list[str]]:
    def several(value: Any) -> Sequence[Any]:
        return value if isinstance(value, list | tuple | range) else [value]

    return {key: list(map(str, several(value))) for key, value in (given or {}).items()}
