"""The forms in which logs come, and what is said of those that cannot be read."""

import gzip
import json
from datetime import timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from polars.testing import assert_frame_equal

from tests.flow_logs import FIELDS, HEADER, PROBE, flows_of, parse, row
from tests.traffic.sensors import samples
from tests.traffic.sensors.samples import START, ecs_document, lines, log, nested

ARGUS = log(samples.argus, 3)
DOCUMENTS = [nested(ecs_document(at)) for at in (0, 9)]
HITS = {"took": 1, "hits": {"total": {"value": 2}, "hits": [{"_source": d} for d in DOCUMENTS]}}


def same(one, other):
    assert_frame_equal(one.drop("order"), other.drop("order"))


@pytest.mark.parametrize(
    "text",
    [
        HEADER.replace("#fields", "#fields\t_node") + "worker\t" + row().rstrip(),
        HEADER.replace("id.", "id_") + row(),
        (HEADER + row()).replace("\t", ","),
        "\t".join(FIELDS) + "\n" + row(),
        "\ufeff" + "|".join(FIELDS).upper() + "\n" + row().replace("\t", "|"),
        ",".join(["service", *FIELDS]) + '\n"ssl,http",' + row().replace("\t", ","),
        json.dumps({name.replace(".", "_"): value for name, value in FIELDS.items()}),
        json.dumps(nested(FIELDS)),
        json.dumps({name: str(value) for name, value in FIELDS.items()}),
        json.dumps(FIELDS | {"ts": "2023-11-14T22:13:20.000000Z"}),
        json.dumps(FIELDS | {"ts": "2023-11-14 23:13:20+01:00"}),
        json.dumps(FIELDS | {"ts": 1_700_000_000_000}),
        json.dumps(FIELDS | {"other": 10**40, "hits": [{"a": '}"{'}]}),
        "<134>Nov 14 22:13:22 sensor zeek[71]: " + json.dumps(FIELDS),
    ],
)
def test_zeek_as_it_is_written_and_exported(text):
    same(flows_of(text), flows_of(HEADER + row()))


@pytest.mark.parametrize(
    "saved",
    [
        ARGUS.replace(",", ";").replace("2.0;", "2,0;"),
        ARGUS.replace("/", "-").replace("SrcAddr", " SRCADDR"),
        ARGUS.replace("\n", ",,\n"),
        '"' + ARGUS.replace(",", '","').replace("\n", '"\n"')[:-1],
        ARGUS.replace("SrcPkts", "SrcPkts,srcUdata").replace(",6\n", ',6,s[4]="a,b\n'),
    ],
)
def test_argus_as_people_save_it(saved):
    same(flows_of(saved), flows_of(ARGUS))


@pytest.mark.parametrize("size", [None, 3])
@pytest.mark.parametrize(
    "text",
    [
        lines(*DOCUMENTS),
        json.dumps(DOCUMENTS),
        json.dumps(DOCUMENTS, indent=2),
        "".join(json.dumps(document, indent=4) + "\n" for document in DOCUMENTS),
        json.dumps(HITS),
        json.dumps(HITS, indent=2, separators=(",", " : ")),
        lines(*HITS["hits"]["hits"]),
    ],
)
def test_json_records_however_they_are_laid_out(text, size):
    events, stats = parse(text, size)
    same(events.connections, flows_of(lines(ecs_document(0), ecs_document(9))))
    assert not stats.skipped


def test_a_cut_record_that_is_spread_over_lines_costs_only_itself():
    whole = json.dumps(DOCUMENTS[0], indent=2) + "\n"
    half = whole[: whole.index('"destination"')].rstrip() + "\n"
    events, stats = parse(half + whole + half)
    assert (events.connections.height, stats.skipped) == (1, {"broken JSON": 2})


def test_labels_behind_spaces_or_under_another_name():
    text = HEADER[:-1] + "   label   detailed-label\n" + row()[:-1] + "   Malicious   C&C\n"
    assert flows_of(text).select("label", "detail").row(0) == ("Malicious", "C&C")
    assert flows_of(lines(FIELDS | {"Is.Bad": True}), label="Is.Bad")["label"][0] == "true"


def test_a_later_header_may_change_the_columns():
    second = HEADER.replace("#fields", "#fields\textra") + "x\t" + row(5)
    for size in (None, 1):
        flows = flows_of(HEADER + row() + "#close\t2023\n" + second, size)
        assert flows["start"].to_list() == [START, START + 5]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (row()[:40] + "\n", "wrong number of cells"),
        (row()[:40] + row(), "bad address"),
        (row()[:-1] + "\t" + row(), "bad value"),
        (row(ts="soon"), "bad time"),
        (row(ts="nan"), "bad time"),
        (row(orig_pkts="many"), "bad value"),
        (row(orig_pkts="inf"), "bad value"),
        (row(conn_state="S"), "bad value"),
        (row(port=70000), "bad value"),
        (row(port=52.691), "bad value"),
        (row(proto="t c p"), "bad value"),
        (row(ts="#N/A"), "bad time"),
        (row(port=10**12), "bad value"),
    ],
)
def test_a_bad_row_is_counted_with_its_cause_and_place(bad, cause):
    events, stats = parse(HEADER + row() + row(1) + bad + row(2))
    assert (events.connections.height, stats.used, stats.skipped) == (3, 3, {cause: 1})
    assert stats.first_skipped.startswith("line 5 (")
    assert not stats.problem


@pytest.mark.parametrize("row_end", [",3,840,784,6", ",38"])
def test_a_row_with_other_cells_is_not_misread(row_end):
    events, stats = parse(ARGUS.replace(",3840,784,6", row_end, 1))
    assert (events.connections.height, stats.skipped.total()) == (2, 1)


@pytest.mark.parametrize(
    ("text", "sensor", "problem"),
    [
        (HEADER.replace("id.resp_h", "x") + row(), "zeek", "needed: id_resp_h"),
        (lines({k: v for k, v in FIELDS.items() if k != "proto"}), "zeek", "needed: proto"),
        (ARGUS.replace("State", "Other"), "argus", "needed: state"),
        (ARGUS.replace("2023/11/14", "11/12/2023"), "argus", "year first"),
        (row(**PROBE), None, "not a flow log"),
        ("duration,proto,service,bytes,label\n1,tcp,http,2,normal\n", None, "not a flow log"),
        ("ts,id.orig_h,rate,size,label\n1.5,10.0.0.1,2,3,normal\n", None, "not a flow log"),
        ("timestamp,src_ip,dest_ip,proto,event_type\n1,a,b,c,d\n", None, "not a flow log"),
        (lines({"level": "info", "ts": 1.7e9, "msg": "started"}), None, "not a flow log"),
        ("", None, ""),
        (HEADER, "zeek", ""),
    ],
)
def test_what_gives_no_events_says_why(text, sensor, problem):
    events, stats = parse(text)
    assert (len(events), stats.sensor, stats.understood) == (0, sensor, 0)
    assert problem in stats.problem
    assert bool(problem) == bool(stats.problem)


def test_every_line_of_junk_is_counted():
    assert parse("x\n" * 300_000)[1].skipped == {"not a record": 300_000}


@pytest.mark.parametrize("write", [samples.argus, samples.nfdump, samples.nfdump_json])
def test_a_time_without_a_zone_is_local(write):
    winter, summer = log(write), log(write).replace("2023/11", "2023/07").replace("-11-", "-07-")
    for text, zone, hours in [
        (winter, ZoneInfo("Europe/Prague"), 1),
        (summer, ZoneInfo("Europe/Prague"), 2),
        (winter, timezone(timedelta(hours=-3.5)), -3.5),
    ]:
        assert (
            flows_of(text, timezone=zone)["start"][0] == flows_of(text)["start"][0] - hours * 3600
        )


@pytest.mark.parametrize("write", [samples.zeek, samples.suricata, samples.ecs_netflow])
def test_a_time_with_a_zone_stays(write):
    assert flows_of(log(write), timezone=ZoneInfo("Asia/Tokyo"))["start"][0] == START


def read(path):
    data = path.read_bytes()
    return parse(gzip.decompress(data) if path.suffix == ".gz" else data)


@pytest.mark.parametrize(
    ("name", "sensor", "used"),
    [
        ("flows/zeek/iot23-34-1.conn.log.labeled", "zeek", 23145),
        ("flows/zeek/rotated.conn.log.gz", "zeek", 1765),
        ("flows/zeek/vertical-scan.json.conn.log", "zeek", 50),
        ("flows/suricata/mixed-events.eve.json", "suricata", 4249),
        ("flows/argus/netflowlabeler-tabs.binetflow", "argus", 6721),
        ("flows/argus/normal-2013-10-21.binetflow", "argus", 2380),
        ("flow-formats/aws-vpc-default.log", "aws", 198),
        ("flow-formats/aws-vpc-tcp-flag-sequence.log", "aws", 3),
        ("flow-formats/corelight-conn.ndjson", "zeek", 1),
        ("flow-formats/corelight-dns.ndjson", "zeek", 1),
        ("flow-formats/corelight-ssl.ndjson", "zeek", 1),
        ("flow-formats/ecs-aws-vpc-event.json", "ecs", 1),
        ("flow-formats/ecs-zeek-connection.json", "ecs", 5),
        ("flow-formats/ecs-zeek-dns.json", "ecs", 3),
        ("flow-formats/ecs-zeek-ssl.json", "ecs", 2),
        ("flow-formats/goflow2.ndjson", "goflow2", 198),
        ("flow-formats/nfdump-1.7.1.csv", "nfdump", 400),
        ("flow-formats/nfdump-1.7.1.json", "nfdump", 250),
        ("flow-formats/suricata-dns-v2-tls.eve.json", "suricata", 76),
        ("flow-formats/suricata-dns-v3.eve.json", "suricata", 346),
    ],
)
def test_real_logs_are_read_whole(real, name, sensor, used):
    _, stats = read(real(name))
    assert (stats.sensor, stats.used, stats.skipped) == (sensor, used, {})


def test_sensors_agree_on_one_capture(real):
    seen = []
    for name in ("zeek.conn.log", "suricata.eve.json", "argus.csv"):
        flows = read(real(f"flows/one-capture/{name}"))[0].connections
        telnet = flows.filter(dst_port=23)
        seen.append(set(telnet["dst"]))
        # Suricata counts two more packets than the others.
        assert telnet["bytes"].sum() == (15476 if "suricata" in name else 15300)
        assert len(flows.filter(proto="icmp", src_port=8)) == 1
    assert seen[1:] == seen[:-1]


@pytest.mark.parametrize(
    ("separator", "numbers"),
    [
        (",", ('"1,281.5"', '"1,200"', '"2,056,800"', "784")),
        (",", ("1281.5", "1000.0", "2054000.0", "784.0")),
        (",", ("1281.500", "1000.000", "2054000.000", "784.000")),
        (";", ("1.281,5", "1.200", "2.056.800", "784")),
        (";", ("1\xa0281,5", "1\xa0000", "2\xa0054\xa0000", "784")),
        ("\t", ("1,281.5", "1,200", "2,056,800", "784")),
        ("\t", ("1281.5", "1.200", "2056800", "784")),
    ],
)
@pytest.mark.parametrize("user_data", [(), ("srcUdata",)])
def test_thousands_as_spreadsheets_group_them(separator, numbers, user_data):
    names = ("StartTime", "Proto", "Dur", "TotPkts", "TotBytes", "SrcBytes", "SrcAddr", "DstAddr")
    cells = (str(START), "udp", *numbers, "10.0.0.1", "192.0.2.1", "53", "CON", *user_data)
    table = ((*names, "Dport", "State", *user_data), cells)
    flows = flows_of("".join(separator.join(each) + "\n" for each in table))
    assert flows.select("duration", "bytes").rows() == [(1281.5, 2_040_000)]


def test_headers_that_take_turns_line_by_line():
    zeek, argus = log(samples.zeek, 4).splitlines(True), log(samples.argus, 4).splitlines(True)
    pairs = zip(zeek[-4:], argus[1:], strict=True)
    mixed = "".join("".join((*zeek[:-4], one, argus[0], other)) for one, other in pairs)
    events, stats = parse(mixed)
    assert (len(events), stats.used, stats.skipped) == (8, 8, {})
    same(events.connections.sort("start", "uid"), flows_of(mixed, 1).sort("start", "uid"))
