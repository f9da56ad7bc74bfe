"""Small SVG drawings of a finding's times, cheap enough for thousands on a page.

Each stretches to the box that the page gives it, and so holds numbers but no text.
"""

from collections import Counter
from collections.abc import Sequence

WIDTH, HEIGHT = 600, 60
_BINS = 150


def span(first: float, last: float, start: float, end: float) -> str:
    """Where the time from `first` to `last` lies in a log from `start` to `end`."""
    min_width = WIDTH // 40  # so that an instant is visible
    left, right = (round(_share(time, start, end) * (WIDTH - min_width)) for time in (first, last))
    return _svg(f'<rect x="{left}" width="{right - left + min_width}" height="{HEIGHT}"/>')


def timeline(times: Sequence[float], start: float, end: float, raised: float) -> str:
    """A bar for the flows of each stretch of time, and a dashed line at `raised`."""
    bins = _BINS if len(times) > _BINS else WIDTH  # bins would make a few even calls look uneven

    def place(time: float) -> int:
        return 2 + round(round(_share(time, start, end) * bins) / bins * (WIDTH - 4))

    counts = Counter(map(place, times))
    most = max(counts.values(), default=1)
    bars = "".join(f"M{x} {HEIGHT}V{_height(count, most)}" for x, count in counts.items())
    return _svg(f'<path d="{bars}"/><path class="mark" d="M{place(raised)} 0V{HEIGHT}"/>')


def gaps(seconds: Sequence[float], median: float, top: float) -> str:
    """A dot for each gap in turn, and a dashed line at the median. Longer gaps lie at `top`."""
    step = WIDTH / len(seconds)
    dots = "".join(
        f"M{round((number + 0.5) * step)} {_height(gap, top)}h0"
        for number, gap in enumerate(seconds)
    )
    line = f'<path class="mark" d="M0 {_height(median, top)}H{WIDTH}"/>'
    return _svg(f'{line}<path class="dots" d="{dots}"/>')


def _share(value: float, least: float, most: float) -> float:
    return min(max((value - least) / (most - least), 0), 1) if most > least else 0


def _height(value: float, top: float) -> float:
    """From the upper edge, as SVG counts, with room for a dot."""
    return round(HEIGHT - 2 - _share(value, 0, top) * (HEIGHT - 6), 1)


def _svg(shapes: str) -> str:
    return f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" preserveAspectRatio="none">{shapes}</svg>'
