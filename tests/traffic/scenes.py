"""Made-up traffic as rows of Zeek's JSON logs, and what the pipeline finds in it."""

import json

import numpy as np
import polars as pl

from swarmids.traffic.analyzers.registry import analyzers
from swarmids.traffic.findings import ranked
from swarmids.traffic.monitor.pipeline import Pipeline
from tests.flow_logs import parse

EPOCH = 1_799_971_200  # a midnight
PC, SERVER, OUTSIDE, STRANGER = "10.0.0.5", "10.0.0.80", "198.51.100.7", "203.0.113.9"
SYN = {"state": "S0", "sent": 44, "received": 0, "packets": (1, 0), "duration": 0}


def _ends(path, at, src, dst, port, src_port):
    src_port = 32768 + int(at * 977) % 28000 if src_port is None else src_port
    return {
        "_path": path,
        "ts": EPOCH + float(at),
        "uid": f"C{src}-{dst}-{port}-{at:.4f}",
        "id.orig_h": src,
        "id.orig_p": int(src_port),
        "id.resp_h": dst,
        "id.resp_p": int(port),
    }


def conn(
    at, src=PC, dst=OUTSIDE, port=443, *, proto="tcp", state="SF", sent=900, received=2000,
    packets=(7, 6), duration=0.2, src_port=None,
):  # fmt: skip
    return _ends("conn", at, src, dst, port, src_port) | {
        "proto": proto,
        "duration": duration,
        "conn_state": state,
        "orig_pkts": packets[0],
        "orig_ip_bytes": int(sent),
        "resp_pkts": packets[1],
        "resp_ip_bytes": int(received),
    }


def ping(at, src, dst, *, echoes=1, sent=84, received=84):
    packets = (echoes, echoes * bool(received))
    sizes = {"sent": sent, "received": received, "packets": packets}
    return conn(at, src, dst, 0, proto="icmp", state="OTH", src_port=8, **sizes)


def query(at, name, src=PC, *, dst="10.0.0.2", kind="A", rcode="NOERROR", answers=()):
    fields = {"query": name, "qtype_name": kind, "rcode_name": rcode, "answers": list(answers)}
    return _ends("dns", at, src, dst, 53, None) | {"proto": "udp", "trans_id": 1} | fields


def tls(at, name, src=PC, dst=OUTSIDE, port=443, **more):
    return _ends("ssl", at, src, dst, port, None) | {"server_name": name, "resumed": False} | more


def http(at, name, src=PC, dst=OUTSIDE, port=80, method="GET"):
    fields = {"trans_depth": 1, "method": method, "host": name, "user_agent": "Mozilla/5.0"}
    return _ends("http", at, src, dst, port, None) | fields


def timer(count, period, jitter=0.0, begin=1.0, seed=0):
    gaps = period * (1 + jitter * np.random.default_rng(seed).uniform(-1, 1, count))
    return begin + gaps.cumsum()


def letters(count, length, seed=0):
    rng = np.random.default_rng(seed)
    return ["".join(rng.choice(list("abcdefghijklmnop"), length)) for _ in range(count)]


def scan(ports=60, at=0.0, src=STRANGER, dst=SERVER, gap=0.05):
    return [conn(at + i * gap, src, dst, 1 + i, **SYN) for i in range(ports)]


def slow_beacon(count=60, period=300, src=PC, dst=OUTSIDE):
    return [conn(at, src, dst, 4711) for at in timer(count, period, 0.2)]


def text_of(rows, in_order=True):
    """Names come before the connections that began with them, as a sensor writes them."""
    if in_order:
        rows = sorted(rows, key=lambda row: (row["ts"], row["_path"] == "conn"))
    return "".join(json.dumps(row) + "\n" for row in rows)


def events_of(rows, in_order=True):
    events = parse(text_of(rows, in_order))[0]
    every = np.sort(np.concatenate([table["order"].to_numpy() for _, table in events.items()]))
    return events.map(lambda t: t.with_columns(order=np.searchsorted(every, t["order"].to_numpy())))


def between(events, first, end):
    return events.map(lambda table: table.filter(pl.col("order").is_between(first, end - 1)))


def found(rows, in_order=True, only=None, **options):
    """The ranked findings; with `live`, their alerts in the order in which they fell due."""
    pipeline = Pipeline(only or analyzers(), **options)
    pipeline.add(events_of(rows, in_order))
    pipeline.tracker.end_all()
    due = pipeline.tracker.take_due()
    return due if options.get("live") else ranked(due)


def incidents(rows, **options):
    return [(each.kind, each.host) for each in found(rows, **options) if each.is_incident]
