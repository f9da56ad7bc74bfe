"""A Windows domain: logons, policy, file shares, replication, and look-ups that fail."""

import numpy as np
import polars as pl

from swarmids.traffic.simulator.clients import ask_ticket, call_rpc, fetch, query, resolve
from swarmids.traffic.simulator.recorder import dotted
from swarmids.traffic.simulator.site import (
    CONTROLLERS,
    DATABASE,
    DOMAIN,
    FILE_SERVERS,
    HOUR,
    INTRANET,
    PRINT,
    RETIRED,
    WINDOWS_SERVERS,
    Site,
    address,
    controller_of,
)


def apply_policy(site: Site) -> None:
    """At logon and about every 90 minutes: find a controller, authenticate, and read SYSVOL."""
    members = np.concatenate([site.workstations, WINDOWS_SERVERS[len(CONTROLLERS) :]])
    arrival, departure = site.at_work(site.workstations)
    start, src = site.timer(members, 1.75 * HOUR, 0.15)
    start = np.concatenate([start, arrival[departure > arrival] + 5])
    src = np.concatenate([src, site.workstations[departure > arrival]])
    query(site, start, src, f"_ldap._tcp.dc._msdcs.{DOMAIN}", f"dc0.{DOMAIN}", type="SRV", ttl=600)
    names = "dc" + pl.Series(src % 2).cast(pl.String) + f".{DOMAIN}"
    dc = resolve(site, start + 0.1, src, names, controller_of(src), ttl=HOUR)
    site.connect(start + 0.1, src, dc, 389, 180, 170, 0.002, proto="udp")
    for delay in (0.3, 0.6):
        ask_ticket(site, start + delay, src)
    call_rpc(site, start + 0.4, src, dc, 3200, 1500, 30)
    site.connect(start + 0.7, src, dc, 389, 3500, 14_000, 0.3, spread=0.3, exchanges=8)
    site.connect(start + 1, src, dc, 445, 9000, 18_000, 14, spread=0.6, exchanges=30)


def replicate(site: Site) -> None:
    """The controllers pull each other's changes, and keep SYSVOL in step."""
    for src, dst in (CONTROLLERS, CONTROLLERS[::-1]):
        start, _ = site.timer(src, 300, 0.3)
        call_rpc(site, start, src, dst, 9000, site.vary(12_000, 1.2, len(start)), 60)
        site.connect(site.timer(src, 900)[0], src, dst, 389, 2800, 5000, spread=0.05)
        site.connect(site.timer(src, HOUR)[0], src, dst, 445, 35_000, 9000, 12, spread=0.6)
        start, _, duration = site.all_day(np.array([src]), 0)
        site.connect(start, src, dst, 5722, 4e6, 4e6, duration, spread=0.5, exchanges=duration / 60)


def share_files(site: Site) -> None:
    """Mapped drives, from which people read and to which they save, some a great deal."""
    start, src = site.now_and_then(site.workstations, 5)
    share = site.rng.integers(len(FILE_SERVERS), size=len(start))
    names = "files" + pl.Series(share).cast(pl.String) + f".{DOMAIN}"
    dst = resolve(site, start, src, names, FILE_SERVERS[share], ttl=HOUR)
    ask_ticket(site, start, src)
    duration = site.vary(300, 1.3, len(start))
    site.connect(start + 0.02, src, dst, 445, 2e5, 1e6, duration, spread=2.2, exchanges=200)
    browsed = site.rng.random(len(start)) < 0.1  # Explorer asks about shadow copies and quotas
    call_rpc(site, start[browsed] + 2, src[browsed], dst[browsed], 2500, 1200)


def print_pages(site: Site) -> None:
    """Jobs by way of the print server, which also keeps asking the printers how they are."""
    start, src = site.now_and_then(site.workstations, 1)
    size = site.vary(6e5, 1.3, len(start))
    resolve(site, start, src, f"print.{DOMAIN}", PRINT, ttl=HOUR)
    site.connect(start, src, PRINT, 445, 6000, 4000, 12, spread=0.2, exchanges=15)
    call_rpc(site, start + 0.5, src, PRINT, size, 9000)
    site.connect(start + 4, PRINT, site.printers[src % len(site.printers)], 9100, size, 0, 6)
    start, printer = site.timer(site.printers, 600)
    site.connect(start, PRINT, printer, 161, 78, 81, 0.004, proto="udp")
    start, printer = site.now_and_then(site.workstations, 0.2)  # scans, saved to a share
    printer = site.printers[printer % len(site.printers)]
    site.connect(start, printer, FILE_SERVERS[0], 445, 2e6, 6000, 8, spread=1)


def use_applications(site: Site) -> None:
    """The intranet with its database, and desktop programs that query that database themselves."""
    start, src = site.now_and_then(site.workstations, 8)
    sizes = (2500, 60_000, 20)
    fetch(site, start, src, f"intranet.{DOMAIN}", INTRANET, *sizes, spread=1, self_signed=True)
    site.connect(start + 0.1, INTRANET, DATABASE, 1433, 2200, 7000, 0.05, spread=0.4)
    start, src = site.now_and_then(site.some(0.04), 4)
    burst = np.repeat(np.arange(len(start)), site.rng.integers(3, 40, len(start)))
    start = start[burst] + site.rng.exponential(8, len(burst))
    site.connect(start, src[burst], DATABASE, 1433, 1900, 5000, 0.1, spread=0.3)


def keep_time(site: Site) -> None:
    start, src = site.timer(np.concatenate([site.workstations, site.printers]), 1024)
    site.connect(start, src, controller_of(src), 123, 68, 68, 0.001, proto="udp", src_port=123)
    for server in site.unnamed(3):
        start, src = site.timer(CONTROLLERS[0], 256)
        site.connect(start, src, server, 123, 48, 48, 0.02, proto="udp", src_port=123)


def look_up_in_vain(site: Site) -> None:
    """Proxy discovery and stale names, tried under each search suffix and then by multicast."""
    for label, share, period in (
        ("wpad", 1, 2 * HOUR),
        ("isatap", 0.1, HOUR),
        ("oldnas", 0.05, 900),
    ):
        start, src = site.timer(site.some(share), period, 0.3)
        for suffix in (DOMAIN, DOMAIN.partition(".")[2]):
            query(site, start, src, f"{label}.{suffix}", ttl=300)
        site.attempt(start + 0.1, src, address("224.0.0.252"), 5355, proto="udp", tries=2, size=50)
        site.attempt(start + 0.1, src, src | 255, 137, proto="udp", size=78, src_port=137)
    start, src = site.timer(site.some(0.2), HOUR, 0.1)
    query(site, start, src, dotted(src, backwards=True) + ".in-addr.arpa", type="PTR")


def announce(site: Site) -> None:
    start, src = site.timer(site.some(0.25), 600)
    site.attempt(start, src, address("239.255.255.250"), 1900, proto="udp", size=203)
    start, src = site.timer(site.printers, 300)
    site.attempt(start, src, address("224.0.0.251"), 5353, proto="udp", size=410, src_port=5353)


def try_retired_server(site: Site) -> None:
    """A mapped drive, a licence check and an agent that nobody removed."""
    for port, share, period in ((445, 0.04, 600), (27000, 0.01, 120), (8014, 0.02, 300)):
        start, src = site.timer(site.some(share), period)
        resolve(site, start, src, f"apps.{DOMAIN}", RETIRED, ttl=HOUR)
        site.attempt(start, src, RETIRED, port)
        if port == 445:  # Windows falls back on NetBIOS
            site.attempt(start + 1, src, RETIRED, 139)


BEHAVIOURS = (
    apply_policy,
    replicate,
    share_files,
    print_pages,
    use_applications,
    keep_time,
    look_up_in_vain,
    announce,
    try_retired_server,
)
