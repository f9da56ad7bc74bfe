"""The beacon score of RITA 5.1.1, by Active Countermeasures, written from its formula.

This is the score alone. RITA also looks for long connections and DNS tunnels, and adjusts a
finding's severity for such things as prevalence, none of which is here.
"""

from ipaddress import ip_address, ip_network

import numpy as np
import polars as pl

THRESHOLDS = {"high": 0.9, "medium": 0.7, "low": 0.5}
_DAY, _BINS = 86_400, 24
_ENDS = ["src", "src_port", "dst", "dst_port"]
# RITA looks outward only. These stand for the site, with the addresses that leave no network.
_INSIDE = [
    ip_network(network)
    for network in (
        *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"),
        *("0.0.0.0/32", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3", "fe80::/10", "ff00::/8"),
    )
]


def steadiness(values):
    """The mean of a score for symmetry (Bowley's skew) and one for dispersion (the MAD)."""
    ordered, half = np.sort(values), len(values) // 2
    low, median, high = np.median(ordered[:half]), np.median(ordered), np.median(ordered[-half:])
    skewed = high - low >= 10 and low < median < high
    skew = (low + high - 2 * median) / (high - low) if skewed else 0
    spread = np.median(abs(ordered - median)) / median if median >= 1 else 1
    return (1 - abs(skew) + max(0, 1 - spread)) / 2


def histogram_score(counts):
    """High if the bins are level, or lie at two levels."""
    level = max(0, 1 - counts.std() / counts.mean())
    occupied = counts[counts > 0]
    if len(occupied) < 11:
        return level
    groups = np.sort(np.bincount(occupied // -(-counts.max() // 20)))
    return max(level, min(groups[-2:].sum() / (len(occupied) - 1), 1))


def duration_score(counts, coverage):
    """High if the calls span the window, or fill half of it without a break."""
    if np.count_nonzero(counts) < 6:
        return 0
    # A run may wrap around from the window's end to its start.
    breaks = np.flatnonzero(np.concatenate([[0], counts, counts, [0]]) == 0)
    return min(max(coverage, (np.diff(breaks).max() - 1) / 12), 1)


def beacon_score(times, sizes, window):
    """From whole-second times and the bytes that the source sent. None if RITA gives no score."""
    distinct = np.unique(times)
    if len(distinct) < 4 or len(times) >= _DAY:
        return None
    counts = np.histogram(times, _BINS, window)[0]
    coverage = (distinct[-1] - distinct[0]) / (window[1] - window[0])
    parts = (
        steadiness(np.diff(distinct)),
        steadiness(sizes),
        histogram_score(counts),
        duration_score(counts, coverage),
    )
    return round(float(np.mean(parts)), 3)


def beacons(events):
    """An alert, in the form that the rule for "found" reads, for each pair that has a score."""
    if events.connections.is_empty():
        return []
    calls = _named(events).with_columns(time=pl.col("start").floor().cast(pl.Int64))
    last = calls["time"].max()
    window = (max(calls["time"].min(), last - _DAY), last)
    outside = [
        address
        for address in calls["dst"].unique()
        if not any(ip_address(address) in network for network in _INSIDE)
    ]
    pairs = (
        calls.filter(pl.col("time") >= window[0], pl.col("dst").is_in(outside) | pl.col("proxied"))
        .group_by("src", server=pl.coalesce("name", "dst"), maintain_order=True)
        .agg(
            "time",
            size=pl.coalesce("sent_bytes", "bytes", 0),
            peers=pl.col("dst").unique(maintain_order=True),
            ports=pl.col("dst_port").unique(maintain_order=True),
            names=pl.col("name").drop_nulls().unique(),
        )
    )
    alerts = []
    for pair in pairs.filter(pl.col("time").list.len() >= 4).iter_rows(named=True):
        score = beacon_score(pair["time"], pair["size"], window)
        if score is not None:
            ends = {key: pair[key] for key in ("peers", "ports", "names")}
            alerts.append(
                {"incident": {"host": pair["src"], "class": "beacon", "score": score, **ends}}
            )
    return alerts


def reaching(alerts, threshold):
    return [alert for alert in alerts if alert["incident"]["score"] >= threshold]


def _named(events):
    """The connections, each with the server name that it gave in TLS or HTTP, if any."""
    columns = [*_ENDS, "start", "name"]
    names = pl.concat(
        [
            events.tls.select(*columns, proxied=False),
            events.http.select(*columns, proxied=pl.col("method") == "CONNECT"),
        ]
    )
    # Clients reuse their ports, so a name belongs to the connection nearest to it in time.
    return events.connections.sort("start").join_asof(
        names.drop_nulls("name").sort("start"),
        on="start",
        by=_ENDS,
        strategy="nearest",
        tolerance=60,
        check_sortedness=False,
    )
