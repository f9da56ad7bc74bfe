"""The warnings with which a study's report opens."""

from collections.abc import Iterator, Sequence

from swarmids.sources.kinds import kind_of
from swarmids.studies.datasets import StudyData
from swarmids.studies.results import Result
from swarmids.studies.specification import CLUSTERING
from swarmids.studies.study_file import StudyFile
from swarmids.tables.caveats import caveats


def study_warnings(file: StudyFile, data: StudyData, results: Sequence[Result]) -> list[str]:
    failed = sum(result.failed for result in results)
    warnings = [f"Runs that failed: {failed:,}. No figure counts them."] * bool(failed)
    if file.quick:
        warnings.append(
            "This is a quick run on small samples and budgets. Do not cite its figures."
        )
    flows = {
        key.name
        for key, dataset in data.sets.items()
        if kind_of(dataset.train.layout).with_simulated
    }
    if on_flows := [result for result in results if result.run.data in flows]:
        early = any(result.is_legacy for result in results)
        unless = "" if early else ", unless an attack type is left out"
        warnings.append(
            "As in swarmids train, detectors for flow logs also learn from simulated healthy hosts "
            f"and, for attack or not, simulated scans{unless}. "
            "No simulated flow of ours is scored."
        )
    if {each.run.protocol for each in on_flows if each.is_legacy} & {
        "k-fold",
        "leave-one-attack-out",
    }:
        warnings.append(
            "Runs of swarmids 0.1.0 split flow logs at random, which flatters a detector, since "
            "neighbouring flows share their windows. Trust their holdout and leave-one-file-out."
        )
    return [*warnings, *dict.fromkeys([*data.replaced.values(), *_caveats(data, results)])]


def _caveats(data: StudyData, results: Sequence[Result]) -> Iterator[str]:
    """For each data set that detectors were scored on, what `swarmids inspect` warns of."""
    runs = [result.run for result in results if result.run.experiment != CLUSTERING]
    for key, dataset in data.sets.items():
        protocols = {run.protocol for run in runs if run.data == key.name}
        test = dataset.test if "official" in protocols else None
        if protocols and (sentences := caveats(dataset.train, test)):
            yield f"{key.name}: {' '.join(sentences)}"
