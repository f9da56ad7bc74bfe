"""The features that join the fittest subset in a detector.

The fittest subset for one tree is too small for the final classifier: more features mend more
errors, and stand in for one another on attacks that training never saw. So subsets of several
sizes are proposed, and the final classifier's error on held-out training records chooses.
"""

from collections.abc import Callable

import numpy as np

from swarmids.classifiers.boost.growing import Boosting
from swarmids.classifiers.contract import Instances, Model
from swarmids.classifiers.trees.binning import learn_bins
from swarmids.selection.relevance import is_relevant
from swarmids.selection.subsets import SearchPlan, Selection
from swarmids.selection.validation import draw_splits
from swarmids.support.progress import track
from swarmids.support.threads import map_threads
from swarmids.tables.reading.sample import stratified_sample

FITTEST = 200  # subsets of the search whose features are counted
RANKING_ROUNDS = 40
TRIAL_RECORDS, TRIAL_CELLS, RARE_RECORDS = 40_000, 2_000_000, 200  # on each side of the split


def with_stand_ins(
    data: Instances,
    selection: Selection,
    plan: SearchPlan,
    fit: Callable[[Instances], Model],
    seed: int,
    jobs: int,
) -> np.ndarray:
    """The fittest subset, joined by stand-ins up to half of the columns or the plan's limit."""
    half = -(-len(data.levels) // 2)
    room = min(half, plan.n_features or plan.max_features or half) - int(selection.support.sum())
    if room <= 0:
        return selection.support
    train, valid = _trial_records(data, seed)
    proposals = _proposals(train, selection, room, seed, jobs)
    if not proposals:
        return selection.support
    truth = valid.y[:, None] == np.arange(data.n_classes)

    def squared_errors(support: np.ndarray) -> np.ndarray:
        columns = np.flatnonzero(support)
        found = fit(train.columns(columns)).probabilities(valid.columns(columns).X)
        return ((found - truth) ** 2).sum(axis=1)

    with track("Choosing how many features"):
        errors = map_threads(squared_errors, proposals, jobs)
        # The fittest subset alone is worth a trial only where the fewest stand-ins did best.
        if _clearly_best(errors) == len(proposals) - 1:
            proposals.append(selection.support)
            errors.append(squared_errors(selection.support))
    return proposals[_clearly_best(errors)]


def _trial_records(data: Instances, seed: int) -> list[Instances]:
    """Another split than the search's, whose validation records favour the fittest subset."""
    size = min(TRIAL_RECORDS, TRIAL_CELLS // len(data.levels))
    return [
        data.rows(rows[stratified_sample(data.y[rows], size, RARE_RECORDS, seed)])
        for rows in draw_splits(data, seed + 1)[0]
    ]


def _proposals(
    train: Instances, selection: Selection, room: int, seed: int, jobs: int
) -> list[np.ndarray]:
    """Distinct subsets that add to the fittest one, with the one to prefer first.

    Boosting's favourite features cover most. The search's leave out those that mislead a tree.
    """
    others = np.flatnonzero(is_relevant(train) & ~selection.support)
    if not len(others):
        return []
    boosting = Boosting(learn_bins(train, jobs)[1], np.minimum(train.y, 1), seed, RANKING_ROUNDS)
    splits = boosting.booster().feature_importance("split")
    counts = selection.subsets[np.argsort(selection.fitnesses, kind="stable")[:FITTEST]].sum(axis=0)
    proposals = {}
    for merit, added in ((splits, room), (counts, room), (counts, -(-room // 2))):
        support = selection.support.copy()
        support[others[np.argsort(-merit[others], kind="stable")[:added]]] = True
        proposals[support.tobytes()] = support
    return list(proposals.values())


def _clearly_best(errors: list[np.ndarray]) -> int:
    """The proposal that errs least among those a standard error ahead of the first, or else that.

    Where training data separates almost perfectly, a small subset often wins by luck.
    """
    gains = errors[0] - np.array(errors)
    noise = gains.std(axis=1) / np.sqrt(gains.shape[1])
    mean = gains.mean(axis=1)
    return int(np.argmax(mean * (mean > noise)))
