"""CIDDS-001 (Ring and others, Hochschule Coburg)."""

from swarmids.tables.layouts.layout import ADDRESS, SECOND_LABEL, SOURCE_PORT, TIMESTAMP, Layout

_LEFT_OUT = {
    "Date first seen": TIMESTAMP,
    "Src IP Addr": ADDRESS,
    "Dst IP Addr": ADDRESS,
    "Src Pt": SOURCE_PORT,
    "attackType": SECOND_LABEL,
    "attackID": SECOND_LABEL,
    "attackDescription": SECOND_LABEL,
}

CIDDS_001 = Layout(
    name="cidds-001",
    columns=[
        "Duration",
        "Proto",
        "Dst Pt",
        "Packets",
        "Bytes",
        "Flows",
        "Flags",
        "Tos",
        *_LEFT_OUT,
    ],
    text=["Proto", "Flags"],
    left_out=_LEFT_OUT,
)
