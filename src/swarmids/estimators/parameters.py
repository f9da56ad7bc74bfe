"""Between the parameters of `Detector` and the settings that training takes and a model keeps."""

from collections.abc import Mapping
from typing import Any

from swarmids.detector.config import TrainingConfig
from swarmids.detector.model import DetectorModel
from swarmids.estimators.inputs import seed_from
from swarmids.selection.plan import SearchPlan
from swarmids.support.threads import thread_count
from swarmids.tables.labels import LabelRule
from swarmids.tables.records import NORMAL

# Each parameter of the search, and its field in `SearchPlan`.
_SEARCH_FIELDS = {
    "optimizer": "optimizer",
    "optimizer_settings": "settings",
    "max_evaluations": "evaluations",
    "max_features": "max_features",
    "error_weight": "error_weight",
    "feature_costs": "feature_costs",
    "fitness": "fitness",
    "wrapper": "wrapper",
    "checkpoint": "checkpoint",
}


def config_from(parameters: Mapping[str, Any]) -> TrainingConfig:
    search = {field: parameters[name] for name, field in _SEARCH_FIELDS.items()}
    search["settings"] = search["settings"] or {}
    return TrainingConfig(
        SearchPlan(**search),
        parameters["classifier"],
        parameters["classifier_settings"] or {},
        None if parameters["false_alarms"] == "off" else parameters["false_alarms"],
        seed=seed_from(parameters["random_state"]),
        jobs=thread_count(parameters["n_jobs"]),
    )


def parameters_of(model: DetectorModel) -> dict[str, Any]:
    """The parameters that a model was trained with, as far as its card tells."""
    settings = model.card.get("settings", {})
    search = settings.get("search", {})
    stored = {name: search.get(field) for name, field in _SEARCH_FIELDS.items()} | {
        "checkpoint": None,  # a file that someone else wrote must not choose a path to write to
        "classifier_settings": settings.get("classifier_settings"),
        "random_state": model.card.get("seed"),
    }
    return {name: value for name, value in stored.items() if value not in (None, {})} | {
        "normal": _normal_of(model),
        "classifier": model.classifier,
        "false_alarms": settings.get("false_alarms"),
    }


def _normal_of(model: DetectorModel) -> Any:
    if python := model.card.get("python"):
        return python.get("normal", python["labels"][0])
    # The command stores the normal label even where it was evident, and need not be named.
    normal = model.options.normal
    return None if LabelRule().is_normal(normal or NORMAL) else normal
