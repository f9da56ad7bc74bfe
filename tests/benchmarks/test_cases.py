import pytest

from benchmarks import scoreboard
from benchmarks.cases import CLASSES, best_score, finds, load_cases, per_host_day, totals, verdict

C2 = {"kind": "c2", "hosts": ["10.0.0.5"], "peers": ["192.0.2.1", "192.0.2.2"], "ports": [443]}


def alert(**changes):
    incident = {"host": "10.0.0.5", "class": "beacon", "peers": ["192.0.2.9", "192.0.2.2"]}
    return {"incident": incident | {"ports": [80, 443], "names": [], "score": 0.5} | changes}


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ({}, True),
        ({"class": "dga"}, True),
        ({"class": "host-scan"}, False),
        ({"host": "192.0.2.2"}, False),
        ({"peers": ["192.0.2.9"]}, False),
        ({"peers": []}, False),
        ({"ports": [80]}, False),
    ],
)
def test_an_alert_must_meet_every_part_of_the_rule(changes, found):
    assert finds(alert(**changes), C2) is found


def test_a_case_without_peers_or_ports_takes_any():
    assert finds(alert(peers=[], ports=[1]), C2 | {"peers": None, "ports": None})


def test_the_verdict_and_score_come_from_alerts_that_find_the_attack():
    other = alert(host="10.0.0.6", score=0.9)
    assert verdict({"incidents": [other, alert()], "leads": [alert()]}, C2) == "incident"
    assert verdict({"incidents": [other], "leads": [alert()]}, C2) == "lead"
    assert verdict({"incidents": [other], "leads": [other]}, C2) == "missed"
    assert best_score([other, alert(score=0.2), alert()], C2) == 0.5
    assert best_score([other], C2) is None


def test_totals_and_rates_are_pooled():
    counts = totals([(C2, "lead"), ({"kind": "spam"}, "lead"), (C2, "missed")])
    assert counts == {
        "c2": {"lead": 1, "missed": 1},
        "spam": {"lead": 1},
        "all": {"lead": 2, "missed": 1},
    }
    assert per_host_day([({"host_days": 7.5}, []), ({"host_days": 0.5}, [alert()] * 2)]) == 0.25


def test_a_failed_run_finds_nothing_and_adds_no_host_days(capsys):
    findings = {"good": {"incidents": [alert()], "leads": [alert()] * 3}, "bad": None}
    cases = [C2 | {"name": name, "folder": name, "host_days": 2} for name in findings]
    scoreboard.show_attacks(cases, findings.get, lambda _: [alert(score=0.75)])
    scoreboard.show_benign(cases, findings.get, lambda _: [alert(score=0.75)])
    rows = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "bad c2 failed - 0.75" in rows
    assert "c2 2 1 0 1 0 2 2" in rows
    assert rows[-1] == "per host-day 0.500 1.500 0.000 0.500 0.500"


def test_the_quick_part_has_every_kind_of_the_real_cases(real):
    real("traffic/cases.json")
    cases = load_cases()
    kinds = sorted(case["kind"] for case in scoreboard.smallest(cases))
    assert kinds == sorted({case["kind"] for case in cases})
    assert set(kinds) <= {*CLASSES, "benign"}
    chosen = scoreboard.choose(cases, ["c2-*"], networks=["mta"])
    assert {(case["kind"], case["network"]) for case in chosen} == {("c2", "mta")}
