"""What several analyzers ask of a run of sessions: whether they log in, and are alike in size."""

import polars as pl

from swarmids.traffic.aggregates import Mean

# FTP, SSH, Telnet, remote desktops and their usual second ports: people log in here, and seldom.
LOGIN_PORTS = (21, 22, 23, 2222, 2323, 3389, 5900)

_LOG_BYTES = pl.col("bytes").clip(1).log()
SIZES = {"log_size": Mean(_LOG_BYTES), "log_square": Mean(_LOG_BYTES * _LOG_BYTES)}
# About the share by which the latest sessions differ from their mean.
SIZE_SPREAD = (pl.col("log_square") - pl.col("log_size") ** 2).clip(0).sqrt()
