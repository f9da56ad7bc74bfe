"""`swarmids calibrate`: a saved model's threshold, set anew from a site's own traffic."""

from swarmids.cli import options as o
from swarmids.cli.terminal import say, show, show_json
from swarmids.support.errors import InputError


def calibrate(
    model_path: o.ModelPath,
    files: o.Data,
    out: o.ModelOut,
    false_alarms: o.FalseAlarms = None,
    timezone: o.Timezone = None,
    jobs: o.Jobs = -1,
    json: o.Json = False,
) -> None:
    """Reset a model's threshold from traffic that is taken as normal."""
    from swarmids.detector import model_file
    from swarmids.sources import calibration
    from swarmids.support.output import check_writable
    from swarmids.support.threads import thread_count
    from swarmids.tables.named.store import with_set_files

    check_writable(out, [model_path, *with_set_files(files)])
    before = model_file.load(model_path)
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
