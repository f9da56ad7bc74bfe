"""Methods ranked over blocks of runs, with the tests of whether they differ."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from swarmids.report import charts
from swarmids.report.measures import MEASURES
from swarmids.report.page import Block, Chart, Section, Table
from swarmids.studies import statistics
from swarmids.studies.protocols import title_of
from swarmids.studies.results import Result, grouped, matching, mean
from swarmids.studies.sections.captions import (
    MARK,
    OF_SEARCHES,
    caption,
    captioned,
    mark_sentence,
    marked,
)
from swarmids.studies.sections.differences import Differences, differences
from swarmids.studies.specification import Comparison, Study

MOST_DATA_COLUMNS = 4


class Blocks(NamedTuple):
    methods: list[str]
    scores: np.ndarray  # a row for each block and a column for each method; higher is better
    used: list[Result]
    left_out: int  # runs that have a value, but lack a partner


def comparison_sections(study: Study, results: Sequence[Result]) -> list[Section]:
    sections = (_section(own, results) for own in study.comparison or _usual(results))
    return [section for section in sections if section]


def blocks_of(comparison: Comparison, results: Sequence[Result]) -> Blocks:
    """Methods meet only where all of them have a value, so a failed run favours none.

    Runs that share a split and a seed are not independent, and are averaged into one block.
    """
    measure, of = comparison.measure, comparison.of
    valued = [r for r in matching(results, comparison.where) if r.value(measure) is not None]
    methods = [name for (name,) in grouped(valued, of)]
    others = [factor for factor in results[0].run._fields if factor != of]
    used = [
        r
        for same in grouped(valued, *others).values()
        if len(same) == len(methods) and len({_records_of(r, measure) for r in same}) == 1
        for r in same
    ]
    apart = ["data"] if comparison.by_data else ["data", "protocol", "split", "seed"]
    rows = [
        [fmean(r.values[measure] for r in own[(name,)]) for name in methods]
        for own in (grouped(block, of) for block in grouped(used, *apart).values())
    ]
    scores = MEASURES[measure].better * np.array(rows).reshape(len(rows), len(methods))
    return Blocks(methods, scores, used, len(valued) - len(used))


def _records_of(result: Result, measure: str) -> tuple[str | None, ...]:
    """Fitness is measured on a split within the training part, which a version may draw anew."""
    keys = ("split_digest", "swarmids") if measure == "fitness" else ("split_digest",)
    return tuple(map(result.values.get, keys))


def _usual(results: Sequence[Result]) -> list[Comparison]:
    return [
        Comparison(
            of=of,
            # No model can name a class that it never saw, but it can flag it.
            measure="g_mean" if protocol == "leave-one-attack-out" else "accuracy",
            where={"experiment": [experiment], "protocol": [protocol]},
        )
        for experiment, protocol in grouped(results, "experiment", "protocol")
        for of in ("optimizer", "classifier")
    ]


def _section(comparison: Comparison, results: Sequence[Result]) -> Section | None:
    blocks = blocks_of(comparison, results)
    count, methods = blocks.scores.shape
    if not count or methods < 2:
        return None
    wanted = comparison.against or "random"
    control = blocks.methods.index(wanted) if wanted in blocks.methods else 0
    if comparison.of == "optimizer":
        blocks = blocks._replace(methods=[marked(name, blocks.used) for name in blocks.methods])
    found = differences(blocks.scores, blocks.methods, control)
    names = [
        title_of(n) if f == "protocol" else n for f, ns in comparison.where.items() for n in ns
    ]
    title = f"{comparison.of.capitalize()}s by {MEASURES[comparison.measure].title.lower()}"
    title += (
        f": {', '.join(scope)}" if (scope := [name for name in names if name != "main"]) else ""
    )
    said = _caption(comparison, blocks)
    parts: list[Block] = [captioned(_ranking(comparison, blocks, found), said)]
    if count > 1:
        ranks = dict(zip(blocks.methods, found.mean_ranks, strict=True))
        svg = charts.critical_difference(ranks, found.critical, found.applies)
        note = f"A bar joins methods that cannot be told apart. {found.verdict}"
        chart = Chart("Critical difference", note, svg, wide=True)
        parts += [captioned(_tests(found, blocks.scores), said), captioned(chart, said)]
    return Section(title, parts)


def _caption(comparison: Comparison, blocks: Blocks) -> str:
    count, measure = len(blocks.scores), MEASURES[comparison.measure]
    each = "a data set" if comparison.by_data else "a data set, split and seed"
    where = "within training records" if comparison.measure in OF_SEARCHES else "on test records"
    sentences = (
        f"{measure.title} {where}, ranked in {count} block{'s' * (count > 1)}: each {each}.",
        caption(blocks.used, comparison.measure, [comparison.of]),
        mark_sentence(blocks.used),
    )
    return " ".join(filter(None, sentences))


def _ranking(comparison: Comparison, blocks: Blocks, found: Differences) -> Table:
    measure = MEASURES[comparison.measure]
    runs = {name: own for (name,), own in grouped(blocks.used, comparison.of).items()}
    own = [runs[name.removesuffix(f" {MARK}")] for name in blocks.methods]
    columns = {
        "Mean rank": [f"{rank:.2f}" for rank in found.mean_ranks],
        measure.title: [measure.spell(v) for v in measure.better * blocks.scores.mean(axis=0)],
    }
    if 1 < len(sets := grouped(blocks.used, "data")) <= MOST_DATA_COLUMNS:
        for (name,) in sets:
            means = (mean(matching(each, {"data": [name]}), comparison.measure) for each in own)
            columns[f"On {name}"] = list(map(measure.spell, means))
    if comparison.of == "optimizer":
        columns["Features"] = [MEASURES["features"].spell(mean(each, "features")) for each in own]
    for title, values in found.against_control.items():
        columns[f"{title} p"] = ["-" if i == found.control else _p(p) for i, p in enumerate(values)]
    if found.against_control:
        note = f"{found.verdict} Each p is two-sided, against {blocks.methods[found.control]}."
        lowest = (len(own) - 1) * 2.0 ** (1 - len(blocks.scores))
        note += " So few blocks keep Wilcoxon-Holm above 0.05." * (lowest > statistics.LEVEL)
    else:
        note = "Tests need more than one block."
    if blocks.left_out:
        note += f" {blocks.left_out:,} runs are left out, as another method has no value there."
    order = np.argsort(found.mean_ranks, kind="stable")
    rows = [[blocks.methods[i], *(column[i] for column in columns.values())] for i in order]
    return Table("Ranking", [comparison.of.capitalize(), *columns], rows, note=note)


def _tests(found: Differences, scores: np.ndarray) -> Table:
    friedman, anova = found.friedman, found.anova
    tests = {
        "Friedman, chi-squared": friedman and friedman.chi_squared,
        "Iman-Davenport, F": friedman and friedman.iman_davenport,
        "ANOVA in blocks, F": anova and anova.test,
        "ANOVA, one-way, F": statistics.one_way_anova(scores),
    }
    rows = [
        [name, *([f"{test.statistic:.2f}", _p(test.p)] if test else ["-", "-"])]
        for name, test in tests.items()
    ]
    if friedman and friedman.shuffled_p:
        rows.insert(2, ["Friedman, by permutation (few blocks)", "", _p(friedman.shuffled_p)])
    note = f"{found.verdict} "
    note += "A dash marks a test that these values cannot support. " * (not all(tests.values()))
    note += "Folds and seeds reuse the same records, so the tests speak of this data alone."
    return Table("Tests", ["Test", "Statistic", "p"], rows, note=note)


def _p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
