"""People on the web: a few popular sites, a long tail of rare ones, and tabs left open."""

from typing import Any

import numpy as np
import polars as pl

from swarmids.traffic.simulator.clients import BROWSER, fetch, query, resolve
from swarmids.traffic.simulator.names import BASE32, domains, labels
from swarmids.traffic.simulator.site import DOMAIN, HOUR, Site

_SITES, _THIRD_PARTIES = 12_000, 600
_PREFIXES = ("cdn", "static", "img", "api", "ads", "fonts", "metrics", "assets")


def browse(site: Site) -> None:
    """A page loads from its own site, and from CDNs and trackers that many sites share."""
    names = domains(site.fixed, _SITES + _THIRD_PARTIES)
    first, pool = site.named(len(names)), site.fixed.choice([1, 1, 2, 4, 12], len(names))
    zeal = site.fixed.lognormal(0, 0.8, len(site.workstations))
    start, src = site.now_and_then(site.workstations, 14 * zeal)
    page = _popular(site, _SITES, len(start))
    www = "www." + names.gather(page)

    plain = page % 25 == 24  # a few sites still have no TLS
    for rows, agent in ((~plain, None), (plain, BROWSER)):
        calls = (start[rows], src[rows], www.filter(rows), first[page[rows]])
        sizes = (2500, 90_000, site.vary(20, 1.3, rows.sum()))
        typed = pl.Series(site.rng.random(rows.sum()) < 0.3)
        how: dict[str, Any] = {
            "agent": agent,
            "referrer": ("http://" + calls[2] + "/").set(typed, None),
        }
        fetch(site, *calls, *sizes, pool=pool[page[rows]], spread=1.1, **how)

    of = np.repeat(np.arange(len(start)), site.rng.geometric(1 / 7, len(start)))
    party = _SITES + _popular(site, _THIRD_PARTIES, len(of))
    # Some CDNs give each customer a random-looking name, and some trackers each visit.
    hosts = pl.select(
        pl.when(pl.lit(party % 10 == 3))
        .then("d" + labels(site.fixed, _SITES, 13, BASE32).gather(page[of]))
        .when(pl.lit(party % 50 == 7))
        .then(labels(site.rng, len(of), 32, BASE32) + ".frame")
        .otherwise(pl.Series(_PREFIXES).gather((party + page[of] % 2) % len(_PREFIXES)))
    ).to_series() + ("." + names.gather(party))
    start, src = start[of] + 0.2 + site.rng.exponential(1.5, len(of)), src[of]
    way = np.where(party % 6 == 0, 1, 2 * (site.rng.random(len(of)) < 0.12))
    way[np.isin(src, site.proxied)] = 0
    tcp, quic, unused = (
        (start[way == n], src[way == n], hosts.filter(way == n), first[party[way == n]])
        for n in range(3)
    )
    duration = site.vary(30, 1.2, len(tcp[0]))
    fetch(site, *tcp, 2200, 20_000, duration, pool=pool[party[way == 0]], spread=1.2)
    dst = resolve(site, *quic, pool[party[way == 1]])
    site.connect(*quic[:2], dst, 443, 5000, 30_000, 8, spread=1.2, proto="udp", exchanges=8)
    resolve(site, *unused, pool[party[way == 2]])  # browsers look links up in advance


def leave_tabs_open(site: Site) -> None:
    """Dashboards and web mail load a page, then refresh on a timer until the tab is closed."""
    registered, first, static = domains(site.fixed, 300), site.named(300), site.named(300)
    names = "www." + registered
    period = site.fixed.choice([20, 30, 60, 60, 120, 300, 300, 600], len(names))
    size = site.fixed.lognormal(8.8, 0.8, len(names))
    opened, src = site.now_and_then(site.workstations, 0.6)
    tab = _popular(site, len(names), len(opened))
    closed = np.minimum(opened + site.vary(1.2 * HOUR, 1.1, len(opened)), site.awake(src)[1])
    fetch(site, opened, src, names.gather(tab), first[tab], 2500, 90_000, 10, spread=1)
    assets = "static." + registered.gather(tab)
    fetch(site, opened + 0.5, src, assets, static[tab], 4000, 400_000, 10, spread=1)
    start, index = site.ticks(opened + period[tab], closed, period[tab], 0.02)
    tab = tab[index]
    fetch(site, start, src[index], names.gather(tab), first[tab], 1800, size[tab], spread=0.04)


def start_browser(site: Site) -> None:
    """Chrome looks up three random names, to learn whether the resolver invents answers."""
    start, src = site.now_and_then(site.some(0.6), 2)
    start, src = np.repeat(start, 3), np.repeat(src, 3)
    probes = labels(site.rng, len(start), 15).str.head(
        pl.Series(site.rng.integers(7, 16, len(start)))
    )
    for suffix in (DOMAIN, DOMAIN.partition(".")[2]):
        query(site, start, src, probes + f".{suffix}")


def mistype(site: Site) -> None:
    """Slips of the finger, and links to sites that are gone."""
    start, src = site.now_and_then(site.workstations, 0.7)
    gone = domains(site.rng, 1000).gather(site.rng.integers(1000, size=len(start)))
    query(site, start, src, gone.str.slice(1))


def _popular(site: Site, among: int, count: int) -> np.ndarray:
    """Ranks that follow Zipf's law."""
    return (among ** site.rng.random(count)).astype(int) - 1


BEHAVIOURS = (browse, leave_tabs_open, start_browser, mistype)
