"""The signs that an event's server is an attacker's, whatever the client does with it.

A server is a registered domain, or an address where there is no name.
"""

from typing import Any

import polars as pl

from swarmids.traffic.analyzers.analyzer import Row
from swarmids.traffic.analyzers.weighted import rising
from swarmids.traffic.context.domains import registered_domain
from swarmids.traffic.context.servers import MANY_HOSTS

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


INSIDE = _c("dst_home") & _c("src_home") & ~_c("proxied")
# Among hundreds of hosts, some always run software that few others in the world do.
SMALL_SITE = 1 - rising(_c("site_hosts"), 10, MANY_HOSTS)
_OUTSIDE = ~_c("dst_home") | _c("proxied")
_NAMELESS = _c("name_id").is_null()
SERVER_SIGNS = {
    # Honest software reaches its vendor by name. That shows only in DNS, TLS or HTTP records.
    "unnamed": _NAMELESS & (_c("tls") | _c("http") | _c("dns_logged") & ~_c("dst_home")),
    "names_unlogged": _NAMELESS & ~(_c("tls") | _c("http") | _c("dns_logged") | _c("dst_home")),
    # What all the world calls, or much of the site, is a product's service.
    "popular": _c("popular") & _OUTSIDE,
    "little_known": (~_NAMELESS & ~_c("popular") & _OUTSIDE) * SMALL_SITE,
    "shared": rising(_c("clients"), 1, 8) * ~_c("outsider"),
    # A real service has many names in use, and a controller one.
    "many_names": rising(_c("names_in_use"), 1, 4),
    "odd_port": ~_c("dst_port").is_in(_USUAL_PORTS)
    & ~_c("proxied")
    & ~(INSIDE & (_c("dst_port").is_in(_INSIDE_PORTS) | (_c("dst_port") >= 49152))),
    "self_signed": _c("self_signed"),
    # No browser posts without a referrer or leaves out its user agent.
    "odd_client": _c("odd_client"),
    "inside": INSIDE,
}
_WORDINGS = {
    "unnamed": "no name leads to the server",
    "odd_port": "the port is unusual",
    "self_signed": "its certificate is self-signed",
    "odd_client": "the client is no browser",
}


def explain_server(row: Row) -> tuple[str, dict[str, Any]]:
    """What speaks against the server, as the end of a reason, and the figures behind that."""
    named, outside = row["name"] is not None, not row["dst_home"] or row["proxied"]
    facts = {
        "unnamed": not named and (row["tls"] or row["http"] or (outside and row["dns_logged"])),
        "odd_port": not row["dst_home"] and row["dst_port"] not in _USUAL_PORTS,
        "self_signed": row["self_signed"],
        "odd_client": row["odd_client"],
    }
    said = [_WORDINGS[name] for name, holds in facts.items() if holds]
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
