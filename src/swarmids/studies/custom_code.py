"""Finds the user's code that a study names, and checks that a worker has the same."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

from swarmids.search.registry import references_in
from swarmids.support.code_digests import source_digest
from swarmids.support.errors import InputError
from swarmids.support.user_code import load

_NAMING_CODE = (
    "optimizer",
    "optimizers",
    "classifier",
    "classifiers",
    "wrapper",
    "fitness",
    "name",
)
_first_seen: dict[str, tuple[object, str]] = {}  # a reference's module as imported, and its digest


def references(settings: Any, key: str = "") -> Iterator[str]:
    """Each `module:name` in a study's tables, or in a task's."""
    if isinstance(settings, Mapping):
        for inner, value in settings.items():
            yield from references(value, inner)
            if key in ("optimizer", "classifier"):  # a table may be named after its code
                yield from references_in(inner)
    elif isinstance(settings, list):
        for value in settings:
            yield from references(value, key)
    elif isinstance(settings, str) and key in _NAMING_CODE:
        yield from references_in(settings)


def check_code(digests: Mapping[str, str]) -> None:
    """Raise InputError unless this process runs the code that the study's client has."""
    for reference, wanted in digests.items():
        module = reference.partition(":")[0]
        try:
            load(reference)
        except InputError as error:
            raise InputError(
                f"A worker cannot load {reference}. Every worker needs {module}, installed or in "
                f"its working folder. The worker says: {error}"
            ) from None
        if not hasattr(sys.modules[module], "__file__"):
            continue  # a notebook's code, which only its own process can have loaded
        # A worker that has long been running holds a module as it was, whatever its file says now.
        imported = sys.modules[module].__spec__
        if reference not in _first_seen or _first_seen[reference][0] is not imported:
            _first_seen[reference] = imported, source_digest(reference)
        if _first_seen[reference][1] != wanted:
            raise InputError(
                f"A worker has another version of {module}, or of something that it imports. "
                "Give every worker the same, and restart them."
            )
