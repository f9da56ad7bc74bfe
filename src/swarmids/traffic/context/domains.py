"""What a host name's registered domain is, and whether all the world calls it.

The first goes by the Public Suffix List. A domain is popular if it is in Cisco Umbrella's top
20,000 or Tranco's top 10,000, as MISP's warning lists carry them.

Both lists come with their packages. Nothing is looked up on the network.
"""

import json
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import polars as pl
from publicsuffixlist import PublicSuffixList

from swarmids.traffic.hashing import small, text_hashes

_RANKINGS = ("cisco_top20k", "tranco10k")
_RESERVED = {"example.com", "example.net", "example.org"}  # much asked for, but nobody's service
_ADDRESS = r"^[\d.]+$|:"
# Names that never leave a site (RFC 6762, 8375 and ICANN's `internal`), and reverse look-ups.
_LOCAL = r"^[^.]*$|\.(local|internal|arpa|lan|home|corp|localdomain)$"
_LONGEST_NAME, _LONGEST_SUFFIX = 1024, 25  # sensors spell an odd byte in four characters
NO_DOMAIN = "invalid"


@lru_cache(1 << 16)
def registered_domain(name: str) -> str:
    """Under a suffix that is not on the list, the last two labels."""
    # Where even the last label is data, as some tunnels have it, the names still go together.
    if len(name) - name.rfind(".") > _LONGEST_SUFFIX:
        return NO_DOMAIN
    return _suffixes().privatesuffix(name.rpartition("..")[2].lstrip(".")) or name


def with_domains(events: pl.DataFrame) -> pl.DataFrame:
    """The events with their name's `domain`, ids for both, and `popular` and `local`.

    A name that is only an IP address becomes null.
    """
    name = pl.col("name").str.tail(_LONGEST_NAME)
    events = events.with_columns(pl.when((name != "") & ~name.str.contains(_ADDRESS)).then(name))
    names = events["name"].drop_nulls().unique()
    domains = pl.Series([registered_domain(each) for each in names.to_list()], dtype=pl.String)
    facts = pl.DataFrame(
        {
            "name": names,
            "domain": domains,
            "name_id": small(text_hashes(names)),
            "domain_id": small(text_hashes(domains)),
            "popular": pl.Series(
                [each in _popular() for each in domains.to_list()], dtype=pl.Boolean
            ),
            "local": names.str.contains(_LOCAL),
        }
    )
    return events.join(facts, on="name", how="left", maintain_order="left")


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


@cache
def _popular() -> frozenset[str]:
    # The package's own loader would read all of its lists, which takes seconds.
    spec = find_spec("pymispwarninglists")
    lists = Path((spec and spec.origin) or "").parent / "data" / "misp-warninglists" / "lists"
    rankings = (json.loads((lists / each / "list.json").read_bytes()) for each in _RANKINGS)
    listed = frozenset(registered_domain(name) for each in rankings for name in each["list"])
    return listed - _RESERVED
