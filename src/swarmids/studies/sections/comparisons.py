"""Methods ranked over blocks of runs, with the tests of whether they differ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swarmids.report import charts
from swarmids.report.measures import MEASURES, spell_p
from swarmids.report.page import Block, Chart, Notes, ReportTable, Section
from swarmids.studies import statistics
from swarmids.studies.averaging import mean
from swarmids.studies.protocols import title_of
from swarmids.studies.results import Result, grouped, matching
from swarmids.studies.sections.captions import (
    MARK,
    OF_SEARCHES,
    caption,
    captioned,
    mark_sentence,
    marked,
)
from swarmids.studies.sections.differences import Differences, differences
from swarmids.studies.sections.effects import effects_table
from swarmids.studies.sections.palette import Palette
from swarmids.studies.specification import Comparison, Study

MAX_DATA_COLUMNS = 4


class BlockScores(NamedTuple):
    methods: list[str]
    scores: np.ndarray  # a row for each block and a column for each method; higher is better
    used: list[Result]
    left_out: int  # runs that have a value, but lack a partner


def comparison_sections(study: Study, results: Sequence[Result], palette: Palette) -> list[Section]:
    if study.comparison:
        return [_section(each, results, palette) or _missing(each) for each in study.comparison]
    return [
        section
        for each in _default_comparisons(results)
        if (section := _section(each, results, palette))
    ]


def blocks_of(comparison: Comparison, results: Sequence[Result]) -> BlockScores:
    """Methods meet only where all of them have a value, so a failed run favours none.

    Runs that share a split and a seed are not independent, and are averaged into one block.
    """
    measure, of, of_class = comparison.measure, comparison.of, comparison.of_class
    runs = matching(results, comparison.where)
    valued = [result for result in runs if result.value(measure, of_class) is not None]
    methods = [name for (name,) in grouped(valued, of)]
    others = [factor for factor in results[0].run._fields if factor != of]
    used = [
        r
        for same in grouped(valued, *others).values()
        if len(same) == len(methods) and len({_records_of(r, measure) for r in same}) == 1
        for r in same
    ]
    block_factors = ["data"] if comparison.by_data else ["data", "protocol", "split", "seed"]
    rows = [
        [mean(by_method[(name,)], measure, of_class) for name in methods]
        for by_method in (grouped(block, of) for block in grouped(used, *block_factors).values())
    ]
    scores = MEASURES[measure].better * np.array(rows).reshape(len(rows), len(methods))
    return BlockScores(methods, scores, used, len(valued) - len(used))


def _records_of(result: Result, measure: str) -> tuple[str | None, ...]:
    """Fitness is measured on a split within the training part, which a version may draw anew."""
    keys = ("split_digest", "swarmids") if measure == "fitness" else ("split_digest",)
    return tuple(map(result.values.get, keys))


def _default_comparisons(results: Sequence[Result]) -> list[Comparison]:
    return [
        Comparison(
            of=of,
            # Accuracy needs the class's name, which no model can give to an attack it never saw.
            measure="g_mean" if protocol == "leave-one-attack-out" else "accuracy",
            where={"experiment": [experiment], "protocol": [protocol]},
        )
        for experiment, protocol in grouped(results, "experiment", "protocol")
        for of in ("optimizer", "classifier")
    ]


def _section(comparison: Comparison, results: Sequence[Result], palette: Palette) -> Section | None:
    if not (compared := _compared(comparison, results)):
        return None
    blocks, control = compared
    found = differences(blocks.scores, blocks.methods, control)
    text = _caption(comparison, blocks)
    parts: list[Block] = [captioned(_ranking(comparison, blocks, found), text)]
    if len(blocks.scores) > 1:
        ranks = dict(zip(blocks.methods, found.mean_ranks.tolist(), strict=True))
        styles = None
        if comparison.of == "optimizer":
            styles = {name: palette.optimizers[name.removesuffix(f" {MARK}")] for name in ranks}
        svg = charts.critical_difference(ranks, found.critical, found.applies, styles)
        note = f"A bar joins methods that cannot be told apart. {found.verdict}"
        parts += [
            _effects("Intervals and effect sizes", comparison, blocks, control),
            captioned(_tests(found, blocks.scores), text),
            captioned(Chart("Critical difference", note, svg, wide=True), text),
        ]
    return Section(_title(comparison), [*parts, *_for_each_classifier(comparison, results)])


def _compared(comparison: Comparison, results: Sequence[Result]) -> tuple[BlockScores, int] | None:
    """The blocks under the names that are shown, and which method is the control."""
    blocks = blocks_of(comparison, results)
    if not len(blocks.scores) or len(blocks.methods) < 2:
        return None
    wanted = comparison.against or "random"
    control = blocks.methods.index(wanted) if wanted in blocks.methods else 0
    if comparison.of == "optimizer":
        blocks = blocks._replace(methods=[marked(name, blocks.used) for name in blocks.methods])
    return blocks, control


def _for_each_classifier(
    comparison: Comparison, results: Sequence[Result]
) -> Iterator[ReportTable]:
    """A subset that suits one classifier may not suit another, which their mean would hide."""
    groups = grouped(matching(results, comparison.where), "classifier")
    if comparison.of == "optimizer" and comparison.measure not in OF_SEARCHES and len(groups) > 1:
        for (name,), runs in groups.items():
            if compared := _compared(comparison, runs):
                yield replace(_effects(f"Ranking with {name}", comparison, *compared), folded=True)


def _effects(title: str, comparison: Comparison, blocks: BlockScores, control: int) -> ReportTable:
    measure = MEASURES[comparison.measure]
    table = effects_table(title, comparison.of, blocks.methods, blocks.scores, control, measure)
    return captioned(table, _caption(comparison, blocks))


def _missing(comparison: Comparison) -> Section:
    text = "No two methods have this measure on the same records."
    text += " The cost needs the KDD Cup's five categories." * (comparison.measure == "cost")
    return Section(_title(comparison), [Notes("Not compared", [text])])


def _title(comparison: Comparison) -> str:
    where = comparison.where.items()
    names = [title_of(n) if f == "protocol" else n for f, ns in where for n in ns if n != "main"]
    measure = MEASURES[comparison.measure].title
    measure = measure[0].lower() + measure[1:] if measure[1].islower() else measure  # not "MCC"
    title = f"{comparison.of.capitalize()}s by {measure}{_class(comparison)}"
    return f"{title}: {', '.join(names)}" if names else title


def _class(comparison: Comparison) -> str:
    return f" of {comparison.of_class}" if comparison.of_class else ""


def _caption(comparison: Comparison, blocks: BlockScores) -> str:
    count, measure = len(blocks.scores), MEASURES[comparison.measure]
    each = "a data set" if comparison.by_data else "a data set, split and seed"
    where = "within training records" if comparison.measure in OF_SEARCHES else "on test records"
    sentences = (
        f"{measure.title}{_class(comparison)} {where},",
        f"ranked in {count} block{'s' * (count > 1)}: each {each}.",
        caption(blocks.used, comparison.measure, [comparison.of]),
        mark_sentence(blocks.used),
    )
    return " ".join(filter(None, sentences))


def _ranking(comparison: Comparison, blocks: BlockScores, found: Differences) -> ReportTable:
    measure = MEASURES[comparison.measure]
    runs = {name: group for (name,), group in grouped(blocks.used, comparison.of).items()}
    by_method = [runs[name.removesuffix(f" {MARK}")] for name in blocks.methods]
    overall = list(measure.better * blocks.scores.mean(axis=0))
    if not comparison.by_data:  # folds are ranked one by one, but may have to be pooled for a mean
        overall = [mean(each, comparison.measure, comparison.of_class) for each in by_method]
    columns = {
        "Mean rank": [f"{rank:.2f}" for rank in found.mean_ranks],
        measure.title: list(map(measure.spell, overall)),
    }
    if 1 < len(sets := grouped(blocks.used, "data")) <= MAX_DATA_COLUMNS:
        for (name,) in sets:
            parts = (matching(each, {"data": [name]}) for each in by_method)
            means = (mean(part, comparison.measure, comparison.of_class) for part in parts)
            columns[f"On {name}"] = list(map(measure.spell, means))
    if comparison.of == "optimizer":
        columns["Features"] = [
            MEASURES["features"].spell(mean(each, "features")) for each in by_method
        ]
    for title, values in found.against_control.items():
        columns[f"{title} p"] = [
            "-" if i == found.control else spell_p(p) for i, p in enumerate(values)
        ]
    if found.against_control:
        note = f"{found.verdict} Each p is two-sided, against {blocks.methods[found.control]}."
        lowest = (len(by_method) - 1) * 2.0 ** (1 - len(blocks.scores))
        note += " So few blocks keep Wilcoxon-Holm above 0.05." * (lowest > statistics.ALPHA)
    else:
        note = "Tests need more than one block."
    if blocks.left_out:
        note += f" {blocks.left_out:,} runs are left out, as another method has no value there."
    order = np.argsort(found.mean_ranks, kind="stable")
    rows = [[blocks.methods[i], *(column[i] for column in columns.values())] for i in order]
    return ReportTable("Ranking", [comparison.of.capitalize(), *columns], rows, note=note)


def _tests(found: Differences, scores: np.ndarray) -> ReportTable:
    friedman, anova = found.friedman, found.anova
    tests = {
        "Friedman, chi-squared": friedman and friedman.chi_squared,
        "Iman-Davenport, F": friedman and friedman.iman_davenport,
        "ANOVA in blocks, F": anova and anova.test,
        "ANOVA, one-way, F": statistics.one_way_anova(scores),
    }
    rows = [
        [name, *([f"{test.statistic:.2f}", spell_p(test.p)] if test else ["-", "-"])]
        for name, test in tests.items()
    ]
    if friedman and friedman.permutation_p:
        rows.insert(
            2, ["Friedman, by permutation (few blocks)", "", spell_p(friedman.permutation_p)]
        )
    note = f"{found.verdict} "
    note += "A dash marks a test that these values cannot support. " * (not all(tests.values()))
    note += "Folds and seeds reuse the same records, so the tests speak of this data alone."
    return ReportTable("Tests", ["Test", "Statistic", "p"], rows, note=note)
