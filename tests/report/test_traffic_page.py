"""The report on traffic: what it says, and how a real browser reads it."""

import re
import tomllib
from collections import Counter

import pytest

from swarmids.report import timelines
from swarmids.report.traffic_page import write_traffic_report
from swarmids.support.output import printable
from swarmids.traffic.findings import LEAD
from tests.findings import HOSTILE, START, finding
from tests.report.browser import Document, opened

READ = {
    "files": 2,
    "events": {"connections": 1200, "dns": 34},
    "hosts": 9,
    "first": "2023-11-14T20:00:00+00:00",
    "last": "2023-11-15T21:00:00+01:00",
}
SUMMARY = {
    "read": READ,
    "home": {"networks": ["10.0.0.0/8"], "assumed": True},
    "passed_over": [],
    "not_looked_for": [],
    "silenced": {},
}


@pytest.fixture
def page(tmp_path):
    def write(findings, **changes):
        write_traffic_report(tmp_path / "report.html", findings, SUMMARY | changes)
        return tmp_path / "report.html"

    return write


def parsed(path):
    return Document(path.read_text(encoding="utf-8"))


def test_a_finding_is_shown_in_full(page):
    document = parsed(page([finding(), finding(host="10.0.0.6", severity=LEAD, gaps=[])]))
    assert document.texts["h1"][0] == "1 incident and 1 lead"
    assert (
        "Read 1,234 events in 2 files, from 2023-11-14 20:00:00 to 2023-11-15 20:00:00 UTC."
        in (document.texts["p"])
    )
    assert [text for text in document.texts["td"] if "10." in text] == ["10.0.0.5", "10.0.0.6"]
    assert "48 calls to cdn.example.net, every 5 minutes" in document.texts["span"]
    assert "Period seconds" in document.texts["dt"]
    assert {
        "300",
        "CZttZH3uXcgDYdbq71",
        "T1071.001 Application Layer Protocol: Web Protocols (Command and Control)",
    } <= set(document.texts["bdi"])
    titles = Counter(document.texts["h4"])
    assert (titles["Timeline (UTC)"], titles["Gaps between calls"]) == (2, 1)
    assert tomllib.loads(document.texts["pre"][0])["allow"][0]["domain"] == "example.net"


@pytest.mark.parametrize(
    ("changes", "title"),
    [
        ({}, "No incident or lead"),
        (
            {"passed_over": [{"source": "conn.log", "reason": "not an address", "records": 3}]},
            "No incident or lead in what could be read",
        ),
        ({"read": READ | {"events": {}, "first": None, "last": None}}, "No events to judge"),
    ],
)
def test_no_finding_is_not_always_an_all_clear(page, changes, title):
    document = parsed(page([], not_looked_for=["No DNS records."], **changes))
    assert document.texts["h1"][0] == title
    assert "No DNS records." in document.texts["p"]
    assert "Home networks, assumed without --home" in document.texts["h3"]


def test_a_finding_of_one_moment_can_be_drawn(page):
    moment = finding(last_seen=START, raised=START, times=[], gaps=[0.0], technique=None)
    assert parsed(page([moment])).tags.count("svg") == 3


def test_drawings_put_times_and_gaps_in_their_places():
    assert re.findall(r"M(\d+) \d+V([\d.]+)", timelines.timeline([0, 0, 50], 0, 100, 100)) == [
        ("2", "4.0"),
        ("300", "31.0"),
        ("598", "60"),
    ]
    dots = re.findall(r"M(\d+) ([\d.]+)h0", timelines.gaps([0, 10, 999], 10, 20))
    assert [(int(x), float(y)) for x, y in dots] == [(100, 58), (300, 31), (500, 4)]


def test_names_stay_text_in_a_browser(page, tmp_path):
    hostile = finding(
        {"source": HOSTILE},
        kind=HOSTILE,
        reason=HOSTILE,
        names=Counter([HOSTILE, "www.example.net"]),
        evidence={HOSTILE: [HOSTILE], "domain": '<b>"\u00e9.example'},
        ids=[HOSTILE],
    )
    passed_over = [{"source": HOSTILE, "reason": HOSTILE, "records": 1}]
    path = page([hostile], passed_over=passed_over, not_looked_for=[HOSTILE], silenced={HOSTILE: 1})
    document = opened(path, tmp_path / "profile")
    assert not {"script", "img", "link"} & set(document.tags)
    assert all(link.startswith("#") for link in document.links)
    assert not any("example" in text for text in document.texts["a"])
    assert document.texts["bdi"].count(printable(HOSTILE)) == 6
    assert not re.search("[\x1b\u202e]", path.read_text(encoding="utf-8"))
    (rule,) = tomllib.loads(document.texts["pre"][0])["allow"]
    assert (rule["class"], rule["domain"]) == (HOSTILE, '<b>"\u00e9.example')


def test_a_thousand_findings_are_folded_and_each_hosts_link_leads_to_one(page, tmp_path):
    findings = [finding(host=f"10.0.{number % 4}.{number % 250}") for number in range(1000)]
    document = opened(page(findings), tmp_path / "profile")
    cards = [each for each in document.attributes if "finding" in each.get("class", "").split()]
    assert ["open" in card for card in cards] == [True] * 3 + [False] * 997
    assert len(document.links) > 1000
    assert {link[1:] for link in document.links} <= {each.get("id") for each in document.attributes}
