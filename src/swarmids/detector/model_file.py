"""The model file: a zip of JSON and plain arrays, sealed with a checksum of all its bytes."""

from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_type_hints

import numpy as np

from swarmids.classifiers.registry import model_class
from swarmids.detector.adaptation.correction import Correction
from swarmids.detector.model import DetectorModel
from swarmids.detector.profile import Profile
from swarmids.support.archive import Archive, opened_model, write_archive
from swarmids.support.errors import InputError
from swarmids.support.user_code import escape_references
from swarmids.tables.encoding import Column, levels_of
from swarmids.tables.records import NORMAL, ReadOptions, Target

FORMAT = 2  # format 1 has no `profile` and no `correction`
_RENAMED_SINCE_1 = {"sharpness": "inverse_temperature", "landmarks": "typical_values"}


def save(model: DetectorModel, path: str | Path) -> None:
    arrays: dict[str, np.ndarray] = {}
    manifest = {
        "format": FORMAT,
        **{field.name: getattr(model, field.name) for field in fields(model)},
        "columns": [asdict(column) for column in model.columns],
        "options": asdict(model.options),
        **{
            part: _flatten(getattr(model, part), part, arrays)
            for part in ("fitted", "profile", "correction")
        },
    }
    write_archive(path, manifest, arrays)


def load(path: str | Path) -> DetectorModel:
    with opened_model(path) as archive:
        if "baseline" not in archive.manifest:
            return read(archive)
    raise InputError(
        f"{path} is a baseline, which has no classifier. It is for flow logs, with swarmids detect."
    )


def read(archive: Archive) -> DetectorModel:
    manifest = archive.manifest
    if manifest["format"] not in (1, FORMAT):
        raise ValueError(f"it has format {manifest['format']}, not {FORMAT}. Upgrade swarmids.")
    options, fitted = manifest["options"], manifest["fitted"]
    if manifest["format"] == 1:
        fitted = {_RENAMED_SINCE_1.get(name, name): value for name, value in fitted.items()}

    def optional(kind: type, key: str) -> Any:
        return None if manifest.get(key) is None else _restore(kind, manifest[key], archive)

    model = DetectorModel(
        columns=tuple(_column(**column) for column in manifest["columns"]),
        classes=_names(manifest["classes"]),
        classifier=manifest["classifier"],
        fitted=_restore(model_class(manifest["classifier"]), fitted, archive),
        threshold=_typed(manifest["threshold"], float | None),
        options=ReadOptions(
            label=_typed(options["label"], str | None),
            normal=_typed(options["normal"], str | None),
            ignore=_names(options["ignore"]),
            keep=_names(options["keep"]),
            target=options["target"],
        ),
        layout=_typed(manifest["layout"], str | None),
        offered=_names(manifest["offered"]),
        attack_types=_names(manifest["attack_types"]),
        card=_without_imports(_typed(manifest["card"], dict)),
        profile=optional(Profile, "profile"),
        correction=optional(Correction, "correction"),
    )
    if (
        len(model.classes) < 2
        or model.classes[0] != NORMAL
        or model.options.target not in get_args(Target)
    ):
        raise ValueError("its classes are not those of a detector")
    if not _names(model.features) or not set(model.features) <= set(model.offered):
        raise ValueError("its features are not among its training columns")
    if model.threshold is not None and not 0 <= model.threshold < 1:
        raise ValueError("its threshold is not a score")
    if model.profile is not None:
        model.profile.check(model.columns)
        if not set(_names([c.name for c in model.profile.columns])) <= set(model.offered):
            raise ValueError("its profile is of other features")
    if model.correction is not None:
        model.correction.check(len(model.columns), len(model.classes))
    model.fitted.check(levels_of(model.fitted_columns), len(model.classes))
    _check_card(model.card, len(model.classes))
    return model


def _check_card(card: dict[str, Any], n_classes: int) -> None:
    """The parts of the card that are not only shown, but computed with."""
    settings = card.get("settings", {})
    _typed(settings.get("false_alarms"), float | None)
    for number in (settings.get("lowest_threshold", 0), *card.get("usual", {}).values()):
        _typed(number, int | float)
    for score in card.get("warning_signs", {}).get("giveaways", {}).values():
        _typed(score, float)
    for name in (*card.get("fingerprints", []), *card.get("families", {}).values()):
        _typed(name, str)
    _typed(settings.get("search", {}), dict)
    if "python" in card:
        _typed(card["python"]["named"], bool)
        labels = _typed(card["python"]["labels"], list)
        if (
            not len({_typed(label, str | int | float) for label in labels})
            == len(labels)
            == n_classes
        ):
            raise ValueError("its labels are not those of its classes")
        np.array(labels).sort()  # as `Detector` does, which fails for some mixes of types


def _flatten(value: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    """A part of a model as JSON, in which each array is the name of its member."""
    if is_dataclass(value):
        return {
            f.name: _flatten(getattr(value, f.name), f"{name}/{f.name}", arrays)
            for f in fields(value)
        }
    if isinstance(value, tuple):
        return [_flatten(item, f"{name}/{i}", arrays) for i, item in enumerate(value)]
    if isinstance(value, np.ndarray):
        arrays[f"{name}.npy"] = value
        return f"{name}.npy"
    return value


def _restore(kind: Any, stored: Any, archive: Archive) -> Any:
    """The inverse of `_flatten`. The code's types say what to build, never the file."""
    if isinstance(kind, type) and is_dataclass(kind):
        kinds = get_type_hints(kind)
        return kind(
            **{f.name: _restore(kinds[f.name], stored[f.name], archive) for f in fields(kind)}
        )
    if kind == tuple[Column, ...]:
        return tuple(_column(**column) for column in stored)
    if kind is np.ndarray:
        return archive.array(stored)
    return float(stored) if kind is float else _typed(stored, kind)


def _without_imports(card: dict[str, Any]) -> dict[str, Any]:
    """Training again starts from the card's settings, which must not choose code to import."""
    return card | {key: escape_references(card[key]) for key in card.keys() & {"settings"}}


def _column(name: str, categories: list[str] | None) -> Column:
    return Column(name, None if categories is None else _names(categories))


def _names(stored: Any) -> tuple[str, ...]:
    names = tuple(_typed(name, str) for name in _typed(stored, list))
    "".join(names).encode()  # JSON can spell half a surrogate pair, which is not text
    if len(set(names)) < len(names):
        raise ValueError("a name is given twice")
    return names


def _typed(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"{value!r:.40} is not of the expected type")
    return value
