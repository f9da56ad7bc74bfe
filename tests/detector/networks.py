"""Two simulated networks, as tables in which each attack has a known cause."""

import numpy as np
import polars as pl

HOME = {"normal": 0.6, "flood": 0.2, "scan": 0.1, "backup-theft": 0.1}
# Scans are gone, guessing is new, and the harmless backups resemble home's thefts.
AWAY = {"normal": 0.55, "flood": 0.15, "guess": 0.15, "backup": 0.15}


def network(mix, rows, seed):
    """The records, and the kind of each."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(list(mix), rows, p=list(mix.values()))

    def count(usual, **others):
        means = np.select([kind == k for k in others], list(others.values()), usual)
        return np.rint(means * rng.lognormal(0, 0.4, rows))

    X = {
        "packets": count(20, flood=5000),
        "bytes": count(3000, backup=9e6, **{"backup-theft": 9e6}),
        "ports": count(3, scan=400),
        "failures": count(1, guess=60),
        "service": np.where(kind == "backup", "=sync", rng.choice(["http", "dns", "=sync"], rows)),
        "seconds": count(30, backup=9000),
        "jitter": rng.random(rows),
    }
    return pl.DataFrame(X), kind


def labels_of(kind):
    return np.where(kind == "backup", "normal", kind)


def is_attack(labels):
    return labels_of(np.asarray(labels)) != "normal"
