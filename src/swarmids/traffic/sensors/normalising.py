"""What sensors log in different ways, made uniform: protocols, sizes, states and directions."""

import re

import polars as pl

from swarmids.traffic.events import ICMP, LARGEST_SYN, PROTOCOL_NUMBERS

FIN, SYN, RST, ACK = 0x01, 0x02, 0x04, 0x10
_PROTOCOL = re.compile(r"[a-z0-9](?:[a-z0-9_./+-]{0,30}[a-z0-9+])?")
_PROTOCOLS = {str(code): name for name, code in PROTOCOL_NUMBERS.items()} | {
    **dict.fromkeys(("icmp6", "icmpv6", "ipv6icmp"), "ipv6-icmp"),
    **{"47": "gre", "50": "esp", "51": "ah"},
}


def http_host(host: pl.Expr, method: pl.Expr, target: pl.Expr) -> pl.Expr:
    """A request to a proxy names its host in the target, whatever the Host header says."""
    absolute = target.str.extract(r"^(?i:https?)://(?:[^/@]*@)?([^/?#]+)")
    tunnel = pl.when((method == "CONNECT") & ~target.str.starts_with("/")).then(target)
    return pl.coalesce(absolute, tunnel, host)


def protocols(text: pl.Series) -> pl.Series:
    """Each protocol's name, from its name in any case or its number; null for anything else."""
    text = text.cast(pl.String)
    names = {}
    for spelling in text.unique().drop_nulls():
        word = spelling.strip().lower()
        name = _PROTOCOLS.get(word, word) if _PROTOCOL.fullmatch(word) else None
        if name != spelling:
            names[spelling] = name
    return text.replace(names) if names else text


def is_icmp(proto: pl.Expr) -> pl.Expr:
    return (proto == ICMP[0]) | (proto == ICMP[1])


def ip_bytes(link_bytes: pl.Expr, packets: pl.Expr) -> pl.Expr:
    return (link_bytes - 14 * packets).clip(0)  # an Ethernet header for each packet


def state_by_reply(answered: pl.Expr) -> pl.Expr:
    return pl.when(answered).then(pl.lit("established")).otherwise(pl.lit("unanswered"))


def state_by_flags(sent: pl.Expr, received: pl.Expr) -> pl.Expr:
    """A TCP flow's state from the flags that each side ever set."""

    def has(flags: pl.Expr, flag: int) -> pl.Expr:
        return (flags & flag) != 0

    opened = has(sent & received, SYN)
    return (
        pl.when(opened & has(sent | received, RST) & ~has(sent & received, FIN))
        .then(pl.lit("reset"))
        .when(opened & has(sent | received, FIN))
        .then(pl.lit("closed"))
        .when(opened)
        .then(pl.lit("established"))
        .when(has(sent, SYN) & has(received, RST))
        .then(pl.lit("rejected"))
        .when(((sent & (SYN | ACK)) == SYN) & (received == 0))
        .then(pl.lit("unanswered"))
        .otherwise(pl.lit("other"))
    )


def flags_by_letters(letters: pl.Expr) -> pl.Expr:
    """TCP flags from their initials, as in `...AP.SF`."""
    return pl.sum_horizontal(
        letters.str.contains(letter, literal=True).cast(pl.Int32) * flag
        for letter, flag in (("F", FIN), ("S", SYN), ("R", RST), ("A", ACK))
    )


def looks_refused(
    sent_packets: pl.Expr, sent_bytes: pl.Expr, replies: pl.Expr, reply_bytes: pl.Expr
) -> pl.Expr:
    """Without flags, a reset is known by its size: at most a bare header for each SYN."""
    header = pl.when(pl.col("src").str.contains(":", literal=True)).then(60).otherwise(40)
    small = (sent_bytes <= LARGEST_SYN * sent_packets) & (reply_bytes <= header * replies)
    return small & (replies > 0) & (replies <= sent_packets) & (sent_packets <= 3)


def swapped_ends(where: pl.Expr | pl.Series) -> dict[str, pl.Expr]:
    """The ends and their ports, swapped in these rows."""
    return {
        one: pl.when(where).then(other).otherwise(one)
        for ends in (("src", "dst"), ("src_port", "dst_port"))
        for one, other in (ends, ends[::-1])
    }


def first_joined(*lists: pl.Expr) -> pl.Expr:
    """The first of these lists of text that is not empty, joined by commas."""
    texts = (each.list.join(",") for each in lists)
    return pl.coalesce(pl.when(text != "").then(text) for text in texts)
