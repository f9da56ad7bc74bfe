"""What the unencrypted start of a TLS session says (RFC 5246, 6066 and 5280).

The functions raise `EOFError` where the answer lies in bytes that are yet to come.
"""

import struct
from collections.abc import Iterator

HANDSHAKE = 0x16
CLIENT_HELLO, SERVER_HELLO, CERTIFICATE = 1, 2, 11


def _messages(stream: bytes) -> Iterator[tuple[int, bytes, bool]]:
    """Each handshake message's type, its body so far, and whether that is whole."""
    joined, at = bytearray(), 0
    while at + 5 <= len(stream) and stream[at] == HANDSHAKE:
        stop = at + 5 + (stream[at + 3] << 8 | stream[at + 4])
        joined += stream[at + 5 : stop]
        at = stop
    more, at = at + 5 > len(stream), 0
    while at + 4 <= len(joined):
        stop = at + 4 + int.from_bytes(joined[at + 1 : at + 4])
        yield joined[at], bytes(joined[at + 4 : stop]), stop <= len(joined)
        at = stop
    if more:
        raise EOFError


def server_name(stream: bytes) -> bytes | None:
    """The name in a client's hello: empty if it gives none, and None if this is no hello."""
    for kind, hello, whole in _messages(stream):
        if kind != CLIENT_HELLO:
            return None
        try:
            at = 35 + hello[34]  # past the version, the random bytes and the session
            at += 2 + struct.unpack_from(">H", hello, at)[0]  # the ciphers
            at += 1 + hello[at] + 2  # the compression methods, and the extensions' length
            while at < len(hello):
                extension, size = struct.unpack_from(">HH", hello, at)
                if extension == 0 and at + 4 + size <= len(hello):
                    return hello[at + 9 : at + 9 + struct.unpack_from(">H", hello, at + 7)[0]]
                at += 4 + size
        except (IndexError, struct.error):
            if whole:
                return None
        if whole:
            return b""
    return None


def self_signed(stream: bytes) -> bool | None:
    """Whether the server's certificate has its subject for issuer; None if it shows none."""
    for kind, body, whole in _messages(stream):
        if kind == CERTIFICATE:
            try:
                return _issuer_is_subject(body)
            except IndexError:
                if whole:
                    return None
    return None


def _issuer_is_subject(chain: bytes) -> bool:
    at = _element(chain, _element(chain, 6)[0])[0]  # into the first certificate's signed part
    if chain[at] == 0xA0:  # the version, which version 1 leaves out
        at = _element(chain, at)[1]
    fields = []  # the serial number, algorithm, issuer, validity and subject
    for _ in range(5):
        start, at = _element(chain, at)
        fields.append(chain[start:at])
    if at > len(chain):
        raise IndexError
    return fields[2] == fields[4]


def _element(der: bytes, at: int) -> tuple[int, int]:
    """Where the content of the DER element at `at` starts and stops."""
    size, at = der[at + 1], at + 2
    if size < 0x80:
        return at, at + size
    start = at + size - 0x80
    return start, start + int.from_bytes(der[at:start])
