"""Code that a user names as `module:name`, on the command line, in a study file or in Python."""

import re
import sys
import traceback
from collections.abc import Iterable
from functools import reduce
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from swarmids.support.errors import InputError

_REFERENCE = re.compile(r"\w[\w.-]*:[\w.]+")


def is_reference(name: object) -> bool:
    return isinstance(name, str) and bool(_REFERENCE.fullmatch(name))


def reference_to(code: Any) -> str:
    """The `module:name` of a class or a function, or of an instance's class."""
    if isinstance(code, str):
        return code
    named = code if hasattr(code, "__qualname__") else type(code)
    return f"{named.__module__}:{named.__qualname__}"


def load(reference: str) -> Any:
    """What `module:name` names. The module is installed, or in the working folder."""
    check_not_escaped(reference)
    module_name, _, name = reference.partition(":")
    if not is_reference(reference) or module_name.endswith(".py"):
        raise InputError(
            f"Name code as module:name, without a folder or .py: hho:Hawks for Hawks in hho.py; "
            f"not {reference!r}."
        )
    make_importable([reference], Path.cwd(), only_if_missing=True)
    try:
        module = import_module(module_name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(
            f"{error.name}."
        ):
            raise InputError(
                f"There is no module {module_name!r} for {reference}. "
                "Install it, or put it in the working folder or beside the study file."
            ) from None
        raise InputError(f"Importing {module_name} failed: {describe_error(error)}") from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        place = getattr(module, "__file__", None) or module_name
        raise InputError(f"{place} has nothing named {name!r}.") from None


def make_importable(
    references: Iterable[str], folder: Path, *, only_if_missing: bool = False
) -> None:
    """Let Python import these modules from a folder that holds them.

    The folder goes last on the path, so its files hide no library. Spawned workers inherit it.
    """
    place = str(folder.resolve())
    for top in {reference.partition(":")[0].partition(".")[0] for reference in references}:
        if only_if_missing and (top in sys.modules or find_spec(top)):
            continue
        invalidate_caches()
        if not (here := PathFinder.find_spec(top, [place])):
            continue
        if place not in sys.path:
            sys.path.append(place)
        used = find_spec(top)
        if (
            here.origin
            and used
            and Path(used.origin or "").resolve() != Path(here.origin).resolve()
        ):
            raise InputError(
                f"Two modules are named {top}: {here.origin} and {used.origin}. Rename one."
            )


def escape_references(value: Any) -> Any:
    """A model file's settings, with each `module:name` put in <> so that `load` refuses it."""
    if isinstance(value, dict):
        return {key: escape_references(inner) for key, inner in value.items()}
    # A hybrid of built-in optimizers, such as relay:gwo,pso, has one colon of its own.
    names_code = isinstance(value, str) and value.count(":") > ("," in value)
    return f"<{value}>" if names_code and not value.startswith("<") else value


def check_not_escaped(name: str) -> None:
    if name.startswith("<"):
        raise InputError(
            f"The model file mentions {name}, but a model file never chooses code to import. "
            "If you trust that code, name it yourself and train again."
        )


def describe_error(error: BaseException) -> str:
    """An error of the user's code in one line, with the last place outside any library."""
    frames = traceback.extract_tb(error.__traceback__)
    users = [frame for frame in frames if not is_library(frame.filename)]
    place = f" ({Path(users[-1].filename).name}, line {users[-1].lineno})" if users else ""
    return f"{type(error).__name__}: {error}{place}"


def is_library(file: str | None) -> bool:
    """Whether a source file is Python's, an installed package's or ours, and so not the user's."""
    if not file or file.startswith("<frozen") or file in ("built-in", "frozen"):
        return True
    path = Path(file)
    homes = (Path(traceback.__file__).parent, Path(__file__).parents[1])
    installed = {"site-packages", "dist-packages"}.intersection(path.parts)
    return bool(installed) or any(map(path.is_relative_to, homes))
