"""From bytes to blocks of whole lines, in UTF-8 with Unix line ends."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain, islice

from swarmids.support.errors import InputError
from swarmids.tables.formats.files import Content

MAX_LINE_BYTES = 4 << 20
# What spreadsheets save. A table has too few words to choose among all the code pages there are.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in range(1250, 1258)),
    *("cp932", "cp949", "gb18030", "big5hkscs", "koi8-r", "mac-roman"),
)
_SAMPLE_LINES = 2000
_CELL = re.compile(rb'[^\x00-\x1f,;"]+')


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
    wide = b"\0" in content.start[:4096]  # UTF-16 and UTF-32 are full of null bytes
    for chunk in content.chunks:
        # ASCII is UTF-8 already, so the encoding matters only from the first other byte on.
        if chunk.isascii() and not wide:
            yield chunk
            continue
        import chardet

        chunk += next(content.chunks, b"")  # a chunk may end in the middle of a character
        words = chunk if wide else _accented_cells(chunk)
        found = chardet.detect(words, include_encodings=ENCODINGS, empty_input_encoding="cp1252")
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


def _accented_cells(chunk: bytes) -> bytes:
    """The cells that tell of the language, which a table's digits would otherwise drown.

    A pound sign tells nothing: its byte is a letter in other code pages.
    """
    lines = (line for line in chunk.splitlines() if not line.isascii())
    cells = dict.fromkeys(_CELL.findall(b"\n".join(islice(lines, _SAMPLE_LINES))))
    return b"".join(cell + b" " for cell in cells if not cell.replace(b"\xa3", b"").isascii())
