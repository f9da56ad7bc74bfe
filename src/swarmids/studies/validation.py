"""Validation of a study file, with errors that name the key and say how to fix it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from swarmids.studies.specification import TABLES, DatasetSpec, Study
from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name

MAX_SHOWN = 6
# For each key, other words that people try. They are too unlike it for a check of spelling.
_SYNONYMS = {
    "data": ("dataset", "datasets", "data_sets", "files", "train"),
    "source": ("path", "file", "files", "train"),
    "protocols": ("split", "validation", "cv"),
    "optimizers": ("optimizer", "algorithms", "methods"),
    "classifiers": ("classifier", "models"),
    "evaluations": ("budget", "iterations", "max_evaluations"),
    "seeds": ("runs", "repeats", "repetitions"),
    "folds": ("k",),
    "title": ("name",),
    "optimizer_settings.population": ("population", "agents"),
}


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put the file or the key before the message of any mistake."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def key_of(study: Study, experiment: str, key: str) -> str:
    """Where in the file an experiment's key stands."""
    is_overridden = (
        experiment in study.experiment and key in study.experiment[experiment].model_fields_set
    )
    return f"experiment.{experiment}.{key}" if is_overridden else key


def validated(document: dict[str, Any]) -> Study:
    try:
        return Study.model_validate(document)
    except ValidationError as error:
        raise InputError("\n  ".join(map(_described, error.errors()[:MAX_SHOWN]))) from None


def _described(mistake: Mapping[str, Any]) -> str:
    place, kind = [step for step in mistake["loc"] if step != "[key]"], mistake["type"]
    key = "".join(f"[{step + 1}]" if type(step) is int else f".{step}" for step in place)[1:]
    if kind == "extra_forbidden":
        return f"{key}: {_unknown_key(place, mistake['input'])}"
    if kind in ("dict_type", "model_type", "list_type") and place[0] in TABLES and len(place) < 3:
        return f"{key}: {_not_a_table(place[0])}"
    problem = mistake["msg"].removeprefix("Value error, ")
    found = "" if kind in ("missing", "value_error") else f", not {mistake['input']!r}"
    return f"{key}: {problem}{found}."


def _unknown_key(place: Sequence[Any], value: Any) -> str:
    name, inside = place[-1], len(place) > 1
    known = (TABLES[place[0]] if inside else Study).model_fields
    if not inside and isinstance(value, dict) and value.keys() & known.keys():
        return f"There is no such table. Delete the line [{name}], and keep its keys."
    if meant := _synonym(name, known):
        return f"Unknown key {name!r}. Did you mean {meant}?"
    if inside and "settings" in known and name not in Study.model_fields:
        return f"Unknown key {name!r}. If it is a setting, write settings.{name}."
    if inside and name in Study.model_fields:
        return "In TOML a key belongs to the [table] above it. Move this one above all tables."
    if name in DatasetSpec.model_fields:
        return "This key belongs in a [dataset.NAME] table, whose NAME is listed in data."
    return str(unknown_name("key", name, known))


def _not_a_table(name: str) -> str:
    if meant := _synonym(name, Study.model_fields):
        return f'Name what to run as in {meant} = ["NAME"], and its details under [{name}.NAME].'
    headers = {"experiment": "[experiment.NAME]", "clustering": "[clustering]"}
    return f"Write it as a table that starts with {headers.get(name, f'[[{name}]]')}."


def _synonym(name: str, known: Mapping[str, Any]) -> str | None:
    keys = (key for key, words in _SYNONYMS.items() if name.lower() in words)
    return next((key for key in keys if key.partition(".")[0] in known), None)
