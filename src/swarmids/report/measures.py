"""Every measure's title and format, for the terminal, reports and studies alike."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Figures = Mapping[str, Any]  # as `swarmids evaluate --json` prints them


class Measure(NamedTuple):
    title: str
    better: Literal[1, -1]  # whether higher or lower is better
    pattern: str

    @property
    def is_rate(self) -> bool:
        return self.pattern.endswith("%")

    def spell(self, value: float | None) -> str:
        return "-" if value is None else format(value, self.pattern)


MEASURES = {
    "features": Measure("Features", -1, ".3g"),
    "fitness": Measure("Fitness", -1, ".5f"),
    "accuracy": Measure("Accuracy", 1, ".2%"),
    "detection_rate": Measure("Detection rate", 1, ".2%"),
    "specificity": Measure("Specificity", 1, ".2%"),
    "false_alarm_rate": Measure("False alarms", -1, ".2%"),
    "precision": Measure("Precision", 1, ".2%"),
    "f1": Measure("F-measure", 1, ".2%"),
    "g_mean": Measure("G-mean", 1, ".2%"),
    "kappa": Measure("Kappa", 1, ".4f"),
    "mcc": Measure("MCC", 1, ".4f"),
    "squared_error": Measure("Squared error", -1, ".4f"),
    "auc": Measure("Area under ROC", 1, ".4f"),
    "macro_f1": Measure("Macro-F1", 1, ".2%"),
    "balanced_accuracy": Measure("Balanced accuracy", 1, ".2%"),
    "average_precision": Measure("Area under PR", 1, ".4f"),
    "cost": Measure("KDD cost", -1, ".4f"),
    "distance": Measure("Sum of distances", -1, ".3f"),
    "search_seconds": Measure("Search (s)", -1, ".2f"),
    "fit_seconds": Measure("Fit (s)", -1, ".3f"),
    "predict_seconds": Measure("Predict (s)", -1, ".3f"),
}
# Those that sum up a trained model.
SUMMARY = ("accuracy", "detection_rate", "false_alarm_rate", "precision", "f1", "mcc", "cost")


def spell_p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def with_baselines(own: Figures, on_all: Figures | None, has_threshold: bool) -> dict[str, Figures]:
    """A model's figures by title, beside those without its selection and without its threshold."""
    columns = {"This model": own} | ({"All features": on_all} if on_all else {})
    if has_threshold:
        columns["Likeliest class"] = own["likeliest"]
        if on_all:
            columns["All features, likeliest"] = on_all["likeliest"]
    return columns


def summary_rows(columns: Mapping[str, Figures]) -> list[list[str]]:
    """A row for each measure of the `SUMMARY` that applies to these figures."""
    return [
        [MEASURES[key].title, *(MEASURES[key].spell(each[key]) for each in columns.values())]
        for key in SUMMARY
        if all(key in each for each in columns.values())
    ]
