"""What it takes to repeat a study: the machines, the libraries and every setting as it was used.

Each task's line in the journal holds its own, since defaults and machines may change between runs.
"""

import inspect
import json
import os
import platform
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from swarmids.classifiers.registry import OwnClassifier, classifier_module
from swarmids.search.custom import SearchFunction, default_settings
from swarmids.search.hybrids import Hybrid
from swarmids.search.registry import build_optimizer
from swarmids.studies.datasets import StudyData
from swarmids.studies.results import Result
from swarmids.studies.specification import Study
from swarmids.studies.tasks import ClusteringTask, Fit, StudyTask
from swarmids.support.code_digests import library_versions

LIBRARIES = ("swarmids", "numpy", "scipy", "numba", "scikit-learn", "polars")


def environment(code: Mapping[str, str]) -> dict[str, Any]:
    """Of this process, with the libraries that the user's code imports. `code` is a task's."""
    found = dict(_machine())
    for reference, digest in code.items():
        found |= _libraries(reference.partition(":")[0], digest)
    return found


@cache
def _libraries(name: str, digest: str) -> dict[str, str]:
    """The `digest` is only part of the cache's key, so that edited code is read again."""
    module = sys.modules.get(name)
    if module is None:  # it failed to import, which the task's error says
        return {}
    if hasattr(module, "__file__"):
        return library_versions(name)
    # A notebook has no source to read, so its variables show what it has imported.
    used = filter(None, map(inspect.getmodule, list(vars(module).values())))
    tops = sorted({each.__name__.partition(".")[0] for each in used} - {name})
    return {key: number for top in tops for key, number in library_versions(top).items()}


@cache
def _machine() -> dict[str, Any]:
    """It names no host and no user, as the record may be published."""
    from llvmlite.binding import get_host_cpu_name

    memory = None
    if hasattr(os, "sysconf"):
        memory = round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30, 1)
    return {
        "system": platform.platform(),
        "processor": get_host_cpu_name(),
        "cores": os.cpu_count(),
        "memory_gib": memory,
        "python": platform.python_version(),
    } | {name: version(name) for name in LIBRARIES}


def resolved(task: StudyTask) -> dict[str, Any]:
    """The settings of a task's optimizer and of each of its fits, with the defaults filled in."""
    found: dict[str, Any]
    if isinstance(task, ClusteringTask):
        found = {"optimizer": _optimizer(task.optimizer, task.settings, continuous=True)}
    else:
        found = {"optimizer": _optimizer(task.plan.optimizer, task.plan.settings)}
        found["fits"] = {key: _classifier(fit) for key, fit in task.fits.items()}
    return json.loads(json.dumps(found, default=repr))  # users' defaults may be any object


def record_of(study: Study, data: StudyData, results: Sequence[Result]) -> dict[str, Any]:
    """The content of `record.json`. What a run's version did not record is None."""
    finished = [result for result in results if not result.failed]

    def settings(factor: str) -> list[dict[str, Any]]:
        return _counted(
            {"experiment": run.experiment, factor: name, "settings": values[f"{factor}_settings"]}
            for run, values in finished
            if (name := getattr(run, factor))
        )

    return {
        "study": study.settings(),
        "data": data.digests,
        "environments": _counted({"environment": r.values["environment"]} for r in finished),
        "optimizers": settings("optimizer"),
        "classifiers": settings("classifier"),
    }


def _counted(entries: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each distinct entry, with the number of `runs` that have it."""
    counts = Counter(map(json.dumps, entries))
    return [json.loads(entry) | {"runs": count} for entry, count in counts.items()]


def _optimizer(name: str, settings: Any, continuous: bool = False) -> dict[str, Any]:
    if name.lower() == "none":
        return {"name": name}
    return {"name": name} | _fields(build_optimizer(name, settings, continuous=continuous))


def _fields(optimizer: Any) -> dict[str, Any]:
    if isinstance(optimizer, SearchFunction):
        return default_settings(optimizer.search) | dict(optimizer.settings)
    settings = {
        key: getattr(optimizer, key, v) for key, v in default_settings(type(optimizer)).items()
    }
    if isinstance(optimizer, Hybrid):
        settings |= {"first": _fields(optimizer.first), "second": _fields(optimizer.second)}
    return settings


def _classifier(fit: Fit) -> dict[str, Any]:
    if isinstance(fit.classifier, OwnClassifier):
        from swarmids.selection.sklearn_evaluators import named_estimator

        estimator = named_estimator(str(fit.classifier), fit.settings)
        settings = estimator.get_params(deep=False)
        if settings.get("random_state", 0) is None:  # each fit fills it in
            settings["random_state"] = "the run's seed"
        return {"name": fit.classifier} | settings
    settings = default_settings(classifier_module(fit.classifier).fit) | fit.settings
    if "optimizer" in settings and "optimizer_settings" in settings:
        settings["optimizer"] = _optimizer(
            settings["optimizer"], settings.pop("optimizer_settings"), True
        )
    return {"name": fit.classifier} | settings
