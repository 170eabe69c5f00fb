"""Which URL patterns may match the same URL. It errs towards yes."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import takewhile

from sitecanon.pages.table import Layout
from sitecanon.policy.router import UrlPattern
from sitecanon.rules.model import Route
from sitecanon.urls.encoding import normal_path
from sitecanon.urls.template import Placeholder

Segment = str | tuple[int, int | None]
"""A literal segment, or the fewest and the most segments that a placeholder spans."""
Shape = tuple[Segment, ...]

Rivals = Mapping[int, list[int]]
"""For the position of a pattern in `Router.patterns`, those of the patterns that may take its URLs."""


def overlapping_patterns(patterns: Sequence[UrlPattern], routes: Collection[Route], layout: Layout) -> Rivals:
    """The rivals of each pattern that spells pages of `routes`: the earlier ones that may match those pages too.

    A pattern is among its own rivals where two of its rows may meet at one URL in more than one spelling.
    """
    shapes = [_shape(pattern) for pattern in patterns]
    earlier: dict[int, _Shapes] = defaultdict(_Shapes)
    rivals = {}
    for number, (pattern, shape) in enumerate(zip(patterns, shapes, strict=True)):
        on_host = earlier[layout.host_of(pattern.origin)]
        route = pattern.route
        if route in routes and not pattern.redirect_reason and (route.lists_later_pages or not pattern.paged):
            candidates = on_host.starting_like(shape)
            found = [n for n in candidates if _has_parameters_of(pattern, patterns[n]) and _overlap(shape, shapes[n])]
            if found := found + [number] * (not pattern.is_final or pattern.misreads_own_urls):
                rivals[number] = found
        on_host.add(number, shape)
    return rivals


class _Shapes:
    """An index of patterns by their leading literal segments, since only two that start alike can overlap."""

    def __init__(self) -> None:
        self._with_start: dict[Shape, list[int]] = defaultdict(list)
        self._going_on: dict[Shape, list[int]] = defaultdict(list)
        """Those that have further literal segments after a start."""

    def add(self, number: int, shape: Shape) -> None:
        start = _literal_start(shape)
        self._with_start[start].append(number)
        for length in range(len(start)):
            self._going_on[start[:length]].append(number)

    def starting_like(self, shape: Shape) -> list[int]:
        start = _literal_start(shape)
        no_longer = (number for length in range(len(start) + 1) for number in self._with_start[start[:length]])
        return sorted([*no_longer, *self._going_on[start]])


def _literal_start(shape: Shape) -> Shape:
    return tuple(takewhile(lambda segment: isinstance(segment, str), shape))


def _has_parameters_of(own: UrlPattern, rival: UrlPattern) -> bool:
    """Whether the URLs of `own` may have every parameter that `rival` needs."""
    if own.by_parameters:
        return True
    names, suffix = set(dict(own.template.query)), own.route.suffix
    if suffix and own.route.lists_later_pages and not suffix.whole and (names or suffix.in_query):
        names.add(suffix.parameter)
    return bool(names) if rival.by_parameters else names.issuperset(dict(rival.template.query))


def _shape(pattern: UrlPattern) -> Shape:
    def segment(part: str | Placeholder) -> Segment:
        return normal_path(part) if isinstance(part, str) else part.segments

    shape = list(map(segment, pattern.template.shape))
    if pattern.paged and (suffix := pattern.route.suffix) and not suffix.whole:
        shape += [(1, 1) if "#" in part else segment(part) for part in f"{suffix.before}#{suffix.after}".split("/")[1:]]
    return tuple(shape)


def _overlap(one: Shape, other: Shape) -> bool:
    """Whether some path might fit both shapes."""
    if any(shape and shape[0] == (0, None) for shape in (one, other)):  # A stored URL may be anything.
        return True
    if not one or not other:
        return not one and not other
    if isinstance(one[0], str) and isinstance(other[0], str):
        return one[0] == other[0] and _overlap(one[1:], other[1:])
    rests = ((left, right) for left in _after_one_segment(one) for right in _after_one_segment(other))
    return any(_overlap(*rest) for rest in rests if rest != (one, other))


@cache
def _after_one_segment(shape: Shape) -> list[Shape]:
    first, rest = shape[0], shape[1:]
    fewest, most = (1, 1) if isinstance(first, str) else first
    ended = [rest] if fewest == 1 else []
    return ended if most == 1 else [*ended, ((max(fewest - 1, 1), most and most - 1), *rest)]
