"""The rule that holds a build which would throw most of a route's rows away.

A row is *rejected* when a fault keeps it out of the sitemap, such as a value that makes no path. A row that the user
keeps out, as with noindex, is not rejected.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sitecanon.pages.report import printable
from sitecanon.pages.sql.query import literals
from sitecanon.pages.table import IS_LISTED, Pages
from sitecanon.pages.workspace import Workspace
from sitecanon.sources.listing import Rejection

_FEW_ROWS = 5
"""Fewer rejected rows than this may be chance."""

_CAUSES = {
    "no_path": (
        "can build no path, such as the row with {example} (a value is empty, or does not fit its column's type or"
        " pattern). Correct that column under `columns`, or leave such rows out of the source."
    ),
    "unknown_locale": (
        'have a locale that locales.list lacks, such as "{example}". Add it there or, if it is the data\'s name for one'
        ' of the list, give that one value = "{example}".'
    ),
    "duplicate": (
        "build the same URL as a row with another id, such as {example}. Put a column that tells them apart in the"
        " path or, if they are one page, have the source give one row for it."
    ),
    "shadowed": "have a URL at which another route answers, such as {example}. Give one of the routes other paths.",
    "too_long": "have a URL of 2,048 characters or more, such as {example}. Shorten those URLs.",
    "other_host": "are not on the origin. Most of those are on {origin}. If that is the site, pass --origin {origin}.",
    "outside_base_path": (
        "are outside the base path, such as {example}. Write each path from the host's root, or correct the base path."
    ),
    "unreachable": "gave the crawl no answer, or a server error, such as {example}. Crawl the site again.",
    "invalid_url": 'hold no URL, such as "{example}". Put an absolute URL or a path in the column "url".',
    "slash_in_slug": (
        'have a "/" in a slug, which would be written as %2F, as in {example}.'
        ' Give that column the type "path" for several segments, "url" for a whole URL, or "text" to encode the slash.'
    ),
}
_OFTEN_INTENDED = ("duplicate", "shadowed", "slash_in_slug")
"""Causes that count only from _FEW_ROWS on, however small the route is."""
_WANTED = ("listed", "canonical_elsewhere", "empty_file", *_CAUSES)
"""The outcomes of the rows that nobody has kept out."""

# Each source row once. A row with a page in several locales is rejected only if all of them are.
# A duplicate with the id of a row that has its own URL is only a repeat, as from a join.
_ROWS = f"""
WITH first_pages AS (
    SELECT row_number, coalesce(path, detail, '') AS example,
        CASE WHEN {IS_LISTED} THEN if(slash_in_slug IS NULL, 'listed', 'slash_in_slug')
             WHEN conflict = 'duplicate' AND reason IS NULL AND ({{may_share_urls}}
                 OR bool_or(conflict IS NULL) OVER (PARTITION BY order_number, order_text)) THEN 'repeat'
             ELSE coalesce(reason, conflict) END AS outcome
    FROM {{pages}} WHERE route = {{route}} AND number = 1 AND is_withheld IS NOT true)
SELECT arg_min(outcome, (outcome IN ({literals(_CAUSES)}), outcome <> 'listed', outcome)) AS outcome,
    min(example) AS example
FROM first_pages GROUP BY row_number
"""
_OUTCOMES = """
SELECT outcome, count(*), left(min(example), 200),
    mode(regexp_extract(example, '^(?:[^/]*//)?[^/?#]*')) FILTER (outcome = 'other_host')
FROM ({rows}) GROUP BY outcome ORDER BY outcome
"""


class _Outcome(NamedTuple):
    """The rows of a route that are listed, or that are left out for one reason."""

    name: str
    rows: int
    example: str
    usual_origin: str | None


def rejection_holds(workspace: Workspace, pages: Pages, excluded: Collection[str]) -> Iterator[str]:
    """Give a reason to hold the build for each route that has lost most of its rows to faults.

    `excluded` holds the reasons that occur in `pages`.
    """
    causes = [cause for cause in _CAUSES if cause != "duplicate" or pages.page_per_row]
    has_rejections = bool(pages.rejections) or any(cause in excluded for cause in causes)
    if not has_rejections and "slash_in_slug" not in workspace.columns(pages.saved):
        return
    totals = workspace.fetch(f"""
        SELECT route, count(*) FILTER (number = 1 AND {IS_LISTED}),
            count(*) FILTER (coalesce(reason, conflict) IN ({literals(causes)}) OR slash_in_slug IS NOT NULL)
        FROM {pages.table} GROUP BY route ORDER BY route""")
    total_listed = sum(listed for _, listed, _ in totals)
    values = Counter(locale.value for locale in pages.layout.locales if locale.value)
    most_sharing = max(values.values(), default=1)  # A sound row may have that many pages, and a faulty row one.
    for route, listed, faulty in totals:
        # Grouping a large route by row is slow, and needless where its sound pages outnumber the others.
        if faulty * 2 * most_sharing > listed or route in pages.rejections:
            yield from _route_hold(workspace, pages, route, total_listed)


def _route_hold(workspace: Workspace, pages: Pages, route: int, total_listed: int) -> Iterator[str]:
    """Give a reason to hold the build if over half of the rows that a route should list are rejected.

    A handful is let pass, unless it is the whole route or outnumbers the site's listed pages.
    """
    rows = _ROWS.format(pages=pages.table, route=route, may_share_urls=route not in pages.page_per_row)
    outcomes = [_Outcome(*row) for row in workspace.fetch(_OUTCOMES.format(rows=rows))]
    counts = Counter({outcome.name: outcome.rows for outcome in outcomes})
    rejections = [*pages.rejections.get(route, ()), *filter(None, map(_as_rejection, outcomes))]
    rejected = sum(rejection.rows for rejection in rejections)
    wanted = sum(counts[name] for name in _WANTED)
    is_chance = rejected < _FEW_ROWS and rejected < counts.total() and rejected <= total_listed
    if rejected * 2 > wanted and not is_chance:
        yield _hold_message(pages.places[route], rejections, rejected, wanted)


def _as_rejection(outcome: _Outcome) -> Rejection | None:
    """Describe an outcome as a rejection. Give None if it is no fault, or a few rows of an often intended kind."""
    if outcome.name not in _CAUSES or (outcome.name in _OFTEN_INTENDED and outcome.rows < _FEW_ROWS):
        return None
    origin = outcome.usual_origin or ""
    if "//" not in origin:
        origin = f"https://{origin}"
    cause = _CAUSES[outcome.name].format(example=printable(outcome.example), origin=printable(origin))
    return Rejection(outcome.rows, cause)


def _hold_message(place: str, rejections: Sequence[Rejection], rejected: int, wanted: int) -> str:
    commonest = max(rejections, key=lambda rejection: rejection.rows)
    which = "They" if commonest.rows == rejected else f"{commonest.rows:,} of them"
    return f"{place}: {rejected:,} of {wanted:,} pages cannot be listed. {which} {commonest.cause}"
