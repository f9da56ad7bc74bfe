"""How far each method is from the control, and how surely."""

from collections.abc import Sequence

import numpy as np

from swarmids.report.measures import Measure, spell_p
from swarmids.report.page import ReportTable
from swarmids.studies import statistics


def effects_table(
    title: str, of: str, names: Sequence[str], scores: np.ndarray, control: int, measure: Measure
) -> ReportTable:
    """`scores` has a row for each block and a column for each name, and higher is better."""
    values, ranks = measure.better * scores, statistics.ranks(scores).mean(axis=0)
    holm = statistics.wilcoxon_holm(scores, control)
    rows = []
    for i in np.argsort(ranks, kind="stable"):
        column, gaps = values[:, i], values[:, i] - values[:, control]
        limits = (0, 1) if measure.is_rate else (-np.inf, np.inf)
        row = [
            names[i],
            f"{ranks[i]:.2f}",
            measure.spell(column.mean()),
            _span(column, measure, *limits),
        ]
        lead = scores[:, i] - scores[:, control]
        against = [
            "+" * bool(gaps.mean() > 0) + measure.spell(gaps.mean()),
            _span(gaps, measure, -np.inf, np.inf),
            f"{statistics.rank_biserial(lead):+.2f}",
            "/".join(map(str, statistics.wins_ties_losses(lead))),
            spell_p(holm[i]) if len(scores) > 1 else "-",
        ]
        rows.append(row + (["-"] * len(against) if i == control else against))
    header = [of.capitalize(), "Mean rank", measure.title, "95% interval", "Gap", "95% interval"]
    header += ["Effect size", "Win/tie/loss", "Wilcoxon-Holm p"]
    note = (
        f"Gaps and what follows them are against {names[control]}, block by block. Intervals are "
        "Student's, of the mean over blocks, and are not adjusted for the number of methods. The "
        "effect size is the rank-biserial correlation: +1 if better in every block, -1 if worse. "
        "Folds and seeds reuse the same records, so all this speaks of this data alone."
    )
    return ReportTable(title, header, rows, note=note)


def _span(values: np.ndarray, measure: Measure, least: float, most: float) -> str:
    if (ends := statistics.interval(values)) is None:
        return "-"
    return " to ".join(map(measure.spell, np.clip(ends, least, most)))
