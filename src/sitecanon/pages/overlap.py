"""Which URL patterns may match the same URL. It errs towards yes."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import takewhile

from sitecanon.pages.table import PageLayout
from sitecanon.policy.router import UrlPattern
from sitecanon.rules.model import Route
from sitecanon.urls.encoding import normal_path
from sitecanon.urls.template import Placeholder

Segment = str | tuple[int, int | None]
"""A literal segment, or the fewest and the most segments that a placeholder spans."""
Shape = tuple[Segment, ...]

Rivals = Mapping[int, list[int]]
"""For the position of a pattern in `Router.patterns`, those of its rivals: the patterns that may take its URLs."""


def overlapping_patterns(patterns: Sequence[UrlPattern], routes: Collection[Route], layout: PageLayout) -> Rivals:
    """Find the rivals of each pattern that spells pages of `routes`: the earlier ones that may match those pages too.

    A pattern is among its own rivals where two of its rows may meet at one URL in more than one spelling.
    """
    shapes = [_pattern_shape(pattern) for pattern in patterns]
    earlier: dict[int, _ShapeIndex] = defaultdict(_ShapeIndex)
    rivals = {}
    for number, (pattern, shape) in enumerate(zip(patterns, shapes, strict=True)):
        on_host = earlier[layout.host_number(pattern.origin)]
        route = pattern.route
        spells_pages = not pattern.redirect_reason and (route.lists_later_pages or not pattern.paged)
        if route in routes and spells_pages:
            overlapping = [
                candidate
                for candidate in on_host.starting_like(shape)
                if _has_parameters_of(pattern, patterns[candidate]) and _may_overlap(shape, shapes[candidate])
            ]
            if not pattern.is_final or pattern.misreads_own_urls:
                overlapping.append(number)
            if overlapping:
                rivals[number] = overlapping
        on_host.add(number, shape)
    return rivals


class _ShapeIndex:
    """An index of patterns by their leading literal segments, since only two that start alike can overlap."""

    def __init__(self) -> None:
        self._with_start: dict[Shape, list[int]] = defaultdict(list)
        self._with_longer_start: dict[Shape, list[int]] = defaultdict(list)
        """For each start, the patterns that have further literal segments after it."""

    def add(self, number: int, shape: Shape) -> None:
        start = _literal_start(shape)
        self._with_start[start].append(number)
        for length in range(len(start)):
            self._with_longer_start[start[:length]].append(number)

    def starting_like(self, shape: Shape) -> list[int]:
        """Find the patterns whose literal start is a prefix of that of `shape`, or begins with it."""
        start = _literal_start(shape)
        numbers = list(self._with_longer_start[start])
        for length in range(len(start) + 1):
            numbers += self._with_start[start[:length]]
        return sorted(numbers)


def _literal_start(shape: Shape) -> Shape:
    return tuple(takewhile(lambda segment: isinstance(segment, str), shape))


def _has_parameters_of(pattern: UrlPattern, rival: UrlPattern) -> bool:
    """Tell whether the URLs of `pattern` may have every parameter that `rival` needs."""
    if pattern.by_parameters:
        return True
    names = set(dict(pattern.template.query))
    suffix = pattern.route.suffix
    if suffix and pattern.route.lists_later_pages and not suffix.whole and (names or suffix.in_query):
        names.add(suffix.parameter)
    if rival.by_parameters:
        return bool(names)
    return names.issuperset(dict(rival.template.query))


def _pattern_shape(pattern: UrlPattern) -> Shape:
    """List the segments of a pattern's paths, those of its page suffix included."""

    def segment(part: str | Placeholder) -> Segment:
        return normal_path(part) if isinstance(part, str) else part.segments

    shape = list(map(segment, pattern.template.shape))
    suffix = pattern.route.suffix
    if pattern.paged and suffix and not suffix.whole:
        suffix_parts = f"{suffix.before}#{suffix.after}".split("/")[1:]  # The "#" stands for the page number.
        shape += [(1, 1) if "#" in part else segment(part) for part in suffix_parts]
    return tuple(shape)


def _may_overlap(one: Shape, other: Shape) -> bool:
    """Tell whether some path might fit both shapes."""
    if any(shape and shape[0] == (0, None) for shape in (one, other)):  # A stored URL may be anything.
        return True
    if not one or not other:
        return not one and not other
    if isinstance(one[0], str) and isinstance(other[0], str):
        return one[0] == other[0] and _may_overlap(one[1:], other[1:])
    rests = ((left, right) for left in _after_one_segment(one) for right in _after_one_segment(other))
    return any(_may_overlap(*rest) for rest in rests if rest != (one, other))


@cache
def _after_one_segment(shape: Shape) -> list[Shape]:
    """Give the shapes that may remain once one segment of a path has been matched."""
    first = shape[0]
    rest = shape[1:]
    min_segments, max_segments = (1, 1) if isinstance(first, str) else first
    remaining = [rest] if min_segments == 1 else []
    if max_segments != 1:
        shortened = (max(min_segments - 1, 1), max_segments - 1 if max_segments else max_segments)
        remaining.append((shortened, *rest))
    return remaining
