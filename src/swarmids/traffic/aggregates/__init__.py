"""Running statistics of events by key, in bounded memory.

An event is described by itself and the events before it. Nothing waits for a later one, so files
and streams, in batches of any size, reach the same decisions at the same events.
"""

from swarmids.traffic.aggregates.aggregator import Aggregator
from swarmids.traffic.aggregates.statistics import (
    Aggregate,
    Distinct,
    First,
    Last,
    Max,
    Mean,
    Min,
    Previous,
    Sum,
)

__all__ = [
    "Aggregate",
    "Aggregator",
    "Distinct",
    "First",
    "Last",
    "Max",
    "Mean",
    "Min",
    "Previous",
    "Sum",
]
