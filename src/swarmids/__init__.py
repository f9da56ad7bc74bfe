"""Network intrusion detection on the few features that a swarm search finds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from swarmids.search.names import OPTIMIZERS, RIVALS
from swarmids.support.compiling import ensure_cache_folder

if TYPE_CHECKING:
    from swarmids.estimators.anfis import AnfisClassifier
    from swarmids.estimators.c45 import C45Classifier
    from swarmids.estimators.clustering import SwarmClustering
    from swarmids.estimators.detector import Detector
    from swarmids.estimators.problem import SubsetProblem
    from swarmids.estimators.prototype import PrototypeClassifier
    from swarmids.estimators.rbf_network import RbfNetworkClassifier
    from swarmids.estimators.selector import SwarmSelector
    from swarmids.report.front import pareto_chart
    from swarmids.search.continuous import minimize
    from swarmids.search.contract import check_optimizer
    from swarmids.search.swarm import Swarm
    from swarmids.sources.records import load_dataset
    from swarmids.studies.library import run_study
    from swarmids.support.errors import InputError

# Exports are lazy: importing scikit-learn takes a second that `swarmids detect` need not spend.
_HOMES = {
    "AnfisClassifier": "estimators.anfis",
    "C45Classifier": "estimators.c45",
    "Detector": "estimators.detector",
    "InputError": "support.errors",
    "PrototypeClassifier": "estimators.prototype",
    "RbfNetworkClassifier": "estimators.rbf_network",
    "SubsetProblem": "estimators.problem",
    "Swarm": "search.swarm",
    "SwarmClustering": "estimators.clustering",
    "SwarmSelector": "estimators.selector",
    "check_optimizer": "search.contract",
    "load_dataset": "sources.records",
    "minimize": "search.continuous",
    "pareto_chart": "report.front",
    "run_study": "studies.library",
}
__all__ = [
    "AnfisClassifier",
    "C45Classifier",
    "Detector",
    "InputError",
    "PrototypeClassifier",
    "RbfNetworkClassifier",
    "SubsetProblem",
    "Swarm",
    "SwarmClustering",
    "SwarmSelector",
    "check_optimizer",
    "load_dataset",
    "minimize",
    "pareto_chart",
    "run_study",
]
for _path in (*OPTIMIZERS.values(), *RIVALS.values()):
    _module, _, _class = _path.rpartition(".")
    _HOMES[_class] = f"search.{_module}"
    __all__ += [_class]

ensure_cache_folder()


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("swarmids")
    if name not in _HOMES:
        raise AttributeError(f"module 'swarmids' has no attribute {name!r}")
    return getattr(import_module(f"swarmids.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
