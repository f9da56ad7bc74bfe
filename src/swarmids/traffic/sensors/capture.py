"""Packet captures, in pcap or pcapng files."""

import logging
import struct
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile

import polars as pl

from swarmids.support.errors import InputError, missing_extra
from swarmids.traffic.sensors import flow, meter

log = logging.getLogger(__name__)

_PCAPNG = b"\x0a\x0d\x0d\x0a"
_PCAP = (b"\xa1\xb2\xc3\xd4", b"\xa1\xb2\x3c\x4d")  # with microseconds and nanoseconds
_FLAGS = {"fin": flow.FIN, "syn": flow.SYN, "rst": flow.RST, "ack": flow.ACK}
_SCHEMA = {
    name: pl.String if name.endswith("_ip") else pl.Int64 for name in (*meter.FIELDS, "icmp_type")
}


def is_capture(head: bytes) -> bool:
    return head[:4] == _PCAPNG or head[:4] in _PCAP or head[:4][::-1] in _PCAP


def read_capture(path: Path, name: str) -> Iterator[pl.DataFrame]:
    """The flows of the capture at `path`, which messages call `name`."""
    if find_spec("nfstream") is None:
        raise missing_extra("pcap", f"Reading the capture {name}")
    whole, size = _whole_bytes(path), path.stat().st_size
    if whole < size:
        log.warning(
            f"{name} is truncated or damaged after byte {whole:,} of {size:,}. "
            "The flows of the packets from there on are missing."
        )
    command = [sys.executable, "-P", "-m", meter.__name__, str(path.resolve())]
    with TemporaryFile() as errors:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as child:
            while child.stdout and (lines := child.stdout.readlines(1 << 22)):
                yield _flows(pl.read_csv(b"".join(lines), has_header=False, schema=_SCHEMA))
        if child.returncode:
            errors.seek(0)
            cause = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(f"{name} cannot be read as a capture ({cause}). Capture it again.")


def _whole_bytes(path: Path) -> int:
    """Where the last whole record ends. NFStream passes over a broken one in silence."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(12)
        if head[:4] == _PCAPNG:  # a block gives its whole length after its type
            order = ">" if head[8:] == b"\x1a\x2b\x3c\x4d" else "<"
            at, header, unmeasured = 0, struct.Struct(f"{order}4xI"), 0
        else:  # a packet's 16-byte header gives the length of what follows
            order = ">" if head[:4] in _PCAP else "<"
            at, header, unmeasured = 24, struct.Struct(f"{order}8xI4x"), 16
        while at + header.size <= size:
            file.seek(at)
            length = header.unpack(file.read(header.size))[0] + unmeasured
            if length < header.size or at + length > size:
                break
            at += length
    return at


def _flows(rows: pl.DataFrame) -> pl.DataFrame:
    sent, received = (
        pl.sum_horizontal(
            (pl.col(f"{side}_{name}_packets") > 0).cast(pl.Int32) * flag
            for name, flag in _FLAGS.items()
        )
        for side in ("src2dst", "dst2src")
    )
    proto = flow.protocol(pl.col("protocol").cast(pl.String))
    return flow.as_flows(
        rows.lazy(),
        pl.lit(True),
        start=pl.col("bidirectional_first_seen_ms") / 1000,
        duration=pl.col("bidirectional_duration_ms") / 1000,
        src=pl.col("src_ip"),
        src_port=pl.coalesce("icmp_type", "src_port"),
        dst=pl.col("dst_ip"),
        dst_port=pl.col("dst_port"),
        proto=proto,
        packets=pl.col("bidirectional_packets"),
        bytes=pl.col("bidirectional_bytes"),
        state=pl.when(proto == "tcp")
        .then(flow.state_by_flags(sent, received))
        .otherwise(flow.state_by_reply(pl.col("dst2src_packets") > 0)),
    )
