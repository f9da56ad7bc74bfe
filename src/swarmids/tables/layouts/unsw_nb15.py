"""UNSW-NB15 (Moustafa and Slay, 2015): the 49 columns without a header, and the 45 with one."""

from swarmids.tables.layouts.layout import ADDRESS, SOURCE_PORT, TIMESTAMP, Layout

_COLUMNS = """
    srcip sport dstip dsport proto state dur sbytes dbytes sttl dttl sloss dloss service sload
    dload spkts dpkts swin dwin stcpb dtcpb smeansz|smean dmeansz|dmean trans_depth
    res_bdy_len|response_body_len sjit djit stime ltime sintpkt|sinpkt dintpkt|dinpkt tcprtt synack
    ackdat is_sm_ips_ports ct_state_ttl ct_flw_http_mthd is_ftp_login ct_ftp_cmd ct_srv_src
    ct_srv_dst ct_dst_ltm ct_src_ltm ct_src_dport_ltm ct_dst_sport_ltm ct_dst_src_ltm attack_cat
    label
"""
_FAMILIES = "Analysis DoS Exploits Fuzzers Generic Reconnaissance Shellcode Worms"

UNSW_NB15 = Layout(
    name="unsw-nb15",
    columns=_COLUMNS.split(),
    text=["proto", "state", "service"],
    left_out={
        "srcip": ADDRESS,
        "dstip": ADDRESS,
        "sport": SOURCE_PORT,
        "stime": TIMESTAMP,
        "ltime": TIMESTAMP,
    },
    families={"Backdoor": ["Backdoors"], **{family: [] for family in _FAMILIES.split()}},
    record=r"(\d+(\.\d+){3},[^,]*,){2}.*",
    optional=2,
)
