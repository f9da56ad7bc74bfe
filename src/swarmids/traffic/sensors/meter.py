"""A program that prints the flows of one capture file, as NFStream meters them.

It runs apart because NFStream forks, pins its process to two cores, and takes Ctrl-C for the
end of the capture.
"""

import sys
from typing import Any

FIELDS = (
    *("bidirectional_first_seen_ms", "bidirectional_duration_ms"),
    *("src_ip", "src_port", "dst_ip", "dst_port", "protocol"),
    *("bidirectional_packets", "bidirectional_bytes", "dst2src_packets"),
    *(
        f"{side}_{flag}_packets"
        for side in ("src2dst", "dst2src")
        for flag in ("fin", "syn", "rst", "ack")
    ),
)
_ICMP, _ICMP6 = 1, 58


def icmp_type(packet: bytes) -> int:
    """The type of the ICMP message in an IP packet."""
    if packet[0] >> 4 == 4:
        at = (packet[0] & 0x0F) * 4
    else:
        at, header = 40, packet[6]
        while header != _ICMP6 and at + 1 < len(packet):  # step over extension headers
            at, header = at + 8 + 8 * packet[at + 1], packet[at]
    return packet[at] if at < len(packet) else 0


def main(path: str) -> None:
    from nfstream import NFPlugin, NFStreamer

    class IcmpType(NFPlugin):
        def on_init(self, packet: Any, flow: Any) -> None:
            known = packet.protocol in (_ICMP, _ICMP6) and len(packet.ip_packet) > 20
            flow.udps.icmp_type = icmp_type(packet.ip_packet) if known else ""

    flows = NFStreamer(
        [path],  # in a list it can only be a file; alone it might be taken for an interface
        accounting_mode=1,  # IP bytes
        statistical_analysis=True,
        n_dissections=0,
        n_meters=1,  # more would race, and the order of flows would vary
        udps=IcmpType(),
    )
    for flow in flows:
        cells = [str(getattr(flow, name)) for name in FIELDS]
        sys.stdout.write(f"{','.join(cells)},{flow.udps.icmp_type}\n")


if __name__ == "__main__":
    main(sys.argv[1])
