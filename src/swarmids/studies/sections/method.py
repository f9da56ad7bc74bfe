"""What was run, on which records, and how it departs from the paper."""

from collections.abc import Mapping, Sequence
from typing import Any

from swarmids.report.page import Block, Notes, ReportTable, Section
from swarmids.studies.datasets import StudyData
from swarmids.studies.results import Result
from swarmids.studies.sections.versions import versions_table
from swarmids.studies.specification import rate_label
from swarmids.studies.study_file import StudyFile
from swarmids.tables.records import Records


def departures(file: StudyFile) -> list[Block]:
    blocks: list[Block] = []
    if rows := _budgets(file):
        whole = "The paper's own (--full)" if file.study.printed else "With --full"
        header = ["Setting", "This run", whole]
        blocks.append(ReportTable("Budgets and samples", header, rows, left=3))
    for title, lines in (("Departures", file.study.departures), ("Notes", file.study.notes)):
        blocks += [Notes(title, lines)] * bool(lines)
    return blocks


def method_section(
    file: StudyFile, data: StudyData, results: Sequence[Result], record: Mapping[str, Any]
) -> Section:
    sets = [
        [key.name, each.train.source, str(each.train.X.width), _size(each.train), _size(each.test)]
        for key, each in data.sets.items()
    ]
    settings = [
        [key, _formatted(key, value)] for key, value in file.study.settings().items() if value
    ]
    machines = [
        [_pairs(entry["environment"]), f"{entry['runs']:,}"] for entry in record["environments"]
    ]
    methods = [
        [entry["experiment"], entry[factor], _pairs(entry["settings"]), f"{entry['runs']:,}"]
        for factor in ("optimizer", "classifier")
        for entry in record[f"{factor}s"]
    ]
    header = ["Experiment", "Method", "Settings", "Runs"]
    note = "With the defaults filled in. record.json holds the same."
    return Section(
        "What was run",
        [
            ReportTable(
                "Data", ["Name", "Source", "Features", "Records", "Test records"], sets, left=2
            ),
            versions_table(results),
            ReportTable("Machines and libraries", ["Environment", "Runs"], machines),
            ReportTable("Settings", ["Key", "Value"], settings, left=2, folded=True),
            ReportTable("Each method's settings", header, methods, 3, note, folded=True),
        ],
    )


def failure_section(failed: Sequence[Result]) -> Section:
    rows = [[result.run.describe(), result.values["error"]] for result in failed]
    return Section("Failed runs", [ReportTable("Causes", ["Run", "Error"], rows, left=2)])


def _budgets(file: StudyFile) -> list[list[str]]:
    """The settings that differ from the paper's. One that all experiments share is said once."""
    if file.full is None:
        return []
    ours, theirs = file.study.settings(), file.full.settings()
    changes: dict[tuple[str, ...], list[str]] = {}
    for key in theirs:
        # How many seeds to run is our choice, which --quick lowers, and not the paper's.
        if ours.get(key) != theirs[key] and not (file.quick and key.endswith(".seeds")):
            short = key.rpartition(".")[2] if key.startswith("experiment.") else key
            change = (short, _formatted(key, ours.get(key)), _formatted(key, theirs[key]))
            changes.setdefault(change, []).append(key)
    rows = []
    for (short, *values), keys in changes.items():
        shared = len(keys) == len(file.study.experiments())
        rows += [[key, *values] for key in ([short] if shared else keys)]
    return rows


def _formatted(key: str, value: Any) -> str:
    if key.endswith(".seeds") and value == list(range(len(value))):
        return str(len(value))
    if isinstance(value, list):
        return ", ".join(str(rate_label(item)) for item in value)
    if value is None:
        return "default" if "settings." in key else "all"
    return f"{value:,}" if type(value) is int else str(value)


def _pairs(values: Mapping[str, Any] | None) -> str:
    if values is None:
        return "not recorded"
    return ", ".join(
        f"{key} ({_pairs(value)})" if isinstance(value, dict) else f"{key} {value}"
        for key, value in values.items()
    )


def _size(records: Records | None) -> str:
    if records is None:
        return "-"
    return f"{len(records):,}" + (f" of {records.sampled_from:,}" if records.sampled_from else "")
