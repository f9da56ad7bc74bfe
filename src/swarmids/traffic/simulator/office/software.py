"""What programs do unasked: polling, updates, push, calls, tunnels, sync and reputation checks."""

import numpy as np
import polars as pl

from swarmids.traffic.simulator.clients import fetch, query, request, resolve
from swarmids.traffic.simulator.names import BASE32, HEX, domains, labels
from swarmids.traffic.simulator.site import HOUR, Site

# Name, share of the workstations, period, jitter, bytes sent and received, and user agent if plain.
_COMMON = (
    ("telemetry.osvendor.example", 1, 1800, 0.3, 6000, 4800, None),
    ("settings.osvendor.example", 1, 2 * HOUR, 0.1, 1500, 5200, None),
    ("login.officesuite.example", 1, HOUR, 0.05, 4200, 9000, None),
    ("presence.officesuite.example", 0.3, 600, 0, 2100, 6400, None),
    ("lists.browsermaker.example", 0.6, 1800, 0.05, 1300, 7000, None),
    ("agent.endpointguard.example", 1, 1200, 0, 2600, 4300, None),
    ("www.connecttest.example", 0.5, HOUR, 0.2, 110, 190, "Connectivity Check"),
    ("ocsp.certauthority.example", 1, 3 * HOUR, 0.9, 240, 1900, "CryptoAPI/10.0"),
    ("tiles.weatherfeed.example", 0.15, 1800, 0, 210, 4400, "Tiles/10.0"),
)


def poll_common_services(site: Site) -> None:
    for name, share, period, jitter, sent, received, agent in _COMMON:
        calls = (*site.timer(site.some(share), period, jitter), name, site.named())
        port = 80 if agent else 443
        fetch(site, *calls, sent, received, port=port, pool=8, spread=0.05 + jitter, agent=agent)


def poll_rare_services(site: Site) -> None:
    """Programs that one or two hosts run. On an exact timer, they are much like an implant."""
    for domain in domains(site.fixed, len(site.workstations) // 12 + 2):
        hosts = site.fixed.choice(site.workstations, site.fixed.integers(1, 3), replace=False)
        period = site.fixed.choice([60, 120, 300, 300, 600, 900, 1800, HOUR, HOUR, 4 * HOUR])
        start, src = site.timer(hosts, period, site.fixed.choice([0, 0, 0, 0.1]))
        name = site.fixed.choice(["api", "update", "license", "sync", "status"]) + f".{domain}"
        port = int(site.fixed.choice([443, 80, 8443], p=[0.8, 0.15, 0.05]))
        sent, received = site.fixed.lognormal(
            np.log([250, 400] if port == 80 else [1200, 5000]), 0.3
        )
        agent = f"{domain.partition('.')[0].title()}/2.4" if port == 80 else None
        # Before TLS 1.3 the certificate shows, and a few makers sign their own.
        self_signed = (None, False, True)[site.fixed.choice(3, p=[0.6, 0.35, 0.05])]
        how = {"port": port, "pool": site.fixed.choice([1, 1, 2, 4]), "self_signed": self_signed}
        fetch(site, start, src, name, site.named(), sent, received, spread=0.02, agent=agent, **how)


def update(site: Site) -> None:
    """Downloads in parts, some from a cache by its bare address, and some from other desktops."""
    start, src = site.timer(site.workstations, 11 * HOUR, 0.2)
    fetch(site, start, src, "catalog.osvendor.example", site.named(), 30_000, 90_000, 5, spread=0.7)
    part = np.repeat(np.arange(len(start)), site.rng.geometric(0.2, len(start)))
    start, src = start[part] + site.rng.uniform(5, 200, len(part)), src[part]
    way, agent = site.rng.choice(3, len(start), p=[0.7, 0.15, 0.15]), "Delivery-Optimization/10.0"
    server, sizes = ("download.osvendor.example", site.named()), (3000, 8e6, 30)
    fetch(
        site,
        start[way == 0],
        src[way == 0],
        *server,
        *sizes,
        port=80,
        pool=16,
        spread=1.3,
        agent=agent,
    )
    cached = site.connect(start[way == 1], src[way == 1], site.unnamed(), 80, *sizes, spread=1.3)
    request(site, cached, agent)
    peer = site.rng.choice(site.desktops, len(start))
    shared = (way == 2) & (peer != src)
    site.connect(start[shared], src[shared], peer[shared], 7680, *sizes, spread=1.3)


def stay_connected(site: Site) -> None:
    """Chat, mail and push notifications, with a small exchange every so many seconds."""
    for name, port, share, every, size in (
        ("push.osvendor.example", 443, 1, 240, 90),
        ("socket.teamchat.example", 443, 0.9, 30, 250),
        ("mail.officesuite.example", 443, 0.5, 60, 3000),
        ("talk.browsermaker.example", 5228, 0.5, 45, 30),
        ("courier.phonemaker.example", 5223, 0.06, 600, 100),
        ("relay.remotehelp.example", 5938, 0.004, 55, 24),
        ("broker.meetingroom.example", 8883, 0.002, 60, 31),
    ):
        start, src, duration = site.all_day(site.some(share), 1)
        turns = duration / every + 3
        sizes = (1500 + size * turns, 5000 + 1.5 * size * turns, duration)
        fetch(
            site,
            start,
            src,
            name,
            site.named(),
            *sizes,
            port=port,
            pool=8,
            spread=0.2,
            exchanges=turns,
        )


def meet(site: Site) -> None:
    """Video calls. Media goes to a relay that signalling names, and that DNS never does."""
    start, src = site.now_and_then(site.workstations, 1)
    start = np.maximum(
        start // 1800 * 1800 + site.rng.normal(30, 60, len(start)), site.at_work(src)[0]
    )
    duration = site.rng.choice(
        [900, 1700, 1800, 3400, 7500], len(start), p=[0.2, 0.3, 0.25, 0.22, 0.03]
    )
    server = ("signal.videocalls.example", site.named())
    fetch(site, start, src, *server, 2e5, 5e5, duration, pool=8, spread=0.4, exchanges=duration / 5)
    stun = resolve(site, start + 1, src, "stun.videocalls.example", site.named(), 4)
    site.connect(start + 1, src, stun, 3478, 120, 200, 0.1, proto="udp", exchanges=3)
    relay = site.unnamed() // 256 * 256 + site.rng.integers(1, 200, len(start))
    presenting = site.rng.random(len(start)) < 0.15  # sends video, and receives only voices
    sizes = (duration * 1e5, duration * np.where(presenting, 6e3, 1.6e5), duration)
    port = site.rng.integers(3479, 3482, len(start))
    site.connect(
        start + 2, src, relay, port, *sizes, spread=0.5, proto="udp", exchanges=duration * 50
    )
    tried = np.repeat(np.arange(len(start)), 3)  # direct paths to the other party, which fail
    ends = (
        src[tried],
        np.repeat(site.strangers(len(start)), 3),
        site.rng.integers(50_000, 50_060, len(tried)),
    )
    site.attempt(start[tried] + 1.5, *ends, proto="udp", size=128)


def tunnel(site: Site) -> None:
    """Consultants' VPNs to their own firms. One is set up by address, and so has no name."""
    hosts = site.some(0.012)
    for number, (host, domain) in enumerate(
        zip(hosts, domains(site.fixed, len(hosts)), strict=True)
    ):
        start, src, duration = site.all_day(np.array([host]), 0.7)
        port = (4500, 51820, 1194, 443)[number % 4]
        gateway = (
            site.unnamed()
            if number == 1
            else resolve(site, start, src, f"vpn.{domain}", site.named())
        )
        if port == 4500:  # IPsec agrees on its keys first
            site.connect(start, src, gateway, 500, 620, 480, proto="udp", src_port=500)
        sizes = (duration * 2000, duration * 7000, duration)
        site.connect(
            start + 0.3, src, gateway, port, *sizes, spread=0.8, proto="udp", exchanges=duration
        )


def sync(site: Site) -> None:
    """Cloud drives, a developer's pushes, and a large file sent to a client now and then."""
    start, src = site.now_and_then(site.some(0.6), 8)
    fetch(
        site, start, src, "upload.clouddrive.example", site.named(), 3e5, 9000, 10, pool=8, spread=2
    )
    start, src = site.now_and_then(site.some(0.08), 6)
    dst = resolve(site, start, src, "git.codehost.example", site.named(), 2)
    site.connect(start, src, dst, 22, 9000, 12_000, 1.5, spread=1.2, exchanges=10)
    start, src = site.now_and_then(site.workstations, 0.008)
    fetch(site, start, src, "www.bigfiles.example", site.named(), 2e8, 1e5, 120, pool=4, spread=0.8)


def check_reputation(site: Site) -> None:
    """Antivirus programs ask about files and sites by DNS, with a hash or a cipher for a name."""
    start, src = site.now_and_then(site.some(0.9), 25)
    scan, scanned = site.timer(site.desktops[::10], 24 * HOUR)  # a full scan asks about hundreds
    start = np.concatenate(
        [start, np.repeat(scan, 300) + site.rng.uniform(0, 1500, 300 * len(scan))]
    )
    src = np.concatenate([src, np.repeat(scanned, 300)])
    names = "a-0.19-2300." + labels(site.rng, len(start), 32, HEX) + ".files.endpointguard.example"
    verdicts = pl.Series([None, "127.129.0.128"]).gather(site.rng.integers(2, size=len(start)))
    query(site, start, src, names, verdicts)
    start, src = site.now_and_then(site.some(0.05), 90)  # a second product, on a few hosts
    names = labels(site.rng, len(start), 56, BASE32) + ".s.webshield.example"
    query(site, start, src, names, "w l h " + labels(site.rng, len(start), 8, HEX), type="TXT")


BEHAVIOURS = (
    poll_common_services,
    poll_rare_services,
    update,
    stay_connected,
    meet,
    tunnel,
    sync,
    check_reputation,
)
