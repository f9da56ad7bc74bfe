"""From a study to its runs, in a fixed order, and to the tasks that they share."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from swarmids.selection.subsets import SearchPlan
from swarmids.sources.kinds import Kind, kind_of
from swarmids.studies.datasets import DataKey, StudyData
from swarmids.studies.protocols import Partition, split_names
from swarmids.studies.specification import (
    BASELINES,
    CLUSTERING,
    Experiment,
    Study,
    Where,
    rate_label,
)
from swarmids.studies.tasks import ClusteringTask, Fit, SelectionTask, StudyTask, fingerprint
from swarmids.studies.validation import key_of, located
from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name

MAX_RUNS = 200_000


class Run(NamedTuple):
    """A row of the results."""

    experiment: str
    data: str
    protocol: str
    split: str
    seed: int
    optimizer: str
    classifier: str = ""
    false_alarms: str = ""

    def describe(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self._asdict().items() if value != "")

    def matches(self, where: Where) -> bool:
        return all(getattr(self, factor) in values for factor, values in where.items())


class Plan(NamedTuple):
    runs: dict[Run, tuple[str, str]]  # the keys of each run's task, and of its fit in that task
    tasks: dict[str, StudyTask]

    def part(self, runs: Iterable[Run]) -> "Plan":
        """The plan of these runs alone."""
        part = Plan({run: self.runs[run] for run in runs}, {})
        for key, fit in part.runs.values():
            task = self.tasks[key]
            if isinstance(task, SelectionTask):
                fits = getattr(part.tasks.get(key), "fits", {}) | {fit: task.fits[fit]}
                task = replace(task, fits=fits)
            part.tasks[key] = task
        return part


def plan_study(study: Study, data: StudyData) -> Plan:
    plan = Plan({}, {})
    code: dict[str, str] = {}  # all tasks share it, so a worker is checked for all the code
    for name, experiment in study.experiments().items():
        for run, task in _searches(study, name, experiment, data):
            key = fingerprint(task, code)
            shared = plan.tasks.setdefault(key, replace(task, code=code))
            assert isinstance(shared, SelectionTask)
            kind = kind_of(data.sets[task.data].train.layout)
            for label, fit in _fits(study, experiment, kind):
                shared.fits[fit_key := fingerprint(fit, code)] = fit
                row = run._replace(classifier=label, false_alarms=rate_label(fit.false_alarms))
                plan.runs[row] = key, fit_key
            _check_size(plan)
    for run, clustering in _clusterings(study):
        plan.tasks[key := fingerprint(clustering, code)] = replace(clustering, code=code)
        plan.runs[run] = key, ""
        _check_size(plan)
    return plan


def _fits(study: Study, experiment: Experiment, kind: Kind) -> Iterator[tuple[str, Fit]]:
    """Each classifier at each rate, with the defaults that `swarmids train` has for such data."""
    for label in experiment.classifiers:
        name, settings = study.classifier_of(label)
        config = kind.config(classifier=name, classifier_settings=settings)
        for rate in experiment.false_alarms or [config.false_alarms]:
            yield label, Fit(name, config.classifier_settings, rate)


def _searches(
    study: Study, name: str, experiment: Experiment, data: StudyData
) -> Iterator[tuple[Run, SelectionTask]]:
    listed = [label.lower() for label in experiment.optimizers]
    labels = [*experiment.optimizers, *(rival for rival in BASELINES if rival not in listed)]
    columns = {n: data.sets[DataKey(n, experiment.rows)].train.X.columns for n in experiment.data}
    known = dict.fromkeys(column for of_set in columns.values() for column in of_set)
    for feature in experiment.feature_costs:
        if feature not in known:
            with located(key_of(study, name, "feature_costs")):
                raise unknown_name("feature", feature, known)
    for data_name in experiment.data:
        key = DataKey(data_name, experiment.rows)
        if (experiment.features or 0) > (width := len(columns[data_name])):
            raise InputError(f"{key_of(study, name, 'features')}: {data_name} has only {width}.")
        for protocol in _protocols(experiment, key, data):
            with located(f"{key_of(study, name, 'protocols')}: {protocol} on {data_name}"):
                splits = split_names(data.sets[key], protocol, experiment.folds)
            numbered = enumerate(splits[: experiment.splits])
            for (number, split), seed, label in product(numbered, experiment.seeds, labels):
                partition = Partition(
                    protocol, number, seed, experiment.test_share, experiment.folds
                )
                search = _search_plan(study, experiment, label, columns[data_name])
                task = SelectionTask(key, partition, search, experiment.search_rows)
                yield Run(name, data_name, protocol, split, seed, label), task


def _protocols(experiment: Experiment, key: DataKey, data: StudyData) -> list[str]:
    """A hold-out stands in for the official split by default, and where a file replaces a set."""
    wanted: list[str] = [*experiment.protocols] or ["official"]
    if data.sets[key].test is None and (key.name in data.replaced or not experiment.protocols):
        return list(dict.fromkeys("holdout" if name == "official" else name for name in wanted))
    return wanted


def _search_plan(
    study: Study, experiment: Experiment, label: str, columns: list[str]
) -> SearchPlan:
    costs = {name: cost for name, cost in experiment.feature_costs.items() if name in columns}
    plan = SearchPlan(
        *study.optimizer_of(label, experiment),
        evaluations=experiment.evaluations,
        wrapper=experiment.wrapper,
        error_weight=experiment.error_weight,
        max_features=experiment.max_features,
        n_features=experiment.features,
        fitness=experiment.fitness,
        feature_costs=costs or None,
    )
    return SearchPlan("none") if plan.keeps_all else plan


def _clusterings(study: Study) -> Iterator[tuple[Run, ClusteringTask]]:
    if not (spec := study.clustering):
        return
    for name, refine, seed, label in product(spec.data, spec.refine, spec.seeds, spec.optimizers):
        optimizer, settings = study.optimizer_of(label, spec)
        task = ClusteringTask(
            DataKey(name, None), optimizer, settings, spec.evaluations, refine, seed
        )
        yield Run(CLUSTERING, name, "refined" if refine else "swarm alone", "", seed, label), task


def _check_size(plan: Plan) -> None:
    if len(plan.runs) > MAX_RUNS:
        raise InputError(f"The study has over {MAX_RUNS:,} runs. Divide it into several.")
