"""The conditions that keep a page out of the sitemap, each in Python for one URL and in SQL for a build.

The SQL reads these columns of a page, which `pages.routes` provides:

- `origin`, `path` and `number`: its URL, and its position in its list
- `locale_code`
- `total`: the number of items in its list
- `override`: the editor's canonical, or NULL
- `flag_0`, `flag_1` and so on: the route's `flag_columns`, as booleans
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Protocol
from urllib.parse import unquote, unquote_plus
from weakref import WeakKeyDictionary

from sitecanon.quoting import literal
from sitecanon.rules.model import Route
from sitecanon.rules.schema.locales import Locale
from sitecanon.urls.cells import Row, cell, read_flag
from sitecanon.urls.listed import MAX_URL_LENGTH


class Subject(Protocol):
    """What the Python form of a condition reads of a page."""

    row: Row
    locale: Locale
    number: int

    @property
    def path(self) -> str: ...

    @property
    def total(self) -> int | None: ...

    def override(self, origin: str | None) -> str | None: ...


class Effect(Enum):
    """What a condition makes of a page. `conditions_of` gives conditions in this order."""

    GONE = "gone"
    NOINDEX = "noindex"
    NOT_CANONICAL = "not_canonical"
    """Indexable, but in neither the sitemap nor an hreflang set."""
    UNLISTED = "unlisted"
    """Indexable and in its hreflang set, but not in the sitemap."""


@dataclass(frozen=True)
class Condition:
    """One reason to exclude a page. Both forms are required, so neither evaluator can gain one alone."""

    reason: str
    """Its key in a build's `excluded` counts."""
    effect: Effect
    explanation: str
    """Its line in `Decision.reasons`."""
    python: Callable[[Subject, str], object]
    """The test in Python, which takes the page and its origin."""
    sql: str
    detail: str | None = None
    """SQL for its `detail` in the list of excluded rows."""
    per_page: bool = False
    """Whether it reads `path` or `number`, and so may hold for only some pages of a list."""
    is_flag: bool = False
    """Whether it reads a flag column, and nothing else."""


_CACHE: WeakKeyDictionary[Route, tuple[Condition, ...]] = WeakKeyDictionary()


def conditions_of(route: Route) -> tuple[Condition, ...]:
    """List the conditions that can hold for a page of `route`. The first that holds is the page's reason."""
    conditions = _CACHE.get(route)
    if conditions is None:
        conditions = (
            *_gone_conditions(route),
            *_noindex_conditions(route),
            *_not_canonical_conditions(route),
            *_unlisted_conditions(route),
        )
        _CACHE[route] = conditions
    return conditions


def _gone_conditions(route: Route) -> Iterator[Condition]:
    for column in route.rule.gone_if:
        yield _flag_condition(route, "gone_if", column, True, Effect.GONE, "gone")


def _noindex_conditions(route: Route) -> Iterator[Condition]:
    rule = route.rule
    if route.always_noindex:
        yield Condition("noindex", Effect.NOINDEX, f'robots is "{rule.robots}"', python=lambda *_: True, sql="true")
    for column in rule.noindex_if:
        yield _flag_condition(route, "noindex_if", column, True, Effect.NOINDEX, "noindex")
    for column in rule.noindex_unless:
        yield _flag_condition(route, "noindex_unless", column, False, Effect.NOINDEX, "noindex")
    if rule.pages and rule.pages.total and rule.pages.empty == "noindex":
        yield _empty_list_condition(Effect.NOINDEX)
    if rule.pages and not rule.pages.index:
        yield _later_page_condition(Effect.NOINDEX, "pages.index is false, and this is a later page")
    for locale in route.locales:
        if not locale.published:
            yield _unpublished_locale_condition(locale.code)
    if route.has_query_urls:
        for name, allowed in rule.indexable_query.items():
            yield _disallowed_parameter_condition(route, name, allowed)


def _not_canonical_conditions(route: Route) -> Iterator[Condition]:
    """Yield the conditions that leave a page indexable, but out of both the sitemap and its hreflang set."""
    pages = route.rule.pages
    if pages and pages.total and pages.empty == "unlisted":
        yield _empty_list_condition(Effect.NOT_CANONICAL)
    if route.rule.canonical:
        yield Condition(
            "canonical_elsewhere",
            Effect.NOT_CANONICAL,
            f'"{route.rule.canonical}" gives it another canonical',
            python=lambda page, origin: page.override(origin),
            sql="override <> origin || path",
            detail="override",
            per_page=True,
        )
    for column in route.rule.unlisted_if:
        yield _flag_condition(route, "unlisted_if", column, True, Effect.NOT_CANONICAL, "unlisted")
    yield Condition(
        "too_long",
        Effect.NOT_CANONICAL,
        f"the URL is longer than {MAX_URL_LENGTH:,} characters",
        python=lambda page, origin: len(origin) + len(page.path) > MAX_URL_LENGTH,
        sql=f"strlen(origin) + strlen(path) > {MAX_URL_LENGTH}",
        per_page=True,
    )


def _unlisted_conditions(route: Route) -> Iterator[Condition]:
    """Yield the conditions that keep a page out of the sitemap only."""
    rule = route.rule
    if not route.listable:
        explanation = "the route has no rows to list" if rule.sitemap else "the route has sitemap = false"
        reason = "redirect" if rule.redirect_to else "unlisted_route"
        yield Condition(reason, Effect.UNLISTED, explanation, python=lambda *_: True, sql="true")
    if rule.pages and not route.lists_later_pages:
        yield _later_page_condition(Effect.UNLISTED, "only the first page of this list is listed")


def _flag_condition(route: Route, key: str, column: str, value: bool, effect: Effect, reason: str) -> Condition:
    """Make the condition that a flag column, named under the rule `key`, has `value`."""
    state = f"{column} is {str(value).lower()}"
    return Condition(
        reason,
        effect,
        f"{key}: {state}",
        python=lambda page, _: read_flag(cell(page.row[column]), column) is value,
        sql=f"flag_{route.rule.flag_columns.index(column)} = {value}",
        detail=literal(state),
        is_flag=True,
    )


def _empty_list_condition(effect: Effect) -> Condition:
    return Condition("empty_list", effect, "the list is empty", python=lambda page, _: page.total == 0, sql="total = 0")


def _later_page_condition(effect: Effect, explanation: str) -> Condition:
    return Condition(
        "later_page", effect, explanation, python=lambda page, _: page.number > 1, sql="number > 1", per_page=True
    )


def _unpublished_locale_condition(locale_code: str) -> Condition:
    """Make the condition that a page is in this unpublished locale, and so is noindex."""
    return Condition(
        "unpublished_locale",
        Effect.NOINDEX,
        f"the locale {locale_code} is not published",
        python=lambda page, _: page.locale.code == locale_code,
        sql=f"locale_code = {literal(locale_code)}",
    )


def _disallowed_parameter_condition(route: Route, key: str, allowed: tuple[str, ...]) -> Condition:
    """Make the condition that the page's own URL has a parameter that `indexable_query` does not allow."""
    regex = ".*".join(map(re.escape, key.split("*")))
    exempt = sorted(route.named_parameters - {key})
    explanation = f"indexable_query: {key} in the page's own URL is not {' or '.join(allowed) or 'absent'}"

    def holds(page: Subject, _: str) -> bool:
        pairs = (pair.partition("=") for pair in page.path.partition("?")[2].split("&") if pair)
        decoded = ((unquote(name), unquote_plus(value)) for name, _, value in pairs)
        return any(re.fullmatch(regex, name) and name not in exempt and value not in allowed for name, value in decoded)

    name = "coalesce(try(url_decode(split_part(pair, '=', 1))), split_part(pair, '=', 1))"
    value = "try(url_decode(replace(regexp_extract(pair, '=(.*)', 1), '+', ' ')))"
    return Condition(
        "noindex",
        Effect.NOINDEX,
        explanation,
        python=holds,
        sql=f"""list_bool_or([
            regexp_full_match({name}, {literal(regex)})
            AND {name} NOT IN [{", ".join(map(literal, exempt))}]::VARCHAR[]
            AND NOT coalesce({value} IN [{", ".join(map(literal, allowed))}]::VARCHAR[], false)
            FOR pair IN regexp_extract_all(regexp_extract(path, '[?](.*)', 1), '[^&]+')])""",
        detail=literal(explanation),
        per_page=True,
    )
