"""The job of `swarmids train`: split, train, and score beside the same model on all features."""

from dataclasses import replace
from typing import Any, NamedTuple

from swarmids.detector.config import TrainingConfig
from swarmids.detector.evaluation import evaluate
from swarmids.detector.model import DetectorModel
from swarmids.detector.training import train
from swarmids.detector.training_set import check_has_normal, encode_records
from swarmids.selection.subsets import SearchPlan, Selection
from swarmids.sources.kinds import kind_of
from swarmids.tables.caveats import fingerprints, sentences, warning_signs
from swarmids.tables.records import Dataset, Records
from swarmids.tables.splits import train_test_split

TEST_SHARE = 0.2


class TrainingRun(NamedTuple):
    model: DetectorModel  # the one that was scored; its card holds the figures
    selection: Selection
    test: Records

    def summary(self) -> dict[str, Any]:
        """The JSON of `swarmids train`."""
        model = self.model
        return {
            "features": model.features,
            "stand_ins": model.card["stand_ins"],
            "excluded": model.card["data"]["excluded"],
            "search": self.selection.summary(),
            "threshold": model.threshold,
            "threshold_reason": model.card["threshold_reason"],
            "test": model.card["test"],
            "all_features": model.card["all_features"],
            "warning_signs": model.card["warning_signs"],
            "caveats": model.card["caveats"],
            **({"note": model.card["note"]} if "note" in model.card else {}),
        }


def train_and_score(dataset: Dataset, **settings: Any) -> TrainingRun:
    """`settings` are fields of `TrainingConfig`. The kind of data gives the others' defaults."""
    kind = kind_of(dataset.train.layout)
    config: TrainingConfig = kind.config(**settings)
    check_has_normal(dataset.train)
    if dataset.test is None:
        records, test = train_test_split(dataset.train, TEST_SHARE, config.seed)
    else:
        records, test = dataset.train, dataset.test
    if kind.with_simulated:
        records = kind.with_simulated(records, config.seed, True)

    training = encode_records(records)
    model, selection = train(training, config)
    figures = on_all = evaluate(model, [test], config.jobs)
    if len(model.columns) < len(model.offered):
        unselected, _ = train(training, replace(config, search=SearchPlan(optimizer="none")))
        on_all = evaluate(unselected, [test], config.jobs)
    signs = warning_signs(dataset.train, dataset.test)
    model = model.with_card(
        tested_on=test.source,
        test=figures,
        all_features=on_all,
        warning_signs=signs,
        caveats=sentences(signs) + _sampling_caveats(figures),
        fingerprints=sorted(fingerprints(records.labels["file"].unique()).values()),
    )
    return TrainingRun(kind.with_summary(model, training, config.seed), selection, test)


def _sampling_caveats(figures: dict[str, Any]) -> list[str]:
    if "sampled_from" not in figures:
        return []
    return [
        f"The figures are estimates: the {figures['rows']:,} test records are weighted to stand "
        f"for {figures['sampled_from']:,}, with the classes mixed as in the input."
    ]
