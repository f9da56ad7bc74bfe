"""The options that several commands share."""

import json
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from swarmids.support.errors import InputError

if TYPE_CHECKING:
    from swarmids.selection.subsets import SearchPlan
    from swarmids.tables.records import ReadOptions
    from swarmids.traffic.monitor.monitor import Settings


def _option(name: str, metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, **more)


Data = Annotated[
    list[str],
    typer.Argument(metavar="DATA...", help="Files, folders, or nsl-kdd, kdd99 or unsw-nb15."),
]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that train wrote.")]
ModelOut = Annotated[Path, _option("--out", "MODEL", "The model file to write.")]
Test = Annotated[
    list[str] | None,
    _option("--test", "DATA", "Records to score on. Default: the official split, or a fifth."),
]
Label = Annotated[str | None, _option("--label", "COLUMN", "The column of classes.")]
Normal = Annotated[str | None, _option("--normal", "VALUE", "The label of normal records.")]
Ignore = Annotated[list[str] | None, _option("--ignore", "COLUMN", "Leave a column out.")]
Keep = Annotated[
    list[str] | None, _option("--keep", "COLUMN", "Use a column that would be left out.")
]
TargetName = Literal["binary", "category", "attack"]
Target = Annotated[
    TargetName,
    typer.Option("--target", case_sensitive=False, help="Attack or not, its family, or its name."),
]
Optimizer = Annotated[
    str | None,
    _option(
        "--optimizer",
        "NAME",
        "auto (default), pso, gwo, nsga2, cascade:mvo,bat, none..., or your own as module:name.",
    ),
]
OptimizerSettings = Annotated[
    list[str] | None,
    _option("--optimizer-setting", "KEY=VALUE", "Such as population=30 or transfer=v2."),
]
Evaluations = Annotated[int | None, _option("--evaluations", "N", "Subsets to propose.", min=1)]
MaxFeatures = Annotated[int | None, _option("--max-features", "N", "Keep at most N.", min=1)]
ErrorWeight = Annotated[
    float, _option("--error-weight", "W", "Fitness is W x error + (1 - W) x share of features.")
]
Fitness = Annotated[
    str | None, _option("--fitness", "MODULE:NAME", "Your own function of (subset, scores).")
]
FeatureCosts = Annotated[
    list[str] | None, _option("--feature-cost", "NAME=COST", "Of a feature; the others cost 1.")
]
Wrapper = Annotated[
    str, _option("--wrapper", "NAME", "Scores subsets: tree, c45, knn, nb, svm, or module:name.")
]
Checkpoint = Annotated[
    Path | None, _option("--checkpoint", "FILE", "A journal from which a killed search resumes.")
]
Classifier = Annotated[
    str | None,
    _option(
        "--classifier", "NAME",
        "The one saved: blend, forest, boost, tree, c45, knn, nb, svm, svm-rbf, anfis, prototype, "
        "rbf-network. Default: blend; forest for flow logs.",
    ),
]  # fmt: skip
ClassifierSettings = Annotated[
    list[str] | None, _option("--classifier-setting", "KEY=VALUE", "Such as trees=200.")
]
FalseAlarms = Annotated[
    str | None,
    _option(
        "--false-alarms", "RATE|off",
        "Share of normal records that may be flagged. Default: 0.01; 0.001 for flow logs.",
    ),
]  # fmt: skip
Report = Annotated[Path | None, _option("--report", "FILE", "Also write an HTML report.")]
Home = Annotated[
    list[str] | None, _option("--home", "NET", "A network of the site. Default: inferred.")
]
Timezone = Annotated[
    str | None, _option("--timezone", "ZONE", "Of logs that state none, such as Europe/Prague.")
]
Seed = Annotated[
    int, _option("--seed", "N", "The result depends on this alone.", min=0, max=2**32 - 1)
]
Jobs = Annotated[int, _option("--jobs", "N", "Cores to use; -1 is all.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def read_options(
    label: str | None,
    normal: str | None,
    ignore: list[str] | None,
    keep: list[str] | None,
    target: TargetName,
) -> "ReadOptions":
    from swarmids.tables.records import ReadOptions

    return ReadOptions(label, normal, tuple(ignore or ()), tuple(keep or ()), target)


def watch_settings(
    home: list[str] | None, timezone: str | None, jobs: int, **more: Any
) -> "Settings":
    from swarmids.support.threads import thread_count
    from swarmids.traffic.context.home import parse_networks
    from swarmids.traffic.monitor.monitor import Settings

    networks, zone = parse_networks(home or ()), parse_timezone(timezone)
    return Settings(home=networks, timezone=zone, jobs=thread_count(jobs), **more)


def search_plan(optimizer: str | None, settings: list[str] | None, **plan: Any) -> "SearchPlan":
    from swarmids.selection.subsets import SearchPlan

    search = SearchPlan(optimizer=optimizer or "auto", settings=parse_settings(settings), **plan)
    search.check()
    return search


def parse_settings(pairs: list[str] | None) -> dict[str, Any]:
    """KEY=VALUE pairs. A value is JSON where it can be, and text where not."""
    settings = {}
    for pair in pairs or ():
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"The setting {pair!r} has no value. Write it as KEY=VALUE.")
        try:
            settings[key] = json.loads(value.lower() if value in ("True", "False") else value)
        except ValueError:
            settings[key] = value
    return settings


def parse_timezone(text: str | None) -> tzinfo | None:
    """The value of --timezone: a name of the tz database in any case, or an offset."""
    if text is None:
        return None
    from zoneinfo import ZoneInfo, available_timezones

    names = {name.casefold(): name for name in available_timezones()}
    if name := names.get(text.strip().casefold()):
        return ZoneInfo(name)
    try:
        return datetime.strptime(text.strip(), "%z").tzinfo
    except ValueError:
        raise InputError(
            f"--timezone takes a name such as Europe/Prague, or an offset such as +02:00; "
            f"not {text!r}."
        ) from None


def parse_rate(text: str) -> float | None:
    """The value of --false-alarms: a fraction, a percentage, or None for off."""
    if text.strip().lower() == "off":
        return None
    try:
        rate = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        rate = 0.0
    if not 0 < rate < 1:
        raise InputError(
            f"--false-alarms takes a rate between 0 and 1, such as 0.01, or off; not {text!r}."
        )
    return rate
