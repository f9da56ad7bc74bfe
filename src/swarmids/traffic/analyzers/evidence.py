"""Weighs the signs that tell a controller from a server that is merely polled.

No sign is enough alone. Each is a number from 0 to 1, and a score is the logistic function of
their weighted sum. `python -m benchmarks.tuning` fits the weights.
"""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from swarmids.traffic.analyzers.analyzer import Analyzer, Row
from swarmids.traffic.context.domains import registered_domain
from swarmids.traffic.context.servers import MANY_HOSTS

Weights = Mapping[str, float]

SOFTNESS = 2.0  # a sum of 0 is an incident, of -2.8 a lead, and of 4.4 sure
WEIGHTS_FILE = Path(__file__).with_name("weights.toml")
# The web, mail, push, chat, VPN, media and device protocols that sites let out.
_USUAL_PORTS = (
    *(80, 443, 53, 123, 853, 21, 22, 25, 110, 143, 465, 587, 993, 995),
    *(500, 1194, 4500, 51820, 1883, 8883, 3478, 3479, 3480, 3481, 5060, 5061, 5222, 5223, 5228),
)

# Inside, also those of directories, files, printing, databases, logs and remote administration.
_INSIDE_PORTS = (
    *(88, 135, 139, 389, 445, 636, 3268, 2049, 631, 9100),
    *(1433, 1521, 3306, 5432, 6379, 514, 6514, 9200, 3389, 5985, 5986),
)

_c = pl.col


def rising(figure: pl.Expr, low: float, high: float) -> pl.Expr:
    """From 0 at `low` to 1 at `high`, on a log scale."""
    return (figure.clip(low, high) / low).log(high / low)


INSIDE = _c("dst_home") & _c("src_home") & ~_c("proxied")
# Among hundreds of hosts, some always run software that few others in the world do.
SMALL_SITE = 1 - rising(_c("site_hosts"), 10, MANY_HOSTS)
_OUTSIDE = ~_c("dst_home") | _c("proxied")
_NAMELESS = _c("name_id").is_null()
# Of the server, whatever is done with it.
SERVER_SIGNS = {
    # Software finds its maker by name. Without DNS, TLS or HTTP records that cannot be seen.
    "unnamed": _NAMELESS & (_c("tls") | _c("http") | _c("nameable") & ~_c("dst_home")),
    "names_unlogged": _NAMELESS & ~(_c("tls") | _c("http") | _c("nameable") | _c("dst_home")),
    # What all the world calls, or much of the site, is a product's service.
    "popular": _c("popular") & _OUTSIDE,
    "little_known": (~_NAMELESS & ~_c("popular") & _OUTSIDE) * SMALL_SITE,
    "shared": rising(_c("clients"), 1, 8) * ~_c("outsider"),
    # A real service has many names in use, and a controller one.
    "siblings": rising(_c("siblings"), 1, 4),
    "odd_port": ~_c("dst_port").is_in(_USUAL_PORTS)
    & ~_c("proxied")
    & ~(INSIDE & (_c("dst_port").is_in(_INSIDE_PORTS) | (_c("dst_port") >= 49152))),
    "self_signed": _c("self_signed"),
    # No browser posts without a referrer or leaves out its user agent.
    "odd_client": _c("odd_client"),
    "inside": INSIDE,
}
_SAID = {
    "unnamed": "no name leads to the server",
    "odd_port": "the port is unusual",
    "self_signed": "its certificate is self-signed",
    "odd_client": "the client is no browser",
}


@cache
def fitted_weights() -> Weights:
    return tomllib.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))


class Weighing(Analyzer):
    """An analyzer whose score is a weighted sum of `signs`, between `floor` and `ceiling`.

    The ceiling is 0 where the behaviour itself is not there.
    """

    signs: ClassVar[dict[str, pl.Expr]]  # among them a constant, for the odds before any sign
    floor = pl.lit(0.0)
    group = ("src_id", "server")
    compromise = True
    counts = False

    def __init__(self, weights: Weights | None = None) -> None:
        super().__init__()
        weights = weights or fitted_weights()
        self._signs = {
            name: sign.cast(pl.Float64).fill_null(0) for name, sign in self.signs.items()
        }
        total = pl.sum_horizontal(weights[name] * sign for name, sign in self._signs.items())
        self.score = (1 / (1 + (-total / SOFTNESS).exp())).clip(self.floor).clip(None, self.ceiling)

    def weighed(self, measured: pl.DataFrame) -> pl.DataFrame:
        """Each row's signs, its floor and its ceiling."""
        columns = self._signs | {"floor": self.floor, "ceiling": self.ceiling}
        return measured.with_columns(**columns).select(*columns)


def about_server(row: Row) -> tuple[str, dict[str, Any]]:
    """What speaks against the server, as the end of a reason, and the figures behind that."""
    named, outside = row["name"] is not None, not row["dst_home"] or row["proxied"]
    facts = {
        "unnamed": not named and (row["tls"] or row["http"] or (outside and row["nameable"])),
        "odd_port": not row["dst_home"] and row["dst_port"] not in _USUAL_PORTS,
        "self_signed": row["self_signed"],
        "odd_client": row["odd_client"],
    }
    said = [_SAID[name] for name, holds in facts.items() if holds]
    figures: dict[str, Any] = {"clients": row["clients"], **facts}
    if named and outside:
        figures |= {"domain": registered_domain(row["name"]), "popular_domain": row["popular"]}
        if not row["popular"]:
            said.insert(0, "the domain is little known")
    if row["clients"] == 1:
        said.append("no other host uses it")
    return "".join(f"; {each}" for each in said), figures


def server_of(row: Row) -> str:
    return row["name"] if row["name"] and (not row["dst_home"] or row["proxied"]) else row["dst"]
