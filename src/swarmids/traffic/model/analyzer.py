"""A model that was trained on flows, as one more analyzer."""

from typing import Any

import polars as pl

from swarmids.detector.model import DetectorModel
from swarmids.detector.verdicts import verdict_table
from swarmids.tables.records import ATTACK, NORMAL
from swarmids.traffic.aggregates import Aggregate, Max
from swarmids.traffic.aggregates.statistics import MINUTE
from swarmids.traffic.analyzers.analyzer import INCIDENT_SCORE, Analyzer, Explanation, Row
from swarmids.traffic.context.names import Names
from swarmids.traffic.events import Events
from swarmids.traffic.hashing import text_hashes
from swarmids.traffic.incidents.allow import AllowList
from swarmids.traffic.model.features import Extractor
from swarmids.traffic.model.reasons import explanation

FEWEST_FLOWS = 5  # fewer are strays
_TECHNIQUES = {
    "port-scan": "T1046",
    "host-scan": "T1046",
    "ping-sweep": "T1018",
    "flood": "T1498",
    "password-guessing": "T1110",
    "beacon": "T1071",
}

_c = pl.col
# Where the class does not tell, the centre is the end at which more flows meet.
_VICTIM = _c("kind").str.contains("(?i)flood|dos") | (
    ~_c("kind").is_in(list(_TECHNIQUES)) & (_c("target_sources_5m") > _c("source_flows_1h"))
)


class ModelAnalyzer(Analyzer):
    name, kind, sought = "model", ATTACK, "the model's attacks"
    where = pl.lit(True)
    aggregate = Aggregate(
        by=("kind_id", "host_id", "scope"), how={"highest": Max("verdict_score")}, idle=15 * MINUTE
    )
    size = _c("count")
    counts = False
    score = (size >= FEWEST_FLOWS) * _c("highest").clip(INCIDENT_SCORE)
    group = ("host_id", "scope")
    uses = ("kind",)
    finding_columns = {  # noqa: RUF012
        "kind": _c("kind"),
        "victim": _c("victim"),
        "host": pl.when("victim").then("dst").otherwise("src"),
        "peer": pl.when("victim").then("src").otherwise("dst"),
        "outsider": _c("outsider") & ~_c("victim"),
    }

    def __init__(self, model: DetectorModel, names: Names, allow: AllowList | None, jobs: int):
        super().__init__()
        self._model, self._names, self._allow, self._jobs = model, names, allow, jobs
        self._extract = Extractor()
        self.verdicts = pl.DataFrame()  # of the latest batch's connections

    def events(self, events: Events) -> pl.DataFrame:
        """The flows that the model flags, with their features."""
        self.verdicts = pl.DataFrame()
        if events.connections.is_empty():
            return events.connections
        flows = self._extract(events.connections.with_columns(_c("state").cast(pl.String)))
        verdicts = verdict_table(self._model, flows, 0, self._jobs)
        flagged = flows.with_columns(
            row=verdicts["row"],
            kind=verdicts["class"].cast(pl.String),
            verdict_score=verdicts["score"],
        ).filter(verdicts["verdict"] == ATTACK)
        if self._allow and len(flagged):
            known: dict[str, Any] = {
                "class": "kind",
                "name": self._names.texts(flagged["name_id"]),
            }
            silenced = self._allow.silence(flagged.with_columns(**known))
            allowed = _c("row").is_in(flagged["row"].filter(silenced).implode())
            verdicts = verdicts.with_columns(
                pl.when(allowed).then(pl.lit(NORMAL, kind)).otherwise(name).alias(name)
                for name, kind in verdicts.select("verdict", "class").schema.items()
            )
            flagged = flagged.filter(~silenced)
        self.verdicts = verdicts
        return flagged.with_columns(victim=_VICTIM).with_columns(
            kind_id=text_hashes(flagged["kind"]),
            host_id=pl.when("victim").then("dst_id").otherwise("src_id"),
            # As the beacon analyzer does, so that what both find is one incident.
            scope=pl.when(_c("kind") == "beacon").then("server").otherwise(0),
        )

    def technique(self, row: Row) -> str | None:
        return _TECHNIQUES.get(row["kind"])

    def explain(self, row: Row) -> Explanation:
        reason, figures = explanation(row, self._model.card.get("usual", {}))
        return reason, figures | {"flagged_flows": row["count"], "model_score": row["highest"]}

    def snapshot(self) -> dict[str, Any]:
        return super().snapshot() | {"windows": self._extract.windows.snapshot()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self._extract.windows.restore(snapshot["windows"])
