"""Taking up a study folder of swarmids 0.1.0, whose journal recorded less than today's does."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import polars as pl

from swarmids.sources.kinds import kind_of
from swarmids.studies.datasets import DataKey, StudyData
from swarmids.studies.plan import Plan
from swarmids.studies.results import UNCERTAIN, Result
from swarmids.studies.tasks import Outcome
from swarmids.tables.layouts.bot_iot import BOT_IOT
from swarmids.tables.layouts.cic_ddos import CIC_DDOS
from swarmids.tables.layouts.ciciot import CICIOT
from swarmids.tables.reading.features import source_of
from swarmids.tables.reading.leaks import leak_by_name
from swarmids.tables.reading.schema import IGNORED
from swarmids.tables.records import Records

_COPY_TOLERANCE = 1.0  # seconds by which a file that was copied with the journal may seem newer
_LATER_LAYOUTS = {layout.name for layout in (BOT_IOT, CIC_DDOS, CICIOT)}  # unknown to 0.1.0


def is_older(files: Iterable[Path], written: float) -> bool:
    """Whether no file has changed since the journal was `written`."""
    return all(path.stat().st_mtime <= written + _COPY_TOLERANCE for path in files)


def is_only_reread(name: str, data: StudyData, plan: Plan, outcomes: Mapping[str, Outcome]) -> bool:
    """Whether our newer readers, and not other files, explain why a set's values have changed.

    They do if a column that was used is now left out, or if the table has something that is now
    read differently and there are as many records as before.
    """
    sets = {key: each.train for key, each in data.sets.items() if key.name == name}
    records = next(iter(sets.values()))
    searches = (outcomes.get(key, {}) for key, task in plan.tasks.items() if task.data in sets)
    used = {column for each in searches for column in each.get("search", {}).get("selected", ())}
    if used & records.excluded.keys():
        return True
    if kind_of(records.layout).own_features:
        return used != set(records.X.columns) or _has_as_many(sets, plan, outcomes)
    return _may_read_differently(records) and _has_as_many(sets, plan, outcomes)


def with_split_names(
    results: list[Result], data: StudyData, plan: Plan, folder: Path, reread: Sequence[str]
) -> list[Result]:
    """The results, with the attack types that 0.1.0 left out under their right names.

    Its journal only numbers them, commonest first, and another reading or sample may change that
    order. Its results.csv has the names, beside times that tell the runs apart.
    """
    names = _splits_by_time(folder / "results.csv")

    def renamed(result: Result) -> Result:
        run, values = result
        if run.protocol != "leave-one-attack-out" or not result.is_legacy:
            return result
        if run.data not in reread and not values["sampled"]:
            return result
        if (name := names.get(str(values["fit_seconds"]))) is None:
            records = data.sets[plan.tasks[plan.runs[run][0]].data].train
            scored = sum(family["rows"] for family in values["families"].values())
            as_many = (records.labels["attack"] == run.split).sum() == scored
            name = run.split if as_many else UNCERTAIN + run.split
        return Result(run._replace(split=name), values)

    return list(map(renamed, results))


def _has_as_many(
    sets: Mapping[DataKey, Records], plan: Plan, outcomes: Mapping[str, Outcome]
) -> bool:
    """Whether the runs that counted all of a set's records found as many as there are now."""
    for run, (key, fit) in plan.runs.items():
        records, outcome = sets.get(plan.tasks[key].data), outcomes.get(key, {})
        scored = outcome.get("fits", {}).get(fit, {}).get("test_rows")
        if records is not None and scored and run.protocol != "leave-one-attack-out":
            then = outcome["search"]["train_rows"] + scored * (run.protocol != "official")
            now = range(len(records), len(records) + records.unlabelled + 1)
            if not records.sampled_from and then not in now:
                return False
    return True


def _may_read_differently(records: Records) -> bool:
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
