"""The settings of a training run."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from swarmids.classifiers.contract import Instances, Model
from swarmids.classifiers.registry import check_classifier, fit_classifier
from swarmids.selection.plan import SearchPlan
from swarmids.support.settings import check_range


@dataclass(frozen=True)
class TrainingConfig:
    """How to train a detector. The defaults are for tables, and `jobs` never changes the result."""

    search: SearchPlan = field(default_factory=SearchPlan)
    classifier: str = "blend"
    classifier_settings: dict[str, Any] = field(default_factory=dict)
    false_alarms: float | None = 0.01  # None takes the likeliest class
    lowest_threshold: float = 0.0
    seed: int = 0
    jobs: int = 1

    def check(self) -> None:
        """Raise InputError for whatever is wrong regardless of the data."""
        self.search.check()
        check_classifier(self.classifier, self.classifier_settings)
        check_range("The seed", self.seed, 0, 2**32 - 1, whole=True)
        if self.false_alarms is not None:
            check_range("The false-alarm rate", self.false_alarms, 1e-9, 0.999)

    def fit_classifier(self, instances: Instances, jobs: int) -> Model:
        return fit_classifier(self.classifier, instances, self.seed, jobs, self.classifier_settings)

    def described(self) -> dict[str, Any]:
        """The `settings` of a model's card. Without threads and paths, one seed gives one file."""
        settings = asdict(replace(self, search=SearchPlan())) | {"search": self.search.described()}
        del settings["jobs"], settings["seed"], settings["search"]["checkpoint"]
        return settings
