"""The options that several commands share."""

import json
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from swarmids.search.names import OPTIMIZERS, RIVALS
from swarmids.support.errors import InputError

if TYPE_CHECKING:
    from swarmids.selection.subsets import SearchPlan
    from swarmids.tables.records import ReadOptions
    from swarmids.traffic.monitor.monitor import Settings


def _option(name: str, metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, **more)


Data = Annotated[
    list[str],
    typer.Argument(
        metavar="DATA...",
        help="Files, folders, - for standard input, or a data set's name, such as nsl-kdd, kdd99 "
        "or unsw-nb15. A named set is downloaded when missing.",
    ),
]
ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A file that train, calibrate or adapt wrote.")
]
ModelOut = Annotated[Path, _option("--out", "MODEL", "The model file to write.")]
Test = Annotated[
    list[str] | None,
    _option(
        "--test", "DATA",
        "Test records; may be repeated. Default: a named set's official split. Without one, train "
        "holds out a fifth of the records.",
    ),
]  # fmt: skip
Label = Annotated[
    str | None,
    _option(
        "--label", "COLUMN",
        "The column of labels, by name or by number from 1. Default: the evident one.",
    ),
]  # fmt: skip
Normal = Annotated[
    str | None,
    _option(
        "--normal", "VALUE",
        "The label of normal records, or none if all are attacks. Evident ones, such as normal, "
        "benign and 0, need not be named, nor the one that a model was trained with.",
    ),
]  # fmt: skip
Ignore = Annotated[
    list[str] | None, _option("--ignore", "COLUMN", "Leave a column out; may be repeated.")
]
Keep = Annotated[
    list[str] | None,
    _option(
        "--keep", "COLUMN",
        "Use a column that would be left out, such as an address or a time; may be repeated.",
    ),
]  # fmt: skip
TargetName = Literal["binary", "category", "attack"]
Target = Annotated[
    TargetName,
    typer.Option(
        "--target",
        case_sensitive=False,
        help="The classes: attack or not (binary), the attack's family (category), or its name.",
    ),
]
Optimizer = Annotated[
    str | None,
    _option(
        "--optimizer", "NAME",
        f"The search: {', '.join(OPTIMIZERS)}; a rival: {', '.join(RIVALS)}; a hybrid such as "
        "cascade:mvo,bat; your own as module:name; or none, to keep all features. "
        "Default: auto, but none when training on flow logs.",
    ),
]  # fmt: skip
OptimizerSettings = Annotated[
    list[str] | None,
    _option(
        "--optimizer-setting", "KEY=VALUE",
        "Such as population=30 or transfer=v2; may be repeated. In a hybrid, gwo.population=10 "
        "sets one member's.",
    ),
]  # fmt: skip
Evaluations = Annotated[
    int | None,
    _option(
        "--evaluations", "N",
        "How many subsets the search may propose. Default: 1,000, or two for each feature if "
        "that is more.",
        min=1,
    ),
]  # fmt: skip
MaxFeatures = Annotated[
    int | None, _option("--max-features", "N", "Keep at most N features.", min=1)
]
ErrorWeight = Annotated[
    float,
    _option(
        "--error-weight", "W",
        "From 0 to 1. The search minimises W x error + (1 - W) x share of features.",
    ),
]  # fmt: skip
Fitness = Annotated[
    str | None,
    _option(
        "--fitness", "MODULE:NAME",
        "Your own function of (mask, scores), to minimise in place of that formula.",
    ),
]  # fmt: skip
FeatureCosts = Annotated[
    list[str] | None,
    _option(
        "--feature-cost", "NAME=COST",
        "What a feature costs; may be repeated, and the others cost 1. The search then charges "
        "a subset's share of the whole cost.",
    ),
]  # fmt: skip
Wrapper = Annotated[
    str,
    _option(
        "--wrapper", "NAME",
        "The classifier that scores subsets in the search: tree, c45, knn, nb, svm, or a "
        "scikit-learn one as module:name.",
    ),
]  # fmt: skip
Checkpoint = Annotated[
    Path | None,
    _option(
        "--checkpoint", "FILE",
        "Keep the search's progress here. If it is killed, the same command resumes it.",
    ),
]  # fmt: skip
Classifier = Annotated[
    str | None,
    _option(
        "--classifier", "NAME",
        "The classifier that is saved: blend, forest, boost, tree, c45, knn, nb, svm, svm-rbf, "
        "anfis, prototype or rbf-network. Default: blend; forest for flow logs.",
    ),
]  # fmt: skip
ClassifierSettings = Annotated[
    list[str] | None,
    _option(
        "--classifier-setting", "KEY=VALUE",
        "Such as trees=200; may be repeated. An unknown key is refused with the known ones.",
    ),
]  # fmt: skip
FalseAlarms = Annotated[
    str | None,
    _option(
        "--false-alarms", "RATE|off",
        "The share of normal records that may be flagged, such as 0.01 or 1%. With off, a record "
        "gets its likeliest class. Default: 0.01; 0.001 for flow logs.",
    ),
]  # fmt: skip
Report = Annotated[
    Path | None, _option("--report", "FILE", "Also write an HTML report, which opens offline.")
]
Home = Annotated[
    list[str] | None,
    _option(
        "--home", "NET",
        "A network of the site, such as 192.0.2.0/24; may be repeated. Default: the private "
        "ranges, and public ones that the traffic shows to be local.",
    ),
]  # fmt: skip
Timezone = Annotated[
    str | None,
    _option(
        "--timezone", "ZONE",
        "The time zone of flow logs that state none, such as Europe/Prague or +02:00. "
        "Default: UTC.",
    ),
]  # fmt: skip
Seed = Annotated[
    int, _option("--seed", "N", "The same seed gives the same result.", min=0, max=2**32 - 1)
]
Jobs = Annotated[
    int, _option("--jobs", "N", "How many cores to use; -1 is all. The result is the same.")
]
Json = Annotated[
    bool, typer.Option("--json", help="Print the result as one JSON object, for programs.")
]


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
