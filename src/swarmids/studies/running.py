"""The whole job of `swarmids study`: check, do what is left to do, and report."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from swarmids.studies.datasets import load_data
from swarmids.studies.filters import check_filters, chosen_runs
from swarmids.studies.folder import check_folder, locked
from swarmids.studies.legacy import with_split_names
from swarmids.studies.local import execute_in_process, execute_in_workers
from swarmids.studies.plan import Plan, plan_study
from swarmids.studies.provenance import Provenance
from swarmids.studies.reporting import Summary, write_results
from swarmids.studies.results import Result, gather
from swarmids.studies.storage import open_storage
from swarmids.studies.study_file import StudyFile
from swarmids.studies.tasks import Outcome, RefitTask, SelectionTask, StudyTask
from swarmids.studies.validation import located
from swarmids.support.progress import track

log = logging.getLogger(__name__)


class Finished(NamedTuple):
    results: list[Result]
    resumed: int  # the runs that the journal already held
    warnings: list[str]  # of the runs
    summary: Summary


def run_study(
    file: StudyFile,
    folder: Path,
    replacements: Mapping[str, Sequence[str]],
    jobs: int | None,
    scheduler: str | None = None,
    only: Mapping[str, Sequence[str]] | None = None,
) -> Finished:
    """`replacements` names the files that stand in for data sets, and `only` the runs to do now.

    Without `jobs` or a `scheduler`, they are done in this process.
    """
    check_folder(folder, file, replacements)
    data = load_data(file, replacements)
    with located(file.path):
        plan = plan_study(file.study, data)
        check_filters(file.study, plan, data)
    with located("--only"):
        wanted = chosen_runs(plan, only or {})
    with ExitStack() as stack:
        execute: Any = partial(execute_in_workers, jobs=jobs) if jobs else execute_in_process
        if scheduler is not None:
            from swarmids.studies import cluster

            client = stack.enter_context(cluster.connected(scheduler))
            execute = partial(cluster.execute_on_cluster, client=client, folder=folder)
        stack.enter_context(locked(folder))
        provenance = Provenance(file, replacements, data, plan)
        storage = stack.enter_context(
            open_storage(folder, file.study.settings(), data.digests, provenance.is_unchanged)
        )
        # Runs that an earlier command did stay in the report, though `only` leaves them out.
        reported = {*wanted, *(run for run, keys in plan.runs.items() if storage.was_tried(*keys))}
        whole, plan = plan, plan.part(run for run in plan.runs if run in reported)
        undone = [run for run in wanted if not storage.is_done(*plan.runs[run])]
        left = {
            key: _remaining(plan.tasks[key], storage.outcomes.get(key))
            for key in plan.part(undone).tasks
        }
        resumed = len(plan.runs) - len(undone)
        log.info(f"{len(plan.runs):,} runs, of which {resumed:,} are already in the journal.")
        if left:
            with track("Runs", len(left)) as advance, closing(execute(left, data.sets)) as outcomes:
                for key, outcome in outcomes:
                    storage.add(key, _to_store(left[key], outcome | provenance.stamp(key)))
                    advance(1)
        warnings = _warnings(whole, plan, storage.outcomes)
        results = gather(plan, storage.outcomes, data)
        results = with_split_names(results, data, plan, folder, storage.reread)
        to_do = len(whole.runs) - len(plan.runs)
        summary = write_results(folder, file, data, results, warnings, storage.reread, to_do)
        return Finished(results, resumed, warnings, summary)


def _warnings(whole: Plan, reported: Plan, outcomes: Mapping[str, Outcome]) -> list[str]:
    """What the reported tasks logged, after a note on stored tasks that the study no longer has."""
    logged = (text for key in reported.tasks for text in outcomes[key].get("warnings", ()))
    warnings = list(dict.fromkeys(logged))
    if unused := len(outcomes.keys() - whole.tasks.keys()):
        cause = "are of splits that are no longer made"
        if any(task.code for task in whole.tasks.values()):
            cause += ", or of your code as it was"
        warnings.insert(0, f"{unused:,} searches in the journal {cause}.")
    return warnings


def _remaining(task: StudyTask, earlier: Outcome | None) -> StudyTask:
    """What is left of a task: a search that finished is not run again for a new classifier."""
    if isinstance(task, SelectionTask) and earlier and "search" in earlier:
        return RefitTask(**vars(task), earlier=earlier)
    return task


def _to_store(task: StudyTask, outcome: Outcome) -> Outcome:
    """The outcome for the journal, where a lost worker must not undo the runs that had finished."""
    if not isinstance(task, RefitTask) or "error" not in outcome:
        return outcome
    lost = {fit: {"error": outcome["error"]} for fit in task.fits}
    return task.earlier | {"fits": lost | task.earlier["fits"]}
