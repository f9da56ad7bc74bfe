"""Sums packets into connections, in a table of fixed size.

A flow is found through a hash table with chains. It also waits in the queue of its idle timeout,
longest idle first, so that each packet costs the same however many flows are open.
"""

import secrets

import numpy as np
from numba import int64, njit

from swarmids.traffic.sensors.capture.packets import DECODED, ICMP, ICMP6, TCP, UDP

MOST_FLOWS = 1 << 18
REPORT_EVERY = 600.0
# Seconds of silence that end a flow. The last outlasts TCP's usual keep-alive of two hours.
TIMEOUTS = (10.0, 60.0, 600.0, 8100.0)
_CLOSED, _BRIEF, _HALF_OPEN, _OPEN = range(4)  # the queues, whose heads are the first four flows
# The clock jumps by more than a minute only when this many packets in a row agree on the jump.
_LEAP, _AGREEING = 60.0, 4
_FIN, _SYN, _RST, _ACK = 0x01, 0x02, 0x04, 0x10
_SENT_SYN, _SENT_ACK = 0x100, 0x200  # a side sent a SYN without ACK; an ACK without SYN or RST

# `older` and `newer` link a queue into a ring. `chain` links a bucket's flows, or the free ones.
_FLOW = np.dtype(
    [(name, "f8") for name in ("start", "last", "reported")]
    + [("number", "i8"), ("first_seq", "i8")]
    + [(name, "i4") for name in ("proto", "queue", "older", "newer", "bucket", "chain")]
)
_SIDE = np.dtype(
    [(name, "i8") for name in ("high", "low", "packets", "bytes")]
    + [("port", "i4"), ("tcp_flags", "i4")]
)
# It counts the flows `waiting` in each queue, those `live` now, and those ever `opened`.
_STATE = np.dtype(
    [("clock", "f8"), ("waiting", "i8", (4,))]
    + [(name, "i8") for name in ("leaps", "seed", "opened", "live", "free", "reports", "packet")]
)
# `packet` is the one that brought the report about. `sent` and `received` are TCP flags.
REPORT = np.dtype(
    [("start", "f8"), ("duration", "f8")]
    + [(name, "i8") for name in ("packet", "src_high", "src_low", "dst_high", "dst_low")]
    + [(name, "i8") for name in ("packets", "bytes", "sent_packets", "sent_bytes")]
    + [(name, "i4") for name in ("src_port", "dst_port", "proto", "sent", "received")]
    + [("ongoing", "?")]
)


class Meter:
    def __init__(self) -> None:
        self._state = np.zeros(1, _STATE)
        # So that nobody can craft flows that share a chain. No result depends on it.
        self._state["seed"] = secrets.randbits(62) * 2 + 1
        self._flows = np.zeros(len(TIMEOUTS) + MOST_FLOWS, _FLOW)
        for link in ("older", "newer"):
            self._flows[link][: len(TIMEOUTS)] = range(len(TIMEOUTS))
        self._sides = np.zeros((len(self._flows), 2), _SIDE)  # the first speaker's, the other's
        self._buckets = np.zeros(2 * MOST_FLOWS, np.int32)

    def add(self, packets: np.ndarray, final: bool) -> tuple[np.ndarray, np.ndarray]:
        """The reports that these packets bring about, and the stream of each decoded packet.

        A stream is a direction of a connection: twice the connection's number, plus 0 or 1.
        With `final`, every flow is ended.
        """
        reports = np.empty(2 * len(packets) + self._state["live"][0], REPORT)
        streams = np.zeros(len(packets), np.int64)
        tables = (self._state, self._flows, self._sides, self._buckets)
        return reports[: _meter(packets, final, *tables, reports, streams)], streams


@njit(cache=True, nogil=True)
def _meter(
    packets: np.ndarray,
    final: bool,
    states: np.ndarray,
    flows: np.ndarray,
    sides: np.ndarray,
    buckets: np.ndarray,
    reports: np.ndarray,
    streams: np.ndarray,
) -> int:
    """Gives the number of reports. `int64` casts keep Numba from compiling a callee twice."""
    state = states[0]
    state.reports = 0
    for i in range(len(packets)):
        packet, state.packet = packets[i], i
        if packet.status != DECODED:
            continue
        state.leaps = state.leaps + 1 if abs(packet.time - state.clock) > _LEAP else 0
        if state.leaps in (0, _AGREEING):
            state.clock, state.leaps = packet.time, 0
            for queue in range(len(TIMEOUTS)):
                while state.waiting[queue] and _idle(flows[flows[queue].newer], packet.time):
                    _end(int64(flows[queue].newer), state, flows, sides, buckets, reports)

        bucket = _hash(packet, state.seed) & len(buckets) - 1
        at, side = _find(packet, int64(buckets[bucket]), flows, sides)
        stray = False  # such a packet is counted, but its time is not believed
        if at:
            flow, idle = flows[at], _idle(flows[at], packet.time)
            stray = state.leaps > 0 and (packet.time < flow.last or (idle and flow.queue == _OPEN))
            if (idle and not stray) or _is_new_connection(
                packet, flow, sides[at, side], sides[at, 1 - side]
            ):
                _end(at, state, flows, sides, buckets, reports)
                at, stray = 0, False
        if at:
            _leave_queue(at, state, flows)
        else:
            if state.live == len(flows) - len(TIMEOUTS):
                # A flood fills one queue, and so pushes out its own flows.
                fullest = 0
                for queue in range(len(TIMEOUTS)):
                    fullest = queue if state.waiting[queue] > state.waiting[fullest] else fullest
                _end(int64(flows[fullest].newer), state, flows, sides, buckets, reports)
            at, side = _open(packet, bucket, state, flows, sides, buckets), 0

        flow, sender = flows[at], sides[at, side]
        sender.packets += 1
        sender.bytes += packet.bytes
        sender.tcp_flags |= packet.tcp_flags
        if packet.tcp_flags & (_SYN | _ACK | _RST) == _SYN:
            sender.tcp_flags |= _SENT_SYN
        elif packet.tcp_flags & (_SYN | _ACK | _RST) == _ACK:
            sender.tcp_flags |= _SENT_ACK
        if not stray and not flow.last - _LEAP < packet.time < flow.last:
            flow.last = packet.time
        _join_queue(at, _queue(flow, sides[at, 0], sides[at, 1]), state, flows)
        if abs(flow.last - flow.reported) >= REPORT_EVERY and flow.queue != _CLOSED:
            flow.reported = flow.last
            _report(flow, sides[at, 0], sides[at, 1], reports[state.reports], state)
        streams[i] = 2 * flow.number + side

    state.packet = len(packets)
    while final:  # the longest idle first, as if time had gone on
        at = 0
        for queue in range(len(TIMEOUTS)):
            oldest = int64(flows[queue].newer)
            if state.waiting[queue] and (not at or flows[oldest].last < flows[at].last):
                at = oldest
        if not at:
            break
        _end(at, state, flows, sides, buckets, reports)
    return state.reports


@njit
def _idle(flow: np.record, now: float) -> bool:
    return abs(now - flow.last) > TIMEOUTS[flow.queue]  # either way, since clocks step back too


@njit
def _hash(packet: np.record, seed: int) -> int:
    """The same for both directions."""
    total = 0
    for high, low, port in (
        (packet.src_high, packet.src_low, packet.src_port),
        (packet.dst_high, packet.dst_low, packet.dst_port),
    ):
        value = seed
        for part in (high, low, port << 16 | packet.proto):
            value = (value ^ part) * seed
            value ^= value >> 32 & 0xFFFFFFFF
        total += value
    return total


@njit
def _find(packet: np.record, at: int, flows: np.ndarray, sides: np.ndarray) -> tuple[int, int]:
    """The packet's flow in the chain from `at`, or 0, and which side sent it."""
    while at:
        for side in range(2):
            src, dst = sides[at, side], sides[at, 1 - side]
            if (
                (src.low ^ packet.src_low) | (dst.low ^ packet.dst_low)
                | (src.high ^ packet.src_high) | (dst.high ^ packet.dst_high)
                | (src.port ^ packet.src_port) | (dst.port ^ packet.dst_port)
                | (flows[at].proto ^ packet.proto)
            ) == 0:  # fmt: skip
                return at, side
        at = int64(flows[at].chain)
    return 0, 0


@njit
def _is_new_connection(
    packet: np.record, flow: np.record, sender: np.record, other: np.record
) -> bool:
    """Whether this is the SYN of another connection. A retry has the same sequence number."""
    if packet.tcp_flags & (_SYN | _ACK | _RST) != _SYN:
        return False
    if flow.queue == _CLOSED and (sender.tcp_flags | other.tcp_flags) & _SENT_ACK:
        return True
    simultaneous_open = not sender.packets and other.tcp_flags & (_SENT_SYN | _ACK) == _SENT_SYN
    return packet.seq != flow.first_seq and not simultaneous_open


@njit
def _queue(flow: np.record, first: np.record, second: np.record) -> int:
    """Which timeout suits the flow now."""
    if flow.proto != TCP:
        return _BRIEF
    either = first.tcp_flags | second.tcp_flags
    both = first.tcp_flags & second.tcp_flags if second.packets else first.tcp_flags
    if either & _RST or both & _FIN:
        return _CLOSED
    if not either & _SENT_ACK:
        return _BRIEF
    # Lone ACKs may be a scan or a flood. With a SYN, the sensor sees one direction only.
    is_open = either & _SYN != 0 or (second.packets > 0 and both & _SENT_ACK != 0)
    return _OPEN if is_open and not either & _FIN else _HALF_OPEN


@njit
def _open(
    packet: np.record,
    bucket: int,
    state: np.record,
    flows: np.ndarray,
    sides: np.ndarray,
    buckets: np.ndarray,
) -> int:
    at = state.free
    if at:
        state.free = flows[at].chain
    else:
        at = len(TIMEOUTS) + state.live
    flow, src, dst = flows[at], sides[at, 0], sides[at, 1]
    flow.start = flow.last = flow.reported = packet.time
    flow.number, flow.proto = state.opened, packet.proto
    answers = packet.tcp_flags & (_SYN | _ACK) == _SYN | _ACK  # its SYN may yet follow
    flow.first_seq = packet.ack - 1 & 0xFFFFFFFF if answers else packet.seq
    flow.bucket, flow.chain = bucket, buckets[bucket]
    buckets[bucket] = at
    src.high, src.low, src.port = packet.src_high, packet.src_low, packet.src_port
    dst.high, dst.low, dst.port = packet.dst_high, packet.dst_low, packet.dst_port
    src.packets = src.bytes = src.tcp_flags = dst.packets = dst.bytes = dst.tcp_flags = 0
    state.opened += 1
    state.live += 1
    return at


@njit
def _join_queue(at: int, queue: int, state: np.record, flows: np.ndarray) -> None:
    flow, newest = flows[at], flows[queue].older
    flow.queue, flow.older, flow.newer = queue, newest, queue
    flows[newest].newer = flows[queue].older = at
    state.waiting[queue] += 1


@njit
def _leave_queue(at: int, state: np.record, flows: np.ndarray) -> None:
    flow = flows[at]
    flows[flow.older].newer, flows[flow.newer].older = flow.newer, flow.older
    state.waiting[flow.queue] -= 1


@njit
def _end(
    at: int,
    state: np.record,
    flows: np.ndarray,
    sides: np.ndarray,
    buckets: np.ndarray,
    reports: np.ndarray,
) -> None:
    flow, report = flows[at], reports[state.reports]
    _report(flow, sides[at, 0], sides[at, 1], report, state)
    report.ongoing = False
    _leave_queue(at, state, flows)
    before = buckets[flow.bucket]
    if before == at:
        buckets[flow.bucket] = flow.chain
    else:
        while flows[before].chain != at:
            before = flows[before].chain
        flows[before].chain = flow.chain
    flow.chain, state.free = state.free, at
    state.live -= 1


@njit
def _report(
    flow: np.record, src: np.record, dst: np.record, report: np.record, state: np.record
) -> None:
    if _server_spoke_first(flow.proto, src, dst):
        src, dst = dst, src
    report.packet, report.ongoing, report.proto = state.packet, True, flow.proto
    report.start, report.duration = flow.start, max(0.0, flow.last - flow.start)
    report.src_high, report.src_low, report.src_port = src.high, src.low, src.port
    report.dst_high, report.dst_low, report.dst_port = dst.high, dst.low, dst.port
    if flow.proto in (ICMP, ICMP6):
        report.src_port, report.dst_port = src.port & 255, 0
    report.packets, report.bytes = src.packets + dst.packets, src.bytes + dst.bytes
    report.sent_packets, report.sent_bytes = src.packets, src.bytes
    # A SYN-ACK that nobody asked for is no call.
    report.sent = src.tcp_flags & (255 if src.tcp_flags & _SENT_SYN else 255 - _SYN)
    report.received = dst.tcp_flags & 255
    state.reports += 1


@njit
def _server_spoke_first(proto: int, first: np.record, second: np.record) -> bool:
    """Only if the other side joins in: a reflected flood is not the victim's own calls."""
    if not second.packets or first.tcp_flags & _SENT_SYN:
        return False
    if proto in (ICMP, ICMP6):
        return first.port >= 256
    if proto != TCP:
        return proto == UDP and first.port < 1024 <= second.port
    if second.tcp_flags & _SENT_SYN:
        return True
    by_ports = first.port < 1024 <= second.port or (first.port < 10000 and second.port >= 32768)
    return second.tcp_flags & _SENT_ACK != 0 and (by_ports or first.tcp_flags & _SYN != 0)
