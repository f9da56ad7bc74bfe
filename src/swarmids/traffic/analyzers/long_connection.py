"""A connection that stays open and keeps talking, as a shell, a remote control or a miner does.

A TCP connection is scored once it has been open for ten minutes: by the signs of its server, its
hours, and how steadily its packets come.
"""

import polars as pl

from swarmids.traffic.aggregates import Aggregate
from swarmids.traffic.aggregates.statistics import DAY, HOUR, MINUTE
from swarmids.traffic.analyzers.analyzer import Explanation, Row
from swarmids.traffic.analyzers.ongoing import CONNECTIONS, OngoingAnalyzer
from swarmids.traffic.analyzers.server_signs import SERVER_SIGNS, explain_server, server_of
from swarmids.traffic.analyzers.weighted import rising
from swarmids.traffic.analyzers.wording import lasting, volume
from swarmids.traffic.context.services import WEB_PORTS

_c = pl.col
_LEAST = 10 * MINUTE
# Picked up without its handshake, a flow from a low port to a high one shows the server first.
_SERVER_FIRST = _c("midstream") & (_c("src_port") < _c("dst_port")) & (_c("dst_port") >= 32768)


class LongConnection(OngoingAnalyzer):
    name = kind = "long-connection"
    sought = "long connections"
    sizeable = _c("duration") >= _LEAST
    where = (
        _c("tcp")
        & ~_c("failed")
        & ~_c("outsider")
        & (_c("packets") >= 20).fill_null(True)
        & ~_SERVER_FIRST
    )
    aggregate = Aggregate(by=("src_id", "server"), how=CONNECTIONS, idle=DAY, capacity=1 << 15)
    size = _c("duration")
    signs = SERVER_SIGNS | {
        "long_connection": pl.lit(1),
        "hours": rising(_c("duration"), _LEAST, 8 * HOUR),
        # Push services sit idle between keep-alives that are minutes apart.
        "talkative": rising(_c("packets") / _c("duration"), 0.02, 0.5),
        # A client mostly listens. A host that obeys answers at greater length than it is asked.
        "answers": _c("sent_bytes") > _c("received_bytes"),
    }
    commonplace = True

    def technique(self, row: Row) -> str:
        return "T1071.001" if row["dst_port"] in WEB_PORTS else "T1571"

    def explain(self, row: Row) -> Explanation:
        reason = f"a connection to {server_of(row)} open for {lasting(row['duration'])}"
        if row["bytes"] is not None:
            reason += f", carrying {volume(row['bytes'])}"
        more, of_server = explain_server(row)
        own = {name: row[name] for name in ("packets", "bytes", "sent_bytes")}
        return reason + more, {"seconds": row["duration"]} | own | of_server
