"""The real attacks, rewritten as Zeek's logs in other forms and scored by the same rule.

python -m benchmarks.variations [NAME...] [--kind KIND] [--network NETWORK] [--only VARIATION]
"""

import argparse
import tempfile
from collections import Counter
from functools import cache

from benchmarks import rewriting
from benchmarks.cases import BENIGN, INCIDENT, LEAD, MISSED, detect, load_cases, read, verdict
from benchmarks.scoreboard import add_choices, chosen
from swarmids.traffic.simulator import write_zeek

VARIATIONS = {
    "same": "only written as Zeek's logs, to show what that costs",
    "slower": "eight times the period",
    "faster": "a quarter of the period",
    "jitter": "each gap off by up to half",
    "443": "on the web's port",
    "50123": "on a high port",
    "shorter": "the attack stops after a quarter of its time",
    "cut": "the log stops halfway through the attack",
    "no-names": "connections alone",
    "mixed": "on a host of another network's benign traffic",
}
_SESSIONS = {"c2", "long-connection", "mining", "exfiltration"}


def vary(name, events, case, benign):
    """The events and the case in that variation, or None where it makes no sense for the attack."""
    attack, _ = rewriting.split(events, case)
    calls = attack.connections
    # Without a peer or a port, the attack cannot be told from its host's other traffic.
    apart = bool(case["peers"] or case["ports"])
    by_dns = case["kind"] == "dns-tunnel" or (calls["dst_port"] == 53).mean() > 0.5
    timed = case["kind"] == "c2" and apart and calls.height >= 10
    named = any(table.height for table in (events.dns, events.tls, events.http))
    first, last = rewriting.span(attack)
    match name:
        case "same":
            return events, case
        case "slower" if timed:
            return rewriting.stretch(events, case, 8), case
        case "faster" if timed:
            return rewriting.stretch(events, case, 1 / 4), case
        case "jitter" if timed:
            return rewriting.jitter(events, case, 0.5), case
        case "443" | "50123" if case["kind"] in _SESSIONS and apart and not by_dns:
            return rewriting.move_port(events, case, int(name))
        case "shorter" if apart:
            return rewriting.shorten(events, case, 1 / 4), case
        case "cut":
            return rewriting.cut(events, (first + last) / 2), case
        case "no-names" if named and not by_dns:
            return rewriting.strip_names(events), case
        case "mixed":
            return rewriting.mix(events, case, benign())
    return None


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_choices(parser)
    parser.add_argument("--only", action="append", choices=VARIATIONS, help="only this variation")
    options = parser.parse_args(arguments)
    names = options.only or VARIATIONS
    everything = load_cases()
    days = [case for case in everything if case["kind"] == BENIGN and case["host_days"] >= 0.5]
    read_once = cache(read)
    counts = {name: Counter() for name in names}
    print(*(f"{name}: {VARIATIONS[name]}" for name in names), sep="\n", end="\n\n")
    _row("attack", names)
    for case in chosen(parser, options):
        if case["kind"] == BENIGN:
            continue
        others = [day["folder"] for day in days if day["network"] != case["network"]]
        other = others[everything.index(case) % len(others)]
        events, cells = read(case["folder"]), []
        for name in names:
            varied = vary(name, events, case, lambda other=other: read_once(other))
            cells.append("" if varied is None else score(*varied))
            if varied is not None:
                counts[name][cells[-1]] += 1
        _row(case["name"], cells)
    print()
    for outcome in (INCIDENT, LEAD, MISSED):
        _row(outcome, (counts[name][outcome] for name in names))
    pooled = sum((counts[name] for name in names if name != "same"), Counter())
    if total := pooled.total():
        raised, seen = pooled[INCIDENT] / total, 1 - pooled[MISSED] / total
        print(f"Of {total} variations, as incidents: {raised:.0%}. With leads: {seen:.0%}.")


def score(events, case):
    with tempfile.TemporaryDirectory() as folder:
        write_zeek(events, folder)
        return verdict(detect(folder), case)


def _row(title, cells):
    print(f"{title:<26}" + "".join(f"{cell:>9}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
