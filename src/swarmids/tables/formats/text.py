"""From bytes to blocks of whole lines, in UTF-8 with Unix line ends."""

import codecs
from collections.abc import Iterator

from charset_normalizer import CharsetMatch, from_bytes

from swarmids.support.errors import InputError
from swarmids.tables.formats.files import CHUNK_BYTES, Content

MAX_LINE_BYTES = 4 << 20
# A table has too few words to choose among all code pages.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]


def line_blocks(content: Content) -> Iterator[bytes]:
    """Blocks that each end with a line end."""
    rest = b""
    for chunk in _utf8(content):
        text = rest + chunk
        if b"\r" in text:
            # A final \r may be half of a \r\n, so it waits for the next chunk.
            body = text.removesuffix(b"\r")
            text = body.replace(b"\r\n", b"\n").replace(b"\r", b"\n") + text[len(body) :]
        end = text.rfind(b"\n") + 1
        rest = text[end:]
        if max(len(rest), text.find(b"\n")) > MAX_LINE_BYTES:
            raise InputError(
                f"{content.name} has a line of more than {MAX_LINE_BYTES >> 20} MB, the limit. "
                "Put each record on a line of its own."
            )
        if end:
            # Files that were joined end to end have a byte-order mark at each joint.
            yield text[:end] if text.isascii() else text[:end].replace(codecs.BOM_UTF8, b"")
    if rest:
        yield rest.removeprefix(codecs.BOM_UTF8).removesuffix(b"\r") + b"\n"


def first_lines(block: bytes, count: int) -> bytes:
    end = 0
    for _ in range(count):
        end = block.find(b"\n", end) + 1 or end
    return block[:end]


def _utf8(content: Content) -> Iterator[bytes]:
    start = _whole_characters(content.start)
    matches = from_bytes(start, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False)
    match = max(matches, key=_is_plainly_utf8, default=None)
    if match is None:
        raise InputError(
            f"{content.name} is not a table in a form that swarmids reads. "
            "Save it as CSV in UTF-8, Parquet, ARFF, JSON Lines or xlsx."
        )
    if match.encoding == "utf_8":
        return content.chunks
    return map(str.encode, codecs.iterdecode(content.chunks, match.encoding, "replace"))


def _is_plainly_utf8(match: CharsetMatch) -> bool:
    """Odd cells make UTF-8 lose on looks, but only UTF-16, full of zeros, is valid by chance."""
    return match.encoding == "utf_8" and match.raw.count(0, 0, 1000) < 10


def _whole_characters(chunk: bytes) -> bytes:
    """A full chunk may end within a character; a separator's byte never lies within one."""
    if len(chunk) < CHUNK_BYTES:
        return chunk
    return chunk[: next((i for i in range(len(chunk) - 4, 0, -4) if chunk[i] < ord("0")), None)]
