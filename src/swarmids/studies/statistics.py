"""Tests of whether methods differ, from a table with a row for each block and a column for each
method (Demšar 2006). A test that the table cannot support gives None."""

from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy import stats

ALPHA = 0.05
# With fewer blocks, the chi-squared approximation is conservative and the F one liberal.
FEW_BLOCKS = 10
DIGITS = 12  # values that differ only past this differ by rounding, and are ties


class Significance(NamedTuple):
    statistic: float
    p: float


class Friedman(NamedTuple):
    chi_squared: Significance
    iman_davenport: Significance | None  # None if all blocks rank alike, which makes F infinite
    permutation_p: float | None  # from permutations, where the blocks are few

    @property
    def p(self) -> float:
        """The most trustworthy of the three."""
        return self.permutation_p or (self.iman_davenport or self.chi_squared).p


class Anova(NamedTuple):
    test: Significance
    tukey: np.ndarray  # the p of each method against the control, adjusted for all pairs


def ranks(scores: np.ndarray) -> np.ndarray:
    """1 for each block's highest score; ties share their mean rank."""
    return stats.rankdata(-scores.round(DIGITS), axis=1)


def friedman(scores: np.ndarray) -> Friedman | None:
    blocks, methods = scores.shape
    ranked = ranks(scores)
    if blocks < 2 or methods < 3 or not np.ptp(ranked):
        return None
    chi_squared, p = stats.friedmanchisquare(*ranked.T)
    rest = blocks * (methods - 1) - chi_squared
    corrected = None
    if rest > 1e-9:
        f = (blocks - 1) * chi_squared / rest
        corrected = Significance(f, stats.f.sf(f, methods - 1, (methods - 1) * (blocks - 1)))
    return Friedman(
        Significance(chi_squared, p),
        corrected,
        _permutation_p(ranked) if blocks < FEW_BLOCKS else None,
    )


def _permutation_p(ranked: np.ndarray) -> float:
    """Friedman's p from permuting the ranks within each block. It is exact for small tables."""

    def squared_rank_sums(*methods: np.ndarray, axis: int) -> np.ndarray:
        return np.square(np.sum(methods, axis=axis)).sum(axis=0)

    return stats.permutation_test(
        tuple(ranked.T), squared_rank_sums, permutation_type="samples", alternative="greater", rng=0
    ).pvalue


def critical_difference(blocks: int, methods: int) -> float:
    """Nemenyi's: mean ranks further apart than this differ at `ALPHA`."""
    q = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / sqrt(2)
    return q * sqrt(methods * (methods + 1) / (6 * blocks))


def anova(scores: np.ndarray, control: int) -> Anova | None:
    """The analysis of variance for randomised blocks, with Tukey's test on its residual.

    The one-way form would count the differences between data sets as noise.
    """
    blocks, methods = scores.shape
    centred = scores - scores.mean(axis=1, keepdims=True)
    effects = centred.mean(axis=0)
    residuals = centred - effects
    if not residuals.round(DIGITS).any():
        return None
    degrees = (blocks - 1) * (methods - 1)
    noise = np.square(residuals).sum() / degrees
    f = blocks * np.square(effects).sum() / (methods - 1) / noise
    ranges = np.abs(effects - effects[control]) / sqrt(noise / blocks)
    tukey = stats.studentized_range.sf(ranges, methods, degrees)
    return Anova(Significance(f, stats.f.sf(f, methods - 1, degrees)), tukey)


def one_way_anova(scores: np.ndarray) -> Significance | None:
    """The form that papers often print, which takes no notice of the blocks."""
    if not np.ptp(scores.round(DIGITS), axis=0).any():
        return None
    return Significance(*stats.f_oneway(*scores.T))


def wilcoxon_holm(scores: np.ndarray, control: int) -> np.ndarray:
    """The two-sided p of each method against the control, with Holm's correction."""
    others = np.arange(scores.shape[1]) != control
    gaps = (scores[:, others] - scores[:, [control]]).round(DIGITS)
    adjusted = np.ones(scores.shape[1])
    adjusted[others] = holm(np.array([_signed_rank(column[column != 0]) for column in gaps.T]))
    return adjusted


def _signed_rank(gaps: np.ndarray) -> float:
    return stats.wilcoxon(gaps).pvalue if len(gaps) > 1 else 1.0


def holm(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def interval(values: np.ndarray) -> tuple[float, float] | None:
    """Student's confidence interval of the mean, at `ALPHA`."""
    if len(values) < 2:
        return None
    half_width = (
        stats.t.ppf(1 - ALPHA / 2, len(values) - 1) * values.std(ddof=1) / sqrt(len(values))
    )
    return values.mean() - half_width, values.mean() + half_width


def rank_biserial(gaps: np.ndarray) -> float:
    """The effect size of Wilcoxon's test (Kerby 2014): the share of ranks won less lost."""
    gaps = gaps.round(DIGITS)
    gaps = gaps[gaps != 0]
    ranked = stats.rankdata(np.abs(gaps))
    return float(np.sign(gaps) @ ranked / ranked.sum()) if len(gaps) else 0.0


def wins_ties_losses(gaps: np.ndarray) -> list[int]:
    signs = np.sign(gaps.round(DIGITS))
    return [int((signs == sign).sum()) for sign in (1, 0, -1)]
