"""The whole job of `swarmids study`: check, do what is left to do, and report."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from swarmids.studies import journal
from swarmids.studies.datasets import load_data
from swarmids.studies.folder import check_folder, claimed
from swarmids.studies.local import perform_locally
from swarmids.studies.mistakes import located
from swarmids.studies.origins import Origins
from swarmids.studies.plan import plan_study
from swarmids.studies.references import check_references
from swarmids.studies.reporting import Summary, write_results
from swarmids.studies.results import Result, gather
from swarmids.studies.study_file import StudyFile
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
    jobs: int,
    scheduler: str | None = None,
) -> Finished:
    """`replacements` names the files that stand in for data sets."""
    check_folder(folder, file, replacements)
    data = load_data(file, replacements)
    with located(file.path):
        plan = plan_study(file.study, data)
        check_references(file.study, plan, data)
    with ExitStack() as stack:
        perform = partial(perform_locally, jobs=jobs)
        if scheduler is not None:
            from swarmids.studies import cluster

            client = stack.enter_context(cluster.connected(scheduler))
            perform = partial(cluster.perform_on_cluster, client=client, folder=folder)
        stack.enter_context(claimed(folder))
        origins = Origins(file, replacements, data, plan)
        kept = stack.enter_context(
            journal.opened(folder, file.study.settings(), data.digests, origins.is_unchanged)
        )
        left = {
            key: task
            for key, task in plan.tasks.items()
            if not kept.is_done(key, getattr(task, "fits", ()))
        }
        resumed = sum(task not in left for task, _ in plan.runs.values())
        log.info(f"{len(plan.runs):,} runs, of which {resumed:,} are already in the journal.")
        if left:
            with track("Runs", len(left)) as advance, closing(perform(left, data.sets)) as outcomes:
                for key, outcome in outcomes:
                    kept.add(key, outcome | origins.stamp(key))
                    advance(1)
        said = (text for key in plan.tasks for text in kept.outcomes[key].get("warnings", ()))
        heard = list(dict.fromkeys(said))
        if unused := len(kept.outcomes.keys() - plan.tasks.keys()):
            heard.insert(
                0, f"{unused:,} searches in the journal are of splits that are no longer made."
            )
        results = origins.with_earlier_names(gather(plan, kept.outcomes, data), folder, kept.reread)
        summary = write_results(folder, file, data, results, heard, kept.reread)
        return Finished(results, resumed, heard, summary)
