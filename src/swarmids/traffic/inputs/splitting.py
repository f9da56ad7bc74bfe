"""From a log's bytes to blocks of whole lines."""

from swarmids.traffic.inputs.unpacking import HEAD, TAIL, Unpacked

LONGEST_LINE = 1 << 24


class LineSplitter:
    """Cuts bytes into blocks of whole lines, and leaves out the lines that are too long to hold."""

    def __init__(self, offset: int = 0, tail: bytes = b"") -> None:
        self.offset, self.tail = offset, tail  # the end of the last whole line, and its last bytes
        self.too_long = 0
        self.rest = bytearray()  # a line that has not ended yet
        self._dropped = 0  # bytes of it

    def cut(self, piece: bytes, last: bool = False) -> bytes:
        """The lines that this piece completes. With `last`, a line needs no line end."""
        end = len(piece) if last else piece.rfind(b"\n") + 1
        if not end and not last:
            self.rest += piece
            if len(self.rest) > LONGEST_LINE:
                self._dropped += len(self.rest) - TAIL
                del self.rest[:-TAIL]
            return b""
        block = b"".join((self.rest, memoryview(piece)[:end]))
        self.offset += self._dropped + len(block)
        self.tail = (self.tail + block[-TAIL:])[-TAIL:]
        self.rest = bytearray(piece[end:])
        if block and not block.endswith(b"\n"):
            block += b"\n"
        if self._dropped:
            self.too_long, self._dropped = self.too_long + 1, 0
            return block[block.find(b"\n") :]  # an empty line keeps the others' numbers
        return block


def first_lines(source: Unpacked, count: int) -> bytes:
    """Up to `count` of the next lines: those in about the next HEAD bytes."""
    lines, block, last = LineSplitter(), b"", source.offset + 2 * LONGEST_LINE
    while len(block) < HEAD // 2 and not source.ended and source.offset < last:
        block += lines.cut(source.read(HEAD))
        if block.count(b"\n") >= count:
            break
    if source.ended:
        block += lines.cut(b"", last=True)
    rest = block.split(b"\n", count)[-1]
    return block[: len(block) - len(rest)]
