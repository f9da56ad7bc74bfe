"""From bytes to blocks of whole lines, in UTF-8 with Unix line ends."""

import codecs
from collections.abc import Iterator
from itertools import chain

from swarmids.support.errors import InputError
from swarmids.tables.formats.files import Content

MAX_LINE_BYTES = 4 << 20
# A table has too few words to choose among all code pages: a lone £ is a letter in many.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1251", "cp932", "gb18030"),
)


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
    for chunk in content.chunks:
        # ASCII is UTF-8 already, so the encoding matters only from the first other byte on.
        if chunk.isascii() and b"\0" not in chunk[:4096]:  # UTF-16 is full of null bytes
            yield chunk
            continue
        import chardet

        chunk += next(content.chunks, b"")  # a chunk may end in the middle of a character
        found = chardet.detect(chunk, max_bytes=len(chunk), include_encodings=ENCODINGS)
        if (encoding := found["encoding"]) is None:
            raise InputError(
                f"{content.name} is not a table in a form that swarmids reads. "
                "Save it as CSV in UTF-8, Parquet, ARFF, JSON Lines or xlsx."
            )
        rest = chain([chunk], content.chunks)
        if encoding.lower().startswith("utf-8"):
            yield from rest
        else:
            yield from map(str.encode, codecs.iterdecode(rest, encoding, "replace"))
