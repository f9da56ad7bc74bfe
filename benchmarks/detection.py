"""The default detector for seeds 0 to 4, beside itself and LightGBM on all features.

python -m benchmarks.detection [unsw] [binary] [category] [kdd99] [cic]

`unsw` and `cic` hold out a fifth of a file under $SWARMIDS_DATA.
"""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.measure import run_sections
from swarmids import load_dataset
from swarmids.detector.config import TrainingConfig
from swarmids.detector.evaluation import evaluate
from swarmids.detector.model import DetectorModel, attack_score
from swarmids.detector.threshold import choose_threshold
from swarmids.detector.training import CALIBRATION_SHARE
from swarmids.detector.training_set import encode_records
from swarmids.sources.training import TEST_SHARE, train_and_score
from swarmids.support.threads import thread_count
from swarmids.tables.records import NORMAL
from swarmids.tables.splits import holdout, identical_groups, train_test_split

KEYS = ("accuracy", "detection_rate", "false_alarm_rate", "cost", "area")
JOBS = thread_count(int(os.environ.get("OMP_NUM_THREADS", 2)))


@dataclass
class Peer:
    """LightGBM in the place of one of our classifiers."""

    fitted: Any

    def probabilities(self, X, jobs=1):
        return self.fitted.predict_proba(X)


def lightgbm_detector(records, seed):
    """LightGBM on all features and all records, under a threshold that is set as ours is."""
    from lightgbm import LGBMClassifier

    encoded = encode_records(records)
    data, categories = encoded.data, np.flatnonzero(encoded.data.levels).tolist()

    def fit(part):
        # Its defaults, except that with a rare class they diverge unless leaves are shrunk.
        peer = LGBMClassifier(reg_lambda=float(data.n_classes > 2), n_jobs=JOBS, verbose=-1)
        return Peer(peer.fit(part.X, part.y, categorical_feature=categories))

    kept, held = holdout(data.y, identical_groups(data.X), CALIBRATION_SHARE, seed)
    score = attack_score(fit(data.rows(kept)).probabilities(data.X[held]))
    normal = data.y[held] == 0
    rate = TrainingConfig().false_alarms
    threshold = choose_threshold(score[normal], score[~normal], rate, normal.sum())
    return DetectorModel(
        encoded.columns, encoded.classes, "lightgbm", fit(data), threshold.value,
        options=replace(records.options, target=records.target),
        attack_types=tuple(records.labels["attack"].unique()),
    )  # fmt: skip


def area(model, test):
    """Under the ROC curve of attack or not."""
    return roc_auc_score(test.labels["attack"] != NORMAL, model.predict(test.X, JOBS).score)


def report(name, target):
    dataset = load_dataset(name, target)
    ours, on_all, peer, sizes = [], [], [], []
    for seed in range(5):
        run = train_and_score(dataset, seed=seed, jobs=JOBS)
        model, test = run.model, run.test
        ours.append(model.card["test"] | {"area": area(model, test)})
        on_all.append(model.card["all_features"])
        sizes.append(len(model.features))
        # LightGBM's defaults draw nothing at random, so it is run again only for another split.
        if dataset.test is None or not peer:
            records = dataset.train
            if dataset.test is None:
                records = train_test_split(records, TEST_SHARE, seed)[0]
            rival = lightgbm_detector(records, seed)
            peer.append(evaluate(rival, [test]) | {"area": area(rival, test)})
    print(f"{Path(name).name}, {target}; features {sizes}; median (range)")
    for title, results in {"default": ours, "all features": on_all, "LightGBM": peer}.items():
        show(title, results)
        show(f"{title}, likeliest class", [result["likeliest"] for result in results])


def show(title, results):
    columns = {key: [each[key] for each in results] for key in KEYS if key in results[0]}
    if all("unseen" in each for each in results):
        columns["unseen"] = [each["unseen"]["recall"] for each in results]
    cells = (f"{k} {median(v):.4f} ({min(v):.4f}-{max(v):.4f})" for k, v in columns.items())
    print(f"  {title}: {', '.join(cells)}", flush=True)


def unsw():
    report(f"{os.environ['SWARMIDS_DATA']}/unsw-nb15/UNSW_NB15_testing-set.csv", "binary")


def binary():
    report("nsl-kdd", "binary")


def category():
    report("nsl-kdd", "category")


def kdd99():
    report("kdd99", "category")


def cic():
    report(f"{os.environ['SWARMIDS_DATA']}/cic-ids2017/cic_ids2017_multiclass.csv.gz", "binary")


if __name__ == "__main__":
    run_sections(unsw, binary, category, kdd99, cic)
