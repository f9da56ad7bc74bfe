"""What an experiment measured on one data set: its tables and its charts."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from swarmids.report.detection import Detection, confusion_table, detection_charts
from swarmids.report.measures import MEASURES
from swarmids.report.page import Block, Chart, ReportTable, Section
from swarmids.studies.averaging import (
    formatted_mean,
    measured,
    spread,
    summed_confusion,
    with_folds_pooled,
)
from swarmids.studies.protocols import title_of
from swarmids.studies.results import RATES, Result, grouped
from swarmids.studies.sections.captions import caption, captioned, marked, marked_caption
from swarmids.studies.sections.classes import (
    Methods,
    class_tables,
    every_confusion,
)
from swarmids.studies.sections.palette import Palette
from swarmids.studies.sections.searches import fitness_cells, search_blocks

MAX_UNFOLDED_ROWS = 40  # a table of more rows is folded
MAX_CURVES = 5


def experiment_sections(
    results: Sequence[Result], palette: Palette, suffix: str = ""
) -> list[Section]:
    sections = []
    finished = (result for result in results if not result.failed)
    for (experiment, data), runs in grouped(finished, "experiment", "data").items():
        blocks: list[Block] = []
        for (protocol,), of_protocol in grouped(runs, "protocol").items():
            blocks += _protocol_blocks(title_of(protocol), of_protocol, palette)
            if protocol.startswith("leave-one"):
                blocks.append(_left_out(title_of(protocol), of_protocol))
            blocks += search_blocks(title_of(protocol).lower(), of_protocol, palette)
        title = data if experiment == "main" else f"{experiment}: {data}"
        sections.append(Section(title + suffix, blocks))
    return sections


def clustering_section(results: Sequence[Result]) -> Section:
    rows = []
    for names, runs in grouped(results, "data", "optimizer", "protocol").items():
        if sums := measured(runs, "distance"):
            rows.append([*names, str(len(sums)), *fitness_cells(sums, "distance")])
    header = ["Data", "Optimizer", "Form", "Runs", "Best", "Mean", "Worst", "Deviation"]
    note = "The sum of plain distances from each record to its nearest centre."
    caption_text = caption(results, "distance", ["data", "optimizer", "protocol"], "Taken")
    return Section(
        "Clustering",
        [captioned(ReportTable("Sum of distances", header, rows, 3, note), caption_text)],
    )


def _factors(results: Sequence[Result]) -> dict[str, str]:
    """What tells the methods apart, with its title."""
    factors = {"optimizer": "Optimizer", "classifier": "Classifier"}
    if len(grouped(results, "false_alarms")) > 1:
        factors["false_alarms"] = "False-alarm budget"
    return factors


def _named(
    results: Sequence[Result], factors: Mapping[str, str]
) -> dict[tuple[str, ...], list[Result]]:
    """The runs of each row, under its names in the table."""
    return {
        tuple(
            marked(name, runs) if factor == "optimizer" else name
            for factor, name in zip(factors, names, strict=True)
        ): runs
        for names, runs in grouped(results, *factors).items()
    }


def _left_out(protocol: str, results: Sequence[Result]) -> ReportTable:
    """A mean would hide the one attack type or file on which a method fails."""
    factors = {"split": "Left out"} | _factors(results)
    keys = ("detection_rate", "false_alarm_rate", "accuracy")
    rows = [
        [*names, *(formatted_mean(runs, key) for key in keys)]
        for names, runs in _named(results, factors).items()
    ]
    header = [*factors.values(), *(MEASURES[key].title for key in keys)]
    note, folded = (
        f"On test records. {marked_caption(results, factors)}",
        len(rows) > MAX_UNFOLDED_ROWS,
    )
    return ReportTable(f"{protocol}: each in turn", header, rows, len(factors), note, folded=folded)


def _protocol_blocks(protocol: str, results: Sequence[Result], palette: Palette) -> list[Block]:
    factors = _factors(results)
    groups = _named(results, factors)
    methods = {", ".join(names): runs for names, runs in groups.items()}
    keys = ("features", *RATES[1:], "fit_seconds")
    rows = [
        [
            *names,
            str(len(runs)),
            spread(runs, "accuracy"),
            *(formatted_mean(runs, key) for key in keys),
        ]
        for names, runs in groups.items()
    ]
    header = [*factors.values(), "Runs", *(MEASURES[key].title for key in ("accuracy", *keys))]
    caption_text = marked_caption(results, factors)
    note = (
        "On test records; ± is the standard deviation of the runs. The optimizer none keeps all "
        f"features. {caption_text}"
    )
    table = ReportTable(
        protocol, header, rows, len(factors), note, folded=len(rows) > MAX_UNFOLDED_ROWS
    )
    first = next(iter(methods.values()))
    estimated = ", scaled up to the whole data" * any("sampled_from" in r.values for r in first)
    counts, where = f"Counts of test records{estimated}.", protocol.lower()
    confusion = confusion_table(
        f"Confusion matrix: {where}",
        summed_confusion(first),
        f"{counts} {marked_caption(first, (), 'Sums')}",
    )
    return [
        table,
        captioned(_further(where, groups, factors), caption_text),
        *(captioned(chart, caption_text) for chart in _detection(protocol, methods, palette)),
        confusion,
        every_confusion(where, methods, f"{counts} {marked_caption(results, factors, 'Sums')}"),
        *(
            captioned(each, "On test records.", caption_text)
            for each in class_tables(where, methods)
        ),
    ]


def _further(
    protocol: str, groups: Mapping[tuple[str, ...], list[Result]], factors: Mapping[str, str]
) -> ReportTable:
    has_cost = any(measured(runs, "cost") for runs in groups.values())
    keys = ["macro_f1", "balanced_accuracy", "auc", "average_precision", *["cost"] * has_cost]
    rows = [[*names, *(spread(runs, key) for key in keys)] for names, runs in groups.items()]
    header = [*factors.values(), *(MEASURES[key].title for key in keys)]
    note = (
        "On test records; ± is the standard deviation of the runs. Macro-F1 and balanced accuracy "
        "weigh all classes alike. The areas, under the ROC and precision-recall curves, are for "
        "attack or not. A dash marks what the runs did not record, or their records cannot define."
    )
    title, folded = f"Further measures: {protocol}", len(rows) > MAX_UNFOLDED_ROWS
    return ReportTable(title, header, rows, len(factors), note, folded=folded)


def _detection(protocol: str, methods: Methods, palette: Palette) -> list[Chart]:
    """The curves of the first method, which is the study's subject, and of the most accurate."""
    curved = {
        n: with_roc
        for n, runs in methods.items()
        if (with_roc := [r for r in runs if "roc" in r.values])
    }
    if not curved:
        return []
    first, *others = curved
    others.sort(key=lambda name: -fmean(measured(curved[name], "accuracy")))
    detectors = {}
    for name in (first, *others[: MAX_CURVES - 1]):
        runs = curved[name]
        scored = sum(result.values["classes"]["normal"]["rows"] for result in runs)
        normal_rows = scored / len(grouped(runs, "seed"))
        rates = (
            fmean(measured(with_folds_pooled(runs), key))
            for key in ("false_alarm_rate", "detection_rate")
        )
        curve = np.mean([result.values["roc"] for result in runs], axis=0)
        detectors[name] = Detection(curve, next(rates), next(rates), normal_rows)
    some = "The first method and the most accurate are drawn." * (len(curved) > MAX_CURVES)
    styles = {name: palette.of_run(curved[name][0]) for name in detectors}
    drawn = detection_charts(detectors, f": {protocol.lower()}", styles=styles)
    return [captioned(chart, some) for chart in drawn if isinstance(chart, Chart)]
