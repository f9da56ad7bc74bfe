"""Filters that pick runs: `--only`, and the `where` of comparisons, claims and printed figures."""

from collections.abc import Iterable, Mapping, Sequence

from swarmids.report.measures import MEASURES
from swarmids.studies.datasets import StudyData
from swarmids.studies.plan import Plan, Run
from swarmids.studies.results import OF_A_CLASS
from swarmids.studies.specification import Study, Where
from swarmids.studies.validation import located
from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name


def check_filters(study: Study, plan: Plan, data: StudyData) -> None:
    def check(where: Where, measures: Iterable[str]) -> None:
        for factor, names in where.items():
            known = dict.fromkeys(getattr(run, factor) for run in plan.runs)
            for name in names:
                # A replaced set has no official split, which is no mistake of the file's.
                if name not in known and not (data.replaced and name == "official"):
                    raise unknown_name(factor, name, filter(None, known))
        if not data.replaced and not any(run.matches(where) for run in plan.runs):
            raise InputError("No run has all that `where` names. Name less.")
        for measure in measures:
            if measure not in MEASURES:
                raise unknown_name("measure", measure, MEASURES)

    # A file that stands in for a set may lack a class, which is no mistake of the study's.
    classes = set() if data.replaced else _classes(data)

    def check_class(name: str | None) -> None:
        if classes and name and name.lower() not in classes:
            raise unknown_name("class", name, sorted(classes))

    for number, comparison in enumerate(study.comparison, 1):
        with located(f"comparison[{number}]"):
            check(comparison.where, [comparison.measure])
            check({comparison.of: [comparison.against]} if comparison.against else {}, [])
            check_class(comparison.of_class)
            if comparison.of_class and comparison.measure not in OF_A_CLASS:
                raise unknown_name("measure of a class", comparison.measure, OF_A_CLASS)
    for number, claim in enumerate(study.claim, 1):
        with located(f"claim[{number}]"):
            check(claim.where, [claim.measure])
            check(claim.against, [])
    for number, printed in enumerate(study.printed, 1):
        with located(f"printed[{number}]"):
            check(printed.where, printed.figures)
            check_class(printed.of_class)
            for measure, value in printed.figures.items():
                if MEASURES[measure].is_rate and not 0 <= value <= 1:
                    raise InputError(f"{measure} is a fraction, as 0.99 for 99%, not {value}.")


def chosen_runs(plan: Plan, only: Mapping[str, Sequence[str]]) -> list[Run]:
    """The runs that have, for each factor in `only`, one of its names."""
    for factor, names in only.items():
        if factor not in Run._fields:
            raise unknown_name("factor", factor, Run._fields)
        known = dict.fromkeys(str(getattr(run, factor)) for run in plan.runs)
        for name in names:
            if name not in known:
                raise unknown_name(factor, name, filter(None, known))
    runs = [run for run in plan.runs if all(str(getattr(run, f)) in only[f] for f in only)]
    if not runs:
        raise InputError("No run has all that is named. Name less.")
    return runs


def _classes(data: StudyData) -> set[str]:
    parts = [
        records
        for dataset in data.sets.values()
        for records in (dataset.train, dataset.test)
        if records
    ]
    labels = (names for records in parts for names in (records.y, records.labels["category"]))
    return {name.lower() for names in labels for name in names.unique()}
