"""The classifiers by name. Modules are imported on use, so that one model loads only its own."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, get_type_hints

from swarmids.classifiers.contract import Instances, Model, Wrapper
from swarmids.classifiers.parts.tuning import Tuner
from swarmids.support.errors import InputError
from swarmids.support.settings import check_range, check_settings, defaults_of, unknown_name
from swarmids.tables.encoding import Column

CLASSIFIERS = {
    "blend": "boost.blend",
    "forest": "trees.forest",
    "boost": "boost.single",
    "tree": "trees.single",
    "c45": "c45",
    "knn": "knn",
    "nb": "naive_bayes",
    "svm": "svm.linear",
    "svm-rbf": "svm.gaussian",
    "anfis": "anfis",
    "prototype": "prototype",
    "rbf-network": "rbf_network",
}
WRAPPERS = ("tree", "c45", "knn", "nb", "svm")
RULES = {"c45": "c45.rules", "anfis": "anfis.rules"}  # those whose models can be read as text

Describer = Callable[[Model, Sequence[Column], Sequence[object]], str]


class OwnClassifier(str):
    """The `module:name` of a classifier that only a study can use, with a module's `fit`.

    No text that comes from a model file is one, so no such text is ever imported.
    """

    def check(self, settings: Mapping[str, Any]) -> None:
        raise NotImplementedError


def classifier_module(name: str) -> Any:
    if isinstance(name, OwnClassifier):
        return name
    if ":" in str(name):
        raise InputError(
            f"A model file cannot hold {name}. Use it in a study, or to score subsets as wrapper."
        )
    if name not in CLASSIFIERS:
        raise unknown_name("classifier", name, CLASSIFIERS)
    return import_module(f"swarmids.classifiers.{CLASSIFIERS[name]}")


def check_classifier(name: str, settings: Mapping[str, Any]) -> None:
    """Refuse bad settings before any slow work. A module's `RANGES` bound its numbers."""
    if isinstance(name, OwnClassifier):
        name.check(settings)
        return
    module = classifier_module(name)
    check_settings(name, module.fit, settings)
    chosen = defaults_of(module.fit) | dict(settings)
    for key, (low, high) in getattr(module, "RANGES", {}).items():
        if chosen[key] is not None:
            check_range(key, chosen[key], low, high, whole=isinstance(low, int))
    if "scaling" in chosen:
        from swarmids.classifiers.parts.scaling import check_method

        check_method(chosen["scaling"])
    if "optimizer" in chosen:
        Tuner(chosen["optimizer"], chosen["evaluations"], chosen["optimizer_settings"], seed=0)


def fit_classifier(
    name: str, data: Instances, seed: int, jobs: int, settings: Mapping[str, Any]
) -> Model:
    check_classifier(name, settings)
    return classifier_module(name).fit(data, seed, jobs, **settings)


def model_class(name: str) -> type[Model]:
    return get_type_hints(classifier_module(name).fit)["return"]


def describer(name: str) -> Describer:
    """The function that gives a model's rules as text, from it, its columns and its classes."""
    if name not in RULES:
        raise InputError(
            f"A {name} model has no rules to show. Train with --classifier {' or '.join(RULES)}."
        )
    return import_module(f"swarmids.classifiers.{RULES[name]}").describe


def wrapper_class(name: str) -> type[Wrapper]:
    if name not in WRAPPERS:
        raise unknown_name("wrapper", name, WRAPPERS)
    return classifier_module(name).Wrapper
