"""From bytes to blocks of whole lines, in UTF-8 with Unix line ends."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain, islice

from swarmids.support.errors import InputError
from swarmids.tables.formats.files import Content

MAX_LINE_BYTES = 4 << 20
_SAMPLE_LINES = 2000
_SIGNS = "µ°±²€".encode("cp1252")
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
    wide = b"\0" in content.start[:4096]  # null bytes mean UTF-16, UTF-32 or a binary file
    for chunk in content.chunks:
        if chunk.isascii() and not wide:
            yield chunk  # ASCII reads the same in any code page, so detection waits for other bytes
            continue
        import chardet

        chunk += next(content.chunks, b"")  # a chunk may end in the middle of a character
        sample = chunk if wide else _accented_cells(chunk)
        # From symbols such as µ alone chardet may guess a DOS or Mac code page, so rule those out.
        only_signs = not wide and sample.translate(None, _SIGNS).isascii()
        era = chardet.EncodingEra.MODERN_WEB if only_signs else chardet.EncodingEra.ALL
        encoding = chardet.detect(sample, encoding_era=era, prefer_superset=True)["encoding"]
        if encoding is None:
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
    """chardet weighs only the start of what it is given, which in a table is mostly digits."""
    lines = (line for line in chunk.splitlines() if not line.isascii())
    cells = _CELL.findall(b"\n".join(islice(lines, _SAMPLE_LINES)))
    return b"".join(cell + b" " for cell in dict.fromkeys(cells) if not cell.isascii())
