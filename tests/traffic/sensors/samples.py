"""One made-up connection, as each registered sensor writes it.

It starts at 1,700,000,000 + `at` and lasts 2 s. The client sends 6 packets with 700 IP bytes, and
the server 4 with 3,000. Each writer gives a header and the connection's records.
"""

import json
from datetime import UTC, datetime

from tests.flow_logs import FIELDS, HEADER, row

START = 1_700_000_000
SERVER = "192.0.2.1"
ARGUS = (
    "StartTime,Dur,Proto,SrcAddr,Sport,Dir,DstAddr,Dport,State,TotPkts,TotBytes,SrcBytes,SrcPkts\n"
)
NFDUMP = "ts,te,td,sa,da,sp,dp,pr,flg,ipkt,ibyt,opkt,obyt\n"


def date(at, spelling="%Y-%m-%dT%H:%M:%S.%f+0000"):
    return datetime.fromtimestamp(START + at, UTC).strftime(spelling)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def nested(dotted):
    document = {}
    for name, value in dotted.items():
        *parents, last = name.split(".")
        inner = document
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[last] = value
    return document


def directions(src):
    """The server's comes first, as it may from an exporter."""
    return (SERVER, 443, src, 50000, 4, 3000), (src, 50000, SERVER, 443, 6, 700)


def zeek(at, src):
    return HEADER, row(at, src, duration=2)


def zeek_record(at=0, src="10.0.0.1"):
    return FIELDS | {"ts": START + at, "id.orig_h": src, "duration": 2}


def eve(event_type, at=0, src="10.0.0.1", **more):
    ends = {"src_ip": src, "src_port": 50000, "dest_ip": SERVER, "dest_port": 443, "proto": "TCP"}
    return {"timestamp": date(at), "event_type": event_type, "flow_id": 77 + at, **ends, **more}


def suricata(at, src):
    flow = {"pkts_toserver": 6, "pkts_toclient": 4, "bytes_toserver": 784, "bytes_toclient": 3056}
    flow |= {"start": date(at), "end": date(at + 2)}
    flags = {"tcp_flags_ts": "1b", "tcp_flags_tc": "1b"}
    return "", lines(eve("flow", at, src, flow=flow, tcp=flags, timestamp=date(at + 60)))


def suricata_netflow(at, src):
    return "", lines(
        *(
            eve("netflow", at, one, src_port=port, dest_ip=other, dest_port=to)
            | {"tcp": {"tcp_flags": "1b"}}
            | {
                "netflow": {
                    "pkts": n,
                    "bytes": size + 14 * n,
                    "start": date(at),
                    "end": date(at + 2),
                }
            }
            for one, port, other, to, n, size in directions(src)
        )
    )


def argus(at, src):
    start = date(at, "%Y/%m/%d %H:%M:%S.%f")
    return ARGUS, f"{start},2.0,tcp,{src},50000,   ->,{SERVER},443,FSPA_FSPA,10,3840,784,6\n"


def nfdump(at, src):
    start, end = (date(time, "%Y-%m-%d %H:%M:%S") for time in (at, at + 2))
    return NFDUMP, "".join(
        f"{start},{end},2.000,{one},{other},{port},{to},TCP,...AP.SF,{n},{size},0,0\n"
        for one, port, other, to, n, size in directions(src)
    )


def nfdump_short(at, src):
    start = date(at, "%Y-%m-%d %H:%M:%S.000")
    return (
        "firstSeen,duration,proto,srcAddr,srcPort,dstAddr,dstPort,packets,bytes,flows\n",
        "".join(
            f"{start},2.000,6,{one},{port},{other},{to},{n},{size},1\n"
            for one, port, other, to, n, size in directions(src)
        ),
    )


def nfdump_json(at, src):
    first, last = (date(time, "%Y-%m-%dT%H:%M:%S.000") for time in (at, at + 2))
    records = (
        {"first": first, "last": last, "proto": 6, "tcp_flags": "...AP.SF", "label": "<none>"}
        | {"src4_addr": one, "src_port": port, "dst4_addr": other, "dst_port": to}
        | {"in_packets": n, "in_bytes": size}
        for one, port, other, to, n, size in directions(src)
    )
    return "[\n", "".join(json.dumps(record, indent="\t") + ",\n" for record in records)


def goflow2(at, src):
    start = (START + at) * 10**9
    return "", lines(
        *(
            {"time_flow_start_ns": start, "time_flow_end_ns": start + 2 * 10**9, "proto": "TCP"}
            | {"src_addr": one, "src_port": port, "dst_addr": other, "dst_port": to}
            | {"packets": n, "bytes": size, "tcp_flags": 27, "icmp_type": 0}
            for one, port, other, to, n, size in directions(src)
        )
    )


def aws(at, src):
    return "", "".join(
        f"2 123456789012 eni-0a1 {one} {other} {port} {to} 6 {n} {size} "
        f"{START + at} {START + at + 2} ACCEPT OK\n"
        for one, port, other, to, n, size in directions(src)
    )


def aws_custom(at, src):
    header = (
        "start end srcaddr dstaddr pkt-srcaddr srcport dstport protocol bytes packets tcp-flags"
    )
    return header + "\n", "".join(
        f"{START + at} {START + at + 2} 10.9.9.9 {other} {one} {port} {to} 6 {size} {n} "
        f"{19 if port == 443 else 3}\n"
        for one, port, other, to, n, size in directions(src)
    )


def ecs_document(at=0, src="10.0.0.1"):
    return {
        **{"@timestamp": date(at, "%Y-%m-%dT%H:%M:%S.000Z"), "event.duration": 2 * 10**9},
        **{"source.ip": src, "source.port": 50000, "source.packets": 6, "source.bytes": 700},
        **{"destination.ip": SERVER, "destination.port": 443, "network.transport": "tcp"},
        **{"destination.packets": 4, "destination.bytes": 3000, "zeek.connection.state": "SF"},
    }


def ecs_netflow(at, src):
    documents = (
        {"@timestamp": date(at + 60), "event.start": date(at), "event.end": date(at + 2)}
        | {"event.dataset": "netflow.log", "network.iana_number": "6"}
        | {"source.ip": one, "source.port": port, "destination.ip": other, "destination.port": to}
        | {"source.packets": n, "source.bytes": size, "netflow.tcp_control_bits": 27}
        for one, port, other, to, n, size in directions(src)
    )
    return "", lines(*map(nested, documents))


WRITERS = {
    "zeek": {
        "tsv": zeek,
        "json": lambda at, src: ("", lines(zeek_record(at, src))),
        "csv": lambda at, src: (",".join(FIELDS) + "\n", zeek(at, src)[1].replace("\t", ",")),
    },
    "suricata": {"flow": suricata, "netflow": suricata_netflow},
    "argus": {"csv": argus},
    "nfdump": {"csv": nfdump, "short csv": nfdump_short, "json": nfdump_json},
    "goflow2": {"json": goflow2},
    "aws": {"default": aws, "custom": aws_custom},
    "ecs": {"zeek": lambda at, src: ("", lines(ecs_document(at, src))), "netflow": ecs_netflow},
}


def log(write, count=1, src="10.0.0.1", first=0):
    """A log with a connection every 100 s."""
    parts = [write(100 * number, src) for number in range(first, first + count)]
    return parts[0][0] + "".join(records for _, records in parts)
