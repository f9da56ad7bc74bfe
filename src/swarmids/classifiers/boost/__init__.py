"""Gradient-boosted trees: alone in `single.py`, and together with a forest in `blend.py`."""
