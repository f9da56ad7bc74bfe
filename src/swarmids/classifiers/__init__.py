"""The classifiers, each a `fit` function and a model of plain arrays.

Each takes two classes or many, text columns, missing and infinite values, and unseen categories,
and runs without scikit-learn or LightGBM. Its probabilities are made to rank records for the
false-alarm threshold, and are not calibrated. `registry.py` names the modules, and each module's
docstring gives its method, its settings and where it departs from its source.
"""
