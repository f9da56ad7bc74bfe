"""The words that say what a figure is of: its runs, its threshold and what it averages over.

A table or a chart is copied into a paper alone, so each must say all of this itself.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from swarmids.report.page import Chart, ReportTable
from swarmids.studies.averaging import uneven_folds
from swarmids.studies.protocols import title_of
from swarmids.studies.results import SPLIT, Result, grouped

Shown = TypeVar("Shown", bound=ReportTable | Chart)

MARK = "†"
MAX_NAMED = 4
OF_SEARCHES = ("features", "fitness", "search_seconds", "distance")  # the same for any classifier
_NO_THRESHOLD = (
    *OF_SEARCHES,
    "auc",
    "average_precision",
    "squared_error",
    "fit_seconds",
    "predict_seconds",
)
_NOUNS = {
    "experiment": "experiments",
    "data": "data sets",
    "protocol": "protocols",
    "optimizer": "optimizers",
    "classifier": "classifiers",
    "false_alarms": "thresholds",
    "split": "splits",
    "seed": "seeds",
}


def captioned(block: Shown, *sentences: str) -> Shown:
    """The block, with these sentences after its note."""
    return replace(block, note=" ".join(filter(None, (block.note, *sentences))))


def caption(
    runs: Sequence[Result], measure: str, apart: Iterable[str] = (), summary: str = "Means"
) -> str:
    """For a block of this measure, in which the factors in `apart` have a row or a line each."""
    apart = _with_irrelevant(apart, measure)
    over = averaged_over(runs, apart)
    sentences = (
        _subject(runs, measure),
        f"{summary} over {over}." if over else "Each figure is of one run.",
        threshold_sentence(runs, measure),
        sample_sentence(runs),
        _mix_sentence(runs, measure, summary),
    )
    return " ".join(filter(None, sentences))


def marked_caption(
    runs: Sequence[Result], apart: Iterable[str], summary: str = "Means", measure: str = "accuracy"
) -> str:
    return f"{caption(runs, measure, apart, summary)} {mark_sentence(runs)}".strip()


def basis(
    runs: Sequence[Result], measure: str, apart: Iterable[str] = (), summary: str = "mean"
) -> str:
    """The same in a few words, for a table whose rows differ in it."""
    over = averaged_over(
        runs, _with_irrelevant(["protocol", "split", *apart], measure), max_named=0
    )
    parts = [f"{summary} over {over}"] * bool(over)
    if measure not in _NO_THRESHOLD:
        parts.insert(0, " or ".join(map(_short_threshold, grouped(runs, "false_alarms").values())))
    return "; ".join(parts)


def averaged_over(runs: Sequence[Result], apart: Iterable[str], max_named: int = MAX_NAMED) -> str:
    """As in "2 classifiers (tree, nb) and 3 seeds"."""
    apart, parts = list(apart), []
    cells = grouped(runs, *apart).values()
    for factor, noun in _NOUNS.items():
        # A split's name is unique only within one protocol and data set, so count them there.
        within = ("data", "protocol") if factor == "split" else ()
        groups = [group for cell in cells for group in grouped(cell, *within).values()]
        counts = {len(grouped(group, factor)) for group in groups}
        if max(counts, default=0) > 1:
            names = [_formatted(factor, name) for (name,) in grouped(runs, factor)]
            named = factor not in ("split", "seed") and len(names) <= max_named
            text = f"{'up to ' * (len(counts) > 1)}{max(counts):,} {noun}"
            parts.append(text + f" ({', '.join(names)})" * named)
    return listed(parts)


def threshold_sentence(runs: Sequence[Result], measure: str) -> str:
    if measure in _NO_THRESHOLD:
        return "No threshold applies."
    return f"Threshold: {'; or '.join(map(_threshold, grouped(runs, 'false_alarms').values()))}."


def sample_sentence(runs: Sequence[Result]) -> str:
    sampled = [name for (name,) in grouped((r for r in runs if r.values.get("sampled")), "data")]
    return f"From a sample of {listed(sampled)}." if sampled else ""


def _mix_sentence(runs: Sequence[Result], measure: str, summary: str) -> str:
    if measure in OF_SEARCHES:
        return ""
    sentences = []
    if summary == "Means" and uneven_folds(runs):
        sentences.append("A mean pools folds of unequal size, so that every record counts alike.")
    if any(r.run.protocol == "leave-one-attack-out" and not r.is_legacy for r in runs):
        sentences.append("A left-out type is mixed with normal records as it is in the data.")
    return " ".join(sentences)


def marked(optimizer: str, runs: Iterable[Result]) -> str:
    """The optimizer's name, with a mark if its budget cut any of these runs short."""
    cut = any(r.values.get("cut_short") for r in runs if r.run.optimizer == optimizer)
    return f"{optimizer} {MARK}" if cut else optimizer


def mark_sentence(runs: Sequence[Result]) -> str:
    counts = []
    for (name,), of_optimizer in grouped(runs, "optimizer").items():
        every = grouped(of_optimizer, *SPLIT).values()
        if cut := sum(bool(same[0].values.get("cut_short")) for same in every):
            counts.append(f"{name} in {cut:,} of {len(every):,} searches")
    sentence = f"{MARK} The budget ran out before the method ended: {listed(counts)}."
    return sentence if counts else ""


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _with_irrelevant(apart: Iterable[str], measure: str) -> list[str]:
    """Add the factors that cannot change this measure, so that no caption averages over them."""
    return [*apart, *(("classifier", "false_alarms") if measure in OF_SEARCHES else ())]


def _subject(runs: Sequence[Result], measure: str) -> str:
    def only(factor: str) -> list[str]:
        (name,), *others = grouped(runs, factor)
        return [] if others or name == "" else [_formatted(factor, name)]

    parts = [*only("data"), *only("protocol"), *(f"optimizer {n}" for n in only("optimizer"))]
    if measure not in OF_SEARCHES:
        parts += [f"classifier {name}" for name in only("classifier")]
    return f"Runs: {', '.join(parts)}." if parts else ""


def _formatted(factor: str, name: str) -> str:
    if factor == "false_alarms" and name not in ("off", ""):
        return f"{float(name) * 100:g}%"
    return title_of(name).lower() if factor == "protocol" else str(name)


def _unset(runs: Sequence[Result]) -> list[Result]:
    """The runs that asked for a threshold, and whose records could not give one."""
    return [result for result in runs if result.values.get("threshold", 0) is None]


def _threshold(runs: Sequence[Result]) -> str:
    rate, unset = _formatted("false_alarms", runs[0].run.false_alarms), _unset(runs)
    if rate == "off":
        return "none, so the likeliest class is taken"
    if len(unset) == len(runs):
        return f"none could be set for {rate} false alarms, so the likeliest class is taken"
    text = f"set for {rate} false alarms on held-out training records"
    if unset:
        names = listed([name for (name,) in grouped(unset, "classifier")])
        text += (
            f", but {len(unset):,} of {len(runs):,} runs ({names}) could set none and take the "
            "likeliest class"
        )
    return text


def _short_threshold(runs: Sequence[Result]) -> str:
    rate, unset = _formatted("false_alarms", runs[0].run.false_alarms), len(_unset(runs))
    if rate == "off" or unset == len(runs):
        return "no threshold"
    return f"{rate} threshold" + f" in {len(runs) - unset:,} of {len(runs):,} runs" * bool(unset)
