import gzip
import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from swarmids.support.errors import InputError
from swarmids.traffic.inputs.files import flow_files, is_flow_log, read_flows
from tests.flow_logs import FIELDS, HEADER, PROBE, flows_of, port_scan, row

ARGUS = """\
StartTime,Dur,Proto,SrcAddr,Sport,Dir,DstAddr,Dport,State,TotPkts,TotBytes,SrcBytes,Label
2023/11/14 22:13:00.000000,0.5,man,0,0,,0,0,STA,0,0,0,
2023/11/14 22:13:20.000000,1.500000,tcp,10.0.0.1,50000,   ->,192.0.2.1,443,FSPA_FSPA,10,3840,784,
2023/11/14 22:13:21.250000,0.000000,6,10.0.0.1,50000,   ->,192.0.2.1,0x0016,S_RA,2,128,74,
2023/11/14 22:13:22.000000,0.100000,icmp,10.0.0.1,0x0008,  <->,192.0.2.1,0x2d34,ECO,2,196,98,
2023/11/14 22:13:23.000000,0.000000,udp,fe80::1,5353,   ->,ff02::fb,5353,INT,1,114,114,
2023/11/14 22:13:24.000000,0.000000,tcp,10.0.0.1,50000,   ->,192.0.2.1,23,REQ,1,74,74,
"""
EVE = {
    "timestamp": "2023-11-15T09:00:00.000000+0100",
    "event_type": "flow",
    "flow_id": 77,
    **{"src_ip": "10.0.0.1", "src_port": 50000, "dest_ip": "192.0.2.1", "dest_port": 443},
    "proto": "TCP",
    "flow": {
        **{"pkts_toserver": 6, "pkts_toclient": 4, "bytes_toserver": 784, "bytes_toclient": 3056},
        **{"start": "2023-11-14T23:13:20.000000+0100", "end": "2023-11-14T23:13:21.500000+0100"},
        "age": 1,
    },
    "tcp": {"tcp_flags_ts": "1b", "tcp_flags_tc": "1b"},
}
COMMON = ("start", "duration", "src", "src_port", "dst", "dst_port", "proto", "packets", "bytes")


def read(path):
    return pl.concat(read_flows(path))


@pytest.mark.parametrize(
    "text",
    [
        HEADER + row(),
        (HEADER + row()).replace("\n", "\r\n"),
        HEADER.replace("#fields", "#fields\t_node") + "worker\t" + row().rstrip(),
        "\ufeff" + ",".join(FIELDS) + "\n" + row().replace("\t", ","),
        json.dumps(FIELDS),
        json.dumps(FIELDS | {"ts": "2023-11-14T22:13:20.000000Z"}),
        json.dumps(FIELDS | {"ts": 1_700_000_000_000}),
        json.dumps(EVE | {"event_type": "dns"}) + "\n" + json.dumps(EVE),
        ARGUS,
    ],
)
def test_every_sensor_gives_the_same_record(text):
    flow = flows_of(text).select(*COMMON, "state").row(0)
    assert flow == (1.7e9, 1.5, "10.0.0.1", 50000, "192.0.2.1", 443, "tcp", 10, 3700, "closed")


def test_argus_states_and_ports():
    assert flows_of(ARGUS).select("proto", "src_port", "dst_port", "state").rows()[1:] == [
        ("tcp", 50000, 22, "rejected"),
        ("icmp", 8, 0, "established"),
        ("udp", 5353, 5353, "unanswered"),
        ("tcp", 50000, 23, "unanswered"),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress(ARGUS.encode()),
        ARGUS.encode("utf-16"),
        ARGUS.replace("\n", "\r").encode(),
        ("Flows of Tuesday\n\n" + ARGUS + ",,,,\n").encode(),
        ARGUS.replace(",", ";").replace("1.500000", "1,500000").encode(),
        ARGUS.replace("/", "-").replace("SrcAddr", " SRCADDR").encode(),
        ('"' + ARGUS.replace(",", '","').replace("\n", '"\n"')[:-1]).encode(),
    ],
)
def test_argus_as_people_save_it(tmp_path, saved):
    (tmp_path / "flows").write_bytes(saved)
    assert is_flow_log(tmp_path / "flows")
    assert_frame_equal(read(tmp_path / "flows"), flows_of(ARGUS))


def test_a_row_with_a_cell_too_many_is_not_misread(caplog):
    assert len(flows_of(ARGUS.replace("10,3840,784,", '10,"3,840",784,Normal'))) == 4
    assert "skipped 1 bad row" in caplog.text


def test_unset_counts_are_missing_and_not_zero():
    flow = flows_of(HEADER + row(orig_pkts="-", orig_ip_bytes="-")).row(0, named=True)
    assert flow["packets"] is None
    assert flow["bytes"] is None


def test_a_later_header_may_change_the_columns():
    second = HEADER.replace("#fields", "#fields\textra") + "x\t" + row(5)
    text = HEADER + row() + "#close\t2023\n" + second
    for size in (None, 97):
        assert flows_of(text, size)["start"].to_list() == [1.7e9, 1.7e9 + 5]


@pytest.mark.parametrize(
    "bad",
    [
        b"nonsense\n",
        b"\x00\xff\xfe\n",
        row()[:40].encode() + b"\n",
        (row()[:40] + row()).encode(),
        row(ts="soon").encode(),
        row(ts="nan").encode(),
        row(orig_pkts="many").encode(),
        row(port=70000).encode(),
    ],
)
def test_a_bad_row_costs_only_itself(caplog, bad):
    flows = flows_of((HEADER + row() + row(1)).encode() + bad + row(2).encode())
    assert len(flows) == 3
    assert "skipped 1 bad row" in caplog.text
    assert "line 5" in caplog.text


@pytest.mark.parametrize("event", [FIELDS, EVE])
@pytest.mark.parametrize("bad", [b'{"ts": 17', b"[1]", b"12", b'{"a": "\xff"}', b"{}", b"\x00"])
def test_a_bad_json_line_costs_only_itself(caplog, event, bad):
    line = json.dumps(event).encode()
    assert len(flows_of(b"\n".join([line, bad, b"", line]))) == 2
    assert "skipped 1 bad row" in caplog.text


def test_a_huge_number_in_an_unread_field_costs_nothing():
    text = f"{json.dumps(EVE | {'other': 10**40, 'flow_id': 2**63 + 1})}\n"
    assert flows_of(text).select("flow_id", "bytes").rows() == [(str(2**63 + 1), 3700)]


def test_pieces_of_any_size_give_the_same_flows():
    text = HEADER + port_scan(ports=5)
    assert_frame_equal(flows_of(text, 7), flows_of(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER.replace("conn_state", "query") + row(), "lacks fields .* conn_state"),
        (ARGUS.replace("TotPkts", "Other"), "lacks fields .* TotPkts"),
        (ARGUS.replace("2023/11/14", "11/12/2023"), "line 3 .* year first"),
        (row(**PROBE), "is not a flow log"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        flows_of(text)


def test_only_a_folders_flow_logs_are_read(tmp_path):
    (tmp_path / "conn.log").write_text(HEADER + row())
    (tmp_path / "dns.log").write_text("#fields\tts\tuid\tid.orig_h\tquery\n")
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    assert flow_files([tmp_path]) == [tmp_path / "conn.log"]
    assert not is_flow_log(tmp_path / "table.csv")


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("zeek/iot23-34-1.conn.log.labeled", 23145),
        ("zeek/rotated.conn.log.gz", 1765),
        ("zeek/vertical-scan.json.conn.log", 50),
        ("suricata/mixed-events.eve.json", 3512),
        ("argus/netflowlabeler-tabs.binetflow", 6724),
        ("argus/normal-2013-10-21.binetflow", 2398),
        ("argus/slips-test3.binetflow", 89),
    ],
)
def test_real_logs_are_read_whole(real, caplog, name, rows):
    assert len(read(real(f"flows/{name}"))) == rows
    assert not caplog.text


def test_sensors_agree_on_one_capture(real):
    seen = []
    for name in ("zeek.conn.log", "suricata.eve.json", "argus.csv", "capture.pcap"):
        flows = read(real(f"flows/one-capture/{name}"))
        telnet = flows.filter(dst_port=23)
        seen.append(set(telnet["dst"]))
        # Suricata counts two more packets than the others.
        assert telnet["bytes"].sum() == (15476 if "suricata" in name else 15300)
        assert len(flows.filter(proto="icmp", src_port=8)) == 1
    assert seen[1:] == seen[:-1]


@pytest.mark.parametrize("name", ["ssh-bruteforce.pcap", "browsing-espn.pcapng"])
def test_a_truncated_capture_is_reported(real, tmp_path, caplog, name):
    (tmp_path / name).write_bytes(real(f"flows/pcap/{name}").read_bytes()[:100_001])
    assert len(read(tmp_path / name))
    assert "truncated" in caplog.text
