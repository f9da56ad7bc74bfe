"""Digests of the user's code, by which saved scores are known to be stale."""

import ast
import dis
import hashlib
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec, resolve_name
from itertools import pairwise
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from swarmids.support.user_code import is_library, load, reference_to

_distributions = cache(packages_distributions)


def source_digest(reference: str) -> str:
    """Of the named module's file, the user's files that it imports, and its libraries' versions.

    It is the same on every machine that has the same code.
    """
    code, named = load(reference), reference.partition(":")[0]
    if not hasattr(sys.modules[named], "__file__"):  # as in a notebook
        return live_digest(code)
    return _digest(sorted(_dependencies(named).items()))


def library_versions(module: str) -> dict[str, str]:
    """Of the installed packages that a module of the user's imports, also inside its functions."""
    names = (each for name in _dependencies(module) for each in _distributions().get(name, ()))
    return {name: version(name) for name in sorted(names)}


def _dependencies(named: str) -> dict[str, object]:
    """By module: the source of this one and the user's that it imports, or a library's version."""
    parts: dict[str, object] = {}
    waiting = [named]
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in parts or top == "swarmids" or top in sys.stdlib_module_names:
            continue
        if is_library(home := _file_of(top)) and home:
            parts[top] = [version(each) for each in sorted(set(_distributions().get(top, ())))]
            if name != named:
                continue
        if (file := _file_of(name)) and Path(file).is_file():
            source = Path(file).read_bytes()
            parts[name] = (parts.get(name), source.replace(b"\r\n", b"\n"))
            if file.endswith(".py") and not is_library(file):
                package = name if Path(file).stem == "__init__" else name.rpartition(".")[0]
                waiting += [package or name, *_imports(source, package)]
    return parts


def _file_of(module: str) -> str | None:
    with suppress(ImportError, ValueError, AttributeError):
        return spec.origin if (spec := find_spec(module)) else None
    return getattr(sys.modules.get(module), "__file__", None)


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Every name that may be a module which this source imports, also inside its functions."""
    with suppress(SyntaxError):  # the worker that imports it will say so
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def live_digest(thing: Any, *, variables: bool = True) -> str:
    """Of an object as it is in memory, where a notebook's functions and closures live.

    It covers settings, the user's code, and the `variables` that the code reads.
    """
    return _digest(_Walk(variables).of(thing))


class _Walk:
    def __init__(self, variables: bool) -> None:
        self.variables = variables
        self.seen: dict[int, Any] = {}  # holding an object keeps its id from being used again

    def of(self, thing: Any) -> Any:
        if isinstance(thing, str | bytes | int | float | np.generic | Path | None):
            return repr(thing)
        if isinstance(thing, tuple):
            return [self.of(item) for item in thing]
        if isinstance(thing, set | frozenset):
            return sorted(map(repr, thing))
        if id(thing) in self.seen:
            return "again"
        self.seen[id(thing)] = thing
        return self._parts(thing)

    def _parts(self, thing: Any) -> Any:
        if isinstance(thing, ModuleType):
            return thing.__name__
        if isinstance(thing, type | FunctionType):
            return reference_to(thing), None if _is_installed(thing) else self._code(thing)
        if isinstance(thing, CodeType):
            return thing.co_code, thing.co_names, self.of(thing.co_consts)
        if isinstance(thing, partial):
            return self.of((thing.func, thing.args, thing.keywords))
        if isinstance(thing, MethodType):
            return self.of((thing.__func__, thing.__self__))
        if isinstance(thing, property):
            return self.of(thing.fget)
        if isinstance(thing, Mapping):
            return [self.of((key, thing[key])) for key in sorted(thing, key=repr)]
        if isinstance(thing, list):
            return self.of(tuple(thing))
        if hasattr(thing, "__array__"):  # its repr would leave the middle out
            labels = list(thing.keys()) if hasattr(thing, "keys") else None
            return _digest((np.asarray(thing).tolist(), labels))
        if hasattr(thing, "__wrapped__"):
            return self.of(thing.__wrapped__)
        if hasattr(thing, "get_params"):
            return self.of((type(thing), thing.get_params(deep=False)))
        if hasattr(thing, "__dict__") and (callable(thing) or not _is_installed(type(thing))):
            return self.of((type(thing), vars(thing)))
        return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(thing))

    def _code(self, thing: type | FunctionType) -> Any:
        if isinstance(thing, type):
            members = {
                name: member
                for name, member in vars(thing).items()
                if callable(member) or not (name.startswith(("__", "_abc")) or name.endswith("_"))
            }
            return self.of((thing.__bases__, self._kept(members)))
        read, names = {}, _names_read(thing.__code__)
        for name, cell in zip(thing.__code__.co_freevars, thing.__closure__ or (), strict=True):
            with suppress(ValueError):  # not yet assigned
                read[name] = cell.cell_contents
        read = {name: value for name, value in (thing.__globals__ | read).items() if name in names}
        for module in [value for value in read.values() if isinstance(value, ModuleType)]:
            if not is_library(getattr(module, "__file__", None)):
                read |= {f"{module.__name__}.{k}": v for k, v in vars(module).items() if k in names}
        return self.of((thing.__code__, thing.__defaults__, thing.__kwdefaults__, self._kept(read)))

    def _kept(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if self.variables or callable(value)}


def _names_read(code: CodeType) -> set[str]:
    """The outer names that the code uses, but for counters and logs that it writes to itself."""
    names = {*code.co_names, *code.co_freevars}
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            names |= _names_read(inner)
    steps = list(dis.get_instructions(code))
    for step, following in pairwise(steps):
        appends = following.opname.startswith("LOAD") and following.argval == "append"
        if appends or (step.opname in ("STORE_GLOBAL", "STORE_DEREF")):
            names.discard(step.argval)
    return names


def _is_installed(code: type | FunctionType) -> bool:
    if isinstance(code, FunctionType):
        return is_library(code.__code__.co_filename) and not hasattr(code, "__wrapped__")
    file = getattr(sys.modules.get(code.__module__), "__file__", None)
    return code.__module__ != "__main__" and is_library(file)


def _digest(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
