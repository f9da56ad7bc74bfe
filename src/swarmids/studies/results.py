"""Each run with what it measured, and the ways to pick and group runs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from swarmids.metrics.rates import rates
from swarmids.studies.datasets import StudyData
from swarmids.studies.plan import Plan, Run
from swarmids.studies.specification import Where
from swarmids.studies.tasks import Outcome, SelectionTask
from swarmids.tables.records import NORMAL, Dataset

RATES = (
    *("accuracy", "detection_rate", "specificity", "false_alarm_rate", "precision", "f1"),
    *("g_mean", "kappa", "mcc", "squared_error"),
)
OF_A_CLASS = (*RATES, "balanced_accuracy", "average_precision")
SPLIT = ("experiment", "data", "protocol", "split", "seed")  # runs that share these are paired
UNCERTAIN = "perhaps "  # prefixes a split's name where it is a guess, as 0.1.0 only numbered it
# Methods that can finish before their budget does.
_SELF_ENDING = ("greedy", "filter", "sfsm", "rfsm")


class Result(NamedTuple):
    run: Run
    values: dict[str, Any]  # of its search and its fit; `error` if either failed

    @property
    def failed(self) -> bool:
        return "error" in self.values

    @property
    def is_legacy(self) -> bool:
        """Whether it is from 0.1.0, which drew splits in another way and did not record them."""
        return not self.failed and "split_digest" not in self.values

    @property
    def block(self) -> Run:
        """The same for all runs that were meant to see the same records."""
        split = self.run.split.removeprefix(UNCERTAIN)
        return self.run._replace(split=split, optimizer="", classifier="", false_alarms="")

    def value(self, measure: str, of_class: str | None = None) -> float | None:
        """A measure; with `of_class`, of that class against the rest, or of that attack family."""
        if self.failed:
            return None
        return (self.values if of_class is None else self._of_class(of_class)).get(measure)

    def _of_class(self, wanted: str) -> dict[str, Any]:
        for name, figures in self.values["classes"].items():
            if name.lower() == wanted.lower():
                table = np.zeros((2, 2), np.int64)
                for actual, row in self.values["confusion"].items():
                    for predicted, count in row.items():
                        table[int(actual == name), int(predicted == name)] += count
                # A sample's counts are rounded, so the figures that were kept come first.
                found = rates(table)
                return (
                    found
                    | figures
                    | {"detection_rate": figures.get("recall", found["detection_rate"])}
                )
        families = {name.lower(): figures for name, figures in self.values["families"].items()}
        return {"detection_rate": families.get(wanted.lower(), {}).get("recall")}


def gather(plan: Plan, outcomes: Mapping[str, Outcome], data: StudyData) -> list[Result]:
    results = []
    for run, (key, fit) in plan.runs.items():
        outcome, task = outcomes[key], plan.tasks[key]
        of_fit = outcome.get("fits", {}).get(fit, {})
        values = {"error": outcome["error"]} if "error" in outcome else outcome["search"] | of_fit
        values |= {"swarmids": outcome["swarmids"], "sampled": _is_sample(data.sets[task.data])}
        values |= _recorded(outcome, fit)
        if "confusion" in values and "macro_f1" not in values:
            values |= _from_confusion(values["confusion"])
        if isinstance(task, SelectionTask) and "evaluations" in values:
            # 0.1.0 did not record it. Such a method stops below its budget unless it is cut short.
            spent = values["evaluations"] == task.plan.evaluations
            values.setdefault("cut_short", spent and task.plan.optimizer.lower() in _SELF_ENDING)
        if run.protocol == "leave-one-attack-out":  # a version may number the types another way
            run = run._replace(split=outcome.get("split", run.split))
        results.append(Result(run, values))
    return results


def _recorded(outcome: Outcome, fit: str) -> dict[str, Any]:
    settings = outcome.get("resolved", {})
    return {
        "environment": outcome.get("environment"),
        "optimizer_settings": settings.get("optimizer"),
        "classifier_settings": settings.get("fits", {}).get(fit),
    }


def _from_confusion(counts: Mapping[str, Mapping[str, int]]) -> dict[str, float | None]:
    """The measures that 0.1.0 did not keep, but which follow from what it did."""
    found = rates(confusion_array(counts))
    return {key: found[key] for key in ("macro_f1", "balanced_accuracy")}


def confusion_array(counts: Mapping[str, Mapping[str, int]]) -> np.ndarray:
    names = dict.fromkeys(name for row in ([NORMAL], counts, *counts.values()) for name in row)
    return np.array([[counts.get(a, {}).get(b, 0) for b in names] for a in names])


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
    broken = {block for block, seen in digests.items() if len(seen) > 1}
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
