"""Which version of swarmids ran which runs, where one has taken up another's study."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version

from swarmids.report.page import ReportTable, Section
from swarmids.studies.datasets import StudyData
from swarmids.studies.plan import Run
from swarmids.studies.results import Result, grouped, matching
from swarmids.studies.sections.captions import listed
from swarmids.studies.sections.experiments import experiment_sections
from swarmids.studies.sections.palette import Palette

MAX_LISTED = 8


def version_warnings(
    results: Sequence[Result], unpaired: Sequence[Result], reread: Sequence[str], data: StudyData
) -> list[str]:
    warnings = []
    groups = _by_version(results)
    if groups.keys() - {version("swarmids")}:
        counts = [f"{len(runs):,} by swarmids {name}" for name, runs in groups.items()]
        warnings.append(f"The runs are shown as they were measured: {listed(counts)}.")
    if any(result.is_legacy and result.values["sampled"] for result in results):
        warnings.append(
            "The earlier runs did not weigh their samples, so rare attacks count for too much in "
            "them. To measure them anew, give --out another folder."
        )
    if any(
        result.is_legacy and result.run.protocol == "leave-one-attack-out" for result in results
    ):
        warnings.append(
            "The earlier runs scored a left-out attack type beside only a share of the normal "
            "records, which raises their precision."
        )
    if reread:
        warnings.append(
            f"The records of {listed(reread)} are not read as they were when the study began. "
            "Each run's figures are of the records that it saw."
        )
    for name, records in {key.name: dataset.train for key, dataset in data.sets.items()}.items():
        runs = matching(results, {"data": [name]})
        used = {column for result in runs for column in result.values.get("selected", ())}
        if gone := [f"{c} ({reason})" for c, reason in records.excluded.items() if c in used]:
            warnings.append(
                f"Earlier runs on {name} used columns that are now left out, so do not trust "
                f"their figures: {listed(gone)}."
            )
    if unpaired:
        warnings.append(
            f"{len(unpaired):,} runs are shown apart, and are in no ranking, test or claim: two "
            "versions shared their split and seed, and did not draw the same records. For a whole "
            "comparison, give --out another folder."
        )
    return warnings


def unpaired_sections(unpaired: Sequence[Result], palette: Palette) -> list[Section]:
    sections = []
    for name, runs in _by_version(unpaired).items():
        # One version may also have drawn a split in two ways. Each way gets its own section.
        seen: dict[Run, list[str | None]] = {}
        kinds: dict[int, list[Result]] = {}
        for result in runs:
            digests = seen.setdefault(result.block, [])
            if (digest := result.values.get("split_digest")) not in digests:
                digests.append(digest)
            kinds.setdefault(digests.index(digest), []).append(result)
        for alike in kinds.values():
            sections += experiment_sections(alike, palette, f", apart: by swarmids {name}")
    return sections


def versions_table(results: Sequence[Result]) -> ReportTable:
    rows = [
        [
            name,
            *(_values(runs, factor) for factor in ("data", "seed", "optimizer")),
            f"{len(runs):,}",
        ]
        for name, runs in _by_version(results).items()
    ]
    header = ["swarmids", "Data", "Seeds", "Optimizers", "Runs"]
    note = "The runs that finished. results.csv has each one's version, and a digest of its split."
    return ReportTable("Versions", header, rows, 4, note)


def _by_version(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        if not result.failed:
            name = result.values["swarmids"] + " (earlier splits)" * result.is_legacy
            groups.setdefault(name, []).append(result)
    return groups


def _values(runs: Sequence[Result], factor: str) -> str:
    names = [str(name) for (name,) in grouped(runs, factor)]
    return ", ".join(names) if len(names) <= MAX_LISTED else f"{len(names):,} of them"
