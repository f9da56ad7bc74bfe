"""Why a model flagged a flow, in a feature's own units and against its usual range."""

from collections.abc import Mapping
from typing import Any

_COUNT, _SHARE = "{:,.0f}", "{:.0%}"
# The features that can be a reason: how a value is written, and what it is.
WORDINGS = {
    "ports_5m": (_COUNT, "distinct ports in 5 minutes"),
    "ports_1h": (_COUNT, "distinct ports in an hour"),
    "closed_ports_5m": (_COUNT, "ports tried in vain in 5 minutes"),
    "closed_ports_1h": (_COUNT, "ports tried in vain in an hour"),
    "port_hosts_5m": (_COUNT, "hosts tried on one port in 5 minutes"),
    "port_silent_hosts_1h": (_COUNT, "hosts tried in vain on one port in an hour"),
    "source_silent_hosts_5m": (_COUNT, "hosts tried in vain in 5 minutes"),
    "pinged_hosts_1h": (_COUNT, "hosts pinged in an hour"),
    "short_sessions_5m": (_COUNT, "short sessions with one service in 5 minutes"),
    "logins_1h": (_COUNT, "short sessions with one login service in an hour"),
    "steady_repeats_5m": (_COUNT, "like connections at a steady pace in 5 minutes"),
    "steady_repeats_1h": (_COUNT, "like connections at a steady pace in an hour"),
    "failed_repeats_5m": (_COUNT, "failed connections to one service in 5 minutes"),
    "repeats_5m": (_COUNT, "connections to one service in 5 minutes"),
    "target_sources_5m": (_COUNT, "distinct sources in 5 minutes"),
    "target_lookup_sources_5m": (_COUNT, "sources of unanswered DNS or NTP in 5 minutes"),
    "target_failed_sources_5m": (_COUNT, "distinct sources of failed connections in 5 minutes"),
    "target_failures_5m": (_COUNT, "failed connections received in 5 minutes"),
    "target_flows_5m": (_COUNT, "flows received in 5 minutes"),
    "source_failed_1h": (_SHARE, "of the source's connections failed in an hour"),
    "bytes": (_COUNT, "bytes in one flow"),
    "duration": (_COUNT, "seconds in one flow"),
}
_OF_VICTIM = tuple(name for name in WORDINGS if name.startswith("target_"))
_OF_SOURCE = tuple(name for name in WORDINGS if name not in _OF_VICTIM)
_LAST_RESORT = ("source_failed_1h", "bytes", "duration")
_OF_CLASS = {
    "port-scan": ("ports_5m", "ports_1h"),
    "host-scan": ("port_silent_hosts_1h", "source_silent_hosts_5m", "port_hosts_5m"),
    "ping-sweep": ("pinged_hosts_1h",),
    "password-guessing": ("short_sessions_5m", "logins_1h"),
    "beacon": ("steady_repeats_5m", "steady_repeats_1h", "failed_repeats_5m"),
}


def explanation(flow: Mapping[str, Any], usual: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The flagged flow's feature that lies furthest above its usual limit, in words and figures."""
    limits = {
        name: max(usual[name], 1 if WORDINGS[name][0] == _COUNT else 0.01)
        for name in WORDINGS
        if isinstance(usual.get(name), int | float)
    }
    excess = {name: (flow[name] or 0) / limit for name, limit in limits.items()}
    own = _OF_VICTIM if flow["victim"] else _OF_SOURCE
    counts = [name for name in own if name not in _LAST_RESORT]
    # The most telling features come first, and the others only if those show nothing.
    for names, least in ((_OF_CLASS.get(flow["kind"], ()), 1), (counts, 2), (own, 1)):
        if unusual := [name for name in names if excess.get(name, 0) > least]:
            name = max(unusual, key=excess.__getitem__)
            form, wording = WORDINGS[name]
            value, limit = form.format(flow[name]), form.format(limits[name])
            figures = {name: flow[name], "usual_limit": limits[name]}
            return f"{value} {wording}; usually at most {limit}", figures
    return (
        f"{flow['count']:,.0f} flows like the attacks in training, though no count is unusual",
        {},
    )
