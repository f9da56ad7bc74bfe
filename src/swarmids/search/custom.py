"""The user's own optimizer: a class, an instance, or a function that calls the problem."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, fields, replace
from typing import Any

from swarmids.search.optimizer import Optimizer
from swarmids.support.errors import InputError
from swarmids.support.settings import check_settings, defaults_of, unknown_name
from swarmids.support.user_code import reference_to


@dataclass(frozen=True)
class SearchFunction:
    """`search(problem, budget, seed, **settings)`. It keeps the loop, as other libraries do."""

    search: Callable[..., Any]
    settings: Mapping[str, Any]


def custom_optimizer(
    given: Any, settings: Mapping[str, Any], continuous: bool
) -> Optimizer | SearchFunction:
    name = reference_to(given)
    kind = given if isinstance(given, type) else type(given)
    if not issubclass(kind, Optimizer):
        if isinstance(given, type) or not callable(given):
            raise InputError(
                "An optimizer is a name, a Swarm subclass or its instance, or a function "
                f"search(problem, budget, seed); not {given!r}."
            )
        if continuous:
            raise InputError(f"{name} is a function, which only searches subsets. Subclass Swarm.")
        _check_call(name, given, ("problem", "budget", "seed"), settings)
        return SearchFunction(given, settings)
    if continuous and not kind.continuous:
        raise InputError(f"{name} only searches subsets. For real numbers choose another, as pso.")
    if inspect.isabstract(kind):
        raise InputError(f"{name} lacks the method {', '.join(sorted(kind.__abstractmethods__))}.")
    if given is not kind:
        if not settings:
            return deepcopy(given)  # a search leaves the user's instance as it was
        if inspect.signature(kind).parameters.keys() != {f.name for f in fields(kind) if f.init}:
            # A copy with other fields would lose what its own __init__ was given.
            raise InputError(f"{name} has its own __init__, so pass it the settings there.")
        _check_call(name, kind, (), settings, partial=True)
        return replace(deepcopy(given), **settings)
    _check_call(name, kind, (), settings)
    return kind(**settings)


def default_settings(owner: Callable[..., Any]) -> dict[str, Any]:
    """Users' settings need not be keyword-only, as ours are."""
    parameters = inspect.signature(owner).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def _check_call(
    name: str,
    owner: Callable[..., Any],
    arguments: tuple[str, ...],
    settings: Mapping[str, Any],
    partial: bool = False,
) -> None:
    signature, known = inspect.signature(owner), default_settings(owner)
    try:
        (signature.bind_partial if partial else signature.bind)(*arguments, **settings)
    except TypeError as error:
        for key in settings:
            if key in signature.parameters:
                continue
            if isinstance(owner, type) and key in inspect.get_annotations(owner):
                raise InputError(
                    f"To make {key} a setting, put @dataclass(kw_only=True) above {name}."
                ) from None
            raise unknown_name(f"{name} setting", key, known) from None
        call = ", ".join([*arguments, *(f"{key}=..." for key in settings)])
        raise InputError(f"{name} cannot be called with ({call}): {error}.") from None
    if isinstance(owner, type):
        check_settings(name, owner, {k: v for k, v in settings.items() if k in defaults_of(owner)})
