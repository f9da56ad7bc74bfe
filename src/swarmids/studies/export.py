"""The results as rows: `results.csv`, `clustering.csv` and the frame of `run_study`."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from swarmids.report import formats
from swarmids.studies.plan import Run
from swarmids.studies.results import RATES, Result
from swarmids.studies.specification import CLUSTERING

RESULT_COLUMNS = (
    *Run._fields,
    *("train_rows", "test_rows", "features", "evaluations", "distinct", "fitness", "threshold"),
    *(*RATES, "auc", "cost", "search_seconds", "fit_seconds", "predict_seconds"),
    *("selected", "error", "cut_short", "sampled", "swarmids", "split_digest"),
    *("macro_f1", "balanced_accuracy", "average_precision"),
)
CLUSTERING_COLUMNS = (
    *("data", "protocol", "seed", "optimizer", "distance", "search_seconds", "error"),
    *("swarmids", "split_digest"),
)


def as_csv(results: Iterable[Result], columns: Sequence[str]) -> str:
    rows = (
        values | run._asdict() | {"selected": " | ".join(values.get("selected", ()))}
        for run, values in results
    )
    return formats.csv_text([columns, *(map(row.get, columns) for row in rows)])


def as_frame(results: Sequence[Result]) -> pl.DataFrame:
    """Each column has its type even where no run has a value."""
    clusters = any(result.run.experiment == CLUSTERING for result in results)
    types: dict[str, Any] = dict.fromkeys([*RESULT_COLUMNS, *["distance"] * clusters], pl.Float64)
    types |= dict.fromkeys([*Run._fields, "error", "swarmids", "split_digest"], pl.String)
    counts = ("seed", "train_rows", "test_rows", "features", "evaluations", "distinct")
    types |= dict.fromkeys(counts, pl.Int64)
    types |= {"selected": pl.List(pl.String), "cut_short": pl.Boolean, "sampled": pl.Boolean}
    rows = [values | run._asdict() for run, values in results]
    return pl.DataFrame({key: [row.get(key) for row in rows] for key in types}, schema=types)
