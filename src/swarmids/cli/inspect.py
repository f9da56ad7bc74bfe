"""`swarmids inspect`: what was read and what was left out, or a model's card."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from swarmids.cli import options as o
from swarmids.cli.results import show_model
from swarmids.cli.terminal import percent, show, show_json, show_table
from swarmids.support.errors import InputError

if TYPE_CHECKING:
    from swarmids.detector.model import DetectorModel

Subject = Annotated[
    list[str],
    typer.Argument(metavar="DATA...|MODEL", help="Files, folders, a data set's name, or a model."),
]
Rules = Annotated[
    bool, typer.Option("--rules", help="Print a c45 or anfis model's rules in place of its card.")
]


def inspect(
    data: Subject,
    test: o.Test = None,
    label: o.Label = None,
    normal: o.Normal = None,
    ignore: o.Ignore = None,
    keep: o.Keep = None,
    target: o.Target = "binary",
    timezone: o.Timezone = None,
    rules: Rules = False,
    json: o.Json = False,
) -> None:
    """Show what is read from data and what is left out, or a model's card."""
    from swarmids.sources.records import read_dataset
    from swarmids.support.archive import is_archive
    from swarmids.tables.inspection import inspect_dataset

    if rules and len(data) > 1:
        raise InputError("--rules shows one model's rules. Name only that model.")
    if len(data) == 1 and (rules or is_archive(data[0]) or data[0].endswith(".swarmids")):
        (_inspect_rules if rules else _inspect_model)(data[0], json)
        return
    options = o.read_options(label, normal, ignore, keep, target)
    dataset = read_dataset(
        data, options, test or (), need_labels=bool(test), timezone=o.parse_timezone(timezone)
    )
    (show_json if json else _show_data)(inspect_dataset(dataset))


def _inspect_rules(path: str, json: bool) -> None:
    from swarmids.classifiers.registry import describer
    from swarmids.detector import model_file

    model = model_file.load(path)
    describe = describer(model.classifier)
    lines = describe(model.fitted, model.fitted_columns, model.classes).split("\n")
    if json:
        show_json({"rules": lines})
        return
    for line in lines:
        show(line)


def _inspect_model(path: str, json: bool) -> None:
    from swarmids.detector.model import DetectorModel
    from swarmids.sources.models import load_model

    model = load_model(path)
    if json:
        keys = ("features", "classes", "classifier", "threshold")
        show_json(model.card | {key: getattr(model, key) for key in keys if hasattr(model, key)})
        return
    try:
        if isinstance(model, DetectorModel):
            _show_card(model)
        else:
            from swarmids.cli.baseline import show_card

            show_card(model.card)
    except (LookupError, TypeError, ValueError, AttributeError, StopIteration):
        raise InputError(f"The card of {path} is damaged. --json shows it as it is.") from None


def _show_card(model: "DetectorModel") -> None:
    from swarmids.classifiers.registry import RULES

    card = model.card
    if data := card.get("data"):
        show(f"Trained on {data['source']}: {data['rows']:,} records ({_counts(data['classes'])})")
    show(f"Made by swarmids {card['swarmids']} with seed {card['seed']}")
    settings = card["settings"]["search"] | card["settings"]
    given = (f"{key}={value}" for key, value in settings.items() if value and key != "search")
    show(f"Settings: {', '.join(given)}")
    show_model(model, card["search"])
    if model.classifier in RULES:
        show(f"Add --rules to read this {model.classifier} model's rules.")


def _show_data(summary: dict[str, Any]) -> None:
    layout = f", {summary['layout']} layout" if summary["layout"] else ""
    normal = summary["normal"] or ("normal" if "normal" in summary["classes"] else "none seen")
    labels = f"label column: {summary['label']}; normal class: {normal}"
    show(f"{summary['source']}{layout}; {labels if summary['label'] else 'no labels'}")
    _show_records(summary)
    for kind, title in (("number", "Numeric"), ("category", "Text")):
        if names := [name for name, found in summary["features"].items() if found == kind]:
            show(f"{title} features ({len(names):,}): {', '.join(names)}")
    if summary["missing"]:
        show(f"Missing values: {_counts(summary['missing'])}")
    if summary["excluded"]:
        title = "Left out" if summary["layout"] == "flows" else "Left out (--keep overrides)"
        show_table([title, "Why"], summary["excluded"].items(), left=2)
    if summary["giveaways"]:
        rows = ([name, percent(score)] for name, score in summary["giveaways"].items())
        show_table(["Nearly gives the label away (see --ignore)", "Balanced accuracy alone"], rows)
    if test := summary["test"]:
        show()
        show(f"Test records: {test['source']}")
        _show_records(test)
        show(f"Also among the training records: {test['overlap']:,}")
        if test["unseen_attacks"]:
            show(f"Attack types not in training: {_counts(test['unseen_attacks'])}")


def _show_records(part: dict[str, Any]) -> None:
    sampled = f", a sample of {part['sampled_from']:,}" if part["sampled_from"] else ""
    show(f"Records: {part['rows']:,}{sampled} ({_counts(part['classes'])})")
    if part["categories"] != part["classes"]:
        show(f"Families: {_counts(part['categories'])}")
    show(
        f"Duplicates: {part['duplicates']:,}; "
        f"identical records with different labels: {part['conflicting']:,}"
    )


def _counts(counts: dict[str, int]) -> str:
    return "; ".join(f"{name} {count:,}" for name, count in counts.items())
