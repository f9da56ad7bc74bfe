"""Weeks of a simulated office, read a day at a time with `--state`, and one spoofed flood.

python -m benchmarks.endurance [--days 30] [--hosts 500] [--flood 4000000]
"""

import argparse
import json
import shutil
import tempfile
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from benchmarks.cases import finds
from benchmarks.measure import swarmids
from swarmids.traffic.simulator import Site, merge, planted, simulate_office, write_zeek
from swarmids.traffic.simulator.site import WEB

PERIOD, FLOOD_HOUR = 3600, 12
BEACON_HOUR = FLOOD_HOUR - 2  # too few calls come before the flood to show a timer


class Day(NamedTuple):
    seconds: float
    megabytes: float  # at the peak
    state_megabytes: float
    restart_seconds: float  # of a run that has nothing new to read
    alerts: list


def run(days, hosts, flood):
    """Each day's figures, and the cases of the flood and of the beacon that begins just before."""
    results, cases = [], {}
    with tempfile.TemporaryDirectory() as scratch:
        logs, state = Path(scratch, "logs"), Path(scratch, "state")
        detect = ("detect", logs, "--state", state, "--format", "eve")
        for day in range(days):
            site, since_flood = Site(hosts, day), day - days // 2
            if since_flood == 0:
                cases["flood"] = planted.spoofed_flood(site, WEB, flows=flood, hour=FLOOD_HOUR)
            if since_flood >= 0:
                hour = 0 if since_flood else BEACON_HOUR
                cases["beacon"] = planted.beacon(
                    site, site.desktops[0], period=PERIOD, jitter=0.2, over="tcp", hour=hour
                )
            events = simulate_office(hosts, day)
            write_zeek(merge(events, site.events()) if cases else events, logs / f"day-{day}")
            shutil.rmtree(logs / f"day-{day - 2}", ignore_errors=True)
            seconds, megabytes, output = swarmids(*detect)
            restart, _, repeated = swarmids(*detect)
            size = sum(file.stat().st_size for file in state.iterdir()) / 1e6
            alerts = [json.loads(line) for line in (output + repeated).splitlines()]
            results.append(Day(seconds, megabytes, size, restart, alerts))
            new = sum(alert["incident"]["status"] == "new" for alert in alerts)
            print(
                f"day {day + 1}: {seconds:.1f} s, {megabytes:.0f} MB; a state of {size:.0f} MB; "
                f"a restart in {restart:.1f} s; {new} new incidents",
                flush=True,
            )
    return results, cases


def first_alert(results, case):
    return next((a["incident"] for day in results for a in day.alerts if finds(a, case)), None)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--hosts", type=int, default=500)
    parser.add_argument("--flood", type=int, default=4_000_000, help="its flows")
    options = parser.parse_args()
    results, cases = run(options.days, options.hosts, options.flood)
    for name in ("megabytes", "state_megabytes", "restart_seconds"):
        print(f"Most {name.replace('_', ' ')}: {max(getattr(day, name) for day in results):.1f}")
    for name, case in cases.items():
        if found := first_alert(results, case):
            first, raised = (datetime.fromisoformat(found[key]) for key in ("first_seen", "raised"))
            print(f"The {name}: first seen {first:%d %b %H:%M}, raised {raised:%d %b %H:%M}")
        else:
            print(f"The {name} was missed")


if __name__ == "__main__":
    main()
