"""What the IT department runs: monitoring, inventory, backups, and its own remote sessions."""

import numpy as np

from swarmids.traffic.events import ECHO_REQUEST
from swarmids.traffic.simulator.clients import ask_ticket, call_rpc, fetch, request, resolve
from swarmids.traffic.simulator.site import (
    BACKUP,
    CONTROLLERS,
    DATABASE,
    DOMAIN,
    FILE_SERVERS,
    HOUR,
    INTRANET,
    LINUX_SERVERS,
    MAIL,
    MANAGER,
    MONITOR,
    RETIRED,
    SERVERS,
    WEB,
    WINDOWS_SERVERS,
    Site,
)

_ECHO = ECHO_REQUEST["icmp"]


def monitor(site: Site) -> None:
    """Pings, SNMP, and checks that each service answers."""
    watched = np.concatenate([SERVERS[SERVERS != MONITOR], site.printers])
    start, dst = site.timer(watched, 120)
    site.connect(start, MONITOR, dst, 0, 168, 168, 2, proto="icmp", exchanges=3, src_port=_ECHO)
    start, _ = site.timer(MONITOR, 120)
    site.attempt(start, MONITOR, RETIRED, 0, proto="icmp", size=84, src_port=_ECHO)
    # Pings of the uplink come so often that a sensor takes them for one flow.
    start, _, duration = site.all_day(np.array([MONITOR]), 0)
    echoes = duration // 10
    sizes = (56 * echoes, 56 * echoes, duration)
    site.connect(
        start, MONITOR, site.unnamed(), 0, *sizes, proto="icmp", exchanges=echoes, src_port=_ECHO
    )
    start, dst = site.timer(watched, 300)
    site.connect(start, MONITOR, dst, 161, 900, 2600, 0.1, spread=0.01, proto="udp", exchanges=12)
    for servers, port, period, sent, received in (
        (CONTROLLERS, 389, 60, 0, 0),
        (FILE_SERVERS, 445, 60, 0, 0),
        (WINDOWS_SERVERS, 3389, 300, 0, 0),
        (DATABASE, 1433, 30, 0, 0),
        (MAIL, 25, 60, 30, 140),
        ([*LINUX_SERVERS, MAIL, WEB], 22, 60, 25, 41),  # reads the banner
        (LINUX_SERVERS, 22, 300, 2900, 3300),  # logs in and runs a check
    ):
        start, dst = site.timer(servers, period)
        site.connect(start, MONITOR, dst, port, sent, received, 0.002 + sent / 1e4)
    start, dst = site.timer([WEB, INTRANET], 10)
    checks = site.connect(start, MONITOR, dst, 80, 95, 210, 0.004)
    request(site, checks, "check_http/v2.4")
    fetch(site, *site.timer(MONITOR, 60), "ping.heartbeats.example", site.named(), 800, 4300)


def manage(site: Site) -> None:
    """The management server polls servers by WMI and WinRM, and takes stock of every desktop."""
    servers = WINDOWS_SERVERS[WINDOWS_SERVERS != MANAGER]
    start, dst = site.timer(servers, 300)
    call_rpc(site, start, MANAGER, dst, 9000, 24_000, 2)
    start, dst = site.timer(servers, 900)
    ask_ticket(site, start, MANAGER)
    polls = site.connect(
        start + 0.02, MANAGER, dst, 5985, 22_000, 40_000, 3, spread=0.1, exchanges=8
    )
    request(site, polls, "Microsoft WinRM Client", "POST")
    start = 11 * HOUR + np.linspace(0, 900, len(site.workstations))
    first, last = site.awake(site.workstations)
    up = (first < start) & (start < last)
    call_rpc(site, start[up], MANAGER, site.workstations[up], 14_000, 160_000, 6)
    site.attempt(start[~up], MANAGER, site.workstations[~up], 135)
    calls = (*site.timer(site.workstations, HOUR), f"manage.{DOMAIN}", MANAGER)
    fetch(site, *calls, 3400, 1100, port=8530, spread=0.05, agent="Update-Agent", method="POST")


def back_up(site: Site) -> None:
    """Each night to the backup server and from there to the cloud, and logs all day."""
    servers = np.array([*FILE_SERVERS, DATABASE, INTRANET, CONTROLLERS[0]])
    start = HOUR + 600 * np.arange(len(servers)) + site.rng.uniform(0, 5, len(servers))
    ask_ticket(site, start, servers)
    site.connect(start + 0.02, servers, BACKUP, 445, 6e9, 5e6, 1500, spread=0.7)
    start = 2 * HOUR + site.rng.uniform(0, 5, len(LINUX_SERVERS))
    site.connect(start, BACKUP, LINUX_SERVERS, 22, 4e5, 5e8, 100, spread=0.6)
    start = 3 * HOUR + site.rng.uniform(0, 20, 8)
    fetch(
        site,
        start,
        BACKUP,
        "office.vault.coldstorage.example",
        site.named(),
        2e9,
        2e6,
        2.5 * HOUR,
        pool=8,
        spread=0.2,
    )
    start = np.array([23.0 * HOUR])  # the accounts go to a payroll firm by SFTP
    dst = resolve(site, start, DATABASE, "sftp.payrollpartner.example", site.named())
    site.connect(start, DATABASE, dst, 22, 4e7, 3e4, 40, spread=0.2)
    start, src, duration = site.all_day(np.array([*LINUX_SERVERS, MAIL, WEB]), 0)
    site.connect(start, src, MONITOR, 6514, duration * 400, 4000, duration, exchanges=duration / 5)


def administer(site: Site) -> None:
    """Remote desktops, shells, and the consoles that speak RPC and WinRM."""
    start, src = site.now_and_then(site.admins, 6)
    dst = site.rng.choice([*WINDOWS_SERVERS, *site.desktops[:9]], len(start))
    ask_ticket(site, start, src)
    site.connect(start + 0.02, src, dst, 3389, 6e5, 8e6, site.vary(900, 1, len(start)), spread=1)
    start, src = site.now_and_then(site.admins, 8)
    dst, duration = (
        site.rng.choice([*LINUX_SERVERS, WEB], len(start)),
        site.vary(400, 1.5, len(start)),
    )
    site.connect(start, src, dst, 22, 2e4, 1e5, duration, spread=1.2, exchanges=duration / 2)
    start, src = site.now_and_then(site.admins, 3)
    site.connect(start, src, CONTROLLERS[0], 389, 3e4, 4e5, 600, spread=1)
    call_rpc(site, start + 1, src, CONTROLLERS[0], 8000, 30_000)
    start, src = site.now_and_then(site.admins[:1], 1)
    dst = site.rng.choice(WINDOWS_SERVERS, len(start))
    site.connect(start, src, dst, 5985, 60_000, 90_000, 200, spread=0.7, exchanges=40)


BEHAVIOURS = (monitor, manage, back_up, administer)
