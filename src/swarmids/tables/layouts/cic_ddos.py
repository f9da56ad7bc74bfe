"""CIC-DDoS2019 (Sharafaldin, Lashkari, Hakak and Ghorbani, 2019): CIC-IDS2017's columns and two."""

from dataclasses import replace

from swarmids.tables.layouts.cic_ids import CIC_IDS
from swarmids.tables.layouts.layout import IDENTIFIER

_REFLECTED = ("DNS", "LDAP", "MSSQL", "NetBIOS", "NTP", "SNMP", "SSDP")

CIC_DDOS = replace(
    CIC_IDS,
    name="cic-ddos2019",
    marks=["Inbound", "SimillarHTTP"],
    left_out={
        **CIC_IDS.left_out,
        "Inbound": "the direction in the test bed, where nearly all that comes in is an attack",
        "SimillarHTTP": IDENTIFIER,
    },
    # Its two days spell the same attacks differently.
    families={
        "Reflection": [*(f"{name}|DrDoS_{name}" for name in _REFLECTED), "Portmap", "TFTP"],
        "Exploitation": ["Syn", "UDP|DrDoS_UDP", "UDPLag"],
    },
)
