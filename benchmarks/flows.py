"""Flow logs: accuracy on real captures, and speed.

python -m benchmarks.flows [labelled] [baseline] [others] [halves] [speed] [growth]
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import run_sections, swarmids, timed
from swarmids.detector import model_file
from swarmids.sources.records import read_dataset
from swarmids.support.threads import thread_count
from swarmids.tables.records import ReadOptions
from swarmids.traffic.model.baseline import train_baseline
from swarmids.traffic.model.records import featured_flows
from swarmids.traffic.model.training import flow_recipe, train_labelled
from swarmids.traffic.watch import Watch

FLOWS = Path(os.environ["SWARMIDS_DATA"]) / "flows"
LABELLED = sorted(FLOWS.glob("zeek/*.labeled"))
NORMALS = [path for path in LABELLED if "normal" in path.name]
QUIET = [FLOWS / "argus/normal-2013-10-21.binetflow", FLOWS / "argus/ctu-normal-7.binetflow"]
# Each file, and the host that its first incident should name.
ATTACKS = {
    "zeek/vertical-scan.json.conn.log": "192.168.1.9",
    "pcap/icmp-sweep.pcap": "192.168.1.109",
    "pcap/ddos-synflood.pcap": "10.10.10.10",
    "pcap/ssh-bruteforce.pcap": "147.32.80.40",
    "pcap/beacon-simulated.pcap": "147.32.80.37",
    "pcap/browsing-espn.pcapng": None,
    **{f"one-capture/{path.name}": "192.168.2.16" for path in sorted(FLOWS.glob("one-capture/*"))},
}
RECIPE = flow_recipe(seed=int(os.environ.get("SEED", 0)), jobs=thread_count(-1))
SCRATCH = tempfile.TemporaryDirectory(prefix="swarmids-")


def labelled():
    """Leave one labelled capture out at a time."""
    for left_out in LABELLED:
        others = [path for path in LABELLED if path != left_out]
        model = train_labelled(read_dataset(others, ReadOptions()), RECIPE).model
        print(
            f"without {short(left_out)}: detection {flagged(model, left_out, 'Malicious'):.2%}, "
            f"false alarms {flagged(model, left_out, 'Benign'):.2%}; {on_quiet_hosts(model)}"
        )


def baseline():
    """Baselines from ctu-normal-43, on every attack file."""
    for benign_only in (True, False):
        model = report_baseline(NORMALS[-1], benign_only)
        for name, host in ATTACKS.items():
            found = incidents(model, FLOWS / name)
            right = (found[0]["host"] if found else None) == host
            first = "; {class} on {host}, {flows:,} flows".format(**found[0]) if found else ""
            print(f"  {name}: {'right' if right else 'WRONG'}, {len(found)} incident(s){first}")


def others():
    """Baselines from the other two captures."""
    for path in NORMALS[:-1]:
        for benign_only in (True, False):
            model = report_baseline(path, benign_only)
            first = {name: incidents(model, FLOWS / name)[:1] for name in ATTACKS}
            wrong = [
                n
                for n, host in ATTACKS.items()
                if [i["host"] for i in first[n]] != [host][: bool(host)]
            ]
            print(f"  {len(ATTACKS) - len(wrong)} of {len(ATTACKS)} files right", *wrong)


def halves():
    """Train on the earlier half of one host's benign flows, and watch the later half."""
    for path in [*NORMALS, QUIET[0]]:
        if path in NORMALS:
            header, rows = zeek_rows(path, benign_only=True)
            order = sorted(range(len(rows)), key=lambda i: float(rows[i].split("\t")[0]))
        else:
            header, *rows = path.read_text().splitlines(keepends=True)
            order = sorted(range(len(rows)), key=rows.__getitem__)
        parts = (order[: len(rows) // 2], order[len(rows) // 2 :])
        earlier, later = (
            scratch(f"half-{number}", header + "".join(rows[i] for i in sorted(part)))
            for number, part in enumerate(parts)
        )
        model = train_baseline([earlier], ReadOptions(), RECIPE).model
        print(f"{short(path)}: {len(incidents(model, later))} incidents on the later half")


def speed():
    """The whole command on two million Zeek flows: copies of the real captures, renamed."""
    log, flows = large_log(2_000_000)
    swarmids("detect", saved_model(), NORMALS[0])  # compiles
    for form in ("eve", "csv"):
        seconds, memory, _ = swarmids("detect", saved_model(), log, "--format", form)
        print(f"file, {form}: {flows / seconds:,.0f} flows/s, {memory:.0f} MB")
    command = [sys.executable, "-m", "swarmids", "detect", saved_model(), "-", "--format", "eve"]
    with subprocess.Popen(["cat", log], stdout=subprocess.PIPE) as cat:
        seconds, _ = timed(
            lambda: subprocess.run(command, stdin=cat.stdout, capture_output=True, check=True)
        )
    print(f"standard input: {flows / seconds:,.0f} flows/s")


def growth():
    """Time and memory under a spoofed flood and a scan, as they grow."""
    for kind in ("flood", "scan"):
        for flows in (250_000, 1_000_000, 2_000_000):
            log = attack_log(kind, flows)
            seconds, memory, output = swarmids("detect", saved_model(), log, "--json")
            count = len(json.loads(output)["incidents"])
            print(f"{kind}, {flows:,} flows: {seconds:.1f} s, {memory:.0f} MB, {count} incident(s)")


def report_baseline(path, benign_only):
    header, rows = zeek_rows(path, benign_only)
    model = train_baseline([scratch("site", header + "".join(rows))], ReadOptions(), RECIPE).model
    rates = (f"{short(p)} {flagged(model, p, 'Benign'):.2%}" for p in NORMALS if p != path)
    print(
        f"{short(path)}, {'benign rows' if benign_only else 'whole log'}: "
        f"{model.card['screening']['flows_left_out']:,} flows screened out; "
        f"benign flows flagged: {', '.join(rates)}; {on_quiet_hosts(model)}"
    )
    return model


def on_quiet_hosts(model):
    return ", ".join(
        f"{short(path)} {flagged(model, path):.2%} ({len(incidents(model, path))} incidents)"
        for path in QUIET
    )


@cache
def flows_of(path):
    return pl.concat(featured_flows([path]))


def flagged(model, path, label=None):
    flows = flows_of(path).filter(pl.col("label") == label) if label else flows_of(path)
    return model.judge(flows).flagged.mean()


def incidents(model, path):
    return [alert["incident"] for alerts in Watch(model, [path]).alerts() for alert in alerts]


def zeek_rows(path, benign_only):
    """The log's header and rows, without their labels."""
    lines = [line.split("\t") for line in path.read_text().splitlines()]
    header = next(cells for cells in lines if cells[0] == "#fields")
    rows = [c for c in lines if c[0][0] != "#" and (c[-2] == "Benign" or not benign_only)]
    return "\t".join(header[:-2]) + "\n", ["\t".join(cells[:-2]) + "\n" for cells in rows]


@cache
def saved_model():
    path = Path(SCRATCH.name, "site.swarmids")
    model_file.save(train_baseline([NORMALS[-1]], ReadOptions(), RECIPE).model, path)
    return path


def large_log(flows):
    header, rows = zeek_rows(NORMALS[0], benign_only=False)
    rows += [row for path in NORMALS[1:] for row in zeek_rows(path, benign_only=False)[1]]
    table = pl.read_csv(
        "".join([header.removeprefix("#fields\t"), *rows]).encode(),
        separator="\t",
        infer_schema=False,
    )
    copies = pl.concat(
        table.with_columns(
            pl.col("ts").cast(pl.Float64) + 37 * copy,
            pl.col("id.orig_h", "id.resp_h").str.replace(r"^\d+", str(copy + 1)),
        )
        for copy in range(flows // len(table) + 1)
    )
    return zeek_file("large", header, copies.sort("ts").head(flows)), flows


def attack_log(kind, flows):
    number = pl.int_range(flows, eager=True)
    spread = pl.Series(np.random.default_rng(0).integers(1 << 24, size=flows))
    many = pl.select(pl.format("10.{}.{}.{}", spread // 65536, spread // 256 % 256, spread % 256))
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
    return zeek_file(kind, "\t".join(["#fields", *columns]) + "\n", pl.DataFrame(columns))


def zeek_file(name, header, table):
    path = scratch(name, header)
    with path.open("ab") as file:
        table.write_csv(file, include_header=False, separator="\t", float_precision=6)
    return path


def scratch(name, text):
    path = Path(SCRATCH.name, name)
    path.write_text(text)
    return path


def short(path):
    return path.name.split(".")[0]


if __name__ == "__main__":
    run_sections(labelled, baseline, others, halves, speed, growth)
