"""What each sensor's fields mean."""

import pytest

from tests.flow_logs import FIELDS, HEADER, flows_of, parse, row
from tests.traffic.sensors import samples
from tests.traffic.sensors.samples import ARGUS, NFDUMP, SERVER, START, eve, lines, log, nested

ENDS = {name: FIELDS[name] for name in list(FIELDS)[:6]}
ECS = {"@timestamp": START * 1000, "source.ip": "10.0.0.1", "destination.ip": SERVER}
SILENT = {"resp_pkts": 0, "resp_ip_bytes": 0}
UNASKED = {"orig_pkts": 0, "orig_ip_bytes": 0, "resp_pkts": 1, "resp_ip_bytes": 1400}


def zeek_tsv(record, path="other"):
    cells = [",".join(v) if isinstance(v, list) else str(v) for v in record.values()]
    return f"#path\t{path}\n#fields\t" + "\t".join(record) + "\n" + "\t".join(cells) + "\n"


def turned(event):
    ends = {"src_ip": "dest_ip", "src_port": "dest_port"}
    return event | {a: event[b] for pair in ends.items() for a, b in (pair, pair[::-1])}


ZEEK_DNS = ENDS | {"query": "A.Example.", "qtype_name": "A", "answers": ["b.example", "192.0.2.7"]}
V2 = {"version": 2, "type": "answer", "rrname": "A.example", "rrtype": "A", "rcode": "NOERROR"}
V3 = {"version": 3, "type": "response", "queries": [{"rrname": "a.example", "rrtype": "A"}]}
V3 |= {"rcode": "NOERROR"}
ANSWERS = {"answers": [{"rrtype": "CNAME", "rdata": "b.example"}, {"rdata": "192.0.2.7"}]}
ECS_DNS = {"dns.question.name": "a.example", "dns.question.type": "A"}
ECS_DNS |= {"dns.response_code": "NOERROR"}
ECS_DNS |= {"dns.answers": [{"data": "b.example"}, {"data": "192.0.2.7"}]}


@pytest.mark.parametrize(
    "text",
    [
        zeek_tsv(ZEEK_DNS | {"rcode_name": "NOERROR"}),
        lines(ZEEK_DNS | {"_path": "dns_red", "rcode": 0}),
        lines(eve("dns", dest_port=53, dns=V2 | ANSWERS)),
        lines(turned(eve("dns", dest_port=53, dns=V3 | ANSWERS))),
        lines(turned(eve("dns", dest_port=5353, dns=V3 | ANSWERS))),
        lines(ECS | ECS_DNS),
        lines(nested(ECS | ECS_DNS)),
    ],
)
def test_dns(text):
    assert parse(text)[0].dns.select("start", "src", "name", "type", "rcode", "answers").rows() == [
        (START, "10.0.0.1", "a.example", "A", "NOERROR", "b.example,192.0.2.7")
    ]


def test_a_dns_request_has_no_rcode():
    events, _ = parse(lines(eve("dns", dns=V3 | {"type": "request"})))
    assert events.dns.select("src", "rcode", "answers").row(0) == ("10.0.0.1", None, None)


@pytest.mark.parametrize(
    ("record", "self_signed"),
    [
        ({}, None),
        ({"validation_status": "self signed certificate"}, True),
        ({"validation_status": "self-signed certificate in certificate chain"}, False),
        ({"subject": "CN=a", "issuer": "CN=a"}, True),
        (eve("tls", tls={"sni": "A.example"}), None),
        (eve("tls", tls={"sni": "a.example", "subject": "CN=a", "issuerdn": "CN=b"}), False),
        (ECS | {"tls.client.server_name": "a.example"}, None),
    ],
)
def test_tls(record, self_signed):
    record = record if len(record) > 2 else ENDS | {"server_name": "a.example"} | record
    assert parse(lines(record))[0].tls.select("name", "self_signed", "proto").rows() == [
        ("a.example", self_signed, "tcp")
    ]


@pytest.mark.parametrize(
    ("method", "host", "target", "name"),
    [
        ("GET", "A.example:8080", "/", "a.example"),
        ("GET", "[2001:db8::1]:80", "/?to=http://b.example/", "2001:db8::1"),
        ("GET", "proxy", "http://a.example/x", "a.example"),
        ("CONNECT", "proxy", "a.example:443", "a.example"),
    ],
)
def test_http(method, host, target, name):
    zeek = ENDS | {"method": method, "host": host, "uri": target}
    suricata = {"http_method": method, "hostname": host, "url": target}
    ecs = ECS | {"http.request.method": method, "url.domain": host, "url.original": target}
    text = zeek_tsv(zeek | {"user_agent": '"a {b}', "referrer": "r"}) + lines(
        eve("http", http=suricata | {"http_user_agent": '"a {b}', "http_refer": "r"}),
        ecs | {"user_agent.original": '"a {b}', "http.request.referrer": "r"},
    )
    found = parse(text)[0].http.select("name", "method", "user_agent", "referrer").rows()
    assert found == [(name, method, '"a {b}', "r")] * 3


def test_order_rises_across_kinds_whose_rows_are_mixed():
    dns = zeek_tsv(ZEEK_DNS)
    events, stats = parse(HEADER + row() + dns + row(1) + dns.splitlines()[-1] + "\n" + row(2))
    kinds = sorted((order, kind) for kind, table in events.items() for order in table["order"])
    assert [kind for _, kind in kinds] == ["connections", "dns"] * 2 + ["connections"]
    assert not stats.skipped


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (zeek_tsv({"ts": 1.5, "anything": "a"}, "custom"), "custom"),
        (lines(ENDS | {"name": "bad_TCP_checksum", "notice": False}), "weird"),
        (lines({"ts": 1.5, "host": "10.0.0.1"}), "known_hosts"),
        (lines(ENDS | {"method": "INVITE", "call_id": "1"}), "other Zeek log"),
        (lines(ENDS | {"_path": "vpn", "server_name": "a.example"}), "vpn"),
        (lines(eve("alert", flow={"pkts_toserver": 1})), "alert"),
        (ARGUS + "1.5,0,arp,10.0.0.1,,  who,10.0.0.2,,CON,2,120,60,1\n", "ARP"),
        (ARGUS + "1.5,0,llc,0:1:2:3:4:5,0,  ->,0:1:2:3:4:6,0,INT,1,60,60,1\n", "not IP"),
        (ARGUS + "1.5,0,man,0,0,,0,0,STA,0,0,0,0\n", "Argus status"),
        ("2 123456789012 eni-0a1 - - - - - - - 1700000000 1700000060 - NODATA\n", "NODATA"),
        (lines(ECS | {"event.kind": "alert", "event.dataset": "ids"}), "ids"),
    ],
)
def test_known_records_of_no_use_count_as_understood(text, kind):
    events, stats = parse(text)
    assert (len(events), stats.unused, stats.skipped, stats.problem) == (0, {kind: 1}, {}, "")


def test_missing_counters_are_null_and_not_zero():
    for text in (HEADER + row(orig_pkts="-", orig_ip_bytes="-"), zeek_tsv(ENDS | {"proto": "tcp"})):
        assert flows_of(text).select("packets", "bytes", "sent_bytes").row(0) == (None,) * 3


def test_corelight_names_itself_and_its_open_connections():
    paths = ("conn_long", "conn_red")
    events, _ = parse(lines(*(FIELDS | {"_path": path, "_system_name": path} for path in paths)))
    assert (*events.ongoing["source"], *events.connections["source"]) == paths
    assert parse(zeek_tsv(FIELDS, "conn_long"))[0].ongoing.height == 1
    assert parse(lines(FIELDS), name="logs/conn_long.01.log")[0].ongoing.height == 1


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (SILENT | {"conn_state": "RSTOS0"}, ("10.0.0.1", 443, 700, "unanswered")),
        (SILENT | {"conn_state": "RSTOS0", "history": "R"}, ("10.0.0.1", 443, 700, "other")),
        (UNASKED | {"proto": "udp", "conn_state": "SHR"}, (SERVER, 50000, 1400, "unanswered")),
        (UNASKED | {"conn_state": "SHR", "history": "^h"}, (SERVER, 50000, 1400, "other")),
        ({"conn_state": "SF", "history": "^hADadFf"}, ("10.0.0.1", 443, 700, "closed")),
        ({"proto": "udp", "history": "^dD"}, ("10.0.0.1", 443, 700, "established")),
    ],
)
def test_what_nobody_asked_for_or_answered_in_zeek(fields, expected):
    flows = flows_of(lines(FIELDS | fields))
    assert flows.select("src", "dst_port", "sent_bytes", "state").row(0) == expected


def test_argus_states_and_ports():
    text = ARGUS + (
        "1.0,0,6,10.0.0.1,50000,   ->,192.0.2.1,0x0016,S_RA,2,128,74,1\n"
        "2.0,0.1,icmp,10.0.0.1,0x0008,  <->,192.0.2.1,0x2d34,ECO,2,196,98,1\n"
        "3.0,0,udp,fe80::1,mdns,   ->,ff02::fb,mdns,INT,1,114,114,1\n"
        "4.0,0,tcp,10.0.0.1,50000,   ->,192.0.2.1,telnet,REQ,1,74,74,1\n"
        "5.0,0,tcp,10.0.0.1,50000,   ->,192.0.2.1,no-such-thing,REQ,1,74,74,1\n"
    )
    assert flows_of(text).select("proto", "src_port", "dst_port", "state").rows() == [
        ("tcp", 50000, 22, "rejected"),
        ("icmp", 8, 0, "established"),
        ("udp", 5353, 5353, "unanswered"),
        ("tcp", 50000, 23, "unanswered"),
    ]


def test_netflow_events_that_repeat_a_flow_count_once():
    for size in (None, 1):
        events, stats = parse(log(samples.suricata) + log(samples.suricata_netflow), size)
        assert (events.connections.height, stats.unused.total()) == (1, 2)


@pytest.mark.parametrize("request_port", ["2048", "8.0"])
def test_nfdump_has_icmp_types_in_the_port_and_a_summary(request_port):
    events, stats = parse(
        f"{NFDUMP}1.5,1.5,0,{SERVER},10.0.0.1,0,0,ICMP,........,1,84,0,0\n"
        f"1.5,1.5,0,10.0.0.1,{SERVER},0,{request_port},ICMP,........,1,84,0,0\n"
        "Summary\nflows,bytes,packets,avg_bps,avg_pps,avg_bpp\n2,168,2,0,0,84\n"
    )
    flows = events.connections.select("src", "src_port", "dst_port", "state")
    assert (flows.rows(), stats.skipped) == ([("10.0.0.1", 8, 0, "established")], {})


def test_a_two_way_netflow_record_can_be_a_refusal():
    text = f"{NFDUMP}1.5,1.5,0,10.0.0.1,{SERVER},50000,22,TCP,...A.RS.,1,60,1,40\n"
    assert flows_of(text).select("packets", "sent_bytes", "state").row(0) == (2, 60, "rejected")


@pytest.mark.parametrize("prefix", ["2023-11-14T22:13:20.000Z ", "1700000000000,"])
def test_aws_rows_as_cloudwatch_exports_them(prefix):
    text = "".join(prefix + line for line in log(samples.aws).splitlines(keepends=True))
    assert flows_of(text).select("src", "bytes").rows() == [("10.0.0.1", 3700)]


def test_packetbeats_interim_flows_are_ongoing():
    flow = ECS | {"network.transport": "udp", "source.packets": 2, "source.bytes": 228}
    events, _ = parse(lines(flow | {"flow.final": False}, flow | {"flow.final": True}))
    for table in (events.ongoing, events.connections):
        assert table.select("bytes", "state").rows() == [(200, "unanswered")]
