"""How a search, a detector and its figures read on a terminal."""

from typing import TYPE_CHECKING, Any

from swarmids.cli.terminal import percent, show, show_table
from swarmids.report.measures import Figures, summary_rows, with_baselines

if TYPE_CHECKING:
    from swarmids.detector.model import DetectorModel

# A confusion table with more columns than this does not fit a terminal; --json has it.
WIDEST_CONFUSION = 10


def show_search(features: list[str], offered: int, search: dict[str, Any] | None) -> None:
    show(f"Features ({len(features)} of {offered}): {', '.join(features)}")
    if search and search["evaluations"]:
        took = f" in {search['seconds']:.1f} s" if "seconds" in search else ""
        show(
            f"Search: {search['optimizer']}, {search['evaluations']:,} evaluations "
            f"({search['distinct']:,} distinct){took}, fitness {search['fitness']:.5f}"
        )


def show_model(model: "DetectorModel", search: dict[str, Any] | None) -> None:
    """The features, the decision, and the figures that training measured."""
    card = model.card
    show_search(model.features, len(model.offered), search)
    if stand_ins := card["stand_ins"]:
        show(f"Stand-ins, added to the fittest subset: {', '.join(stand_ins)}")
    if excluded := card.get("data", {}).get("excluded"):
        show(f"Left out (swarmids inspect DATA says why): {', '.join(excluded)}")
    decision = (
        "the likeliest class" if model.threshold is None else f"threshold {model.threshold:.4g}"
    )
    show(f"Detector: {model.classifier}, {decision} ({card['threshold_reason']})")
    if "note" in card:
        show(card["note"])
    if "test" in card:
        show()
        show(f"Tested on {card['tested_on']}: {card['test']['rows']:,} records")
        selected = len(model.columns) < len(model.offered)
        show_figures(model, card["test"], card["all_features"] if selected else None)
        show_caveats(card.get("caveats", []))


def show_caveats(caveats: list[str]) -> None:
    if caveats:
        show()
    for sentence in caveats:
        show(f"Note: {sentence}")


def show_figures(model: "DetectorModel", own: Figures, on_all: Figures | None = None) -> None:
    """The model's figures, beside what it would give without its threshold or its selection."""
    columns = with_baselines(own, on_all, model.threshold is not None)
    results, rows = list(columns.values()), summary_rows(columns)

    def recall(title: str, parts: list[Figures]) -> None:
        rows.append([f"{title} ({parts[0]['rows']:,})", *(percent(p["recall"]) for p in parts)])

    for name in own["classes"]:
        recall(f"Recall: {name}", [each["classes"][name] for each in results])
    if model.options.target == "binary" and len(own["families"]) > 1:
        for name in own["families"]:
            recall(f"  {name}", [each["families"][name] for each in results])
    if "unseen" in own:
        recall("Types unseen in training", [each["unseen"] for each in results])
    show_table(["", *columns], rows)
    predicted = next(iter(own["confusion"].values()))
    if len(predicted) <= WIDEST_CONFUSION:
        confusion = [[name, *row.values()] for name, row in own["confusion"].items()]
        show_table(["Actual \\ predicted", *predicted], confusion)
