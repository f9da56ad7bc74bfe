"""A trained detector's threshold, set anew from a site's own traffic."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from math import ceil
from typing import Any

import numpy as np
import polars as pl

from swarmids.detector.model import DetectorModel
from swarmids.detector.threshold import FEWEST_ALARMS, choose_threshold
from swarmids.sources.kinds import kind_of
from swarmids.sources.models import is_for_tables
from swarmids.sources.records import stream_marked_tables
from swarmids.support.errors import InputError
from swarmids.support.output import printable
from swarmids.tables.reading.inputs import title_of
from swarmids.tables.reading.label_columns import listing

log = logging.getLogger(__name__)


def default_rate(model: DetectorModel) -> float:
    """The rate that the model was made for."""
    usual = kind_of(model.layout).config().false_alarms
    made_for: Any = model.card.get("settings", {}).get("false_alarms") or usual
    return made_for


def calibrate(
    model: DetectorModel,
    sources: Sequence[str],
    rate: float,
    jobs: int,
    timezone: tzinfo | None = None,
) -> DetectorModel:
    """The model with a threshold that at most `rate` of these records pass."""
    card = model.unscored_card
    summary: dict[str, Any] = {"source": title_of(sources)}
    if is_for_tables(model):
        scores = _table_scores(model, sources, jobs)
    else:
        from swarmids.traffic.input_stats import needing
        from swarmids.traffic.model.records import Logs
        from swarmids.traffic.model.screening import read_screened
        from swarmids.traffic.model.usual import usual_limits

        with needing(model.features):
            flows, summary["screening"] = read_screened(Logs(sources, timezone))
        flows = _without_certain_alarms(model, flows, rate, jobs)
        scores, card["usual"] = flows["score"].to_numpy(), usual_limits(flows)

    lowest = card.get("settings", {}).get("lowest_threshold", 0.0)
    needed = 1 if lowest else ceil(FEWEST_ALARMS / rate)
    if len(scores) < needed:
        raise InputError(
            f"{summary['source']} has {len(scores):,} normal records, and a false-alarm rate of "
            f"{rate:g} takes {needed:,} to measure. Give more, or a higher --false-alarms."
        )
    threshold = choose_threshold(scores, np.empty(0), rate, len(scores), lowest).value
    if threshold is None:
        raise InputError(
            f"{np.mean(scores >= 1):.2%} of the records in {summary['source']} have the highest "
            f"score there is, so no threshold keeps to {rate:g}. Look at them with detect; then "
            "allow a higher --false-alarms, or train on this site's traffic."
        )
    above = int(np.count_nonzero(scores > threshold))
    card["threshold_reason"] = (
        f"{above:,} of {len(scores):,} records of {summary['source']} score above it"
        + ", and it may be no lower" * (threshold == lowest > 0)
    )
    card["settings"] = card.get("settings", {}) | {"false_alarms": rate}
    card["calibration"] = summary | {"rows": len(scores), "flagged": above, "false_alarms": rate}
    return replace(model, threshold=threshold, card=card)


def _without_certain_alarms(
    model: DetectorModel, flows: pl.DataFrame, rate: float, jobs: int
) -> pl.DataFrame:
    """The flows with their `score`, less the alarms of hosts that reach the highest score.

    No threshold could pass those, so they are left out if they alone would exceed the `rate`.
    """
    verdicts = model.predict(flows, jobs)
    flows = flows.with_columns(score=verdicts.score, flagged=verdicts.flagged)
    if np.mean(verdicts.score >= 1) <= rate:
        return flows
    certain = pl.col("flagged") & (pl.col("score").max().over("src") >= 1)
    hosts = flows.filter(certain).group_by("src").len().sort(-pl.col("len").cast(pl.Int64), "src")
    names = printable(listing(list(hosts["src"]), 10))
    log.warning(
        f"{hosts['len'].sum():,} more flows are left out and will still be flagged, since no "
        f"threshold parts their sources from attacks: {names}. "
        "Look at them with detect, and silence the harmless ones with --allow."
    )
    return flows.filter(~certain)


def _table_scores(model: DetectorModel, sources: Sequence[str], jobs: int) -> np.ndarray:
    """The scores of the normal records where a table has labels, and otherwise of them all."""
    scores: dict[str, dict[bool | None, list[np.ndarray]]] = {}
    for X, marks in stream_marked_tables(sources, model.columns, model.options):
        if len(X):
            scored = marks.with_columns(score=model.predict(X, jobs).score)
            for (file, normal), part in scored.group_by("file", "normal"):
                scores.setdefault(file, {}).setdefault(normal, []).append(part["score"].to_numpy())
    found = [np.empty(0)]
    for file, by_label in scores.items():
        if set(by_label) == {None}:
            log.info("%s has no labels, so every record is taken as normal.", file)
            found += by_label[None]
        else:
            found += by_label.get(True, [])
            if skipped := sum(map(len, by_label.get(None, []))):
                log.warning("%s: %d record(s) have no label and are skipped.", file, skipped)
    return np.concatenate(found)
