"""From what a user names or passes as an optimizer, and its settings, to one that is ready."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, cast

from swarmids.search.custom import SearchFunction, custom_optimizer, default_settings
from swarmids.search.hybrids import Cascade, Fallback, Hybrid, Islands, Relay
from swarmids.search.names import OPTIMIZERS, RIVALS
from swarmids.search.optimizer import Optimizer
from swarmids.support.errors import InputError
from swarmids.support.settings import check_settings, defaults_of, unknown_name
from swarmids.support.user_code import check_not_escaped, is_reference, load

COMBINERS: dict[str, type[Hybrid]] = {
    "fallback": Fallback,
    "relay": Relay,
    "islands": Islands,
    "cascade": Cascade,
}
NAMED_HYBRIDS: dict[str, tuple[str, dict[str, Any]]] = {
    "ffa-alo": ("fallback:fruitfly,alo", {}),
    "geo-ssa": ("relay:geo,salp", {}),
    "mabc-epso": ("islands:abc,pso", {"population": 40, "limit": 5, "final_inertia": 0.7}),
}
NAMES = (*OPTIMIZERS, *NAMED_HYBRIDS, *RIVALS)
_SINGLE = OPTIMIZERS | RIVALS
_AMBIGUOUS = {"ffa": "fruitfly or firefly", "ssa": "salp", "foa": "fruitfly", "fa": "firefly"}


def build_optimizer(
    name: Any, settings: Mapping[str, Any] | None, *, continuous: bool = False
) -> Optimizer | SearchFunction:
    """A fresh optimizer, from a name, a `module:name`, a class, an instance or a function.

    In a hybrid, a setting goes to every part that has it, unless it is aimed at one member:
    `gwo.population`, or `first.population` and `second.population`.
    """
    if not isinstance(settings, Mapping | None):
        raise InputError(
            'An optimizer\'s settings must map names to values, as {"population": 30} does, '
            f"not {settings!r}."
        )
    settings = {str(key): value for key, value in (settings or {}).items()}
    if not isinstance(name, str):
        return custom_optimizer(name, settings, continuous)
    name = _normalised(name)
    check_not_escaped(name)
    if _is_custom(name):
        return custom_optimizer(load(name), settings, continuous)
    recipe, presets = NAMED_HYBRIDS.get(name, (name, {}))
    if ":" not in recipe:
        kind = _single(name, continuous)
        unprefixed = {key.removeprefix(f"{name}."): value for key, value in settings.items()}
        return _configured(name, kind, unprefixed)
    combiner, _, pair = recipe.partition(":")
    if combiner not in COMBINERS:
        raise unknown_name("way to combine optimizers", combiner, COMBINERS)
    members = pair.split(",")
    if len(members) != 2 or not set(members).isdisjoint(NAMED_HYBRIDS):
        raise InputError(f"{name!r} must name two plain optimizers, as in {combiner}:gwo,woa.")
    return _hybrid(combiner, members, {**presets, **settings}, continuous)


def references_in(name: str) -> list[str]:
    """The `module:name` of each piece of the user's code that an optimizer's name holds."""
    name = _normalised(name)
    members = [name] if _is_custom(name) else name.partition(":")[2].split(",")
    return list(filter(is_reference, members))


def _is_custom(name: str) -> bool:
    return ":" in name and "," not in name and name.partition(":")[0].lower() not in COMBINERS


def _normalised(name: str) -> str:
    """Without spaces, and in lower case but for the names of code."""
    name = "".join(name.split())
    if _is_custom(name):
        return name
    way, colon, pair = name.partition(":")
    return way.lower() + colon + ",".join(m if ":" in m else m.lower() for m in pair.split(","))


def _hybrid(way: str, members: list[str], settings: dict[str, Any], continuous: bool) -> Optimizer:
    combiner = _check_domain(way, COMBINERS[way], continuous)
    kinds = [_single(member, continuous) for member in members]
    routes = [
        _routes(combiner, way),
        _routes(kinds[0], members[0], "first"),
        _routes(kinds[1], members[1], "second"),
    ]
    known = [key for route in routes for key in route]
    for key in settings:
        if key not in known:
            plain = dict.fromkeys(name for route in routes for name in route.values())
            raise unknown_name(f"{way}:{','.join(members)} setting", key, plain)
    of_hybrid, *of_members = (
        {setting: settings[key] for key, setting in route.items() if key in settings}
        for route in routes
    )
    return _configured(way, combiner, of_hybrid, *map(_configured, members, kinds, of_members))


def _routes(kind: type[Optimizer], *names: str) -> dict[str, str]:
    """The setting that each key names: bare, or after a prefix. Prefixed keys override."""
    prefixes = ["", *(f"{name}." for name in names)]
    return {prefix + setting: setting for prefix in prefixes for setting in _settings(kind)}


def _settings(kind: type[Optimizer]) -> dict[str, Any]:
    return defaults_of(kind) if issubclass(kind, Hybrid) else default_settings(kind)


def _single(name: str, continuous: bool) -> type[Optimizer]:
    if ":" in name:
        kind = load(name)
        if not (isinstance(kind, type) and issubclass(kind, Optimizer)):
            raise InputError(f"A hybrid's members take turns, so {name} must be a Swarm subclass.")
        return _check_domain(name, kind, continuous)
    if name in _AMBIGUOUS:
        raise InputError(
            f"The papers use {name!r} for {_AMBIGUOUS[name]}. Give the optimizer's full name."
        )
    if name not in _SINGLE:
        raise unknown_name("optimizer", name, [*NAMES, *(f"{way}:A,B" for way in COMBINERS)])
    module, _, kind = _SINGLE["pso" if continuous and name == "auto" else name].rpartition(".")
    return _check_domain(
        name, getattr(import_module(f"swarmids.search.{module}"), kind), continuous
    )


def _check_domain(name: str, kind: type[Optimizer], continuous: bool) -> type[Optimizer]:
    if continuous and not kind.continuous:
        raise InputError(f"{name} only searches subsets. For real numbers choose another, as pso.")
    return kind


def _configured(
    name: str, kind: type[Optimizer], settings: Mapping[str, Any], *members: Optimizer
) -> Optimizer:
    if ":" in name:
        return cast(Optimizer, custom_optimizer(kind, settings, False))
    check_settings(name, kind, settings)
    return kind(*members, **settings)
