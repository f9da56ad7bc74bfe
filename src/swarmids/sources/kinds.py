"""What differs between training on a table and on flow logs."""

from collections.abc import Callable
from dataclasses import dataclass

from swarmids.detector.job import Outcome, train_and_score
from swarmids.detector.training import Recipe
from swarmids.tables.records import FLOWS, Dataset, Records


def _train_on_table(dataset: Dataset, recipe: Recipe) -> Outcome:
    return train_and_score(dataset, recipe, profiled=True)


@dataclass(frozen=True)
class Kind:
    """The defaults are those of tables."""

    recipe: Callable[..., Recipe] = Recipe  # from the fields that the user set
    train: Callable[[Dataset, Recipe], Outcome] = _train_on_table
    lowest_threshold: float = 0.0
    # From real records, a seed and whether attacks may be added: all that is learnt from.
    # None where nothing is simulated.
    with_simulated: Callable[[Records, int, bool], Records] | None = None
    own_features: bool = False  # swarmids computes them, so a release may add to them


def kind_of(layout: str | None) -> Kind:
    if layout != FLOWS:
        return Kind()
    from swarmids.traffic.model import training as flows  # brings in the sensors and the simulator

    return Kind(
        recipe=flows.flow_recipe,
        train=flows.train_labelled,
        lowest_threshold=flows.LOWEST_THRESHOLD,
        with_simulated=flows.with_scenes,
        own_features=True,
    )
