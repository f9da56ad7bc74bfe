"""Which methods differ: decided once, for a comparison's text and its chart alike."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from swarmids.studies import statistics
from swarmids.studies.sections.captions import MAX_NAMED, listed
from swarmids.studies.statistics import ALPHA


class Differences(NamedTuple):
    mean_ranks: np.ndarray
    critical: float
    applies: bool  # whether a test of all the methods found a difference
    control: int
    against_control: dict[str, np.ndarray]  # by test, each method's p
    friedman: statistics.Friedman | None
    anova: statistics.Anova | None
    verdict: str


def differences(scores: np.ndarray, names: Sequence[str], control: int) -> Differences:
    """Demšar's procedure: Nemenyi's test separates pairs only after a significant overall test."""
    blocks, methods = scores.shape
    ranks = statistics.ranks(scores).mean(axis=0)
    critical = statistics.critical_difference(blocks, methods)
    friedman, anova = statistics.friedman(scores), statistics.anova(scores, control)
    tests = {"Wilcoxon-Holm": statistics.wilcoxon_holm(scores, control)} if blocks > 1 else {}
    if anova:
        tests["Tukey"] = anova.tukey
    if methods == 2 and tests:  # Friedman's test needs three
        first, p = "Wilcoxon's test", tests["Wilcoxon-Holm"].min()
    else:
        first, p = "Friedman's test", friedman.p if friedman else 1.0
    gap_needed = critical if p < ALPHA else np.inf
    ahead = ranks[:, None] + gap_needed < ranks  # [i, j]: method i is significantly ahead of j

    if ahead.any():
        verdict = (
            f"By their ranks the methods differ at the 5% level: {_pairs(ahead, ranks, names)}."
        )
    elif p < ALPHA:
        verdict = (
            f"By their ranks no two methods can be told apart at the 5% level: {first} is "
            "significant, but no pair is a critical difference apart."
        )
    else:
        verdict = "By their ranks the methods cannot be told apart at the 5% level."
        if np.ptp(ranks) > critical:
            verdict += f" {first} is not significant, so the critical difference does not apply."
    joined = ~(ahead[control] | ahead[:, control]) & (np.arange(methods) != control)
    for test, values in tests.items():
        if others := list(compress(names, joined & (values < ALPHA))):
            verdict += (
                f" {test}, which also weighs the size of each gap, does separate {_few(others)} "
                f"from {names[control]}."
            )
    return Differences(ranks, critical, bool(p < ALPHA), control, tests, friedman, anova, verdict)


def _pairs(ahead: np.ndarray, ranks: np.ndarray, names: Sequence[str]) -> str:
    """For each set of methods that others are ahead of, which others."""
    order = np.argsort(ranks, kind="stable")
    leaders: dict[str, list[str]] = {}
    for row in order[ahead[order].any(axis=1)]:
        behind = _few([names[column] for column in order if ahead[row, column]])
        leaders.setdefault(behind, []).append(names[row])
    parts = [
        f"{_few(group)} {'is' if len(group) == 1 else 'are'} ahead of {behind}"
        for behind, group in leaders.items()
    ]
    return "; ".join(parts[:MAX_NAMED]) + "; the chart has the rest" * (len(parts) > MAX_NAMED)


def _few(names: Sequence[str]) -> str:
    more = len(names) - MAX_NAMED
    return listed([*names[:MAX_NAMED], f"{more} more"] if more > 1 else names)
