"""Detectors that were trained on flows: their features, records and training."""
