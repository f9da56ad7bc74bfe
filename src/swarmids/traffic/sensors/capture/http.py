"""What the head of an HTTP/1 request says (RFC 9112)."""

import re

METHODS = (
    *("GET", "POST", "HEAD", "PUT", "CONNECT", "OPTIONS", "DELETE", "PATCH", "TRACE"),
    *("PROPFIND", "MKCOL", "BITS_POST", "CCM_POST"),  # WebDAV, and Windows' transfers
)
_HEADER = re.compile(rb"\n(host|user-agent|referer):([^\r\n]*+)(?=[\r\n])", re.IGNORECASE)
_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_ABSOLUTE_TARGET = re.compile(rb"[a-zA-Z]+://(?:[^/?#@]*@)?([^/?#]*)")


def request(stream: bytes, last: bool) -> tuple[bytes, bytes, bytes, bytes] | None:
    """The host, method, user agent and referrer, or None if this is no request.

    Raises `EOFError` if the headers go on. With `last`, no more is to come, and the host will do.
    """
    line, whole, _ = stream.partition(b"\n")
    if not whole:
        raise EOFError
    method, _, rest = line.partition(b" ")
    target, _, version = rest.strip().rpartition(b" ")  # sloppy clients leave spaces in the target
    if not version.startswith(b"HTTP/1."):
        return None
    end = _END_OF_HEADERS.search(stream)
    found = _HEADER.findall(stream, 0, end.end() if end else len(stream))
    headers = {name.lower(): value.strip() for name, value in reversed(found)}
    if method == b"CONNECT":  # a request to a proxy names the host in its target
        host = target
    elif absolute := _ABSOLUTE_TARGET.match(target):
        host = absolute[1]
    else:
        host = headers.get(b"host", b"")
    if not end and not (last and host):
        raise EOFError
    return host, method, headers.get(b"user-agent", b""), headers.get(b"referer", b"")
