"""Rank a finished study's optimizers on each data set, as searched and on fresh splits.

    python -m benchmarks.search_ranks STUDY_FOLDER

A search fits the split that it scores on. So each subset is scored again on other samples and
splits of the same training records. The study's data must be named sets or full paths, with the
official split or the usual hold-out.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from swarmids import load_dataset
from swarmids.detector.training_set import encode_records
from swarmids.selection.fitness import WrapperEvaluator, fitness, weigh_folds
from swarmids.selection.validation import draw_splits
from swarmids.studies.datasets import RARE_RECORDS
from swarmids.studies.protocols import Partition
from swarmids.tables.reading.sample import sampled_rows

SPLITS, ROWS, ERROR_WEIGHT = 3, 20_000, 0.99


def fresh_fitness(records, selected, seed):
    encoded = encode_records(records)
    masks = np.array([np.isin(records.X.columns, names.split(" | ")) for names in selected])
    errors = []
    for fresh in 1000 * np.arange(1, SPLITS + 1) + seed:
        rows, weights = sampled_rows(records, ROWS, RARE_RECORDS, int(fresh), encoded.weights)
        data = encoded.data.rows(rows)
        splits = draw_splits(data, int(fresh))
        folds = weigh_folds(data, splits, masks.shape[1], ERROR_WEIGHT, weights)
        with WrapperEvaluator("tree", 1).session(data, folds) as measure:
            errors.append([losses[0] for losses in measure(list(map(np.flatnonzero, masks)))])
    return fitness(np.mean(errors, axis=0), masks.mean(axis=1), ERROR_WEIGHT)


def main(folder):
    results = pl.read_csv(Path(folder, "results.csv")).drop_nulls("fitness")
    for (name,), runs in results.group_by("data", maintain_order=True):
        dataset, blocks = load_dataset(name), []
        for (protocol, seed), block in runs.group_by("protocol", "seed"):
            records, _ = Partition(protocol, 0, seed, 0.2, 5).of(dataset)
            blocks.append(block.with_columns(fresh=fresh_fitness(records, block["selected"], seed)))
        measures = pl.col("fitness", "fresh")
        ranked = pl.concat(blocks).with_columns(measures.rank().over("seed").name.suffix("_rank"))
        means = ranked.group_by("optimizer").agg(measures.mean(), pl.col("^.*_rank$").mean())
        print(f"{Path(name).name}: mean fitness (mean rank), as searched and on fresh splits")
        for row in means.sort("fitness_rank").rows():
            print("  {0:16} {1:.5f} ({3:.2f})   {2:.5f} ({4:.2f})".format(*row), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
