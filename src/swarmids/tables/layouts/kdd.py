"""KDD Cup 1999 (Stolfo and others), and NSL-KDD, its revision (Tavallaee and others, 2009)."""

from dataclasses import replace

from swarmids.tables.layouts.layout import Layout

_FEATURES = """
    duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
    num_failed_logins logged_in num_compromised root_shell su_attempted num_root
    num_file_creations num_shells num_access_files num_outbound_cmds is_host_login is_guest_login
    count srv_count serror_rate srv_serror_rate rerror_rate srv_rerror_rate same_srv_rate
    diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count dst_host_same_srv_rate
    dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate
    dst_host_serror_rate dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate
"""
# The attacks that only the test files hold are placed so that the totals are the contest's.
_FAMILIES = {
    "dos": "apache2 back land mailbomb neptune pod processtable smurf teardrop udpstorm",
    "probe": "ipsweep mscan nmap portsweep saint satan",
    "r2l": """ftp_write guess_passwd imap multihop named phf sendmail snmpgetattack snmpguess spy
        warezclient warezmaster worm xlock xsnoop""",
    "u2r": "buffer_overflow httptunnel loadmodule perl ps rootkit sqlattack xterm",
}
_DIFFICULTY = ("difficulty", "difficulty_level", "level", "score", "last_flag", "success_pred")

NSL_KDD = Layout(
    name="nsl-kdd",
    columns=[*_FEATURES.split(), "label", "difficulty"],
    text=["protocol_type", "service", "flag"],
    left_out=dict.fromkeys(
        _DIFFICULTY, "the count of learners that got the record right, which gives the label away"
    ),
    families={family: names.split() for family, names in _FAMILIES.items()},
    record=r"[^,]*,(tcp|udp|icmp),.*",
    optional=2,
)
KDD99 = replace(
    NSL_KDD,
    name="kdd99",
    columns=NSL_KDD.columns[:-1],
    record=r"[^,]*,(tcp|udp|icmp),.*[a-z]\d?\.",  # its labels end in a full stop
    optional=0,
)
