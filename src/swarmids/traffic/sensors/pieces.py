"""The kernel that joins pieces of connections. `joining` feeds it and reads its results."""

import numpy as np
from numba import njit

# Numba's cache does not notice a change in another file, so these are not imported.
_FIN, _SYN, _RST, _ACK = 0x01, 0x02, 0x04, 0x10
_UNANSWERED, _REJECTED, _ESTABLISHED, _CLOSED, _RESET, _OTHER = range(6)

TCP_IDLE = 300.0  # seconds of silence that end an open connection, as in Zeek
REPORT_EVERY = 600.0
_REPLY_WITHIN = 5.0  # also how long after its close a connection's last packets may come
_TICK = 10.0  # connections that are over are looked for this often
_PAGE = 256  # entries
_MOST_ALIKE = 32  # pending connections with the same ends

# A piece, and then the connection that grows from it. A pair has a value for each end.
ENTRY = np.dtype(
    [
        *((name, np.uint64, 2) for name in ("high", "low", "observer")),
        *((name, np.float64, 2) for name in ("sent_packets", "sent_bytes")),
        ("first", np.float64, 2),  # when each end's first piece began; infinite without one
        ("last", np.float64, 2),  # and its latest, by which a repeated row is known
        ("last_packets", np.float64, 2),
        *((name, np.int32, 2) for name in ("port", "tcp_flags")),
        ("key", np.uint64),  # a hash of the protocol and both ends, the same either way round
        ("order", np.int64),
        *((name, np.float64) for name in ("start", "duration", "packets", "bytes", "disorder")),
        ("reach", np.float64),  # a piece that starts by then continues a steady stream
        ("longest", np.float64),  # of its pieces, which tells the exporter's active timeout
        ("reported", np.float64),
        ("deadline", np.float64),
        ("pieces", np.int32),
        ("next", np.int32),  # the entry before it in its bucket
        ("state", np.uint8),
        *((name, np.bool_) for name in ("tcp", "icmp", "one_way", "flagged", "shuffled")),
        ("pending", np.bool_),
    ],
    align=True,
)


@njit(cache=True, nogil=True)
def index(entries: np.ndarray, buckets: np.ndarray) -> None:
    for place in range(len(entries)):
        bucket = entries[place].key % np.uint64(len(buckets))
        entries[place].next, buckets[bucket] = buckets[bucket], place


@njit(cache=True, nogil=True)
def join(
    entries: np.ndarray, begin: int, buckets: np.ndarray, starts: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Takes in the pieces from `begin` on. `starts` holds the latest rows' starts.

    Returns the places of the connections that ended, and the places and copies of those whose
    totals are due. Each has the order of the piece that brought it about.
    """
    ended = np.empty(len(entries), np.int64)
    reported, reports = np.empty(len(entries) - begin, np.int64), np.empty_like(entries[begin:])
    live = done = due_reports = 0
    # The deadlines lie side by side for the sweeps, with NaN for what is not pending. Each page of
    # them has a lower bound, so that a sweep looks only at the pages where something is due.
    deadlines = np.full(len(entries), np.nan)
    earliest = np.full(len(entries) // _PAGE + 1, np.inf)
    for place in range(begin):
        if entries[place].pending:
            deadlines[place], live = entries[place].deadline, live + 1
            earliest[place // _PAGE] = min(earliest[place // _PAGE], deadlines[place])
    due = earliest.min()

    for place in range(begin, len(entries)):
        piece = entries[place]
        order = piece.order
        # The earliest of a few rows, so that a stray time does not end everything.
        for at in range(len(starts) - 1):
            starts[at] = starts[at + 1]
        starts[-1] = piece.start
        clock = starts.min()

        bucket = piece.key % np.uint64(len(buckets))
        best, crossed, oldest = _search(entries, buckets, bucket, piece)
        if best >= 0:
            _merge(entries[best], piece, crossed)
        else:
            best, piece.pending, live = place, True, live + 1
            piece.next, buckets[bucket] = buckets[bucket], place
        entry = entries[best]
        wait, end = _wait(entry), entry.start + entry.duration
        entry.deadline = deadlines[best] = max(end, clock) + wait
        for over in (oldest if best == place else -1, -1 if wait else best):
            if over >= 0:
                entries[over].pending, entries[over].order, deadlines[over] = False, order, np.nan
                ended[done], done, live = over, done + 1, live - 1
        if wait:
            due = min(due, entry.deadline)
            earliest[best // _PAGE] = min(earliest[best // _PAGE], entry.deadline)
            settled = entry.pieces > 1 or not entry.one_way  # else its other half may yet come
            if settled and end - entry.reported >= REPORT_EVERY and _is_open(entry):
                entry.reported = end
                reported[due_reports], reports[due_reports] = best, entry
                reports[due_reports].order = order
                due_reports += 1

        now = clock // _TICK * _TICK
        if due < now or live > most:
            # When full, a quarter goes: the oldest of those that are not open, and then of any.
            surplus = live - most * 3 // 4 if live > most else 0
            for spare_open in (True, False):
                due = np.inf
                for page in range(place // _PAGE + 1):
                    if surplus > 0 or earliest[page] < now:
                        earliest[page] = np.inf
                        for other in range(page * _PAGE, min((page + 1) * _PAGE, place + 1)):
                            if np.isnan(deadlines[other]):
                                continue
                            crowded = surplus > 0 and not (spare_open and _is_open(entries[other]))
                            if crowded or deadlines[other] < now:
                                entries[other].pending, entries[other].order = False, order
                                deadlines[other], ended[done] = np.nan, other
                                done, live, surplus = done + 1, live - 1, surplus - 1
                            else:
                                earliest[page] = min(earliest[page], deadlines[other])
                    due = min(due, earliest[page])
                if surplus <= 0:
                    break
    return ended[:done], reported[:due_reports], reports[:due_reports]


@njit(cache=True, nogil=True)
def still_open(entries: np.ndarray, clock: float) -> np.ndarray:
    result = np.zeros(len(entries), np.bool_)
    for place in range(len(entries)):
        entry = entries[place]
        until = entry.start + entry.duration + TCP_IDLE if entry.tcp else entry.reach
        result[place] = _is_open(entry) and clock <= until + entry.longest
    return result


@njit(cache=True, nogil=True)
def _search(
    entries: np.ndarray, buckets: np.ndarray, bucket: int, piece: np.record
) -> tuple[int, int, int]:
    """The nearest connection that the piece continues, the piece's end in it, and one to drop."""
    best, best_side, oldest, alike, nearest = -1, 0, -1, 0, np.inf
    place, before = buckets[bucket], -1
    while place >= 0:
        entry = entries[place]
        if not entry.pending:
            if before < 0:
                buckets[bucket] = entry.next
            else:
                entries[before].next = entry.next
        else:
            before = place
            if entry.key == piece.key and entry.one_way == piece.one_way:
                alike, oldest = alike + 1, place
                same = entry.low[0] == piece.low[0] and entry.high[0] == piece.high[0]
                side = 0 if same and (entry.icmp or entry.port[0] == piece.port[0]) else 1
                gap = max(
                    piece.start - entry.start - entry.duration,
                    entry.start - piece.start - piece.duration,
                    0.0,
                )
                if gap < nearest and _continues(entry, piece, side, gap):
                    best, best_side, nearest = place, side, gap
        place = entry.next
    return best, best_side, oldest if alike >= _MOST_ALIKE else -1


@njit(cache=True, nogil=True)
def _continues(entry: np.record, piece: np.record, side: int, gap: float) -> bool:
    if _repeats(entry, piece, side):
        return gap <= _REPLY_WITHIN
    if entry.one_way and np.isinf(entry.first[side]):  # the other direction
        return gap <= (TCP_IDLE if entry.tcp and _is_open(entry) else _REPLY_WITHIN)
    steady = entry.start <= piece.start <= entry.reach or piece.start <= entry.start <= piece.reach
    if not entry.tcp:
        return steady
    if _is_closed(entry, side):
        opens = piece.tcp_flags[0] & _SYN or (piece.state == _UNANSWERED and not piece.one_way)
        return not opens and gap <= _REPLY_WITHIN and piece.packets <= 3
    if piece.tcp_flags[0] & _SYN:
        if piece.start < entry.start and not entry.tcp_flags[side] & _SYN:
            return gap <= TCP_IDLE  # the beginning, out of order
        # Some exporters repeat a connection's flags in each of its pieces.
        return steady and gap <= _REPLY_WITHIN and entry.longest >= 30 and _is_answered(entry)
    if piece.flagged or entry.flagged:
        return gap <= TCP_IDLE
    if not entry.one_way:  # Argus's words for states
        return gap <= TCP_IDLE and piece.state != _UNANSWERED
    # Without flags, four packets from one end may be a whole connection of their own.
    bare = 40 if entry.high[0] == 0 else 60  # bytes in a reset
    refused = entry.packets <= 6 and (entry.sent_bytes <= bare * entry.sent_packets).any()
    trickle = gap <= TCP_IDLE and piece.packets < 4 and not refused
    return _is_answered(entry) and (steady or trickle)


@njit(cache=True, nogil=True)
def _repeats(entry: np.record, piece: np.record, side: int) -> bool:
    """Whether the piece is a doubled row, or the same packets as another exporter saw them."""
    if np.isinf(entry.first[side]):
        return False
    same = entry.last[side] == piece.start and entry.last_packets[side] == piece.last_packets[0]
    covered = not entry.shuffled and entry.first[side] <= piece.start < entry.last[side]
    return same or covered or entry.observer[side] != piece.observer[0]


@njit(cache=True, nogil=True)
def _merge(entry: np.record, piece: np.record, side: int) -> None:
    if _repeats(entry, piece, side):
        return
    if np.isinf(entry.first[side]):
        entry.observer[side] = piece.observer[0]
        if entry.one_way:
            entry.port[side] = piece.port[0]  # ICMP's type
    entry.first[side] = min(entry.first[side], piece.start)
    entry.last[side], entry.last_packets[side] = piece.start, piece.last_packets[0]
    for own in range(2):
        entry.sent_packets[own ^ side] += piece.sent_packets[own]
        entry.sent_bytes[own ^ side] += piece.sent_bytes[own]
        entry.tcp_flags[own ^ side] |= piece.tcp_flags[own]
    end = max(entry.start + entry.duration, piece.start + piece.duration)
    entry.start = min(entry.start, piece.start)
    entry.duration = end - entry.start
    entry.packets += piece.packets
    entry.bytes += piece.bytes
    entry.reach, entry.longest = max(entry.reach, piece.reach), max(entry.longest, piece.longest)
    entry.flagged |= piece.flagged
    entry.pieces += 1
    if entry.state in (_UNANSWERED, _ESTABLISHED, _OTHER) and piece.state < _OTHER:
        if piece.state == _REJECTED and entry.state == _ESTABLISHED:
            entry.state = _RESET
        elif piece.state != _UNANSWERED:
            entry.state = piece.state


@njit(cache=True, nogil=True)
def _is_answered(entry: np.record) -> bool:
    return np.isfinite(entry.first[1]) if entry.one_way else entry.state != _UNANSWERED


@njit(cache=True, nogil=True)
def _is_closed(entry: np.record, side: int) -> bool:
    """Whether this end of a TCP connection has no more to send."""
    if not entry.flagged:
        return entry.state in (_REJECTED, _CLOSED, _RESET)
    finished = entry.tcp_flags[side] if entry.one_way else entry.tcp_flags[0] & entry.tcp_flags[1]
    return bool((entry.tcp_flags[0] | entry.tcp_flags[1]) & _RST or finished & _FIN)


@njit(cache=True, nogil=True)
def _is_open(entry: np.record) -> bool:
    if not entry.tcp:
        return entry.reach >= entry.start + entry.duration
    if _is_closed(entry, 0) and (_is_closed(entry, 1) or not _is_answered(entry)):
        return False
    # Where only one direction is seen, more than a few packets with ACK show a live connection.
    return _is_answered(entry) or (entry.tcp_flags[0] & _ACK != 0 and entry.packets > 6)


@njit(cache=True, nogil=True)
def _wait(entry: np.record) -> float:
    """How long after its end more of it may be logged. Its next piece comes only when cut."""
    wait = entry.disorder
    if _is_open(entry):
        wait += (TCP_IDLE if entry.tcp else 60.0) + 1.2 * min(entry.longest, 3600.0)
    elif entry.tcp and entry.state > _REJECTED:
        wait += _REPLY_WITHIN
    return wait
