"""The keys of a study file, and the kind of value that each takes."""

import re
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from swarmids.studies.sklearn_classifier import ScikitClassifier
from swarmids.tables.records import Target

Item = TypeVar("Item")
Protocol = Literal["official", "holdout", "k-fold", "leave-one-attack-out", "leave-one-file-out"]
Factor = Literal["experiment", "data", "protocol", "optimizer", "classifier", "false_alarms"]

BASELINES = ("none", "random", "greedy")
CLUSTERING = "clustering"  # the name under which its runs stand beside the experiments'
MAX_SEEDS = 10_000


def _distinct(items: list[Any]) -> list[Any]:
    for position, item in enumerate(items):
        if item in items[:position]:
            raise ValueError(f"{item!r} is listed twice")
    return items


def _none_for(word: str) -> BeforeValidator:
    """TOML has no null, so a word stands for it."""

    def read(value: Any) -> Any:
        if isinstance(value, str) and value.lower() != word:
            raise ValueError(f'must be a number or "{word}", not {value!r}')
        return None if isinstance(value, str) else value

    return BeforeValidator(read)


def _protocol(typed: Any) -> Any:
    """Letter case and hyphens do not matter: "Hold-out" and "kfold" can mean only one thing."""
    letters = re.sub(r"[-_ ]", "", str(typed).lower())
    return next((name for name in get_args(Protocol) if name.replace("-", "") == letters), typed)


def rate_label(rate: Any) -> Any:
    """A false-alarm rate as the results spell it."""
    return "off" if rate is None else f"{rate:g}" if isinstance(rate, float) else rate


def _counted(seeds: Any) -> Any:
    if type(seeds) is int and not 1 <= seeds <= MAX_SEEDS:
        raise ValueError(f"must be a list of seeds, or how many: from 1 to {MAX_SEEDS:,}")
    return list(range(seeds)) if type(seeds) is int else seeds


def _dotted(settings: dict[str, Any]) -> dict[str, Any]:
    """TOML reads the setting `first.population` as a table, which this undoes."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= {f"{key}.{k}": v for k, v in value.items()} if type(value) is dict else {key: value}
    return flat


_listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Some = Annotated[list[Item], Field(min_length=1), _listed, AfterValidator(_distinct)]
Count = Annotated[int, Field(ge=1)]
Limit = Annotated[Count | None, _none_for("all")]
Share = Annotated[float, Field(gt=0, lt=1)]
Rate = Annotated[Share | None, _none_for("off")]
Seeds = Annotated[Some[Annotated[int, Field(ge=0, lt=2**32)]], BeforeValidator(_counted)]
Settings = Annotated[dict[str, Any], AfterValidator(_dotted)]
Where = dict[Factor, Some[Annotated[str, BeforeValidator(rate_label)]]]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class DatasetSpec(Strict):
    source: Some[str] = []
    test: Some[str] = []
    label: str | None = None
    normal: Annotated[str, BeforeValidator(str)] | None = None
    ignore: Some[str] = []
    keep: Some[str] = []
    target: Target = "binary"
    distinct: bool = False
    families: Some[str] = []
    thin: dict[str, Share] = {}


class OptimizerSpec(Strict):
    name: str | None = None
    settings: Settings = {}


class ClassifierSpec(Strict):
    name: str | None = None
    settings: dict[str, Any] = {}


class Experiment(Strict):
    data: Some[str] = []
    protocols: Some[Annotated[Protocol, BeforeValidator(_protocol)]] = []
    optimizers: Some[str] = ["auto"]
    optimizer_settings: Settings = {}
    classifiers: Some[str] = ["forest"]
    false_alarms: Some[Rate] = []  # as in `swarmids train`, where it depends on the kind of data
    seeds: Seeds = [0]
    evaluations: Count = 600
    wrapper: str = "tree"
    error_weight: Annotated[float, Field(ge=0, le=1)] = 0.99
    fitness: str | None = None
    feature_costs: dict[str, Annotated[float, Field(ge=0)]] = {}
    max_features: Limit = None
    features: Count | None = None
    rows: Limit = None
    search_rows: Limit = None
    test_share: Share = 0.2
    folds: Annotated[int, Field(ge=2, le=1000)] = 10
    splits: Limit = None


class Clustering(Strict):
    data: Some[str]
    optimizers: Some[str]
    optimizer_settings: Settings = {}
    evaluations: Count = 2000
    seeds: Seeds = [0]
    refine: Some[bool] = [False]


class Comparison(Strict):
    of: Literal["optimizer", "classifier"] = "optimizer"
    measure: str = "accuracy"
    of_class: str | None = None
    where: Where = {}
    against: str | None = None
    by_data: bool = False


class Printed(Strict):
    """Figures that a paper prints, to be set beside ours."""

    source: str
    where: Where
    figures: dict[str, float]
    of_class: str | None = None
    table: Literal["main", "variant", "detail"] = "main"


class Claim(Strict):
    text: str
    where: Where
    against: Annotated[Where, Field(min_length=1, max_length=1)]
    measure: str = "accuracy"
    margin: Annotated[float, Field(ge=0)] = 0.0


class Study(Experiment):
    """Its own experiment keys are the defaults of every experiment, or else the only one."""

    title: str = ""
    about: str = ""
    departures: Some[str] = []
    notes: Some[str] = []
    experiment: dict[str, Experiment] = {}
    dataset: dict[str, DatasetSpec] = {}
    optimizer: dict[str, OptimizerSpec] = {}
    classifier: dict[str, ClassifierSpec] = {}
    clustering: Clustering | None = None
    comparison: list[Comparison] = []
    printed: list[Printed] = []
    claim: list[Claim] = []
    full: dict[str, Any] = {}

    def experiments(self) -> dict[str, Experiment]:
        shared = Experiment.model_construct(
            **{k: getattr(self, k) for k in Experiment.model_fields}
        )
        if not self.experiment:
            return {} if self.clustering and not self.data else {"main": shared}
        return {
            name: shared.model_copy(update=experiment.model_dump(exclude_unset=True))
            for name, experiment in self.experiment.items()
        }

    def dataset_of(self, name: str) -> DatasetSpec:
        declared = self.dataset.get(name, DatasetSpec())
        return declared.model_copy(update={"source": declared.source or [name]})

    def optimizer_of(
        self, label: str, owner: Experiment | Clustering
    ) -> tuple[str, dict[str, Any]]:
        """The real name and the settings of an optimizer as a list of optimizers names it."""
        spec = self.optimizer.get(label, OptimizerSpec())
        name = spec.name or label
        shared = {} if name.lower() in BASELINES else owner.optimizer_settings
        return name, shared | spec.settings

    def classifier_of(self, label: str) -> tuple[str, dict[str, Any]]:
        spec = self.classifier.get(label, ClassifierSpec())
        name = spec.name or label
        return ScikitClassifier(name) if ":" in name else name, spec.settings

    def settings(self) -> dict[str, Any]:
        """All that decides the results but the data, under dotted keys."""
        tables = self.model_dump(include={"dataset", "optimizer", "classifier", CLUSTERING})
        experiments = {name: each.model_dump() for name, each in self.experiments().items()}
        return _flattened({"experiment": experiments} | tables)


TABLES: dict[str, type[Strict]] = {
    "experiment": Experiment,
    "dataset": DatasetSpec,
    "optimizer": OptimizerSpec,
    "classifier": ClassifierSpec,
    "clustering": Clustering,
    "comparison": Comparison,
    "printed": Printed,
    "claim": Claim,
}


def _flattened(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        nested = isinstance(value, dict)
        flat |= _flattened(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat
