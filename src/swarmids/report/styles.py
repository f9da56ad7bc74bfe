"""A method's colour, marker and dashes in every chart of a report."""

from collections.abc import Iterable
from typing import Any, NamedTuple

# Okabe and Ito's, which readers with any common colour blindness can tell apart. Their yellow is
# left out, as too faint for a line.
COLOURS = ("#009e73", "#e69f00", "#0072b2", "#d55e00", "#cc79a7", "#56b4e9")
MARKERS = "osD^vP<X"
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), (0, (2, 3)), (0, (8, 2)))


class Style(NamedTuple):
    color: str
    marker: str
    linestyle: Any = "-"


# The rivals that every study has stay in the background.
_RIVALS = {
    "none": Style("#000000", "*"),
    "random": Style("#a0a0a0", "x"),
    "greedy": Style("#555555", "+"),
}


def styles_of(methods: Iterable[str]) -> dict[str, Style]:
    """A colour for each method. Where colours run out, those that share one differ in marker."""
    names = list(dict.fromkeys(methods))
    styles = {name: _RIVALS[name] for name in names if name in _RIVALS}
    for number, name in enumerate([name for name in names if name not in styles]):
        turn, place = divmod(number, len(COLOURS))
        styles[name] = Style(COLOURS[place], MARKERS[(turn + place) % len(MARKERS)])
    return styles
