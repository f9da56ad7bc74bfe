"""A finding's values as every format spells them."""

import math
import zlib
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from swarmids.traffic.events import ICMP
from swarmids.traffic.findings import Finding, busiest

_LOCAL_RULES = 1_000_000  # signature ids from here to twice this are left to a site's own rules


def details(finding: Finding) -> dict[str, Any]:
    """All that an alert says of a finding, but for its times and its example."""
    return strict(
        {
            "id": finding.id,
            "level": "incident" if finding.is_incident else "lead",
            "status": finding.status,
            "host": finding.host,
            "role": finding.role,
            "class": finding.kind,
            "flows": finding.flows,
            "score": round(finding.score, 4),
            "reason": finding.reason,
            "peers": busiest(finding.peers),
            "ports": [int(port) for port in busiest(finding.ports)],
            "names": busiest(finding.names),
            "evidence": finding.evidence,
            "technique": finding.technique,
            "source": finding.example.get("source"),
            "ids": finding.ids,
        }
    )


def strict(value: Any) -> Any:
    """A copy that any JSON parser takes: null for NaN and infinity, and no lone surrogate."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {strict(key): strict(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [strict(each) for each in value]
    if isinstance(value, np.generic | np.ndarray):
        return strict(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def present(fields: dict[str, Any]) -> dict[str, Any]:
    """Without what is null or empty, at any depth of objects."""
    inner = {key: present(each) if isinstance(each, dict) else each for key, each in fields.items()}
    return {key: each for key, each in inner.items() if each not in (None, [], {})}


def port(finding: Finding, end: str) -> int | None:
    """The example's port at `src` or `dst`. ICMP has none: events keep its type there."""
    return None if finding.example["proto"] in ICMP else finding.example.get(f"{end}_port")


def signature_id(finding: Finding) -> int:
    return _LOCAL_RULES + zlib.crc32(strict(finding.kind).encode()) % _LOCAL_RULES


def alert_time(finding: Finding) -> float:
    """When, in the log's time, there was cause for this alert."""
    return finding.raised if finding.status == "new" else max(finding.raised, finding.last_seen)


def moment(seconds: float) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=float(seconds))


@cache
def product_version() -> str:
    return version("swarmids")
