"""Ways to rewrite a case's events, so that an attack is seen in forms that nothing was tuned on."""

import numpy as np
import polars as pl

from swarmids.traffic.addresses import parse_addresses
from swarmids.traffic.events import ICMP, Events
from swarmids.traffic.simulator import merge

_START, _DAY = pl.col("start"), 86_400
_COUNTS = ("packets", "bytes", "sent_packets", "sent_bytes")


def split(events, case):
    """The attack's events, with the look-ups of its servers, and the rest.

    Where a case names neither peers nor ports, all that its hosts do counts as the attack.
    """

    def between(host, peer):
        there = pl.col(peer).is_in(case["peers"]) if case.get("peers") else True
        return pl.col(host).is_in(case["hosts"]) & there

    talk = between("src", "dst") | between("dst", "src")
    if case.get("ports"):
        talk &= pl.any_horizontal(pl.col("src_port", "dst_port").is_in(case["ports"]))
    answers = (
        pl.col("answers").str.split(",").list.eval(pl.element().is_in(case.get("peers") or []))
    )
    look_up = pl.col("src").is_in(case["hosts"]) & answers.list.any().fill_null(False)

    def belongs(table):
        return talk | look_up if "answers" in table else talk

    return (
        events.map(lambda table: table.filter(belongs(table))),
        events.map(lambda table: table.filter(~belongs(table))),
    )


def span(events):
    """When the first event begins, and when the last ends."""
    tables = [table for _, table in events.items() if table.height]
    ends = (table["start"] + table.get_column("duration", default=0) for table in tables)
    return min(table["start"].min() for table in tables), max(end.max() for end in ends)


def stretch(events, case, factor):
    """The attack with its period multiplied. A slower one stops after a day, or with the log."""
    attack, rest = split(events, case)
    first = span(attack)[0]
    attack = attack.map(lambda table: table.with_columns((_START - first) * factor + first))
    return merge(cut(attack, max(first + _DAY, span(events)[1])), rest)


def jitter(events, case, share, seed=0):
    """The attack with each gap between its connections off by up to this share."""
    attack, rest = split(events, case)
    before = np.unique(attack.connections["start"])
    change = np.diff(before) * np.random.default_rng(seed).uniform(-share, share, len(before) - 1)
    delays = np.concatenate([[0], change.cumsum()])

    def delay(table):
        return table.with_columns(_START + np.interp(table["start"], before, delays))

    return merge(attack.map(delay), rest)


def move_port(events, case, port):
    """The events and the case, with the attack's servers on another port. DNS stays as it is."""
    attack, rest = split(events, case)
    stays = pl.col("proto").is_in(ICMP) | (pl.col("dst_port") == 53)
    moved = pl.when(stays).then("dst_port").otherwise(port).cast(pl.Int32)
    attack = attack.map(lambda table: table.with_columns(moved))
    return merge(attack, rest), case | {"ports": [port] if case.get("ports") else None}


def shorten(events, case, share):
    """The attack stopped after this share of its time, in a log that goes on."""
    attack, rest = split(events, case)
    first, last = span(attack)
    return merge(cut(attack, first + share * (last - first)), rest)


def cut(events, end):
    """The log as it would be had the sensor stopped at `end`, with open connections in part."""
    seen = ((end - _START) / pl.col("duration")).clip(0, 1)

    def before(table):
        table = table.filter(end > _START)
        if "duration" not in table:
            return table
        still_open = (seen < 1) & pl.col("state").is_in(["closed", "reset"])
        return table.with_columns(
            (pl.col(_COUNTS) * seen).ceil(),
            pl.col("duration") * seen,
            state=pl.when(still_open).then(pl.lit("established")).otherwise("state"),
        )

    return merge(events.map(before))


def strip_names(events):
    """What a sensor that logs only connections would give."""
    return Events(connections=events.connections)


def mix(events, case, benign):
    """The events and the case, with the attack moved to the busiest client of benign traffic."""
    attack, _ = split(events, case)
    clients = benign.connections.filter(pl.col("proto") == "tcp")["src"]
    host, old = clients.mode().min(), case["hosts"][0]
    _, high, low = parse_addresses(pl.Series([host])).row(0)
    (first, last), (opening, closing) = span(attack), span(benign)
    delay = opening + max(closing - opening - (last - first), 0) / 2 - first

    def move(table):
        return table.with_columns(
            _START + delay,
            *(
                pl.when(pl.col(end) == old)
                .then(pl.lit(value, table.schema[end + part]))
                .otherwise(end + part)
                .alias(end + part)
                for end in ("src", "dst")
                for part, value in (("", host), ("_high", high), ("_low", low))
            ),
        )

    return merge(attack.map(move), benign), case | {"hosts": [host, *case["hosts"][1:]]}
