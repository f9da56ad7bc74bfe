"""Other shapes than KDD's: continuous values without repeats, and noisy labels.

python -m benchmarks.scale [search] [forest]
"""

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.measure import compare, run_sections, timed
from swarmids import Detector, SwarmSelector

# Records, columns, classes.
SHAPES = [(1_000, 20, 2), (50_000, 5, 2), (50_000, 40, 40), (5_000, 3_000, 2), (200_000, 20, 5)]
BUDGET, PEER_FITS = 300, 8


def generated(rows, columns, classes):
    return make_classification(
        rows, columns, n_informative=min(columns - 1, 8), n_redundant=1, n_classes=classes,
        flip_y=0.02, class_sep=1.5, random_state=0,
    )  # fmt: skip


def time_search(X, y, show):
    cut = len(y) * 4 // 5
    selector = SwarmSelector(max_evaluations=BUDGET, cv=[(np.arange(cut), np.arange(cut, len(y)))])
    ours, _ = timed(lambda: selector.fit(X, y))
    subsets = selector.subsets_[np.linspace(0, len(selector.subsets_) - 1, PEER_FITS).astype(int)]
    tree = DecisionTreeClassifier()
    theirs, _ = timed(lambda: [tree.fit(X[:cut, s], y[:cut]).predict(X[cut:, s]) for s in subsets])
    show("search, per subset", ours / len(selector.subsets_), theirs / PEER_FITS)


def time_forest(X, y, show):
    cut = len(y) * 4 // 5
    detector = Detector(optimizer="none", classifier="forest", false_alarms=None, n_jobs=2)
    models = detector, RandomForestClassifier(n_jobs=2, random_state=0)
    show("forest, fit", *(timed(lambda m=m: m.fit(X[:cut], y[:cut]))[0] for m in models))
    accuracy = " and ".join(f"{model.score(X[cut:], y[cut:]):.3f}" for model in models)
    show(f"forest, predict ({accuracy})", *(timed(lambda m=m: m.predict(X))[0] for m in models))


def on_shapes(measure):
    measure(*generated(200, 5, 2), show=lambda *row: None)
    for shape in SHAPES:
        print("{:,} records, {:,} columns, {} classes".format(*shape))
        measure(*generated(*shape), lambda task, a, b: compare(f"  {task}", a, "scikit-learn", b))


def search():
    on_shapes(time_search)


def forest():
    on_shapes(time_forest)


if __name__ == "__main__":
    run_sections(search, forest)
