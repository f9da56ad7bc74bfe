"""From training records to their `Profile`."""

from dataclasses import replace

import numpy as np

from swarmids.classifiers.parts.centres import c_means, squared_distances
from swarmids.detector.embedding import Embedding, commonest, signed_exp, signed_log
from swarmids.detector.model import DetectorModel
from swarmids.detector.profile import BINS, EDGES, Profile, binned, histograms
from swarmids.detector.sampling import even_rows, evenly_spaced
from swarmids.detector.training_set import TrainingSet
from swarmids.support.blas import one_blas_thread
from swarmids.tables.encoding import bounded, levels_of
from swarmids.tables.splits import first_seen_order

NORMAL_PROTOTYPES, ATTACK_PROTOTYPES = 64, 128
ATTACK_GROUPS, SMALLEST_GROUP = 16, 50
ROWS_PER_CLUSTER = 40
MOST_AXES, PROJECTED_AXES = 300, 128  # wider records are clustered on fewer axes
FEWEST_MEMBERS = 5  # distinct records in a prototype, so that it gives none of them away
QUANTILES = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)
# Features that were not chosen are left out of a wider table, and so is text with more values.
MOST_COLUMNS = MOST_CATEGORIES = 256


def with_profile(model: DetectorModel, training: TrainingSet, seed: int) -> DetectorModel:
    """The model with the summary of its training records that drift and adaptation need."""
    data, rng, chosen = training.data, np.random.default_rng(seed), set(model.columns)
    kept = [
        i
        for i, column in enumerate(training.columns)
        if column in chosen
        or (len(training.columns) <= MOST_COLUMNS and data.levels[i] <= MOST_CATEGORIES)
    ]
    columns = tuple(training.columns[i] for i in kept)
    levels = levels_of(columns)

    def take(rows: np.ndarray) -> np.ndarray:
        return data.X[np.ix_(rows, np.array(kept))]

    def sample(rows: np.ndarray) -> np.ndarray:
        """A bounded number of these records, drawn by weight where they have any."""
        even = rows[even_rows(len(rows), len(kept))]
        if training.weights is None:
            return take(even)
        weights = training.weights[rows]
        return take(rng.choice(rows, len(even), p=weights / weights.sum()))

    normal, attacks = sample(np.flatnonzero(data.y == 0)), sample(np.flatnonzero(data.y > 0))
    space = Embedding.fit(
        np.vstack([evenly_spaced(normal, 2000), evenly_spaced(attacks, 2000)]), levels
    )
    edges = np.array([_edges(normal[:, i], attacks[:, i], n) for i, n in enumerate(levels)])
    prototypes, is_attack = [], []
    with one_blas_thread():
        for rows, count in _strata(training):
            members = take(evenly_spaced(rows, count * ROWS_PER_CLUSTER))
            for cluster in _clusters(members, space, count, rng):
                if _count_distinct(cluster) >= FEWEST_MEMBERS:
                    prototypes.append(_mean(cluster, levels))
                    is_attack.append(data.y[rows[0]] > 0)
    groups = [attacks[rows] for rows in _similar_groups(binned(attacks, columns, edges))]
    profile = Profile(
        columns,
        bounded(np.reshape(prototypes, (-1, len(columns)))),
        np.array(is_attack, bool),
        np.array([_quantiles(values, (0.01, 0.99)) for values in normal.T]),
        edges,
        np.array([histograms(group, columns, edges) for group in (normal, *groups)]),
    )
    return replace(model, profile=profile)


def _strata(training: TrainingSet) -> list[tuple[np.ndarray, int]]:
    """The distinct records of each attack type and the normal class, with a number of prototypes.

    The number grows with the square root of the type's size, so that a rare attack gets some.
    """
    kinds = y = training.data.y
    if training.records is not None:  # their attack types may be finer than the classes
        kinds = first_seen_order(training.records.labels["attack"].hash().to_numpy())
    distinct = np.sort(np.unique(training.data.groups, return_index=True)[1])
    attacks = distinct[y[distinct] > 0]
    named = commonest(kinds[attacks].astype(float), ATTACK_PROTOTYPES // 2)
    parts = [attacks[kinds[attacks] == kind] for kind in named]
    parts.append(attacks[~np.isin(kinds[attacks], named)])
    roots = np.sqrt([len(part) for part in parts])
    counts = np.ceil(ATTACK_PROTOTYPES * roots / max(roots.sum(), 1)).astype(int)
    strata = [(distinct[y[distinct] == 0], NORMAL_PROTOTYPES), *zip(parts, counts, strict=True)]
    return [(rows, count) for rows, count in strata if len(rows)]


def _clusters(
    X: np.ndarray, space: Embedding, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """The records in up to `count` clusters, none of them too small unless all records are few."""
    points = space.transform(X)
    if points.shape[1] > MOST_AXES:
        # A random projection keeps distances well enough (Johnson and Lindenstrauss).
        points = points @ rng.standard_normal((points.shape[1], PROJECTED_AXES), np.float32)
    points = points.astype(np.float64)
    count = max(1, min(count, len(X) // (2 * FEWEST_MEMBERS)))
    distances = squared_distances(points, c_means(points, np.ones(len(X)), count, rng)[0])
    sizes = np.bincount(distances.argmin(axis=1), minlength=distances.shape[1])
    nearest = distances[:, sizes >= min(FEWEST_MEMBERS, sizes.max())].argmin(axis=1)
    return [X[nearest == cluster] for cluster in np.unique(nearest)]


def _count_distinct(X: np.ndarray) -> int:
    """Not by `identical_groups`, which would build a wide frame for each small cluster."""
    return len({row.tobytes() for row in np.nan_to_num(X) + 0.0})  # the sum turns -0 into 0


def _similar_groups(bins: np.ndarray) -> list[np.ndarray]:
    """The rows in groups that differ little in their bins, which have a row for each column.

    The most mixed group is split again and again, so each variant of a flood gets its own.
    """

    def best_split(rows: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        counts = np.array([np.bincount(row, minlength=BINS) for row in bins[:, rows]])
        mixed = counts * (1 - counts / len(rows))
        allowed = mixed * (np.minimum(counts, len(rows) - counts) >= SMALLEST_GROUP)
        column, chosen = np.unravel_index(allowed.argmax(), counts.shape)
        return mixed.sum() * allowed.any(), rows, bins[column, rows] == chosen

    groups = [best_split(np.arange(bins.shape[1]))]
    while len(groups) < ATTACK_GROUPS and groups[-1][0]:
        _, rows, inside = groups.pop()
        groups += [best_split(rows[inside]), best_split(rows[~inside])]
        groups.sort(key=lambda group: group[0])
    return [rows for _, rows, _ in groups]


def _mean(cluster: np.ndarray, levels: np.ndarray) -> np.ndarray:
    mean = signed_exp(signed_log(cluster).mean(axis=0))
    for column in np.flatnonzero(levels):
        mean[column] = (commonest(cluster[:, column], 1) or [0])[0]
    return mean


def _edges(normal: np.ndarray, attacks: np.ndarray, levels: int) -> np.ndarray:
    if levels:
        found = np.unique(commonest(np.append(normal, attacks), EDGES))
    else:
        found = np.unique([_quantiles(values, QUANTILES) for values in (normal, attacks)])
    return np.append(found, np.full(EDGES - len(found), np.inf))


def _quantiles(values: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    present = np.sort(values[~np.isnan(values)])
    nearest = np.rint(np.multiply(shares, len(present) - 1)).astype(int)
    return present[nearest] if len(present) else np.zeros(len(shares))
