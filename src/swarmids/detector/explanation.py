"""Why a record was flagged: the features that set it apart from a typical normal record."""

from typing import Any

import numpy as np
import polars as pl

from swarmids.classifiers.parts.centres import squared_distances
from swarmids.detector.embedding import Embedding
from swarmids.detector.model import DetectorModel
from swarmids.detector.profile import EDGES
from swarmids.support.errors import InputError
from swarmids.support.output import spreadsheet_text
from swarmids.support.threads import map_threads, row_blocks
from swarmids.tables.encoding import encode, levels_of
from swarmids.tables.formats.cells import respell
from swarmids.tables.splits import identical_groups

REASONS = 3
MOST_FEATURES = 1000  # the work for each record grows with their square
USUAL_SHARE, MOST_USUAL = 0.01, 8  # a usual category's share of normal records; how many to name
_CELLS = 4_000_000  # of the mixed records that are scored at once


class Explainer:
    """Works for any classifier, since it only scores mixtures of a record and a normal one."""

    def __init__(self, model: DetectorModel, jobs: int = 1) -> None:
        profile = model.profile
        if profile is None or profile.is_attack.all():
            raise InputError(
                "--explain compares with the normal training records, and this model holds no "
                "summary of them: it is of an older format, or they were too few. Train it anew."
            )
        if len(model.columns) > MOST_FEATURES:
            raise InputError(
                f"--explain takes models of up to {MOST_FEATURES:,} features, and this one has "
                f"{len(model.columns):,}. Train with --max-features."
            )
        self.model, self.jobs = model, jobs
        at = profile.positions(model.columns)
        prototypes = profile.prototypes.take(at, axis=1)
        normal = prototypes[~profile.is_attack]
        scores = model.predict_encoded(normal).score
        # The reference is the medoid of the normal prototypes that score low: against one that
        # is nearly flagged itself, no feature would stand out.
        low = scores <= np.median(scores)
        points = Embedding.fit(prototypes, levels_of(model.columns)).transform(normal).astype(float)
        total_distance = np.sqrt(squared_distances(points[low], points)).sum(axis=1)
        self.reference = normal[low][total_distance.argmin()]
        ranks = range(1, min(REASONS, len(at)) + 1)
        self.fields = [f"{part}_{rank}" for rank in ranks for part in ("feature", "value", "usual")]
        self.usual = [
            _usual_values(column.categories, profile.edges[i], profile.counts[0, i])
            if column.categories
            else "{} to {}".format(*map(number_text, profile.usual[i]))
            for i, column in zip(at, model.columns, strict=True)
        ]

    def reasons(self, records: pl.DataFrame) -> list[list[dict[str, Any]]]:
        """For each record, the `feature`, its `value` and what is `usual`, the strongest first."""
        names = self.model.features
        rows = zip(*(records[name] for name in names), strict=True)
        return [
            [{"feature": names[i], "value": _plain(row[i]), "usual": self.usual[i]} for i in top]
            for row, top in zip(rows, self.top_features(records), strict=True)
        ]

    def cells(self, records: pl.DataFrame, flagged: np.ndarray) -> pl.DataFrame:
        """The same as `fields` for a spreadsheet, which are empty beside an unflagged record."""
        names, chosen = self.model.features, records.filter(flagged)
        top_features = self.top_features(chosen)
        values = pl.concat([as_cells(chosen[name]) for name in names])
        place = pl.Series(np.where(flagged, np.cumsum(flagged) - 1, np.nan), nan_to_null=True)
        titles, usual = as_cells(pl.Series(names)), as_cells(pl.Series(self.usual))
        found = []
        for top in top_features.T:
            own = top * len(chosen) + np.arange(len(chosen))
            found += [titles.gather(top), values.gather(own), usual.gather(top)]
        return pl.DataFrame(dict(zip(self.fields, found, strict=True)))[place.cast(pl.UInt32)]

    def top_features(self, records: pl.DataFrame) -> np.ndarray:
        """For each record, the positions of the features that weighed most."""
        X = encode(records, self.model.columns)
        width = X.shape[1]
        if not len(X):
            return np.empty((0, min(REASONS, width)), np.int64)
        _, first, back = np.unique(identical_groups(X), return_index=True, return_inverse=True)
        blocks = row_blocks(len(first), max(1, _CELLS // (4 * width**2)))
        parts = map_threads(lambda b: self._attributions(X[first[b]]), blocks, self.jobs)
        return np.argsort(-np.vstack(parts), axis=1, kind="stable")[back, :REASONS]

    def _attributions(self, X: np.ndarray) -> np.ndarray:
        """A rough Shapley value: the rise in log odds as a feature takes the record's value.

        It is summed over four coalitions of the other features: none, all, those before it and
        those after it. So a feature shows whether it is enough alone, or only with others.
        """
        width = X.shape[1]
        alone, up_to = np.eye(width, dtype=bool), np.tri(width, dtype=bool)
        masks = np.stack([alone, ~alone, up_to, ~up_to])
        mixed = np.where(masks, X[:, None, None], self.reference)
        odds = self._log_odds(mixed.reshape(-1, width)).reshape(len(X), 4, width)
        own, usual = odds[:, 2, -1:], odds[:, 3, -1:]
        rising = np.diff(odds[:, 2], prepend=usual) - np.diff(odds[:, 3], prepend=own)
        return (odds[:, 0] - usual) + (own - odds[:, 1]) + rising

    def _log_odds(self, X: np.ndarray) -> np.ndarray:
        shares = self.model.predict_encoded(X).probabilities.astype(np.float64)
        return np.log((shares[:, 1:].sum(axis=1) + 1e-3) / (shares[:, 0] + 1e-3))


def as_cells(values: pl.Series) -> pl.Series:
    """Values for a spreadsheet: whole numbers are written whole, and text is never a formula."""
    values = values.alias("cell")  # Polars reads some names as patterns
    if values.dtype == pl.String:
        return respell(values, spreadsheet_text)
    return values.cast(pl.String).str.strip_suffix(".0")


def number_text(value: float) -> str:
    return f"{value:.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def _plain(value: Any) -> Any:
    """The value for JSON, which has no infinity and gets that as text."""
    return str(value) if value in (np.inf, -np.inf) else value


def _usual_values(categories: tuple[str, ...], codes: np.ndarray, counts: np.ndarray) -> str:
    order = np.argsort(-counts[:EDGES], kind="stable")
    common = order[(counts[order] >= USUAL_SHARE * counts.sum()) & np.isfinite(codes[order])]
    names = [categories[int(code)] for code in codes[common[:MOST_USUAL]]]
    return ", ".join(names + ["..."] * (len(common) > MOST_USUAL)) or "no common value"
