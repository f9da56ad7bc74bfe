"""`swarmids detect` on traffic, with no model."""

import gzip
import io
import json

import polars as pl
import pytest

from tests.traffic.analyzers.test_contract import ATTACKS
from tests.traffic.scenes import PC, SERVER, STRANGER, conn, scan, slow_beacon, text_of

KEYS = {"host", "role", "class", "flows", "first_seen", "last_seen", "score", "reason"}
KEYS |= {"id", "peers", "ports", "names", "evidence", "technique", "raised", "source"}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """A scan, a beacon, and a lead."""
    path = tmp_path_factory.mktemp("logs") / "conn.log"
    path.write_text(text_of(scan() + slow_beacon() + scan(17, src="203.0.113.10")))
    return path


def detected(swarmids, *arguments, **options):
    return json.loads(swarmids("detect", *arguments, "--json", **options).stdout)


def hosts(alerts):
    return [(alert["incident"]["class"], alert["incident"]["host"]) for alert in alerts]


def test_the_json_has_the_findings_and_what_they_rest_on(swarmids, log):
    result = detected(swarmids, log.parent)
    assert hosts(result["incidents"]) == [("beacon", PC), ("port-scan", STRANGER)]
    assert hosts(result["leads"]) == [("port-scan", "203.0.113.10")]
    assert result["incidents"][1]["incident"].keys() >= KEYS
    assert result["read"]["events"] == {"connections": 137, "dns": 0, "tls": 0, "http": 0}
    assert (result["read"]["files"], result["read"]["hosts"], result["rows"]) == (1, 5, 137)
    assert result["home"] == {"networks": ["10.0.0.0/8"], "assumed": True}
    assert "No DNS records" in result["not_looked_for"][0]
    assert "DNS tunnels" in result["not_looked_for"][0]


def test_the_table_shows_severity_peer_port_and_span(swarmids, log):
    shown = swarmids("detect", log).stdout
    (row,) = (line for line in shown.splitlines() if "198.51.100.7" in line)
    assert row.split()[1:6] == [PC, "beacon", "198.51.100.7", "4711", "60"]
    assert "2027-01-15 00:05" in row
    assert "Assumed 10.0.0.0/8 to be home" in shown
    assert "2 incidents and 1 lead;" in shown


def test_the_table_says_how_many_rows_it_left_out(swarmids):
    rows = [row for i in range(45) for row in scan(25, 100 * i, f"198.18.0.{i + 1}")]
    assert "and 5 more incidents" in swarmids("detect", "-", input=text_of(rows)).stdout


def test_home_says_who_is_an_outsider(swarmids, log):
    result = detected(swarmids, log, "--home", "203.0.113.0/24", "--home", "10.0.0.0/8")
    assert result["incidents"][1]["alert"]["severity"] == 2
    assert result["home"] == {"networks": ["203.0.113.0/24", "10.0.0.0/8"], "assumed": False}


@pytest.mark.parametrize("form", ["eve", "ecs", "ocsf"])
def test_alert_formats_carry_leads_only_when_asked(swarmids, log, form):
    counts = [
        len(swarmids("detect", log, "--format", form, *more).stdout.splitlines())
        for more in ([], ["--leads"])
    ]
    assert counts == [2, 3]


def test_csv_marks_an_incidents_flows_from_its_raising_on(swarmids):
    tunnel, _ = ATTACKS["dns-tunnel"]
    carriers = [
        conn(row["ts"] - tunnel[0]["ts"], dst="10.0.0.2", port=53, proto="udp") for row in tunnel
    ]
    rows = [*scan(at=100), *tunnel, *carriers, conn(200, dst=SERVER) | {"uid": "=1+1"}]
    table = pl.read_csv(
        io.StringIO(swarmids("detect", "-", "--format", "csv", input=text_of(rows)).stdout)
    )
    assert table["row"].to_list() == list(range(1, 122))
    marked = [["normal"] * 19 + [kind] * 41 for kind in ("dns-tunnel", "port-scan")]
    assert table["class"].to_list() == [*marked[0], *marked[1], "normal"]
    assert table["id"].to_list()[60:] == [*(row["uid"] for row in scan(at=100)), "'=1+1"]


def test_a_stream_and_a_doubled_log_give_the_files_findings(swarmids, log, tmp_path):
    def essence(result):
        alerts = (alert["incident"] for alert in result["incidents"] + result["leads"])
        return [{key: alert[key] for key in KEYS - {"source"}} for alert in alerts]

    lines = log.read_text().splitlines(keepends=True)
    (tmp_path / "a.log").write_text("".join(line * 2 for line in lines))
    (tmp_path / "b.log.gz").write_bytes(gzip.compress(log.read_bytes()))
    expected = essence(detected(swarmids, log))
    assert essence(detected(swarmids, "-", input=log.read_text())) == expected
    assert essence(detected(swarmids, tmp_path)) == expected


def test_what_is_not_understood_is_never_an_all_clear(swarmids, log, tmp_path):
    (tmp_path / "table.csv").write_text("a,b,label\n" + "1,2,normal\n" * 500)
    refused = swarmids("detect", tmp_path / "table.csv", status=2)
    assert "No incidents" not in refused.stdout + refused.stderr
    assert "table.csv" in refused.stderr

    (tmp_path / "conn.log").write_bytes(log.read_bytes())
    result = detected(swarmids, tmp_path)
    assert len(result["incidents"]) == 2
    assert [each["source"] for each in result["passed_over"]] == [str(tmp_path / "table.csv")]


def test_what_was_found_is_written_though_most_of_the_input_is_refused(swarmids, log):
    done = swarmids("detect", "-", "--json", input=log.read_text() + "{junk\n" * 2000, status=2)
    assert len(json.loads(done.stdout)["incidents"]) == 2


def test_a_later_run_gives_no_all_clear_while_an_incident_is_open(swarmids, tmp_path):
    arguments = ("--state", tmp_path / "state", "--report", tmp_path / "report.html")
    for rows in (scan(30), scan(30, at=60)):
        done = swarmids("detect", "-", *arguments, input=text_of(rows))
    assert "1 incident still open" in done.stdout
    assert STRANGER in (tmp_path / "report.html").read_text()


def test_an_empty_log_says_so(swarmids, tmp_path):
    (tmp_path / "conn.log").touch()
    done = swarmids("detect", tmp_path / "conn.log")
    assert "No events to judge" in done.stdout
    assert "No incidents" not in done.stdout


@pytest.mark.parametrize("option", ["--out", "--report", "--metrics"])
def test_no_output_replaces_a_log(swarmids, log, option):
    before = log.read_bytes()
    assert "would be lost" in swarmids("detect", log.parent, option, log, status=2).stderr
    assert log.read_bytes() == before


def test_a_zone_serves_logs_that_state_none(swarmids, tmp_path):
    header = "StartTime,Dur,Proto,SrcAddr,Sport,Dir,DstAddr,Dport,State,TotPkts,TotBytes\n"
    row = "2027/01/03 12:00:00.0,1,tcp,10.0.0.1,40000,->,192.0.2.1,80,FSPA_FSPA,9,999\n"
    (tmp_path / "a.csv").write_text(header + row)
    for zone in ("europe/prague", "+01:00"):
        first = detected(swarmids, tmp_path, "--timezone", zone)["read"]["first"]
        assert first == "2027-01-03T11:00:00+00:00"
    assert "Europe/Prague" in swarmids("detect", tmp_path, "--timezone", "Mars", status=2).stderr


def test_the_report_holds_the_findings(swarmids, log, tmp_path):
    swarmids("detect", log, "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(text in page for text in ("2 incidents and 1 lead", "T1571", "[[allow]]", STRANGER))
