"""`swarmids calibrate`: a saved model's threshold, set anew from a site's own traffic."""

from typing import Annotated

import typer

from swarmids.cli import options as o
from swarmids.cli import tuning
from swarmids.cli.terminal import say, show, show_json
from swarmids.support.errors import InputError

Rate = Annotated[
    str | None,
    typer.Option(
        "--false-alarms",
        metavar="RATE",
        help="The share of these records that may be flagged, such as 0.01 or 1%. "
        "Default: the rate that the model was trained for.",
    ),
]


def calibrate(
    model_path: o.ModelPath,
    files: o.Data,
    out: o.ModelOut,
    false_alarms: Rate = None,
    home: o.Home = None,
    timezone: o.Timezone = None,
    jobs: o.Jobs = -1,
    json: o.Json = False,
) -> None:
    """Reset a model's threshold, or what a baseline takes as usual, from a site's traffic.

    Of a table with labels only the normal records count, and of one without, all.
    """
    from swarmids.detector import model_file
    from swarmids.detector.model import DetectorModel
    from swarmids.sources import calibration
    from swarmids.sources.models import load_model
    from swarmids.support.output import check_writable
    from swarmids.support.threads import thread_count
    from swarmids.tables.named.store import with_set_files

    check_writable(out, [model_path, *with_set_files(files)])
    tuning.spare_numba_scipy()
    before = load_model(model_path)
    if not isinstance(before, DetectorModel):
        from swarmids.cli.baseline import learn_and_show, say_without_effect

        say_without_effect({"--false-alarms": false_alarms})
        networks = home or [str(network) for network in before.home]
        learn_and_show(files, o.watch_settings(networks, timezone, jobs), out, None, json)
        return
    if home:
        raise InputError(f"--home is for a baseline, and {model_path} is none. Leave it out.")
    rate = calibration.default_rate(before) if false_alarms is None else o.parse_rate(false_alarms)
    if rate is None:
        raise InputError("calibrate sets a threshold, so --false-alarms must be a rate, not off.")
    model = calibration.calibrate(
        before, files, rate, thread_count(jobs), o.parse_timezone(timezone)
    )
    model_file.save(model, out)
    reason = model.card["threshold_reason"]
    if json:
        thresholds = {"threshold": model.threshold, "previous_threshold": before.threshold}
        show_json(thresholds | {"threshold_reason": reason} | model.card["calibration"])
    else:
        was = "none" if before.threshold is None else f"{before.threshold:.4g}"
        show(f"Threshold {model.threshold:.4g}, was {was} ({reason})")
    say(f"Saved {out}")
