"""Means over runs. Folds of very unequal size are pooled, so that every record counts alike."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from swarmids.metrics.rates import rates
from swarmids.report.measures import MEASURES
from swarmids.studies.plan import Run
from swarmids.studies.results import Result, confusion_array, grouped
from swarmids.studies.tasks import Outcome

_MAX_FOLD_RATIO = 1.25  # of the largest fold to the smallest; past it, folds are pooled


def measured(results: Iterable[Result], measure: str, of_class: str | None = None) -> list[float]:
    """The values of the runs that define the measure."""
    return [v for result in results if (v := result.value(measure, of_class)) is not None]


def mean(results: Iterable[Result], measure: str, of_class: str | None = None) -> float | None:
    values = measured(with_folds_pooled(list(results)), measure, of_class)
    return fmean(values) if values else None


def formatted_mean(results: Iterable[Result], measure: str, of_class: str | None = None) -> str:
    return MEASURES[measure].spell(mean(results, measure, of_class))


def spread(results: Sequence[Result], measure: str) -> str:
    """The mean, with the standard deviation where there are several runs."""
    values, spell = measured(results, measure), MEASURES[measure].spell
    text = spell(mean(results, measure))
    return f"{text} ± {spell(stdev(values)).rstrip('%')}" if len(values) > 1 else text


def uneven_folds(results: Iterable[Result]) -> list[list[Result]]:
    """The runs of each cross-validation whose folds differ much in size.

    Copies of a record share a fold, so one may hold several times its part, and in another mix.
    """
    folds = (r for r in results if r.run.protocol == "k-fold" and "confusion" in r.values)
    groups = grouped(folds, *(name for name in Run._fields if name != "split")).values()
    return [
        runs for runs in groups if max(map(_size, runs)) > _MAX_FOLD_RATIO * min(map(_size, runs))
    ]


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
        **rates(confusion_array(counts)),
        "confusion": counts,
        "classes": of_each("classes", scores),
        "families": of_each("families", ["recall"], "rows"),
    }
