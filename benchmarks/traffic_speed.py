"""`detect` on traffic: its speed and memory, beside Polars only reading the same file.

python -m benchmarks.traffic_speed [zeek] [small] [office] [sensors] [growth] [junk]
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import process, run_sections, swarmids, timed
from swarmids.traffic.simulator import simulate_office, write_zeek

DATA = Path(os.environ["SWARMIDS_DATA"])
REAL = sorted(DATA.glob("flows/zeek/ctu-normal-*.labeled"))
SCRATCH = tempfile.TemporaryDirectory(prefix="swarmids-")
FLOWS = 2_000_000
_READ = """import sys, polars as pl
pl.read_csv(sys.argv[1], separator="\\t", comment_prefix="#", has_header=False, null_values="-",
            infer_schema_length=10_000)"""
_POLARS = "import sys, polars as pl; pl.{}(sys.argv[1], infer_schema_length=10_000, {})"
_CSV = {"Polars": _POLARS.format("read_csv", "truncate_ragged_lines=True")}
_SPACED = {"Polars": _POLARS.format("read_csv", "separator=' ', has_header=False")}
_ARRAY = {"Polars": _POLARS.format("read_json", "")}
_LINES = {"Polars": _POLARS.format("read_ndjson", "")}
_PANDAS = {
    "pandas": "import sys, pandas as pd; "
    "sum(map(len, pd.read_json(sys.argv[1], lines=True, chunksize=100_000)))"
}
ZEEK_JSON = Path(SCRATCH.name, "conn.json")
# A title, the sample, the megabytes that it is repeated to, and the programs that read it.
SENSORS = (
    ("Zeek's JSON", ZEEK_JSON, 400, _LINES | _PANDAS),
    ("Zeek's JSON, all scans", DATA / "flows/zeek/vertical-scan.json.conn.log", 200, _LINES),
    ("Suricata", DATA / "flows/suricata/mixed-events.eve.json", 400, _LINES | _PANDAS),
    ("Argus", DATA / "flows/argus/ctu-normal-7.binetflow", 150, _CSV),
    ("AWS VPC", DATA / "flow-formats/aws-vpc-default.log", 150, _SPACED),
    ("nfdump's CSV", DATA / "flow-formats/nfdump-1.7.1.csv", 300, _CSV),
    ("nfdump's JSON", DATA / "flow-formats/nfdump-1.7.1.json", 300, _ARRAY),
    ("goflow2", DATA / "flow-formats/goflow2.ndjson", 400, _LINES),
    ("Elastic", DATA / "flow-formats/ecs-zeek-connection.json", 400, _ARRAY),
)


def zeek():
    """Two million flows: copies of three real captures, each moved to a network of its own."""
    header, table = real_flows()
    log = written("large.log", header, table)
    swarmids("detect", REAL[0])  # compiles
    reading = min(process(sys.executable, "-c", _READ, log)[0] for _ in range(3))
    print(f"Polars reads the file in {reading:.2f} s")
    for form in ("eve", "csv"):
        seconds, memory, _ = min(swarmids("detect", log, "--format", form) for _ in range(3))
        print(f"file, {form}: {FLOWS / seconds:,.0f} flows/s, {seconds / reading:.1f} times as "
              f"long as Polars, {memory:.0f} MB")  # fmt: skip
    command = [sys.executable, "-m", "swarmids", "detect", "-", "--format", "eve"]
    with subprocess.Popen(["cat", log], stdout=subprocess.PIPE) as cat:
        seconds, _ = timed(
            lambda: subprocess.run(command, stdin=cat.stdout, capture_output=True, check=True)
        )
    print(f"standard input: {FLOWS / seconds:,.0f} flows/s")
    part = table.head(400_000)
    for number, rows in enumerate(part.iter_slices(500)):
        written(f"pieces/conn.{number:03}.log", header, rows)
    one, many = (
        min(swarmids("detect", path, "--json")[0] for _ in range(2))
        for path in (written("one.log", header, part), log.with_name("pieces"))
    )
    print(f"800 small files: {many / one:.1f} times as long as one file of the same rows")


def small():
    """A log of a few thousand flows, where starting is all."""
    swarmids("detect", REAL[0])
    print(f"{REAL[0].name}: {min(swarmids('detect', REAL[0])[0] for _ in range(5)):.2f} s")
    case = DATA / "traffic/c2-numinon"
    print(f"{case.name}, with names: {min(swarmids('detect', case)[0] for _ in range(5)):.2f} s")


def office():
    """A simulated day of 500 hosts, with its DNS, TLS and HTTP logs."""
    folder = Path(SCRATCH.name, "office")
    write_zeek(events := simulate_office(), folder)
    seconds, memory, _ = min(swarmids("detect", folder, "--json") for _ in range(2))
    print(f"{len(events):,} events: {len(events) / seconds:,.0f} a second, {memory:.0f} MB")


def sensors():
    """Each sensor's real sample, repeated on other networks, beside merely reading the file."""
    write_zeek_json(REAL[-1], ZEEK_JSON)
    for title, sample, megabytes, peers in SENSORS:
        path = repeated(sample, megabytes)
        swarmids("detect", sample)  # compiles
        seconds, memory, output = min(swarmids("detect", path, "--json") for _ in range(2))
        events = sum(json.loads(output)["read"]["events"].values())
        ratios = (
            f"{seconds / process(sys.executable, '-c', program, path)[0]:.1f} times as long as "
            f"{peer}"
            for peer, program in peers.items()
        )
        print(f"{title}, {megabytes} MB: {seconds:.1f} s, {events / seconds:,.0f} events/s, "
              f"{memory:.0f} MB of memory; {', '.join(ratios)}", flush=True)  # fmt: skip
        path.unlink()


def growth():
    """Time and memory under a spoofed flood and a scan, and on real flows, as they grow."""
    for kind in ("flood", "scan", "real"):
        for flows in (FLOWS, 10 * FLOWS):
            log = long_real_log(flows) if kind == "real" else attack_log(kind, flows)
            seconds, memory, output = swarmids("detect", log, "--json")
            count = len(json.loads(output)["incidents"])
            print(f"{kind}, {flows:,} flows: {seconds:.1f} s, {memory:.0f} MB, {count:,} incidents")
            log.unlink()


def junk():
    """A real log, and then 8 MB of short lines that are no rows."""
    log = Path(SCRATCH.name, "junk.log")
    log.write_bytes(REAL[0].read_bytes() + b"x\n" * 4_000_000)
    script = f"{sys.executable} -m swarmids detect {log} 2>/dev/null; true"  # it exits with 2
    seconds, memory, _ = process("sh", "-c", script)
    print(f"8 MB of junk: {seconds:.1f} s, {memory:.0f} MB")


@cache
def real_flows():
    lines = [line.split("\t")[:-2] for path in REAL for line in path.read_text().splitlines()]
    names = next(cells for cells in lines if cells[:1] == ["#fields"])[1:]
    rows = [cells for cells in lines if cells and not cells[0].startswith("#")]
    table = pl.DataFrame(rows, schema=names, orient="row")
    copies = pl.concat(
        table.with_columns(
            pl.col("ts").cast(pl.Float64) + 37 * copy,
            pl.col("id.orig_h", "id.resp_h").str.replace(r"^\d+", str(copy + 1)),
        )
        for copy in range(FLOWS // len(table) + 1)
    )
    return "\t".join(["#fields", *names]) + "\n", copies.sort("ts").head(FLOWS)


def write_zeek_json(log, path):
    """A tab-separated log as Zeek would write it in JSON, which leaves out unset fields."""
    rows = [line.split("\t")[:-2] for line in log.read_text().splitlines()]  # less the labels
    names, types = (
        next(cells[1:] for cells in rows if cells[:1] == [line]) for line in ("#fields", "#types")
    )
    convert = {"time": float, "interval": float, "port": int, "count": int, "bool": "T".__eq__}
    with path.open("w") as file:
        for cells in rows:
            if cells and not cells[0].startswith("#"):
                fields = zip(names, types, cells, strict=True)
                record = {n: convert.get(t, str)(cell) for n, t, cell in fields if cell != "-"}
                print(json.dumps(record, separators=(",", ":")), file=file)


def repeated(sample, megabytes):
    """Copies of the sample in one file, each with other first halves to its IPv4 addresses."""
    head, body, between, tail = "", sample.read_text(), "", ""
    if body.startswith("["):
        head, body, between, tail = "[\n", body.strip("[]\n"), ",\n", "\n]\n"
    elif sample.suffix in (".csv", ".binetflow"):
        head, *rows = body.partition("Summary\n")[0].splitlines(keepends=True)
        body = "".join(rows)
    around_networks = re.split(r"\b\d{1,3}\.\d{1,3}(?=\.\d{1,3}\.\d{1,3}\b)", body)
    path = Path(SCRATCH.name, f"repeated.{sample.name}")
    with path.open("w") as file:
        copy = 0
        while file.tell() < megabytes * 1e6:
            network = f"{11 + copy // 256 % 200}.{copy % 256}"
            file.write((between if copy else head) + network.join(around_networks))
            copy += 1
        file.write(tail)
    return path


def long_real_log(flows):
    header, table = real_flows()
    span = table["ts"].max() - table["ts"].min()
    later = (table.with_columns(pl.col("ts") + turn * span) for turn in range(flows // FLOWS))
    return written("long.log", header, *later)


def attack_log(kind, flows):
    number = pl.int_range(flows, eager=True)
    spread = pl.Series(np.random.default_rng(0).integers(11 << 24, 100 << 24, size=flows))
    many = pl.select(pl.format("{}.{}.{}.{}", *(spread // 256**k % 256 for k in (3, 2, 1, 0))))
    one, many = "192.0.2.1", many.to_series()
    columns = {
        "ts": 1.7e9 + number / 5000,
        "id.orig_h": many if kind == "flood" else one,
        "id.orig_p": 1024 + number % 60000,
        "id.resp_h": one if kind == "flood" else many,
        "id.resp_p": 23,
        "proto": "tcp",
        "conn_state": "S0",
        **{"orig_pkts": 1, "orig_ip_bytes": 40, "resp_pkts": 0, "resp_ip_bytes": 0},
    }
    return written(f"{kind}.log", "\t".join(["#fields", *columns]) + "\n", pl.DataFrame(columns))


def written(name, header, *tables):
    path = Path(SCRATCH.name, name)
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.write(header.encode())
        file.flush()
        for table in tables:
            table.write_csv(file, include_header=False, separator="\t", float_precision=6)
    return path


if __name__ == "__main__":
    run_sections(zeek, small, office, sensors, growth, junk)
