"""The formats that alerts are written in."""

import json
from collections.abc import Callable
from typing import Any

from swarmids.traffic.findings import Finding
from swarmids.traffic.outputs.ecs import as_ecs
from swarmids.traffic.outputs.eve import as_eve
from swarmids.traffic.outputs.ocsf import as_ocsf

FORMATS: dict[str, Callable[[Finding], dict[str, Any]]] = {
    "eve": as_eve,
    "ecs": as_ecs,
    "ocsf": as_ocsf,
}


def alert_line(finding: Finding, form: str) -> bytes:
    """One line of JSON. It is ASCII, so that no name can end the line or act on a terminal."""
    return json.dumps(FORMATS[form](finding), allow_nan=False).encode() + b"\n"
