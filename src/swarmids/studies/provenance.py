"""Where a journal's runs come from, so that another version of swarmids can take them up.

Versions may read one file differently, so the digest of its values cannot tell that it changed.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from swarmids.studies import legacy
from swarmids.studies.datasets import StudyData
from swarmids.studies.folder import sources_of
from swarmids.studies.plan import Plan
from swarmids.studies.record import resolved
from swarmids.studies.study_file import StudyFile
from swarmids.studies.tasks import Outcome
from swarmids.tables.formats.files import list_files


class Provenance:
    def __init__(
        self,
        file: StudyFile,
        replacements: Mapping[str, Sequence[str]],
        data: StudyData,
        plan: Plan,
    ) -> None:
        self.data, self.plan = data, plan
        self.files = {
            name: [path for source in paths if source.exists() for path in list_files(source)]
            for name, paths in sources_of(file, replacements).items()
        }
        self.digests = {name: _bytes_digest(files) for name, files in self.files.items()}
        self.splits = {task: run.split for run, (task, _) in plan.runs.items()}
        self.version = version("swarmids")

    def stamp(self, key: str) -> Outcome:
        """What the journal keeps beside the outcome of this task."""
        files = self.digests[self.plan.tasks[key].data.name]
        stamp = {"swarmids": self.version, "files": files, "split": self.splits[key]}
        return stamp | {"resolved": resolved(self.plan.tasks[key])}

    def is_unchanged(self, name: str, outcomes: Mapping[str, Outcome], written: float) -> bool:
        """Whether a data set, whose values are not the journal's, is still in the same files."""
        tasks = self.plan.tasks
        of_set = [o for key, o in outcomes.items() if key in tasks and tasks[key].data.name == name]
        if self.digests.get(name) is None:
            return False
        if recorded := {outcome["files"] for outcome in of_set if "files" in outcome}:
            return self.digests[name] in recorded
        # 0.1.0 kept no digest of the files.
        is_older = legacy.is_older(self.files[name], written)
        return is_older or legacy.is_only_reread(name, self.data, self.plan, outcomes)


def _bytes_digest(files: Iterable[Path]) -> str | None:
    """None for a pipe, which cannot be read again."""
    digests = []
    for path in files:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16] if digests else None
