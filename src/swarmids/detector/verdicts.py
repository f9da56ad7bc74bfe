"""A verdict for each record of a stream, as CSV or as a summary."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from heapq import nlargest
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from swarmids.detector.explanation import Explainer
from swarmids.detector.model import DetectorModel
from swarmids.support.errors import InputError
from swarmids.support.output import spreadsheet_text
from swarmids.tables.formats.table import UNREADABLE
from swarmids.tables.records import ATTACK, NORMAL

FIELDS = ("row", "verdict", "class", "score")
NO_VERDICT = "unreadable"  # such a record has neither class nor score
HIGHEST_SHOWN = 10
BATCHES_AHEAD = 4  # that may be read while an earlier one is still being scored

ScoredBatch = tuple[pl.DataFrame, pl.DataFrame]  # records, and their verdicts


def verdict_tables(
    model: DetectorModel, batches: Iterable[pl.DataFrame], jobs: int
) -> Iterator[ScoredBatch]:
    """Each batch of records and a table of `FIELDS`, with rows counted from 1 through them all.

    With several jobs, a batch is scored while the next is read and the last is written.
    """
    scorer = ThreadPoolExecutor(1)
    waiting: deque[Future[ScoredBatch]] = deque()

    def score(batch: pl.DataFrame, done: int) -> ScoredBatch:
        return batch, verdict_table(model, batch, done, jobs)

    def drain(most: int) -> Iterator[ScoredBatch]:
        while len(waiting) > most:
            yield waiting.popleft().result()

    done, reader = 0, iter(batches)
    try:
        while True:
            try:
                batch = next(reader, None)
            except InputError:
                yield from drain(0)  # as with one job, the records before a bad file get verdicts
                raise
            if batch is None:
                break
            waiting.append(scorer.submit(score, batch, done))
            done += len(batch)
            yield from drain(BATCHES_AHEAD if jobs > 1 else 0)
        yield from drain(0)
    finally:
        scorer.shutdown(wait=False, cancel_futures=True)


def verdict_table(model: DetectorModel, batch: pl.DataFrame, done: int, jobs: int) -> pl.DataFrame:
    """The table of one batch, which has `done` records before it."""
    verdicts = model.predict(batch, jobs)
    columns = (
        np.arange(done + 1, done + len(batch) + 1),
        _names([NORMAL, ATTACK, NO_VERDICT]).gather(verdicts.flagged.astype(np.uint32)),
        _names(model.classes).gather(verdicts.predicted),
        verdicts.score,
    )
    table = pl.DataFrame(dict(zip(FIELDS, columns, strict=True)))
    if UNREADABLE not in batch.columns:
        return table
    read = ~batch[UNREADABLE]
    return table.with_columns(
        pl.when(read).then("verdict").otherwise(pl.lit(NO_VERDICT, table["verdict"].dtype)),
        pl.when(read).then(pl.col("class", "score")),
    )


def write_csv(
    model: DetectorModel,
    tables: Iterable[ScoredBatch],
    file: BinaryIO,
    explainer: Explainer | None = None,
) -> None:
    cells = pl.Series([spreadsheet_text(name) for name in model.classes])
    # The header waits for the first records, so that a refused input leaves no output.
    header = (",".join([*FIELDS, *(explainer.fields if explainer else ())]) + "\n").encode()
    for batch, table in tables:
        safe = table.with_columns(cells.gather(table["class"].to_physical()).alias("class"))
        if explainer:
            safe = safe.hstack(explainer.cells(batch, (table["verdict"] == ATTACK).to_numpy()))
        file.write(header + safe.write_csv(include_header=False).encode())
        file.flush()
        header = b""
    file.write(header)


def summarise(tables: Iterable[ScoredBatch], explainer: Explainer | None = None) -> dict[str, Any]:
    """The counts by class, and the flagged records with the highest scores."""
    classes: Counter[str] = Counter()
    highest: list[dict[str, Any]] = []
    unreadable = 0
    for batch, table in tables:
        unreadable += table["class"].null_count()
        classes.update(dict(table["class"].drop_nulls().value_counts().iter_rows()))
        flagged = table.filter(pl.col("verdict") == ATTACK).drop("verdict")
        top = flagged.top_k(HIGHEST_SHOWN, by=["score", -pl.col("row")])
        found = top.to_dicts()
        if explainer and found:
            reasons = explainer.reasons(batch[top["row"] - table["row"][0]])
            found = [each | {"explanation": why} for each, why in zip(found, reasons, strict=True)]
        highest = nlargest(HIGHEST_SHOWN, highest + found, lambda r: (r["score"], -r["row"]))
    return {
        "rows": classes.total() + unreadable,
        "flagged": classes.total() - classes[NORMAL],
        "unreadable": unreadable,
        "classes": dict(sorted(classes.items())),
        "highest": highest,
    }


def _names(names: Iterable[str]) -> pl.Series:
    return pl.Series(list(names), dtype=pl.Enum(list(names)))
