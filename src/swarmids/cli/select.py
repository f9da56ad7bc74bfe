"""`swarmids select`: the search alone."""

from typing import Any

from swarmids.cli import options as o
from swarmids.cli import tuning
from swarmids.cli.results import show_caveats, show_search
from swarmids.cli.terminal import percent, show_json, show_table


def select(
    data: o.Data,
    label: o.Label = None,
    normal: o.Normal = None,
    ignore: o.Ignore = None,
    keep: o.Keep = None,
    target: o.Target = "binary",
    timezone: o.Timezone = None,
    optimizer: o.Optimizer = None,
    optimizer_settings: o.OptimizerSettings = None,
    evaluations: o.Evaluations = None,
    max_features: o.MaxFeatures = None,
    error_weight: o.ErrorWeight = 0.99,
    fitness: o.Fitness = None,
    feature_costs: o.FeatureCosts = None,
    wrapper: o.Wrapper = "tree",
    checkpoint: o.Checkpoint = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = -1,
    json: o.Json = False,
) -> None:
    """Search for the few features that matter."""
    from itertools import compress

    from swarmids.detector.training_set import encode_records
    from swarmids.sources.records import read_dataset
    from swarmids.support.output import check_outputs
    from swarmids.support.threads import thread_count
    from swarmids.tables.caveats import sentences, warning_signs
    from swarmids.tables.named.store import with_set_files

    check_outputs([checkpoint], with_set_files(data))
    tuning.spare_numba_scipy()
    plan = o.search_plan(
        optimizer, optimizer_settings, evaluations=evaluations, max_features=max_features,
        error_weight=error_weight, wrapper=wrapper, checkpoint=checkpoint,
        fitness=fitness, feature_costs=o.parse_settings(feature_costs) or None,
    )  # fmt: skip
    options = o.read_options(label, normal, ignore, keep, target)
    records = read_dataset(data, options, timezone=o.parse_timezone(timezone)).train
    names = records.X.columns
    selection = encode_records(records).select_features(plan, seed, thread_count(jobs))
    features = list(compress(names, selection.support))
    by_size: list[dict[str, Any]] = [
        {
            "features": list(compress(names, best.support)),
            "error": best.error,
            "fitness": best.fitness,
        }
        for best in selection.best_by_size().values()
    ]
    signs = warning_signs(records)
    if json:
        found = {"features": features, "search": selection.summary(), "best_by_size": by_size}
        found["pareto_front"] = [
            {"features": list(compress(names, own.support)), "error": own.error, "cost": own.cost}
            for own in selection.pareto_front()
        ]
        show_json(found | {"warning_signs": signs, "caveats": sentences(signs)})
        return
    show_search(features, len(names), selection.summary())
    if smaller := [best for best in by_size if len(best["features"]) <= len(features)]:
        rows = (
            [", ".join(b["features"]), len(b["features"]), percent(b["error"])] for b in smaller
        )
        show_table(["Best subset tried of each size", "Size", "Validation error"], rows)
    show_caveats(sentences(signs))
