"""Each run with what it measured, and the rows of `results.csv`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from swarmids.metrics.rates import rates
from swarmids.report import formats
from swarmids.report.measures import MEASURES
from swarmids.studies.datasets import StudyData
from swarmids.studies.plan import Plan, Run
from swarmids.studies.specification import CLUSTERING, Where
from swarmids.studies.tasks import Outcome, SearchTask
from swarmids.tables.records import NORMAL, Dataset

RATES = (
    *("accuracy", "detection_rate", "specificity", "false_alarm_rate", "precision", "f1"),
    *("g_mean", "kappa", "mcc", "squared_error"),
)
OF_A_CLASS = (*RATES, "balanced_accuracy", "average_precision")
RESULT_COLUMNS = (
    *Run._fields,
    *("train_rows", "test_rows", "features", "evaluations", "distinct", "fitness", "threshold"),
    *(*RATES, "auc", "cost", "search_seconds", "fit_seconds", "predict_seconds"),
    *("selected", "error", "cut_short", "sampled", "swarmids", "split_digest"),
    *("macro_f1", "balanced_accuracy", "average_precision"),
)
CLUSTERING_COLUMNS = (
    *("data", "protocol", "seed", "optimizer", "distance", "search_seconds", "error"),
    *("swarmids", "split_digest"),
)
SPLIT = ("experiment", "data", "protocol", "split", "seed")  # runs that share these are paired
DOUBT = "perhaps "  # before the name of a split that an earlier version only numbered
_EVEN = 1.25  # the most that one fold may be larger than another, for their mean to be fair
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
                # A sample's counts are rounded, so the figures that were kept come first.
                found = rates(table)
                return found | own | {"detection_rate": own.get("recall", found["detection_rate"])}
        families = {name.lower(): own for name, own in self.values["families"].items()}
        return {"detection_rate": families.get(wanted.lower(), {}).get("recall")}


def gather(plan: Plan, outcomes: Mapping[str, Outcome], data: StudyData) -> list[Result]:
    results = []
    for run, (key, fit) in plan.runs.items():
        outcome, task = outcomes[key], plan.tasks[key]
        own = outcome.get("fits", {}).get(fit, {})
        values = {"error": outcome["error"]} if "error" in outcome else outcome["search"] | own
        values |= {"swarmids": outcome["swarmids"], "sampled": _is_sample(data.sets[task.data])}
        values |= _recorded(outcome, fit)
        if "confusion" in values and "macro_f1" not in values:
            values |= _from_confusion(values["confusion"])
        if isinstance(task, SearchTask) and "evaluations" in values:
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
    found = rates(_as_table(counts))
    return {key: found[key] for key in ("macro_f1", "balanced_accuracy")}


def _as_table(counts: Mapping[str, Mapping[str, int]]) -> np.ndarray:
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
    values = measured(with_folds_pooled(list(results)), measure, of_class)
    return fmean(values) if values else None


def uneven_folds(results: Iterable[Result]) -> list[list[Result]]:
    """The runs of each cross-validation whose folds differ much in size.

    Copies of a record share a fold, so one may hold several times its part, and in another mix.
    """
    folds = (r for r in results if r.run.protocol == "k-fold" and "confusion" in r.values)
    groups = grouped(folds, *(name for name in Run._fields if name != "split")).values()
    return [own for own in groups if max(map(_size, own)) > _EVEN * min(map(_size, own))]


def with_folds_pooled(results: Sequence[Result]) -> list[Result]:
    """Uneven folds each take the figures of all together: their plain mean is true of no data."""
    pooled: dict[Run, Result] = {}
    for folds in uneven_folds(results):
        together = _pooled(folds)
        pooled |= {run: Result(run, values | together) for run, values in folds}
    return [pooled.get(result.run, result) for result in results] if pooled else list(results)


def summed_confusion(runs: Sequence[Result]) -> dict[str, Counter[str]]:
    total: dict[str, Counter[str]] = {}
    for result in runs:
        for actual, row in result.values["confusion"].items():
            total.setdefault(actual, Counter()).update(row)
    return total


def _size(result: Result) -> int:
    return result.values.get("sampled_from") or result.values["test_rows"]


def _pooled(folds: Sequence[Result]) -> dict[str, Any]:
    """Rates come from the summed counts. Other figures are weighted by their records."""
    counts, sizes = summed_confusion(folds), list(map(_size, folds))

    def weighted(parts: Sequence[Mapping[str, Any]], keys: Sequence[str], by: str = "") -> Outcome:
        figures = {}
        for key in keys:
            each = zip(parts, sizes, strict=True)
            if known := [(p[key], p.get(by, size)) for p, size in each if p.get(key) is not None]:
                figures[key] = fmean(*zip(*known, strict=True))
        return figures

    def of_each(part: str, keys: Sequence[str], by: str = "") -> Outcome:
        names = dict.fromkeys(name for fold in folds for name in fold.values[part])
        return {n: weighted([f.values[part].get(n, {}) for f in folds], keys, by) for n in names}

    scores = ("squared_error", "average_precision")
    return {
        **weighted([fold.values for fold in folds], (*scores, "auc", "cost")),
        **rates(_as_table(counts)),
        "confusion": counts,
        "classes": of_each("classes", scores),
        "families": of_each("families", ["recall"], "rows"),
    }


def spelt_mean(results: Iterable[Result], measure: str, of_class: str | None = None) -> str:
    return MEASURES[measure].spell(mean(results, measure, of_class))


def spread(results: Sequence[Result], measure: str) -> str:
    """The mean, with the standard deviation where there are several runs."""
    values, spell = measured(results, measure), MEASURES[measure].spell
    text = spell(mean(results, measure))
    return f"{text} ± {spell(stdev(values)).rstrip('%')}" if len(values) > 1 else text


def as_csv(results: Iterable[Result], columns: Sequence[str]) -> str:
    rows = (
        values | run._asdict() | {"selected": " | ".join(values.get("selected", ()))}
        for run, values in results
    )
    return formats.csv_text([columns, *(map(row.get, columns) for row in rows)])


def as_frame(results: Sequence[Result]) -> pl.DataFrame:
    """Each column has its type even where no run has a value."""
    clusters = any(result.run.experiment == CLUSTERING for result in results)
    types: dict[str, Any] = dict.fromkeys([*RESULT_COLUMNS, *["distance"] * clusters], pl.Float64)
    types |= dict.fromkeys([*Run._fields, "error", "swarmids", "split_digest"], pl.String)
    counts = ("seed", "train_rows", "test_rows", "features", "evaluations", "distinct")
    types |= dict.fromkeys(counts, pl.Int64)
    types |= {"selected": pl.List(pl.String), "cut_short": pl.Boolean, "sampled": pl.Boolean}
    rows = [values | run._asdict() for run, values in results]
    return pl.DataFrame({key: [row.get(key) for row in rows] for key in types}, schema=types)
