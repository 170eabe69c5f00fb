"""Pages at whose URL a better-matching route answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from sitecanon.build.feeds import Feeds
from sitecanon.build.layout import Layout
from sitecanon.build.rows import ROW_NUMBER
from sitecanon.build.workspace import Workspace
from sitecanon.policy.locating import Locator, selectivity
from sitecanon.policy.routing import UrlPattern
from sitecanon.quoting import literal
from sitecanon.urls.encoding import DELIMITERS, encode
from sitecanon.urls.template import Placeholder

_CONFIRMED_AT_ONCE = 20_000


@dataclass
class Shadows:
    """Only forms that can match the same URL are compared. SQL finds the suspects, and the policy decides."""

    layout: Layout

    @cached_property
    def rivals(self) -> dict[UrlPattern, list[UrlPattern]]:
        """For each form that pages are listed by, the better forms that may match those pages too."""
        forms, listed = self.layout.forms, set(self.layout.routes)
        shapes = [_shape(form) for form in forms]
        found = {
            form: [
                rival
                for rival, other in zip(forms[:index], shapes, strict=False)
                if bool(rival.template.query) == bool(form.template.query) and _overlap(shapes[index], other)
                if dict(rival.template.query).keys() <= {*dict(form.template.query), *_page_parameter(form)}
            ]
            for index, form in enumerate(forms)
            if form.route in listed
            and not form.redirect_reason
            and not (form.paged and not form.route.lists_later_pages)
        }
        return {form: rivals for form, rivals in found.items() if rivals}

    def mark(self, workspace: Workspace, feeds: Feeds, locator: Locator) -> None:
        def is_shadowed(page: dict[str, Any]) -> bool:
            owner = locator.owner(page["path"])
            if owner is None or (owner.route, owner.number) != (route, page["number"]):
                return True
            position = page["row_number"]
            same_row = owner.row == route.rows[position] if route.rows else owner.row[ROW_NUMBER] == position
            return not same_row or route.locales.index(owner.locale) != page["locale"]

        for form, rivals in self.rivals.items():
            route = form.route
            for suspects in self._suspects(workspace, feeds, form, rivals):
                shadowed = [page for page, verdict in feeds.settle(is_shadowed, suspects.to_pylist()) if verdict]
                with workspace.cursor(shadowed=pa.Table.from_pylist(shadowed, suspects.schema)) as cursor:
                    cursor.execute("INSERT INTO outranked SELECT * EXCLUDE (path), 'shadowed' FROM shadowed")

    def _suspects(
        self, workspace: Workspace, feeds: Feeds, form: UrlPattern, rivals: list[UrlPattern]
    ) -> Iterator[pa.RecordBatch]:
        in_path = form.route.suffix and not form.route.suffix.in_query and not form.template.query
        bare = "rtrim(split_part(path, '?', 1), '/')"
        for delimiter in DELIMITERS:
            if delimiter in form.template.text:
                bare = f"replace({bare}, '{delimiter}', '{encode(delimiter)}')"
        tests = [f"regexp_full_match(bare, {literal(rival.regex)})" for rival in rivals]
        confirmed = [" AND ".join([test, *_has_row(feeds, rival)]) for test, rival in zip(tests, rivals, strict=True)]
        yield from workspace.stream(
            f"""
            WITH own AS (
                SELECT route, locale, row_number, number, path, {bare} AS bare FROM listed
                WHERE form = {self.layout.form_number(form.route, form.template)}
                  AND {f"(number > 1) = {form.paged}" if in_path else not form.paged}
            ), alike AS (
                FROM own WHERE regexp_full_match(bare, {literal("|".join(f"(?:{rival.regex})" for rival in rivals))})
            )
            SELECT * EXCLUDE (bare) FROM alike WHERE {" OR ".join(f"({test})" for test in confirmed)}""",
            _CONFIRMED_AT_ONCE,
        )


def _has_row(feeds: Feeds, rival: UrlPattern) -> list[str]:
    """A test that some row of the rival has the key that its best placeholder captures. Zeros may lead an id."""
    holes = [part for part in rival.template.path if isinstance(part, Placeholder)][:9]  # RE2 extracts 9 groups.
    if not holes or rival.route.matches_anything:
        return []
    best = max(reversed(range(len(holes))), key=lambda index: min(map(selectivity, holes[index].columns)))
    feed = feeds.of(rival.route)
    keys = " UNION ALL ".join(f"SELECT ltrim(key, '0') FROM {feed.keys(column)}" for column in holes[best].columns)
    return [f"ltrim(regexp_extract(bare, {literal(f'^{rival.regex}$')}, {best + 1}), '0') IN ({keys})"]


def _page_parameter(form: UrlPattern) -> list[str]:
    return [form.route.suffix.parameter] if form.route.suffix else []


Segment = str | tuple[int, int | None]
"""A literal segment, or the fewest and the most segments that a placeholder spans."""


def _shape(form: UrlPattern) -> list[Segment]:
    shape: list[Segment] = [part if isinstance(part, str) else part.segments for part in form.template.shape]
    if form.paged and (suffix := form.route.suffix):
        shape += [(1, 1) if "#" in part else part for part in f"{suffix.before}#{suffix.after}".split("/")[1:]]
    return shape


def _overlap(one: Sequence[Segment], other: Sequence[Segment]) -> bool:
    """Whether some path might fit both shapes."""
    if not one or not other:
        return not one and not other
    if isinstance(one[0], str) and isinstance(other[0], str) and one[0] != other[0]:
        return False
    return any(
        _overlap(left, right)
        for left in _after_one_segment(one)
        for right in _after_one_segment(other)
        if (left, right) != (list(one), list(other))
    )


def _after_one_segment(shape: Sequence[Segment]) -> list[list[Segment]]:
    first, *rest = shape
    fewest, most = (1, 1) if isinstance(first, str) else first
    ended = [rest] if fewest == 1 else []
    return ended if most == 1 else [*ended, [(max(fewest - 1, 1), most and most - 1), *rest]]
