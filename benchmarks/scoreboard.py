"""What `swarmids detect FOLDER --json` finds in real traffic, beside RITA's beacon score.

python -m benchmarks.scoreboard [NAME...] [--kind KIND] [--network NETWORK] [--quick] [--false]
"""

import argparse
from fnmatch import fnmatch
from functools import cache

from benchmarks import rita
from benchmarks.cases import (
    BENIGN,
    INCIDENT,
    LEAD,
    MISSED,
    best_score,
    describe,
    detect,
    load_cases,
    per_host_day,
    read,
    totals,
    verdict,
)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_choices(parser)
    parser.add_argument("--false", action="store_true", help="list the false findings")
    parser.add_argument("--no-rita", action="store_true", help="leave RITA's score out")
    options = parser.parse_args(arguments)
    cases, failures = chosen(parser, options), []

    @cache
    def ours(folder):
        try:
            return detect(folder)
        except RuntimeError as error:
            failures.append(str(error))
            return None

    theirs = None if options.no_rita else cache(lambda folder: rita.beacons(read(folder)))
    show_attacks([case for case in cases if case["kind"] != BENIGN], ours, theirs)
    show_benign([case for case in cases if case["kind"] == BENIGN], ours, theirs, options.false)
    if failures:
        raise SystemExit("\n".join(failures))


def add_choices(parser):
    parser.add_argument("names", nargs="*", metavar="NAME", help="cases, with * as a wildcard")
    parser.add_argument("--kind", action="append", help="only this kind, such as c2 or benign")
    parser.add_argument("--network", action="append", help="only this publisher's cases")
    parser.add_argument("--quick", action="store_true", help="the smallest case of each kind")


def chosen(parser, options):
    cases = choose(load_cases(), options.names, options.kind, options.network)
    if not cases:
        parser.error("no case matches")
    return smallest(cases) if options.quick else cases


def choose(cases, names=None, kinds=None, networks=None):
    return [
        case
        for case in cases
        if any(fnmatch(case["name"], name) for name in names or ["*"])
        and case["kind"] in (kinds or [case["kind"]])
        and case["network"] in (networks or [case["network"]])
    ]


def smallest(cases):
    """The case of each kind with the fewest bytes. A benign one must last half a host-day."""
    chosen = {}
    for case in sorted(cases, key=_size):
        if case.get("host_days", 1) >= 0.5:
            chosen.setdefault(case["kind"], case)
    return list(chosen.values())


def show_attacks(cases, ours, theirs):
    """`ours` and `theirs` give a folder's findings: None if the run failed, and RITA's alerts."""
    if not cases:
        return
    print(f"{'attack':<26}{'kind':<17}{'verdict':<10}{'score':>6}{'RITA':>7}")
    verdicts, peer_scores = [], []
    for case in cases:
        findings = ours(case["folder"])
        name, score = "failed", None
        if findings is not None:
            name = verdict(findings, case)
            score = best_score(findings["incidents" if name == INCIDENT else "leads"], case)
        peer = best_score(theirs(case["folder"]), case) if theirs else None
        verdicts.append((case, MISSED if findings is None else name))
        peer_scores.append((case["kind"], peer or 0))
        scores = f"{_cell(score):>6}{_cell(peer):>7}"
        print(f"{case['name']:<26}{case['kind']:<17}{name:<10}{scores}", flush=True)
    thresholds = rita.THRESHOLDS.values() if theirs else ()
    print()
    _row("kind", "cases", "incidents", "leads", "missed", *(f"RITA {at}" for at in thresholds))
    by_kind = totals(verdicts)
    for kind, counts in by_kind.items():
        peers = [score for its_kind, score in peer_scores if kind in (its_kind, "all")]
        reached = (sum(score >= at for score in peers) for at in thresholds)
        _row(kind, counts.total(), counts[INCIDENT], counts[LEAD], counts[MISSED], *reached)
    raised, seen = by_kind["all"][INCIDENT], len(cases) - by_kind["all"][MISSED]
    print(f"As incidents: {raised / len(cases):.0%}. With leads: {seen / len(cases):.0%}.\n")


def show_benign(cases, ours, theirs, listed=False):
    if not cases:
        return
    thresholds = rita.THRESHOLDS.values() if theirs else ()
    _row("benign", "host-days", "incidents", "leads", *(f"RITA {at}" for at in thresholds))
    scored, raised = [], []
    for case in cases:
        findings = ours(case["folder"])
        if findings is None:  # its host-days would flatter the rates
            _row(case["name"], "failed")
            continue
        columns = [findings["incidents"], findings["leads"]]
        columns += [rita.reaching(theirs(case["folder"]), at) for at in thresholds]
        scored.append(case)
        raised.append(columns)
        _row(case["name"], f"{case['host_days']:.2f}", *map(len, columns))
        for name, alerts in ((INCIDENT, columns[0]), (LEAD, columns[1])) if listed else ():
            for alert in alerts:
                print(f"    {name}: {describe(alert)}")
    columns = list(zip(*raised, strict=True))
    days = sum(case["host_days"] for case in scored)
    _row("all", f"{days:.2f}", *(sum(map(len, column)) for column in columns))
    rates = (per_host_day(zip(scored, column, strict=True)) for column in columns)
    _row("per host-day", "", *(f"{rate:.3f}" for rate in rates))


def _size(case):
    return sum(file.stat().st_size for file in case["folder"].rglob("*") if file.is_file())


def _cell(score):
    return "-" if score is None else f"{score:.2f}"


def _row(title, *cells):
    print(f"{title:<26}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
