"""Small Zeek logs, written for the tests."""

import numpy as np

from swarmids.traffic.events import Events
from swarmids.traffic.input_stats import InputStats
from swarmids.traffic.model.features import Extractor
from swarmids.traffic.sensors.logs import LogParser

FIELDS = {
    "ts": 1_700_000_000.0,
    "uid": "C0",
    "id.orig_h": "10.0.0.1",
    "id.orig_p": 50000,
    "id.resp_h": "192.0.2.1",
    "id.resp_p": 443,
    "proto": "tcp",
    "duration": 1.5,
    "conn_state": "SF",
    "orig_pkts": 6,
    "orig_ip_bytes": 700,
    "resp_pkts": 4,
    "resp_ip_bytes": 3000,
}
HEADER = "#separator \\x09\n#fields\t" + "\t".join(FIELDS) + "\n"
PROBE = {"conn_state": "S0", "duration": "-", "orig_pkts": 1, "orig_ip_bytes": 44}
PROBE |= {"resp_pkts": 0, "resp_ip_bytes": 0}


def row(at=0.0, src="10.0.0.1", dst="192.0.2.1", port=443, **more):
    ends = {"ts": FIELDS["ts"] + at, "id.orig_h": src, "id.resp_h": dst, "id.resp_p": port}
    return "\t".join(map(str, (FIELDS | ends | more).values())) + "\n"


def port_scan(src="203.0.113.9", dst="10.0.0.7", ports=60, at=0.0, gap=0.05):
    return "".join(
        row(at + i * gap, src, dst, 1000 + i, uid=f"Cscan{i}", **PROBE) for i in range(ports)
    )


def queries(count=3000):
    """An application's connections to its database."""
    rng = np.random.default_rng(0)
    starts, sizes = rng.exponential(0.5, count).cumsum(), rng.lognormal(7.6, 0.4, count)
    return "".join(
        row(at, port=5432, duration=0.02, resp_ip_bytes=int(size))
        for at, size in zip(starts, sizes, strict=True)
    )


def parse(text, lines=None, name="the log", **options):
    """The events and the account of a log that arrives in blocks of so many lines."""
    data = text if isinstance(text, bytes) else text.encode()
    every = data.splitlines(keepends=True)
    starts = range(0, len(every), lines) if lines else ()
    blocks = [b"".join(every[at : at + lines]) for at in starts] or [data]
    parser = LogParser(InputStats(name), **options)
    return Events.concat([*map(parser.parse, blocks), parser.finish()]), parser.stats


def flows_of(text, lines=None, **options):
    return parse(text, lines, **options)[0].connections


def featured(rows):
    return Extractor()(flows_of(HEADER + rows))
