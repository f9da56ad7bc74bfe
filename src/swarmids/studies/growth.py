"""Which changes to a study's settings only add runs, so that its folder can be resumed.

Settings are under dotted keys, as `Study.settings` gives them.
"""

from typing import Any

# Lists that may gain items: each item has runs of its own, and changes no other run.
_GROWING = ("data", "protocols", "optimizers", "classifiers", "false_alarms", "seeds", "refine")
# For each kind of table, the end of the keys that list its names.
_LISTED_BY = {"dataset": ".data", "optimizer": ".optimizers", "classifier": ".classifiers"}


def changed_keys(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [key for key in old | new if old.get(key) != new.get(key)]


def incompatible_keys(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """The settings that changed in another way than by adding runs."""
    # A new key is harmless unless the old runs used its table, perhaps with only its defaults.
    # Every experiment has seeds, so those keys name them all.
    used_tables = [key.removesuffix("seeds") for key in old if key.endswith(".seeds")]
    for table, ending in _LISTED_BY.items():
        names = (name for key in old if key.endswith(ending) for name in old[key] or ())
        used_tables += (f"{table}.{name}." for name in names)

    def adds_runs(key: str) -> bool:
        before, now = old.get(key), new.get(key)
        if key not in old:
            return not key.startswith(tuple(used_tables))
        if not key.startswith(("experiment.", "clustering.")) or key not in new:
            return key == "clustering"
        if key.endswith(".splits"):
            return before is not None and (now is None or now > before)
        # An empty list stands for a default, which a list of items would replace.
        grows = key.rpartition(".")[2] in _GROWING and isinstance(before, list) and bool(before)
        return grows and isinstance(now, list) and all(item in now for item in old[key])

    return [key for key in changed_keys(old, new) if not adds_runs(key)]
