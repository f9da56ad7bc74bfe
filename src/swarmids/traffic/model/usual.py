"""The usual range of each flow feature, against which an incident's reason is given."""

import polars as pl

from swarmids.traffic.model.features import FEATURES

UNUSUAL_SHARE = 0.01


def usual_limits(normal: pl.DataFrame) -> dict[str, float]:
    """For each numeric feature, the value that 99% of these flows do not exceed."""
    numbers = [each for each in normal if each.name in FEATURES and each.dtype == pl.Float64]
    limits = {each.name: each.quantile(1 - UNUSUAL_SHARE, "higher") for each in numbers}
    return {name: limit for name, limit in limits.items() if isinstance(limit, float)}
