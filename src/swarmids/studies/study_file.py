"""From a name or a TOML file to a checked study, at the size that the user asked for."""

import logging
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from swarmids.classifiers.registry import check_classifier, classifier_module
from swarmids.search.registry import build_optimizer, references_in
from swarmids.selection.subsets import SearchPlan
from swarmids.studies.custom_code import references
from swarmids.studies.specification import CLUSTERING, ClassifierSpec, Experiment, Study
from swarmids.studies.validation import key_of, located, validated
from swarmids.support.errors import InputError
from swarmids.support.settings import defaults_of, unknown_name
from swarmids.support.user_code import load, make_importable

log = logging.getLogger(__name__)

SHIPPED = Path(__file__).with_name("shipped")
NO_FILE = Path("The study")  # for one that comes as a dict, whose paths start from here
QUICK = {"rows": 3000, "evaluations": 60, "splits": 2}
MAX_FILE_BYTES = 2**20


class StudyFile(NamedTuple):
    path: Path
    study: Study  # as it is to be run
    full: Study | None  # with the file's `full` table applied, if it has one
    quick: bool


def shipped() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def read_study(
    name: str | Mapping[str, Any],
    *,
    quick: bool = False,
    full: bool = False,
    seeds: int | list[int] | None = None,
    splits: int | None = None,
) -> StudyFile:
    """`seeds` and `splits` replace the file's own, wherever it has them."""
    if quick and full:
        raise InputError("--quick and --full contradict each other. Give one of them.")
    path = _path(name) if isinstance(name, str) else NO_FILE
    with located(path):
        document = _document(path) if isinstance(name, str) else {"title": "A study", **name}
        study, whole = validated(document), None
        if study.full:
            with located("full"):
                whole = validated(_merged(document, study.full))
        if full and whole is None:
            log.warning("The study has no [full] table, so --full changes nothing.")
        study = whole if full and whole else study
        make_importable(references(document), path.parent)
        _check_names(study)
    study = _quick_version(study) if quick else study
    given = {key: v for key, v in {"seeds": seeds, "splits": splits}.items() if v is not None}
    update = validated(given).model_dump(include=set(given))
    return StudyFile(path, _everywhere(study, update), whole, quick)


def _path(name: str) -> Path:
    path = SHIPPED / f"{name.lower()}.toml" if name.lower() in shipped() else Path(name)
    if path.is_file():
        return path
    if path.suffix:
        raise InputError(f"There is no file {name!r}. Check the path.")
    raise InputError(f"{unknown_name('study', name, shipped())} Or name a TOML file.")


def _everywhere(study: Study, update: dict[str, Any]) -> Study:
    def updated(part: Any) -> Any:
        return part.model_copy(
            update={key: v for key, v in update.items() if key in type(part).model_fields}
        )

    experiments = {name: updated(each) for name, each in study.experiment.items()}
    clustering = study.clustering and updated(study.clustering)
    return updated(study).model_copy(update={"experiment": experiments, CLUSTERING: clustering})


def _document(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError("This is over 1 MB, so it is no study file. Name a TOML file.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"This is not valid TOML: {error}.") from None
    except UnicodeDecodeError:
        raise InputError("TOML is UTF-8 text, and this is not. Save it as UTF-8.") from None


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = {key for key in over if type(over[key]) is type(base.get(key)) is dict}
    return base | {key: _merged(base[key], v) if key in both else v for key, v in over.items()}


def _check_names(study: Study) -> None:
    if CLUSTERING in study.experiment:
        raise InputError(f"experiment.{CLUSTERING}: This name is taken. Choose another.")
    experiments = study.experiments()
    for name, experiment in experiments.items():
        _check_experiment(study, name, experiment)
    owners = [*experiments.values(), *filter(None, [study.clustering])]
    lists = {"dataset": "data", "optimizer": "optimizers", "classifier": "classifiers"}
    for table, key in lists.items():
        listed = {label for owner in owners for label in getattr(owner, key, ())}
        for label in getattr(study, table):
            if label not in listed:
                raise InputError(
                    f"{table}.{label}: Nothing uses it. Add it to {key}, or delete it."
                )
    for label in study.classifier:
        with located(f"classifier.{label}"):
            check_classifier(*study.classifier_of(label))
    if study.clustering:
        for label in study.clustering.optimizers:
            with located(f"{CLUSTERING}.optimizers"):
                build_optimizer(*study.optimizer_of(label, study.clustering), continuous=True)


def _check_experiment(study: Study, name: str, experiment: Experiment) -> None:
    if not experiment.data:
        raise InputError('data: This key is missing. Name the data, as in data = ["nsl-kdd"].')
    with located(key_of(study, name, "wrapper")):
        SearchPlan(wrapper=experiment.wrapper).check()
    with located(key_of(study, name, "fitness")):
        SearchPlan(fitness=experiment.fitness).check()
    if experiment.features and experiment.max_features:
        raise InputError(f"{key_of(study, name, 'features')}: Give this or max_features, not both.")
    for label in experiment.optimizers:
        optimizer, settings = study.optimizer_of(label, experiment)
        table = f"optimizer.{label}" if label in study.optimizer else None
        with located(table or key_of(study, name, "optimizers")):
            # The name is checked before the settings, so that the error gives the right key.
            # The user's optimizer is only imported, as it may not work without its settings.
            if not [load(reference) for reference in references_in(optimizer)]:
                SearchPlan(optimizer).check()
        with located(table or key_of(study, name, "optimizer_settings")):
            SearchPlan(optimizer, settings).check()
    for label in experiment.classifiers:
        if label not in study.classifier:
            with located(key_of(study, name, "classifiers")):
                check_classifier(*study.classifier_of(label))


def _quick_settings(classifier: str, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings with a small budget, if a swarm tunes this classifier."""
    budget = (defaults_of(classifier_module(classifier).fit) | settings).get("evaluations")
    return settings | ({} if budget is None else {"evaluations": min(budget, QUICK["evaluations"])})


def _quick_version(study: Study) -> Study:
    def capped(part: Any) -> Any:
        keys = QUICK.keys() & type(part).model_fields.keys()
        caps = {key: min(getattr(part, key) or QUICK[key], QUICK[key]) for key in keys}
        return part.model_copy(update=caps | {"seeds": part.seeds[:1]})

    experiments = study.experiments()
    classifiers = {}
    for label in dict.fromkeys(c for each in experiments.values() for c in each.classifiers):
        name, settings = study.classifier_of(label)
        spec = study.classifier.get(label, ClassifierSpec())
        classifiers[label] = spec.model_copy(update={"settings": _quick_settings(name, settings)})
    capped_experiments = {name: capped(experiments[name]) for name in study.experiment}
    clustering = study.clustering and capped(study.clustering)
    update = {"experiment": capped_experiments, "classifier": classifiers, CLUSTERING: clustering}
    return capped(study).model_copy(update=update)
