"""Every analyzer that needs no model."""

from swarmids.traffic.analyzers.analyzer import Analyzer
from swarmids.traffic.analyzers.beacon import Beacon, RotatingBeacon
from swarmids.traffic.analyzers.dga import Dga
from swarmids.traffic.analyzers.dns_beacon import DnsBeacon
from swarmids.traffic.analyzers.dns_tunnel import DnsTunnel
from swarmids.traffic.analyzers.exfiltration import Exfiltration
from swarmids.traffic.analyzers.flood import ConnectionFlood, Flood, PacketFlood
from swarmids.traffic.analyzers.guessing import (
    DistributedGuessing,
    FastGuessing,
    Guessing,
    Spraying,
)
from swarmids.traffic.analyzers.host_scan import AnyPortScan, HostScan
from swarmids.traffic.analyzers.icmp_tunnel import IcmpTunnel
from swarmids.traffic.analyzers.lateral_movement import LateralMovement
from swarmids.traffic.analyzers.long_connection import LongConnection
from swarmids.traffic.analyzers.ping_sweep import PingSweep
from swarmids.traffic.analyzers.port_scan import PortScan
from swarmids.traffic.analyzers.spam import Spam
from swarmids.traffic.analyzers.weighted import WeightedAnalyzer, Weights

ANALYZERS: tuple[type[Analyzer], ...] = (
    PortScan,
    HostScan,
    AnyPortScan,
    PingSweep,
    Flood,
    ConnectionFlood,
    PacketFlood,
    Guessing,
    FastGuessing,
    DistributedGuessing,
    Spraying,
    Beacon,
    RotatingBeacon,
    DnsBeacon,
    DnsTunnel,
    Dga,
    IcmpTunnel,
    LongConnection,
    Exfiltration,
    LateralMovement,
    Spam,
)
CLASSES = tuple(dict.fromkeys(each.kind for each in ANALYZERS))


def analyzers(weights: Weights | None = None) -> list[Analyzer]:
    return [each(weights) if issubclass(each, WeightedAnalyzer) else each() for each in ANALYZERS]
