"""Checks of the names and settings that users type.

A study file is checked by pydantic, but these are not. Its strict mode refuses the NumPy integers
that scikit-learn's parameter grids pass, and its lax mode takes `true` for the count 1.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

from swarmids.support.errors import InputError

# A default's kind is the first that it matches: a bool is also Integral, and that is also Real.
_KINDS = {bool: "true or false", Integral: "a whole number", Real: "a number", str: "text"}


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the candidates."""
    names = list(known)
    close = get_close_matches(str(name).lower(), names)
    guess = f" Did you mean {' or '.join(close)}?" if close else ""
    return InputError(f"Unknown {kind} {name!r}.{guess} Choose from: {', '.join(names) or 'none'}.")


def defaults_of(owner: Callable[..., Any]) -> dict[str, Any]:
    """The settings of a function or class, which are its keyword-only parameters."""
    parameters = inspect.signature(owner).parameters.values()
    return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}


def check_settings(name: str, owner: Callable[..., Any], settings: Mapping[str, Any]) -> None:
    """Refuse settings that `owner` lacks, and values of another kind than their default."""
    defaults = defaults_of(owner)
    for key, value in settings.items():
        if key not in defaults:
            raise unknown_name(f"{name} setting", key, defaults)
        kind = next((kind for kind in _KINDS if isinstance(defaults[key], kind)), None)
        # To Python a bool is a number, but `true` for a count is a mistake.
        if kind and not (isinstance(value, kind) and isinstance(value, bool) == (kind is bool)):
            raise InputError(f"The {name} setting {key} must be {_KINDS[kind]}, not {value!r}.")


def check_range(
    name: str, value: Any, low: float, high: float = float("inf"), *, whole: bool = False
) -> None:
    """Refuse a value that is not a number from `low` to `high`, both included."""
    number: Any = value
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= number <= high):
        limits = f"of at least {low}" if high == float("inf") else f"from {low} to {high}"
        raise InputError(f"{name} must be a {'whole ' * whole}number {limits}, not {value!r}.")
