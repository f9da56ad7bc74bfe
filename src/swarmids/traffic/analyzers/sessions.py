"""How alike in size a key's latest sessions are, as those of a program are and a person's not."""

import polars as pl

from swarmids.traffic.aggregates import Mean

_LOG_BYTES = pl.col("bytes").clip(1).log()
SIZES = {"log_size": Mean(_LOG_BYTES), "log_square": Mean(_LOG_BYTES * _LOG_BYTES)}
# About the share by which the latest sessions differ from their mean.
SIZE_SPREAD = (pl.col("log_square") - pl.col("log_size") ** 2).clip(0).sqrt()
