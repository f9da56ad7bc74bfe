"""Figures as a reason says them."""

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def lasting(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= 2 * length:
            return f"{seconds / length:.{1 if seconds < 10 * length else 0}f} {unit}s"
    return f"{seconds:.{1 if seconds < 10 else 0}f} seconds"


def volume(size: float) -> str:
    for unit, length in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= length:
            return f"{size / length:,.1f} {unit}"
    return f"{size:.0f} bytes"


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'s' * (number != 1)}"
