"""What the searches of one protocol found: their fitness, their course and their subsets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

import numpy as np

from swarmids.metrics.stability import nogueira
from swarmids.report import charts
from swarmids.report.drawing import SOFT
from swarmids.report.measures import MEASURES
from swarmids.report.page import Block, Chart, ReportTable
from swarmids.studies.averaging import mean, measured
from swarmids.studies.results import Result, grouped, matching, searches
from swarmids.studies.sections.captions import caption, captioned, marked, marked_caption
from swarmids.studies.sections.palette import Palette
from swarmids.studies.specification import BASELINES

Methods = Mapping[str, list[Result]]


def search_blocks(protocol: str, results: Sequence[Result], palette: Palette) -> list[Block]:
    found = searches(results)
    searched = [result for result in found if result.values["evaluations"]]
    every = {name: runs for (name,), runs in grouped(searched, "optimizer").items()}
    if not every:
        return []
    fittest = sorted(every, key=lambda name: mean(every[name], "fitness") or 0.0)
    # The first optimizer is the study's subject.
    kept = sorted(fittest, key=lambda name: name not in (*BASELINES, next(iter(every))))
    shown = {marked(n, every[n]): every[n] for n in fittest if n in kept[: charts.MAX_LINES]}
    some = " The first, the fittest and the rivals are drawn." * (len(shown) < len(every))
    styles = {name: palette.of_search(runs[0]) for name, runs in shown.items()}
    histories = {name: list(map(_history, runs)) for name, runs in shown.items()}
    informed = [r for r in searched if r.run.optimizer != "random"] or searched
    shares = list(_shares(informed).items())[: charts.MAX_BARS]

    def caption_of(summary: str) -> str:
        return marked_caption(searched, ["optimizer"], summary, "fitness")

    return [
        captioned(_fitness(protocol, {n: every[n] for n in fittest}, found), caption_of("Taken")),
        Chart(
            f"Convergence: {protocol}",
            "The best fitness so far, on a split within training records. The legend starts with "
            f"the lowest mean.{some} {caption_of('Means')}",
            charts.convergence(histories, styles),
        ),
        Chart(
            f"Error against number of features: {protocol}",
            "The search's own error with at most so many, on a split within training records."
            f"{some} {caption_of('The lowest')}",
            charts.error_by_size({n: _front(runs) for n, runs in shown.items()}, styles=styles),
        ),
        Chart(
            f"How often each feature is chosen: {protocol}",
            f"The commonest choices of {len(informed):,} searches, random search aside. "
            + caption(informed, "features", summary="Shares"),
            charts.bars(shares, "Share of searches", SOFT),  # in no optimizer's colour
        ),
        captioned(_choices(protocol, every, list(_shares(searched))), caption_of("Shares")),
    ]


def fitness_cells(values: Sequence[float], measure: str) -> list[str]:
    """The best, the mean, the worst and the standard deviation, of a measure to be lowered."""
    cells = (min(values), fmean(values), max(values), stdev(values) if len(values) > 1 else None)
    return list(map(MEASURES[measure].spell, cells))


def _fitness(protocol: str, methods: Methods, found: Sequence[Result]) -> ReportTable:
    # The run without a search lists all that the searches could choose from.
    offered = list(_shares(matching(found, {"optimizer": ["none"]})))
    rows = []
    for name, runs in methods.items():
        masks = np.array([np.isin(offered, result.values["selected"]) for result in runs])
        stability = nogueira(masks) if offered else None
        rows.append(
            [
                marked(name, runs),
                str(len(runs)),
                *fitness_cells(measured(runs, "fitness"), "fitness"),
                MEASURES["features"].spell(mean(runs, "features")),
                "-" if stability is None else f"{stability:.3f}",
            ]
        )
    header = ["Optimizer", "Runs", "Best", "Mean", "Worst", "Deviation", "Features", "Stability"]
    note = (
        "Fitness on a split within training records; lower is better. Stability is Nogueira's "
        "index of the subsets: 1 if all are the same, and about 0 for random ones."
    )
    return ReportTable(f"Fitness and stability: {protocol}", header, rows, note=note)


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


def _choices(protocol: str, methods: Methods, features: Sequence[str]) -> ReportTable:
    shares = [_shares(runs) for runs in methods.values()]
    shades = [[of_method.get(name, 0) for of_method in shares] for name in features]
    rows = [[name, *(f"{v:.0%}" for v in row)] for name, row in zip(features, shades, strict=True)]
    title = f"Each optimizer's choices: {protocol}"
    header = ["Feature", *(marked(name, runs) for name, runs in methods.items())]
    note = "The share of searches that chose each feature."
    return ReportTable(title, header, rows, note=note, shades=shades, folded=True)
