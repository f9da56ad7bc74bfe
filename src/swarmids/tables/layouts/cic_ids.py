"""CIC-IDS2017 and CSE-CIC-IDS2018 (Sharafaldin, Lashkari and Ghorbani, 2018).

Each release of CICFlowMeter spells the columns anew; 2017's spelling comes first.
"""

from swarmids.tables.layouts.layout import SECOND_LABEL, Layout

_STATISTICS = ("Mean", "Std", "Max", "Min")


def _one_way(way: str, word: str) -> list[str]:
    return [
        f"Total {way} Packets|Total {word} Packets|Tot {way} Pkts|Total {way} Packet",
        f"Total Length of {way} Packets|TotLen {way} Pkts|Total Length of {way} Packet"
        f"|{way} Packets Length Total",
        *(f"{way} Packet Length {s}|{way} Pkt Len {s}" for s in _STATISTICS),
        f"{way} IAT Total|{way} IAT Tot",
        *(f"{way} IAT {s}" for s in _STATISTICS),
        *(f"{way} {flag} Flags" for flag in ("PSH", "URG", "RST")),
        f"{way} Header Length|{way} Header Len",
        f"{way} Packets/s|{way} Pkts/s",
        f"Avg {way} Segment Size|{way} Seg Size Avg|{way} Segment Size Avg",
        f"{way} Avg Bytes/Bulk|{way} Byts/b Avg|{way} Bytes/Bulk Avg",
        f"{way} Avg Packets/Bulk|{way} Pkts/b Avg|{way} Packet/Bulk Avg",
        f"{way} Avg Bulk Rate|{way} Blk Rate Avg|{way} Bulk Rate Avg",
        f"Subflow {way} Packets|Subflow {way} Pkts",
        f"Subflow {way} Bytes|Subflow {way} Byts",
        f"Init_Win_bytes_{word}|Init {way} Win Byts|{way} Init Win Bytes|Init {way} Win Bytes",
    ]


CIC_IDS = Layout(
    name="cic-ids",
    columns=[
        "Destination Port|Dst Port",
        "Protocol",
        "Flow Duration",
        "Flow Bytes/s|Flow Byts/s",
        "Flow Packets/s|Flow Pkts/s",
        *_one_way("Fwd", "forward"),
        *_one_way("Bwd", "backward"),
        *(f"{span} {s}" for span in ("Flow IAT", "Active", "Idle") for s in _STATISTICS),
        *(f"Packet Length {s}|Pkt Len {s}|{s} Packet Length" for s in _STATISTICS),
        "Packet Length Variance|Pkt Len Var",
        *(
            f"{f} Flag Count|{f} Flag Cnt"
            for f in ("FIN", "SYN", "RST", "PSH", "ACK", "URG", "ECE")
        ),
        "CWE Flag Count|CWR Flag Count",
        "Down/Up Ratio",
        "Average Packet Size|Pkt Size Avg|Avg Packet Size",
        "act_data_pkt_fwd|Fwd Act Data Pkts|Fwd Act Data Packets",
        "min_seg_size_forward|Fwd Seg Size Min",
        "ICMP Code",
        "ICMP Type",
        "Total TCP Flow Time",
    ],
    left_out={
        "Fwd Header Length.1": "a copy of Fwd Header Length",
        "Attempted Category": SECOND_LABEL,
    },
    families={
        "Botnet": ["Bot", "Botnet Ares"],
        "Brute Force": ["FTP-Patator", "SSH-Patator", "FTP-BruteForce", "SSH-Bruteforce"],
        "DDoS": [
            *("DDOS attack-HOIC", "DDOS attack-LOIC-UDP", "DDoS attacks-LOIC-HTTP"),
            *("DDoS-HOIC", "DDoS-LOIC-UDP", "DDoS-LOIC-HTTP"),
        ],
        "DoS": [
            *("DoS GoldenEye", "DoS Hulk", "DoS Slowhttptest", "DoS slowloris"),
            *("DoS attacks-GoldenEye", "DoS attacks-Hulk"),
            *("DoS attacks-SlowHTTPTest", "DoS attacks-Slowloris"),
        ],
        "Heartbleed": [],
        "Infiltration": ["Infilteration", "Infiltration - Portscan"],
        "PortScan": [],
        "Web Attack": [
            *("Web Attack - Brute Force", "Web Attack - Sql Injection", "Web Attack - XSS"),
            *("Brute Force -Web", "Brute Force -XSS", "SQL Injection"),
        ],
    },
)
