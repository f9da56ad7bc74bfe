"""The MITRE ATT&CK techniques that analyzers name, as of version 18."""

from typing import NamedTuple

VERSION = "18"


class AttackItem(NamedTuple):
    id: str
    name: str

    @property
    def url(self) -> str:
        kind = "tactics" if self.id.startswith("TA") else "techniques"
        return f"https://attack.mitre.org/{kind}/{self.id.replace('.', '/')}/"


class Attack(NamedTuple):
    tactic: AttackItem
    technique: AttackItem
    subtechnique: AttackItem | None


_TACTICS = {
    AttackItem("TA0043", "Reconnaissance"): {
        "T1595": "Active Scanning",
        "T1595.001": "Scanning IP Blocks",
    },
    AttackItem("TA0006", "Credential Access"): {
        "T1110": "Brute Force",
        "T1110.001": "Password Guessing",
        "T1110.003": "Password Spraying",
    },
    AttackItem("TA0007", "Discovery"): {
        "T1018": "Remote System Discovery",
        "T1046": "Network Service Discovery",
    },
    AttackItem("TA0008", "Lateral Movement"): {
        "T1021": "Remote Services",
        "T1021.001": "Remote Desktop Protocol",
        "T1021.002": "SMB/Windows Admin Shares",
        "T1021.003": "Distributed Component Object Model",
        "T1021.004": "SSH",
        "T1021.006": "Windows Remote Management",
        "T1570": "Lateral Tool Transfer",
    },
    AttackItem("TA0011", "Command and Control"): {
        "T1071": "Application Layer Protocol",
        "T1071.001": "Web Protocols",
        "T1071.003": "Mail Protocols",
        "T1071.004": "DNS",
        "T1095": "Non-Application Layer Protocol",
        "T1568": "Dynamic Resolution",
        "T1568.002": "Domain Generation Algorithms",
        "T1571": "Non-Standard Port",
        "T1572": "Protocol Tunneling",
    },
    AttackItem("TA0010", "Exfiltration"): {
        "T1041": "Exfiltration Over C2 Channel",
        "T1048": "Exfiltration Over Alternative Protocol",
    },
    AttackItem("TA0040", "Impact"): {
        "T1496": "Resource Hijacking",
        "T1496.001": "Compute Hijacking",
        "T1496.004": "Cloud Service Hijacking",
        "T1498": "Network Denial of Service",
        "T1498.001": "Direct Network Flood",
        "T1498.002": "Reflection Amplification",
        "T1499": "Endpoint Denial of Service",
    },
}


def _attack(tactic: AttackItem, names: dict[str, str], technique: str) -> Attack:
    parent, _, below = technique.partition(".")
    subtechnique = AttackItem(technique, names[technique]) if below else None
    return Attack(tactic, AttackItem(parent, names[parent]), subtechnique)


ATTACKS = {
    technique: _attack(tactic, names, technique)
    for tactic, names in _TACTICS.items()
    for technique in names
}
