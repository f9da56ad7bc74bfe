"""How each method does on each class: its confusion matrix, and each class against the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from swarmids.report.detection import confusion_table
from swarmids.report.measures import MEASURES
from swarmids.report.page import ReportTable
from swarmids.studies.averaging import formatted_mean, summed_confusion
from swarmids.studies.results import Result

Methods = Mapping[str, list[Result]]

CLASS_MEASURES = (
    *("accuracy", "detection_rate", "precision", "f1", "g_mean", "average_precision"),
    "squared_error",
)


def every_confusion(protocol: str, methods: Methods, note: str) -> ReportTable:
    """One under another, with the same columns."""
    counts = {name: summed_confusion(runs) for name, runs in methods.items()}
    predicted = dict.fromkeys(
        (n for matrix in counts.values() for r in matrix.values() for n in r), 0
    )
    order = dict.fromkeys(actual for matrix in counts.values() for actual in matrix)
    rows: list[Sequence[str]] = []
    shades: list[Sequence[float]] = []
    for name, matrix in counts.items():
        whole = {actual: predicted | matrix[actual] for actual in order if actual in matrix}
        table = confusion_table("", whole, columns=[n for n in order | predicted if n in predicted])
        rows += [[name, *row] for row in table.rows]
        shades += table.shades or []
    return replace(
        table, title=f"Every method's confusion matrix: {protocol}", note=note,
        header=["Method", *table.header], rows=rows, shades=shades, left=2, wide=True, folded=True,
    )  # fmt: skip


def class_tables(protocol: str, methods: Methods) -> list[ReportTable]:
    def names(part: str) -> list[str]:
        found = (n for runs in methods.values() for result in runs for n in result.values[part])
        return list(dict.fromkeys(found))

    classes = names("classes")
    rows = [
        [method, name, *(formatted_mean(runs, key, name) for key in CLASS_MEASURES)]
        for method, runs in methods.items()
        for name in classes
    ]
    header = ["Method", "Class", *(MEASURES[key].title for key in CLASS_MEASURES)]
    note = "A class that a run never answers has no precision there."
    tables = [
        ReportTable(f"Each class against the rest: {protocol}", header, rows, 2, note, folded=True)
    ]
    if len(classes) <= 2 and len(families := names("families")) > 1:
        rows = [
            [method, *(formatted_mean(runs, "detection_rate", name) for name in families)]
            for method, runs in methods.items()
        ]
        title = f"Detection rate of each family: {protocol}"
        tables.append(ReportTable(title, ["Method", *families], rows, folded=True))
    return tables
