"""Attacks to plant in a simulated office. Each adds its events to a `Site` and gives its truth.

    site = Site(hosts=500)  # with the office's own hosts, day, seed and hours
    case = beacon(site, site.desktops[0], period=600, jitter=0.2)
    events = merge(simulate_office(hosts=500), site.events())

An attack starts at `hour` of the day. Its servers are the same every day, so it can carry on.
"""

from swarmids.traffic.simulator.planted.beacons import beacon
from swarmids.traffic.simulator.planted.dns import dga, dns_tunnel
from swarmids.traffic.simulator.planted.loud import loud_attack, spoofed_flood
from swarmids.traffic.simulator.planted.sessions import exfiltration, icmp_tunnel, mining, shell
from swarmids.traffic.simulator.planted.spreading import lateral_movement, spam

__all__ = [
    "beacon",
    "dga",
    "dns_tunnel",
    "exfiltration",
    "icmp_tunnel",
    "lateral_movement",
    "loud_attack",
    "mining",
    "shell",
    "spam",
    "spoofed_flood",
]
