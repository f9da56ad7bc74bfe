"""Bot-IoT (Koroniotis, Moustafa, Sitnikova and Turnbull, 2019): what its forms share."""

from swarmids.tables.layouts.layout import ADDRESS, ROW_NUMBER, SECOND_LABEL, SOURCE_PORT, Layout

_LEFT_OUT = {
    "pkSeqID": ROW_NUMBER,
    "seq": ROW_NUMBER,
    "saddr": ADDRESS,
    "daddr": ADDRESS,
    "sport": SOURCE_PORT,
    "category": SECOND_LABEL,
    "subcategory": SECOND_LABEL,
}
_FEATURES = """
    proto dport stddev N_IN_Conn_P_SrcIP min state_number mean N_IN_Conn_P_DstIP drate srate max
"""

BOT_IOT = Layout(
    name="bot-iot",
    columns=[*_FEATURES.split(), *_LEFT_OUT],
    marks=["pkSeqID", "subcategory", "N_IN_Conn_P_SrcIP"],  # the other names are Argus's own
    text=["proto"],
    left_out=_LEFT_OUT,
    families={family: [] for family in ("DDoS", "DoS", "Reconnaissance", "Theft")},
    family_column="category",
)
