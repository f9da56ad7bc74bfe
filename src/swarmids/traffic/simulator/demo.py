"""A simulated working day on a small network, as a labelled Zeek conn.log."""

from pathlib import Path

import numpy as np
import polars as pl

from swarmids.support.output import written_whole
from swarmids.tables.records import NORMAL
from swarmids.traffic.sensors.zeek import TCP_STATES
from swarmids.traffic.simulator.attacks import ATTACKS
from swarmids.traffic.simulator.ordinary import ordinary_host
from swarmids.traffic.simulator.traffic import Traffic, as_frame

_OPENING = 1_767_600_000  # 5 January 2026, 08:00 UTC
_HOURS, _HOSTS = 8, 5
# With fewer rounds, a search tells each attack by its packet size and not by what it does.
_ATTACK_HOURS = (0.3, 1.3, 2.3, 3.3, 4.3, 5.3, 7.3)  # the last falls in the part that is held out
_LONGEST_ATTACK, _ATTACK_SECONDS = 300, 1200  # flows, and about the longest that they take


def write_demo_log(path: str | Path, seed: int) -> None:
    """Write some tens of thousands of simulated flows, with each attack in several rounds."""
    with written_whole(path) as file:
        file.write(zeek_log(simulate_day(seed)))


def simulate_day(seed: int) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    hosts = [(10 << 24) + 10 + number for number in range(_HOSTS)]
    parts = [
        (NORMAL, ordinary_host(rng, host, 3600, _OPENING + 3600 * hour + rng.uniform(-900, 900)))
        for hour in range(_HOURS)
        for host in hosts
    ]
    for number, (name, attack) in enumerate(ATTACKS.items()):
        for hour in _ATTACK_HOURS:
            # So few attacks can teach only if their tools recur: pace, size and hosts change.
            tool = Traffic(np.random.default_rng([seed, number]))
            insider, victim = rng.choice(hosts, 2, replace=False)
            inside = name == "beacon" or rng.random() < 0.4
            attack(tool, insider if inside else Traffic(rng).outside(), victim)
            rows = tool.rows()[:_LONGEST_ATTACK]
            rows = rows[rng.random(len(rows)) < rng.uniform(0.7, 1)]
            repeated = rng.poisson(0.5, len(rows))  # packets that were sent again
            rows["bytes"] *= rng.uniform(1, 1.5) * rng.lognormal(0, 0.15, len(rows))
            rows["bytes"] *= 1 + repeated / rows["packets"]
            rows["packets"] += repeated
            pace = rng.uniform(0.7, 1.4) * min(_ATTACK_SECONDS / rows["start"].max(), 1)
            rows["start"] = rows["start"] * pace + _OPENING + 3600 * hour + rng.uniform(0, 900)
            rows["duration"] *= rng.lognormal(0, 0.2, len(rows))
            parts.append((name, rows))
    return as_frame(parts)


def zeek_log(flows: pl.DataFrame) -> bytes:
    """Flows in the form of Zeek's tab-separated conn.log."""
    silent = pl.col("state") == "unanswered"
    tcp_state = pl.col("state").replace({ours: zeek for zeek, ours in reversed(TCP_STATES.items())})
    packets, size = pl.col("packets").cast(pl.Int64), pl.col("bytes").cast(pl.Int64)
    received = pl.when(silent).then(0).otherwise(packets // 2)
    received_bytes = size * received // packets
    columns = {
        "ts time": pl.col("start"),
        "uid string": pl.format("Csim{}", pl.int_range(pl.len()).cast(pl.String).str.zfill(8)),
        "id.orig_h addr": pl.col("src"),
        "id.orig_p port": pl.col("src_port"),
        "id.resp_h addr": pl.col("dst"),
        "id.resp_p port": pl.col("dst_port"),
        "proto enum": pl.col("proto"),
        "duration interval": pl.when(pl.col("duration") > 0).then("duration"),
        "conn_state string": pl.when(pl.col("proto") == "icmp")
        .then(pl.lit("OTH"))
        .when((pl.col("proto") == "udp") & ~silent)
        .then(pl.lit("SF"))
        .otherwise(tcp_state.replace("RSTOS0", "OTH")),
        "orig_pkts count": packets - received,
        "orig_ip_bytes count": size - received_bytes,
        "resp_pkts count": received,
        "resp_ip_bytes count": received_bytes,
        "label string": pl.col("label"),
        "detailedlabel string": pl.when(pl.col("detail") != NORMAL).then("detail"),
    }
    names, types = zip(*map(str.split, columns), strict=True)
    header = [
        "#separator \\x09",
        "#set_separator\t,",
        "#empty_field\t(empty)",
        "#unset_field\t-",
        "#path\tconn",
        "\t".join(("#fields", *names)),
        "\t".join(("#types", *types)),
    ]
    rows = flows.select(**columns).write_csv(
        include_header=False, separator="\t", null_value="-", float_precision=6
    )
    return "\n".join([*header, rows]).encode()
