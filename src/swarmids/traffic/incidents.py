"""Groups flagged flows into incidents: by the host at the centre, the class and the time."""

import polars as pl

from swarmids.traffic.model.reasons import WORDINGS
from swarmids.traffic.sensors.flow import IDENTIFIERS
from swarmids.traffic.simulator.attacks import ATTACKS

FEWEST_FLOWS = 5  # fewer are strays
LONGEST_PAUSE = 900  # seconds between the flows of one incident
MOST_GROUPS = 50_000  # incidents and strays that are remembered
EXAMPLE = ("src", "src_port", "dst", "dst_port", "proto", *IDENTIFIERS)

_c = pl.col
_KEY = ("host", "class", "is_victim")
_DUE = (_c("flows") >= FEWEST_FLOWS) & ~_c("written")


class Incidents:
    """The groups of one stream of flows. How it is cut into batches does not change them."""

    def __init__(self) -> None:
        self._groups = pl.DataFrame()
        self._forgotten: list[pl.DataFrame] = []  # but not yet written

    def add(self, flagged: pl.DataFrame) -> None:
        """Take in flagged flows, with their features, `row`, `class` and `score`."""
        if flagged.is_empty():
            return
        groups, untouched = _as_groups(flagged), []
        if len(self._groups):
            touched = self._groups["host"].is_in(groups["host"].implode())
            groups = pl.concat([self._groups.filter(touched), groups])
            untouched = [self._groups.filter(~touched)]
        groups = pl.concat([*untouched, _merged(groups)], rechunk=True)
        if len(groups) > MOST_GROUPS:
            # Strays go first, so that a flood of them cannot make an incident start afresh.
            groups = groups.sort(_c("flows") >= FEWEST_FLOWS, "row")
            self._forgotten.append(groups[: -MOST_GROUPS * 3 // 4].filter(_DUE))
            groups = groups[-MOST_GROUPS * 3 // 4 :]
        self._groups = groups

    def any_due(self) -> bool:
        return len(self._groups) > 0 and self._groups.select(_DUE.any()).item()

    def take_due(self) -> pl.DataFrame:
        """The incidents that have not been taken before, worst first."""
        if self._groups.is_empty():
            return self._groups
        due = pl.concat([*self._forgotten, self._groups.filter(_DUE)])
        self._groups, self._forgotten = self._groups.with_columns(written=_c("written") | _DUE), []
        harmful = _c("class").is_in(["flood", "password-guessing", "beacon"])
        severity = pl.when(_c("flows") >= 100).then(1).when(harmful | (_c("flows") >= 20)).then(2)
        return due.with_columns(severity=severity.otherwise(3)).sort(
            "severity", -_c("flows"), "first", *_KEY
        )


def _as_groups(flagged: pl.DataFrame) -> pl.DataFrame:
    """Each flow as a group of one."""
    # Where the class does not tell, the centre is the end at which more flows meet.
    is_victim = _c("class").str.contains("(?i)flood|dos") | (
        ~_c("class").is_in(list(ATTACKS)) & (_c("target_sources_5m") > _c("source_flows_1h"))
    )
    flagged = flagged.with_columns(_c("class").cast(pl.String)).with_columns(is_victim=is_victim)
    return flagged.select(
        "class",
        "is_victim",
        "row",
        "score",
        *WORDINGS,
        *EXAMPLE,
        host=pl.when("is_victim").then("dst").otherwise("src"),
        first="start",
        last="start",
        flows=pl.lit(1, pl.Int64),
        written=False,
        # The example is the flow with the highest score, and the latest of several.
        merit=(_c("score") * 1e4).cast(pl.Int64) * 2**48 + _c("row"),
    )


def _merged(groups: pl.DataFrame) -> pl.DataFrame:
    """Joins the groups of a host and class that lie within a pause of one another."""
    same_key = pl.all_horizontal(_c(name) == _c(name).shift() for name in _KEY).fill_null(False)
    reach = _c("last").cum_max().over("key").shift() + LONGEST_PAUSE
    return (
        groups.sort(*_KEY, "first")
        .with_columns(key=(~same_key).cum_sum())
        .with_columns(run=(~same_key | (_c("first") > reach)).cum_sum())
        .group_by("run")
        .agg(
            _c(_KEY).first(),
            _c("first").min(),
            _c("flows").sum(),
            _c("last", "row", "score", "merit", "written", *WORDINGS).max(),
            _c(EXAMPLE).get(_c("merit").arg_max()),
        )
        .select(groups.columns)
        .with_columns(_c(pl.String) + "")  # copies, which do not keep their whole batch in memory
    )
