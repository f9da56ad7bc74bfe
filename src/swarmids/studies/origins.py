"""Where a journal's runs come from, so that another version of swarmids can take them up.

Versions may read one file differently, so the digest of its values cannot tell that it changed.
"""

import csv
import hashlib
from collections.abc import Container, Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import polars as pl

from swarmids.sources.kinds import kind_of
from swarmids.studies.datasets import DataKey, StudyData
from swarmids.studies.folder import sources_of
from swarmids.studies.plan import Plan
from swarmids.studies.record import resolved
from swarmids.studies.results import DOUBT, Result
from swarmids.studies.study_file import StudyFile
from swarmids.studies.tasks import Outcome
from swarmids.tables.formats.files import list_files
from swarmids.tables.layouts.bot_iot import BOT_IOT
from swarmids.tables.layouts.cic_ddos import CIC_DDOS
from swarmids.tables.layouts.ciciot import CICIOT
from swarmids.tables.reading.features import source_of
from swarmids.tables.reading.leaks import leak_by_name
from swarmids.tables.reading.survey import IGNORED
from swarmids.tables.records import Records

_COPYING = 1.0  # seconds by which a file may seem the newer, when it was copied with the journal
_LATER_LAYOUTS = {layout.name for layout in (BOT_IOT, CIC_DDOS, CICIOT)}  # than 0.1.0


class Origins:
    def __init__(
        self,
        file: StudyFile,
        replacements: Mapping[str, Sequence[str]],
        data: StudyData,
        plan: Plan,
    ) -> None:
        self.data, self.plan = data, plan
        self.files = {
            name: [path for own in paths if own.exists() for path in list_files(own)]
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
        own = [o for key, o in outcomes.items() if key in tasks and tasks[key].data.name == name]
        if self.digests.get(name) is None:
            return False
        if recorded := {outcome["files"] for outcome in own if "files" in outcome}:
            return self.digests[name] in recorded
        # 0.1.0 kept no digest of the files. They are trusted if they are older than its journal,
        # or if this version has cause to read them in another way and finds as many records.
        if all(path.stat().st_mtime <= written + _COPYING for path in self.files[name]):
            return True
        used = {column for o in own for column in o.get("search", {}).get("selected", ())}
        sets = {key: each.train for key, each in self.data.sets.items() if key.name == name}
        records = next(iter(sets.values()))
        if used & records.excluded.keys():
            return True
        if kind_of(records.layout).own_features:
            return used != set(records.X.columns) or self._has_as_many(sets, outcomes)
        return _is_read_anew(records) and self._has_as_many(sets, outcomes)

    def _has_as_many(self, keys: Container[DataKey], outcomes: Mapping[str, Outcome]) -> bool:
        """Whether the runs that counted all of a set's records found as many as there are now."""
        for run, (key, fit) in self.plan.runs.items():
            data, outcome = self.plan.tasks[key].data, outcomes.get(key, {})
            scored = outcome.get("fits", {}).get(fit, {}).get("test_rows")
            if data in keys and scored and run.protocol != "leave-one-attack-out":
                records = self.data.sets[data].train
                then = outcome["search"]["train_rows"] + scored * (run.protocol != "official")
                now = range(len(records), len(records) + records.unlabelled + 1)
                if not records.sampled_from and then not in now:
                    return False
        return True

    def with_earlier_names(
        self, results: list[Result], folder: Path, reread: Sequence[str]
    ) -> list[Result]:
        """The results, with the attack types that 0.1.0 left out under their right names.

        Its journal only numbers them, commonest first, and another reading or sample may change
        that order. Its results.csv has the names, beside times that tell the runs apart.
        """
        names = _splits_by_time(folder / "results.csv")

        def renamed(result: Result) -> Result:
            run, values = result
            if run.protocol != "leave-one-attack-out" or not result.is_early:
                return result
            if run.data not in reread and not values["sampled"]:
                return result
            if (name := names.get(str(values["fit_seconds"]))) is None:
                records = self.data.sets[self.plan.tasks[self.plan.runs[run][0]].data].train
                scored = sum(own["rows"] for own in values["families"].values())
                as_many = (records.labels["attack"] == run.split).sum() == scored
                name = run.split if as_many else DOUBT + run.split
            return Result(run._replace(split=name), values)

        return list(map(renamed, results))


def _is_read_anew(records: Records) -> bool:
    """Whether the table has something that 0.1.0 may have read in another way."""
    names = [*records.X.columns, *records.labels["attack"].unique()]
    names += [v for c in records.X if c.dtype == pl.String for v in c.drop_nulls().unique()]
    return (
        any(why != IGNORED and not leak_by_name(c) for c, why in records.excluded.items())
        or any(source_of(name) != name for name in records.X.columns)
        or not all(name.isascii() for name in names)  # it may have taken another code page
        or bool(records.unlabelled or records.sampled_from)
        or records.layout in _LATER_LAYOUTS
    )


def _splits_by_time(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        return {row.get("fit_seconds", ""): row.get("split", "") for row in csv.DictReader(file)}


def _bytes_digest(files: Iterable[Path]) -> str | None:
    """None for a pipe, which cannot be read again."""
    digests = []
    for path in files:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16] if digests else None
