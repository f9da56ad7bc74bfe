"""What an experiment measured on one data set: its tables and its charts."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev

import numpy as np

from swarmids.report import charts
from swarmids.report.measures import MEASURES, Detection, confusion_table, detection_charts
from swarmids.report.page import Block, Chart, Section, Table
from swarmids.studies.protocols import title_of
from swarmids.studies.results import RATES, Result, grouped, mean, measured, searches, spread
from swarmids.studies.sections.captions import caption, captioned, mark_sentence, marked
from swarmids.studies.specification import BASELINES

Methods = Mapping[str, list[Result]]

LONGEST_OPEN = 40  # a table of more rows is folded
MOST_CURVES = 5
CLASS_MEASURES = ("accuracy", "detection_rate", "g_mean", "squared_error")


def experiment_sections(results: Sequence[Result], suffix: str = "") -> list[Section]:
    sections = []
    finished = (result for result in results if not result.failed)
    for (experiment, data), runs in grouped(finished, "experiment", "data").items():
        blocks = _search_blocks(searches(runs))
        for (protocol,), own in grouped(runs, "protocol").items():
            blocks += _protocol_blocks(title_of(protocol), own)
            if protocol.startswith("leave-one"):
                blocks.append(_left_out(title_of(protocol), own))
        title = data if experiment == "main" else f"{experiment}: {data}"
        sections.append(Section(title + suffix, blocks))
    return sections


def clustering_section(results: Sequence[Result]) -> Section:
    rows = []
    for names, runs in grouped(results, "data", "optimizer", "protocol").items():
        if sums := measured(runs, "distance"):
            cells = (min(sums), fmean(sums), max(sums), stdev(sums) if len(sums) > 1 else None)
            rows.append([*names, str(len(sums)), *map(MEASURES["distance"].spell, cells)])
    header = ["Data", "Optimizer", "Form", "Runs", "Best", "Mean", "Worst", "Deviation"]
    note = "The sum of plain distances from each record to its nearest centre."
    said = caption(results, "distance", ["data", "optimizer", "protocol"], "Taken")
    return Section(
        "Clustering", [captioned(Table("Sum of distances", header, rows, 3, note), said)]
    )


def _search_blocks(found: Sequence[Result]) -> list[Block]:
    searched = [result for result in found if result.values["evaluations"]]
    every = {name: runs for (name,), runs in grouped(searched, "optimizer").items()}
    if not every:
        return []
    fittest = sorted(every, key=lambda name: (name not in BASELINES, mean(every[name], "fitness")))
    shown = {n: runs for n, runs in every.items() if n in fittest[: charts.MOST_LINES]}
    some = " The fittest are drawn, and the rivals." * (len(shown) < len(every))
    histories = {marked(name, runs): list(map(_history, runs)) for name, runs in shown.items()}
    fronts = {marked(name, runs): _front(runs) for name, runs in shown.items()}
    informed = [r for r in searched if r.run.optimizer != "random"] or searched
    shares = list(_shares(informed).items())[: charts.MOST_BARS]

    def said(summary: str) -> str:
        return _said(searched, ["optimizer"], summary, "fitness")

    return [
        Chart(
            "Convergence",
            "The best fitness so far, on a split within training records, in a band from the best "
            f"run to the worst.{some} {said('Medians')}",
            charts.convergence(histories),
        ),
        Chart(
            "Error against number of features",
            "The search's own error with at most so many, on a split within training records."
            f"{some} {said('The lowest')}",
            charts.error_by_size(fronts),
        ),
        Chart(
            "How often each feature is chosen",
            f"The commonest choices of {len(informed):,} searches, random search aside. "
            + caption(informed, "features", summary="Shares"),
            charts.bars(shares, "Share of searches"),
        ),
        captioned(_choices(every, list(_shares(searched))), said("Shares")),
    ]


def _history(result: Result) -> np.ndarray:
    history = np.full(result.values["evaluations"], np.nan)
    for step, fitness in result.values["improvements"]:
        history[step:] = fitness
    return history


def _front(runs: Sequence[Result]) -> dict[int, float]:
    pairs = (pair for result in runs for pair in result.values["error_by_size"])
    return dict(sorted(pairs, reverse=True))  # of equal sizes, the lowest error comes last


def _shares(runs: Sequence[Result]) -> dict[str, float]:
    counts = Counter(name for result in runs for name in result.values["selected"])
    return {name: count / len(runs) for name, count in counts.most_common()}


def _choices(methods: Methods, features: Sequence[str]) -> Table:
    shares = [_shares(runs) for runs in methods.values()]
    shades = [[own.get(name, 0) for own in shares] for name in features]
    rows = [[name, *(f"{v:.0%}" for v in row)] for name, row in zip(features, shades, strict=True)]
    title = "Each optimizer's choices"
    header = ["Feature", *(marked(name, runs) for name, runs in methods.items())]
    note = "The share of searches that chose each feature."
    return Table(title, header, rows, note=note, shades=shades, folded=True)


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


def _said(
    runs: Sequence[Result], apart: Iterable[str], summary: str = "Means", measure: str = "accuracy"
) -> str:
    return f"{caption(runs, measure, apart, summary)} {mark_sentence(runs)}".strip()


def _left_out(protocol: str, results: Sequence[Result]) -> Table:
    """A mean would hide the one attack type or file on which a method fails."""
    factors = {"split": "Left out"} | _factors(results)
    keys = ("detection_rate", "false_alarm_rate", "accuracy")
    rows = [
        [*names, *(_mean(runs, key) for key in keys)]
        for names, runs in _named(results, factors).items()
    ]
    header = [*factors.values(), *(MEASURES[key].title for key in keys)]
    note, folded = f"On test records. {_said(results, factors)}", len(rows) > LONGEST_OPEN
    return Table(f"{protocol}: each in turn", header, rows, len(factors), note, folded=folded)


def _protocol_blocks(protocol: str, results: Sequence[Result]) -> list[Block]:
    factors = _factors(results)
    groups = _named(results, factors)
    methods = {", ".join(names): runs for names, runs in groups.items()}
    keys = ("features", *RATES[1:], "fit_seconds")
    rows = [
        [*names, str(len(runs)), spread(runs, "accuracy"), *(_mean(runs, key) for key in keys)]
        for names, runs in groups.items()
    ]
    header = [*factors.values(), "Runs", *(MEASURES[key].title for key in ("accuracy", *keys))]
    said = _said(results, factors)
    note = (
        "On test records; ± is the standard deviation of the runs. The optimizer none keeps all "
        f"features. {said}"
    )
    table = Table(protocol, header, rows, len(factors), note, folded=len(rows) > LONGEST_OPEN)
    first = next(iter(methods.values()))
    estimated = ", scaled up to the whole data" * any("sampled_from" in r.values for r in first)
    confusion = confusion_table(
        f"Confusion matrix: {protocol.lower()}",
        _confusion(first),
        f"Counts of test records{estimated}. {_said(first, (), 'Sums')}",
    )
    curves = [captioned(chart, said) for chart in _detection(protocol, methods)]
    classes = [captioned(own, "On test records.", said) for own in _per_class(protocol, methods)]
    return [table, *curves, confusion, *classes]


def _mean(runs: Sequence[Result], key: str, of_class: str | None = None) -> str:
    return MEASURES[key].spell(mean(runs, key, of_class))


def _confusion(runs: Sequence[Result]) -> dict[str, Counter[str]]:
    total: dict[str, Counter[str]] = {}
    for result in runs:
        for actual, row in result.values["confusion"].items():
            total.setdefault(actual, Counter()).update(row)
    return total


def _detection(protocol: str, methods: Methods) -> list[Chart]:
    """The curves of the first method, which is the study's subject, and of the most accurate."""
    curved = {
        n: own for n, runs in methods.items() if (own := [r for r in runs if "roc" in r.values])
    }
    if not curved:
        return []
    first, *others = curved
    others.sort(key=lambda name: -fmean(measured(curved[name], "accuracy")))
    detectors = {}
    for name in (first, *others[: MOST_CURVES - 1]):
        runs = curved[name]
        scored = sum(result.values["classes"]["normal"]["rows"] for result in runs)
        normal_rows = scored / len(grouped(runs, "seed"))
        rates = (fmean(measured(runs, key)) for key in ("false_alarm_rate", "detection_rate"))
        curve = np.mean([result.values["roc"] for result in runs], axis=0)
        detectors[name] = Detection(curve, next(rates), next(rates), normal_rows)
    some = "The first method and the most accurate are drawn." * (len(curved) > MOST_CURVES)
    drawn = detection_charts(detectors, f": {protocol.lower()}")
    return [captioned(chart, some) for chart in drawn if isinstance(chart, Chart)]


def _per_class(protocol: str, methods: Methods) -> list[Table]:
    def names(part: str) -> list[str]:
        found = (n for runs in methods.values() for result in runs for n in result.values[part])
        return list(dict.fromkeys(found))

    if len(classes := names("classes")) > 2:
        rows = [
            [method, name, *(_mean(runs, key, name) for key in CLASS_MEASURES)]
            for method, runs in methods.items()
            for name in classes
        ]
        header = ["Method", "Class", *(MEASURES[key].title for key in CLASS_MEASURES)]
        title = f"Each class against the rest: {protocol.lower()}"
        return [Table(title, header, rows, 2, folded=True)]
    if len(families := names("families")) > 1:
        rows = [
            [method, *(_mean(runs, "detection_rate", name) for name in families)]
            for method, runs in methods.items()
        ]
        title = f"Detection rate of each family: {protocol.lower()}"
        return [Table(title, ["Method", *families], rows, folded=True)]
    return []
