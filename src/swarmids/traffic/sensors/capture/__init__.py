"""Packet captures, in pcap or pcapng form.

The bytes are cut into `frames`, whose headers give `packets`, which the `meter` sums into
connections. `dns` and `streams` find the names in them, and `reader` makes events of it all.

Each file is metered alone, so a connection that spans two rotated files counts in each. Wi-Fi
(802.11), NFLOG and pflog frames are not decoded. QUIC and HTTP/2 give connections but no names.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from swarmids.traffic.events import Events
    from swarmids.traffic.input_stats import InputStats

PCAPNG = 0x0A0D0D0A
# By magic number: the ticks in a second, and the size of a packet's header.
PCAP = {0xA1B2C3D4: (10**6, 16), 0xA1B23C4D: (10**9, 16), 0xA1B2CD34: (10**6, 24)}


def is_capture(head: bytes) -> bool:
    """Whether an input that begins with these bytes is a capture."""
    magics = {int.from_bytes(head[:4], "big"), int.from_bytes(head[:4], "little")}
    return not magics.isdisjoint((PCAPNG, *PCAP))


def read_capture(chunks: Iterable[bytes], stats: "InputStats") -> Iterator["Events"]:
    """The events that each chunk completes, and last the connections still open at the end.

    The events do not depend on where the chunks are cut. Damage ends the reading, and is noted
    in `stats.problem`.
    """
    from swarmids.traffic.sensors.capture.reader import CaptureReader

    reader = CaptureReader(stats)
    for chunk in chunks:
        yield reader.feed(chunk)
        if reader.damaged:
            break
    yield reader.finish()
