"""What differs between training on a table and on flow logs."""

from collections.abc import Callable
from dataclasses import dataclass

from swarmids.detector.config import TrainingConfig
from swarmids.detector.model import DetectorModel
from swarmids.detector.profiling import with_profile
from swarmids.detector.training_set import TrainingSet
from swarmids.tables.records import FLOWS, Records


@dataclass(frozen=True)
class Kind:
    """A kind of training data. The defaults are those of tables."""

    # Takes the fields that the user set, and fills in the others.
    config: Callable[..., TrainingConfig] = TrainingConfig
    # Adds simulated records to real ones, given a seed and whether they may include attacks.
    with_simulated: Callable[[Records, int, bool], Records] | None = None
    # Gives a model what it remembers of its training records, given a seed.
    with_summary: Callable[[DetectorModel, TrainingSet, int], DetectorModel] = with_profile
    own_features: bool = False  # swarmids computes the features, so a release may add to them


def kind_of(layout: str | None) -> Kind:
    if layout != FLOWS:
        return Kind()
    from swarmids.traffic.model import training as flows  # brings in the sensors and the simulator

    return Kind(flows.flow_config, flows.with_scenes, flows.with_usual_limits, own_features=True)
