"""A host inside runs commands on another by Windows' own means of remote administration.

An incident is two of these in half an hour, and one is a lead: WinRM; 30 kB sent through it; RPC to
a host where few others do that; more sent by RPC than returned; files pushed where few others do;
three targets in an hour. Logging on, printing and file shares do not count, so a service that is
installed on a file server is missed.
"""

import polars as pl

from swarmids.traffic.aggregates import Aggregate, Aggregator, Distinct, Max, Sum
from swarmids.traffic.aggregates.statistics import DAY, HOUR, MINUTE
from swarmids.traffic.analyzers.analyzer import Analyzer, Explanation, Row
from swarmids.traffic.analyzers.wording import volume

_c = pl.col
_PORT = _c("dst_port")
_DIRECTORY = _PORT.is_in([53, 88, 389, 636, 3268])
_SMB, _MAPPER, _DESKTOP = _PORT.is_in([139, 445]), _PORT == 135, _PORT == 3389
_WINRM = _PORT.is_in([5985, 5986])
_DYNAMIC = _PORT >= 49152  # where the endpoint mapper sends a client
_SESSION = _c("tcp") & (_c("bytes") >= 1000)
_PUSH = 30_000  # bytes: a script or a program, and more than logging in takes
_SENT = pl.coalesce("sent_bytes", _c("bytes") / 2)
_UPLOAD = _SMB & (0.75 * _c("bytes") <= _SENT) & (_SENT >= _PUSH)

_TARGETS = Aggregate(
    by=("dst_id",),
    how={
        "directory": Max(_DIRECTORY),
        "callers": Distinct("src_id", where=_DYNAMIC),
        "writers": Distinct("src_id", where=_UPLOAD),
        "readers": Distinct("src_id", where=_SMB),
        "viewers": Distinct("src_id", where=_DESKTOP),
    },
    span=14 * DAY,
    idle=7 * DAY,
    capacity=1 << 14,
)
_SOURCES = Aggregate(
    by=("src_id",),
    how={"targets": Distinct("dst_id", where=_c("points") > 0)},
    span=HOUR,
    capacity=1 << 14,
)
# Every member calls a domain controller's RPC, prints through a print server's, and saves files to
# a file server. So each counts only where few hosts do it. Remote shells are rare on any host.
# Controllers take small files from members and from each other, but no programs.
_FEW_READERS = _c("readers") <= 3
_PUSHED = (_c("writers") <= 2) & (
    _c("file_bytes") >= pl.when(_c("directory") > 0).then(4 * _PUSH).when(_FEW_READERS).then(_PUSH)
).fill_null(False)
# A remote command is short. A print job or a backup is not.
_CALLED = (_c("mapped") > 0) & _c("call_bytes").is_between(2000, 100_000)
_RARELY_CALLED = (_c("directory") == 0) & (_c("callers") <= 2) & _FEW_READERS
_SIGNS = {
    "a remote shell": (_c("shell_bytes") >= 3000, 1),
    "commands sent to it": (_c("shell_bytes") >= _PUSH, 1),
    "remote procedure calls": (_CALLED & (_RARELY_CALLED | _PUSHED), 1),
    "more sent in them than returned": (
        _CALLED & _RARELY_CALLED & (_c("call_bytes") >= 2000 + _c("call_replies")),
        1,
    ),
    "files pushed": (_PUSHED, 1),
    "a remote desktop": ((_c("desktop") > 0) & (_c("viewers") <= 2), 0.5),
}
_POINTS = pl.sum_horizontal(sign * points for sign, points in _SIGNS.values())


class LateralMovement(Analyzer):
    name = kind = "lateral-movement"
    sought = "lateral movement"
    where = (
        _c("src_home")
        & _c("dst_home")
        & _c("opened")
        & (_c("src_id") != _c("dst_id"))
        & (_DIRECTORY | _SESSION & (_SMB | _MAPPER | _WINRM | _DESKTOP | _DYNAMIC))
    )
    aggregate = Aggregate(
        by=("src_id", "dst_id"),
        how={
            "shell_bytes": Sum(_SENT, where=_WINRM),
            "mapped": Sum(_MAPPER),
            "call_bytes": Sum(_SENT, where=_DYNAMIC),
            "call_replies": Sum(_c("bytes") - _SENT, where=_DYNAMIC),
            "file_bytes": Sum(_SENT, where=_UPLOAD),
            "desktop": Sum(_DESKTOP),
        },
        span=30 * MINUTE,
        idle=HOUR,
        capacity=1 << 16,
    )
    size = _c("points") + ((_c("points") >= 1) & (_c("targets") >= 3))
    counts = False
    score = (0.3 * size).clip(0, 0.92) * (_c("points") > 0)
    compromise = True

    def __init__(self) -> None:
        super().__init__()
        self.aggregators |= {"targets": Aggregator(_TARGETS), "sources": Aggregator(_SOURCES)}

    def measure(self, candidates: pl.DataFrame) -> pl.DataFrame:
        served = self.aggregators["targets"].add(candidates).filter(~_DIRECTORY)
        pairs = super().measure(served).with_columns(points=_POINTS)
        return pairs.with_columns(self.aggregators["sources"].add(pairs)["targets"])

    def technique(self, row: Row) -> str:
        if row["shell_bytes"]:
            return "T1021.006"
        return "T1021.003" if row["call_bytes"] else "T1021.002" if row["file_bytes"] else "T1021"

    def explain(self, row: Row) -> Explanation:
        shown = pl.DataFrame([dict(row)]).select(**{k: sign for k, (sign, _) in _SIGNS.items()})
        signs = [name for name, holds in shown.row(0, named=True).items() if holds]
        sent = row["shell_bytes"] + row["call_bytes"] + row["file_bytes"]
        reason = f"on {row['dst']}: {', '.join(signs)}; {volume(sent)} sent"
        if row["targets"] > 1:
            reason += f"; the like on {row['targets']:,.0f} hosts within an hour"
        return reason, {
            "signs": signs,
            "winrm_bytes": row["shell_bytes"],
            "rpc_bytes": row["call_bytes"],
            "smb_bytes": row["file_bytes"],
            "targets": row["targets"],
            "hosts_calling_its_rpc": row["callers"],
            "hosts_writing_to_it": row["writers"],
        }
