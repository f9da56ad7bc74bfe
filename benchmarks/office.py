"""A simulated office for a day: what is raised on it when clean, and with attacks planted.

python -m benchmarks.office [--hosts 500] [--day 0] [--seed 0] [--leads] [--keep DIR]
"""

import argparse
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.cases import INCIDENT, LEAD, describe, detect, per_host_day, verdict
from swarmids.traffic.simulator import Site, merge, planted, simulate_office, write_zeek
from swarmids.traffic.simulator.site import CONTROLLERS, FILE_SERVERS, LINUX_SERVERS, WEB

_beacon = partial(partial, planted.beacon)
# Each takes the site and the host that is under the attacker's control.
ATTACKS = {
    "beacon, 1 s for an hour": _beacon(period=1, over="http", hour=10, hours=1),
    "beacon, 1 min, jitter 50%": _beacon(period=60, jitter=0.5),
    "beacon, 5 min, self-signed": _beacon(named=True, self_signed=True, hour=11),
    "beacon, 5 min, a plain domain": _beacon(named=True, jitter=0.2, hour=9),
    "beacon, 30 min": _beacon(period=1800, over="http"),
    "beacon, 2 h": _beacon(period=7200, jitter=0.05, over="tcp"),
    "beacon, dead server": _beacon(period=120, over="tcp", port=8080, answered=False),
    "beacon, UDP": _beacon(period=45, over="udp", port=7443),
    "beacon, DNS": _beacon(period=60, over="dns"),
    "beacon, by the proxy": _beacon(period=90, jitter=0.2, proxied=True, hour=10),
    "beacon, many addresses": _beacon(period=60, jitter=0.3, named=True, addresses=12, hour=7),
    "beacon, servers in turn": _beacon(period=200, addresses=5),
    "beacon, server inside": _beacon(period=30, jitter=0.2, port=8443, server=LINUX_SERVERS[3]),
    "DNS tunnel, TXT": planted.dns_tunnel,
    "DNS tunnel, slow": partial(planted.dns_tunnel, queries=400, gap=60, length=30, type="A"),
    "DNS tunnel, direct": partial(planted.dns_tunnel, type="NULL", length=200, direct=True),
    "DGA, letters": planted.dga,
    "DGA, words": partial(planted.dga, names=60, gap=30, words=True),
    "ICMP tunnel": planted.icmp_tunnel,
    "mining": planted.mining,
    "mining, named pool": partial(planted.mining, port=14444, named=True),
    "shell": planted.shell,
    "exfiltration": planted.exfiltration,
    "exfiltration, in parts": partial(planted.exfiltration, parts=40, named=True),
    "lateral, service": partial(planted.lateral_movement, targets=FILE_SERVERS),
    "lateral, WinRM": partial(planted.lateral_movement, targets=CONTROLLERS[:1], by="winrm"),
    "lateral, WMI": lambda site, host: planted.lateral_movement(
        site, host, site.desktops[-4:], by="wmi"
    ),
    "spam": planted.spam,
    **{
        name: lambda site, host, name=name: planted.loud_attack(site, name, host, LINUX_SERVERS[0])
        for name in ("port-scan", "host-scan", "ping-sweep", "password-guessing")
    },
    "spoofed flood": lambda site, _: planted.spoofed_flood(site, WEB),
}


def plant_all(site):
    """Each attack's case, by its name. Each has a desktop of its own."""
    hosts = site.desktops[: len(ATTACKS)]
    if len(hosts) < len(ATTACKS):
        raise SystemExit(f"{len(ATTACKS)} attacks need as many desktops: use 120 hosts or more.")
    return {
        name: attack(site, host)
        for (name, attack), host in zip(ATTACKS.items(), hosts, strict=True)
    }


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--hosts", type=int, default=500)
    parser.add_argument("--day", type=int, default=0, help="0 is a Monday")
    parser.add_argument("--seed", type=int, default=0, help="each is another office")
    parser.add_argument("--leads", action="store_true", help="list the false leads too")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the logs here")
    options = parser.parse_args(arguments)
    site = Site(options.hosts, options.day, options.seed)
    cases = plant_all(site)
    office = simulate_office(options.hosts, options.day, options.seed)
    print(f"A simulated office of {options.hosts} hosts: {len(office):,} events in a day")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        write_zeek(office, folder / "clean")
        show_false(detect(folder / "clean"), options.hosts, options.leads)
        write_zeek(merge(office, site.events()), folder / "planted")
        show_found(detect(folder / "planted"), cases)


def show_false(findings, hosts, list_leads):
    for key in ("incidents", "leads"):
        alerts = findings[key]
        rate = per_host_day([({"host_days": hosts}, alerts)])
        classes = Counter(alert["incident"]["class"] for alert in alerts).most_common()
        counts = "".join(f"; {name} {count}" for name, count in classes)
        print(f"False {key}: {len(alerts)}, or {rate:.3f} per host-day{counts}", flush=True)
        for alert in alerts if key == "incidents" or list_leads else ():
            print(f"    {describe(alert)}")


def show_found(findings, cases):
    verdicts = {name: verdict(findings, case) for name, case in cases.items()}
    for name, case in cases.items():
        print(f"{name:<32}{case['hosts'][0]:<14}{verdicts[name]}")
    counts = Counter(verdicts.values())
    print(f"Of {len(cases)} planted: {counts[INCIDENT]} incidents and {counts[LEAD]} leads")


if __name__ == "__main__":
    main()
