"""What a search is asked to do."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from swarmids.classifiers.registry import WRAPPERS
from swarmids.search.custom import default_settings
from swarmids.search.optimizer import Optimizer
from swarmids.search.registry import build_optimizer
from swarmids.support.errors import InputError
from swarmids.support.settings import check_range, unknown_name
from swarmids.support.user_code import load, reference_to


@dataclass(frozen=True)
class SearchPlan:
    """How to search. `force`, `together` and `start` hold column positions."""

    optimizer: Any = "auto"  # whatever `build_optimizer` takes
    settings: Mapping[str, Any] = field(default_factory=dict)
    evaluations: int | None = None
    wrapper: str = "tree"
    max_features: int | None = None
    error_weight: float = 0.99
    checkpoint: str | Path | None = None
    n_features: int | None = None
    force: Sequence[int] = ()
    together: Sequence[Sequence[int]] = ()
    start: Sequence[int] = ()
    fitness: Any = None  # a function of a subset and its scores, or its `module:name`
    feature_costs: Any = None  # by a column's name, or one for each column

    @property
    def keeps_all(self) -> bool:
        return str(self.optimizer).lower() == "none"

    def check(self) -> None:
        """Raise InputError for whatever is wrong regardless of the data."""
        if not self.keeps_all:
            build_optimizer(self.optimizer, self.settings)
        elif self.settings:
            raise InputError("The optimizer 'none' has no settings. Name an optimizer.")
        if isinstance(self.wrapper, str) and ":" in self.wrapper:
            from swarmids.selection.sklearn_evaluators import named_estimator

            named_estimator(self.wrapper, {})
        elif self.wrapper not in WRAPPERS:
            raise unknown_name("wrapper", self.wrapper, WRAPPERS)
        own = load(self.fitness) if isinstance(self.fitness, str) else self.fitness
        if own is not None and not _takes_two(own):
            raise InputError(f"fitness must be a function of (subset, scores), not {own!r}.")
        if not isinstance(self.checkpoint, str | PathLike | None):
            raise InputError(f"checkpoint must be a file's path, not {self.checkpoint!r}.")
        check_range("error_weight", self.error_weight, 0, 1)
        for name in ("evaluations", "max_features", "n_features"):
            if getattr(self, name) is not None:
                check_range(name, getattr(self, name), 1, whole=True)
        if self.n_features and self.max_features and self.n_features > self.max_features:
            raise InputError("n_features is above max_features. Give only one of them.")

    def described(self) -> dict[str, Any]:
        """As plain data for a model file or a journal, with the user's code by name only."""
        plain = vars(self) | {"optimizer": reference_to(self.optimizer)}
        if isinstance(instance := self.optimizer, Optimizer):
            held = {
                name: getattr(instance, name, None) for name in default_settings(type(instance))
            }
            plain["settings"] = held | dict(self.settings)
        plain["fitness"] = self.fitness and reference_to(self.fitness)
        # Left out when unused: journals key their searches by a digest of this.
        unused = [name for name in ("fitness", "feature_costs") if plain[name] is None]
        return {name: _plain(value) for name, value in plain.items() if name not in unused}


def _takes_two(function: Any) -> bool:
    try:
        inspect.signature(function).bind("subset", "scores")
    except TypeError:
        return False
    return True


def _plain(value: Any) -> Any:
    if hasattr(value, "keys"):
        return {str(key): _plain(inner) for key, inner in dict(value).items()}
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    return value if isinstance(value, str | int | float | None) else reference_to(value)
