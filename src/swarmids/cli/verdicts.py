"""What `swarmids detect` does with tables: a verdict for each record, or their summary."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from swarmids.cli.terminal import show, show_json, show_table
from swarmids.detector import verdicts
from swarmids.detector.drift import check_drift
from swarmids.detector.explanation import Explainer, number_text
from swarmids.detector.model import DetectorModel
from swarmids.detector.sampling import EvenSample
from swarmids.sources.records import stream_features
from swarmids.support.output import atomic_write


def detect_in_tables(
    model: DetectorModel,
    files: Sequence[str],
    form: str,
    out: Path | None,
    jobs: int,
    explain: bool,
) -> None:
    """`form` is `table`, `json` or `csv`."""
    explainer, sample = Explainer(model, jobs) if explain else None, EvenSample()
    batches = sample.passing(stream_features(files, model.columns, marked=True))
    tables = verdicts.verdict_tables(model, batches, jobs)
    if form == "csv":
        with atomic_write(out) if out else nullcontext(sys.stdout.buffer) as file:
            verdicts.write_csv(model, tables, file, explainer)
        check_drift(model, sample)
    else:
        summary = verdicts.summarise(tables, explainer) | {"drift": check_drift(model, sample)}
        (show_json if form == "json" else _show_summary)(summary)


def _show_summary(summary: dict[str, Any]) -> None:
    show(f"{summary['flagged']:,} of {summary['rows']:,} records flagged; see --format csv.")
    unreadable = [("(unreadable)", summary["unreadable"])] if summary["unreadable"] else []
    show_table(["Class", "Records"], [*summary["classes"].items(), *unreadable])
    if summary["highest"]:
        rows = [[each["class"], each["row"], f"{each['score']:.3f}"] for each in summary["highest"]]
        show_table(["Highest scores", "Row", "Score"], rows)
    reasons = [
        [str(each["row"]), reason["feature"], _value_text(reason["value"]), reason["usual"]]
        for each in summary["highest"]
        for reason in each.get("explanation", ())
    ]
    if reasons:
        show_table(["Row", "Weighed most", "Value", "Usual"], reasons, left=4)


def _value_text(value: float | str | None) -> str:
    return number_text(value) if isinstance(value, float) else value or "missing"
