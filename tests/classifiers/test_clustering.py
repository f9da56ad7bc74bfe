import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.swarm_classifiers import UCI, uci_set
from swarmids import InputError, SwarmClustering
from tests.classifiers.samples import numeric

BEST_KNOWN = {"iris": 96.656, "glass": 210.43, "cmc": 5532.19}


@parametrize_with_checks([SwarmClustering(3, evaluations=60)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", UCI)
def test_reaches_the_best_known_sums_or_beats_the_papers(real, name):
    real(f"uci/{name}.data")
    X, clusters = uci_set(name)
    for seed in range(4):
        fitted = SwarmClustering(clusters, random_state=seed).fit(X)
        assert fitted.sum_of_distances_ <= BEST_KNOWN.get(name, UCI[name])


@pytest.mark.parametrize("rows", [200, 5000])
@pytest.mark.parametrize("settings", [{}, {"refine": False}, {"optimizer": "none"}])
def test_labels_and_sum_follow_from_the_centres(rows, settings):
    X = 1000 * numeric(rows, 3, 4, seed=0).X
    fitted = SwarmClustering(4, evaluations=100, **settings).fit(X)
    distances = cdist(X, fitted.cluster_centers_)
    assert np.array_equal(fitted.labels_, distances.argmin(axis=1))
    assert np.array_equal(fitted.labels_, fitted.predict(X))
    assert fitted.sum_of_distances_ == pytest.approx(distances.min(axis=1).sum())
    assert fitted.score(X) == -fitted.inertia_


def test_the_swarm_and_the_refinement_each_lower_the_sum():
    X = numeric(300, 4, 5, seed=0).X
    seeds, swarm, refined = (
        SwarmClustering(5, evaluations=budget, refine=refine).fit(X).sum_of_distances_
        for budget, refine in ((20, False), (2000, False), (2000, True))
    )
    assert seeds > swarm > refined


def test_one_centre_is_the_geometric_median():
    X = np.random.default_rng(0).exponential(size=(101, 3))
    median = minimize(lambda centre: cdist(X, [centre]).sum(), X.mean(axis=0)).x
    fitted = SwarmClustering(1, optimizer="none").fit(X)  # it starts on a record
    assert fitted.cluster_centers_[0] == pytest.approx(median, abs=1e-4)


@pytest.mark.filterwarnings("error")
def test_fewer_distinct_records_than_clusters():
    fitted = SwarmClustering(4).fit([[1, 7], [2, 7]] * 5)
    assert fitted.cluster_centers_.shape == (4, 2)
    assert fitted.sum_of_distances_ == 0


def test_text_becomes_indicators_and_a_missing_number_the_median():
    X = pl.DataFrame({"proto": ["udp"] * 4 + ["tcp"] * 3, "size": [50, 50, 50, None, 50, 50, 50]})
    centres = SwarmClustering(2).fit(X).cluster_centers_
    assert sorted(centres.tolist()) == [[0, 1, 50], [1, 0, 50]]


@pytest.mark.parametrize(
    ("clusters", "X", "message"),
    [
        (3, [[1], [2]], "Ask for fewer clusters"),
        (0, [[1], [2]], "n_clusters must be"),
        (2, [[1, 1], [2, np.inf]], "'x1' holds an infinite value"),
    ],
)
def test_what_cannot_be_clustered_is_named(clusters, X, message):
    with pytest.raises(InputError, match=message):
        SwarmClustering(clusters).fit(X)


def test_new_arrays_with_missing_and_infinite_values():
    X = numeric(200, 19, 3, seed=0).X
    fitted, new = SwarmClustering(3, optimizer="none").fit(X), X[:70].copy()
    assert fitted.score(new) == pytest.approx(-cdist(new, fitted.cluster_centers_).min(1).sum())
    new[69, 2] = np.nan
    assert fitted.score(new) == fitted.score(new.astype(object)) > -1000
    new[69, 2] = -np.inf
    with pytest.raises(InputError, match="'x2' holds an infinite value"):
        fitted.predict(new)
