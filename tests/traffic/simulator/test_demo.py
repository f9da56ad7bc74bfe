import json

import pytest

from swarmids.cli.demo import NOTE


@pytest.fixture(scope="module")
def demo(swarmids, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, swarmids("demo", "--out", folder)


def test_it_shows_a_slow_beacon_and_a_tunnel_with_no_training(demo):
    folder, done = demo
    assert "a slow beacon on 10.1.0.10 and a DNS tunnel on 10.1.0.13" in done.stderr
    rows = [line.split()[1:3] for line in done.stdout.split("With no training")[1].splitlines()]
    assert ["10.1.0.10", "beacon"] in rows
    assert ["10.1.0.13", "dns-tunnel"] in rows
    assert "dns-tunnel" in (folder / "traffic.html").read_text()
    assert all(NOTE in (folder / name).read_text() for name in ("traffic.html", "report.html"))


def test_it_runs_again_and_keeps_its_json(demo, swarmids):
    summary = json.loads(swarmids("demo", "--out", demo[0], "--json").stdout)
    assert {"features", "search", "threshold", "test", "all_features", "note"} <= set(summary)


@pytest.mark.parametrize("name", ["demo.swarmids", "traffic.html", "office/dns.log", "conn.log"])
def test_it_spares_a_users_file(swarmids, tmp_path, name):
    (tmp_path / "office").mkdir()
    # Even a report that swarmids wrote is the user's, unless a demo did.
    text = "<html><body><footer>Written by swarmids 0.1.0</footer></body></html>"
    (tmp_path / name).write_text(text)
    assert "would be lost" in swarmids("demo", "--out", tmp_path, status=2).stderr
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == [text]
