"""Each run with what it measured, and the rows of `results.csv`."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np

from swarmids.metrics.rates import rates
from swarmids.report.measures import MEASURES
from swarmids.studies.datasets import StudyData
from swarmids.studies.plan import Plan, Run
from swarmids.studies.specification import Where
from swarmids.studies.tasks import Outcome, SearchTask
from swarmids.support.output import spreadsheet_text
from swarmids.tables.records import Dataset

RATES = (
    *("accuracy", "detection_rate", "specificity", "false_alarm_rate", "precision", "f1"),
    *("g_mean", "kappa", "mcc", "squared_error"),
)
RESULT_COLUMNS = (
    *Run._fields,
    *("train_rows", "test_rows", "features", "evaluations", "distinct", "fitness", "threshold"),
    *(*RATES, "auc", "cost", "search_seconds", "fit_seconds", "predict_seconds"),
    *("selected", "error", "cut_short", "sampled", "swarmids", "split_digest"),
)
CLUSTERING_COLUMNS = (
    *("data", "protocol", "seed", "optimizer", "distance", "search_seconds", "error"),
    *("swarmids", "split_digest"),
)
SPLIT = ("experiment", "data", "protocol", "split", "seed")  # runs that share these are paired
DOUBT = "perhaps "  # before the name of a split that an earlier version only numbered
_SELF_ENDING = ("greedy", "filter", "sfsm", "rfsm")


class Result(NamedTuple):
    run: Run
    values: dict[str, Any]  # of its search and its fit; `error` if either failed

    @property
    def failed(self) -> bool:
        return "error" in self.values

    @property
    def is_early(self) -> bool:
        """Whether it is from 0.1.0, which drew splits in another way and did not record them."""
        return not self.failed and "split_digest" not in self.values

    @property
    def block(self) -> Run:
        """The same for all runs that were meant to see the same records."""
        split = self.run.split.removeprefix(DOUBT)
        return self.run._replace(split=split, optimizer="", classifier="", false_alarms="")

    def value(self, measure: str, of_class: str | None = None) -> float | None:
        """A measure; with `of_class`, of that class against the rest, or of that attack family."""
        if self.failed:
            return None
        return (self.values if of_class is None else self._of_class(of_class)).get(measure)

    def _of_class(self, wanted: str) -> dict[str, Any]:
        for name, own in self.values["classes"].items():
            if name.lower() == wanted.lower():
                table = np.zeros((2, 2), np.int64)
                for actual, row in self.values["confusion"].items():
                    for predicted, count in row.items():
                        table[int(actual == name), int(predicted == name)] += count
                return rates(table) | {"squared_error": own["squared_error"]}
        families = {name.lower(): own for name, own in self.values["families"].items()}
        return {"detection_rate": families.get(wanted.lower(), {}).get("recall")}


def gather(plan: Plan, outcomes: Mapping[str, Outcome], data: StudyData) -> list[Result]:
    results = []
    for run, (key, fit) in plan.runs.items():
        outcome, task = outcomes[key], plan.tasks[key]
        own = outcome.get("fits", {}).get(fit, {})
        values = {"error": outcome["error"]} if "error" in outcome else outcome["search"] | own
        values |= {"swarmids": outcome["swarmids"], "sampled": _is_sample(data.sets[task.data])}
        if isinstance(task, SearchTask) and "evaluations" in values:
            # 0.1.0 did not record it. Such a method stops below its budget unless it is cut short.
            spent = values["evaluations"] == task.plan.evaluations
            values.setdefault("cut_short", spent and task.plan.optimizer.lower() in _SELF_ENDING)
        if run.protocol == "leave-one-attack-out":  # a version may number the types another way
            run = run._replace(split=outcome.get("split", run.split))
        results.append(Result(run, values))
    return results


def _is_sample(dataset: Dataset) -> bool:
    return any(part.sampled_from for part in (dataset.train, dataset.test) if part is not None)


def paired(results: Sequence[Result]) -> tuple[list[Result], list[Result]]:
    """The runs that saw the same records as all others of their split and seed, and the rest.

    They can differ where one version of swarmids finished what another began.
    """
    digests: dict[Run, set[str | None]] = {}
    for result in results:
        if not result.failed:
            digests.setdefault(result.block, set()).add(result.values.get("split_digest"))
    broken = {block for block, own in digests.items() if len(own) > 1}
    return [r for r in results if r.block not in broken], [r for r in results if r.block in broken]


def matching(results: Iterable[Result], where: Where) -> list[Result]:
    return [result for result in results if result.run.matches(where)]


def grouped(results: Iterable[Result], *factors: str) -> dict[tuple[Any, ...], list[Result]]:
    groups: dict[tuple[Any, ...], list[Result]] = {}
    for result in results:
        groups.setdefault(tuple(getattr(result.run, f) for f in factors), []).append(result)
    return groups


def searches(results: Iterable[Result]) -> list[Result]:
    """One result for each search: its classifiers and thresholds all repeat it."""
    finished = (result for result in results if not result.failed)
    groups = grouped(finished, *SPLIT, "optimizer")
    return [same[0] for same in groups.values()]


def measured(results: Iterable[Result], measure: str, of_class: str | None = None) -> list[float]:
    """The values of the runs that define the measure."""
    return [v for result in results if (v := result.value(measure, of_class)) is not None]


def mean(results: Iterable[Result], measure: str, of_class: str | None = None) -> float | None:
    values = measured(results, measure, of_class)
    return fmean(values) if values else None


def spread(results: Sequence[Result], measure: str) -> str:
    """The mean, with the standard deviation where there are several runs."""
    values, spell = measured(results, measure), MEASURES[measure].spell
    text = spell(mean(results, measure))
    return f"{text} ± {spell(stdev(values)).rstrip('%')}" if len(values) > 1 else text


def as_csv(results: Iterable[Result], columns: Sequence[str]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    for run, values in results:
        row = values | run._asdict() | {"selected": " | ".join(values.get("selected", ()))}
        cells = map(row.get, columns)
        writer.writerow(spreadsheet_text(c) if isinstance(c, str) else c for c in cells)
    return text.getvalue()
