"""The servers that face the Internet: mail, the web site, and the noise that reaches them."""

import numpy as np
import polars as pl

from swarmids.traffic.events import ECHO_REQUEST
from swarmids.traffic.simulator.clients import fetch, query, request, resolve
from swarmids.traffic.simulator.names import domains
from swarmids.traffic.simulator.recorder import dotted
from swarmids.traffic.simulator.site import DAY, DOMAIN, MAIL, WEB, Site

_PARTNERS = 400
_KNOCKED = (22, 23, 23, 21, 445, 445, 1433, 2323, 3306, 3389, 5555, 5900, 6379, 8080, 8443)


def send_mail(site: Site) -> None:
    names, servers = domains(site.fixed, _PARTNERS), site.named(_PARTNERS)
    start, src = site.now_and_then(site.workstations, 3)
    size = site.vary(30_000, 1.6, len(start))
    fetch(site, start, src, f"mail.{DOMAIN}", MAIL, size, 4500, port=587, self_signed=False)
    to = (_PARTNERS ** site.rng.random(len(start))).astype(int) - 1
    exchanger = "mx." + names.gather(to)
    query(site, start + 1, MAIL, names.gather(to), exchanger, type="MX", ttl=900)
    dst = resolve(site, start + 1.2, MAIL, exchanger, servers[to])
    site.connect(start + 1.2, MAIL, dst, 25, size, 4800, 1.5, exchanges=8)
    start, _ = site.timer(MAIL, 900)  # a message in the queue, for a server that is down
    dst = resolve(site, start, MAIL, f"mx.{names[-1]}", servers[-1])
    site.attempt(start, MAIL, dst, 25, tries=5, size=60)


def receive_mail(site: Site) -> None:
    """Each sender is checked against block lists, its reverse name and its domain's policy."""
    names, servers = domains(site.fixed, _PARTNERS), site.unnamed(_PARTNERS)
    count = 5 * len(site.workstations)
    start = _by_day(site, count)
    sender = (_PARTNERS ** site.rng.random(count)).astype(int) - 1
    junk = site.rng.random(count) < 0.4
    src = np.where(junk, site.strangers(count), servers[sender])
    site.connect(start, src, MAIL, 25, np.where(junk, 200, 4e4), 900, 2, spread=1, exchanges=6)
    backwards = dotted(src, backwards=True)
    for zone in ("zen.blocklist.example", "bl.spamreports.example"):
        listed = pl.Series([None, "127.0.0.4"]).gather(junk * site.rng.integers(2, size=count))
        query(site, start + 0.1, MAIL, backwards + f".{zone}", listed, ttl=300)
    reverse = ("out." + names.gather(sender)).set(pl.Series(junk), None)
    query(site, start + 0.1, MAIL, backwards + ".in-addr.arpa", reverse, type="PTR", ttl=900)
    for prefix, policy in (("", "v=spf1 mx -all"), ("_dmarc.", "v=DMARC1; p=reject")):
        asked = prefix + names.gather(sender[~junk])
        query(site, start[~junk] + 0.5, MAIL, asked, policy, type="TXT", ttl=900)
    forged = domains(site.rng, 2000).gather(site.rng.integers(2000, size=count)).str.slice(1)
    made_up = junk & (site.rng.random(count) < 0.2)
    query(site, start[made_up] + 0.5, MAIL, forged.filter(made_up), type="MX")


def serve_web(site: Site) -> None:
    """Visitors, a crawler, and an uptime service that calls every minute."""
    visits = 3 * len(site.workstations)
    of = np.repeat(np.arange(visits), site.rng.integers(1, 7, visits))
    start = _by_day(site, visits)[of] + site.rng.exponential(3, len(of))
    calls = [site.connect(start, site.strangers(visits)[of], WEB, 443, 2000, 8e4, 12, spread=1.1)]
    for period, jitter, spread in ((60, 0, 0.005), (200, 1, 0.8)):
        start, _ = site.timer(WEB, period, jitter)
        calls.append(site.connect(start, site.unnamed(), WEB, 443, 900, 2e4, spread=spread))
    site.add("tls", pl.concat(calls), name="www.office.example")


def be_probed(site: Site) -> None:
    """Outsiders who knock on a port or a few and move on, as at any public address."""
    of = np.repeat(np.arange(2500), site.rng.geometric(0.6, 2500).clip(max=6))
    start = site.rng.uniform(0, DAY, 2500)[of] + site.rng.exponential(200, len(of))
    src = site.strangers(2500)[of]
    known = site.rng.random(len(of)) < 0.6
    port = np.where(known, site.rng.choice(_KNOCKED, len(of)), site.rng.integers(1, 65536, len(of)))
    way = site.rng.choice(4, len(of), p=[0.8, 0.07, 0.05, 0.08])
    tcp, udp, ping, web = ((start[way == n], src[way == n], WEB) for n in range(4))
    site.attempt(*tcp, port[way == 0], tries=1, size=44)
    ports = site.rng.choice([53, 123, 161, 1900, 5060], len(udp[0]))
    site.attempt(*udp, ports, proto="udp", tries=1, size=90)
    site.connect(*ping, 0, 8, 8, 0.001, proto="icmp", src_port=ECHO_REQUEST["icmp"])
    request(site, site.connect(*web, 80, 160, 400, spread=0.3), None)


def _by_day(site: Site, count: int) -> np.ndarray:
    """Times that crowd around the early afternoon."""
    return site.rng.normal(0.55 * DAY, 0.22 * DAY, count) % DAY


BEHAVIOURS = (send_mail, receive_mail, serve_web, be_probed)
