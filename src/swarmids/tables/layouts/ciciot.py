"""CICIoT2023 (Neto and others, 2023): the columns that its releases share."""

from swarmids.tables.layouts.layout import Layout

_FEATURES = """
    Header_Length Protocol_Type Rate fin_flag_number syn_flag_number rst_flag_number
    psh_flag_number ack_flag_number ece_flag_number cwr_flag_number ack_count syn_count fin_count
    rst_count HTTP HTTPS DNS Telnet SMTP SSH IRC TCP UDP DHCP ARP ICMP IPv LLC Tot_sum Min Max AVG
    Std Tot_size IAT Number Variance
"""
_FAMILIES = {
    "DDoS": """DDoS-ACK_Fragmentation DDoS-HTTP_Flood DDoS-ICMP_Flood DDoS-ICMP_Fragmentation
        DDoS-PSHACK_Flood DDoS-RSTFINFlood DDoS-SlowLoris DDoS-SYN_Flood DDoS-SynonymousIP_Flood
        DDoS-TCP_Flood DDoS-UDP_Flood DDoS-UDP_Fragmentation""",
    "DoS": "DoS-HTTP_Flood DoS-SYN_Flood DoS-TCP_Flood DoS-UDP_Flood",
    "Mirai": "Mirai-greeth_flood Mirai-greip_flood Mirai-udpplain",
    "Recon": "Recon-HostDiscovery Recon-OSScan Recon-PingSweep Recon-PortScan VulnerabilityScan",
    "Spoofing": "DNS_Spoofing MITM-ArpSpoofing",
    "Web": "Backdoor_Malware BrowserHijacking CommandInjection SqlInjection Uploading_Attack XSS",
    "Brute Force": "DictionaryBruteForce",
}

CICIOT = Layout(
    name="ciciot2023",
    columns=_FEATURES.split(),
    families={family: names.split() for family, names in _FAMILIES.items()},
    labelled_by_name=True,
)
