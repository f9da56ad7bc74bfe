"""What several classifiers are built from.

- Records: `scaling` learns a `scaler` for the features, and `weighted` bounds the number of rows.
- Fitting: `centres` clusters records, `least_squares` weighs terms, and `tuning` runs a swarm.
- Models: `additive` sums a term for each column, and `scored` takes a softmax of class scores.
"""
