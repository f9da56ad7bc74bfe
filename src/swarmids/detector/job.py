"""The whole job of `swarmids train`: hold out, train, and score beside all features."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from swarmids.detector.evaluation import evaluate
from swarmids.detector.model import DetectorModel
from swarmids.detector.profiling import with_profile
from swarmids.detector.training import Recipe, check_has_normal, encode_records, train
from swarmids.selection.subsets import SearchPlan, Selection
from swarmids.support.errors import InputError
from swarmids.tables.caveats import fingerprints, sentences, warning_signs
from swarmids.tables.records import Dataset, Records
from swarmids.tables.splits import first_seen_order, holdout, identical_groups, strata

TEST_SHARE = 0.2


class Outcome(NamedTuple):
    model: DetectorModel  # the one that was scored; its card holds the figures
    selection: Selection
    test: Records

    def noted(self, facts: dict[str, Any]) -> "Outcome":
        """The same, with more on the model's card."""
        return self._replace(model=replace(self.model, card=self.model.card | facts))

    def summary(self) -> dict[str, Any]:
        """The JSON of `swarmids train`."""
        model = self.model
        return {
            "features": model.features,
            "stand_ins": model.card["stand_ins"],
            "excluded": model.card["data"]["excluded"],
            "search": self.selection.summary(),
            "threshold": model.threshold,
            "threshold_reason": model.card["threshold_reason"],
            "test": model.card["test"],
            "all_features": model.card["all_features"],
            "warning_signs": model.card["warning_signs"],
            "caveats": model.card["caveats"],
            **({"note": model.card["note"]} if "note" in model.card else {}),
        }


def train_and_score(dataset: Dataset, recipe: Recipe, *, profiled: bool = False) -> Outcome:
    """A `profiled` model keeps a summary of its training records, for drift and adapting."""
    check_has_normal(dataset.train)
    if dataset.test is None:
        records, test = hold_out(dataset.train, TEST_SHARE, recipe.seed)
    else:
        records, test = dataset.train, dataset.test
    encoded = encode_records(records)
    model, selection = train(records, recipe, encoded)
    figures = on_all = evaluate(model, [test], recipe.jobs)
    if len(model.columns) < len(model.offered):
        rival, _ = train(records, replace(recipe, search=SearchPlan(optimizer="none")), encoded)
        on_all = evaluate(rival, [test], recipe.jobs)
    if profiled:
        kinds = first_seen_order(records.labels["attack"].hash().to_numpy())
        model = with_profile(model, encoded, recipe.seed, kinds)
    signs = warning_signs(dataset.train, dataset.test)
    scored = {
        "tested_on": test.source,
        "test": figures,
        "all_features": on_all,
        "warning_signs": signs,
        "caveats": sentences(signs) + _estimates(figures),
        "fingerprints": sorted(fingerprints(records.labels["file"].unique()).values()),
    }
    return Outcome(replace(model, card=model.card | scored), selection, test)


def hold_out(records: Records, share: float, seed: int) -> tuple[Records, Records]:
    """Records to train on and to test on: the latest where they are in time, or else at random."""
    if records.latest is None:
        groups = identical_groups(records.X)
        kept, held = holdout(strata(records, groups), groups, share, seed)
        part = "a held-out part"
    else:
        kept, held = np.flatnonzero(~records.latest), np.flatnonzero(records.latest)
        part = "the latest part"
    if not len(held):
        raise InputError(
            f"{records.source} has too few distinct records to hold any out for testing. "
            "Add records, or name test records with --test."
        )
    return records.rows(kept), replace(records.rows(held), source=f"{part} of {records.source}")


def _estimates(figures: dict[str, Any]) -> list[str]:
    if "sampled_from" not in figures:
        return []
    return [
        f"The figures are estimates: the {figures['rows']:,} test records are weighted to stand "
        f"for {figures['sampled_from']:,}, with the classes mixed as in the input."
    ]
