"""A paper's figures and claims beside ours. Every verdict is computed from the runs."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from swarmids.report.measures import MEASURES, Measure
from swarmids.report.page import ReportTable
from swarmids.studies.averaging import mean, measured, with_folds_pooled
from swarmids.studies.plan import Run
from swarmids.studies.protocols import title_of
from swarmids.studies.results import SPLIT, Result, grouped, matching, paired
from swarmids.studies.sections.captions import (
    MARK,
    averaged_over,
    basis,
    mark_sentence,
    marked,
    sample_sentence,
    threshold_sentence,
)
from swarmids.studies.specification import Claim, Printed, Study, Where
from swarmids.studies.statistics import wilcoxon_holm

TIE = 1e-9  # a gap below this is rounding


class Check(NamedTuple):
    """One printed figure or claim, checked under one protocol."""

    measured: str
    verdict: str
    met: bool


class Line(NamedTuple):
    cells: list[str]  # what the paper says
    checks: dict[str, Check]  # by protocol
    runs: list[Result]  # all that it rests on
    basis: str  # their threshold, and what is averaged over


class Reproduction(NamedTuple):
    tables: list[ReportTable]
    figures: dict[str, tuple[int, int]]  # by protocol: how many were reached, and of how many
    verdict: list[str]


def reproduce(study: Study, results: Sequence[Result]) -> Reproduction:
    kinds: dict[str, list[Line]] = {"main": [], "distance": [], "variant": [], "detail": []}
    for printed in study.printed:
        for measure in printed.figures:
            kind = measure if (measure, printed.table) == ("distance", "main") else printed.table
            kinds[kind].append(_figure(printed, measure, results))
    comparable, _ = paired(results)
    claims = [_claim(claim, comparable) for claim in study.claim]
    header = ["Source", "Case", "Measure", "Printed"]
    reached = (
        "A figure is reached if our mean is at least as good, and a count of features if ours is "
        "no higher. Rates are on test records, and their gaps are in points."
    )
    claimed = (
        "Our mean against the best rival's, with the two-sided p of Wilcoxon's test where they "
        "share several splits and seeds. Rates are on test records."
    )
    best = "The lowest sum of distances over all records."
    tables = [
        _table("Printed against measured", header, kinds["main"], reached),
        _table("Printed against our variant of the method", header, kinds["variant"], reached),
        _table("Claims", ["Claim", "Measure"], claims, claimed),
        _table("Clustering: printed against measured", header, kinds["distance"], best),
        _table("Further printed figures", header, kinds["detail"], reached, folded=True),
    ]
    counted = {
        "{} of {} printed figures are reached": kinds["main"],
        "{} of {} further figures are reached": kinds["detail"],
        "our variant, which is not the paper's method, reaches {} of {}": kinds["variant"],
        "{} of {} claims hold": claims,
        "{} of {} printed clustering figures are reached": kinds["distance"],
    }
    phrases: dict[str, list[str]] = {}
    for wording, lines in counted.items():
        for protocol, counts in _tally(lines).items():
            phrases.setdefault(protocol, []).append(wording.format(*counts))
    verdict = [f"{title_of(protocol)}: {'; '.join(parts)}." for protocol, parts in phrases.items()]
    # With `--only`, no run may bear on a table, which then has no verdicts and is left out.
    filled = [table for table in tables if "Verdict" in table.header]
    return Reproduction(filled, _tally(kinds["main"]), verdict)


def _figure(printed: Printed, key: str, results: Sequence[Result]) -> Line:
    measure, value = MEASURES[key], printed.figures[key]
    checks = {}
    for (protocol,), runs in grouped(matching(results, printed.where), "protocol").items():
        if key == "distance":
            ours = min(measured(runs, key), default=None)
        else:
            ours = mean(runs, key, printed.of_class)
        if ours is not None:
            checks[protocol] = _check(measure, ours, value, 0, "reached", "missed by")
    printed_value = f"{value * 100:.7g}%" if measure.is_rate else f"{value:.9g}"
    runs = _with_value(matching(results, printed.where), key, printed.of_class)
    case = _case(printed.where, runs) + (f"; {printed.of_class}" if printed.of_class else "")
    footnote = basis(runs, key, summary="best" if key == "distance" else "mean")
    return Line([printed.source, case, measure.title, printed_value], checks, runs, footnote)


def _claim(claim: Claim, results: Sequence[Result]) -> Line:
    key, measure, checks = claim.measure, MEASURES[claim.measure], {}
    ((factor, names),) = claim.against.items()
    subject = _with_value(matching(results, claim.where), key)
    others = _with_value(matching(results, claim.where | claim.against), key)
    for (protocol,), runs in grouped(subject, "protocol").items():
        there = matching(others, {"protocol": [protocol]})
        rivals = {name: matching(there, {factor: [name]}) for name in names}
        # No verdict unless every rival has a result: one that failed might have been the best.
        if all(rivals.values()):
            ours = fmean(measured(with_folds_pooled(runs), key))
            means = {
                name: fmean(measured(with_folds_pooled(each), key)) for name, each in rivals.items()
            }
            name = max(means, key=lambda name: measure.better * means[name])
            found = _check(measure, ours, means[name], claim.margin, "holds", "fails, by")
            if not claim.margin and abs(ours - means[name]) <= TIE:
                found = found._replace(verdict="tied", met=False)
            rival = marked(name, rivals[name]) if factor == "optimizer" else name
            both = f"{found.measured} against {measure.spell(means[name])} ({rival})"
            checks[protocol] = found._replace(
                measured=both + _p_value_text(runs, rivals[name], key)
            )
    footnote = basis([*subject, *others], key, [factor])
    text = claim.text + f" {MARK}" * any(result.values.get("cut_short") for result in subject)
    return Line([text, measure.title], checks, [*subject, *others], footnote)


def _p_value_text(ours: Sequence[Result], theirs: Sequence[Result], key: str) -> str:
    """Wilcoxon's p, over the splits and seeds that both have."""
    one, other = (grouped(runs, *SPLIT) for runs in (ours, theirs))
    pairs = [[mean(one[split], key), mean(other[split], key)] for split in one if split in other]
    if len(pairs) < 2:
        return ""
    p = wilcoxon_holm(np.array(pairs), 0)[1]
    return ", p < 0.001" if p < 0.001 else f", p = {p:.3f}"


def _with_value(runs: Sequence[Result], key: str, of_class: str | None = None) -> list[Result]:
    return [result for result in runs if result.value(key, of_class) is not None]


def _check(measure: Measure, ours: float, bar: float, margin: float, yes: str, no: str) -> Check:
    gap = measure.better * (bar - ours)
    met = gap <= margin + TIE
    gap *= 100 if measure.is_rate else 1
    shown = f"{gap:.2f}".removesuffix(".00") if gap >= 0.1 else f"{gap:.2g}"
    return Check(measure.spell(ours), yes if met else f"{no} {shown}", met)


def _case(where: Where, runs: Sequence[Result]) -> str:
    def shown(factor: str, name: str) -> str:
        return marked(name, runs) if factor == "optimizer" else name

    parts = (" + ".join(shown(factor, name) for name in names) for factor, names in where.items())
    return ", ".join(parts) or "all runs"


def _tally(lines: Sequence[Line]) -> dict[str, tuple[int, int]]:
    met: Counter[str] = Counter()
    count: Counter[str] = Counter()
    for line in lines:
        count.update(list(line.checks))
        met.update(protocol for protocol, found in line.checks.items() if found.met)
    return {protocol: (met[protocol], count[protocol]) for protocol in count}


def _table(
    title: str, header: list[str], lines: Sequence[Line], note: str, folded: bool = False
) -> ReportTable:
    protocols, left = list(_tally(lines)), min(len(header), 3)
    rows, shades = [], []
    # Rows differ in their basis, which is too long for a cell, so each points to a footnote.
    bases = list(dict.fromkeys(line.basis for line in lines if line.basis))
    for (*cells,), checks, _, footnote in lines:
        if footnote:
            cells[header.index("Measure")] += f" ({bases.index(footnote) + 1})"
        found = [checks.get(protocol) for protocol in protocols]
        rows.append([*cells, *(c for f in found for c in (f[:2] if f else ("-", "not measured")))])
        tints = [tint for f in found for tint in (0, (0.5 if f.met else -0.5) if f else 0)]
        shades.append([0.0] * (len(header) - left) + tints)
    titles = [text for protocol in protocols for text in (title_of(protocol), "Verdict")]
    runs = list({result.run: result for line in lines for result in line.runs}.values())
    if runs:
        note += f" {threshold_sentence(runs, 'accuracy' if runs[0].run.classifier else 'distance')}"
    note += "".join(
        f" ({number}) {footnote.capitalize()}." for number, footnote in enumerate(bases, 1)
    )
    for (protocol,), of_protocol in grouped(runs, "protocol").items():
        if splits := averaged_over(of_protocol, [f for f in Run._fields if f != "split"]):
            note += f" {title_of(protocol)} is also a mean over {splits}."
    note = " ".join(filter(None, (note, sample_sentence(runs), mark_sentence(runs))))
    return ReportTable(title, [*header, *titles], rows, left, note, shades, folded=folded)
